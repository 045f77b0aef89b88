//! Has a worker run a command, and fetches what it made.

use std::time::Duration;

use bazel_remote_apis::google::protobuf;
use futures_util::future::try_join_all;

use super::input_tree::Tree;
use super::operation::{Outcome, execute_action};
use crate::api;
use crate::client::{Blob, Client, Digest, MemoryPermit, files_in};
use crate::error::{Error, ErrorKind, Result};

/// A command with all that it needs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// The program first.
    pub arguments: Vec<String>,
    /// The files that it finds.
    pub inputs: Tree,
    /// The folder of `inputs` that it runs in.
    pub folder: String,
    /// The files to bring back, as seen from that folder.
    pub outputs: Vec<String>,
    /// The names and values of the properties that its worker must have.
    pub platform: Vec<(String, String)>,
    /// How long to wait for it once it has started.
    pub patience: Duration,
}

/// A job that has run. Further downloads wait while too many bytes are held, so drop it soon.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// The exit status of its program.
    pub exit_code: i32,
    /// One for each of its outputs, or `None` where it wrote no file. A failure has none.
    pub outputs: Vec<Option<OutputFile>>,
    /// What it printed to standard output.
    pub stdout: Vec<u8>,
    /// What it printed to standard error.
    pub stderr: Vec<u8>,
    /// How long its program ran, if the worker says.
    pub took: Option<Duration>,
    _permit: MemoryPermit,
}

/// A file that a job wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutputFile {
    /// Its content.
    pub bytes: Vec<u8>,
    /// Whether it can be run.
    pub is_program: bool,
}

pub(crate) async fn run_job(client: &Client, mut job: Job) -> Result<Finished> {
    if !client.capabilities.can_execute {
        return Err(Error::new(ErrorKind::Refused, "it has no workers"));
    }
    let mut blobs = Vec::new();
    let action = encode(client, &mut job, &mut blobs);
    client.uploads.upload_inputs(&blobs).await?;
    let mut is_second_try = false;
    loop {
        let failure = match execute_action(client, &action, job.patience).await? {
            Outcome::Ran(result) => return fetch(client, *result, &job.outputs).await,
            Outcome::NotStarted(failure) => failure,
        };
        // A server should list the blobs that it has evicted, but need not. So it is asked too.
        let lacked_any = client.uploads.upload_lost(&blobs, &failure.missing).await?;
        // Even if it lacks nothing now, another job may just have sent what this one needed.
        if !is_second_try {
            is_second_try = true;
            continue;
        }
        if lacked_any || failure.blames_input {
            let problem = format!("it lacks an input: {}", failure.message);
            return Err(Error::new(ErrorKind::Missing, problem));
        }
        return Err(Error::new(ErrorKind::NoWorker, failure.message));
    }
}

/// Adds to `blobs` all that the server needs, and returns the action's digest.
fn encode(client: &Client, job: &mut Job, blobs: &mut Vec<Blob>) -> Digest {
    let mut platform = api::Platform::default();
    job.platform.sort();
    for (name, value) in job.platform.drain(..) {
        let property = api::platform::Property { name, value };
        platform.properties.push(property);
    }
    let mut command = api::Command {
        arguments: job.arguments.clone(),
        working_directory: job.folder.trim_matches('/').to_owned(),
        ..Default::default()
    };
    client
        .capabilities
        .name_outputs(&mut command, job.outputs.clone());
    // Before version 2.2 it was only here, and later ones allow both places.
    #[allow(deprecated)]
    {
        command.platform = Some(platform.clone());
    }
    let command = Blob::of_message(&command);

    let mut inputs = std::mem::take(&mut job.inputs);
    inputs.add_folder(&job.folder);
    // The caller decides whether a result is cacheable. A server would also cache a failure, or the
    // result of an image that has changed since.
    let action = Blob::of_message(&api::Action {
        command_digest: Some(command.digest.message()),
        input_root_digest: Some(inputs.encode(blobs).message()),
        do_not_cache: true,
        platform: Some(platform),
        ..Default::default()
    });
    let digest = action.digest.clone();
    blobs.extend([command, action]);
    digest
}

async fn fetch(
    client: &Client,
    mut result: api::ActionResult,
    paths: &[String],
) -> Result<Finished> {
    let exit_code = result.exit_code;
    let took = result.execution_metadata.as_ref().and_then(time_taken);
    let stdout = printed(result.stdout_digest.take(), &mut result.stdout_raw)?;
    let stderr = printed(result.stderr_digest.take(), &mut result.stderr_raw)?;
    let mut files = files_in(result, paths)?;
    if exit_code != 0 {
        files.clear();
    }

    let mut wanted = vec![stdout, stderr];
    for file in files.iter_mut().flatten() {
        let digest = Digest::of_message(file.digest.take())?;
        wanted.push((digest, std::mem::take(&mut file.contents)));
    }
    let sizes = wanted.iter().map(|(digest, _)| digest.size);
    let size = sizes.fold(0, u64::saturating_add);
    let permit = client.downloads.reserve_memory(size).await?;
    let downloads = wanted
        .into_iter()
        .map(|(digest, inline)| client.downloads.download(digest, inline));
    let mut blobs = try_join_all(downloads).await?.into_iter();

    let mut finished = Finished {
        exit_code,
        stdout: blobs.next().unwrap_or_default(),
        stderr: blobs.next().unwrap_or_default(),
        outputs: Vec::new(),
        took,
        _permit: permit,
    };
    for file in files {
        finished.outputs.push(file.map(|file| OutputFile {
            bytes: blobs.next().unwrap_or_default(),
            is_program: file.is_executable,
        }));
    }
    Ok(finished)
}

/// A stream may come as a digest, inline, or as both.
fn printed(digest: Option<api::Digest>, inline: &mut Vec<u8>) -> Result<(Digest, Vec<u8>)> {
    let inline = std::mem::take(inline);
    match digest {
        Some(digest) if !digest.hash.is_empty() => Ok((Digest::of_message(Some(digest))?, inline)),
        _ => Ok((Digest::of(&inline), inline)),
    }
}

fn time_taken(metadata: &api::ExecutedActionMetadata) -> Option<Duration> {
    let since_1970 = |time: &Option<protobuf::Timestamp>| {
        let time = time.as_ref()?;
        let seconds = Duration::from_secs(time.seconds.try_into().ok()?);
        seconds.checked_add(Duration::from_nanos(time.nanos.try_into().ok()?))
    };
    let start = since_1970(&metadata.execution_start_timestamp)?;
    since_1970(&metadata.execution_completed_timestamp)?.checked_sub(start)
}
