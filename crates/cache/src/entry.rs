//! How a result is written down: a header, and then the bytes of its parts.

use std::time::Duration;

use llvm_components_compiler::OutputNames;
use llvm_components_pipeline::{ActionResult, Output, SideOutput, Task};
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::roots::Roots;
use crate::seal::sealed;

/// A result is in memory as a whole, so a larger one is not kept.
pub(crate) const MAX_RESULT: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The folders of the run, which may show in the depfile and in what it printed.
    roots: Roots,
    /// For a compile that serves outputs of other names, the target in its depfile.
    target: Option<String>,
    milliseconds: u32,
    cpu_milliseconds: u32,
    /// The kind and the length of each part.
    parts: Vec<(Part, u64)>,
}

#[derive(Serialize, Deserialize)]
enum Part {
    Output(Form),
    SideFile(String, Form),
    SideFolder(String),
    Depfile,
    Printed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Form {
    File,
    Program,
    Link,
}

impl Form {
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

pub(crate) fn encode(key: Key, made: &ActionResult, task: &Task) -> Vec<u8> {
    let mut parts: Vec<(Part, &[u8])> = Vec::new();
    for output in &made.outputs {
        parts.push((Part::Output(Form::of(output)), output.bytes()));
    }
    for side in &made.side_outputs {
        let path = side.path.to_string();
        parts.push(match &side.content {
            Some(output) => (Part::SideFile(path, Form::of(output)), output.bytes()),
            None => (Part::SideFolder(path), &[]),
        });
    }
    if let Some(depfile) = &made.depfile {
        parts.push((Part::Depfile, depfile));
    }
    parts.push((Part::Printed, &made.printed));

    let mut header = Header {
        roots: Roots::of(task),
        target: target_of(task),
        milliseconds: milliseconds_of(made.took),
        cpu_milliseconds: milliseconds_of(made.cpu_time),
        parts: Vec::new(),
    };
    let mut pieces = Vec::new();
    for (part, bytes) in parts {
        header.parts.push((part, bytes.len() as u64));
        pieces.push(bytes);
    }
    let header = postcard::to_allocvec(&header).unwrap_or_default();
    pieces.insert(0, &header);
    sealed(key, &pieces)
}

/// The result as a run of `task` would leave it. `content` is without its checksum. `None` if it is
/// damaged.
pub(crate) fn decode<'a>(content: &'a [u8], task: &Task) -> Option<ActionResult<'a>> {
    let (header, mut rest): (Header, &[u8]) = postcard::take_from_bytes(content).ok()?;
    let mut made = ActionResult::default();
    made.took = Duration::from_millis(header.milliseconds.into());
    made.cpu_time = Duration::from_millis(header.cpu_milliseconds.into());
    for (part, length) in header.parts {
        let bytes = rest.split_off(..usize::try_from(length).ok()?)?;
        match part {
            Part::Output(form) => made.outputs.push(form.with(bytes)?),
            Part::SideFile(path, form) => made.side_outputs.push(SideOutput {
                path: path.into(),
                content: Some(form.with(bytes)?),
            }),
            Part::SideFolder(path) => made.side_outputs.push(SideOutput {
                path: path.into(),
                content: None,
            }),
            Part::Depfile => made.depfile = Some(bytes.into()),
            Part::Printed => made.printed = bytes.into(),
        }
    }

    let roots = Roots::of(task);
    let target = target_of(task);
    if header.roots != roots {
        made.printed = header.roots.move_text(&made.printed, &roots).into();
    }
    if let Some(depfile) = &mut made.depfile
        && (header.roots != roots || header.target != target)
    {
        let mut start = "";
        let mut rest: &[u8] = depfile;
        if let (Some(old), Some(new)) = (&header.target, &target)
            && let Some(after) = rest.strip_prefix(old.as_bytes())
        {
            start = new;
            rest = after;
        }
        let rest = header.roots.move_depfile(rest, &roots);
        *depfile = [start.as_bytes(), &rest].concat().into();
    }
    Some(made)
}
