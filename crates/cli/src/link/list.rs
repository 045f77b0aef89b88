//! `list`: every installation in sight, and which one is chosen.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::Candidate;
use serde_json::{Value, json};

use super::which::Which;
use crate::output::{self, Format};

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl List {
    pub fn run(&self) -> Result<()> {
        if self.which.choice().names_catalog() {
            bail!(
                "`list` shows installations, and a catalog is none; \
                 leave out --release or --catalog"
            );
        }
        let search = self.which.choice().search()?;
        let candidates = search.candidates()?;
        // The search's own error says where it looked.
        if candidates.is_empty() {
            search.find()?;
        }
        if self.format.is_json() {
            let installations: Value = candidates.iter().map(json_of).collect();
            return output::print_json(&json!({"installations": installations}));
        }
        let mut rows = vec![["  VERSION", "LOCATION", "FOUND BY", "STATUS"].map(String::from)];
        rows.extend(candidates.iter().map(row_of));
        output::print(output::table(&rows))
    }
}

fn json_of(candidate: &Candidate) -> Value {
    json!({
        "location": candidate.location.display().to_string(),
        "version": candidate.version.as_ref().map(ToString::to_string),
        "found_by": candidate.found_by.to_string(),
        "chosen": candidate.passed_over.is_none(),
        "passed_over": candidate.passed_over,
    })
}

fn row_of(candidate: &Candidate) -> [String; 4] {
    let (mark, status) = match &candidate.passed_over {
        Some(reason) => (' ', format!("skipped: {}", reason.replace('\n', "; "))),
        None => ('*', "chosen".into()),
    };
    let version = match &candidate.version {
        Some(version) => format!("{mark} {version}"),
        None => format!("{mark} ?"),
    };
    let location = candidate.location.display().to_string();
    [version, location, candidate.found_by.to_string(), status]
}
