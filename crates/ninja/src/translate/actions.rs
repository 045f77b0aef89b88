//! Turns each edge into an action: its files, pool, depfile and the like.

use std::ffi::OsStr;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use llvm_components_compiler::{KnownProgram, expected_time};
use llvm_components_pipeline::{
    Action, DepfilePaths, FileDigest, Pool, Restat, Tracking, Trust, Word,
};

use super::interner::Interner;
use super::spellings::Spellings;
use super::statement::Statement;
use super::steps::StepTranslator;
use crate::syntax::{Edge, Parsed, Quoting};
use crate::{Error, Result};

/// What an English `cl.exe` and clang-cl print before each header.
const MSVC_PREFIX: &str = "Note: including file: ";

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
        steps: StepTranslator::new(&spellings.root, search_path),
        programs: HashMap::default(),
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
    translator.result.consulted = translator.steps.consulted;
    Ok(translator.result)
}

struct Translator<'a> {
    parsed: &'a Parsed<'a>,
    spellings: &'a Spellings,
    words: Interner,
    steps: StepTranslator<'a>,
    /// The kind of each program so far.
    programs: HashMap<Word, Option<KnownProgram>>,
    result: Translation,
}

impl Translator<'_> {
    fn add(&mut self, edge: &Edge) -> Result<()> {
        let parsed = self.parsed;
        let mut action = Action::default();
        let mut statement = Statement::default();
        action.origin = Some(edge.location.clone());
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
            let index = self.result.actions.len();
            self.result.phony_cycle.get_or_insert(index);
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
        if !["", "gcc", "msvc"].contains(&deps.as_str()) {
            let problem = format!("`deps = {deps}` means nothing; write `gcc` or `msvc`");
            return Err(Error::invalid(problem).at(&edge.location));
        }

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
            let prefix = if prefix.is_empty() {
                MSVC_PREFIX
            } else {
                &prefix
            };
            action.header_prefix = Some(self.words.get(prefix));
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
        let (steps, own_depfile) = self.steps.translate(&line, depfile, &mut self.words);
        action.steps = steps;
        if let Some(own) = own_depfile {
            let differences = statement.differences.get_or_insert_default();
            differences.unconverted_depfile = action.depfile.take();
            action.depfile = Some(own.path);
            action.depfile_paths = DepfilePaths::FromFolder(own.folder);
        }
        action.inherits_environment = true;
        action.trust = Trust::Observed;
        action.cost = expected_time(action, |command| {
            let program = command.programs().last()?;
            let known = self.programs.entry(program.clone());
            *known.or_insert_with(|| KnownProgram::of(program))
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
    let digest = u128::from_le_bytes(FileDigest::digest_of(output.as_bytes()));
    format!(".llvm-components/headers/{digest:032x}.d")
}
