//! What Ninja's logs and messages need of a `build` statement, and its action does not have.

use llvm_components_pipeline::Word;

#[derive(Clone, Debug, Default)]
pub(crate) struct Statement {
    /// `None` for `phony`.
    pub command: Option<Word>,
    /// Whether it has `deps`.
    pub has_deps: bool,
    /// Most statements have nothing here, and so take little room.
    pub(super) differences: Option<Box<Differences>>,
}

/// Where an action departs from its statement.
#[derive(Clone, Debug, Default)]
pub(super) struct Differences {
    pub outputs: Option<Vec<Word>>,
    pub unconverted_depfile: Option<Word>,
}

impl Statement {
    /// The outputs as they are written, if the plan spells them otherwise.
    pub fn written_outputs(&self) -> Option<&Vec<Word>> {
        self.differences.as_ref()?.outputs.as_ref()
    }

    /// Its depfile, if CMake's step that writes it was left out.
    pub fn unconverted_depfile(&self) -> Option<&Word> {
        self.differences.as_ref()?.unconverted_depfile.as_ref()
    }
}
