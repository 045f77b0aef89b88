//! Symbol names: decorations, mangling, and how to compare what different demanglers print.

use std::borrow::Cow;

use memchr::memmem;

use super::qualified::{is_identifier, qualified_name};

/// No real symbol is this long, and demangling is not linear.
const MAX_DEMANGLED: usize = 4096;

/// A name without what Mach-O, 32-bit COFF and DLL imports put before it.
pub(super) fn undecorated(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"__imp_").unwrap_or(name);
    // The format is not known here, so an underscore is dropped only before one of these.
    let starts: [&[u8]; 5] = [b"_Z", b"LLVM", b"llvm_", b"isl_", b"__jit_debug"];
    match name.strip_prefix(b"_") {
        Some(rest) if starts.iter().any(|start| rest.starts_with(start)) => rest,
        _ => name,
    }
}

/// LLVM's archives also hold copies of inline functions from `std`, which must not call for a
/// component.
pub(super) fn might_be_llvms(name: &[u8]) -> bool {
    let has = |part: &str| memmem::find(name, part.as_bytes()).is_some();
    ["llvm", "LLVM", "polly", "Polly"].into_iter().any(has)
        || name.starts_with(b"isl_")
        || name.starts_with(b"__jit_debug")
}

/// Whether only LLVM could define it, unlike a program's own function that takes one of LLVM's
/// types.
pub(super) fn is_llvms(name: &str) -> bool {
    // The C interface has names such as `LLVMContextCreate`.
    if let Some(rest) = name.strip_prefix("LLVM")
        && rest.starts_with(|next: char| next.is_ascii_uppercase() || next == '_')
    {
        return true;
    }
    name.contains("getPollyPluginInfo")
        || matches!(qualified_name(name)[..], ["llvm" | "polly", ..])
}

/// The component for one of the inline functions that initialise every target, or the native one.
pub(super) fn initializes_many(name: &str) -> Option<&'static str> {
    let starts = [
        "LLVMInitialize",
        "LLVM_Initialize",
        "llvm::Initialize",
        "Initialize",
    ];
    let rest = starts.iter().find_map(|start| name.strip_prefix(start))?;
    if rest.starts_with("All") {
        Some("all-targets")
    } else if rest.starts_with("Native") {
        Some("native")
    } else {
        None
    }
}

pub(super) fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with('?')
}

/// The name as it is, if it cannot be demangled.
pub(super) fn demangled(name: &str) -> Cow<'_, str> {
    if !name.starts_with("_Z") || name.len() > MAX_DEMANGLED {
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

/// A demangled name as words that do not depend on which demangler printed it.
pub(super) fn signature(demangled: &str) -> String {
    const INTEGER_WORDS: [&str; 5] = ["unsigned", "int", "long", "short", "char"];
    const STRING: &str = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    const OSTREAM: &str = "std::basic_ostream<char, std::char_traits<char> >";
    let text = demangled
        .replace("decltype(nullptr)", "std::nullptr_t")
        .replace(STRING, "std::string")
        .replace(OSTREAM, "std::ostream")
        .replace('~', " destructor ");
    let mut words: Vec<&str> = Vec::new();
    for word in text.split(|letter| !is_identifier(letter)) {
        // A number in template arguments is `8u` to one and `(unsigned int)8` to another.
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            while words
                .last()
                .is_some_and(|last| INTEGER_WORDS.contains(last))
            {
                words.pop();
            }
            words.push(word.trim_end_matches(['u', 'l']));
        } else if !word.is_empty() {
            words.push(word);
        }
    }
    // Demanglers do not always agree where these go, so they are only counted.
    let pointers = text.matches('*').count();
    let references = text.matches('&').count();
    format!("{} {pointers} {references}", words.join(" "))
}

/// A [`signature`] without the marks of libc++ and of libstdc++'s new ABI.
pub(super) fn without_library_abi(signature: &str) -> String {
    const STRING: &str = "std basic_string char std char_traits char std allocator char";
    let mut plain = format!(" {signature}");
    for mark in [" std __1", " std __ndk1", " std __cxx11"] {
        plain = plain.replace(mark, " std");
    }
    plain
        .replace(" abi cxx11", "")
        .replace(STRING, "std string")
}
