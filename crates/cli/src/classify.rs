//! `classify`: whether names are target libraries or target specifiers.

use anyhow::Result;
use clap::{Args, ValueEnum};
use llvm_components_resolver::{Among, split_names};
use serde_json::json;

use crate::output::{self, Format};
use crate::which::{self, Which};

#[derive(Clone, Copy, ValueEnum)]
enum TargetSet {
    Known,
    Built,
    Omitted,
}

#[derive(Args)]
pub struct Classify {
    /// The names to classify
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// Which targets count
    #[arg(long, value_enum, default_value = "known", ignore_case = true)]
    among: TargetSet,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl Classify {
    pub fn run(&self) -> Result<()> {
        let llvm = self.which.open_or_newest_catalog()?;
        self.which.note_catalog(&llvm);
        let targets = llvm.components().targets();
        let among = match self.among {
            TargetSet::Known => Among::Known,
            TargetSet::Built => Among::Built,
            TargetSet::Omitted => Among::Omitted,
        };
        let names = split_names(&self.names);
        if self.format.is_json() {
            let describe = |name: &String| {
                json!({
                    "name": name,
                    "target_library": targets.is_library(name, among),
                    "target_specifier": targets.is_specifier(name, among),
                    "target": targets.owner(name, among),
                    "built": targets.owner(name, among).map(|_| targets.is_library(name, Among::Built)),
                })
            };
            let names: Vec<_> = names.iter().map(describe).collect();
            return output::print_json(&json!({ "llvm": which::describe(&llvm), "names": names }));
        }
        let row = |name: &String| {
            let state = if targets.is_library(name, Among::Built) {
                "built"
            } else {
                "omitted"
            };
            match targets.owner(name, among) {
                Some(target) => [name, "target-library", target, state].map(String::from),
                None if targets.is_specifier(name, among) => {
                    [name, "target-specifier", "", ""].map(String::from)
                }
                None => [name, "neither", "", ""].map(String::from),
            }
        };
        output::print(output::table(&names.iter().map(row).collect::<Vec<_>>()))
    }
}
