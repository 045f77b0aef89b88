//! Only Linux has fork servers. Elsewhere the pool is empty, and forks nothing.

#[cfg(target_os = "linux")]
mod forkable;
#[cfg(target_os = "linux")]
mod pool;
#[cfg(target_os = "linux")]
mod server;

#[cfg(not(target_os = "linux"))]
mod pool {
    use std::process::ExitStatus;

    use llvm_components_pipeline::{Invocation, Stop};

    #[derive(Default)]
    pub(crate) struct ServerPool {}

    impl ServerPool {
        pub fn run(&self, _invocation: &Invocation, _stop: &Stop) -> Option<ExitStatus> {
            None
        }
    }
}

pub(crate) use pool::ServerPool;
