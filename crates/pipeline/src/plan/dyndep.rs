//! A dyndep file names inputs and outputs that are known only once
//! another action has run, as with C++ modules.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use super::action::Action;
use crate::error::Error;

/// Reads [dyndep files](Action::dyndep).
pub trait DyndepLoader: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Completes all the `actions` that name `file`, which is up to date. It may add to the end of
    /// their inputs and outputs, and change how they are tracked. An error ends the build.
    ///
    /// It may also replace an action that no goal needs so far, except for its order-only inputs and its
    /// pool. So a plan can have spare actions for work that is found during the build.
    fn load(&self, root: &Path, file: &str, actions: &mut [Action]) -> Result<(), Error>;
}
