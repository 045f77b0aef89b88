//! Keeps the result of a run, first in the folder and then on the server.

use std::sync::Arc;

use llvm_components_pipeline::{
    ActionResult, FinishedRun, InputSet, Program, Reuse, Task, Uncacheable,
};

use crate::background::on_disk;
use crate::cache::Stores;
use crate::claims::Claim;
use crate::entry::{self, MAX_RESULT};
use crate::fitness::{why_files_are_unfit, why_only_waits, why_result_is_unfit};
use crate::folder_ties::Run;
use crate::index::Note;
use crate::key::Key;
use crate::reading::Reading;
use crate::ties::Ties;
use crate::warnings::locked;

/// A run as it is written down.
pub(crate) struct Packed {
    pub command: Key,
    pub note: Note,
    /// The key and the bytes of its result, unless that is refused.
    pub entry: Option<(Key, Vec<u8>)>,
    refusal: Option<Uncacheable>,
    may_gain_by_vouching: bool,
}

impl Packed {
    /// `image` names the worker's image whose tools made it, or is empty.
    pub fn new(
        task: &Task,
        input_set: &InputSet,
        made: &ActionResult,
        programs: &[Program],
        image: &str,
    ) -> Self {
        let unfit =
            why_result_is_unfit(task, made).or_else(|| why_files_are_unfit(task, input_set));
        let unfit = unfit.or_else(|| why_only_waits(made, programs));
        if let Some(refusal) = unfit {
            return Self::refused(task, refusal);
        }
        let mut ties = Ties::of(&Run::new(task, input_set, made, programs));
        ties.to_image = !image.is_empty();
        let command = Key::of_command(task);
        let reading = Reading::new(task, input_set, &ties, image);
        let key = reading.key(command);
        Self {
            command,
            may_gain_by_vouching: reading.may_gain_by_vouching(),
            note: Note::Kept(reading),
            entry: Some((key, entry::encode(key, made, task))),
            refusal: None,
        }
    }

    fn refused(task: &Task, refusal: Uncacheable) -> Self {
        Self {
            command: Key::of_command(task),
            note: Note::Refused(refusal.reason.clone()),
            entry: None,
            refusal: Some(refusal),
            may_gain_by_vouching: false,
        }
    }

    /// `None` if an output has changed since the run.
    fn of_run(run: &FinishedRun) -> Option<Self> {
        let mut packed = if let Some(refusal) = &run.uncacheable {
            Self::refused(&run.task, refusal.clone())
        } else if run.size > MAX_RESULT {
            let why = format!("its outputs take more than {} MiB", MAX_RESULT >> 20);
            Self::refused(&run.task, Uncacheable::new(why))
        } else {
            Self::new(&run.task, &run.input_set, &run.read()?, &run.programs, "")
        };
        // An earlier run that was seen to depend on less would still give its hits.
        if run.task.reuse == Reuse::Rebuild {
            packed.note = Note::Alone(Box::new(packed.note));
        }
        Some(packed)
    }
}

impl Stores {
    /// The claim ends once the result is in the folder.
    pub async fn keep(self: Arc<Self>, run: FinishedRun, claim: Option<Claim>) {
        if let Some(refusal) = &run.uncacheable
            && !refusal.is_by_trace
        {
            return locked(&self.stats).count_refusal(&run, refusal);
        }
        let run = Arc::new(run);
        if self.can_write_local() {
            let stores = self.clone();
            let run = run.clone();
            on_disk(move || stores.keep_run_in_folder(&run)).await;
        }
        drop(claim);
        let Some(shared) = &self.shared else {
            return;
        };
        shared.note_success_here(&run.task);
        // A slow server must not fill the memory, so the outputs are read again when it is ready.
        if let Some(_room) = shared.room_to_store(run.size).await
            && let Some(packed) = on_disk(move || Packed::of_run(&run)).await
        {
            shared.store(packed).await;
        }
    }

    fn keep_run_in_folder(&self, run: &FinishedRun) {
        let Some(mut packed) = Packed::of_run(run) else {
            return;
        };
        if let (Some(folder), Some((_, bytes))) = (&self.folder, &packed.entry)
            && !folder.has_room_for(bytes.len() as u64)
        {
            packed = Packed::refused(
                &run.task,
                Uncacheable::new("its outputs would fill the whole cache"),
            );
        }
        self.keep_in_folder(&packed);
        let mut stats = locked(&self.stats);
        match &packed.refusal {
            Some(refusal) => stats.count_refusal(run, refusal),
            None => stats.count_miss(run, packed.may_gain_by_vouching),
        }
    }

    /// The entry comes before the index that leads to it.
    pub fn keep_in_folder(&self, packed: &Packed) {
        if let Some((key, bytes)) = &packed.entry {
            self.write_local(*key, bytes);
        }
        self.note_in_folder(packed.command, &packed.note);
    }

    /// Of two builds that do this at once, one loses its note. That costs a run at most.
    pub fn note_in_folder(&self, command: Key, note: &Note) {
        if self.can_write_local()
            && let Some(bytes) = self.local_index(command).encode_with(command, note)
        {
            self.write_local(command, &bytes);
        }
    }
}
