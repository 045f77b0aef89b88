//! Paths as Ninja compares and quotes them.

use std::borrow::Cow;
use std::sync::LazyLock;

use llvm_components_support::clean_path;
use memchr::memmem::Finder;

/// Without `.`, doubled separators, or a `..` that follows a name.
pub(crate) fn canonical(path: &str) -> Cow<'_, str> {
    if is_plainly_canonical(path) {
        return path.into();
    }
    clean_path(path).into()
}

/// Nearly every path passes this quick test.
fn is_plainly_canonical(path: &str) -> bool {
    static ODD: LazyLock<[Finder; 2]> = LazyLock::new(|| ["/.", "//"].map(Finder::new));
    let rest = path.trim_start_matches("../");
    !rest.is_empty()
        && !rest.starts_with('.')
        && !rest.ends_with('/')
        && (rest.len() == path.len() || !rest.starts_with('/'))
        && ODD.iter().all(|odd| odd.find(rest.as_bytes()).is_none())
}

/// The rest of an absolute path that starts with the build folder.
pub(crate) fn below<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(root)?.strip_prefix('/')
}

/// Adds a path to a command line, as `$in` and `$out` give it to a shell.
pub(crate) fn push_quoted(line: &mut String, path: &str) {
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'+' | b'-' | b'.' | b'/');
    if path.bytes().all(is_plain) {
        line.push_str(path);
    } else {
        line.push('\'');
        line.push_str(&path.replace('\'', r"'\''"));
        line.push('\'');
    }
}
