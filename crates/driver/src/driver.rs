//! Joins an executor with its job slots, its runner and its cache.

use llvm_components_cache::{Cache, Error, Settings};
use llvm_components_pipeline::{Executor, Runner};

use crate::Jobs;

/// An executor, and the runner and the cache that it borrows.
pub struct Driver {
    executor: Executor<'static>,
    /// It takes the place of the executor's own.
    runner: Option<Box<dyn Runner>>,
    cache: Cache,
}

impl Driver {
    /// Gives `executor` its job slots and a cache. Its other options stay as they are.
    pub fn new(
        mut executor: Executor<'static>,
        jobs: Jobs,
        mut cache: Settings,
    ) -> Result<Self, Error> {
        jobs.apply_to(&mut executor);
        // The cache would remember it.
        if executor.dry_run {
            cache.size_limit = None;
        }
        Ok(Self {
            executor,
            runner: None,
            cache: Cache::new(cache)?,
        })
    }

    /// Has clang and LLVM's tools loaded once, and forked for each command.
    #[cfg(feature = "fork")]
    pub fn enable_forking(&mut self) {
        let forking = llvm_components_fork::Forking::new(llvm_components_pipeline::Processes);
        self.runner = Some(Box::new(forking));
    }

    /// The executor, ready to run plans.
    pub fn executor(&self) -> Executor<'_> {
        let mut executor = self.executor.clone();
        if let Some(runner) = &self.runner {
            executor.runner = &**runner;
        }
        self.cache.attach(&mut executor);
        executor
    }
}
