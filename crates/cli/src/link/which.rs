//! The flags that choose an LLVM.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use llvm_components_resolver::llvm_config::CHOICE_FLAGS;
use llvm_components_resolver::{Llvm, LlvmChoice, Search};

use crate::output;

/// Whether this is a flag of [`Which`]. Each takes a value.
pub fn is_flag(word: &str) -> bool {
    CHOICE_FLAGS.contains(&word) || word == "--package-prefix"
}

#[derive(Args, Default)]
#[command(next_help_heading = "Which LLVM")]
pub struct Which {
    /// A prefix, its CMake folder, its llvm-config, or a version requirement such as 19 or '>=17'
    #[arg(long, value_name = "LLVM")]
    pub llvm: Option<PathBuf>,
    /// Look inside another machine's file system, and nowhere else
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,
    /// Answer from the embedded catalog of a release, 13 to 22
    #[arg(long, value_name = "N", conflicts_with_all = ["llvm", "sysroot", "catalog"])]
    pub release: Option<u64>,
    /// Answer from a file that the `catalog` command wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["llvm", "sysroot"])]
    pub catalog: Option<PathBuf>,
    /// A prefix with Clang, LLD, MLIR or another package that is not installed beside LLVM
    #[arg(long, value_name = "DIR", conflicts_with_all = ["release", "catalog"])]
    pub package_prefix: Vec<PathBuf>,
}

/// The search in this process's environment and folder.
pub fn base_search() -> Search {
    let search = Search::new(|name| std::env::var_os(name)).ask_wrappers();
    match std::env::current_dir() {
        Ok(folder) => search.in_project(folder),
        Err(_) => search,
    }
}

impl Which {
    pub fn choice(&self) -> LlvmChoice {
        LlvmChoice {
            base: base_search(),
            llvm: self.llvm.clone(),
            sysroot: self.sysroot.clone(),
            release: self.release,
            catalog: self.catalog.clone(),
            package_prefixes: self.package_prefix.clone(),
        }
    }

    pub fn open(&self) -> Result<Llvm> {
        Ok(self.choice().open()?)
    }

    /// Says on stderr that an answer comes from a catalog, if it does.
    pub fn note_catalog(&self, llvm: &Llvm) {
        if let Some(note) = self.choice().catalog_note(llvm) {
            output::note(note);
        }
    }
}
