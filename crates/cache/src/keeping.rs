//! Keeps the result of a run, first in the folder and then on the server.

use std::sync::Arc;

use llvm_components_pipeline::{FinishedRun, Footprint, Made, Task};
use llvm_components_preload::Process;

use crate::background::on_disk;
use crate::cache::Stores;
use crate::entry::{self, MAX_RESULT};
use crate::fitness::why_run_is_unfit;
use crate::index::Note;
use crate::key::Key;
use crate::reading::Reading;
use crate::roots::Roots;
use crate::ties::Ties;

/// A run as it is written down.
pub(crate) struct Packed {
    pub command: Key,
    pub note: Note,
    /// The key and the bytes of its result, unless that is refused.
    pub entry: Option<(Key, Vec<u8>)>,
}

impl Packed {
    /// `image` names the worker's image whose tools made it, or is empty.
    pub fn new(
        task: &Task,
        footprint: &Footprint,
        made: &Made,
        processes: &[Process],
        image: &str,
    ) -> Self {
        if let Some(why) = why_run_is_unfit(task, footprint, made) {
            return Self::refused(task, why);
        }
        let ties = Ties {
            to_image: !image.is_empty(),
            ..Ties::of(task, footprint, made, processes)
        };
        let command = Key::of_command(task);
        let reading = Reading::new(task, footprint, &ties, image);
        let key = reading.key(command);
        Self {
            command,
            note: Note::Kept(reading),
            entry: Some((key, entry::encode(key, made, Roots::of(task)))),
        }
    }

    fn refused(task: &Task, why: String) -> Self {
        Self {
            command: Key::of_command(task),
            note: Note::Refused(why),
            entry: None,
        }
    }

    /// `None` if an output has changed since the run.
    fn of_run(run: &FinishedRun) -> Option<Self> {
        if let Some(why) = &run.refusal {
            return Some(Self::refused(&run.task, why.clone()));
        }
        if run.size > MAX_RESULT {
            let why = format!("its outputs take more than {} MiB", MAX_RESULT >> 20);
            return Some(Self::refused(&run.task, why));
        }
        Some(Self::new(
            &run.task,
            &run.footprint,
            &run.read()?,
            &run.processes,
            "",
        ))
    }
}

impl Stores {
    pub async fn keep(self: Arc<Self>, run: FinishedRun) {
        let run = Arc::new(run);
        if self.can_write_local() {
            let stores = self.clone();
            let run = run.clone();
            on_disk(move || Packed::of_run(&run).map(|packed| stores.keep_in_folder(&packed)))
                .await;
        }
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
