//! The words that turn a setting on or off.

use std::ffi::OsStr;

const ON: [&str; 4] = ["1", "on", "yes", "true"];
const OFF: [&str; 4] = ["0", "off", "no", "false"];

/// Whether this is `1`, `on`, `yes` or `true`, in any letter case.
pub fn is_on_word(text: impl AsRef<OsStr>) -> bool {
    let text = text.as_ref();
    ON.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether this is `0`, `off`, `no` or `false`, in any letter case.
pub fn is_off_word(text: impl AsRef<OsStr>) -> bool {
    let text = text.as_ref();
    OFF.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether a variable with this value turns something on. Any text does but an off word.
pub fn is_switched_on(value: Option<impl AsRef<OsStr>>) -> bool {
    value.is_some_and(|value| !value.as_ref().is_empty() && !is_off_word(value))
}
