//! Symbol names: decorations, mangling, and how to compare what different demanglers print.

use std::borrow::Cow;

use memchr::memmem;

/// No real symbol is as long, and demangling is not linear.
const MAX_DEMANGLED: usize = 4096;

/// A name without what Mach-O, 32-bit COFF and DLL imports put before it.
pub(super) fn undecorated(name: &[u8]) -> &[u8] {
    let name = name.strip_prefix(b"__imp_").unwrap_or(name);
    let starts: [&[u8]; 5] = [b"_Z", b"LLVM", b"llvm_", b"isl_", b"__jit_debug"];
    name.strip_prefix(b"_")
        .filter(|rest| starts.iter().any(|start| rest.starts_with(start)))
        .unwrap_or(name)
}

/// LLVM's archives also hold copies of inline functions from `std`, which must not call for a component.
pub(super) fn might_be_llvms(name: &[u8]) -> bool {
    ["llvm", "LLVM", "polly", "Polly"]
        .iter()
        .any(|part| memmem::find(name, part.as_bytes()).is_some())
        || name.starts_with(b"isl_")
        || name.starts_with(b"__jit_debug")
}

/// Whether only LLVM could define it, unlike a program's own function that takes one of LLVM's types.
pub(super) fn is_llvms(name: &str) -> bool {
    let is_c_api = name.strip_prefix("LLVM").is_some_and(|rest| {
        rest.starts_with(|next: char| next.is_ascii_uppercase() || next == '_')
    });
    is_c_api
        || name.contains("getPollyPluginInfo")
        || Scope::of(name)
            .0
            .first()
            .is_some_and(|top| ["llvm", "polly"].contains(top))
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
    rest.starts_with("All")
        .then_some("all-targets")
        .or(rest.starts_with("Native").then_some("native"))
}

pub(super) fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with('?')
}

pub(super) fn demangled(name: &str) -> Cow<'_, str> {
    let symbol = (name.starts_with("_Z") && name.len() <= MAX_DEMANGLED)
        .then(|| cpp_demangle::Symbol::new(name).ok());
    let Some(text) = symbol.flatten().and_then(|symbol| symbol.demangle().ok()) else {
        return name.into();
    };
    text.strip_prefix("{vtable(")
        .and_then(|rest| rest.strip_suffix(")}"))
        .map_or(text.clone(), |class| format!("vtable for {class}"))
        .into()
}

/// A name's namespaces and classes and its own identifier, up to its first template arguments.
/// Constructors and operators have only their class. Every spelling of a symbol has the same scope.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Scope<'a>(pub Vec<&'a str>);

impl<'a> Scope<'a> {
    pub fn of(name: &'a str) -> Self {
        let mut scope = Self::default();
        if is_mangled(name) {
            scope.read_mangled(name)
        } else {
            scope.read_written(name)
        }
        scope
    }

    fn read_mangled(&mut self, name: &'a str) {
        if let Some(rest) = name.strip_prefix('?') {
            // `??0` is a constructor, `??_7` a vtable. The innermost name comes first.
            let code = if rest.starts_with("?_") {
                3
            } else if rest.starts_with('?') {
                2
            } else {
                0
            };
            let path = rest
                .get(code..)
                .and_then(|rest| rest.split("@@").next())
                .unwrap_or_default();
            return self.0.extend(path.rsplit('@'));
        }
        // A thunk has offsets before the name.
        let is_thunk = name.starts_with("_ZTh") || name.starts_with("_ZTv");
        let mut rest = if is_thunk {
            name.split_once('N').map_or("", |(_, rest)| rest)
        } else {
            name
        };
        rest = rest.trim_start_matches([
            '_', 'Z', 'T', 'V', 'I', 'S', 'G', 'H', 'W', 'N', 'K', 'R', 'O',
        ]);
        loop {
            let (digits, after) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            let Some((identifier, after)) = digits
                .parse()
                .ok()
                .and_then(|length| after.split_at_checked(length))
            else {
                return;
            };
            self.0.push(identifier);
            rest = after;
            // A name outside any namespace is followed by its parameters at once.
            if !name[..name.len() - rest.len() - identifier.len()].contains('N') {
                return;
            }
        }
    }

    fn read_written(&mut self, name: &'a str) {
        // The name is the last word before the parameters, outside any template arguments.
        let head = name.find("::operator").map_or(name, |end| {
            let is_operator = !name[end + 10..].starts_with(is_identifier);
            if is_operator { &name[..end] } else { name }
        });
        let (mut depth, mut start) = (0_usize, 0);
        for (at, letter) in head.char_indices() {
            match letter {
                '<' => depth += 1,
                '>' => depth = depth.saturating_sub(1),
                '(' if depth == 0 && at > start && !head[start..].starts_with("__declspec") => {
                    break;
                }
                ' ' | '*' | '&' if depth == 0 && !head[at..].trim_start().starts_with('(') => {
                    start = at + 1
                }
                _ => {}
            }
        }
        let path = head[start..]
            .split(|letter: char| !is_identifier(letter) && letter != ':')
            .next()
            .unwrap_or_default();
        self.0
            .extend(path.split("::").filter(|part| !part.is_empty()));
        if let [.., class, last] = self.0[..]
            && class == last
        {
            self.0.pop();
        }
    }
}

fn is_identifier(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// A demangled name as words that do not depend on which demangler printed it.
pub(super) fn signature(demangled: &str) -> String {
    let text = demangled
        .replace("decltype(nullptr)", "std::nullptr_t")
        .replace(
            "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
            "std::string",
        )
        .replace(
            "std::basic_ostream<char, std::char_traits<char> >",
            "std::ostream",
        );
    let spaced = text.replace('~', " destructor ");
    let words = spaced
        .split(|letter| !is_identifier(letter))
        .filter(|word| !word.is_empty());
    // A number in template arguments is `8u` to one and `(unsigned int)8` to another.
    let mut kept: Vec<&str> = Vec::new();
    for word in words {
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            while kept
                .pop_if(|last| ["unsigned", "int", "long", "short", "char"].contains(last))
                .is_some()
            {}
            kept.push(word.trim_end_matches(['u', 'l']));
        } else {
            kept.push(word);
        }
    }
    // Demanglers do not always agree where these go.
    format!(
        "{} {} {}",
        kept.join(" "),
        text.matches('*').count(),
        text.matches('&').count()
    )
}

/// The same without the marks of libc++ and of libstdc++'s new ABI.
pub(super) fn without_library_abi(signature: &str) -> String {
    let plain = [" std __1", " std __ndk1", " std __cxx11"]
        .iter()
        .fold(format!(" {signature}"), |text, mark| {
            text.replace(mark, " std")
        });
    plain.replace(" abi cxx11", "").replace(
        "std basic_string char std char_traits char std allocator char",
        "std string",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_symbol_has_one_scope() {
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
                assert_eq!(Scope::of(spelling).0.join(" "), scope, "{spelling}");
            }
        }
    }
}
