//! Symbol names: decorations, mangling, and how to compare what different demanglers print.

use llvm_components_symbols::demangle;

use crate::graph::{PROJECTS, Project};
use crate::symbols::qualified_name::{is_identifier, qualified_name};

/// The [qualified name](qualified_name) as one text. Microsoft puts the innermost part first, so
/// only a demangler can get past template arguments and references to earlier parts.
pub(super) fn full_name(symbol: &str) -> String {
    if is_intricate(symbol) {
        return qualified_name(&demangle(symbol)).join("::");
    }
    qualified_name(symbol).join("::")
}

fn is_intricate(symbol: &str) -> bool {
    let Some((path, _)) = symbol
        .strip_prefix('?')
        .and_then(|rest| rest.split_once("@@"))
    else {
        return false;
    };
    let refers_back = |part: &str| part.starts_with(|first: char| first.is_ascii_digit());
    path.contains("?$") || path.split('@').any(refers_back)
}

/// Whether only LLVM or a known project on it could define it, unlike a program's own function that
/// takes one of their types.
pub(super) fn is_llvm_symbol(name: &str) -> bool {
    if is_intricate(name) {
        return demangle(name) != name && is_llvm_symbol(&demangle(name));
    }
    // The C interface has names such as `LLVMContextCreate`.
    if let Some(rest) = name.strip_prefix("LLVM")
        && rest.starts_with(|next: char| next.is_ascii_uppercase() || next == '_')
    {
        return true;
    }
    name.contains("getPollyPluginInfo")
        || matches!(qualified_name(name)[..], ["llvm" | "polly", ..])
        || project_of(name).is_some()
}

/// The project whose namespace or C interface has this symbol.
pub(super) fn project_of(name: &str) -> Option<&'static Project> {
    if is_intricate(name) && demangle(name) != name {
        return project_of(&demangle(name));
    }
    if let Some(project) = Project::of_c_symbol(name) {
        return Some(project);
    }
    let [outermost, _, ..] = qualified_name(name)[..] else {
        return None;
    };
    let mut projects = PROJECTS.iter();
    projects.find(|project| project.namespaces.contains(&outermost))
}

pub(super) fn is_in_namespace(name: &str, namespace: &str) -> bool {
    matches!(qualified_name(name)[..], [outermost, _, ..] if outermost == namespace)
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

/// A demangled name as words that do not depend on which demangler printed it.
pub(super) fn signature(demangled: &str) -> String {
    const INTEGER_WORDS: [&str; 5] = ["unsigned", "int", "long", "short", "char"];
    // These say nothing that tells two overloads apart, and not every demangler prints them.
    const MICROSOFTS_WORDS: [&str; 13] = [
        "class",
        "struct",
        "union",
        "enum",
        "public",
        "protected",
        "private",
        "static",
        "virtual",
        "__cdecl",
        "__ptr64",
        "__declspec",
        "dllimport",
    ];
    const STRING: &str = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";
    const OSTREAM: &str = "std::basic_ostream<char, std::char_traits<char> >";
    let text = demangled
        .replace("unsigned __int64", "uint64_t")
        .replace("__int64", "int64_t")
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
        } else if !word.is_empty() && !MICROSOFTS_WORDS.contains(&word) {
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
