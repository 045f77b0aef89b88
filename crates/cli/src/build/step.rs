//! `step`: one built-in step, as an exported manifest or a pasted command line calls it.

use std::path::Path;

use anyhow::{Error, Result};
use llvm_components_recipes::pipeline::Word;

pub fn run(arguments: Vec<String>) -> Result<()> {
    let words: Vec<Word> = arguments.into_iter().map(Word::from).collect();
    let root = Path::new("");
    let result = llvm_components_ninja::run_cmake_step(&words, root)
        .or_else(|| llvm_components_recipes::split::run_step(&words, root))
        .unwrap_or_else(|| llvm_components_recipes::run_builtin(&words, root));
    result.map_err(Error::msg)
}
