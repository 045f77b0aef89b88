//! Divides a linked library into pieces. It reads no file.
//!
//! - `library` is the graph of the definitions that the real link keeps.
//! - `traits` finds which of them may be copied or imported.
//! - `placement` gives each of the others one piece as its home.
//! - `view` finds what else a piece must see, and `describe` writes that down for `cut`.

mod describe;
mod library;
mod library_calls;
mod placement;
mod traits;
mod view;

pub(crate) use library::Input;

use crate::contents::Piece;
use crate::ir::Module;
use crate::layout::{file_name_of, stable_hash, stem_of};
use crate::obstacle::Obstacle;
use describe::Describer;
use library::Library;
use placement::{Home, Placement};
use traits::Traits;
use view::View;

/// The pieces may have this many times the library's code in copies that they cannot do without.
/// Past that, their sum would grow with the square of the library.
const MAX_COPIES: u64 = 20;

/// A small library may have this many instructions in such copies all the same.
const FREE_COPIES: u64 = 200_000;

/// For each of its operands, `llvm-link` goes through all that it has linked so far. So the pieces are
/// first linked in about this many groups.
const GROUPS: usize = 32;
const MIN_GROUP_LENGTH: usize = 16;

#[derive(Default)]
pub(crate) struct Partition {
    pub pieces: Vec<Piece>,
    /// The contents of each, as they are stored.
    pub contents: Vec<Vec<u8>>,
}

/// It makes at most `capacity` pieces.
pub(crate) fn partition(
    linked: &Module,
    inputs: &[Input],
    capacity: usize,
) -> Result<Partition, Obstacle> {
    let library = Library::new(linked, inputs)?;
    let traits = Traits::of(&library);
    let placement = Placement::of(&library, &traits, capacity)?;
    let mut describer = Describer::new(linked, &library, &traits, &placement)?;

    let size: u64 = traits
        .order
        .iter()
        .map(|&node| library.symbol(node).size)
        .sum();
    let groups = group_starts(inputs);
    let mut copies = 0;
    let mut result = Partition::default();
    for (home, owned) in &placement.pieces {
        let view = View::of(&library, &traits, home.side(), owned)?;
        copies += view.copies;
        if copies > MAX_COPIES * size + FREE_COPIES {
            return Err(Obstacle::new(
                "each piece would need a copy of too much inline code",
            ));
        }
        let (contents, used) = describer.contents_of(*home, &view)?;
        let (digest, value) = contents.encoded();
        let (name, title) = name_and_title(*home, inputs);
        let piece = Piece {
            name,
            title,
            side: home.side(),
            group: group_of(*home, &groups),
            digest,
            inputs: used,
            work: view.work,
        };
        result.pieces.push(piece);
        result.contents.push(value);
    }
    Ok(result)
}

/// For each input, the one that starts its group, or `None` in the first group. Their names decide
/// that, so a new input changes only one group.
fn group_starts<'a>(inputs: &[Input<'a>]) -> Vec<Option<&'a str>> {
    let length = inputs
        .len()
        .div_ceil(GROUPS)
        .next_power_of_two()
        .max(MIN_GROUP_LENGTH);
    let mut starts = Vec::new();
    let mut start = None;
    for input in inputs {
        if stable_hash(input.path).is_multiple_of(length as u64) {
            start = Some(input.path);
        }
        starts.push(start);
    }
    starts
}

fn group_of(home: Home, starts: &[Option<&str>]) -> String {
    let start = match home {
        Home::Module => None,
        Home::Of { input, .. } => starts[input],
    };
    format!(
        "{}-{}",
        start.map_or("first".into(), stem_of),
        home.side().word()
    )
}

fn name_and_title(home: Home, inputs: &[Input]) -> (String, String) {
    let Home::Of {
        input,
        side,
        bucket,
    } = home
    else {
        return ("module".into(), "the module's own data".into());
    };
    let path = inputs[input].path;
    let side = side.word();
    (
        format!("{}-{side}-{bucket:x}", stem_of(path)),
        file_name_of(path).into(),
    )
}
