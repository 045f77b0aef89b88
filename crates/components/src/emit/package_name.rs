//! Checks the name of a CMake target or a pkg-config package, which is written without quotes.

use crate::{Error, Result};

pub(super) fn check_package_name(name: &str) -> Result<()> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_.+-:".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if starts_well && name.chars().all(is_allowed) {
        return Ok(());
    }
    let problem = format!("{name:?} cannot name a package");
    Err(Error::malformed(problem).advise("use letters, digits and `_.+-:`"))
}
