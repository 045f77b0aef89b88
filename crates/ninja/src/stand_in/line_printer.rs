//! Standard output as Ninja uses it. On a terminal, each status takes the place of the one before.

use super::console::Console;

const ERASE_REST: &str = "\x1b[K";
const GAP: &str = "...";

pub(super) struct LinePrinter<'a> {
    console: &'a dyn Console,
    pub overwrites: bool,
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

impl<'a> LinePrinter<'a> {
    pub fn new(console: &'a dyn Console, may_overwrite: bool) -> Self {
        Self {
            console,
            overwrites: may_overwrite && console.is_terminal(),
            is_line_open: false,
            held: None,
        }
    }

    pub fn status(&mut self, status: String) {
        if let Some(held) = &mut self.held {
            held.status = Some(status);
        } else if self.overwrites {
            let shown = shortened(&status, self.console.width().unwrap_or(usize::MAX));
            let line = format!("\r{shown}{ERASE_REST}");
            _ = self.console.stdout(line.as_bytes());
            self.is_line_open = true;
        } else {
            _ = self.console.stdout((status + "\n").as_bytes());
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
            None => _ = self.console.stdout(&bytes),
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
