//! `clean` and `cleandead`. Unlike Ninja, they remove only what a build is on record as having
//! made.

use std::fs;

use foldhash::HashSet;
use llvm_components_pipeline::{Event, PastRuns};

use super::graph::{EdgeId, FileId, Graph};
use super::logs::cannot_rewrite;
use super::{Text, Tool};
use crate::logs::CommandLog;
use crate::paths::{below, canonical};
use crate::syntax::Quoting;
use crate::translate::Spellings;
use crate::{Error, ErrorKind, Result};

/// What to clean.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scope {
    All {
        generators_too: bool,
    },
    /// Some targets, and all that they are made from.
    Targets,
    Rules,
    /// The outputs that the manifest no longer names.
    Dead,
}

pub(super) struct Cleaner<'a> {
    graph: &'a Graph<'a>,
    spellings: Spellings,
    records: PastRuns,
    log: CommandLog,
    dry_run: bool,
    is_verbose: bool,
    /// The paths that have been dealt with, whether a file was there or not.
    cleaned: HashSet<String>,
    removed: usize,
}

impl<'a> Cleaner<'a> {
    pub fn new(tool: &Tool, graph: &'a mut Graph, report: &mut dyn FnMut(Event)) -> Result<Self> {
        let records = if tool.dry_run {
            PastRuns::read(graph.root)
        } else {
            PastRuns::open(graph.root, report)?
        };
        // What a missing or bad dyndep file would name stays.
        for edge in 0..graph.links.len() {
            _ = graph.load_dyndep(edge);
        }
        Ok(Self {
            spellings: Spellings::of(graph.parsed, &graph.root.to_string_lossy()),
            records,
            log: CommandLog::new(&graph.log_folder()).loaded(),
            graph,
            dry_run: tool.dry_run,
            is_verbose: tool.verbose || tool.dry_run,
            cleaned: HashSet::default(),
            removed: 0,
        })
    }

    /// Returns the number of files.
    pub fn clean(mut self, scope: Scope, names: &[String], out: &mut Text) -> Result<usize> {
        self.check_names(scope, names)?;
        write!(
            out,
            "Cleaning...{}",
            if self.is_verbose { "\n" } else { " " }
        )?;
        let result = match scope {
            Scope::All { generators_too } => self.clean_all(generators_too, out),
            Scope::Targets => self.clean_targets(names, out),
            Scope::Rules => self.clean_rules(names, out),
            Scope::Dead => self.clean_dead(out),
        };
        // A file that someone writes under such a name must not be taken for a product.
        if !self.dry_run && !self.cleaned.is_empty() {
            for path in &self.cleaned {
                self.records.forget(self.spellings.in_plan(path));
            }
            if self.log.exists() {
                let cleaned = &self.cleaned;
                let rewritten = self.log.rewrite(|output, run| {
                    if cleaned.contains(output) {
                        None
                    } else {
                        Some(run)
                    }
                });
                rewritten.map_err(cannot_rewrite)?;
            }
        }
        result?;
        writeln!(out, "{} files.", self.removed)?;
        Ok(self.removed)
    }

    /// Nothing is removed if one is unknown.
    fn check_names(&self, scope: Scope, names: &[String]) -> Result<()> {
        for name in names {
            match scope {
                Scope::Targets => _ = self.graph.target(name)?,
                Scope::Rules if !self.graph.parsed.top_rules().contains(&name.as_str()) => {
                    return Err(Error::new(
                        ErrorKind::UnknownTarget,
                        format!("unknown rule '{name}'"),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn clean_all(&mut self, generators_too: bool, out: &mut Text) -> Result<()> {
        let graph = self.graph;
        for (edge, links) in graph.links.iter().enumerate() {
            if generators_too || graph.value(edge, "generator", Quoting::None)?.is_empty() {
                self.clean_edge(edge, &links.outputs, out)?;
            }
        }
        Ok(())
    }

    fn clean_targets(&mut self, names: &[String], out: &mut Text) -> Result<()> {
        let graph = self.graph;
        let mut seen = HashSet::default();
        for name in names {
            if self.is_verbose {
                writeln!(out, "Target {}", canonical(name))?;
            }
            let mut pending = vec![graph.target(name)?];
            while let Some(file) = pending.pop() {
                if let Some(maker) = graph.files[file].maker
                    && seen.insert(file)
                {
                    self.clean_edge(maker, &[file], out)?;
                    pending.extend(graph.inputs_for(file).rev());
                }
            }
        }
        Ok(())
    }

    fn clean_rules(&mut self, rules: &[String], out: &mut Text) -> Result<()> {
        let graph = self.graph;
        for rule in rules {
            if self.is_verbose {
                writeln!(out, "Rule {rule}")?;
            }
            for (edge, links) in graph.links.iter().enumerate() {
                if graph.rule(edge) != rule {
                    continue;
                }
                for &output in &links.outputs {
                    self.clean_edge(edge, &[output], out)?;
                }
            }
        }
        Ok(())
    }

    fn clean_dead(&mut self, out: &mut Text) -> Result<()> {
        let root = &self.spellings.root;
        let mut dead = Vec::new();
        for (path, run) in self.log.runs() {
            let other_spelling = match below(root, path) {
                Some(relative) => relative.to_owned(),
                None => format!("{root}/{path}"),
            };
            let is_named = self
                .graph
                .find(path)
                .or(self.graph.find(&other_spelling))
                .is_some();
            if run.has_succeeded() && !is_named {
                dead.push(path.to_owned());
            }
        }
        for path in dead {
            self.remove(&path, out)?;
        }
        Ok(())
    }

    /// Removes some of an edge's outputs, and its depfile and response file.
    fn clean_edge(&mut self, edge: EdgeId, outputs: &[FileId], out: &mut Text) -> Result<()> {
        let graph = self.graph;
        if graph.edge(edge).is_phony() {
            return Ok(());
        }
        let first = graph.path(graph.links[edge].outputs[0]);
        let mut has_started = self.records.has_started(self.spellings.in_plan(first));
        for &output in outputs {
            let path = graph.path(output);
            let is_in_log = self
                .log
                .last_run(path)
                .is_some_and(|run| run.has_succeeded());
            if is_in_log || self.records.has_made(self.spellings.in_plan(path)) {
                has_started = true;
                self.remove(path, out)?;
            }
        }
        for variable in ["depfile", "rspfile"] {
            let path = graph.value(edge, variable, Quoting::None)?;
            if has_started && !path.is_empty() {
                self.remove(&path, out)?;
            }
        }
        Ok(())
    }

    fn remove(&mut self, path: &str, out: &mut Text) -> Result<()> {
        if self.cleaned.contains(path) {
            return Ok(());
        }
        let place = self.graph.root.join(path);
        let is_removed = match place.symlink_metadata() {
            // A folder goes only if it is empty, and a device such as `/dev/null` never.
            Ok(metadata) if metadata.is_dir() => self.dry_run || fs::remove_dir(&place).is_ok(),
            Ok(metadata) if metadata.is_file() || metadata.is_symlink() => {
                if !self.dry_run {
                    fs::remove_file(&place)
                        .map_err(|cause| Error::io(format!("cannot remove {path}"), cause))?;
                }
                true
            }
            _ => false,
        };
        self.cleaned.insert(path.to_owned());
        if is_removed {
            self.removed += 1;
            if self.is_verbose {
                writeln!(out, "Remove {path}")?;
            }
        }
        Ok(())
    }
}
