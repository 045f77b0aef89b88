//! Turns a mangled C++ name into the one that a programmer wrote.

use std::borrow::Cow;

use msvc_demangler::DemangleFlags;

/// No real symbol is this long, and demangling is not linear.
const MAX_LENGTH: usize = 4096;

/// The C++ spelling of a name in the Itanium ABI's mangling or in Microsoft's. Any other name is
/// returned as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.starts_with('?') && name.len() <= MAX_LENGTH {
        let text = msvc_demangler::demangle(name, DemangleFlags::llvm());
        return text.map_or(name.into(), Cow::Owned);
    }
    if !name.starts_with("_Z") || name.len() > MAX_LENGTH {
        return name.into();
    }
    let symbol = cpp_demangle::Symbol::new(name).ok();
    let Some(text) = symbol.and_then(|symbol| symbol.demangle().ok()) else {
        return name.into();
    };
    // Linkers word this differently.
    if let Some(rest) = text.strip_prefix("{vtable(")
        && let Some(class) = rest.strip_suffix(")}")
    {
        return format!("vtable for {class}").into();
    }
    text.into()
}

/// As [`demangle`], but a vector is spelt as LLVM's tools spell it, and not as GNU's do.
pub fn demangle_like_llvm(name: &str) -> String {
    let demangled = demangle(name);
    let mut pieces = demangled.split(" __vector(");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text += " vector[";
        text += &piece.replacen(')', "]", 1);
    }
    text
}
