//! `init`: a recipe and a small runtime that builds as it is.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use crate::output;

macro_rules! starter {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../starter/", $name)))),*] };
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

#[derive(Args)]
pub struct Init {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

impl Init {
    pub fn run(&self) -> Result<()> {
        let files: Vec<(PathBuf, &str)> = FILES
            .iter()
            .map(|(name, text)| (self.folder.join(name), *text))
            .collect();
        if let Some((taken, _)) = files
            .iter()
            .find(|(path, _)| path.symlink_metadata().is_ok())
        {
            bail!(
                "{} exists, and nothing is overwritten; name another folder",
                taken.display()
            );
        }
        for (path, text) in &files {
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        output::print(
            files
                .iter()
                .map(|(path, _)| format!("{}\n", path.display()))
                .collect::<String>(),
        )?;
        output::report(
            "note",
            format!(
                "`llvm-components build` in {} builds it",
                self.folder.display()
            ),
        );
        Ok(())
    }
}
