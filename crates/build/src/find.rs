//! Chooses the LLVM for the target that Cargo builds for.

use llvm_components_resolver::{ErrorKind, Llvm, PREFIX_VARIABLE, Search};

use crate::Error;
use crate::environment::Environment;
use crate::pin::project_folder;

const SYSROOT_VARIABLE: &str = "LLVM_COMPONENTS_SYSROOT";

pub(crate) fn llvm(
    requirement: Option<&str>,
    environment: &mut Environment,
) -> Result<Llvm, Error> {
    let mut prefix = environment.non_empty(PREFIX_VARIABLE);
    let sysroot = environment.non_empty(SYSROOT_VARIABLE);
    // A prefix variable that is less specific to the target than the sysroot variable is meant for
    // the host, and is ignored.
    if let Some(sysroot) = &sysroot {
        prefix = prefix.filter(|prefix| prefix.generality <= sysroot.generality);
    }

    // The search must not read the prefix again, without regard to the target.
    let mut search = Search::new(|name| match name {
        PREFIX_VARIABLE => None,
        _ => environment.plain(name),
    });
    search = search.ask_wrappers().for_machine(&environment.target);
    if let Some(requirement) = requirement {
        search = search.require(requirement.parse()?);
    }
    if let Some(sysroot) = &sysroot {
        search = search.sysroot(&sysroot.value);
    }
    if let Some(prefix) = &prefix {
        search = search.at(&prefix.value);
    }
    // A toolchain is for this machine.
    let is_open = prefix.is_none() && sysroot.is_none() && !environment.is_cross;
    if is_open && let Some(folder) = project_folder(environment) {
        search = search.in_project(folder);
    }
    search.find().map_err(|error| {
        if error.kind() == ErrorKind::ToolchainMissing {
            return error.into();
        }
        let advice = if let Some(variable) = prefix.or(sysroot) {
            format!("{} chose that place", variable.name)
        } else if environment.is_cross {
            let variable = environment.for_target(SYSROOT_VARIABLE);
            format!("set {variable} to the target's file system")
        } else {
            format!("{PREFIX_VARIABLE} names a prefix in a Cargo build")
        };
        Error::from(error).advise_below(advice)
    })
}
