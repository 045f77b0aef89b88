//! Standard output as Ninja uses it. On a terminal, each status takes the place of the one before.

use std::io::{IsTerminal, stdout};

use crate::output::{self, Abilities};

const ERASE_REST: &str = "\x1b[K";
const GAP: &str = "...";

pub struct Lines {
    pub overwrites: bool,
    pub has_colour: bool,
    /// Whether the cursor is past the start of a line.
    is_line_open: bool,
    /// While a command has the terminal, all else waits here.
    held: Option<Held>,
}

#[derive(Default)]
struct Held {
    text: Vec<u8>,
    /// The last status. It is dropped if another follows before any text does.
    status: Option<String>,
}

impl Lines {
    pub fn new(may_overwrite: bool) -> Self {
        // Ninja takes a terminal without a name for a dumb one.
        let is_terminal = stdout().is_terminal() && std::env::var_os("TERM").is_some();
        let kind = Abilities::new(is_terminal);
        Self {
            overwrites: may_overwrite && kind.is_terminal,
            has_colour: kind.has_colour,
            is_line_open: false,
            held: None,
        }
    }

    pub fn status(&mut self, status: String) {
        if let Some(held) = &mut self.held {
            held.status = Some(status);
        } else if self.overwrites {
            let width = terminal_size::terminal_size_of(stdout()).map(|(width, _)| width.0);
            let shown = shortened(&status, width.map_or(usize::MAX, usize::from));
            _ = output::print(format!("\r{shown}{ERASE_REST}"));
            self.is_line_open = true;
        } else {
            _ = output::print(status + "\n");
        }
    }

    /// Writes from the start of a line.
    pub fn text(&mut self, text: &[u8]) {
        let mut bytes = Vec::new();
        if let Some(status) = self.held.as_mut().and_then(|held| held.status.take()) {
            bytes.extend(status.bytes());
            bytes.push(b'\n');
        }
        if self.is_line_open {
            bytes.push(b'\n');
        }
        bytes.extend(text);
        self.is_line_open = text.last().is_some_and(|&last| last != b'\n');
        match &mut self.held {
            Some(held) => held.text.extend(bytes),
            None => _ = output::print(bytes),
        }
    }

    pub fn lend_terminal(&mut self) {
        self.text(b"");
        self.held.get_or_insert_default();
    }

    pub fn take_back_terminal(&mut self) {
        let Some(held) = self.held.take() else {
            return;
        };
        self.is_line_open = false;
        self.text(&held.text);
        if let Some(status) = held.status {
            self.status(status);
        }
    }
}

/// A line with a gap in its middle if it is wider than `width`. Colour codes take no room, and
/// stay.
fn shortened(line: &str, width: usize) -> String {
    let mut is_in_code = false;
    let mut letters = Vec::new();
    for letter in line.chars() {
        is_in_code |= letter == '\x1b';
        letters.push((letter, is_in_code));
        is_in_code &= !letter.is_ascii_alphabetic();
    }
    let length = letters.iter().filter(|(_, is_code)| !is_code).count();
    if length <= width {
        return line.into();
    }
    let room = width.saturating_sub(GAP.len());
    let gap = room / 2..length - (room - room / 2);
    let mut text = String::new();
    let mut column = 0;
    for (letter, is_code) in letters {
        if is_code {
            text.push(letter);
            continue;
        }
        if column == gap.start {
            text += &GAP[..GAP.len().min(width)];
        }
        if !gap.contains(&column) {
            text.push(letter);
        }
        column += 1;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_loses_its_middle_and_keeps_its_colours() {
        assert_eq!(shortened("0123456789", 10), "0123456789");
        assert_eq!(shortened("0123456789", 8), "01...789");
        assert_eq!(shortened("0123456789", 2), "..");
        assert_eq!(
            shortened("\x1b[32m0123\x1b[0m45é789", 7),
            "\x1b[32m01...\x1b[0m89"
        );
    }
}
