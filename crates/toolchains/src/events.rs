//! What an install reports. This crate never prints.

use std::sync::Arc;

/// Something that happened. It may come from any thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another process is installing or removing a toolchain, and this one waits for it.
    Waiting,
    /// The channel's index is being read, to choose the packages.
    Solving,
    /// The packages are chosen. Those that other toolchains have are not downloaded again.
    Chosen {
        /// LLVM's exact version.
        version: &'a str,
        /// How many packages there are.
        packages: usize,
        /// Their size together. A pin does not tell it.
        bytes: Option<u64>,
    },
    /// More has been downloaded.
    Progress {
        /// How much of all the packages has come.
        bytes: u64,
    },
    /// A package has been downloaded, and has its hash.
    Downloaded {
        /// Its file's name.
        package: &'a str,
        /// The size of that file.
        bytes: u64,
    },
    /// The toolchain is in place. This does not come if it was so before.
    Installed {
        /// The size of its files.
        bytes: u64,
    },
}

pub(crate) type Report = Arc<dyn Fn(Event) + Send + Sync>;
