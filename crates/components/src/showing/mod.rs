//! Writes answers out for people and for other tools. Each format has a file of its own.

#[cfg(feature = "catalog")]
mod catalog;
mod cmake_target;
mod diagram;
mod drawing;
mod pkg_config;
mod why;

use crate::{Error, Result};
#[cfg(feature = "catalog")]
pub(crate) use catalog::catalog;
pub(crate) use cmake_target::cmake_target;
pub(crate) use diagram::diagram;
pub use diagram::{Cost, Diagram, Node};
pub(crate) use pkg_config::pkg_config;
pub use why::Chain;
pub(crate) use why::why;

/// Checks the name of a CMake target or a pkg-config package, which is written without quotes.
fn check_package_name(name: &str) -> Result<()> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_.+-:".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if starts_well && name.chars().all(is_allowed) {
        return Ok(());
    }
    let problem = format!("{name:?} cannot name a package");
    Err(Error::malformed(problem).advise("use letters, digits and `_.+-:`"))
}
