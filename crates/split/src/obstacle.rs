//! Why a library is optimised whole.

use serde::{Deserialize, Serialize};

/// The reason, as a clause for `--explain`. It is no error, since the real commands then run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Obstacle(pub String);

impl Obstacle {
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }

    /// For text that LLVM has printed in a form that is not known here.
    pub fn unknown_line(line: &str) -> Self {
        let start: String = line.chars().take(60).collect();
        Self(format!("the line `{start}` is not understood"))
    }

    pub fn note(&self) -> String {
        format!("it is optimised whole, because {}", self.0)
    }
}
