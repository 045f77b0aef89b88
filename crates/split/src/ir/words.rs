//! Splits IR text into names, words and lists.

/// Splits at a separator that is outside all brackets and quotes. The parts are trimmed, and none is
/// empty.
pub(crate) fn split_outside(text: &str, separator: u8) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut is_quoted = false;
    for (position, byte) in text.bytes().enumerate() {
        match byte {
            // A quote inside a string is written as `\22`.
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ if byte == separator && depth == 0 => {
                parts.push(text[start..position].trim());
                start = position + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

/// The name that `text` starts with, after its `@`, `%` or `$`. It keeps any quotes.
pub(super) fn name_at(text: &str) -> &str {
    if let Some(rest) = text.strip_prefix('"') {
        return &text[..rest.find('"').map_or(text.len(), |end| end + 2)];
    }
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    &text[..text.bytes().take_while(is_part).count()]
}

pub(super) fn digits_at(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

pub(crate) fn with_suffix(name: &str, suffix: impl std::fmt::Display) -> String {
    match name.strip_suffix('"') {
        Some(open) => format!("{open}.{suffix}\""),
        None => format!("{name}.{suffix}"),
    }
}

/// How many of these words belong to the type that they start with. A function's parameters and an
/// address space are words of their own.
pub(super) fn length_of_type(words: &[&str]) -> usize {
    let goes_on = |word: &&&str| word.starts_with('(') || word.starts_with("addrspace(");
    words.len().min(1) + words.iter().skip(1).take_while(goes_on).count()
}

/// Whether a word before a function's name starts its return type, and is no attribute.
pub(super) fn starts_type(word: &str) -> bool {
    const PLAIN: [&str; 12] = [
        "void",
        "ptr",
        "half",
        "bfloat",
        "float",
        "double",
        "fp128",
        "x86_fp80",
        "ppc_fp128",
        "x86_mmx",
        "x86_amx",
        "token",
    ];
    let word = word.trim_end_matches('*');
    let is_integer = word
        .strip_prefix('i')
        .is_some_and(|bits| bits.parse::<u32>().is_ok());
    is_integer
        || PLAIN.contains(&word)
        || word.starts_with(['%', '[', '{', '<'])
        || word.starts_with("target(")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_split_inside_brackets_or_quotes() {
        let text = r#"global <{ i8, [2 x i8] }> c"a, )b", section "x,y", align 4"#;
        assert_eq!(
            split_outside(text, b','),
            [
                r#"global <{ i8, [2 x i8] }> c"a, )b""#,
                r#"section "x,y""#,
                "align 4"
            ]
        );
    }

    #[test]
    fn a_type_ends_before_its_value() {
        for (text, expected) in [
            ("i32 5", "i32"),
            ("ptr addrspace(3) null", "ptr addrspace(3)"),
            ("i32 (i8*)* @f", "i32 (i8*)*"),
            ("[2 x i8] addrspace(1)* undef", "[2 x i8] addrspace(1)*"),
        ] {
            let words = split_outside(text, b' ');
            assert_eq!(words[..length_of_type(&words)].join(" "), expected);
        }
    }
}
