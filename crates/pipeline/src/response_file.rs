//! The syntax of the files that compilers and LLVM's tools read for an argument `@FILE`.

/// The words of a response file, as GCC and clang read it outside Windows.
///
/// ```
/// use llvm_components_pipeline::words_in;
///
/// assert_eq!(words_in("-c 'a b'\r\n#c\\ d \"\""), ["-c", "a b", "#c d", ""]);
/// ```
pub fn words_in(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut letters = text.trim_start_matches('\u{feff}').chars();
    while let Some(letter) = letters.next() {
        if quote.is_none() && letter.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match letter {
            '\\' => word.push(letters.next().unwrap_or(letter)),
            '"' | '\'' if quote.is_none() => quote = Some(letter),
            _ if quote == Some(letter) => quote = None,
            _ => word.push(letter),
        }
    }
    words.extend(word);
    words
}

/// A response file with these words.
pub(crate) fn text_with(words: &[String]) -> String {
    let mut text = String::new();
    for word in words {
        let escaped = word.replace('\\', r"\\").replace('"', "\\\"");
        text += &format!("\"{escaped}\" ");
    }
    text
}
