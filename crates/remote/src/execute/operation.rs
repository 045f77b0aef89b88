//! Follows one execution to its end, across broken streams.
//!
//! A stream may rightly be silent for as long as its command runs. So silence only makes the client
//! ask the server something else, to tell a long command from a dead server.

use std::time::{Duration, Instant};

use bazel_remote_apis::google::longrunning::{Operation, operation};
use bazel_remote_apis::google::rpc;
use prost::Message;
use tonic::{Code, Status, Streaming};
use tonic_types::StatusExt;

use crate::api;
use crate::api::execution_client::ExecutionClient;
use crate::api::execution_stage::Value as Stage;
use crate::client::{Client, Digest, MAX_MESSAGE, Route, SHA_256, ask_capabilities, may_pass};
use crate::error::{Error, ErrorKind, Reply, Result, retry_delay_of};

/// How many streams of one job may end early without having told anything new.
const MAX_BREAKS: u32 = 3;

const PAUSE: Duration = Duration::from_millis(100);

/// After this many timeouts in which no job of this client ran, the server has no worker for it.
const TIMEOUTS_IN_QUEUE: u32 = 2;

/// One action that is with the server, and how far it is.
struct Execution<'a> {
    client: &'a Client,
    action: &'a Digest,
    /// The operation's name, once the server has given it one.
    name: Option<String>,
    submitted: Instant,
    started: Option<Instant>,
    patience: Duration,
}

/// What became of an action.
pub(crate) enum Outcome {
    Ran(Box<api::ActionResult>),
    NotStarted(StartFailure),
}

/// Why a server has not started an action.
pub(crate) struct StartFailure {
    /// Whether it says that it lacks an input. If not, it may still, or no worker fits.
    pub blames_input: bool,
    /// The hashes of the blobs that it lists as missing.
    pub missing: Vec<String>,
    pub message: String,
}

pub(crate) async fn execute_action(
    client: &Client,
    action: &Digest,
    patience: Duration,
) -> Result<Outcome> {
    let mut execution = Execution {
        client,
        action,
        name: None,
        submitted: Instant::now(),
        started: None,
        patience,
    };
    let mut breaks = 0;
    loop {
        let opened = Instant::now();
        let status = match execution.follow_stream().await? {
            Ok(operation) => return outcome_of(operation),
            Err(status) => status,
        };
        match status.code() {
            Code::FailedPrecondition => return Ok(not_started(&status)),
            // The server has forgotten the operation, so it is started again.
            Code::NotFound if execution.name.is_some() => execution.name = None,
            Code::DeadlineExceeded => {}
            _ if may_pass(&status) => {}
            _ => return Err(status.into()),
        }
        // A proxy may cut every stream after a minute, however well the job is doing.
        if opened.elapsed() < client.connection.address.timeout {
            breaks += 1;
        }
        let asked = retry_delay_of(&status).unwrap_or_default();
        if breaks > MAX_BREAKS || asked > client.connection.longest_pause() {
            // The queue is full, which holds for other jobs too.
            if status.code() == Code::ResourceExhausted {
                return Err(Error::from(status).with_kind(ErrorKind::Unavailable));
            }
            return Err(status.into());
        }
        tokio::time::sleep(asked.max(PAUSE * breaks)).await;
    }
}

impl Execution<'_> {
    /// The inner error says why the stream ended early.
    async fn follow_stream(&mut self) -> Result<Reply<Operation>> {
        let mut stream = match self.patiently(self.open_stream()).await? {
            Ok(stream) => stream,
            Err(status) => return Ok(Err(status)),
        };
        loop {
            let operation = match self.patiently(stream.message()).await? {
                Ok(Some(operation)) => operation,
                Ok(None) => return Ok(Err(Status::unavailable("a stream ended early"))),
                Err(status) => return Ok(Err(status)),
            };
            if operation.done {
                *self.client.last_worked.lock() = Instant::now();
                return Ok(Ok(operation));
            }
            match stage_of(&operation) {
                // A server need not report stages at all.
                Stage::Unknown | Stage::Executing | Stage::Completed => {
                    self.started.get_or_insert_with(Instant::now);
                }
                Stage::CacheCheck | Stage::Queued => {}
            }
            if !operation.name.is_empty() {
                self.name = Some(operation.name);
            }
        }
    }

    async fn open_stream(&self) -> Reply<Streaming<Operation>> {
        let connection = &self.client.connection;
        let client = ExecutionClient::new(connection.channel(Route::Jobs));
        let mut client = client.max_decoding_message_size(MAX_MESSAGE);
        let response = match self.name.clone() {
            Some(name) => {
                let request = connection.request(api::WaitExecutionRequest { name });
                client.wait_execution(request).await?
            }
            None => {
                let request = connection.request(api::ExecuteRequest {
                    instance_name: connection.instance(),
                    action_digest: Some(self.action.message()),
                    skip_cache_lookup: true,
                    digest_function: SHA_256,
                    ..Default::default()
                });
                client.execute(request).await?
            }
        };
        Ok(response.into_inner())
    }

    /// Waits for a step for as long as there is reason to hope.
    async fn patiently<T>(&self, step: impl Future<Output = T>) -> Result<T> {
        let mut step = std::pin::pin!(step);
        loop {
            self.check_is_worth_waiting().await?;
            let tick = self.client.connection.address.timeout / 4;
            if let Ok(result) = tokio::time::timeout(tick, &mut step).await {
                return Ok(result);
            }
        }
    }

    async fn check_is_worth_waiting(&self) -> Result<()> {
        let timeout = self.client.connection.address.timeout;
        self.client.connection.check_is_alive()?;
        if let Some(started) = self.started {
            *self.client.last_worked.lock() = Instant::now();
            if started.elapsed() > self.patience {
                let seconds = self.patience.as_secs();
                let problem = format!("a worker took over {seconds} s for one command");
                return Err(Error::new(ErrorKind::Isolated, problem));
            }
        }
        let idle = self
            .submitted
            .max(*self.client.last_worked.lock())
            .elapsed();
        if idle > timeout * TIMEOUTS_IN_QUEUE {
            let problem = format!("no worker took a command within {} s", idle.as_secs());
            return Err(Error::new(ErrorKind::Refused, problem));
        }
        let asked = self.submitted.max(*self.client.last_asked.lock());
        if asked.elapsed() > timeout / 2 {
            *self.client.last_asked.lock() = Instant::now();
            ask_capabilities(&self.client.connection).await?;
        }
        Ok(())
    }
}

fn stage_of(operation: &Operation) -> Stage {
    let Some(metadata) = &operation.metadata else {
        return Stage::Unknown;
    };
    let metadata = api::ExecuteOperationMetadata::decode(&*metadata.value);
    metadata.map_or(Stage::Unknown, |metadata| metadata.stage())
}

fn not_started(status: &Status) -> Outcome {
    let mut missing = Vec::new();
    if let Some(failure) = status.get_details_precondition_failure() {
        for violation in failure.violations {
            if violation.r#type == "MISSING" {
                // The subject is `blobs/HASH/SIZE`.
                let hash = violation.subject.rsplit('/').nth(1);
                missing.push(hash.unwrap_or_default().to_owned());
            }
        }
    }
    Outcome::NotStarted(StartFailure {
        blames_input: !missing.is_empty() || status.code() == Code::NotFound,
        missing,
        message: status.message().to_owned(),
    })
}

fn outcome_of(operation: Operation) -> Result<Outcome> {
    let no_result = || Error::corrupt("a finished operation without a result");
    let response = match operation.result.ok_or_else(no_result)? {
        operation::Result::Response(response) => response,
        operation::Result::Error(status) => return outcome_of_failure(&status),
    };
    let response = api::ExecuteResponse::decode(&*response.value);
    let response = response.map_err(|_| Error::corrupt("a malformed result"))?;
    if let Some(status) = &response.status
        && status.code != 0
    {
        return outcome_of_failure(status);
    }
    let result = response.result.ok_or_else(no_result)?;
    Ok(Outcome::Ran(Box::new(result)))
}

fn outcome_of_failure(failure: &rpc::Status) -> Result<Outcome> {
    let details = failure.encode_to_vec().into();
    let status = Status::with_details(failure.code.into(), &failure.message, details);
    match status.code() {
        Code::FailedPrecondition | Code::NotFound => Ok(not_started(&status)),
        _ if retry_delay_of(&status).is_some() => Err(status.into()),
        _ => Err(Error::of_item(failure)),
    }
}
