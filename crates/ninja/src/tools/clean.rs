//! `clean` and `cleandead`. Unlike Ninja, they remove only what a build is on record as having
//! made.

use std::fs;

use foldhash::HashSet;
use llvm_components_pipeline::PastRuns;
use llvm_components_split::{remove_all_pieces, remove_pieces_of};

use super::context::{Context, cannot_rewrite};
use super::manifest_graph::{EdgeId, FileId, Graph};
use crate::logs::BuildLog;
use crate::paths::{below, canonical};
use crate::syntax::Quoting;
use crate::translate::Spellings;
use crate::{Error, ErrorKind, Result};

/// What to clean.
#[derive(Clone, Copy)]
enum Selection {
    All,
    /// Some targets, and all that they are made from.
    Targets,
    Rules,
    /// The outputs that the manifest no longer names.
    Dead,
}

pub(super) fn clean(context: &mut Context) -> Result<()> {
    if context.has_flag('r') {
        context.require_names("expected a rule to clean")?;
        run(Selection::Rules, context)
    } else if context.names().is_empty() {
        run(Selection::All, context)
    } else {
        run(Selection::Targets, context)
    }
}

pub(super) fn cleandead(context: &mut Context) -> Result<()> {
    run(Selection::Dead, context)
}

fn run(selection: Selection, context: &mut Context) -> Result<()> {
    let mut graph = context.read_graph()?;
    let past_runs = if context.dry_run {
        PastRuns::read(graph.root)
    } else {
        PastRuns::open(graph.root, context.report)?
    };
    // What a missing or bad dyndep file would name stays.
    for edge in 0..graph.edges.len() {
        _ = graph.load_dyndep(edge);
    }
    check_names(&graph, selection, context.names())?;
    let is_verbose = context.verbose || context.dry_run;
    let separator = if is_verbose { "\n" } else { " " };
    write!(context, "Cleaning...{separator}")?;

    let mut cleaner = Cleaner {
        graph: &graph,
        spellings: Spellings::of(&graph.parsed, &graph.root.to_string_lossy()),
        past_runs,
        log: BuildLog::new(&graph.log_folder()).loaded(),
        is_verbose,
        cleaned: HashSet::default(),
    };
    let result = match selection {
        Selection::All => cleaner.clean_all(context),
        Selection::Targets => cleaner.clean_targets(context),
        Selection::Rules => cleaner.clean_rules(context),
        Selection::Dead => cleaner.clean_dead(context),
    };
    if !context.dry_run {
        cleaner.forget_cleaned()?;
    }
    result?;
    let removed = context.summary.removed;
    writeln!(context, "{removed} files.")
}

/// Nothing is removed if one is unknown.
fn check_names(graph: &Graph, selection: Selection, names: &[String]) -> Result<()> {
    for name in names {
        match selection {
            Selection::Targets => _ = graph.target(name)?,
            Selection::Rules if !graph.parsed.top_rules().contains(&name.as_str()) => {
                let problem = format!("unknown rule '{name}'");
                return Err(Error::new(ErrorKind::UnknownTarget, problem));
            }
            _ => {}
        }
    }
    Ok(())
}

fn cannot_remove_pieces(cause: std::io::Error) -> Error {
    Error::io("cannot remove the pieces of --split-opt", cause)
}

struct Cleaner<'a> {
    graph: &'a Graph<'a>,
    spellings: Spellings,
    past_runs: PastRuns,
    log: BuildLog,
    is_verbose: bool,
    /// The paths that have been dealt with, whether a file was there or not.
    cleaned: HashSet<String>,
}

impl Cleaner<'_> {
    /// A file that someone later writes under a cleaned name must not be taken for an output.
    fn forget_cleaned(&mut self) -> Result<()> {
        for path in &self.cleaned {
            self.past_runs.forget(self.spellings.in_plan(path));
        }
        if self.cleaned.is_empty() || !self.log.exists() {
            return Ok(());
        }
        let rewritten = self.log.rewrite(|output, _| !self.cleaned.contains(output));
        rewritten.map_err(cannot_rewrite)
    }

    fn clean_all(&mut self, context: &mut Context) -> Result<()> {
        let generators_too = context.has_flag('g');
        let graph = self.graph;
        for (edge, files) in graph.edges.iter().enumerate() {
            if generators_too || graph.value(edge, "generator", Quoting::None)?.is_empty() {
                self.clean_edge(edge, &files.outputs, context)?;
            }
        }
        if !context.dry_run {
            remove_all_pieces(graph.root).map_err(cannot_remove_pieces)?;
        }
        Ok(())
    }

    fn clean_targets(&mut self, context: &mut Context) -> Result<()> {
        let graph = self.graph;
        let mut seen = HashSet::default();
        for name in context.names() {
            if self.is_verbose {
                writeln!(context, "Target {}", canonical(name))?;
            }
            let mut pending = vec![graph.target(name)?];
            while let Some(file) = pending.pop() {
                if let Some(producer) = graph.files[file].producer
                    && seen.insert(file)
                {
                    self.clean_edge(producer, &[file], context)?;
                    pending.extend(graph.inputs_for(file).rev());
                }
            }
        }
        Ok(())
    }

    fn clean_rules(&mut self, context: &mut Context) -> Result<()> {
        let graph = self.graph;
        for rule in context.names() {
            if self.is_verbose {
                writeln!(context, "Rule {rule}")?;
            }
            for (edge, files) in graph.edges.iter().enumerate() {
                if graph.rule(edge) != rule {
                    continue;
                }
                for &output in &files.outputs {
                    self.clean_edge(edge, &[output], context)?;
                }
            }
        }
        Ok(())
    }

    fn clean_dead(&mut self, context: &mut Context) -> Result<()> {
        let root = &self.spellings.root;
        let mut dead = Vec::new();
        for (path, run) in self.log.runs() {
            let other_spelling = match below(root, path) {
                Some(relative) => relative.to_owned(),
                None => format!("{root}/{path}"),
            };
            let is_named = |path: &str| self.graph.find(path).is_some();
            if run.has_succeeded() && !is_named(path) && !is_named(&other_spelling) {
                dead.push(path.to_owned());
            }
        }
        for path in dead {
            self.remove(&path, context)?;
        }
        Ok(())
    }

    /// Removes some of an edge's outputs, and its depfile and response file.
    fn clean_edge(
        &mut self,
        edge: EdgeId,
        outputs: &[FileId],
        context: &mut Context,
    ) -> Result<()> {
        let graph = self.graph;
        if graph.is_phony(edge) {
            return Ok(());
        }
        let first = graph.path(graph.edges[edge].outputs[0]);
        let mut has_started = self.past_runs.has_started(self.spellings.in_plan(first));
        for &output in outputs {
            let path = graph.path(output);
            let last_run = self.log.last_run(path);
            let is_in_log = last_run.is_some_and(|run| run.has_succeeded());
            if is_in_log || self.past_runs.has_made(self.spellings.in_plan(path)) {
                has_started = true;
                self.remove(path, context)?;
            }
        }
        for variable in ["depfile", "rspfile"] {
            let path = graph.value(edge, variable, Quoting::None)?;
            if has_started && !path.is_empty() {
                self.remove(&path, context)?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, path: &str, context: &mut Context) -> Result<()> {
        if self.cleaned.contains(path) {
            return Ok(());
        }
        let file = self.graph.root.join(path);
        let is_removed = match file.symlink_metadata() {
            // A folder goes only if it is empty, and a device such as `/dev/null` never.
            Ok(metadata) if metadata.is_dir() => context.dry_run || fs::remove_dir(&file).is_ok(),
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => {
                if !context.dry_run {
                    fs::remove_file(&file)
                        .map_err(|cause| Error::io(format!("cannot remove {path}"), cause))?;
                }
                true
            }
            _ => false,
        };
        if !context.dry_run {
            remove_pieces_of(self.graph.root, self.spellings.in_plan(path))
                .map_err(cannot_remove_pieces)?;
        }
        self.cleaned.insert(path.to_owned());
        if is_removed {
            context.summary.removed += 1;
            if self.is_verbose {
                writeln!(context, "Remove {path}")?;
            }
        }
        Ok(())
    }
}
