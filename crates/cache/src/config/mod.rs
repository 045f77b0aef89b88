//! What a user says about caching.
//!
//! Flags, variables, an outer build, a shim and the configuration file each give raw `values`.
//! `configuration` gathers those, `precedence` chooses one for each setting, and `settings` has the
//! outcome.

mod configuration;
mod file;
mod names;
mod nested_builds;
mod precedence;
mod settings;
mod shim;
#[cfg(all(test, unix))]
mod tests;
mod token;
mod values;

pub use configuration::Configuration;
pub use names::Setting;
pub use nested_builds::NestedEnvironment;
pub(crate) use precedence::Levels;
pub use settings::{Remote, Settings};
pub use shim::{SHIM_VARIABLE, shim_lines};
pub(crate) use values::RawValue;
pub use values::{Level, WorkerTools};
