//! Looks for what some tests need and `scripts/test` cannot install everywhere. Each finding is a
//! `cfg`, without which those tests show as ignored.

use std::path::Path;
use std::process::Command;

const BWRAP: &str = "/usr/bin/bwrap";

/// Each `cfg`, and the file that turns it on.
const FILES: [(&str, &str); 5] = [
    ("newer_tools", "../target/tools/bin/ninja"),
    ("buildbox", "../target/buildbox/bin/buildbox-casd"),
    ("conda_llvm", "../target/conda-llvm/bin/llvm-config"),
    (r#"llvm="19""#, "/usr/lib/llvm-19/bin/ld.lld"),
    (r#"llvm="22""#, "/usr/lib/llvm-22/bin/ld.lld"),
];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(newer_tools, buildbox, conda_llvm, sandbox)");
    println!("cargo::rustc-check-cfg=cfg(llvm, values(any()))");
    for (cfg, file) in FILES {
        // Cargo looks again each time while the file is missing.
        println!("cargo::rerun-if-changed={file}");
        if Path::new(file).exists() {
            println!("cargo::rustc-cfg={cfg}");
        }
    }

    // Many containers may not make namespaces.
    println!("cargo::rerun-if-changed={BWRAP}");
    let mut sandbox = Command::new(BWRAP);
    sandbox.args(["--ro-bind", "/", "/", "/bin/true"]);
    if sandbox.output().is_ok_and(|output| output.status.success()) {
        println!("cargo::rustc-cfg=sandbox");
    }
}
