//! Reads the entries of format 1 as those of today. Its frames are the same, with one entry each.
//!
//! Its records have no times and no lookups. `dirty/old_records.rs` completes one when its action is
//! first checked.

use std::borrow::Cow;

use serde::Deserialize;

use super::log::LogEntry;
use super::schema::{DepfileRecord, Hashed, Record, Signature, Status, Version, Versions};
use crate::fs::{Content, Digest, FileId, Stat};

#[derive(Deserialize)]
enum OldEntry<'a> {
    Path(&'a str),
    Hashed(FileId, Stat, Digest),
    Version(FileId, Digest),
    /// `None` withdrew the record of an action that was starting.
    Ran(FileId, Option<OldRecord>),
}

#[derive(Deserialize)]
struct OldRecord {
    steps: Digest,
    environment: Digest,
    _effects: Digest,
    inputs: Versions,
    discovered: Versions,
    outputs: Versions,
    milliseconds: u32,
}

/// The entry at the start of `bytes`, and what follows it.
pub(super) fn take_entry(bytes: &[u8]) -> postcard::Result<(LogEntry<'_>, &[u8])> {
    let (old, rest) = postcard::take_from_bytes(bytes)?;
    let entry = match old {
        OldEntry::Path(path) => LogEntry::Path(path),
        OldEntry::Hashed(file, stat, digest) => LogEntry::Hashed(file, Hashed { stat, digest }),
        OldEntry::Version(file, digest) => {
            let content = content_of(digest);
            LogEntry::Version(Version { file, content })
        }
        OldEntry::Ran(file, old) => {
            let record = old.map(record_of).unwrap_or_default();
            LogEntry::Ran(file, Cow::Owned(record))
        }
    };
    Ok((entry, rest))
}

/// Format 1 set two digests aside for what has no bytes.
fn content_of(digest: Digest) -> Content {
    if digest.0 == Content::Absent.to_bytes() {
        Content::Absent
    } else if digest.0 == Content::Opaque.to_bytes() {
        Content::Opaque
    } else {
        Content::Bytes(digest)
    }
}

fn record_of(old: OldRecord) -> Record {
    let from_depfile = DepfileRecord {
        headers: old.discovered,
        ..DepfileRecord::default()
    };
    Record {
        status: Status::Format1,
        signature: Signature {
            steps: old.steps,
            environment: old.environment,
        },
        inputs: old.inputs,
        outputs: old.outputs,
        from_depfile: Some(Box::new(from_depfile)),
        milliseconds: old.milliseconds,
        ..Record::default()
    }
}
