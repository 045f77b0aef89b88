//! Only Linux has the servers. Elsewhere this stands in for them, and forks nothing.

#[cfg(target_os = "linux")]
#[path = "."]
mod imp {
    mod server;
    mod servers;

    pub(crate) use servers::Servers;
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::process::ExitStatus;

    use llvm_components_pipeline::{Invocation, Stop};

    #[derive(Default)]
    pub(crate) struct Servers {}

    impl Servers {
        pub fn run(&self, _invocation: &Invocation, _stop: &Stop) -> Option<ExitStatus> {
            None
        }
    }
}

pub(crate) use imp::Servers;
