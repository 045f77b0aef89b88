//! Clang's diagnostics: drops those that were shown already, and colours the rest.
//!
//! Clang is not asked for colours. That would be a part of its command, so a build in a terminal
//! and one in an editor would redo each other's work.

use std::collections::HashSet;

const BOLD: &str = "\x1b[1m";
const RESET: &str = "\x1b[0m";
const GREEN: &str = "\x1b[0;1;32m";

/// The kinds of message, with the colours that clang gives them.
const KINDS: [(&str, &str); 5] = [
    ("fatal error: ", "\x1b[0;1;31m"),
    ("error: ", "\x1b[0;1;31m"),
    ("warning: ", "\x1b[0;1;35m"),
    ("remark: ", "\x1b[0;1;34m"),
    ("note: ", "\x1b[0;1;36m"),
];

/// The errors and warnings that a build has shown so far.
#[derive(Debug, Default)]
pub struct SeenDiagnostics(HashSet<String>);

impl SeenDiagnostics {
    /// What a command printed, without each error or warning that an earlier command gave too.
    pub fn without_repeats(&mut self, printed: &str) -> String {
        let mut kept = String::new();
        let mut has_dropped = false;
        let mut new = Vec::new();
        let mut lines: Vec<&str> = printed.split_inclusive('\n').collect();
        // Clang ends with a count, which may name the device.
        let count = lines.pop_if(|last| is_count(last)).unwrap_or_default();
        for message in messages_in(&lines) {
            let is_diagnostic = message.lines().any(starts_message);
            if is_diagnostic && self.0.contains(&message) {
                has_dropped = true;
            } else {
                kept += &message;
                new.push(message);
            }
        }
        self.0.extend(new);
        if !has_dropped {
            kept += count;
        }
        kept
    }
}

fn is_count(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_digit()) && line.contains(" generated")
}

/// Where a line such as `a.c:1:2: error: no` has its kind, and which that is.
fn kind_in(line: &str) -> Option<(usize, (&'static str, &'static str))> {
    if line.starts_with(' ') {
        return None;
    }
    let starts = std::iter::once(0).chain(line.match_indices(": ").map(|(at, _)| at + 2));
    for start in starts {
        let mut kinds = KINDS.into_iter();
        if let Some(kind) = kinds.find(|(name, _)| line[start..].starts_with(name)) {
            return Some((start, kind));
        }
    }
    None
}

fn starts_message(line: &str) -> bool {
    kind_in(line).is_some_and(|(_, (name, _))| name != "note: ")
}

/// Each error or warning with the lines that lead to it, its excerpt and its notes.
fn messages_in(lines: &[&str]) -> Vec<String> {
    let mut messages = vec![String::new()];
    let mut includes = String::new();
    for line in lines {
        if line.starts_with("In file included from ") {
            includes += line;
            continue;
        }
        if starts_message(line) {
            messages.push(String::new());
        }
        if let Some(last) = messages.last_mut() {
            *last += &std::mem::take(&mut includes);
            *last += line;
        }
    }
    messages.push(includes);
    messages
}

/// The text as clang shows it on a terminal. One that has colours already stays as it is.
pub fn coloured_diagnostics(printed: &str) -> String {
    if printed.contains('\x1b') {
        return printed.to_owned();
    }
    let mut text = String::new();
    for line in printed.lines() {
        let margin = line.find(" | ").map_or(0, |bar| bar + 3);
        let (before, marks) = line.split_at(margin);
        if let Some((start, (name, colour))) = kind_in(line) {
            let (place, rest) = line.split_at(start);
            let message = &rest[name.len()..];
            text += &format!("{BOLD}{place}{colour}{name}{RESET}{BOLD}{message}{RESET}\n");
        } else if marks.contains('^') && marks.chars().all(|mark| " ~^".contains(mark)) {
            text += &format!("{before}{GREEN}{marks}{RESET}\n");
        } else {
            text += &format!("{line}\n");
        }
    }
    text
}
