//! Paths as Ninja compares them.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Without `.`, doubled separators, or a `..` that follows a name.
pub(crate) fn canonical(path: &str) -> Cow<'_, str> {
    static ODD: LazyLock<[Finder; 2]> = LazyLock::new(|| ["/.", "//"].map(Finder::new));
    if !path.starts_with('.')
        && !path.ends_with('/')
        && ODD.iter().all(|odd| odd.find(path.as_bytes()).is_none())
    {
        return path.into();
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/').filter(|part| !["", "."].contains(part)) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    let text = if path.starts_with('/') {
        "/".to_owned()
    } else {
        String::new()
    } + &parts.join("/");
    if text.is_empty() {
        ".".into()
    } else {
        text.into()
    }
}

/// CMake names each output twice, once with the build folder before it.
pub(crate) fn inside<'a>(root: &str, path: &'a str) -> &'a str {
    path.strip_prefix(root)
        .and_then(|rest| rest.strip_prefix('/'))
        .unwrap_or(path)
}

/// Whether the build folder is before it.
pub(crate) fn is_inside(root: &str, path: &str) -> bool {
    inside(root, path).len() < path.len()
}

/// As `$in` and `$out` give it to a shell.
pub(crate) fn quoted(path: &str) -> Cow<'_, str> {
    match path
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_+-./".contains(&byte))
    {
        true => path.into(),
        false => format!("'{}'", path.replace('\'', r"'\''")).into(),
    }
}
