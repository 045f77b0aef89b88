//! Gives the words of a command line, with those of its response file (`@FILE`).

use llvm_components_pipeline::{Action, Command, Word};

use crate::known_programs::KnownProgram;

/// A command's arguments, with the words of its action's response file in place of `@FILE`. That is
/// only for the tools whose syntax for such a file is known.
pub fn arguments_of(command: &Command, action: &Action) -> Vec<Word> {
    let Some((path, content)) = &action.response_file else {
        return command.arguments.clone();
    };
    let knows_syntax =
        KnownProgram::of_command(command).is_some_and(KnownProgram::is_toolchain) && cfg!(unix);
    let mut arguments = Vec::new();
    for argument in &command.arguments {
        if knows_syntax && argument.strip_prefix('@') == Some(path) {
            arguments.extend(words_in(content).into_iter().map(Word::from));
        } else {
            arguments.push(argument.clone());
        }
    }
    arguments
}

/// Whether a compiler with these arguments only compiles.
pub(crate) fn stops_before_linking(arguments: &[Word]) -> bool {
    let mut words = arguments.iter();
    words.any(|word| matches!(&**word, "-c" | "-S" | "-E"))
}

/// The words of a response file, as GCC and clang read it outside Windows.
///
/// ```
/// use llvm_components_compiler::words_in;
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
