//! Turns a mangled C++ name into the one that a programmer wrote.

use std::borrow::Cow;
use std::fmt;

use msvc_demangler::DemangleFlags;

/// No real symbol is this long, and demangling is not linear.
const MAX_LENGTH: usize = 4096;

/// A name can refer back to its own parts, and so stand for a text that doubles with every few letters.
const MAX_TEXT_LENGTH: usize = 1 << 16;

/// What clang's names for address spaces start with.
const ADDRESS_SPACES: [&str; 4] = ["AS", "CL", "CU", "SY"];

/// The qualifiers in the order in which they are printed, each with its letter.
const QUALIFIERS: [(char, &str); 3] = [('K', "const"), ('V', "volatile"), ('r', "restrict")];

/// Stands for a space inside a mangled name.
const SPACE: &str = "$.";

/// The C++ spelling of a name in the Itanium ABI's mangling or in Microsoft's. Any other name is
/// returned as it is, and so is one whose spelling would be longer than 64 KiB.
pub fn demangle(name: &str) -> Cow<'_, str> {
    if name.starts_with('?') && name.len() <= MAX_LENGTH && !may_be_too_long(name) {
        let text = msvc_demangler::demangle(name, DemangleFlags::llvm());
        let text = text.ok().filter(|text| text.len() <= MAX_TEXT_LENGTH);
        return text.map_or(name.into(), Cow::Owned);
    }
    if !name.starts_with("_Z") || name.len() > MAX_LENGTH {
        return name.into();
    }
    let joined = with_qualifiers_joined(name).and_then(|joined| itanium(&joined));
    let Some(text) = joined
        .map(|text| text.replace(SPACE, " "))
        .or_else(|| itanium(name))
    else {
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

/// Text that refuses to grow past the limit.
struct Limited(String);

impl fmt::Write for Limited {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() + more.len() > MAX_TEXT_LENGTH {
            return Err(fmt::Error);
        }
        self.0 += more;
        Ok(())
    }
}

fn itanium(name: &str) -> Option<String> {
    let mut text = Limited(String::new());
    let symbol = cpp_demangle::Symbol::new(name).ok()?;
    symbol
        .structured_demangle(&mut text, &Default::default())
        .ok()?;
    Some(text.0)
}

/// Clang counts an address space and the qualifiers after it as one part that a name can refer back
/// to, and the demangler counts two. So `U3AS1V` is rewritten as one qualifier. `None` if the name has
/// nothing of the kind.
fn with_qualifiers_joined(name: &str) -> Option<String> {
    let mut joined = String::new();
    let mut copied = 0;
    for (start, _) in name.match_indices('U') {
        let rest = &name[start + 1..];
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = rest[..digits].parse().unwrap_or(0);
        let Some((space, after)) = rest[digits..].split_at_checked(length) else {
            continue;
        };
        let letters = &after[..after.len() - after.trim_start_matches(['r', 'V', 'K']).len()];
        if start < copied
            || letters.is_empty()
            || !ADDRESS_SPACES.iter().any(|kind| space.starts_with(kind))
        {
            continue;
        }
        let mut qualifier = String::new();
        for (letter, word) in QUALIFIERS {
            if letters.contains(letter) {
                qualifier += &format!("{word}{SPACE}");
            }
        }
        qualifier += space;
        joined += &format!("{}U{}{qualifier}", &name[copied..start], qualifier.len());
        copied = name.len() - after.len() + letters.len();
    }
    if copied == 0 {
        return None;
    }
    Some(joined + &name[copied..])
}

/// Microsoft's demangler cannot be stopped halfway. In its names, each digit in the type of a function
/// may stand for the whole of an earlier such type, and one among a template's arguments for an earlier
/// template.
fn may_be_too_long(name: &str) -> bool {
    let mut copies: usize = 1;
    for (start, _) in name.match_indices(['6', '8']) {
        // That digit starts a function's type if it follows the letter of a pointer or a reference.
        if !name[..start].ends_with(['A', 'P', 'Q', 'R', 'S']) {
            continue;
        }
        let parameters = name[start + 1..].split('Z').next().unwrap_or_default();
        copies =
            copies.saturating_mul(parameters.bytes().filter(u8::is_ascii_digit).count().max(1));
    }
    // This is the most that so many references can make of so many nested templates.
    let depth = name.matches("?$").count();
    let is_reference = |pair: &&[u8]| b"@TUV4$".contains(&pair[0]) && pair[1].is_ascii_digit();
    let references = name.as_bytes().windows(2).filter(is_reference).count();
    for _ in 0..depth.min(references) {
        copies = copies.saturating_mul(1 + references.div_ceil(depth));
    }
    copies > MAX_TEXT_LENGTH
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
