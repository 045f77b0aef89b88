//! Cargo's `crt-static`. On Unix it asks for a program that loads no shared library, and under MSVC
//! for the static C runtime.

use std::process::Command;

use llvm_components_resolver::{Linkage, Llvm};
use llvm_components_support::TOKEN_VARIABLE;

use crate::environment::Environment;
use crate::{Directive, Error, ErrorKind};

const FEATURE: &str = "crt-static";

pub(crate) fn is_on(environment: &Environment) -> bool {
    let features = environment.of_cargo("CARGO_CFG_TARGET_FEATURE");
    if features.split(',').any(|feature| feature == FEATURE) {
        return true;
    }
    // Cargo does not report the feature where it is only the target's default, as on most of
    // musl's.
    environment.target.contains("musl") && is_on_for_rustc(environment)
}

fn is_on_for_rustc(environment: &Environment) -> bool {
    let flags = environment.of_cargo("CARGO_ENCODED_RUSTFLAGS");
    let mut rustc = Command::new(environment.of_cargo("RUSTC"));
    rustc.args(["--print", "cfg", "--target", &environment.target]);
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.env_remove(TOKEN_VARIABLE);
    let output = rustc.output();
    output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(FEATURE))
}

/// Checks that rustc will link the kind of C runtime that an MSVC build of LLVM demands, and gives
/// what it needs for a debugging one.
pub(crate) fn for_msvc(llvm: &Llvm, environment: &Environment) -> Result<Vec<Directive>, Error> {
    let Some(runtime) = llvm.c_runtime() else {
        return Ok(Vec::new());
    };
    let is_static = runtime.linkage == Linkage::Static;
    if is_static != is_on(environment) {
        let (other, sign) = if is_static {
            ("DLL", '+')
        } else {
            ("static", '-')
        };
        let problem = format!(
            "this LLVM was compiled with {runtime}, but rustc links the {other} C runtime; \
             put `-C target-feature={sign}{FEATURE}` in RUSTFLAGS, or choose another LLVM"
        );
        return Err(Error::new(ErrorKind::Environment, problem));
    }
    if !runtime.is_debug {
        return Ok(Vec::new());
    }
    // rustc always asks for the release runtime.
    let release = if is_static { "libcmt" } else { "msvcrt" };
    Ok(vec![
        Directive::LinkLib(format!("{release}d")),
        Directive::LinkArg(format!("/NODEFAULTLIB:{release}")),
    ])
}
