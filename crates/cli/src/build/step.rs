//! `step`: one built-in step, as an exported manifest or a pasted command line calls it.

use std::path::Path;

use anyhow::{Error, Result};
use llvm_components_recipes::pipeline::{Runner, Word};

pub fn run(arguments: Vec<String>) -> Result<()> {
    let words: Vec<Word> = arguments.into_iter().map(Word::from).collect();
    let runner: &dyn Runner = if llvm_components_ninja::Builtins::has_step(&words) {
        &llvm_components_ninja::Builtins
    } else {
        &llvm_components_recipes::Builtins
    };
    runner.builtin(&words, Path::new("")).map_err(Error::msg)
}
