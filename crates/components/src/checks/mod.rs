//! Checks the files of an installation, and runs nothing. `doctor` and `needs` both report these.

mod all;
pub(crate) mod archives;
pub(crate) mod finding;
mod libraries;
mod packages;
mod system;
mod version_marks;
mod versions;
