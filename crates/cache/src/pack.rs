//! Turns a run into what is stored for it: an entry, and an update to its command's manifest.

use llvm_components_pipeline::{
    ActionResult, FinishedRun, InputSet, Program, Reuse, Task, Uncacheable,
};

use crate::entry::{self, Entry, MAX_RESULT};
use crate::key::{ExtraInputs, InputDigest, ObservedRun, command_key};
use crate::manifest::ManifestUpdate;
use crate::uncacheable::{check_inputs, check_is_no_delay, check_result};

pub(crate) struct PackedRun {
    /// `None` if it is uncacheable.
    pub entry: Option<Entry>,
    pub update: ManifestUpdate,
}

impl PackedRun {
    /// `image` names the worker's image whose tools made the result, or is empty.
    pub fn new(
        task: &Task,
        input_set: &InputSet,
        result: &ActionResult,
        programs: &[Program],
        image: &str,
    ) -> Result<Self, Uncacheable> {
        check_result(task, result)?;
        check_inputs(task, input_set)?;
        check_is_no_delay(result, programs)?;
        let mut extra = ExtraInputs::of(&ObservedRun::new(task, input_set, result, programs));
        extra.image = !image.is_empty();
        let command = command_key(task);
        let digest = InputDigest::new(task, input_set, &extra, image);
        Ok(Self {
            entry: Some(entry::encode(digest.key(command), result, task)),
            update: ManifestUpdate::new(command, Ok(digest), task.reuse),
        })
    }

    pub fn uncacheable(task: &Task, why: Uncacheable) -> Self {
        Self {
            entry: None,
            update: ManifestUpdate::new(command_key(task), Err(why), task.reuse),
        }
    }

    /// A run on this machine. `None` if an output has changed since, and nothing is to be replaced.
    pub fn of_run(run: &FinishedRun) -> Option<Self> {
        let packed = if let Some(why) = &run.uncacheable {
            Err(why.clone())
        } else if run.size > MAX_RESULT {
            let why = format!("its outputs take more than {} MiB", MAX_RESULT >> 20);
            Err(Uncacheable::new(why))
        } else if let Some(result) = run.read() {
            Self::new(&run.task, &run.input_set, &result, &run.programs, "")
        } else if run.task.reuse == Reuse::Rebuild {
            Err(Uncacheable::new("an output changed after its run"))
        } else {
            return None;
        };
        Some(packed.unwrap_or_else(|why| Self::uncacheable(&run.task, why)))
    }

    /// The size of its entry, in bytes.
    pub fn size(&self) -> u64 {
        self.entry
            .as_ref()
            .map_or(0, |entry| entry.bytes.len() as u64)
    }
}
