//! Writes text into CMake's language.

/// A quoted argument that has exactly this text, so that no variable in it is evaluated.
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
