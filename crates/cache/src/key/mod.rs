//! What goes into the keys of manifests and entries. A change here needs a new [`FORMAT`].

mod command;
mod environment;
mod extra_inputs;
mod hasher;
mod inodes;
mod input_digest;
mod miss_reason;
mod observed_run;
mod path_dependence;
mod prefixes;
mod response_files;

pub(crate) use command::command_key;
#[cfg(feature = "remote")]
pub(crate) use environment::{LANGUAGE_VARIABLES, is_personal};
pub(crate) use extra_inputs::ExtraInputs;
pub(crate) use hasher::{ALL_FORMATS, FORMAT, Key, KeyHasher};
pub(crate) use input_digest::InputDigest;
pub(crate) use observed_run::ObservedRun;
pub(crate) use prefixes::Prefixes;
