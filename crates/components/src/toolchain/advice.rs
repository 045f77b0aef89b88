//! Says how to get an LLVM that is missing.

use crate::Requirement;
use crate::graph::releases::RELEASES;

pub(crate) fn install_command(arguments: impl std::fmt::Display) -> String {
    format!("`llvm-components toolchain install {arguments}`")
}

/// Our command and the distribution's package, for the newest release that is wanted.
pub(crate) fn how_to_get(wanted: Option<&Requirement>) -> String {
    let mut major = *RELEASES.end();
    let mut argument = major.to_string();
    if let Some(wanted) = wanted {
        major = wanted.newest_release_in(RELEASES).unwrap_or(major);
        argument = match wanted.as_version() {
            Some(_) => wanted.to_string(),
            None => major.to_string(),
        };
    }
    let command = install_command(argument);
    format!("run {command}, or install llvm-{major}-dev (Debian, Ubuntu) or llvm-devel (Fedora)")
}
