//! The main job: `llvm-components --libs x86 nvptx`.

use std::mem::ManuallyDrop;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Args};
use llvm_components_resolver::{LinkLine, Llvm};
use serde::Serialize;
use serde_json::{Map, Value};

use super::facts::{Answer, FACTS, Fact, LIBRARY_LINES, OWN_FACTS, OfLine, OfLlvm, Subject};
use super::selection::{WhatToLink, note_gaps, note_system_gaps};
use super::which::{LlvmJson, Which};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    format: Format,
    /// Put a word in double quotes if a shell would split or expand it
    #[arg(long)]
    quote_paths: bool,
    #[command(flatten)]
    selection: WhatToLink,
    /// Give the named libraries alone, installed or not, without what they depend on
    #[arg(long)]
    no_deps: bool,
    #[command(flatten)]
    which: Which,
}

#[derive(Serialize)]
struct QueryJson<'a> {
    llvm: LlvmJson<'a>,
    /// Each key is a flag, with `_` for `-`.
    #[serde(flatten)]
    facts: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Vec<SkippedJson<'a>>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
}

#[derive(Serialize)]
struct SkippedJson<'a> {
    name: &'a str,
    reason: &'a str,
}

/// A flag for each fact whose name is wanted.
pub fn flags(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Arg> {
    let facts = FACTS.iter().chain(&OWN_FACTS);
    facts.filter(move |fact| is_wanted(fact.flag)).map(|fact| {
        Arg::new(fact.flag)
            .long(fact.flag)
            .help(fact.help)
            .action(ArgAction::SetTrue)
            .help_heading("Queries")
    })
}

impl Query {
    pub fn run(&self, matches: &ArgMatches) -> Result<()> {
        let mut facts = asked_in(matches);
        self.check_components_are_used(&facts)?;
        // The process is about to end, and freeing the graph would be a twentieth of its work.
        let llvm = ManuallyDrop::new(self.open_for(&facts)?);
        if facts
            .iter()
            .any(|fact| fact.subject == Subject::Llvm(OfLlvm::CmakeDir))
            && !llvm.installation()?.has_cmake_files()
        {
            output::warning(
                "this LLVM has no CMake files, so `find_package` will find nothing in that folder; \
                 give CMake the output of `llvm-components cmake` instead",
            );
        }
        if facts.is_empty() {
            facts.extend(&FACTS);
            if llvm.c_runtime().is_some() {
                facts.extend(
                    OWN_FACTS
                        .iter()
                        .find(|fact| fact.subject == Subject::Llvm(OfLlvm::CRuntime)),
                );
            }
            facts.retain(|fact| !(fact.has_paths() && llvm.is_catalog()));
        }

        let mut request = self.selection.request()?;
        if self.no_deps {
            request = request.without_dependencies();
        }
        let mut line = None;
        if facts.iter().any(|fact| fact.needs_line()) {
            let linked = llvm.link(&request);
            line = Some(linked.inspect_err(|error| self.which.note_others_with(error, &request))?);
        }
        let mut answers = Vec::new();
        for fact in facts {
            match (fact.subject, &line) {
                (Subject::Llvm(of_llvm), _) => {
                    answers.push((fact, of_llvm.answer(&llvm, &request)?))
                }
                (Subject::Line(of_line), Some(line)) => answers.push((fact, of_line.answer(line))),
                (Subject::Line(_), None) => {}
            }
        }

        self.which.note_catalog(&llvm);
        if self.format.is_json() {
            return output::print_json(&json_of(&llvm, &answers, line.as_ref()));
        }
        self.print_text(answers, line.as_ref())
    }

    /// With no flag at all, JSON gives every fact that `llvm-config` has.
    fn check_components_are_used(&self, facts: &[&Fact]) -> Result<()> {
        if facts.is_empty() && !self.format.is_json() && !self.selection.has_components() {
            bail!(
                "say what to print, as in `llvm-components --libs x86`; --help lists the queries"
            );
        }
        let is_in_order = if facts.is_empty() {
            self.format.is_json()
        } else {
            !self.selection.has_components()
                || facts.iter().any(|fact| fact.depends_on_components())
        };
        if !is_in_order {
            bail!(
                "components go with a query about linking, as in `llvm-components --libs x86`; \
                 --help lists them all"
            );
        }
        Ok(())
    }

    fn open_for(&self, facts: &[&Fact]) -> Result<Llvm> {
        if !facts.iter().any(|fact| fact.has_paths()) {
            return self.which.open_or_newest_catalog();
        }
        let llvm = self.which.open()?;
        llvm.installation()?;
        Ok(llvm)
    }

    fn print_text(&self, mut answers: Vec<(&Fact, Answer)>, line: Option<&LinkLine>) -> Result<()> {
        let mut library_lines = LIBRARY_LINES.map(Subject::Line).into_iter();
        let winner = library_lines.find(|&one| answers.iter().any(|(fact, _)| fact.subject == one));
        let has_system_libs = answers
            .iter()
            .any(|(fact, _)| fact.subject == Subject::Line(OfLine::SystemLibs));
        if let Some(line) = line
            && winner.is_none()
            && answers
                .iter()
                .any(|(fact, _)| fact.subject == Subject::Line(OfLine::LdFlags))
        {
            for warning in &line.warnings {
                output::warning(warning);
            }
        }
        match line {
            Some(line) if winner.is_some() => note_gaps(line),
            Some(line) if has_system_libs => note_system_gaps(line),
            _ => {}
        }
        if let Some(winner) = winner {
            answers.retain(|(fact, _)| !fact.is_library_line() || fact.subject == winner);
        }
        let answers = answers.iter();
        output::print_lines(answers.map(|(_, answer)| answer.text(self.quote_paths)))
    }
}

/// They come in the order of their flags, except that the libraries and then the system libraries
/// come last, as a linker needs them.
fn asked_in(matches: &ArgMatches) -> Vec<&'static Fact> {
    let mut facts: Vec<&Fact> = FACTS.iter().chain(&OWN_FACTS).collect();
    facts.retain(|fact| matches!(matches.try_get_one(fact.flag), Ok(Some(true))));
    facts.sort_by_key(|fact| {
        let is_system_libs = fact.subject == Subject::Line(OfLine::SystemLibs);
        (
            is_system_libs,
            fact.is_library_line(),
            matches.index_of(fact.flag),
        )
    });
    facts
}

fn json_of<'a>(
    llvm: &'a Llvm,
    answers: &[(&Fact, Answer)],
    line: Option<&'a LinkLine>,
) -> QueryJson<'a> {
    let mut json = QueryJson {
        llvm: LlvmJson::new(llvm),
        facts: Map::new(),
        skipped: None,
        warnings: &[],
    };
    for (fact, answer) in answers {
        json.facts
            .insert(fact.flag.replace('-', "_"), answer.json());
    }
    if let Some(line) = line {
        let skipped = line.skipped.iter().map(|one| SkippedJson {
            name: &one.name,
            reason: &one.reason,
        });
        json.skipped = Some(skipped.collect());
        json.warnings = &line.warnings;
    }
    json
}
