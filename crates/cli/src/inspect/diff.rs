//! `diff`: what differs between two libraries, or between those of two output folders.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use llvm_components_compare::{Change, Comparison, Outcome, compare};
use llvm_components_symbols::demangle_like_llvm;
use serde_json::{Value, json};

use super::{diff_text, disassembler};
use crate::output;

#[derive(Args)]
pub struct Diff {
    /// A library, or an output folder
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// Another of the same kind
    #[arg(value_name = "NEW")]
    new: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Syntax,
    /// In folders, compare the intermediate files too
    #[arg(long)]
    all: bool,
    /// End with status 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// The LLVM whose llvm-dis reads the code [default: the one that wrote it]
    #[arg(long, value_name = "LLVM")]
    llvm: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Text,
    Json,
    Markdown,
}

impl Diff {
    pub fn run(&self) -> Result<ExitCode> {
        let find = |bitcode: &[PathBuf]| disassembler::find(self.llvm.as_deref(), bitcode);
        let all = compare(&self.old, &self.new, self.all, find);
        let all = all.map_err(disassembler::with_advice)?;
        match self.format {
            Syntax::Text => output::print(diff_text::plain(&all))?,
            Syntax::Markdown => output::print(diff_text::markdown(&all))?,
            Syntax::Json => {
                let libraries: Vec<Value> = all.iter().map(json_of).collect();
                output::print_json(&json!({ "libraries": libraries }))?;
            }
        }
        let differs = all.iter().any(|one| !one.outcome.is_no_change());
        Ok(output::status(!(self.exit_code && differs)))
    }
}

fn json_of(Comparison { name, outcome }: &Comparison) -> Value {
    let difference = match outcome {
        Outcome::Same => return json!({ "name": name, "status": "same" }),
        Outcome::Added(link) => return json!({ "name": name, "status": "added", "link": link }),
        Outcome::Removed(link) => return json!({ "name": name, "status": "removed", "link": link }),
        Outcome::Relinked(links) => {
            return json!({ "name": name, "status": "relinked", "links": links });
        }
        Outcome::Differs(difference) => difference,
    };
    let changes = |changes: &[Change]| -> Vec<Value> {
        let json_of = |change: &Change| {
            json!({
                "name": change.name,
                "demangled": demangle_like_llvm(&change.name),
                "instructions": change.instructions,
                "internal": change.is_internal,
                "only_attributes": change.is_only_in_attributes,
            })
        };
        changes.iter().map(json_of).collect()
    };
    json!({
        "name": name,
        "status": if difference.is_empty() { "same-code" } else { "changed" },
        "bytes": difference.sizes,
        "targets": difference.targets,
        "code_compared": difference.has_compared_code,
        "added": changes(&difference.added),
        "removed": changes(&difference.removed),
        "changed": changes(&difference.changed),
        "settings": difference.settings,
        "now_undefined": difference.now_undefined,
        "no_longer_undefined": difference.no_longer_undefined,
    })
}
