//! How a result is written down: a header, and then the bytes of its parts.

use std::borrow::Cow;
use std::time::Duration;

use llvm_components_pipeline::{Made, Output};
use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::roots::Roots;
use crate::seal::{opened, sealed};

/// A result is in memory as a whole, so a larger one is not kept.
pub(crate) const MAX_RESULT: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The build folder of the run, which may show in the depfile and in what it printed.
    roots: Roots,
    milliseconds: u32,
    /// The kind and the length of each part.
    parts: Vec<(Part, u64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Part {
    File,
    Program,
    Link,
    Depfile,
    Printed,
}

pub(crate) fn encode(key: Key, made: &Made, roots: Roots) -> Vec<u8> {
    let mut parts: Vec<(Part, &[u8])> = Vec::new();
    for output in &made.outputs {
        parts.push(match output {
            Output::File(bytes) => (Part::File, bytes),
            Output::Program(bytes) => (Part::Program, bytes),
            Output::Link(text) => (Part::Link, text.as_bytes()),
        });
    }
    if let Some(depfile) = &made.depfile {
        parts.push((Part::Depfile, depfile));
    }
    parts.push((Part::Printed, &made.printed));

    let header = Header {
        roots,
        milliseconds: u32::try_from(made.took.as_millis()).unwrap_or(u32::MAX),
        parts: parts
            .iter()
            .map(|(part, bytes)| (*part, bytes.len() as u64))
            .collect(),
    };
    let header = postcard::to_allocvec(&header).unwrap_or_default();
    let mut pieces = vec![&header[..]];
    pieces.extend(parts.iter().map(|(_, bytes)| *bytes));
    sealed(key, &pieces)
}

/// The result as a run in the build folder of `roots` would leave it. `None` if it is damaged.
pub(crate) fn decode<'a>(key: Key, bytes: &'a [u8], roots: &Roots) -> Option<Made<'a>> {
    let (header, mut rest): (Header, &[u8]) =
        postcard::take_from_bytes(opened(key, bytes)?).ok()?;
    let mut made = Made::default();
    made.took = Duration::from_millis(header.milliseconds.into());
    for (part, length) in header.parts {
        let bytes = rest.split_off(..usize::try_from(length).ok()?)?;
        match part {
            Part::File => made.outputs.push(Output::File(bytes.into())),
            Part::Program => made.outputs.push(Output::Program(bytes.into())),
            Part::Link => made
                .outputs
                .push(Output::Link(str::from_utf8(bytes).ok()?.into())),
            Part::Depfile => made.depfile = Some(bytes.into()),
            Part::Printed => made.printed = bytes.into(),
        }
    }
    if header.roots != *roots {
        made.printed = header.roots.move_text(&made.printed, roots).into();
        if let Some(depfile) = &mut made.depfile {
            *depfile = Cow::Owned(header.roots.move_depfile(depfile, roots));
        }
    }
    Some(made)
}
