//! Turns a library's spare actions into those of its pieces, and its `opt` into the last link.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use llvm_components_pipeline::{Action, Command, DyndepLoader, Error, Word};

use super::tools::{NO_ORDER_OF_USES, Tools, respond_with};
use crate::contents::{Piece, Side, Verdict};
use crate::layout::file_name_of;
use crate::steps::SplitStep;
use crate::store::read_value;

/// A guess at how many instructions `opt` gets through in a millisecond.
const WORK_IN_A_MILLISECOND: u64 = 20;

/// Each piece is cut and optimised, a group has at least two pieces, and one action joins the groups of
/// each side.
pub(super) fn spares_for(pieces: usize) -> usize {
    2 * pieces + pieces / 2 + 2
}

#[derive(Debug)]
pub(super) struct Loader {
    /// By their dyndep files.
    pub libraries: HashMap<Word, Library>,
    /// It reads any other dyndep file.
    other: Option<Arc<dyn DyndepLoader>>,
}

#[derive(Debug)]
pub(super) struct Library {
    pub tools: Tools,
    pub output: Word,
    /// What the real `opt` reads.
    pub whole_inputs: Vec<Word>,
    /// The names of its inputs' files.
    pub stems: Vec<String>,
}

impl Loader {
    pub fn around(other: Option<Arc<dyn DyndepLoader>>) -> Self {
        let libraries = HashMap::default();
        Self { libraries, other }
    }
}

impl DyndepLoader for Loader {
    fn load(&self, root: &Path, file: &str, actions: &mut [Action]) -> Result<(), Error> {
        if let Some(library) = self.libraries.get(file)
            && let [last, spares @ ..] = actions
        {
            let verdict: Verdict = read_value(&root.join(file))
                .map_err(|cause| Error::io(format!("cannot read {file}"), cause))?;
            match verdict {
                Ok(pieces) => library.complete(&pieces, last, spares),
                Err(obstacle) => {
                    last.inputs.clone_from(&library.whole_inputs);
                    last.note = Some(obstacle.note().into());
                }
            }
        } else if let Some(other) = &self.other {
            other.load(root, file, actions)?;
        }
        Ok(())
    }
}

impl Library {
    fn complete(&self, pieces: &[Piece], last: &mut Action, spares: &mut [Action]) {
        let layout = &self.tools.layout;
        let items: Vec<Word> = self.stems.iter().map(|stem| layout.items(stem)).collect();
        let mut actions = Vec::new();
        let mut shared = self.add_side(pieces, Side::Shared, &items, &mut actions);
        if shared.len() > 1 {
            actions.push(self.link_of("shared", shared));
            shared = vec![layout.group("shared")];
        }
        let mut exported = self.add_side(pieces, Side::Exported, &items, &mut actions);
        // `--internalize` spares only the first operand.
        if exported.len() > 1 && !shared.is_empty() {
            let archive = self.archive_of(exported);
            exported = archive.outputs.clone();
            actions.push(archive);
        }
        for (spare, mut action) in spares.iter_mut().zip(actions) {
            action.order_only = std::mem::take(&mut spare.order_only);
            action.dyndep = spare.dyndep.take();
            *spare = action;
        }
        self.make_last_link(last, exported, shared.pop());
        last.note = Some(format!("it is linked from {} pieces", pieces.len()).into());
    }

    /// Adds the actions of one side's pieces and groups, and returns their results in link order.
    fn add_side(
        &self,
        pieces: &[Piece],
        side: Side,
        items: &[Word],
        actions: &mut Vec<Action>,
    ) -> Vec<Word> {
        let layout = &self.tools.layout;
        let mut pieces: Vec<&Piece> = pieces.iter().filter(|piece| piece.side == side).collect();
        let mut results = Vec::new();
        for group in pieces.chunk_by(|one, next| one.group == next.group) {
            let mut members: Vec<Word> = group
                .iter()
                .map(|piece| layout.optimised_piece(&piece.name))
                .collect();
            if members.len() == 1 {
                results.append(&mut members);
            } else {
                actions.push(self.link_of(&group[0].group, members));
                results.push(layout.group(&group[0].group));
            }
        }
        // Of actions that have no time on record, the earliest starts first.
        pieces.sort_by_key(|piece| Reverse(piece.work));
        for piece in pieces {
            actions.extend(self.actions_of(piece, items));
        }
        results
    }

    fn actions_of(&self, piece: &Piece, items: &[Word]) -> [Action; 2] {
        let tools = &self.tools;
        let text = tools.layout.piece(&piece.name);
        let result = tools.layout.optimised_piece(&piece.name);
        let title = format!(
            "a piece of {} for {}",
            piece.title,
            file_name_of(&self.output)
        );
        let inputs = piece
            .inputs
            .iter()
            .map(|&input| items[input].clone())
            .collect();
        let milliseconds = 10 + piece.work / WORK_IN_A_MILLISECOND;
        let cut = tools.action(format!("cut {title}"), inputs, vec![text.clone()], 1);
        let cut = cut.then(SplitStep::Cut {
            layout: tools.layout.clone(),
            name: &piece.name,
            digest: &piece.digest,
        });
        let command = Command::new([
            tools.opt.clone(),
            tools.level.clone(),
            NO_ORDER_OF_USES.into(),
            "-o".into(),
            result.clone(),
            text.clone(),
        ]);
        let optimise = tools.action(
            format!("optimize {title}"),
            vec![text],
            vec![result],
            milliseconds,
        );
        [cut, optimise.then(command)]
    }

    fn link_of(&self, group: &str, members: Vec<Word>) -> Action {
        let tools = &self.tools;
        let output = tools.layout.group(group);
        let label = format!(
            "link {} pieces for {}",
            members.len(),
            file_name_of(&self.output)
        );
        let mut action = tools.action(
            label,
            members.clone(),
            vec![output.clone()],
            5 * members.len() as u64,
        );
        let operands = respond_with(&mut action, format!("{output}.rsp").into(), &members);
        action.then(Tools::link_command(&tools.link, &output, [operands]))
    }

    fn archive_of(&self, members: Vec<Word>) -> Action {
        let file = &self.tools.layout.file("exported.a");
        let step = SplitStep::Archive {
            file,
            members: &members,
        };
        let label = format!("archive the pieces of {}", file_name_of(&self.output));
        self.tools
            .action(label, members.clone(), vec![file.clone()], 10)
            .then(step)
    }

    fn make_last_link(&self, last: &mut Action, exported: Vec<Word>, shared: Option<Word>) {
        let mut arguments = Vec::new();
        if shared.is_some() {
            arguments = vec!["--internalize".into(), "--only-needed".into()];
        }
        let mut inputs = exported;
        inputs.extend(shared);
        arguments.push(respond_with(
            last,
            self.tools.layout.file("last.rsp"),
            &inputs,
        ));
        let mut command = Tools::link_command(&self.tools.link, &self.output, arguments);
        command.staged = last.commands().next().and_then(|opt| opt.staged.clone());
        last.steps = vec![command.into()];
        last.inputs = inputs;
    }
}
