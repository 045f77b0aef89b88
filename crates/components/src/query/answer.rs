//! The answer to one flag, and how it is written.

use std::path::Path;

use serde::Serialize;

/// One line of output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// Text that is never quoted.
    Text(String),
    /// One path.
    Path(String),
    /// Flags, paths or names, which are separated by spaces.
    Words(Vec<String>),
    /// It is written `ON` or `OFF`.
    OnOrOff(bool),
    /// It is written `YES` or `NO`.
    YesOrNo(bool),
}

impl Answer {
    pub(crate) fn path(path: &Path) -> Self {
        Self::Path(path.display().to_string())
    }

    /// The line, without its line break. `quote_paths` is the flag of that name.
    pub fn text(&self, quote_paths: bool) -> String {
        match self {
            Self::Path(path) if quote_paths => quoted(path),
            Self::Text(text) | Self::Path(text) => text.clone(),
            Self::Words(words) if quote_paths => {
                let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
                words.join(" ")
            }
            Self::Words(words) => words.join(" "),
            Self::OnOrOff(true) => "ON".into(),
            Self::OnOrOff(false) => "OFF".into(),
            Self::YesOrNo(true) => "YES".into(),
            Self::YesOrNo(false) => "NO".into(),
        }
    }
}

/// As `llvm-config --quote-paths`, but it also quotes what a shell would otherwise act on.
fn quoted(word: &str) -> String {
    let is_special = |letter: char| letter.is_whitespace() || "\"\\$`'&;|<>()*?[#".contains(letter);
    if !word.contains(is_special) {
        return word.to_owned();
    }
    let mut text = String::from('"');
    for letter in word.chars() {
        if "\"\\$`".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text + "\""
}
