//! A recipe and a small runtime that builds as it is, for a new project to start from.

use std::path::{Path, PathBuf};

use crate::output::write_file;
use crate::{Error, ErrorKind, Result, schema};

/// Pairs each name with the text of that file in the `starter` folder.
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

/// The recipe's first line points editors to this.
const SCHEMA_FILE: &str = "llvm-components.schema.json";

/// Writes a recipe, its schema and a few sources in `folder`, and returns their paths. It writes
/// nothing if one of them exists.
pub fn write_starter(folder: &Path) -> Result<Vec<PathBuf>> {
    let schema = schema();
    let files = [FILES, &[(SCHEMA_FILE, &schema)]].concat();
    let mut paths = Vec::new();
    for (name, _) in &files {
        let mut path = folder.to_owned();
        path.extend(name.split('/'));
        if path.symlink_metadata().is_ok() {
            let path = path.display();
            let problem = format!("{path} exists, and nothing is overwritten; name another folder");
            return Err(Error::new(ErrorKind::BadFolder, problem));
        }
        paths.push(path);
    }
    for (path, (_, text)) in paths.iter().zip(files) {
        write_file(path, |out| out.write_all(text.as_bytes()))?;
    }
    Ok(paths)
}
