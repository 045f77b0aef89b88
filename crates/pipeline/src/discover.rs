//! What an action turned out to depend on: its tools, the headers that it read, and the files that would shadow those.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::files::{ABSENT, Files};
use crate::state::{Digest, FileId};
use crate::{Action, Command, depfile, libraries};

/// The files that an action depends on without declaring them.
#[derive(Default)]
pub(crate) struct Discovered {
    /// What it read.
    pub read: Vec<FileId>,
    /// Where it looked, or may have. A change matters only where nothing is.
    pub probed: Vec<FileId>,
}

/// The names that a source file includes.
#[derive(Default)]
struct Includes {
    /// Each with whether it is in quotes, so that the file's own folder comes first.
    names: Vec<(String, bool)>,
    /// Whether a macro supplies one, which could then be any.
    is_computed: bool,
    /// What the assembler includes, which no depfile shows.
    embedded: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Discoverer {
    includes: HashMap<Digest, Rc<Includes>>,
    tools: HashMap<(PathBuf, Vec<PathBuf>), Rc<[FileId]>>,
}

impl Discoverer {
    /// Each list is sorted and has no repeats. `None` if the depfile is not understood.
    pub fn discover(
        &mut self,
        action: &Action,
        root: &Path,
        files: &mut Files,
    ) -> Option<Discovered> {
        loop {
            let mut found = self.as_last_seen(action, root, files)?;
            for list in [&mut found.read, &mut found.probed] {
                list.sort_unstable();
                list.dedup();
            }
            // A folder that has been made since it was last looked at no longer stands for what is below it.
            let appeared = found.probed.iter().filter(|&&file| {
                files.get(file).digest == ABSENT && files.refresh(file).digest != ABSENT
            });
            if appeared.count() == 0 {
                return Some(found);
            }
        }
    }

    fn as_last_seen(
        &mut self,
        action: &Action,
        root: &Path,
        files: &mut Files,
    ) -> Option<Discovered> {
        let mut found = Discovered::default();
        for command in action.commands() {
            for &file in self.tool(action, command, root, files).iter() {
                if files.get(file).digest == ABSENT {
                    found.probed.push(file)
                } else {
                    found.read.push(file)
                }
            }
        }
        let Some(depfile) = &action.depfile else {
            return Some(found);
        };
        let text = std::fs::read(root.join(&**depfile)).unwrap_or_default();
        let folder = Path::new(
            action
                .commands()
                .next()
                .and_then(|command| command.folder.as_deref())
                .unwrap_or_default(),
        );
        let headers: Vec<PathBuf> = depfile::prerequisites(&String::from_utf8_lossy(&text))?
            .iter()
            .map(|path| folder.join(path))
            .collect();
        let search: Vec<PathBuf> = action
            .commands()
            .flat_map(|command| search_folders(command, action, root))
            .collect();
        let ids: Vec<FileId> = headers
            .iter()
            .map(|path| id_of(path, root, files))
            .collect();

        // Any header that was found through a search folder may have been asked for by that name.
        let below = |header| {
            search
                .iter()
                .filter_map(move |folder| Path::strip_prefix(header, folder).ok()?.to_str())
        };
        let found_names: HashSet<&str> = headers.iter().flat_map(|header| below(header)).collect();
        let includes: Vec<Rc<Includes>> =
            ids.iter().map(|&file| self.includes(file, files)).collect();
        let mut searched: HashSet<&str> = found_names.clone();
        let mut probe = |path: PathBuf| {
            let file = first_absent(&path, root, files);
            found.probed.push(file);
            files.get(file).digest != ABSENT
        };
        for (header, includes) in headers.iter().zip(&includes) {
            let beside = header.parent().unwrap_or(header);
            for (name, is_quoted) in &includes.names {
                if !(*is_quoted && probe(beside.join(name))) {
                    searched.insert(name);
                }
            }
            found_names
                .iter()
                .filter(|_| includes.is_computed)
                .for_each(|name| _ = probe(beside.join(name)));
        }
        // `#include_next` and `-iquote` mean that a search need not end at the first match.
        searched.iter().for_each(|name| {
            search
                .iter()
                .for_each(|folder| _ = probe(folder.join(name)))
        });
        for name in includes.iter().flat_map(|includes| &includes.embedded) {
            for file in search
                .iter()
                .map(PathBuf::as_path)
                .chain([folder])
                .map(|folder| id_of(&folder.join(name), root, files))
                .collect::<Vec<_>>()
            {
                if files.get(file).digest == ABSENT {
                    found.probed.push(file)
                } else {
                    found.read.push(file)
                }
            }
        }
        found.read.extend(ids);
        Some(found)
    }

    fn tool(
        &mut self,
        action: &Action,
        command: &Command,
        root: &Path,
        files: &mut Files,
    ) -> Rc<[FileId]> {
        let Some(program) = command
            .arguments
            .first()
            .filter(|program| program.contains(std::path::is_separator))
        else {
            return Rc::new([]);
        };
        let program = root
            .join(command.folder.as_deref().unwrap_or_default())
            .join(&**program);
        let library_path = action
            .environment
            .iter()
            .filter(|(name, _)| &**name == "LD_LIBRARY_PATH");
        let library_path = library_path
            .flat_map(|(_, value)| std::env::split_paths(&**value))
            .collect();
        let parts = self
            .tools
            .entry((program, library_path))
            .or_insert_with_key(|(program, library_path)| {
                libraries::of_program(program, library_path)
                    .iter()
                    .map(|path| id_of(path, root, files))
                    .collect()
            });
        parts.clone()
    }

    fn includes(&mut self, file: FileId, files: &mut Files) -> Rc<Includes> {
        let read = |location| {
            Rc::new(scan(&String::from_utf8_lossy(
                &std::fs::read::<PathBuf>(location).unwrap_or_default(),
            )))
        };
        self.includes
            .entry(files.get(file).digest)
            .or_insert_with(|| read(files.location(file)))
            .clone()
    }
}

/// A path as the plan would spell it. `..` stays, since only the disk knows where it leads after a link.
fn id_of(path: &Path, root: &Path, files: &mut Files) -> FileId {
    let relative = path.strip_prefix(root).unwrap_or(path);
    let clean: PathBuf = relative
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    files.state.id(Some(&*clean.to_string_lossy())
        .filter(|text| !text.is_empty())
        .unwrap_or("."))
}

/// The file, or its topmost folder that does not exist, which stands for all that is probed below it.
fn first_absent(path: &Path, root: &Path, files: &mut Files) -> FileId {
    let mut topmost = path;
    for folder in path.ancestors().skip(1) {
        let id = id_of(folder, root, files);
        if files.get(id).digest != ABSENT {
            break;
        }
        topmost = folder;
    }
    id_of(topmost, root, files)
}

/// The folders in which a C-family compiler's arguments make it look for headers.
fn search_folders(command: &Command, action: &Action, root: &Path) -> Vec<PathBuf> {
    let base = Path::new(command.folder.as_deref().unwrap_or_default());
    let mut folders = Vec::new();
    let in_file = |file: &str| match action
        .response_file
        .as_ref()
        .filter(|(path, _)| **path == *file)
    {
        Some((_, content)) => shlex::split(content),
        None => shlex::split(&std::fs::read_to_string(root.join(base).join(file)).ok()?),
    };
    let mut arguments = command.arguments.iter().flat_map(|word| {
        word.strip_prefix('@')
            .and_then(in_file)
            .unwrap_or_else(|| vec![word.to_string()])
    });
    while let Some(argument) = arguments.next() {
        let flags = [
            "-I",
            "-isystem",
            "-iquote",
            "-idirafter",
            "--include-directory=",
        ];
        match flags.iter().find_map(|flag| argument.strip_prefix(flag)) {
            Some("") => folders.extend(arguments.next().map(|folder| base.join(folder))),
            joined => folders.extend(joined.map(|folder| base.join(folder))),
        }
    }
    folders
}

/// Conditions and comments are not looked at, which can only add names.
fn scan(text: &str) -> Includes {
    let quoted = |rest: &str| {
        Some(
            rest.trim_start_matches([' ', '\t', '\\'])
                .strip_prefix('"')?
                .split_once(['\\', '"'])?
                .0
                .to_owned(),
        )
    };
    let embedded = text
        .split(".incbin")
        .skip(1)
        .filter_map(quoted)
        .filter(|name| !name.is_empty())
        .collect();
    let mut includes = Includes {
        embedded,
        ..Includes::default()
    };
    for line in text
        .lines()
        .flat_map(|line| line.split('#').skip(1))
        .map(str::trim_start)
    {
        let directive = ["include_next", "include", "import", "embed"]
            .iter()
            .find_map(|word| line.strip_prefix(word));
        let tests = line
            .split("__has_include")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('(')?.1));
        for rest in directive.into_iter().chain(tests).map(str::trim_start) {
            match rest
                .strip_prefix(['"', '<'])
                .and_then(|inner| inner.split_once(['"', '>']))
            {
                Some((name, _)) => includes
                    .names
                    .push((name.to_owned(), rest.starts_with('"'))),
                None => includes.is_computed = true,
            }
        }
    }
    includes
}
