//! Has a worker run an action, and takes its result only if its trace holds here too.
//!
//! Whatever goes wrong, the action is declined and runs here. So a command's own failure is always
//! reported as this machine gives it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use llvm_components_compiler::{Defaults, Tool};
use llvm_components_pipeline::{
    ActionResult, CacheRequest, Dependency, DependencyKind, InputSet, Output, Task, Word,
    prerequisites_in,
};
use llvm_components_preload::Trace;
use llvm_components_remote::{Finished, Job, Server};
use llvm_components_support::real_path;
use tokio::sync::oneshot;

use super::Shared;
use super::checking::{bring_home, is_of_image, shows_other_folder, what_differed};
use super::job::{Parcel, Shape};
use super::link::Failure;
use crate::background::on_disk;
use crate::cache::Stores;
use crate::fitness::why_files_are_unfit;
use crate::index::Note;
use crate::keeping::Packed;
use crate::looking_up::{ENDED, inspect};

const POLL: Duration = Duration::from_millis(20);

/// The most letters of a worker's first line that a warning repeats.
const MAX_QUOTE: usize = 200;

const OUT_OF_USE: &str = "the workers are out of use";

/// `Err` says why the action is to run here.
type Sent<T> = Result<T, String>;

impl Stores {
    pub async fn execute(self: Arc<Self>, request: Arc<CacheRequest>) {
        let Some(shared) = &self.shared else {
            return;
        };
        match self.run_on_worker(shared, &request).await {
            Ok(packed) => shared.store_from_worker(packed).await,
            Err(why) => request.decline(why),
        }
    }

    async fn run_on_worker(
        self: &Arc<Self>,
        shared: &Shared,
        request: &Arc<CacheRequest>,
    ) -> Sent<Packed> {
        let task = request.task();
        let tools = shared.settings.tools;
        let shape = Shape::of(task).ok_or("no worker can run it")?;
        let (guess, defaults) = self.foresee(request).await?;
        let (job, parcel) = shared.job_for(task, guess, defaults).await?;

        let clock = Instant::now();
        let mut finished = shared.run(job, request).await?;
        let trace = finished.outputs.pop().flatten().map(|file| file.bytes);
        let mut made = made_of(&shape, task, &mut finished).ok_or_else(|| {
            shared.suspect(task, "an output did not come back".into());
            "an output did not come back from the worker"
        })?;
        made.took = finished.took.unwrap_or(clock.elapsed());
        made.cpu_time = made.took;

        let listed = listed_in(&made, task).ok_or("the worker's depfile is unreadable")?;
        let Some(trace) = trace else {
            shared.suspect(task, "its trace did not come back".into());
            return Err("its trace did not come back from the worker".into());
        };
        let mut trace = Trace::parse(&trace, 1);
        let folder = shape.working_folder();
        let theirs = bring_home(&mut trace, &real_path(&folder).unwrap_or(folder.clone()));
        let (reply, seen) = oneshot::channel();
        request.inspect_trace(trace, listed, |seen| _ = reply.send(seen));
        let (mut seen, programs) = seen.await.map_err(|_| ENDED)??;
        if seen.dependencies.iter().any(|one| is_of_image(one, tools)) {
            seen.dependencies.retain(|one| !is_of_image(one, tools));
            seen = inspect(request, seen.dependencies).await.ok_or(ENDED)?;
        }

        let stores = self.clone();
        let request = request.clone();
        on_disk(move || {
            if let Some(why) = what_differed(request.task(), &parcel, &seen, tools) {
                return Err(why);
            }
            if shows_other_folder(&made, &theirs, &folder) {
                return Err(
                    "its outputs show its working folder, which is another on the worker".into(),
                );
            }
            if let Some(shared) = &stores.shared {
                shared.successes.fetch_add(1, Ordering::Relaxed);
            }
            let packed = Packed::new(request.task(), &seen, &made, &programs, stores.image());
            // What must not be kept may also differ from a run here.
            if let Note::Refused(why) = packed.note {
                return Err(why);
            }
            let delivery = request.deliver(&made);
            delivery.map_err(|cause| format!("its outputs could not be written: {cause}"))?;
            stores.keep_in_folder(&packed);
            crate::warnings::locked(&stores.stats)
                .misses
                .count(made.cpu_time);
            drop(finished);
            Ok(packed)
        })
        .await
    }

    /// A guess at all that the action reads. No name in it comes from an index or from a worker,
    /// which would let the server ask for any file.
    async fn foresee(
        self: &Arc<Self>,
        request: &Arc<CacheRequest>,
    ) -> Sent<(InputSet, Arc<Defaults>)> {
        // An earlier run knows the headers whose names only the preprocessor can work out.
        let (reply, recalled) = oneshot::channel();
        request.recall(|recalled| _ = reply.send(recalled));
        let recalled = recalled.await.map_err(|_| ENDED)?;
        let stores = self.clone();
        let asking = request.clone();
        let (paths, defaults) = on_disk(move || -> Sent<_> {
            let task = asking.task();
            if let Some(refusal) = why_files_are_unfit(task, &recalled) {
                return Err(refusal.reason);
            }
            let shared = stores.shared.as_ref().ok_or("there is no other machine")?;
            Ok(shared.files_for(task, &recalled))
        })
        .await?;
        let paths = paths.iter().filter_map(|path| path.to_str());
        let files = paths
            .map(|path| Dependency::new(DependencyKind::Content, path))
            .collect();
        Ok((inspect(request, files).await.ok_or(ENDED)?, defaults))
    }
}

impl Shared {
    /// The files that a compile may read, and its compiler's defaults. Another command gets only what
    /// it declares.
    fn files_for(&self, task: &Task, recalled: &InputSet) -> (Vec<PathBuf>, Arc<Defaults>) {
        let Some(shape) =
            Shape::of(task).filter(|shape| Tool::of_command(shape.command) == Some(Tool::Compiler))
        else {
            return Default::default();
        };
        let folder = shape.working_folder();
        let defaults = self
            .probes
            .defaults_of(shape.command, &task.action, &folder);
        let known = recalled
            .dependencies
            .iter()
            .map(|file| task.root.join(&*file.subject));
        let mut known: Vec<PathBuf> = known.collect();
        known.extend(defaults.found.iter().chain(&defaults.programs).cloned());
        let files = self.scanner.foresee(
            shape.command,
            &task.action,
            &folder,
            known,
            &defaults.folders,
        );
        (files, defaults)
    }

    async fn job_for(
        &self,
        task: &Task,
        guess: InputSet,
        defaults: Arc<Defaults>,
    ) -> Sent<(Job, Parcel)> {
        let task = task.clone();
        let settings = self.settings.clone();
        let digests = self.digests.clone();
        on_disk(move || {
            let shape = Shape::of(&task).ok_or("no worker can run it")?;
            let job = shape.job(guess, &defaults, &settings, digests);
            job.map_err(|cause| format!("its files could not be sent: {cause}"))
        })
        .await
    }

    async fn run(&self, job: Job, request: &CacheRequest) -> Sent<Finished> {
        request.allow_race();
        let sending = self.send_job(job, request.task());
        let finished = while_wanted(request, sending).await.ok_or(ENDED)??;
        if finished.exit_code == 0 {
            return Ok(finished);
        }
        let printed = self
            .executor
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

    async fn send_job(&self, job: Job, task: &Task) -> Sent<Finished> {
        self.wait_for_backlog().await;
        if self.workers().is_none() {
            return Err(OUT_OF_USE.into());
        }
        let job = &job;
        let execute = |server: Server| async move { server.execute(job.clone()).await };
        match self.executor.call(execute).await {
            Ok(finished) => Ok(finished),
            Err(Failure::Away) => Err(OUT_OF_USE.into()),
            Err(Failure::Answered(error)) => {
                self.note_error_of_job(task, &error);
                Err(error.to_string())
            }
        }
    }
}

/// `None` if the build ends first, or a run here wins the race. Neither says anything of the worker.
async fn while_wanted<T>(request: &CacheRequest, work: impl Future<Output = T>) -> Option<T> {
    let mut work = std::pin::pin!(work);
    while request.is_wanted() {
        if let Ok(result) = tokio::time::timeout(POLL, &mut work).await {
            return Some(result);
        }
    }
    None
}

/// Takes the bytes out of a finished job. `None` if an output is missing.
fn made_of(shape: &Shape, task: &Task, finished: &mut Finished) -> Option<ActionResult<'static>> {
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

    let mut made = ActionResult::default();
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
fn listed_in(made: &ActionResult, task: &Task) -> Option<Vec<Word>> {
    let Some(depfile) = &made.depfile else {
        return Some(Vec::new());
    };
    let folder = task.root.join(task.action.depfile_folder());
    let mut listed = Vec::new();
    for path in prerequisites_in(depfile)? {
        listed.push(folder.join(str::from_utf8(&path).ok()?).to_str()?.into());
    }
    Some(listed)
}
