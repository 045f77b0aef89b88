//! Where the export files say that each library's file is.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::export_file::ExportFile;
use super::properties::properties;
use crate::fs::text;
use crate::{Result, host};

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
        let mut file = ExportFile::new(file, &text, prefix);
        while let Some(command) = file.script.next()? {
            for property in properties(&file.script, &command)?.unwrap_or_default() {
                if let Some(rank) = rank_of(property.name, &configuration)
                    && let [value] = property.values
                    && ranks.get(property.target).is_none_or(|best| *best < rank)
                {
                    let path = file
                        .value(value)
                        .map_err(|unknown| unknown.error(property.target))?;
                    let path = host::tidy(&*path);
                    ranks.insert(property.target.to_owned(), rank);
                    paths.insert(property.target.to_owned(), path);
                }
            }
            if command.is("set") {
                file.assign(&command);
            }
        }
        file.check_complete()?;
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
