//! Compiles the library that is preloaded into a tool. Where that cannot be done it is empty, and nothing is forked.

use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload/server.rs");
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    let (library, target) = (
        PathBuf::from(variable("OUT_DIR")).join("server.so"),
        variable("TARGET"),
    );
    std::fs::write(&library, "").expect("Cargo provides the folder");
    if ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"].contains(&&*target) {
        let mut rustc = Command::new(variable("RUSTC"));
        rustc
            .args([
                "preload/server.rs",
                "--edition=2024",
                "--crate-type=cdylib",
                "--target",
                &target,
                "-o",
            ])
            .arg(&library);
        rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
        rustc.args(std::env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        if !rustc.status().is_ok_and(|status| status.success()) {
            println!(
                "cargo::warning=cannot build the fork server; each command will start its own process"
            );
        }
    }
}
