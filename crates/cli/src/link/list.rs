//! `list`: every installation in sight, and which one is chosen.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::Candidate;
use serde::Serialize;

use super::which::Which;
use crate::output::{self, Format};

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

#[derive(Serialize)]
struct ListJson {
    installations: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    location: String,
    version: Option<String>,
    found_by: String,
    chosen: bool,
    passed_over: Option<String>,
}

impl List {
    pub fn run(&self) -> Result<()> {
        if self.which.names_catalog() {
            bail!(
                "`list` shows installations, and a catalog is none; \
                 leave out --release or --catalog"
            );
        }
        let search = self.which.search()?;
        let installations: Vec<Entry> = search.candidates()?.into_iter().map(Entry::new).collect();
        // The search's own error says where it looked.
        if installations.is_empty() {
            search.find()?;
        }
        if self.format.is_json() {
            return output::print_json(&ListJson { installations });
        }
        let mut rows = vec![["  VERSION", "LOCATION", "FOUND BY", "STATUS"].map(String::from)];
        rows.extend(installations.into_iter().map(Entry::into_row));
        output::print(output::table(&rows))
    }
}

impl Entry {
    fn new(candidate: Candidate) -> Self {
        Self {
            location: candidate.location.display().to_string(),
            version: candidate.version.map(|version| version.to_string()),
            found_by: candidate.origin.to_string(),
            chosen: candidate.passed_over.is_none(),
            passed_over: candidate.passed_over,
        }
    }

    fn into_row(self) -> [String; 4] {
        let mark = if self.chosen { '*' } else { ' ' };
        let version = format!("{mark} {}", self.version.as_deref().unwrap_or("?"));
        let status = match self.passed_over {
            Some(reason) => format!("passed over: {}", reason.replace('\n', "; ")),
            None => "chosen".into(),
        };
        [version, self.location, self.found_by, status]
    }
}
