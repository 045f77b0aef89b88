//! Has a worker run an action, and checks that it had every file that a run here would read.
//!
//! Whatever goes wrong, the action is declined and runs here. So a command's own failure is always
//! reported as this machine gives it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use llvm_components_pipeline::{
    DepfilePaths, Footprint, Made, Output, Request, Task, Word, prerequisites_in,
};
use llvm_components_remote::{Finished, Job};
use tokio::sync::oneshot;

use super::Shared;
use super::job::{Shape, is_in_image};
use crate::Tools;
use crate::background::on_disk;
use crate::cache::Stores;
use crate::index::Note;
use crate::keeping::Packed;
use crate::looking_up::{ENDED, inspect};
use crate::probe::Habits;
use crate::rules::{why_footprint_is_unfit, working_folder};

const POLL: Duration = Duration::from_millis(200);

/// The most letters of a worker's first line that a warning repeats.
const MAX_QUOTE: usize = 200;

/// `Err` says why the action is to run here.
type Sent<T> = Result<T, String>;

impl Stores {
    pub async fn execute(self: Arc<Self>, request: Arc<Request>) {
        let Some(shared) = &self.shared else {
            return;
        };
        // Results must not pile up behind a server that takes them slowly.
        drop(shared.room_to_store(0).await);
        let packed = match self.run_on_worker(shared, &request).await {
            Ok(packed) => packed,
            Err(why) => return request.decline(why),
        };
        let size = packed.entry.as_ref().map_or(0, |(_, bytes)| bytes.len());
        if let Some(_room) = shared.room_to_store(size as u64).await {
            shared.store(packed).await;
        }
    }

    async fn run_on_worker(
        self: &Arc<Self>,
        shared: &Shared,
        request: &Arc<Request>,
    ) -> Sent<Packed> {
        let task = request.task();
        let tools = shared.settings.tools;
        let shape = Shape::of(task, tools).ok_or("no worker can run it")?;
        let (sent, habits) = self.foresee(request).await?;
        let job = shared.job_for(task, sent.clone(), habits).await?;

        let clock = Instant::now();
        let mut finished = shared.run(job, request).await?;
        let mut made = made_of(&shape, task, &mut finished).ok_or_else(|| {
            shared.suspect(task, "an output did not come back".into());
            "an output did not come back from the worker"
        })?;
        made.took = finished.took.unwrap_or(clock.elapsed());

        let listed = listed_in(&made, &shape, task).ok_or("the worker's depfile is unreadable")?;
        let read = inspect(request, listed).await.ok_or(ENDED)?;
        if let Some(why) = why_footprint_is_unfit(task, &read).or(what_lacked(&sent, &read, tools))
        {
            return Err(why);
        }
        shared.successes.fetch_add(1, Ordering::Relaxed);

        let stores = self.clone();
        let request = request.clone();
        on_disk(move || {
            let packed = Packed::new(request.task(), &read, &made, &stores.probes, stores.image());
            // What must not be kept may also differ from a run here.
            if let Note::Refused(why) = packed.note {
                return Err(why);
            }
            let delivery = request.deliver(&made);
            delivery.map_err(|cause| format!("its outputs could not be written: {cause}"))?;
            stores.keep_in_folder(&packed);
            drop(finished);
            Ok(packed)
        })
        .await
    }

    /// A guess at all that the action reads.
    async fn foresee(self: &Arc<Self>, request: &Arc<Request>) -> Sent<(Footprint, Arc<Habits>)> {
        let task = request.task();
        let declared = inspect(request, Vec::new()).await.ok_or(ENDED)?;
        if let Some(why) = why_footprint_is_unfit(task, &declared) {
            return Err(why);
        }
        if task.action.depfile.is_none() {
            return Ok((declared, Arc::default()));
        }
        let stores = self.clone();
        let asking = request.clone();
        let habits = on_disk(move || stores.probes.habits_in(asking.task())).await;
        if habits.uses_toolkit {
            return Err("this machine's CUDA toolkit decides its version of PTX".into());
        }

        // No name comes from an index, which would let the server ask for any file.
        let known = habits.headers.clone();
        let (reply, guess) = oneshot::channel();
        request.foresee(known, habits.folders.clone(), |guess| _ = reply.send(guess));
        Ok((guess.await.map_err(|_| ENDED)?, habits))
    }
}

impl Shared {
    async fn job_for(&self, task: &Task, sent: Footprint, habits: Arc<Habits>) -> Sent<Job> {
        let task = task.clone();
        let settings = self.settings.clone();
        let digests = self.digests.clone();
        on_disk(move || {
            let shape = Shape::of(&task, settings.tools).ok_or("no worker can run it")?;
            let job = shape.job(&sent, &habits, &settings, digests);
            job.map_err(|cause| format!("its files could not be sent: {cause}"))
        })
        .await
    }

    async fn run(&self, job: Job, request: &Request) -> Sent<Finished> {
        let server = self.server().await.ok_or("the server is out of use")?;
        if self.workers().is_none() {
            return Err("the workers are out of use".into());
        }
        let finished = match while_wanted(request, server.execute(job))
            .await
            .ok_or(ENDED)?
        {
            Ok(finished) => finished,
            Err(error) => {
                self.note_error_of_job(request.task(), &error);
                return Err(error.to_string());
            }
        };
        if finished.exit_code == 0 {
            return Ok(finished);
        }
        let printed = self
            .address
            .without_secrets(&String::from_utf8_lossy(&finished.stderr));
        let mut lines = printed.lines();
        let line = lines
            .clone()
            .find(|line| line.contains("error"))
            .or(lines.next());
        let line = line
            .unwrap_or("it printed nothing")
            .replace(char::is_control, " ");
        let quote: String = line.chars().take(MAX_QUOTE).collect();
        let problem = format!("it ended there with status {}: {quote}", finished.exit_code);
        self.suspect(request.task(), problem.clone());
        Err(problem)
    }
}

/// `None` if the build ends first, as it does after a failure. It must not wait for a worker then.
async fn while_wanted<T>(request: &Request, work: impl Future<Output = T>) -> Option<T> {
    let mut work = std::pin::pin!(work);
    while request.is_wanted() {
        if let Ok(result) = tokio::time::timeout(POLL, &mut work).await {
            return Some(result);
        }
    }
    None
}

/// Takes the bytes out of a finished job. `None` if an output is missing.
fn made_of(shape: &Shape, task: &Task, finished: &mut Finished) -> Option<Made<'static>> {
    let mut files: HashMap<&Word, Output> = HashMap::new();
    for (path, file) in shape
        .files_to_fetch()
        .into_iter()
        .zip(finished.outputs.drain(..))
    {
        let file = file?;
        if file.is_program {
            files.insert(path, Output::Program(file.bytes.into()));
        } else {
            files.insert(path, Output::File(file.bytes.into()));
        }
    }
    let mut printed = std::mem::take(&mut finished.stdout);
    if let Some(path) = &shape.command.stdout {
        files.insert(path, Output::File(std::mem::take(&mut printed).into()));
    }
    printed.append(&mut finished.stderr);

    let mut made = Made::default();
    made.printed = printed.into();
    if let Some(path) = &task.action.depfile
        && let Output::File(bytes) | Output::Program(bytes) = files.get(path)?
    {
        made.depfile = Some(bytes.clone());
    }
    for path in &task.action.outputs {
        made.outputs.push(files.remove(path)?);
    }
    Some(made)
}

/// The files of the depfile, with relative paths starting from the root.
fn listed_in(made: &Made, shape: &Shape, task: &Task) -> Option<Vec<Word>> {
    let Some(depfile) = &made.depfile else {
        return Some(Vec::new());
    };
    let folder = match task.action.depfile_paths {
        DepfilePaths::FromRoot => task.root.to_path_buf(),
        _ => working_folder(shape.command, task),
    };
    let mut listed = Vec::new();
    for path in prerequisites_in(depfile)? {
        listed.push(folder.join(str::from_utf8(&path).ok()?).to_str()?.into());
    }
    Some(listed)
}

/// A file that a run here would have read or found, and that the worker did not get as it is now.
fn what_lacked(sent: &Footprint, read: &Footprint, tools: Tools) -> Option<String> {
    if sent.inputs != read.inputs || sent.tools != read.tools {
        return Some("an input changed while the worker ran".into());
    }
    let had = sent.inputs.iter().chain(&sent.headers);
    let had: HashMap<&Word, [u8; 16]> = had.map(|file| (&file.path, file.digest)).collect();
    for file in [&read.headers, &read.implied, &read.found]
        .into_iter()
        .flatten()
    {
        if had.get(&file.path) != Some(&file.digest) && !is_in_image(&file.path, tools) {
            return Some(format!(
                "the worker did not have {} as it is here",
                file.path
            ));
        }
    }
    None
}
