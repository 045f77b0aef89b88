//! What a system library's archive needs in its turn. A shared library brings that along by itself,
//! but for an archive only its pkg-config file tells.

use std::path::Path;

use foldhash::HashSet;

use crate::distinct::distinct;
use crate::fs::root::Root;
use crate::fs::text;

/// The other libraries in the pkg-config file of the library `name`, whose archive is in `folder`.
pub(super) fn of(name: &str, folder: &Path, root: &Root) -> Vec<String> {
    let mut pending = match name {
        "z" => vec!["zlib".to_owned()],
        "xml2" => vec!["libxml-2.0".to_owned()],
        _ => vec![name.to_owned(), format!("lib{name}")],
    };
    let mut seen = HashSet::default();
    let mut names = Vec::new();
    while let Some(package) = pending.pop() {
        let file = root.reach(&folder.join("pkgconfig").join(format!("{package}.pc")));
        let Some(Ok(text)) = file.map(|file| text::read(&file)) else {
            continue;
        };
        if !seen.insert(package) {
            continue;
        }
        for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
            let words = value.split([' ', '\t', ',']);
            if key.starts_with("Libs") {
                let libraries = words.filter_map(|word| word.strip_prefix("-l"));
                names.extend(libraries.map(String::from));
            } else if key.starts_with("Requires") {
                // The other words compare versions.
                let packages = words.filter(|word| word.starts_with(char::is_alphabetic));
                pending.extend(packages.rev().map(String::from));
            }
        }
    }
    names.retain(|other| other != name);
    distinct(names)
}
