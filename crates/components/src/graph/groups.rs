//! The groups of a package's libraries, such as `all-clang` and `mlir-dialects`.

use super::libraries::{Graph, Id, LibraryKind};

/// A name for several libraries.
pub(crate) type Group = (String, Vec<Id>);

/// The start of the name of the group that has a whole package.
pub(crate) const ALL: &str = "all-";

/// The groups that follow from the names of a package's libraries.
pub(crate) fn by_name(graph: &Graph, package: &str) -> Vec<Group> {
    let mut ids: Vec<Id> = graph.ids_of(package).collect();
    // Beside archives, a shared library repeats them or is a program's run-time support.
    if ids.iter().any(|&id| graph[id].kind == LibraryKind::Static) {
        ids.retain(|&id| graph[id].kind == LibraryKind::Static);
    }
    ids.retain(|&id| !graph[id].is_umbrella());
    let those = |is_member: fn(&str) -> bool| {
        let mut members = ids.clone();
        members.retain(|&id| is_member(graph[id].name()));
        members
    };

    let mut groups = vec![(format!("{ALL}{package}").to_ascii_lowercase(), ids.clone())];
    if package == "LLD" {
        groups.push(("lld-drivers".into(), those(|name| name != "lldCommon")));
    }
    if package == "Clang" {
        let is_module = |name: &str| name.starts_with("clangTidy") && name.ends_with("Module");
        groups.push(("clang-tidy-modules".into(), those(is_module)));
    }
    groups.retain(|(_, members)| !members.is_empty());
    groups
}

/// The name of the group for a list that a package's file has: `mlir-dialects` for
/// `MLIR_DIALECT_LIBS`. `None` if `property` is no such list.
pub(crate) fn name_for(property: &str, package: &str) -> Option<String> {
    let package = package.to_ascii_lowercase();
    let property = property.to_ascii_lowercase().replace('_', "-");
    let subject = property.strip_prefix(&package)?.strip_suffix("-libs")?;
    match subject.strip_prefix('-')? {
        "all" => None,
        "upstream-capi" | "capi" => Some(format!("{package}-capi")),
        subject if subject.ends_with('s') => Some(format!("{package}-{subject}")),
        subject => Some(format!("{package}-{subject}s")),
    }
}

/// Makes each group stand for the umbrella, where a package ships that in place of its libraries.
pub(crate) fn add_umbrella(groups: &mut Vec<Group>, package: &str, umbrella: Id) {
    let mut names = vec![format!("{ALL}{package}").to_ascii_lowercase()];
    let known: &[&str] = match package {
        "LLD" => &["lld-drivers"],
        "MLIR" => &[
            "mlir-dialects",
            "mlir-conversions",
            "mlir-extensions",
            "mlir-translations",
        ],
        _ => &[],
    };
    names.extend(known.iter().map(|&name| name.to_owned()));
    for name in names {
        match groups.iter_mut().find(|(group, _)| *group == name) {
            Some((_, members)) => members.push(umbrella),
            None => groups.push((name, vec![umbrella])),
        }
    }
    // Any other group is of libraries that the umbrella does not hold.
    groups.retain(|(_, members)| !members.is_empty());
}
