//! Pieces of messages.

use std::fmt::Display;

/// The most letters by which a typo differs from the name that was meant.
const MAX_EDIT_DISTANCE: usize = 3;

/// The one of `known` that `typed` is most likely a typo for. Letter case is ignored.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_ascii_lowercase();
    // One letter in three may be wrong.
    let tolerance = typed.len().div_ceil(3).min(MAX_EDIT_DISTANCE);
    let mut near = Vec::new();
    for name in known {
        if name.len().abs_diff(typed.len()) > tolerance {
            continue;
        }
        let distance = strsim::osa_distance(&typed, &name.to_ascii_lowercase());
        if distance <= tolerance {
            near.push((distance, name));
        }
    }
    let (_, name) = near.into_iter().min()?;
    Some(name)
}

/// The first `shown` of `items`, and how many more there are.
pub fn abridged(items: &[impl Display], separator: &str, shown: usize) -> String {
    let first: Vec<String> = items.iter().take(shown).map(ToString::to_string).collect();
    match items.len() - first.len() {
        0 => first.join(separator),
        more => format!("{} and {more} more", first.join(separator)),
    }
}
