//! What runs at build time for the steps that need no program, so that a cross build compiles no
//! tool for the host. A new one needs a variant in `step` and an arm in `run`.

mod amalgamate;
mod embed;
mod fallbacks;
mod files;
mod index;
mod ir;
mod run;
mod step;
mod template;

pub(crate) use embed::EmbedForm;
pub(crate) use files::replace;
pub(crate) use index::IndexEntry;
pub use run::run_builtin;
pub(crate) use run::steps;
pub(crate) use step::BuiltinStep;
