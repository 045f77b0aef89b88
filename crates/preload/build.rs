//! Compiles the library that is preloaded into commands. Where that cannot be done it is empty, and
//! nothing is observed or forked.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const TARGETS: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

fn main() {
    println!("cargo::rerun-if-changed=library");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("library.so");
    std::fs::write(&library, "").expect("Cargo provides the folder");
    let target = variable("TARGET");
    if !TARGETS.contains(&target.as_str()) {
        return;
    }

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["library/lib.rs", "--edition=2024", "--crate-type=cdylib"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    // A command must never wait for the loader to bind one of the library's own calls.
    rustc.arg("-Crelro-level=full");
    rustc.args(["--target", &target]).arg("-o").arg(&library);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status().is_ok_and(|status| status.success()) {
        let warning = "cannot build the preloaded library; no command will be observed or forked";
        println!("cargo::warning={warning}");
    }
}
