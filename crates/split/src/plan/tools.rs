//! Makes the actions that run one library's `opt` and `llvm-link`.

use std::time::Duration;

use llvm_components_pipeline::{Action, Command, Word};

use crate::layout::Layout;

/// The tools' default is to store the order of each value's uses, which takes a quarter of a link's time.
/// That order has no meaning, and a piece's text does not have the whole library's anyway.
pub(super) const NO_ORDER_OF_USES: &str = "--preserve-bc-uselistorder=false";

#[derive(Clone, Debug)]
pub(super) struct Tools {
    pub layout: Layout,
    pub opt: Word,
    pub level: Word,
    pub link: Word,
    /// An action without files or steps, with the environment and the origin of the real `opt`.
    pub blank: Action,
}

/// A path that no tool takes for a flag or for a response file.
pub(super) fn as_operand(path: &Word) -> Word {
    if path.starts_with(['-', '@']) {
        return format!("./{path}").into();
    }
    path.clone()
}

/// Puts some of our own paths in a response file, and returns the argument that stands for them.
/// They need no quotes.
pub(super) fn respond_with(action: &mut Action, file: Word, operands: &[Word]) -> Word {
    let argument = format!("@{file}").into();
    action.response_file = Some((file, operands.join("\n").into()));
    argument
}

impl Tools {
    pub fn action(
        &self,
        label: String,
        inputs: Vec<Word>,
        outputs: Vec<Word>,
        milliseconds: u64,
    ) -> Action {
        let mut action = self.blank.clone();
        action.label = label.into();
        action.inputs = inputs;
        action.outputs = outputs;
        action.cost = Duration::from_millis(milliseconds);
        action
    }

    /// `opt` has verified each piece, and a skeleton has nothing to verify.
    pub fn link_command(
        program: &Word,
        output: &Word,
        arguments: impl IntoIterator<Item = Word>,
    ) -> Command {
        let start = [
            program.clone(),
            "--disable-verify".into(),
            NO_ORDER_OF_USES.into(),
            "-o".into(),
            as_operand(output),
        ];
        Command::new(start.into_iter().chain(arguments))
    }
}
