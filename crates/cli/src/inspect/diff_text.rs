//! A comparison as plain text, and as Markdown for a review.

use llvm_components_compare::{Change, Comparison, Difference, Outcome};
use llvm_components_symbols::demangle_like_llvm;

use crate::output::{self, printable};

/// A comment on a review has a limit to its size, which these keep it well below.
const MAX_ROWS_OF_ONE: usize = 50;
const MAX_ROWS: usize = 400;

const ATTRIBUTES: &str = "attributes";

/// What happened, to which symbol, and its size.
type Row = [String; 3];

pub(super) fn plain(all: &[Comparison]) -> String {
    let mut text = String::new();
    for Comparison { name, outcome } in unequal(all) {
        text += &format!("{}: {}\n", printable(name), printable(&headline(outcome)));
        let rows = rows_of(outcome).into_iter();
        let rows: Vec<Row> = rows
            .map(|[what, symbol, size]| [format!("  {what}"), symbol, size])
            .collect();
        text += &output::table(&rows);
    }
    text + &total(all) + "\n"
}

pub(super) fn markdown(all: &[Comparison]) -> String {
    let mut text = format!("**{}**\n", total(all));
    let mut room = MAX_ROWS;
    for Comparison { name, outcome } in unequal(all) {
        let headline = escaped(&headline(outcome));
        let title = format!("<code>{}</code>: {headline}", escaped(name));
        let rows = rows_of(outcome);
        if rows.is_empty() {
            text += &format!("\n{title}\n");
            continue;
        }
        text += &format!("\n<details><summary>{title}</summary>\n\n");
        text += "| | Symbol | Instructions |\n|---|---|---|\n";
        let shown = rows.len().min(MAX_ROWS_OF_ONE).min(room);
        room -= shown;
        for [what, symbol, size] in &rows[..shown] {
            let size = size.trim_end_matches(char::is_alphabetic).trim_end();
            text += &format!("| {what} | <code>{}</code> | {size} |\n", escaped(symbol));
        }
        if shown < rows.len() {
            text += &format!("| | and {} more | |\n", rows.len() - shown);
        }
        text += "\n</details>\n";
    }
    text
}

fn unequal(all: &[Comparison]) -> impl Iterator<Item = &Comparison> {
    all.iter().filter(|one| one.outcome != Outcome::Same)
}

/// Text that means nothing to Markdown or to HTML, in a table or outside one.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for letter in printable(text).chars() {
        if "&<>|`*_[]\\~$@".contains(letter) {
            safe += &format!("&#{};", u32::from(letter));
        } else {
            safe.push(letter);
        }
    }
    safe
}

fn total(all: &[Comparison]) -> String {
    let differing = all.iter().filter(|one| !one.outcome.is_no_change()).count();
    match (differing, all.len()) {
        (0, _) => "No difference in symbols or code.".into(),
        (1, 1) => "The libraries differ.".into(),
        (1, count) => format!("1 of {count} files differs."),
        (_, count) => format!("{differing} of {count} files differ."),
    }
}

fn headline(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Same => "the same".into(),
        Outcome::Added(None) => "added".into(),
        Outcome::Removed(None) => "removed".into(),
        Outcome::Added(Some(target)) => format!("added, as a link to {target}"),
        Outcome::Removed(Some(target)) => format!("removed, and was a link to {target}"),
        Outcome::Relinked([old, new]) => format!("a link to {new}, and was one to {old}"),
        Outcome::Differs(difference) => summary(difference),
    }
}

fn summary(difference: &Difference) -> String {
    let mut parts = Vec::new();
    for (changes, what) in [
        (&difference.added, "added"),
        (&difference.removed, "removed"),
        (&difference.changed, "changed"),
    ] {
        if !changes.is_empty() {
            parts.push(format!("{} {what}", changes.len()));
        }
    }
    if !difference.settings.is_empty() {
        parts.push("other settings".into());
    }
    if difference.is_empty() {
        parts.push("the same symbols and code".into());
    }
    if !difference.has_compared_code {
        parts.push("other bytes, whose code is not compared".into());
    }
    if let Some([old, new]) = &difference.targets {
        parts.push(format!("for {new} instead of {old}"));
    }
    let [old, new] = difference.sizes;
    let growth = i128::from(new) - i128::from(old);
    parts.push(format!("{new} bytes ({growth:+})"));
    parts.join(", ")
}

fn rows_of(outcome: &Outcome) -> Vec<Row> {
    let Outcome::Differs(difference) = outcome else {
        return Vec::new();
    };
    let mut rows = Vec::new();
    rows.extend(difference.removed.iter().map(|one| row_of("removed", one)));
    rows.extend(difference.added.iter().map(|one| row_of("added", one)));
    for (names, what) in [
        (&difference.now_undefined, "now undefined"),
        (&difference.no_longer_undefined, "no longer undefined"),
    ] {
        for name in names {
            let symbol = printable(&demangle_like_llvm(name)).into_owned();
            rows.push([what.into(), symbol, String::new()]);
        }
    }
    rows.extend(difference.changed.iter().map(|one| row_of("changed", one)));
    for setting in &difference.settings {
        rows.push(["setting".into(), printable(setting).into(), String::new()]);
    }
    // Real changes come before those of attributes alone.
    rows.sort_by_key(|row| row[0] == ATTRIBUTES);
    for of_one_kind in rows.chunk_by_mut(|one, other| one[0] == other[0]) {
        of_one_kind.sort();
    }
    rows
}

fn row_of(what: &str, change: &Change) -> Row {
    let mut symbol = printable(&demangle_like_llvm(&change.name)).into_owned();
    if change.is_internal {
        symbol += " (internal)";
    }
    let size = match change.instructions {
        [Some(old), Some(new)] => format!("{old} -> {new} instructions"),
        [Some(1), None] | [None, Some(1)] => "1 instruction".into(),
        [Some(count), None] | [None, Some(count)] => format!("{count} instructions"),
        [None, None] => String::new(),
    };
    let what = if change.is_only_in_attributes {
        ATTRIBUTES
    } else {
        what
    };
    [what.into(), symbol, size]
}
