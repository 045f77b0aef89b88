//! What an action turned out to depend on without declaring it: its tools, the headers that it
//! read, and the places where it looked for those.

mod companions;
mod depfile;
mod flags;
mod foresight;
mod identity;
mod includes;
mod libraries;
mod lookups;
mod programs;

use std::rc::Rc;

use foldhash::HashMap;

use crate::disk::{FileType, Files, Searcher};
use crate::graph::{ActionId, Graph};
use crate::paths::{FileId, text_of_bytes};
use crate::state::{Content, Digest, LookupId};
use crate::{Action, DepfilePaths};
use flags::Flags;
pub use flags::is_compiler;
use identity::Identities;
pub(crate) use identity::{real_place, without_steps_back};
use includes::Includes;
pub use libraries::files_of_program;
use lookups::{Lookups, Source};
pub(crate) use programs::{Programs, Recency};

/// A compile without a depfile is at least known to read its inputs with these extensions.
const SOURCE_EXTENSIONS: [&str; 13] = [
    "c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "m", "mm", "cl", "cu", "s",
];

/// These name a stream of whichever process looks at them.
const STREAMS: [&str; 3] = ["/dev/std", "/dev/fd/", "/proc/self/"];

/// What an action's depfile holds.
pub(crate) enum Listed {
    /// The action has no depfile, or it is missing or empty.
    Nothing,
    Unreadable,
    /// The files, as the depfile spells them.
    Files(Vec<FileId>),
}

/// What a compile depends on.
#[derive(Default)]
pub(crate) struct Headers {
    /// The files that it read.
    pub read: Vec<FileId>,
    pub lookups: Box<[LookupId]>,
    /// Whether it depends on more than those.
    pub reads_more: bool,
    /// Whether the path of one may show in its output.
    pub spells_paths: bool,
}

#[derive(Default)]
pub(crate) struct Discoverer {
    pub searcher: Searcher,
    identities: Identities,
    includes: HashMap<Digest, Rc<Includes>>,
}

/// The files that the text of a depfile names as read. `None` if it is not a depfile.
pub fn prerequisites_in(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    Some(depfile::parse(text).ok()?.prerequisites)
}

pub(crate) fn read_depfile(action: &Action, files: &mut Files) -> Listed {
    let Some(path) = &action.depfile else {
        return Listed::Nothing;
    };
    // A look through `files` would put the depfile on the receipt, which needs only what is judged.
    let location = files.root().join(&**path);
    if !location.is_file() {
        return Listed::Nothing;
    }
    let Ok(text) = std::fs::read(location) else {
        return Listed::Unreadable;
    };
    let Ok(depfile) = depfile::parse(&text) else {
        return Listed::Unreadable;
    };
    if !depfile.has_target {
        return Listed::Nothing;
    }
    let first_folder = action
        .commands()
        .next()
        .and_then(|first| first.folder.as_deref());
    let folder = match action.depfile_paths {
        DepfilePaths::FromCommand => first_folder.unwrap_or_default(),
        DepfilePaths::FromRoot => "",
    };
    let mut listed = Vec::with_capacity(depfile.prerequisites.len());
    for name in &depfile.prerequisites {
        let path = text_of_bytes(name);
        if STREAMS.iter().any(|start| path.starts_with(start)) {
            continue;
        }
        // The time of a device or a pipe says nothing of what comes out of it.
        let file = files.id_in(folder, &path);
        if files.target(file).map(|entry| entry.file_type) != Some(FileType::Special) {
            listed.push(file);
        }
    }
    Listed::Files(listed)
}

impl Discoverer {
    /// `listed` has the files of the action's depfile.
    pub fn headers(
        &mut self,
        id: ActionId,
        listed: &[FileId],
        files: &mut Files,
        graph: &Graph,
    ) -> Headers {
        let action = graph.action(id);
        let mut headers = Headers::default();
        let mut to_scan = listed.to_vec();
        if listed.is_empty() {
            to_scan.extend(graph.inputs(id));
            to_scan.retain(|&input| has_source_extension(files.text(input)));
            if to_scan.is_empty() {
                return headers;
            }
        }
        let flags = Flags::of(action, files.root());
        if listed.is_empty() && !flags.has_compiler {
            return headers;
        }

        let mut sources: Vec<Source> = Vec::new();
        for file in to_scan {
            let includes = self.includes_of(file, files);
            headers.reads_more |= includes.reads_more;
            headers.spells_paths |= includes.spells_paths;
            sources.push((file, includes));
        }
        headers.reads_more |= flags.omits_headers;
        let lookups = Lookups::of(&sources, &flags, files, &mut self.searcher);
        headers.lookups = lookups.ids();
        let assembled = lookups.assembled;
        // What the assembler includes may name further files.
        for &file in &assembled {
            headers.reads_more |= !self.includes_of(file, files).assembled.is_empty();
        }
        for &file in listed.iter().chain(&assembled) {
            headers.read.push(self.identities.of(file, files, graph));
        }
        headers
    }

    /// Whether a file asks about a header whose name only the preprocessor can work out.
    pub fn asks_by_call(&mut self, file: FileId, files: &mut Files) -> bool {
        self.includes_of(file, files).asks_by_call
    }

    fn includes_of(&mut self, file: FileId, files: &mut Files) -> Rc<Includes> {
        if !files.is_regular(file) {
            return Rc::default();
        }
        let Content::Bytes(digest) = files.content(file) else {
            return Rc::default();
        };
        let read = || Rc::new(Includes::read(&files.location(file)).unwrap_or_default());
        self.includes.entry(digest).or_insert_with(read).clone()
    }
}

fn has_source_extension(path: &str) -> bool {
    let (_, extension) = path.rsplit_once('.').unwrap_or_default();
    let mut known = SOURCE_EXTENSIONS.iter();
    known.any(|known| known.eq_ignore_ascii_case(extension))
}
