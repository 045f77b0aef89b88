//! The main job: `llvm-components --libs x86 nvptx`.

use std::mem::ManuallyDrop;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Args};
use llvm_components_resolver::query::{Fact, Query, Response};
use llvm_components_resolver::{ErrorKind, Llvm, LlvmChoice, Request};
use serde_json::{Value, json};

use super::json::llvm_json;
use super::selection::{WhatToLink, note_gaps};
use super::which::Which;
use crate::output::{self, Format};

#[derive(Args)]
pub struct QueryCommand {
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

/// A flag for each fact whose name is wanted.
pub fn flags(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Arg> {
    Fact::all()
        .filter(move |fact| is_wanted(fact.flag))
        .map(|fact| {
            Arg::new(fact.flag)
                .long(fact.flag)
                .help(fact.help)
                .action(ArgAction::SetTrue)
                .help_heading("Queries")
        })
}

impl QueryCommand {
    pub fn run(&self, matches: &ArgMatches) -> Result<()> {
        let mut facts: Vec<&Fact> = Fact::all().collect();
        facts.retain(|fact| matches!(matches.try_get_one(fact.flag), Ok(Some(true))));
        facts.sort_by_key(|fact| matches.index_of(fact.flag));
        self.check_components_are_used(&facts)?;

        let choice = self.which.choice();
        let mut query = Query::new(facts.iter().copied());
        // The process is about to end, and freeing the graph would be a twentieth of its work.
        let llvm = ManuallyDrop::new(query.open(&choice)?);
        if let Some(warning) = query.cmake_warning(&llvm) {
            output::warning(warning);
        }
        if facts.is_empty() {
            query = Query::everything(&llvm);
        }
        let mut request = self.selection.request()?;
        if self.no_deps {
            request = request.without_dependencies();
        }
        let response = query.run(&llvm, &request);
        if response.is_err() && query.needs_line() {
            note_other_with_package(&choice, &llvm, &request);
        }
        let response = response?;

        if let Some(note) = choice.catalog_note(&llvm) {
            output::note(note);
        }
        if self.format.is_json() {
            return output::print_json(&json_of(&llvm, &response)?);
        }
        note_gaps(response.warnings(), response.skipped());
        output::print(response.text(self.quote_paths))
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
}

/// If the link fails because a package is missing, this names an LLVM that has it.
fn note_other_with_package(choice: &LlvmChoice, llvm: &Llvm, request: &Request) {
    if let Err(error) = llvm.link(request)
        && error.kind() == ErrorKind::MissingPackage
        && let Ok(mut others) = choice.others(llvm)
        && let Some(other) = others.find(|other| other.link(request).is_ok())
    {
        let major = other.version().major();
        output::note(format!("`--llvm {major}` has these components"));
    }
}

/// Each fact's key is its flag, with `_` for `-`.
fn json_of(llvm: &Llvm, response: &Response) -> Result<Value> {
    let mut json = json!({"llvm": llvm_json(llvm)?});
    for (fact, answer) in &response.answers {
        json[fact.flag.replace('-', "_")] = json!(answer);
    }
    if let Some(line) = &response.line {
        json["skipped"] = json!(line.skipped);
        if !line.warnings.is_empty() {
            json["warnings"] = json!(line.warnings);
        }
    }
    Ok(json)
}
