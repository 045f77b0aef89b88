#![doc = include_str!("../README.md")]

// A library goes through these steps, each of which is an action:
//
// 1. For each file, `opt -S` prints it, and `summary` parses that into items, a summary and a
//    `skeleton`. That has the file's names and references, and no code.
// 2. The library's own chain of `llvm-link`s runs on the skeletons. So it is LLVM that decides which
//    definition each name means.
// 3. `partition` reads the result and the summaries, and says what each piece has.
// 4. For each piece, `cut` writes it as one module from the items, and `opt` optimises that.
// 5. A last link joins the pieces.
//
// `plan` makes those actions. The last two kinds are known only after step 3, so they come from a
// dyndep file.

mod archive;
mod contents;
mod cut;
mod ir;
mod layout;
mod obstacle;
mod partition;
mod plan;
mod skeleton;
mod steps;
mod store;
mod summary;

pub use layout::{remove_all_pieces, remove_pieces_of};
pub use llvm_components_pipeline as pipeline;
pub use plan::{Saving, savings, split_opt, split_opt_as_built};
pub use steps::{is_step, run_step};

/// The environment variable that stands for `--split-opt`.
pub const VARIABLE: &str = "LLVM_COMPONENTS_SPLIT_OPT";

/// Text that changes whenever this crate may make other pieces.
pub fn version() -> &'static str {
    &steps::VERSION
}
