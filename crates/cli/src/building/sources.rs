//! `sources`: which file each library takes from which layer.

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::Listing;
use llvm_components_recipes::sources::Entry;
use serde::Serialize;

use super::choice::Choice;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Sources {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Serialize)]
struct SourcesJson<'a> {
    libraries: Vec<LibraryJson<'a>>,
}

#[derive(Serialize)]
struct LibraryJson<'a> {
    library: &'a str,
    variant: &'a str,
    generated: Vec<&'a str>,
    sources: Vec<SourceJson<'a>>,
}

#[derive(Serialize)]
struct SourceJson<'a> {
    #[serde(flatten)]
    entry: EntryJson<'a>,
    shadowed: Vec<EntryJson<'a>>,
}

/// The last three are `None` for a file that the recipe names itself.
#[derive(Serialize)]
struct EntryJson<'a> {
    path: &'a str,
    layer: Option<&'a str>,
    list: Option<&'a str>,
    line: Option<usize>,
}

impl Sources {
    pub fn run(&self) -> Result<()> {
        let listings = self.choice.to_ask()?.sources()?;
        if self.format.is_json() {
            let libraries = listings.iter().map(json_of).collect();
            return output::print_json(&SourcesJson { libraries });
        }
        let sections: Vec<String> = listings.iter().map(text_of).collect();
        output::print(sections.join("\n"))
    }
}

fn text_of(listing: &Listing) -> String {
    let mut rows = Vec::new();
    for path in &listing.generated {
        rows.push([format!("  {path}"), "(generated)".into(), String::new()]);
    }
    for source in &listing.sources {
        let layer = source.entry.layer().unwrap_or("(recipe)");
        let shadowed: Vec<&str> = source.shadowed.iter().map(|other| &*other.path).collect();
        let mut remark = String::new();
        if !shadowed.is_empty() {
            remark = format!("shadows {}", shadowed.join(", "));
        }
        rows.push([format!("  {}", source.entry.path), layer.into(), remark]);
    }
    let title = format!("{} {}", listing.library, listing.variant);
    format!("{}\n{}", title.trim_end(), output::table(&rows))
}

fn json_of(listing: &Listing) -> LibraryJson<'_> {
    let mut sources = Vec::new();
    for source in &listing.sources {
        sources.push(SourceJson {
            entry: EntryJson::new(&source.entry),
            shadowed: source.shadowed.iter().map(EntryJson::new).collect(),
        });
    }
    LibraryJson {
        library: &listing.library,
        variant: &listing.variant,
        generated: listing.generated.iter().map(|path| &**path).collect(),
        sources,
    }
}

impl<'a> EntryJson<'a> {
    fn new(entry: &'a Entry) -> Self {
        Self {
            path: &entry.path,
            layer: entry.layer(),
            list: entry.list.as_deref(),
            line: entry.list.as_ref().map(|_| entry.line),
        }
    }
}
