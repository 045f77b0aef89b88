//! Quotes text for CMake and for Make.

/// A quoted argument of CMake that has exactly this text, so that no variable in it is evaluated.
///
/// ```
/// assert_eq!(llvm_components_support::cmake_quoted(r#"a"${b}\"#), r#""a\"\${b}\\""#);
/// ```
pub fn cmake_quoted(text: &str) -> String {
    let escaped = text
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('$', r"\$");
    format!("\"{escaped}\"")
}

/// A path as a compiler writes it in a depfile.
///
/// ```
/// assert_eq!(llvm_components_support::escaped_for_make("a b#$"), r"a\ b\#$$");
/// ```
pub fn escaped_for_make(path: &str) -> String {
    path.replace(' ', "\\ ")
        .replace('#', "\\#")
        .replace('$', "$$")
}
