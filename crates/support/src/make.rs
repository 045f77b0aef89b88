//! Writes text into Make's language.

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
