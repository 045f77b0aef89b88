//! Reads files, on this machine or inside a sysroot.

pub(crate) mod root;
pub(crate) mod text;
