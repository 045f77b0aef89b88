//! `init`: a recipe and a small runtime that builds as it is.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use crate::output::{self, FileKind};

/// Pairs each name with the text of that file in the `starter` folder.
macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../starter/", $name)))),*] };
}

const FILES: &[(&str, &str)] = starter![
    "llvm-components.toml",
    "include/runtime.h",
    "generic/SOURCES",
    "generic/blend.c",
    "generic/thread.c",
    "amdgcn/SOURCES",
    "amdgcn/thread.c",
    "nvptx64/SOURCES",
    "nvptx64/thread.c"
];

/// The recipe's first line points editors to this.
const SCHEMA_FILE: &str = "llvm-components.schema.json";

#[derive(Args)]
pub struct Init {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn run(&self) -> Result<()> {
        let schema = llvm_components_recipes::schema();
        let files = [FILES, &[(SCHEMA_FILE, &schema)]].concat();
        let mut paths = Vec::new();
        for (name, _) in &files {
            let mut path = self.folder.clone();
            path.extend(name.split('/'));
            if path.symlink_metadata().is_ok() {
                let path = path.display();
                bail!("{path} exists, and nothing is overwritten; name another folder");
            }
            paths.push(path);
        }
        for (path, (_, text)) in paths.iter().zip(files) {
            output::write_file(path, text, FileKind::Text)?;
        }
        output::print_lines(paths.iter().map(|path| path.display()))?;
        let folder = self.folder.display();
        output::note(format!("`llvm-components build` in {folder} builds it"));
        Ok(())
    }
}
