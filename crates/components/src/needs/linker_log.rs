//! Finds the undefined symbols in a linker's errors.

/// The symbol that this line reports as undefined.
pub(super) fn undefined_symbol(line: &str) -> Option<&str> {
    // GNU ld and gold quote the name, in one of several ways.
    let gnu = ["undefined reference to ", "undefined references to "];
    if let Some(rest) = after(line, &gnu) {
        let (_, quoted) = rest.split_once(['`', '\'', '‘'])?;
        return Some(before(quoted, "' ").trim_end_matches(['\'', '’']));
    }
    // These are the words of lld, mold and the dynamic loader.
    let lld = [
        "undefined symbol: ",
        "undefined hidden symbol: ",
        "undefined protected symbol: ",
    ];
    if let Some(rest) = after(line, &lld) {
        return Some(before(rest, ", version "));
    }
    // link.exe quotes a C++ name, and gives its mangled form in brackets.
    if let Some(rest) = after(line, &["unresolved external symbol "]) {
        if rest.starts_with('"')
            && let Some((_, mangled)) = rest.split_once("\" (")
        {
            return Some(before(mangled, ")"));
        }
        return Some(before(rest, " "));
    }
    let apples = line.trim().strip_suffix(", referenced from:")?;
    Some(apples.trim_matches('"'))
}

/// What follows the first of `marks` that is in `line`.
fn after<'a>(line: &'a str, marks: &[&str]) -> Option<&'a str> {
    let (_, rest) = marks.iter().find_map(|mark| line.split_once(mark))?;
    Some(rest.trim())
}

/// `text` up to `mark`, or all of it.
fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

/// The names in a text that has nothing but one on each line, or that `nm -u` printed. Otherwise
/// none.
pub(super) fn list_of_names(text: &str) -> Vec<&str> {
    if is_of_nm(text) {
        return text.lines().filter_map(undefined_in_nm).collect();
    }
    let mut names = Vec::new();
    for line in text.lines() {
        let name = line.trim();
        if name.is_empty() {
            continue;
        }
        if !is_lone_name(name) {
            return Vec::new();
        }
        names.push(name);
    }
    names
}

pub(super) fn is_of_nm(text: &str) -> bool {
    text.lines().any(|line| undefined_in_nm(line).is_some())
}

fn undefined_in_nm(line: &str) -> Option<&str> {
    line.trim().strip_prefix("U ")
}

fn is_lone_name(line: &str) -> bool {
    let is_of_symbol = |byte: u8| byte.is_ascii_alphanumeric() || b"_?@$".contains(&byte);
    let is_message_or_code = line.contains(": ") || line.contains([';', '|']);
    line.bytes().all(is_of_symbol) || (line.contains("::") && !is_message_or_code)
}

/// A log without colour codes or a byte order mark.
pub(super) fn without_colours(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    // Stripping would also drop the zero bytes by which a log in UTF-16 is recognised.
    if !text.contains('\x1b') || text.contains('\0') {
        return text.to_owned();
    }
    anstream::adapter::strip_str(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_linkers_wording_is_read() {
        for (line, symbol) in [
            (
                "a.cpp:(.text+0x1): undefined reference to `llvm::errs()'",
                Some("llvm::errs()"),
            ),
            (
                "a.o:a.cpp:(.text+0x9): more undefined references to `llvm::errs()' follow",
                Some("llvm::errs()"),
            ),
            (
                "ld: a.o: undefined reference to symbol 'LLVMFoo@@LLVM_19.1'\r",
                Some("LLVMFoo@@LLVM_19.1"),
            ),
            (
                "ld.lld: \x1b[0;31merror: \x1b[0mundefined symbol: vtable for llvm::Pass",
                Some("vtable for llvm::Pass"),
            ),
            (
                "./a: symbol lookup error: undefined symbol: _ZN4llvm4errsEv, version LLVM_14",
                Some("_ZN4llvm4errsEv"),
            ),
            (
                r#"  "_LLVMContextCreate", referenced from:"#,
                Some("_LLVMContextCreate"),
            ),
            ("  llvm::errs(), referenced from:", Some("llvm::errs()")),
            (
                "a.obj : error LNK2019: unresolved external symbol LLVMFoo referenced in function main",
                Some("LLVMFoo"),
            ),
            (
                r#"a.obj : error LNK2001: unresolved external symbol "int llvm::X" (?X@llvm@@3HA) referenced in function "f" (?f@@YAXXZ)"#,
                Some("?X@llvm@@3HA"),
            ),
            (">>> referenced by a.cpp", None),
        ] {
            assert_eq!(undefined_symbol(&without_colours(line)), symbol, "{line}");
        }
    }
}
