//! Format 1 of a recipe: its tables and their keys, as they are written. Nothing here looks at a
//! tree of sources or at a machine.

mod keys;
mod library;
mod loading;
mod order;
pub(crate) mod placeholders;
mod recipe;
mod schema;
mod steps;
mod targets;
mod upstream;

pub(crate) use keys::Keys;
pub(crate) use library::Library;
pub use loading::BUILT_IN;
pub use recipe::Recipe;
pub use schema::schema;
pub(crate) use steps::{RecipeStep, StepKind};
