//! The catalog of each release, as text. Without the feature `catalog` they are only searched.

use std::ops::RangeInclusive;

/// The releases that have an embedded catalog.
pub const RELEASES: RangeInclusive<u64> = 13..=22;

pub(crate) const CATALOGS: [&str; 10] = [
    include_str!("../../catalogs/13.json"),
    include_str!("../../catalogs/14.json"),
    include_str!("../../catalogs/15.json"),
    include_str!("../../catalogs/16.json"),
    include_str!("../../catalogs/17.json"),
    include_str!("../../catalogs/18.json"),
    include_str!("../../catalogs/19.json"),
    include_str!("../../catalogs/20.json"),
    include_str!("../../catalogs/21.json"),
    include_str!("../../catalogs/22.json"),
];

/// The releases in which a lower-case name is a library or a target.
pub(super) fn releases_with(name: &str) -> Vec<u64> {
    // Every target has a library `Desc`, and a few libraries, such as Polly, have no prefix.
    let mut libraries = vec![format!("llvm{name}"), format!("llvm{name}desc")];
    if !name.starts_with("llvm") {
        libraries.push(name.to_owned());
    }
    let mut releases = Vec::new();
    for (release, catalog) in RELEASES.zip(CATALOGS) {
        let catalog = catalog.to_ascii_lowercase();
        let has = |library: &String| catalog.contains(&format!(r#"{{"name":"{library}""#));
        if !name.is_empty() && libraries.iter().any(has) {
            releases.push(release);
        }
    }
    releases
}
