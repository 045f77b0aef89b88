//! Where the export files say that each library's file is.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::export_file::{self, OPEN_MARK};
use super::properties::properties;
use crate::Result;
use crate::reading::text;

/// How good a property is as the file to link. A greater one is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    /// For a DLL, the linker takes the import library.
    is_import_library: bool,
    is_of_build_type: bool,
}

/// The file that `files` record for each library, in `build_type` where there is a choice.
pub(crate) fn locations(
    files: &[PathBuf],
    prefix: &Path,
    build_type: &str,
) -> Result<HashMap<String, PathBuf>> {
    let configuration = build_type.to_ascii_uppercase();
    let mut ranks: HashMap<String, Rank> = HashMap::default();
    let mut paths = HashMap::default();
    for file in files {
        let text = text::read(file)?;
        let mut script = export_file::open(file, &text, prefix);
        while let Some(command) = script.next()? {
            for property in properties(&script, &command)?.unwrap_or_default() {
                if let Some(rank) = rank_of(property.name, &configuration)
                    && let [value] = property.values
                    && ranks.get(property.target).is_none_or(|best| *best < rank)
                {
                    let path = PathBuf::from(&*script.value(value)?);
                    ranks.insert(property.target.to_owned(), rank);
                    paths.insert(property.target.to_owned(), path);
                }
            }
            if command.word(0) == OPEN_MARK {
                script.assign(&command);
            }
        }
        export_file::check_complete(&script)?;
    }
    Ok(paths)
}

/// `None` if the property names no file.
fn rank_of(property: &str, configuration: &str) -> Option<Rank> {
    let is_import_library = property.starts_with("IMPORTED_IMPLIB");
    if !is_import_library && !property.starts_with("IMPORTED_LOCATION") {
        return None;
    }
    Some(Rank {
        is_import_library,
        is_of_build_type: property.ends_with(configuration),
    })
}
