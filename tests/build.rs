//! Tests that name a release of LLVM show as ignored where the distribution does not have it.

fn main() {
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
