//! `list`: every installation in sight, and which one is chosen.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::Candidate;
use serde_json::json;

use crate::output::{self, Format};
use crate::which::Which;

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl List {
    pub fn run(&self) -> Result<()> {
        if self.which.names_catalog() {
            bail!(
                "`list` shows installations, and a catalog is none; leave out --release or --catalog"
            );
        }
        let search = self.which.search()?;
        let candidates = search.candidates()?;
        if candidates.is_empty() {
            search.find()?;
        }
        if self.format.is_json() {
            return output::print_json(
                &json!({ "installations": candidates.iter().map(describe).collect::<Vec<_>>() }),
            );
        }
        let mut rows = vec![["  VERSION", "LOCATION", "FOUND BY", "STATUS"].map(String::from)];
        rows.extend(candidates.iter().map(row));
        output::print(output::table(&rows))
    }
}

fn row(
    Candidate {
        location,
        version,
        origin,
        passed_over,
        ..
    }: &Candidate,
) -> [String; 4] {
    let mark = if passed_over.is_none() { '*' } else { ' ' };
    let status = passed_over.as_ref().map_or("chosen".into(), |reason| {
        format!("passed over: {}", reason.replace('\n', "; "))
    });
    let version = version.as_ref().map_or("?".into(), ToString::to_string);
    [
        format!("{mark} {version}"),
        location.display().to_string(),
        origin.to_string(),
        status,
    ]
}

fn describe(candidate: &Candidate) -> serde_json::Value {
    json!({
        "location": candidate.location.to_string_lossy(),
        "version": candidate.version.as_ref().map(ToString::to_string),
        "found_by": candidate.origin.to_string(),
        "chosen": candidate.passed_over.is_none(),
        "passed_over": candidate.passed_over,
    })
}
