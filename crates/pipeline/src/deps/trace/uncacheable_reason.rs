//! Why a run is not hermetic, or why its result cannot be kept.

/// Why a run's result must not be used again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uncacheable {
    /// The reason, as in "it changed notes.txt, which is not an output".
    pub reason: String,
    /// The same without any path, so that runs can be counted by it.
    pub kind: String,
    /// Whether there would be no reason if the user vouched for the run's unknown programs.
    pub yields_to_vouching: bool,
    /// Whether it follows from what the run did, and so explains why the next one finds no result.
    pub is_by_trace: bool,
}

impl Uncacheable {
    /// One whose reason names no path.
    pub fn new(reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::of_kind(reason.clone(), reason)
    }

    /// One whose reason has a path between two pieces of text.
    pub fn about_file(before: &str, path: &str, after: &str) -> Self {
        Self::of_kind(
            format!("{before}a file{after}"),
            format!("{before}{path}{after}"),
        )
    }

    /// One that is counted under other words than its reason's.
    pub fn of_kind(kind: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            kind: kind.into(),
            yields_to_vouching: false,
            is_by_trace: true,
        }
    }
}
