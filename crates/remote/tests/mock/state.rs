//! What the mock holds, and the ways in which it can misbehave.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use bazel_remote_apis::google::longrunning::{Operation, operation};
use bazel_remote_apis::google::protobuf;
use prost::Message;
use sha2::{Digest, Sha256};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::api;

pub const MADE: &str = "made by the mock\n";

/// What the faults that are about one blob look for at its start.
const MARK: &[u8] = b"MARKED";

/// How many bytes too many an oversized reply has.
pub(super) const PADDING: usize = 5 << 20;

/// The trace of one `cp` that has done nothing.
fn empty_trace() -> Vec<u8> {
    let start = b"\0/work\0/usr/bin/cp\0/usr/bin/cp\0cp\0\0\0";
    let length = 8 + start.len() as u32;
    let header = [length, 0, 1, 0, length - 2, 0].map(u32::to_le_bytes);
    [header.as_flattened(), start].concat()
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    /// No call is ever answered.
    Stalls,
    /// Lookups are answered, and uploads never.
    StallsUploads,
    /// Every call takes this long.
    Slow(Duration),
    /// The first lookup is told that its token has expired.
    TokenExpiresOnce,
    RefusesWrites,
    WrongBytes,
    /// The marked blob has this status in a batch.
    RefusesMarked(Code),
    /// A whole batch with the marked blob has this status.
    RefusesCallsWithMarked(Code),
    PadsMarked,
    /// The marked blob comes padded, inside its action's result.
    InlinesMarked,
    /// A job's marked input is reported as missing, though it is listed as present.
    MissesMarkedUntilSent,
    OutsidePath,
    LinkForFile,
    CutStream,
    EvictsOnce,
    NoWorkerComes,
    NoWorkerFits,
    StuckWorker,
    /// Only the service that runs jobs is unavailable.
    SchedulerIsAway,
}

#[derive(Default)]
pub struct State {
    pub fault: Fault,
    pub compresses: bool,
    /// If not empty, each call must have it as `authorization`.
    pub token: String,
    pub instance: String,
    /// The kinds of call that have come, and the platform's properties.
    pub seen: BTreeSet<String>,
    /// How many calls it has turned away with the delay of its latest pause.
    pub calls_in_pause: usize,
    pause: Option<Pause>,
    pub(super) blobs: HashMap<String, Vec<u8>>,
    pub(super) results: HashMap<String, api::ActionResult>,
}

/// It starts with the first call that is told of it.
struct Pause {
    length: Duration,
    start: Option<Instant>,
}

pub(super) fn is_marked(blob: &[u8]) -> bool {
    blob.starts_with(MARK)
}

fn digest_of(bytes: &[u8]) -> api::Digest {
    api::Digest {
        hash: format!("{:x}", Sha256::digest(bytes)),
        size_bytes: bytes.len() as i64,
    }
}

impl State {
    /// Changes a byte of each of these blobs. Like a real server, it does not notice.
    pub fn damage(&mut self, is_chosen: impl Fn(&[u8]) -> bool) {
        for blob in self.blobs.values_mut() {
            if is_chosen(blob) {
                *blob.last_mut().unwrap() ^= 1;
            }
        }
    }

    pub fn size_of_largest_blob(&self) -> usize {
        self.blobs.values().map(Vec::len).max().unwrap_or(0)
    }

    /// Has it answer with a `RetryInfo` for that long.
    pub fn ask_for_pause(&mut self, length: Duration) {
        self.calls_in_pause = 0;
        self.pause = Some(Pause {
            length,
            start: None,
        });
    }

    pub(super) fn check_pause(&mut self) -> Result<(), Status> {
        let Some(pause) = &mut self.pause else {
            return Ok(());
        };
        if pause.start.get_or_insert_with(Instant::now).elapsed() >= pause.length {
            return Ok(());
        }
        self.calls_in_pause += 1;
        let details = ErrorDetails::with_retry_info(Some(pause.length));
        Err(Status::with_error_details(
            Code::ResourceExhausted,
            "busy",
            details,
        ))
    }

    /// The status of one blob in a batch. `Err` is that of the whole call.
    pub(super) fn code_for(&self, blob: &[u8]) -> Result<Code, Status> {
        match self.fault {
            Fault::RefusesMarked(code) if is_marked(blob) => Ok(code),
            Fault::RefusesCallsWithMarked(code) if is_marked(blob) => Err(Status::new(code, "")),
            _ => Ok(Code::Ok),
        }
    }

    pub(super) fn report_marked_as_missing(&self) -> Status {
        let marked = self.blobs.values().find(|blob| is_marked(blob));
        let digest = digest_of(marked.unwrap());
        let subject = format!("blobs/{}/{}", digest.hash, digest.size_bytes);
        let details = ErrorDetails::with_precondition_failure_violation("MISSING", subject, "");
        Status::with_error_details(Code::FailedPrecondition, "", details)
    }

    pub(super) fn check_instance(&self, name: &str) -> Result<(), Status> {
        if name != self.instance {
            return Err(Status::invalid_argument("no such instance"));
        }
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        hash: &str,
        data: Vec<u8>,
        is_packed: bool,
    ) -> Result<(), Status> {
        let mut data = data;
        if is_packed {
            assert!(self.compresses);
            self.seen.insert("zstd in".into());
            data = zstd::decode_all(&data[..]).unwrap();
        }
        if digest_of(&data).hash != hash {
            return Err(Status::invalid_argument("wrong digest"));
        }
        let is_known = self.blobs.contains_key(hash);
        if self.fault == Fault::MissesMarkedUntilSent && is_known && is_marked(&data) {
            self.fault = Fault::None;
        }
        // Many servers ignore the upload of a digest that they have.
        self.blobs.entry(hash.into()).or_insert(data);
        Ok(())
    }

    pub(super) fn load(&mut self, hash: &str, is_packed: bool) -> Option<Vec<u8>> {
        let mut data = self.blobs.get(hash)?.clone();
        if self.fault == Fault::WrongBytes {
            data[0] ^= 1;
        }
        if self.fault == Fault::PadsMarked && is_marked(&data) {
            data.extend(vec![0; PADDING]);
        }
        if is_packed {
            self.seen.insert("zstd out".into());
            data = zstd::encode_all(&data[..], 1).unwrap();
        }
        Some(data)
    }

    pub(super) fn message<M: Message + Default>(&self, digest: Option<api::Digest>) -> M {
        M::decode(&self.blobs[&digest.unwrap().hash][..]).unwrap()
    }

    pub(super) fn finished(&mut self, hash: &str) -> Operation {
        let action = api::Action::decode(&self.blobs[hash][..]).unwrap();
        let command: api::Command = self.message(action.command_digest);
        for property in action.platform.unwrap().properties {
            self.seen
                .insert(format!("{}={}", property.name, property.value));
        }
        let mut paths = command.output_paths;
        let mut result = api::ActionResult::default();
        if self.fault == Fault::OutsidePath {
            paths.push("../escaped".into());
        }
        if self.fault == Fault::LinkForFile {
            let link = api::OutputSymlink {
                path: paths.remove(0),
                target: "../escaped".into(),
                ..Default::default()
            };
            result.output_symlinks.push(link);
        }
        for path in paths {
            let bytes = if path.ends_with("-trace") {
                empty_trace()
            } else {
                MADE.into()
            };
            let digest = digest_of(&bytes);
            self.blobs.insert(digest.hash.clone(), bytes);
            result.output_files.push(api::OutputFile {
                path,
                digest: Some(digest),
                ..Default::default()
            });
        }
        let response = api::ExecuteResponse {
            result: Some(result),
            ..Default::default()
        };
        let response = protobuf::Any {
            value: response.encode_to_vec(),
            ..Default::default()
        };
        Operation {
            name: hash.into(),
            done: true,
            result: Some(operation::Result::Response(response)),
            ..Default::default()
        }
    }
}
