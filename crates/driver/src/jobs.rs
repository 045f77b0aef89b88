//! How many commands run at once, and the jobserver of Make or Cargo.

use std::sync::OnceLock;

use llvm_components_pipeline::Executor;
use llvm_components_pipeline::jobserver::Client;

/// More commands at once would run out of file descriptors.
const MAX_JOBS: usize = 256;

/// How many commands run at once. The jobserver is the [inherited one](inherited_jobserver).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jobs {
    /// This many, as with `-j`. 0 is 256.
    Fixed(usize),
    /// As many as the jobserver allows, or this many if there is none.
    JobserverOr(usize),
    /// As many as the jobserver allows, and at most this many.
    JobserverUpTo(usize),
}

impl Jobs {
    pub(crate) fn apply_to(self, executor: &mut Executor) {
        executor.jobserver = match self {
            Self::Fixed(_) => None,
            Self::JobserverOr(_) | Self::JobserverUpTo(_) => inherited_jobserver(),
        };
        executor.jobs = match self {
            Self::Fixed(0) => MAX_JOBS,
            Self::JobserverOr(_) if executor.jobserver.is_some() => MAX_JOBS,
            Self::Fixed(jobs) | Self::JobserverOr(jobs) | Self::JobserverUpTo(jobs) => jobs,
        };
    }
}

/// The jobserver that this process's `MAKEFLAGS` or `CARGO_MAKEFLAGS` names. It must first be asked
/// for before any pipe is opened, since stale flags could name that pipe.
#[allow(unsafe_code)]
pub fn inherited_jobserver() -> Option<Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();

    // SAFETY: this is called once. The parent keeps the descriptors that it names open, `true` has
    // them checked to be pipes, and the client uses duplicates of them.
    let adopt = || unsafe { Client::from_env_ext(true) }.client.ok();
    CLIENT.get_or_init(adopt).clone()
}
