//! Writes an action as a line for a POSIX shell.

use std::path::Path;

use super::action::{Action, Command, Step};

impl Action {
    /// Its steps as one line for a POSIX shell in the plan's root. A built-in step's arguments
    /// follow `builtin`.
    pub fn shell_line(&self, builtin: &[&str]) -> String {
        let mut steps = Vec::new();
        for step in &self.steps {
            match step {
                Step::Run(command) => steps.push(self.command_line(command)),
                Step::Builtin(arguments) => {
                    let mut words: Vec<String> = builtin.iter().map(|word| quoted(word)).collect();
                    words.extend(arguments.iter().map(|word| quoted(word)));
                    steps.push(words.join(" "));
                }
            }
        }
        steps.join(" && ")
    }

    /// The same, for pasting into a shell anywhere.
    pub fn pasteable(&self, root: &Path, builtin: &[&str]) -> String {
        let folder = quoted(&root.to_string_lossy());
        format!("(cd {folder} && {})", self.shell_line(builtin))
    }

    fn command_line(&self, command: &Command) -> String {
        let mut words = Vec::new();
        if !self.inherits_environment {
            words.push("env -i".to_owned());
        } else if !self.environment.is_empty() {
            words.push("env".to_owned());
        }
        if self
            .environment
            .iter()
            .any(|(name, _)| name.starts_with('-'))
        {
            words.push("--".to_owned());
        }
        for (name, value) in self.environment.iter() {
            words.push(quoted(&format!("{name}={value}")));
        }
        // `env` would take such a program for one more variable.
        if !words.is_empty()
            && command
                .arguments
                .first()
                .is_some_and(|name| name.contains('='))
        {
            words.push(r#"/bin/sh -c 'exec "$0" "$@"'"#.to_owned());
        }
        words.extend(command.arguments.iter().map(|word| quoted(word)));

        let mut line = words.join(" ");
        if let Some(folder) = &command.folder {
            line = format!("(cd {} && {line})", quoted(folder));
        }
        if let Some(file) = &command.stdout {
            line = format!("{line} > {}", quoted(file));
        }
        line
    }
}

fn quoted(word: &str) -> String {
    // Flags are easier to read bare, and an `=` matters to a shell only in a command's first word.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+/.,:@".contains(letter);
    if word.starts_with('-') && word.chars().all(is_plain) {
        return word.into();
    }
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.quote(word).unwrap_or_default().into()
}
