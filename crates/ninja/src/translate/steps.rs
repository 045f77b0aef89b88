//! Turns a command line into steps that need no shell, where those do exactly what `sh -c` would.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use llvm_components_compiler::is_launch;
use llvm_components_pipeline::{Command, Invocation, Step, Word};

use super::interner::Interner;
use super::shell::{self, Words};
use crate::cmake_steps::words_of_step;
use crate::paths::below;

/// The depfile that a command writes itself.
pub(super) struct OwnDepfile {
    pub path: Word,
    /// Where CMake takes its relative paths to start.
    pub folder: Word,
}

pub(super) struct StepTranslator<'a> {
    root: &'a str,
    search_path: Option<&'a OsStr>,
    /// Whether each program of CMake's name so far is a binary.
    is_binary: HashMap<String, bool>,
    /// The files that were looked at to tell that.
    pub consulted: Vec<PathBuf>,
}

impl<'a> StepTranslator<'a> {
    pub fn new(root: &'a str, search_path: Option<&'a OsStr>) -> Self {
        Self {
            root,
            search_path,
            is_binary: HashMap::default(),
            consulted: Vec::new(),
        }
    }

    /// `depfile` is the edge's. The command's own is returned if CMake's step that converts it was
    /// left out.
    pub fn translate(
        &mut self,
        line: &Word,
        depfile: Option<&str>,
        words: &mut Interner,
    ) -> (Vec<Step>, Option<OwnDepfile>) {
        let mut line = line.clone();
        let mut own_depfile = None;
        if let Some((before, own)) = self.without_conversion(&line, depfile, words) {
            line = before;
            own_depfile = Some(own);
        }
        let commands = shell::split(&line);
        let plain = commands.and_then(|commands| self.without_shell(&commands, words));
        let steps = plain.unwrap_or_else(|| {
            let arguments = [words.get("/bin/sh"), words.get("-c"), line.clone()];
            vec![Command::new(arguments).into()]
        });
        (steps, own_depfile)
    }

    /// What comes before a last command that converts a depfile into the edge's. That command only
    /// respells the paths for Ninja's sake, so the executor can read the original instead. Its
    /// arguments have a hash of the build folder's path, which no other folder would share.
    fn without_conversion(
        &mut self,
        line: &str,
        depfile: Option<&str>,
        interner: &mut Interner,
    ) -> Option<(Word, OwnDepfile)> {
        // Nearly every line has none, and this is quick to tell.
        let depfile = depfile.filter(|path| path.contains("CMakeFiles/d/"))?;
        let (before, last) = line.rsplit_once(" && ")?;
        let commands = shell::split(last)?;
        let [words] = &commands[..] else {
            return None;
        };
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        let [
            program,
            "-E",
            "cmake_transform_depfile",
            _,
            "gccdepfile",
            ..,
            folder,
            from,
            to,
        ] = words[..]
        else {
            return None;
        };
        // CMake 4 spells the edge's depfile from the root.
        let is_edges = depfile == to || Some(depfile) == below(self.root, to);
        if !is_edges || !from.starts_with('/') || !self.is_cmake(program) {
            return None;
        }
        let own = OwnDepfile {
            path: interner.get(from),
            folder: interner.get(folder),
        };
        Some((before.into(), own))
    }

    /// `None` if the line takes a shell after all.
    fn without_shell(&mut self, commands: &[Words], interner: &mut Interner) -> Option<Vec<Step>> {
        let mut steps = Vec::with_capacity(1);
        let mut folder: Option<Word> = None;
        for words in commands {
            let words: Vec<&str> = words.iter().map(|word| &**word).collect();
            match words[..] {
                [":"] => continue,
                // A relative folder depends on CDPATH, and a shell resolves `..` by the text.
                ["cd", to] if to.starts_with('/') && !to.contains("..") => {
                    if folder.is_some() || !steps.is_empty() {
                        return None;
                    }
                    folder = Some(interner.get(to));
                    continue;
                }
                _ => {}
            }
            if let [program, "-E", ref arguments @ ..] = words[..]
                && self.is_cmake(program)
                && let Some(step) = words_of_step(folder.as_deref().unwrap_or("."), arguments)
            {
                steps.push(Step::Builtin(step));
                continue;
            }
            let is_bare = !words[0].contains('/');
            if is_bare && (self.search_path.is_none() || shell::is_shells_own(words[0])) {
                return None;
            }
            let mut command = Command::new(words.iter().map(|word| interner.get(word)));
            command.folder = folder.clone();
            command.is_launcher = is_launch(&words);
            steps.push(command.into());
        }
        if steps.is_empty() {
            return None;
        }
        Some(steps)
    }

    /// A script or a missing program under CMake's name must run, or fail, as it is.
    fn is_cmake(&mut self, program: &str) -> bool {
        let is_absolute = program.starts_with('/') && program.ends_with("/cmake");
        let is_on_path = program == "cmake" && self.search_path.is_some();
        if !is_absolute && !is_on_path {
            return false;
        }
        if let Some(&answer) = self.is_binary.get(program) {
            return answer;
        }
        let mut invocation = Invocation::new([program], self.root);
        invocation.search_path = self.search_path;
        let file = Path::new(self.root).join(invocation.program());
        let answer = is_binary_file(&file);
        // A program of this name may yet appear in an earlier folder.
        if is_on_path {
            for folder in self.search_path.iter().flat_map(std::env::split_paths) {
                self.consulted.push(folder.join(program));
            }
        }
        self.consulted.push(file);
        self.is_binary.insert(program.to_owned(), answer);
        answer
    }
}

fn is_binary_file(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    // Every format of executable has a NUL near its start.
    let mut start = [0; 16];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start.contains(&0)
}
