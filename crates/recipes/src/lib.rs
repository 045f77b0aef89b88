//! Turns a recipe into a [`Plan`](pipeline::Plan) that builds a runtime's sources into bitcode libraries.
//!
//! ```
//! use llvm_components_recipes::{Builtins, Host, Project, Recipe, pipeline::Executor, resolver::Search};
//!
//! let folder = std::env::temp_dir().join(format!("runtime-{}", std::process::id()));
//! std::fs::create_dir_all(&folder)?;
//! std::fs::write(folder.join("answer.ll"), "define i32 @answer() { ret i32 42 }")?;
//! let text = "format = 1\n[library.runtime]\nsources = ['*.ll']\nsteps = ['link', 'optimize']\noutput = 'runtime.bc'";
//!
//! let environment = |name: &str| std::env::var_os(name);
//! let host = Host::new(Search::new(environment).find()?, &environment);
//! let project = Project::new(Recipe::parse(text, "recipe.toml")?, host, &folder, folder.join("out"));
//! let mut executor = Executor::new();
//! executor.runner = &Builtins;
//!
//! assert!(executor.run(&project.plan()?.plan, &mut |_| {})?.succeeded());
//! assert!(folder.join("out/runtime.bc").exists());
//! # std::fs::remove_dir_all(folder)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtins;
mod condition;
mod document;
mod error;
mod host;
mod inputs;
mod install;
mod library;
mod planner;
mod project;
mod recipe;
mod scope;
mod steps;
mod targets;
mod words;

pub use builtins::Builtins;
pub use error::Error;
pub use host::Host;
pub use llvm_components_devices as devices;
pub use llvm_components_pipeline as pipeline;
pub use llvm_components_resolver as resolver;
pub use llvm_components_sources as sources;
pub use project::{Listing, Planned, Product, Project};
pub use recipe::{BUILT_IN, DEFAULT_FILE, Recipe};

type Result<T> = std::result::Result<T, Error>;
