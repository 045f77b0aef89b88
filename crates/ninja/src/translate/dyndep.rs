//! Adds what a dyndep file names to a plan's actions, when the executor asks for that.

use std::panic::AssertUnwindSafe;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{self as pipeline, Action, DyndepLoader, Restat, Word};
use parking_lot::Mutex;

use super::spellings::Spellings;
use crate::syntax::{DyndepEntry, DyndepUser, entry_for_each, parse_dyndep};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Dyndeps {
    spellings: Spellings,
    /// The added outputs that their file spells otherwise than the plan does.
    written: AssertUnwindSafe<Mutex<HashMap<Word, Word>>>,
}

impl Dyndeps {
    pub fn new(spellings: Spellings) -> Self {
        Self {
            spellings,
            written: Default::default(),
        }
    }

    /// An added output as its dyndep file spells it.
    pub fn as_written(&self, output: &Word) -> Word {
        self.written.lock().get(output).unwrap_or(output).clone()
    }

    fn add_all(&self, root: &Path, file: &str, actions: &mut [Action]) -> Result<()> {
        let mut entries = parse_dyndep(root, file)?;
        for entry in &mut entries {
            entry.target = self.spellings.in_plan(&entry.target).to_owned();
        }
        let mut users = Vec::new();
        for action in &*actions {
            users.push(DyndepUser {
                outputs: action.outputs.iter().map(|path| &**path).collect(),
                location: action.origin.clone().unwrap_or_default(),
            });
        }
        let entries = entry_for_each(&users, entries, file)?;
        for (action, entry) in actions.iter_mut().zip(entries) {
            self.add(action, &entry)?;
        }
        Ok(())
    }

    fn add(&self, action: &mut Action, entry: &DyndepEntry) -> Result<()> {
        for path in &entry.inputs {
            action.inputs.push(self.spellings.in_plan(path).into());
        }
        let mut known: HashSet<Word> = action.outputs.iter().cloned().collect();
        for path in &entry.outputs {
            let output = Word::from(self.spellings.in_plan(path));
            if !known.insert(output.clone()) {
                let problem = format!("{path} is an output of this statement already");
                return Err(Error::invalid(problem).at(&entry.location));
            }
            if output.len() != path.len() {
                self.written
                    .lock()
                    .insert(output.clone(), path.as_str().into());
            }
            action.outputs.push(output);
        }
        if entry.restat {
            action.restat = Restat::On;
        }
        // A second producer of one of these outputs is then reported at this line.
        action.origin = Some(entry.location.clone());
        Ok(())
    }
}

impl DyndepLoader for Dyndeps {
    fn load(&self, root: &Path, file: &str, actions: &mut [Action]) -> Result<(), pipeline::Error> {
        // A file that cannot be read is blamed on the first statement that names it.
        let first = actions[0].origin.clone().unwrap_or_default();
        let result = self.add_all(root, file, actions);
        result.map_err(|error| error.at(&first).into_dyndep_error())
    }
}
