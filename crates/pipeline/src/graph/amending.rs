//! Lets actions gain inputs and outputs during a build. Each is amended at most once, so those who
//! hold the graph need no more than to read it.

use std::path::Path;

use super::{ActionId, Graph, made_twice};
use crate::paths::{FileId, Paths};
use crate::{Action, Error};

/// What takes the place of an action of the plan.
pub(super) struct Amended {
    pub action: Action,
    pub inputs: Vec<FileId>,
    pub outputs: Vec<FileId>,
}

impl Graph<'_> {
    /// Whether any action is or will be amended.
    pub fn can_grow(&self) -> bool {
        !self.amendable.is_empty()
    }

    pub fn is_amended(&self, id: ActionId) -> bool {
        self.nodes[id.index()].amended.get().is_some()
    }

    /// Whether only an amendment says which action makes `file`.
    pub fn is_made_late(&self, file: FileId) -> bool {
        self.late_makers.borrow().contains_key(&file)
    }

    /// Whether some actions are still to be amended by `file`.
    pub fn is_awaited(&self, file: FileId) -> bool {
        let actions = self.amendable.get(&file);
        actions.is_some_and(|actions| !self.is_amended(actions[0]))
    }

    /// The file that an action is still to be amended by.
    pub fn awaited_by(&self, id: ActionId, paths: &Paths) -> Option<FileId> {
        let file = paths.find(self.action(id).dyndep.as_ref()?)?;
        if self.is_awaited(file) {
            Some(file)
        } else {
            None
        }
    }

    /// Amends the actions that await `file`, which must be up to date.
    pub fn amend(&self, file: FileId, root: &Path, paths: &mut Paths) -> Result<(), Error> {
        let ids = &self.amendable[&file];
        let mut actions: Vec<Action> = ids.iter().map(|&id| self.action(id).clone()).collect();
        if let Some(amender) = &self.plan.dyndep_loader {
            amender.load(root, paths.text(file), &mut actions)?;
        }
        for (&id, action) in ids.iter().zip(actions) {
            let inputs = action.inputs.iter().map(|path| paths.id(path)).collect();
            let outputs: Vec<FileId> = action.outputs.iter().map(|path| paths.id(path)).collect();
            for (&output, path) in outputs.iter().zip(&action.outputs) {
                match self.maker(output) {
                    None => _ = self.late_makers.borrow_mut().insert(output, id),
                    Some(other) if other == id => {}
                    Some(other) => return Err(made_twice(path, &action, self.action(other))),
                }
            }
            let amended = Amended {
                action,
                inputs,
                outputs,
            };
            _ = self.nodes[id.index()].amended.set(Box::new(amended));
        }
        Ok(())
    }
}
