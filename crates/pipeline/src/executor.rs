//! How to run plans.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::action_cache::{ActionCache, Reuse};
use crate::db::Receipt;
use crate::process::{Processes, Runner};

/// How to run plans.
#[derive(Clone)]
#[non_exhaustive]
pub struct Executor<'a> {
    /// How many actions run at once. By default, one for each processor. 0 counts as 1.
    pub jobs: usize,
    /// Make's or Cargo's job slots. Each action beyond the first then needs one of them too.
    pub jobserver: Option<jobserver::Client>,
    /// How many actions may fail before the build stops. By default 1. 0 counts as 1.
    pub failure_limit: usize,
    /// After that many failures, let the running actions finish instead of stopping them.
    pub finishes_running: bool,
    /// After an interrupt, give the running programs `SIGINT` and ten seconds before stopping them.
    pub passes_interrupt_on: bool,
    /// Start no further action beside a running one while the machine's load is within 1 of this.
    /// The load is known only on Linux.
    pub max_load: Option<f64>,
    /// Do not remove an action's response file once it has succeeded.
    pub keeps_response_files: bool,
    /// Run every action and keep no record, for a folder that is built once and then removed.
    pub is_throwaway: bool,
    /// Observe what commands do, where the system allows it. By default that is done.
    pub observes: bool,
    /// Only report what would start. Nothing is written.
    pub dry_run: bool,
    /// Collect what an action in the [console pool](crate::Pool::Console) prints, like that of any
    /// other.
    pub keeps_terminal: bool,
    /// Fill in the [sources](crate::Summary::sources) of the summary, and its other lists.
    pub lists_sources: bool,
    /// Set this, from a signal handler or anywhere, to stop the build.
    pub interrupt: Arc<AtomicBool>,
    /// If given, it is written once nothing is left to do.
    pub receipt: Option<Receipt>,
    /// What carries out the steps.
    pub runner: &'a dyn Runner,
    /// What is asked for the result of an action before that runs.
    pub action_cache: Option<&'a dyn ActionCache>,
    /// An absolute folder. In the commands of the actions that the cache may be asked for, the
    /// paths below it and below the root are made relative. That may change their outputs.
    pub base_folder: Option<PathBuf>,
    /// Whether the results of earlier runs are used, replaced or checked.
    pub reuse: Reuse,
    /// The programs and scripts that count as [vouched for](crate::Trust::Vouched) in any action,
    /// with all that they start. Each is given by its name or by the end of its path.
    pub vouched: Vec<String>,
}

impl Default for Executor<'_> {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            jobserver: None,
            failure_limit: 1,
            finishes_running: false,
            passes_interrupt_on: false,
            max_load: None,
            keeps_response_files: false,
            is_throwaway: false,
            observes: true,
            dry_run: false,
            keeps_terminal: false,
            lists_sources: false,
            interrupt: Arc::default(),
            receipt: None,
            runner: &Processes,
            action_cache: None,
            base_folder: None,
            reuse: Reuse::Take,
            vouched: Vec::new(),
        }
    }
}

impl Executor<'_> {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether its commands are observed. Without that, no cache can stand in for one.
    pub fn can_observe(&self) -> bool {
        self.observes && !self.is_throwaway && llvm_components_preload::library_path().is_some()
    }
}
