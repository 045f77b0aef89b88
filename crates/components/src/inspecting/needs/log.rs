//! Finds the undefined symbols in a linker's errors.

/// The symbol that this line reports as undefined.
pub(super) fn undefined_symbol(line: &str) -> Option<&str> {
    let after = |mark: &str| line.split_once(mark).map(|(_, rest)| rest.trim());
    let before = |text, mark: &str| str::split_once(text, mark).map_or(text, |(start, _)| start);
    if let Some(rest) =
        after("undefined reference to ").or_else(|| after("undefined references to "))
    {
        Some(before(rest.split_once(['`', '\'', '‘'])?.1, "' ").trim_end_matches(['\'', '’']))
    } else if let Some(rest) = ["", "hidden ", "protected "]
        .iter()
        .find_map(|kind| after(&format!("undefined {kind}symbol: ")))
    {
        Some(before(rest, ", version "))
    } else if let Some(rest) = after("unresolved external symbol ") {
        // A C++ name is quoted, and its mangled form follows in brackets.
        Some(
            rest.split_once("\" (")
                .filter(|_| rest.starts_with('"'))
                .map_or(before(rest, " "), |(_, rest)| before(rest, ")")),
        )
    } else {
        line.trim()
            .strip_suffix(", referenced from:")
            .map(|name| name.trim_matches('"'))
    }
}

/// Whether a line is nothing but a symbol's name.
pub(super) fn is_lone_name(line: &str) -> bool {
    let is_one_word = line
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_?@$".contains(&byte));
    is_one_word || line.contains("::") && !line.contains(": ") && !line.contains([';', '|'])
}

pub(super) fn without_colours(text: &str) -> String {
    let mut parts = text.trim_start_matches('\u{feff}').split("\x1b[");
    let first = parts.next();
    first
        .into_iter()
        .chain(parts.map(|part| part.split_once(['m', 'K']).map_or(part, |(_, rest)| rest)))
        .collect()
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
