//! What differs by the machine that a build runs on. Both modules have the same items.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod imp;

pub(crate) use imp::*;

/// How firmly processes are stopped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Force {
    /// As a terminal's Ctrl-C.
    Interrupt,
    Ask,
    Kill,
}
