//! A symbol's name as it is shown.

use llvm_components_symbols::demangle;

/// The demangled name. A vector is spelt as LLVM's tools spell it, and not as GNU's do.
pub(super) fn readable(name: &str) -> String {
    let demangled = demangle(name);
    let mut pieces = demangled.split(" __vector(");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text += " vector[";
        text += &piece.replacen(')', "]", 1);
    }
    text
}
