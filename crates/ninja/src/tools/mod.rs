//! Ninja's tools, which `-t` names. They print what Ninja prints, in its order.
//!
//! A tool is a function in the file of its name, and a row in `table.rs`. It gets a `context`, and
//! from that the `manifest_graph`. `tool.rs` reads its arguments and calls it.

mod clean;
mod commands;
mod compdb;
mod context;
mod deps;
mod graph;
mod inputs;
mod manifest_graph;
mod missingdeps;
mod query;
mod recompact;
mod restat;
mod rules;
mod table;
mod targets;
mod tool;

pub use context::ToolSummary;
pub use tool::Tool;
