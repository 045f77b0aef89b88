//! Where the stand-in writes.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;

/// The caller's two streams. By default stdout is taken for a pipe.
pub trait Console {
    /// Writes to stdout, and flushes it.
    fn stdout(&self, text: &[u8]) -> io::Result<()>;

    /// Writes to stderr.
    fn stderr(&self, text: &[u8]);

    /// Whether stdout is a terminal that can redraw a line.
    fn is_terminal(&self) -> bool {
        false
    }

    /// The number of columns that it has now.
    fn width(&self) -> Option<usize> {
        None
    }

    /// Whether stdout is to get colours.
    fn has_colour(&self) -> bool {
        false
    }

    /// What a command printed, as a stdout without colours is to get it.
    fn without_colour<'a>(&self, printed: &'a [u8]) -> Cow<'a, [u8]> {
        printed.into()
    }
}

/// Ninja's own lines, which editors and scripts look for.
impl dyn Console + '_ {
    pub(super) fn info(&self, message: impl Display) {
        _ = self.stdout(format!("ninja: {message}\n").as_bytes());
    }

    /// `level` is `warning`, `error` or `fatal`.
    pub(super) fn report(&self, level: &str, message: impl Display) {
        self.stderr(format!("ninja: {level}: {message}\n").as_bytes());
    }
}
