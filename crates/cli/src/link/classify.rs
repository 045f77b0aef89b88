//! `classify`: whether names are target libraries or target specifiers.

use anyhow::Result;
use clap::{Args, ValueEnum};
use llvm_components_resolver::{Among, ConfigValue, split_names};
use serde::Serialize;
use serde_json::json;

use super::json::llvm_json;
use super::which::Which;
use crate::output::{self, Format};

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

#[derive(Serialize)]
struct Classification<'a> {
    name: String,
    target_library: bool,
    target_specifier: bool,
    target: Option<&'a str>,
    /// Whether that target was built.
    built: Option<bool>,
}

impl Classify {
    pub fn run(&self) -> Result<()> {
        let llvm = self.which.choice().open_or_newest_catalog()?;
        llvm.check(&[ConfigValue::Targets])?;
        self.which.note_catalog(&llvm);
        let among = match self.among {
            TargetSet::Known => Among::Known,
            TargetSet::Built => Among::Built,
            TargetSet::Omitted => Among::Omitted,
        };
        let targets = llvm.components().targets();
        let mut names = Vec::new();
        for name in split_names(&self.names) {
            let target = targets.owner(&name, among);
            names.push(Classification {
                target_library: target.is_some(),
                target_specifier: targets.is_specifier(&name, among),
                target,
                built: target.map(|target| targets.is_library(target, Among::Built)),
                name,
            });
        }
        if self.format.is_json() {
            return output::print_json(&json!({"llvm": llvm_json(&llvm)?, "names": names}));
        }
        let rows: Vec<[String; 4]> = names.iter().map(Classification::row).collect();
        output::print(output::table(&rows))
    }
}

impl Classification<'_> {
    fn row(&self) -> [String; 4] {
        let class = if self.target_library {
            "target-library"
        } else if self.target_specifier {
            "target-specifier"
        } else {
            "neither"
        };
        let state = match self.built {
            Some(true) => "built",
            Some(false) => "omitted",
            None => "",
        };
        [&self.name, class, self.target.unwrap_or_default(), state].map(String::from)
    }
}
