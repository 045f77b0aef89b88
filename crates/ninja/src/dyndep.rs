//! Amends a plan's actions by the manifest's dyndep files, when the executor asks for that.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use llvm_components_pipeline::{self as pipeline, Action, DyndepLoader, Restat, Word};

use crate::syntax::{Addition, parse_dyndep};
use crate::translate::Spellings;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Dyndeps {
    spellings: Spellings,
    /// The added outputs that their file spells otherwise than the plan does.
    written: Mutex<HashMap<Word, Word>>,
}

impl Dyndeps {
    pub fn new(spellings: Spellings) -> Self {
        Self {
            spellings,
            written: Mutex::default(),
        }
    }

    /// An added output as its dyndep file spells it.
    pub fn as_written(&self, output: &Word) -> Word {
        self.written().get(output).unwrap_or(output).clone()
    }

    fn written(&self) -> MutexGuard<'_, HashMap<Word, Word>> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn amend_all(&self, root: &Path, file: &str, actions: &mut [Action]) -> Result<()> {
        let mut additions = parse_dyndep(root, file)?;
        for addition in &mut additions {
            addition.subject = self.spellings.in_plan(&addition.subject).to_owned();
        }
        let subjects: Vec<Subject> = actions
            .iter()
            .map(|action| Subject {
                outputs: action.outputs.iter().map(|path| &**path).collect(),
                origin: action.origin.clone().unwrap_or_default(),
            })
            .collect();
        let paired = pair(&subjects, additions, file)?;
        for (action, addition) in actions.iter_mut().zip(paired) {
            self.add(action, &addition)?;
        }
        Ok(())
    }

    fn add(&self, action: &mut Action, addition: &Addition) -> Result<()> {
        for path in &addition.inputs {
            action.inputs.push(self.spellings.in_plan(path).into());
        }
        let mut known: foldhash::HashSet<Word> = action.outputs.iter().cloned().collect();
        for path in &addition.outputs {
            let output = Word::from(self.spellings.in_plan(path));
            if !known.insert(output.clone()) {
                let problem = format!("{path} is an output of this statement already");
                return Err(Error::invalid(problem).at(&addition.origin));
            }
            if output.len() != path.len() {
                self.written().insert(output.clone(), path.as_str().into());
            }
            action.outputs.push(output);
        }
        if addition.restat {
            action.restat = Restat::On;
        }
        // A second maker of one of these outputs is then reported at this line.
        action.origin = Some(addition.origin.clone());
        Ok(())
    }
}

impl DyndepLoader for Dyndeps {
    fn load(
        &self,
        root: &Path,
        file: &str,
        actions: &mut [Action],
    ) -> std::result::Result<(), pipeline::Error> {
        // A file that cannot be read is blamed on the first statement that names it.
        let first = actions[0].origin.clone().unwrap_or_default();
        let result = self.amend_all(root, file, actions);
        result.map_err(|error| error.into_amendment(first))
    }
}

/// A statement of the manifest that names a dyndep file.
pub(crate) struct Subject<'a> {
    pub outputs: Vec<&'a str>,
    pub origin: crate::error::Origin,
}

/// The addition for each subject, in their order. A file must have exactly one for each.
pub(crate) fn pair(
    subjects: &[Subject],
    additions: Vec<Addition>,
    file: &str,
) -> Result<Vec<Addition>> {
    let mut positions = foldhash::HashMap::default();
    for (position, subject) in subjects.iter().enumerate() {
        positions.extend(subject.outputs.iter().map(|&path| (path, position)));
    }
    let mut paired: Vec<Option<Addition>> = subjects.iter().map(|_| None).collect();
    for addition in additions {
        let subject = &addition.subject;
        let Some(&position) = positions.get(subject.as_str()) else {
            let problem = format!("no statement with `dyndep = {file}` makes {subject}");
            return Err(Error::invalid(problem).at(&addition.origin));
        };
        if paired[position].is_some() {
            let problem = format!("this is a second line for the statement that makes {subject}");
            return Err(Error::invalid(problem).at(&addition.origin));
        }
        paired[position] = Some(addition);
    }
    let mut complete = Vec::new();
    for (subject, addition) in subjects.iter().zip(paired) {
        let Some(addition) = addition else {
            let output = subject.outputs[0];
            let problem = format!("{file} lacks a line such as `build {output}: dyndep`");
            return Err(Error::invalid(problem).at(&subject.origin));
        };
        complete.push(addition);
    }
    Ok(complete)
}
