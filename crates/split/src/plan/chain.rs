//! Recognises an `opt` at a standard level, and the runs of `llvm-link` that lead to it.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::{Action, Command, Plan, Pool, Step, Tracking, Word};
use llvm_components_support::{clean_path, with_forward_slashes};

use crate::layout::file_name_of;
use crate::obstacle::Obstacle;

const LEVELS: [&str; 5] = ["O1", "O2", "O3", "Os", "Oz"];

const MODULE_ENDINGS: [&str; 4] = [".bc", ".ll", ".o", ".obj"];

/// A link that lies deeper than this counts as an input.
const MAX_DEPTH: usize = 32;

pub(super) struct Chain {
    /// The position of the `opt` in the plan.
    pub opt: usize,
    pub opt_program: Word,
    /// Its one flag.
    pub level: Word,
    pub output: Word,
    /// Each comes after those whose outputs it takes.
    pub links: Vec<Link>,
    /// The files that go into the links, and that none of them makes.
    pub inputs: Vec<Word>,
}

pub(super) struct Link {
    /// Its position in the plan.
    pub action: usize,
    pub program: Word,
    pub flags: Vec<Word>,
    pub operands: Vec<Operand>,
    pub output: Word,
}

pub(super) struct Operand {
    pub file: Word,
    pub is_override: bool,
}

pub(super) struct Finder<'a> {
    pub plan: &'a Plan,
    pub producers: HashMap<&'a str, usize>,
}

/// Whether some command runs `opt`, or is a shell's line that may.
pub(super) fn runs_opt(action: &Action) -> bool {
    action
        .commands()
        .any(|command| match &command.arguments[..] {
            [_, flag, line] if &**flag == "-c" => {
                let mut words = line.split([' ', '"', '\'']);
                words.any(|word| is_named(word, "opt"))
            }
            _ => command.programs().any(|program| is_named(program, "opt")),
        })
}

/// A version may follow the name.
fn is_named(program: &str, name: &str) -> bool {
    let own = file_name_of(program).trim_end_matches(".exe");
    own.strip_prefix(name).is_some_and(|rest| {
        rest.is_empty()
            || rest
                .strip_prefix('-')
                .is_some_and(|version| version.parse::<u32>().is_ok())
    })
}

/// LLVM's tools take each flag with one dash or two.
fn flag_in(word: &str) -> Option<&str> {
    let flag = word.strip_prefix('-')?;
    Some(flag.strip_prefix('-').unwrap_or(flag))
}

fn is_level(flag: &str) -> bool {
    let pipeline = flag
        .strip_prefix("passes=default<")
        .and_then(|rest| rest.strip_suffix('>'));
    LEVELS.contains(&pipeline.unwrap_or(flag))
}

fn cleaned(path: PathBuf) -> String {
    clean_path(&with_forward_slashes(&path))
}

/// One command, with what is needed to find its files in the plan.
struct Call<'a> {
    command: &'a Command,
    folder: PathBuf,
    /// Its arguments, with those of any response file.
    words: Vec<String>,
    inputs: HashMap<String, &'a Word>,
    outputs: HashMap<String, &'a Word>,
}

impl<'a> Call<'a> {
    fn of(action: &'a Action, root: &Path, name: &str) -> Result<Self, Obstacle> {
        let command = match &action.steps[..] {
            [Step::Run(command)]
                if command.stdout.is_none()
                    && command
                        .arguments
                        .first()
                        .is_some_and(|program| is_named(program, name)) =>
            {
                command
            }
            _ => return Err(Obstacle(format!("its command is not {name} alone"))),
        };
        if action.dyndep.is_some()
            || action.depfile.is_some()
            || action.pool == Some(Pool::Console)
            || action.tracking == Tracking::Timestamps
        {
            return Err(Obstacle(format!("its {name} is no plain command")));
        }
        let folder = root.join(command.folder.as_deref().unwrap_or_default());
        let mut words = Vec::new();
        for word in &command.arguments[1..] {
            let Some(file) = word.strip_prefix('@') else {
                words.push(word.to_string());
                continue;
            };
            let mut content = None;
            if let Some((path, text)) = &action.response_file
                && cleaned(root.join(&**path)) == cleaned(folder.join(file))
                // A shell and LLVM differ only on backslashes, and on what starts a comment.
                && !text.contains(['\\', '#'])
            {
                content = shlex::split(text);
            }
            words.extend(content.ok_or_else(|| Obstacle(format!("its {name} reads {word}")))?);
        }
        let by_path = |files: &'a [Word]| {
            files
                .iter()
                .map(|file| (cleaned(root.join(&**file)), file))
                .collect()
        };
        Ok(Self {
            command,
            folder,
            words,
            inputs: by_path(&action.inputs),
            outputs: by_path(&action.outputs),
        })
    }

    /// Its program, as seen from the root.
    fn program(&self) -> Word {
        let program = &self.command.arguments[0];
        match &self.command.folder {
            Some(folder) if file_name_of(program) != &**program => Path::new(&**folder)
                .join(&**program)
                .to_string_lossy()
                .into(),
            _ => program.clone(),
        }
    }

    fn input(&self, word: &str) -> Result<Word, Obstacle> {
        let file = self.inputs.get(&cleaned(self.folder.join(word)));
        file.copied()
            .cloned()
            .ok_or_else(|| Obstacle(format!("{word} is not declared as an input")))
    }

    /// The plan's name for what follows `-o`.
    fn output(&self, word: Option<&str>) -> Result<Word, Obstacle> {
        let file = word.and_then(|word| self.outputs.get(&cleaned(self.folder.join(word))));
        file.copied()
            .cloned()
            .ok_or_else(|| Obstacle::new("its output is not named with -o"))
    }
}

impl<'a> Finder<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut producers = HashMap::default();
        for (position, action) in plan.actions.iter().enumerate() {
            producers.extend(action.outputs.iter().map(|output| (&**output, position)));
        }
        Self { plan, producers }
    }

    /// For an action that [runs `opt`](runs_opt).
    pub fn chain_of(&self, opt: usize) -> Result<Chain, Obstacle> {
        let call = Call::of(&self.plan.actions[opt], &self.plan.root, "opt")?;
        let (mut levels, mut files, mut output) = (Vec::new(), Vec::new(), None);
        let mut words = call.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match flag_in(word) {
                None => files.push(call.input(word)?),
                Some("o") => output = words.next(),
                Some("f") => {}
                Some("passes") => {
                    levels.push(format!("-passes={}", words.next().unwrap_or_default()))
                }
                Some(flag) if flag.starts_with("o=") => output = Some(&flag[2..]),
                Some(_) => levels.push(word.to_owned()),
            }
        }
        if let Some(other) = levels
            .iter()
            .find(|word| !flag_in(word).is_some_and(is_level))
        {
            return Err(Obstacle(format!(
                "`{other}` is not a standard level such as -O3"
            )));
        }
        let ([level], [file]) = (&levels[..], &files[..]) else {
            return Err(Obstacle::new("opt does not have one level and one input"));
        };
        let mut chain = Chain {
            opt,
            opt_program: call.program(),
            level: level.as_str().into(),
            output: call.output(output)?,
            links: Vec::new(),
            inputs: Vec::new(),
        };
        let link = self
            .link_of(file)
            .map_err(|Obstacle(reason)| Obstacle(format!("of {file}: {reason}")))?;
        self.add_link(link, &mut chain, &mut HashSet::default(), 0)?;
        Ok(chain)
    }

    fn add_link(
        &self,
        link: Link,
        chain: &mut Chain,
        seen: &mut HashSet<Word>,
        depth: usize,
    ) -> Result<(), Obstacle> {
        for Operand { file, .. } in &link.operands {
            if !seen.insert(file.clone()) {
                return Err(Obstacle(format!("{file} is linked twice")));
            }
            match self.link_of(file) {
                Ok(inner) if depth < MAX_DEPTH => self.add_link(inner, chain, seen, depth + 1)?,
                // llvm-link knows an archive by its content, which may not be there yet.
                _ if !MODULE_ENDINGS.iter().any(|ending| file.ends_with(ending)) => {
                    return Err(Obstacle(format!("{file} may be an archive")));
                }
                // Whatever else makes the file, it is an input like any other.
                _ => chain.inputs.push(file.clone()),
            }
        }
        chain.links.push(link);
        Ok(())
    }

    fn link_of(&self, file: &Word) -> Result<Link, Obstacle> {
        let producer = self.producers.get(&**file);
        let action = *producer.ok_or_else(|| Obstacle::new("no llvm-link makes it"))?;
        let call = Call::of(&self.plan.actions[action], &self.plan.root, "llvm-link")?;
        let (mut flags, mut operands, mut output) = (Vec::new(), Vec::new(), None);
        let mut add = |word: &str, is_override| {
            call.input(word)
                .map(|file| operands.push(Operand { file, is_override }))
        };
        let mut words = call.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match flag_in(word).map(|flag| flag.split_once('=').unwrap_or((flag, ""))) {
                None => add(word, false)?,
                Some(("o", "")) => output = words.next(),
                Some(("o", value)) => output = Some(value),
                Some(("override", "")) => add(words.next().unwrap_or_default(), true)?,
                Some(("override", value)) => add(value, true)?,
                Some(("internalize" | "only-needed" | "suppress-warnings", "")) => {
                    flags.push(word.into())
                }
                Some(("f" | "S", "")) => {}
                Some(_) => return Err(Obstacle(format!("its llvm-link has the flag `{word}`"))),
            }
        }
        if call.output(output)? != *file || operands.is_empty() {
            return Err(Obstacle::new("it is not what its llvm-link links"));
        }
        Ok(Link {
            action,
            program: call.program(),
            flags,
            operands,
            output: file.clone(),
        })
    }
}
