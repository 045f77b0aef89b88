//! How an action result is stored: a header, and then the bytes of each section.

use std::sync::Arc;
use std::time::Duration;

use llvm_components_compiler::OutputNames;
use llvm_components_pipeline::{ActionResult, Output, SideOutput, Task};
use serde::{Deserialize, Serialize};

use crate::checksum::with_checksum;
use crate::key::{Key, Prefixes};

/// A result is in memory as a whole, so a larger one is not cached.
pub(crate) const MAX_RESULT: u64 = 256 << 20;

/// An action result as it is stored.
pub(crate) struct Entry {
    pub key: Key,
    pub bytes: Arc<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    /// The folders of the run, which may show in the depfile and in what it printed.
    prefixes: Prefixes,
    /// For a compile that serves outputs of other names, the target in its depfile.
    target: Option<String>,
    milliseconds: u32,
    cpu_milliseconds: u32,
    /// The kind and the length of each section.
    sections: Vec<(Section, u64)>,
}

#[derive(Serialize, Deserialize)]
enum Section {
    Output(FileType),
    SideFile(String, FileType),
    SideFolder(String),
    Depfile,
    Printed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum FileType {
    File,
    Program,
    Link,
}

impl FileType {
    fn of(output: &Output) -> Self {
        match output {
            Output::File(_) => Self::File,
            Output::Program(_) => Self::Program,
            Output::Link(_) => Self::Link,
        }
    }

    fn with(self, bytes: &[u8]) -> Option<Output<'_>> {
        Some(match self {
            Self::File => Output::File(bytes.into()),
            Self::Program => Output::Program(bytes.into()),
            Self::Link => Output::Link(str::from_utf8(bytes).ok()?.into()),
        })
    }
}

fn milliseconds_of(time: Duration) -> u32 {
    u32::try_from(time.as_millis()).unwrap_or(u32::MAX)
}

fn target_of(task: &Task) -> Option<String> {
    Some(OutputNames::of(&task.action, &task.root)?.target)
}

pub(crate) fn encode(key: Key, result: &ActionResult, task: &Task) -> Entry {
    let mut sections: Vec<(Section, &[u8])> = Vec::new();
    for output in &result.outputs {
        sections.push((Section::Output(FileType::of(output)), output.bytes()));
    }
    for side in &result.side_outputs {
        let path = side.path.to_string();
        sections.push(match &side.content {
            Some(output) => (
                Section::SideFile(path, FileType::of(output)),
                output.bytes(),
            ),
            None => (Section::SideFolder(path), &[]),
        });
    }
    if let Some(depfile) = &result.depfile {
        sections.push((Section::Depfile, depfile));
    }
    sections.push((Section::Printed, &result.printed));

    let mut pieces: Vec<&[u8]> = sections.iter().map(|(_, bytes)| *bytes).collect();
    let with_length = |(section, bytes): (Section, &[u8])| (section, bytes.len() as u64);
    let header = Header {
        prefixes: Prefixes::of(task),
        target: target_of(task),
        milliseconds: milliseconds_of(result.took),
        cpu_milliseconds: milliseconds_of(result.cpu_time),
        sections: sections.into_iter().map(with_length).collect(),
    };
    let header = postcard::to_allocvec(&header).unwrap_or_default();
    pieces.insert(0, &header);
    let bytes = Arc::new(with_checksum(key, &pieces));
    Entry { key, bytes }
}

/// The result as a run of `task` would leave it. `content` is without its checksum. `None` if it is
/// damaged.
pub(crate) fn decode<'a>(content: &'a [u8], task: &Task) -> Option<ActionResult<'a>> {
    let (header, mut rest): (Header, &[u8]) = postcard::take_from_bytes(content).ok()?;
    let mut result = ActionResult::default();
    result.took = Duration::from_millis(header.milliseconds.into());
    result.cpu_time = Duration::from_millis(header.cpu_milliseconds.into());
    for (section, length) in header.sections {
        let bytes = rest.split_off(..usize::try_from(length).ok()?)?;
        match section {
            Section::Output(file_type) => result.outputs.push(file_type.with(bytes)?),
            Section::SideFile(path, file_type) => result.side_outputs.push(SideOutput {
                path: path.into(),
                content: Some(file_type.with(bytes)?),
            }),
            Section::SideFolder(path) => result.side_outputs.push(SideOutput {
                path: path.into(),
                content: None,
            }),
            Section::Depfile => result.depfile = Some(bytes.into()),
            Section::Printed => result.printed = bytes.into(),
        }
    }

    let prefixes = Prefixes::of(task);
    let target = target_of(task);
    if header.prefixes != prefixes {
        let printed = header.prefixes.rebase_text(&result.printed, &prefixes);
        result.printed = printed.into();
    }
    if let Some(depfile) = &mut result.depfile
        && (header.prefixes != prefixes || header.target != target)
    {
        let mut start = "";
        let mut rest: &[u8] = depfile;
        if let (Some(old), Some(new)) = (&header.target, &target)
            && let Some(after) = rest.strip_prefix(old.as_bytes())
        {
            start = new;
            rest = after;
        }
        let rest = header.prefixes.rebase_depfile(rest, &prefixes);
        *depfile = [start.as_bytes(), &rest].concat().into();
    }
    Some(result)
}
