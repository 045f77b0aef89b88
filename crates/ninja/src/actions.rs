//! Turns an edge into an action.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{Action, Command, Pool, Step, Tracking, Word};

use crate::parser::{Edge, Parsed};
use crate::paths::{inside, is_inside};
use crate::{Result, cmake, purity, shell};

/// A shell has its own version of these, or they change the shell itself.
#[rustfmt::skip]
const SHELL_WORDS: [&str; 26] = [
    "alias", "bg", "cd", "command", "echo", "eval", "exec", "exit", "export", "false", "fg", "getopts", "hash", "jobs",
    "kill", "printf", "pwd", "read", "set", "test", "time", "true", "type", "ulimit", "umask", "wait",
];

pub(crate) struct Translator<'a> {
    root: &'a str,
    search_path: Option<&'a OsStr>,
    words: HashSet<Word>,
    programs: HashMap<String, Option<Word>>,
}

impl<'a> Translator<'a> {
    pub fn new(root: &'a str, search_path: Option<&'a OsStr>) -> Self {
        Self {
            root,
            search_path,
            words: HashSet::default(),
            programs: HashMap::default(),
        }
    }

    fn word(&mut self, text: &str) -> Word {
        self.words.get(text).cloned().unwrap_or_else(|| {
            let word = Word::from(text);
            self.words.insert(word.clone());
            word
        })
    }

    fn files(&mut self, paths: &[&str]) -> Vec<Word> {
        paths
            .iter()
            .map(|path| self.word(inside(self.root, path)))
            .collect()
    }

    pub fn action<'p>(&mut self, parsed: &Parsed<'p>, edge: &Edge<'p>) -> Result<Action> {
        let mut action = Action::default();
        action.outputs = self.files(edge.outputs());
        if edge.outputs().iter().any(|path| is_inside(self.root, path)) {
            let mut seen = HashSet::default();
            action.outputs.retain(|path| seen.insert(path.as_ptr()));
        }
        (action.inputs, action.after) = (self.files(edge.inputs()), self.files(edge.order_only()));
        (action.alongside, action.origin) =
            (self.files(edge.validations()), Some(edge.origin.clone()));
        if edge.rule.is_none() {
            // Old versions of CMake make a name stand for itself.
            if let [own] = &action.outputs[..] {
                action.inputs.retain(|input| input != own);
            }
            return Ok(action);
        }

        let value = |name: &str| {
            parsed
                .value(edge, name)
                .map(|value| Some(value).filter(|value| !value.is_empty()))
        };
        if value("dyndep")?.is_some() {
            return Err(edge.error(
                "`dyndep`, which Fortran and C++ modules use, is not supported; run Ninja",
            ));
        } else if let Some(deps) = value("deps")?.filter(|deps| deps != "gcc") {
            return Err(edge.error(format!(
                "`deps = {deps}` is not supported, only `gcc`; run Ninja"
            )));
        }
        action.pool = match value("pool")?.as_deref() {
            None => None,
            Some("console") => Some(Pool::Console),
            Some(name) => {
                let depth = parsed
                    .pools
                    .get(name)
                    .ok_or_else(|| edge.error(format!("no pool `{name}` is defined")))?;
                (*depth > 0).then(|| Pool::Limited(self.word(name), *depth))
            }
        };
        let line = parsed.value(edge, "command")?;
        action.label = Word::from(value("description")?.as_ref().unwrap_or(&line).as_ref());
        action.depfile = value("depfile")?.map(|path| Word::from(&*path));
        action.response_file = value("rspfile")?
            .map(|path| {
                Ok((
                    Word::from(&*path),
                    Word::from(&*parsed.value(edge, "rspfile_content")?),
                ))
            })
            .transpose()?;
        action.steps = match shell::split(&line)
            .and_then(|commands| self.steps(&commands, action.depfile.as_deref()))
        {
            Some((steps, depfile)) => {
                action.depfile = depfile.or(action.depfile);
                steps
            }
            None => vec![Command::new(["/bin/sh", "-c", &line]).into()],
        };
        action.inherits_environment = true;
        action.cost = purity::cost(&action);
        action.tracking = match value("generator")? {
            Some(_) => Tracking::Timestamps,
            None if purity::is_pure(&action, self.root) => Tracking::Content,
            None => Tracking::Effects,
        };
        Ok(action)
    }

    /// The steps of a line, and a depfile to read in place of the edge's. `None` if it takes a shell after all.
    fn steps(
        &mut self,
        commands: &[Vec<Cow<str>>],
        depfile: Option<&str>,
    ) -> Option<(Vec<Step>, Option<Word>)> {
        let (mut steps, mut folder, mut own_depfile) = (Vec::with_capacity(1), None::<Word>, None);
        for words in commands {
            let words: Vec<&str> = words.iter().map(|word| &**word).collect();
            let of_cmake = words[1..]
                .strip_prefix(&["-E"])
                .filter(|_| words[0].rsplit('/').next() == Some("cmake"));
            match (&words[..], of_cmake.unwrap_or_default()) {
                ([":"], _) => {}
                // A relative folder depends on CDPATH, and a shell resolves `..` by the text.
                (["cd", to], _)
                    if steps.is_empty() && to.starts_with('/') && !to.contains("..") =>
                {
                    folder = Some(self.word(to))
                }
                // This only makes a depfile's paths absolute, for Ninja's sake.
                (
                    _,
                    [
                        "cmake_transform_depfile",
                        _,
                        "gccdepfile",
                        ..,
                        current,
                        from,
                        to,
                    ],
                ) if depfile == Some(to)
                    && folder.as_deref() == Some(current)
                    && matches!(steps[..], [Step::Run(_)]) =>
                {
                    own_depfile = Some(Word::from(*from));
                }
                (_, arguments) => steps.push(
                    match cmake::builtin(folder.as_deref().unwrap_or("."), arguments) {
                        Some(arguments) => Step::Builtin(arguments),
                        None => {
                            let mut command = Command::default();
                            command.arguments = [self.program(words[0])?]
                                .into_iter()
                                .chain(words[1..].iter().map(|word| self.word(word)))
                                .collect();
                            command.folder = folder.clone();
                            command.into()
                        }
                    },
                ),
            }
        }
        (!steps.is_empty()).then_some((steps, own_depfile))
    }

    /// A program's path, so that its content counts. `None` where only a shell can tell what a name means.
    fn program(&mut self, name: &str) -> Option<Word> {
        if name.contains('/') {
            return Some(self.word(name));
        }
        let find = || {
            let folders =
                std::env::split_paths(self.search_path.filter(|_| !SHELL_WORDS.contains(&name))?);
            let found = folders
                .take_while(|folder| folder.is_absolute())
                .map(|folder| folder.join(name))
                .find(|file| is_program(file))?;
            Some(found.to_str()?.into())
        };
        self.programs
            .entry(name.to_owned())
            .or_insert_with(find)
            .clone()
    }
}

#[cfg(unix)]
fn is_program(file: &Path) -> bool {
    file.metadata().is_ok_and(|metadata| {
        metadata.is_file() && std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0
    })
}

#[cfg(not(unix))]
fn is_program(file: &Path) -> bool {
    file.is_file()
}
