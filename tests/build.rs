//! Tests that name a release of LLVM show as ignored where the distribution does not have it. So
//! do those that need a newer Ninja and CMake, conda-forge's LLVM or BuildBox, where `scripts/test`
//! could not install them.

fn main() {
    const NEWER_NINJA: &str = "../target/tools/bin/ninja";
    println!("cargo::rustc-check-cfg=cfg(newer_tools)");
    println!("cargo::rerun-if-changed={NEWER_NINJA}");
    if std::path::Path::new(NEWER_NINJA).exists() {
        println!("cargo::rustc-cfg=newer_tools");
    }
    const BUILDBOX: &str = "../target/buildbox/bin/buildbox-casd";
    println!("cargo::rustc-check-cfg=cfg(buildbox)");
    println!("cargo::rerun-if-changed={BUILDBOX}");
    if std::path::Path::new(BUILDBOX).exists() {
        println!("cargo::rustc-cfg=buildbox");
    }
    const CONDA_LLVM: &str = "../target/conda-llvm/bin/llvm-config";
    println!("cargo::rustc-check-cfg=cfg(conda_llvm)");
    println!("cargo::rerun-if-changed={CONDA_LLVM}");
    if std::path::Path::new(CONDA_LLVM).exists() {
        println!("cargo::rustc-cfg=conda_llvm");
    }
    println!("cargo::rustc-check-cfg=cfg(llvm, values(any()))");
    for release in [19, 22] {
        let lld = format!("/usr/lib/llvm-{release}/bin/ld.lld");
        // Cargo looks again each time while the file is missing.
        println!("cargo::rerun-if-changed={lld}");
        if std::path::Path::new(&lld).exists() {
            println!("cargo::rustc-cfg=llvm=\"{release}\"");
        }
    }
}
