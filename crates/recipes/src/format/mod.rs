//! Format 1 of a recipe: its tables and their keys, as they are written. Nothing here looks at a
//! tree of sources or at a machine.

mod follows;
mod library;
mod loading;
mod order;
pub(crate) mod placeholders;
mod recipe;
mod schema;
mod settings;
mod step;
mod targets;

pub(crate) use library::Library;
pub use loading::{BUILT_IN, DEFAULT_FILE};
pub use recipe::Recipe;
pub use schema::schema;
pub(crate) use settings::Settings;
pub(crate) use step::{RecipeStep, StepKind};
