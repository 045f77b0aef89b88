//! A symbol's *qualified name*: its namespaces, its classes and its own identifier, up to its first
//! template arguments. Constructors and operators have only their class.
//!
//! Every spelling of a symbol has the same one, and it is much quicker to get than a demangled
//! name.

/// The parts of the qualified name, outermost first.
pub(crate) fn qualified_name(symbol: &str) -> Vec<&str> {
    if let Some(rest) = symbol.strip_prefix('?') {
        of_microsoft(rest)
    } else if symbol.starts_with("_Z") {
        of_itanium(symbol)
    } else {
        of_written(symbol)
    }
}

/// After its first `?`, such a name reads `errs@llvm@@...`, with the innermost part first.
fn of_microsoft(name: &str) -> Vec<&str> {
    // A code stands in place of the identifier in `?0` (a constructor) or `?_7` (a vtable).
    let code_length = if name.starts_with("?_") {
        3
    } else if name.starts_with('?') {
        2
    } else {
        0
    };
    let rest = name.get(code_length..).unwrap_or_default();
    let path = rest.split("@@").next().unwrap_or_default();
    path.rsplit('@').collect()
}

/// Such a name reads `_ZN4llvm4errsEv`. `N` marks one with several parts, each after its length.
fn of_itanium(symbol: &str) -> Vec<&str> {
    let mut rest = symbol;
    // A thunk has offsets before the name.
    if symbol.starts_with("_ZTh") || symbol.starts_with("_ZTv") {
        rest = &symbol[symbol.find('N').unwrap_or(symbol.len())..];
    }
    // Any of these may come before the first length: `TV`, `TI` and `TS` for a class's tables,
    // `GV`, `TH` and `TW` for a variable's helpers, and `K`, `R` and `O` for a method's qualifiers.
    // A name in `std` goes on with a small letter, and so has no parts.
    let codes = [
        '_', 'Z', 'N', 'T', 'V', 'I', 'S', 'G', 'H', 'W', 'K', 'R', 'O',
    ];
    let after_codes = rest.trim_start_matches(codes);
    let is_nested = rest[..rest.len() - after_codes.len()].contains('N');
    rest = after_codes;

    let mut parts = Vec::new();
    while let Some((identifier, after)) = split_identifier(rest) {
        parts.push(identifier);
        rest = after;
        // Outside any namespace, the parameters follow at once.
        if !is_nested {
            break;
        }
    }
    parts
}

/// Splits `4llvm4errsEv` into `llvm` and `4errsEv`.
fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let length = text[..digits].parse().ok()?;
    text[digits..].split_at_checked(length)
}

fn of_written(symbol: &str) -> Vec<&str> {
    let word = from_last_word(without_operator(symbol));
    let end = word.find(|letter: char| !is_identifier(letter) && letter != ':');
    let path = &word[..end.unwrap_or(word.len())];
    let mut parts: Vec<&str> = path.split("::").filter(|part| !part.is_empty()).collect();
    // A constructor repeats its class.
    if let [.., class, last] = parts[..]
        && class == last
    {
        parts.pop();
    }
    parts
}

/// An operator's signs would be taken for brackets.
fn without_operator(symbol: &str) -> &str {
    match symbol.split_once("::operator") {
        Some((class, rest)) if !rest.starts_with(is_identifier) => class,
        _ => symbol,
    }
}

/// Skips a return type and the like. The name is the last word before the parameters, outside any
/// template arguments.
fn from_last_word(text: &str) -> &str {
    let mut depth = 0_usize;
    let mut start = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '(' if at > start && !text[start..].starts_with("__declspec") => break,
            ' ' | '*' | '&' if !text[at..].trim_start().starts_with('(') => start = at + 1,
            _ => {}
        }
    }
    &text[start..]
}

pub(crate) fn is_identifier(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_symbol_has_one_qualified_name() {
        for (scope, spellings) in [
            (
                "llvm errs",
                &[
                    "_ZN4llvm4errsEv",
                    "llvm::errs()",
                    "llvm::errs",
                    "?errs@llvm@@YAAEAVraw_fd_ostream@1@XZ",
                ][..],
            ),
            (
                "llvm Module",
                &[
                    "_ZN4llvm6ModuleD1Ev",
                    "llvm::Module::~Module()",
                    "??1Module@llvm@@QEAA@XZ",
                    "_ZTVN4llvm6ModuleE",
                ],
            ),
            (
                "llvm Module",
                &[
                    "public: __cdecl llvm::Module::Module(class llvm::StringRef)",
                    "typeinfo for llvm::Module",
                ],
            ),
            (
                "llvm raw_ostream",
                &[
                    "_ZN4llvm11raw_ostreamlsEm",
                    "llvm::raw_ostream::operator<<(unsigned long)",
                ],
            ),
            (
                "llvm Twine str",
                &[
                    "_ZNK4llvm5Twine3strB5cxx11Ev",
                    "llvm::Twine::str[abi:cxx11]() const",
                ],
            ),
            (
                "llvm cast",
                &[
                    "_ZN4llvm4castIiEEPiv",
                    "std::pair<int, int>* llvm::cast<int (*)(int)>(int)",
                ],
            ),
            (
                "llvm A f",
                &["_ZThn16_N4llvm1A1fEv", "non-virtual thunk to llvm::A::f()"],
            ),
            ("mine", &["_Z4mine5Thing", "mine(llvm::Module&)"]),
        ] {
            for spelling in spellings {
                assert_eq!(qualified_name(spelling).join(" "), scope, "{spelling}");
            }
        }
    }
}
