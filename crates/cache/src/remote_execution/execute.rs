//! Has a worker run an action, and takes its result only if its trace holds here too.
//!
//! Whatever goes wrong, the action is declined and runs here. So a command's own failure is always
//! reported as this machine gives it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use llvm_components_compiler::{CompilerDefaults, KnownProgram};
use llvm_components_pipeline::{
    ActionResult, CacheRequest, Dependency, DependencyKind, InputSet, Output, Task, Word,
    prerequisites_in,
};
use llvm_components_preload::Trace;
use llvm_components_remote::{Finished, Job, Server};
use llvm_components_support::real_path;
use tokio::sync::oneshot;

use super::job::{RemoteAction, SentInputs};
use super::trace_check::{is_of_image, rebase_trace, shows_other_folder, what_differed};
use super::workers::Workers;
use crate::background::blocking;
use crate::lookup::{BUILD_ENDED, inspect};
use crate::pack::PackedRun;
use crate::storage::remote::CallError;
use crate::uncacheable::check_inputs;

const POLL: Duration = Duration::from_millis(20);

/// The most letters of a worker's first line that a warning repeats.
const MAX_QUOTE: usize = 200;

const NOT_FOR_WORKERS: &str = "no worker can run it";
const OUT_OF_USE: &str = "the workers are out of use";

/// `Err` says why the action is to run here.
type OrDecline<T> = Result<T, String>;

impl Workers {
    pub async fn execute(self: Arc<Self>, request: CacheRequest) {
        let request = Arc::new(request);
        match self.clone().run_and_restore(request.clone()).await {
            Ok(packed) => self.remote.upload_from_worker(packed).await,
            Err(why) => request.decline(why),
        }
    }

    async fn run_and_restore(self: Arc<Self>, request: Arc<CacheRequest>) -> OrDecline<PackedRun> {
        let task = request.task();
        let tools = self.remote.settings.tools;
        let action = RemoteAction::of(task).ok_or(NOT_FOR_WORKERS)?;
        let (job, sent) = self.job_for(&request).await?;

        let clock = Instant::now();
        let mut finished = self.run(job, &request).await?;
        let trace = finished.outputs.pop().flatten().map(|file| file.bytes);
        let mut result = result_of(&action, task, &mut finished).ok_or_else(|| {
            self.suspect(task, "an output did not come back".into());
            "an output did not come back from the worker"
        })?;
        result.took = finished.took.unwrap_or(clock.elapsed());
        result.cpu_time = result.took;

        let listed = listed_in(&result, task).ok_or("the worker's depfile is unreadable")?;
        let Some(trace) = trace else {
            self.suspect(task, "its trace did not come back".into());
            return Err("its trace did not come back from the worker".into());
        };
        let mut trace = Trace::parse(&trace, 1);
        let folder = action.folder;
        let theirs = rebase_trace(&mut trace, &real_path(&folder).unwrap_or(folder.clone()));
        let (reply, seen) = oneshot::channel();
        request.inspect_trace(trace, listed, |seen| _ = reply.send(seen));
        let (mut seen, programs) = seen.await.map_err(|_| BUILD_ENDED)??;
        if seen.dependencies.iter().any(|one| is_of_image(one, tools)) {
            seen.dependencies.retain(|one| !is_of_image(one, tools));
            seen = inspect(&request, seen.dependencies)
                .await
                .ok_or(BUILD_ENDED)?;
        }

        blocking(move || {
            if let Some(why) = what_differed(request.task(), &sent, &seen, tools) {
                return Err(why);
            }
            if shows_other_folder(&result, &theirs, &folder) {
                return Err(
                    "its outputs show its working folder, which is another on the worker".into(),
                );
            }
            self.successes.fetch_add(1, Ordering::Relaxed);
            // An uncacheable result may also differ from that of a run here.
            let image = &self.storage.image;
            let packed = PackedRun::new(request.task(), &seen, &result, &programs, image);
            let packed = packed.map_err(|why| why.reason)?;
            let restored = request.restore(&result);
            restored.map_err(|cause| format!("its outputs could not be written: {cause}"))?;
            self.storage.save_local(&packed);
            self.storage.stats.lock().misses.count(result.cpu_time);
            drop(finished);
            Ok(packed)
        })
        .await
    }

    /// The job has a guess at all that the action reads. No name in that comes from a manifest or from
    /// a worker, which would let the server ask for any file.
    async fn job_for(
        self: &Arc<Self>,
        request: &Arc<CacheRequest>,
    ) -> OrDecline<(Job, SentInputs)> {
        // An earlier run knows the headers whose names only the preprocessor can work out.
        let (reply, last_run) = oneshot::channel();
        request.recall(|input_set| _ = reply.send(input_set));
        let last_run = last_run.await.map_err(|_| BUILD_ENDED)?;
        check_inputs(request.task(), &last_run).map_err(|why| why.reason)?;

        let workers = self.clone();
        let asking = request.clone();
        let (paths, defaults) = blocking(move || workers.scan(asking.task(), &last_run)).await;
        let paths = paths.iter().filter_map(|path| path.to_str());
        let files = paths.map(|path| Dependency::new(DependencyKind::Content, path));
        let guess = inspect(request, files.collect()).await.ok_or(BUILD_ENDED)?;

        let workers = self.clone();
        let request = request.clone();
        blocking(move || {
            let action = RemoteAction::of(request.task()).ok_or(NOT_FOR_WORKERS)?;
            let job = action.job(guess, &defaults, &workers.remote.settings, &workers.digests);
            job.map_err(|cause| format!("its files could not be sent: {cause}"))
        })
        .await
    }

    /// The files that a compile may read, and its compiler's defaults. Another command gets only what
    /// it declares.
    fn scan(&self, task: &Task, last_run: &InputSet) -> (Vec<PathBuf>, Arc<CompilerDefaults>) {
        let Some(action) = RemoteAction::of(task) else {
            return Default::default();
        };
        let command = action.command;
        if KnownProgram::of_command(command) != Some(KnownProgram::Compiler) {
            return Default::default();
        }
        let folder = action.folder;
        let defaults = self.defaults.defaults_of(command, &task.action, &folder);
        let mut known = Vec::new();
        for file in &last_run.dependencies {
            known.push(task.root.join(&*file.subject));
        }
        known.extend(defaults.found.iter().chain(&defaults.programs).cloned());
        let files = self
            .scanner
            .scan(command, &task.action, &folder, known, &defaults.folders);
        (files, defaults)
    }

    async fn run(&self, job: Job, request: &CacheRequest) -> OrDecline<Finished> {
        request.allow_race();
        let sending = self.send_job(job, request.task());
        let finished = while_wanted(request, sending).await.ok_or(BUILD_ENDED)??;
        if finished.exit_code == 0 {
            return Ok(finished);
        }
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let printed = self.connection.without_secrets(&stderr);
        let error = printed.lines().find(|line| line.contains("error"));
        let line = error.or(printed.lines().next());
        let line = line
            .unwrap_or("it printed nothing")
            .replace(char::is_control, " ");
        let quote: String = line.chars().take(MAX_QUOTE).collect();
        let problem = format!("it ended there with status {}: {quote}", finished.exit_code);
        self.suspect(request.task(), problem.clone());
        Err(problem)
    }

    async fn send_job(&self, job: Job, task: &Task) -> OrDecline<Finished> {
        self.remote.wait_for_queue().await;
        if self.available().is_none() {
            return Err(OUT_OF_USE.into());
        }
        let job = &job;
        let execute = |server: Server| async move { server.execute(job.clone()).await };
        match self.connection.call(execute).await {
            Ok(finished) => Ok(finished),
            Err(CallError::Away) => Err(OUT_OF_USE.into()),
            Err(CallError::Answered(error)) => {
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
fn result_of(
    action: &RemoteAction,
    task: &Task,
    finished: &mut Finished,
) -> Option<ActionResult<'static>> {
    let mut files: HashMap<&Word, Output> = HashMap::new();
    let paths = action.files_to_fetch().into_iter();
    for (path, file) in paths.zip(finished.outputs.drain(..)) {
        let file = file?;
        if file.is_program {
            files.insert(path, Output::Program(file.bytes.into()));
        } else {
            files.insert(path, Output::File(file.bytes.into()));
        }
    }
    let mut printed = std::mem::take(&mut finished.stdout);
    if let Some(path) = &action.command.stdout {
        files.insert(path, Output::File(std::mem::take(&mut printed).into()));
    }
    printed.append(&mut finished.stderr);

    let mut result = ActionResult::default();
    result.printed = printed.into();
    if let Some(path) = &task.action.depfile
        && let Output::File(bytes) | Output::Program(bytes) = files.get(path)?
    {
        result.depfile = Some(bytes.clone());
    }
    for path in &task.action.outputs {
        result.outputs.push(files.remove(path)?);
    }
    Some(result)
}

/// The files of the depfile, with relative paths starting from the root.
fn listed_in(result: &ActionResult, task: &Task) -> Option<Vec<Word>> {
    let Some(depfile) = &result.depfile else {
        return Some(Vec::new());
    };
    let folder = task.root.join(task.action.depfile_folder());
    let mut listed = Vec::new();
    for path in prerequisites_in(depfile)? {
        listed.push(folder.join(str::from_utf8(&path).ok()?).to_str()?.into());
    }
    Some(listed)
}
