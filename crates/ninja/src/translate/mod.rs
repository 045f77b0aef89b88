//! Turns a manifest's edges into actions.
//!
//! The modules here only ever recognise. What they do not know goes to the shell.

mod programs;
mod shell;
mod spellings;
mod statement;
mod steps;

use std::ffi::OsStr;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use llvm_components_compiler::{Tool, expected_time};
use llvm_components_pipeline::{Action, DepfilePaths, Pool, Restat, Tracking, Trust, Word};

use crate::syntax::{Edge, Parsed, Quoting};
use crate::{Error, Result};
pub(crate) use spellings::Spellings;
pub(crate) use statement::Statement;
use steps::StepMaker;
pub(crate) use steps::changed_by;

/// What an English `cl.exe` and clang-cl print before each header.
const MSVC_PREFIX: &str = "Note: including file: ";

/// Keeps one copy of each word, since thousands of actions share most of theirs.
#[derive(Default)]
struct Interner(HashSet<Word>);

impl Interner {
    fn get(&mut self, text: &str) -> Word {
        if let Some(word) = self.0.get(text) {
            return word.clone();
        }
        let word = Word::from(text);
        self.0.insert(word.clone());
        word
    }
}

/// What a manifest's edges come to.
#[derive(Default)]
pub(crate) struct Translation {
    pub actions: Vec<Action>,
    /// One for each action.
    pub statements: Vec<Statement>,
    /// The files apart from the manifest's own that the actions were made from.
    pub consulted: Vec<PathBuf>,
    /// The first `phony` statement that names its output as an input, by its index.
    pub phony_cycle: Option<usize>,
}

pub(crate) fn translate(
    mut edges: Vec<Edge>,
    parsed: &Parsed,
    spellings: &Spellings,
    search_path: Option<&OsStr>,
) -> Result<Translation> {
    let words = HashSet::with_capacity_and_hasher(2 * edges.len(), Default::default());
    let mut translator = Translator {
        parsed,
        spellings,
        words: Interner(words),
        step_maker: StepMaker::new(&spellings.root, search_path),
        tools: HashMap::default(),
        result: Translation::default(),
    };
    translator.result.actions.reserve(edges.len());
    translator.result.statements.reserve(edges.len());
    // The edges give back their memory as the actions take theirs.
    edges.reverse();
    while let Some(edge) = edges.pop() {
        translator.add(&edge)?;
        if edges.len() < edges.capacity() / 2 {
            edges.shrink_to_fit();
        }
    }
    translator.result.consulted = translator.step_maker.programs.consulted;
    Ok(translator.result)
}

struct Translator<'a> {
    parsed: &'a Parsed<'a>,
    spellings: &'a Spellings,
    words: Interner,
    step_maker: StepMaker<'a>,
    /// The kind of each program so far.
    tools: HashMap<Word, Option<Tool>>,
    result: Translation,
}

impl Translator<'_> {
    fn add(&mut self, edge: &Edge) -> Result<()> {
        let parsed = self.parsed;
        let mut action = Action::default();
        let mut statement = Statement::default();
        action.origin = Some(edge.origin.clone());
        action.outputs = self.files(parsed.outputs(edge));
        action.inputs = self.files(parsed.inputs(edge));
        action.order_only = self.files(parsed.order_only(edge));
        action.validations = self.files(parsed.validations(edge));
        drop_second_spellings(&mut action.outputs, parsed.outputs(edge), &mut statement);
        if let Some(path) = parsed.dyndep(edge)? {
            action.dyndep = Some(self.words.get(self.spellings.in_plan(&path)));
        }
        if !edge.is_phony() {
            self.add_command(edge, &mut action, &mut statement)?;
        } else if let [own] = &action.outputs[..]
            && (action.inputs.contains(own) || action.order_only.contains(own))
        {
            // Old versions of CMake make a name stand for itself.
            action.inputs.retain(|input| input != own);
            action.order_only.retain(|input| input != own);
            self.result
                .phony_cycle
                .get_or_insert(self.result.actions.len());
        }
        self.result.actions.push(action);
        self.result.statements.push(statement);
        Ok(())
    }

    fn files(&mut self, paths: &[&str]) -> Vec<Word> {
        let spelt = paths.iter().map(|path| self.spellings.in_plan(path));
        spelt.map(|path| self.words.get(path)).collect()
    }

    fn add_command(
        &mut self,
        edge: &Edge,
        action: &mut Action,
        statement: &mut Statement,
    ) -> Result<()> {
        let parsed = self.parsed;
        let text = |name: &str| parsed.value(edge, name, Quoting::ForShell);
        let path = |name: &str| parsed.value(edge, name, Quoting::None);
        let deps = text("deps")?;
        check_deps(&deps).map_err(|error| error.at(&edge.origin))?;

        let line = Word::from(text("command")?);
        statement.command = Some(line.clone());
        let description = text("description")?;
        action.label = match description.as_str() {
            "" => line.clone(),
            description => description.into(),
        };
        action.pool = match edge.pool {
            Some(("console", _)) => Some(Pool::Console),
            Some((name, depth @ 1..)) => Some(Pool::Limited(self.words.get(name), depth)),
            _ => None,
        };
        let response_file = path("rspfile")?;
        if !response_file.is_empty() {
            action.response_file = Some((response_file.into(), text("rspfile_content")?.into()));
        }

        let mut depfile = path("depfile")?;
        if deps == "msvc" {
            let prefix = text("msvc_deps_prefix")?;
            action.header_prefix = Some(self.words.get(if prefix.is_empty() {
                MSVC_PREFIX
            } else {
                &prefix
            }));
            depfile = own_depfile_for(&action.outputs[0]);
        }
        if !depfile.is_empty() {
            action.depfile = Some(self.words.get(&depfile));
            action.depfile_paths = DepfilePaths::FromRoot;
            // With `deps`, Ninja takes a missing depfile for an empty list.
            action.requires_depfile = deps.is_empty();
            statement.has_deps = !deps.is_empty();
        }
        let depfile = action.depfile.as_deref();
        let steps = self.step_maker.steps(&line, depfile, &mut self.words);
        action.steps = steps.steps;
        if let Some(own) = steps.own_depfile {
            statement
                .differences
                .get_or_insert_default()
                .unconverted_depfile = action.depfile.take();
            action.depfile = Some(own.path);
            action.depfile_paths = DepfilePaths::FromFolder(own.folder);
        }
        action.inherits_environment = true;
        action.trust = Trust::Observed;
        action.cost = expected_time(action, |command| {
            let program = command.programs().last()?;
            *self
                .tools
                .entry(program.clone())
                .or_insert_with(|| Tool::of(program))
        });

        action.restat = match text("restat")?.as_str() {
            "" => Restat::Off,
            _ => Restat::On,
        };
        action.tracking = match text("generator")?.as_str() {
            "" => Tracking::Effects,
            _ => Tracking::Timestamps,
        };
        Ok(())
    }
}

/// Keeps one of an output's two spellings. An output that is written twice in the same way stays
/// twice, and is refused later.
fn drop_second_spellings(outputs: &mut Vec<Word>, written: &[&str], statement: &mut Statement) {
    let mut pairs = outputs.iter().zip(written);
    if pairs.all(|(output, written)| output.len() == written.len()) {
        return;
    }
    let mut seen = HashSet::default();
    outputs.retain(|output| seen.insert(output.clone()));
    let written = written.iter().map(|&path| path.into()).collect();
    statement.differences.get_or_insert_default().outputs = Some(written);
}

/// Where the executor writes the headers that a command has printed. No name is too long this way.
fn own_depfile_for(output: &str) -> String {
    let digest = llvm_components_pipeline::FileDigest::digest_of(output.as_bytes());
    format!(
        ".llvm-components/headers/{:032x}.d",
        u128::from_le_bytes(digest)
    )
}

fn check_deps(deps: &str) -> Result<()> {
    match deps {
        "" | "gcc" | "msvc" => Ok(()),
        _ => Err(Error::invalid(format!(
            "`deps = {deps}` means nothing; write `gcc` or `msvc`"
        ))),
    }
}
