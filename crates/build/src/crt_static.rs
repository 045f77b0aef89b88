//! Tells whether Cargo builds a program that loads no shared library.

use std::process::Command;

use crate::environment::Environment;

const FEATURE: &str = "crt-static";

pub(crate) fn is_on(environment: &Environment) -> bool {
    let features = environment.of_cargo("CARGO_CFG_TARGET_FEATURE");
    if features.split(',').any(|feature| feature == FEATURE) {
        return true;
    }
    // Cargo does not report the feature where it is only the target's default, as on most of musl's.
    environment.target.contains("musl") && is_on_for_rustc(environment)
}

fn is_on_for_rustc(environment: &Environment) -> bool {
    let flags = environment.of_cargo("CARGO_ENCODED_RUSTFLAGS");
    let mut rustc = Command::new(environment.of_cargo("RUSTC"));
    rustc.args(["--print", "cfg", "--target", &environment.target]);
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    let output = rustc.output();
    output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(FEATURE))
}
