//! `sources`: which file each library takes from which layer.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::Listing;
use llvm_components_recipes::sources::{Entry, normalize};
use llvm_components_support::real_path;
use serde::Serialize;

use super::choice::Choice;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Sources {
    /// Show only the sources that have this name or path, or that shadow such a one
    #[arg(value_name = "FILE")]
    file: Option<String>,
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
        let project = self.choice.to_ask()?;
        let (mut listings, warnings) = project.sources_and_warnings()?;
        for warning in warnings {
            output::warning(warning);
        }
        if let Some(file) = &self.file {
            keep_only(file, &project.source, &mut listings)?;
        }
        if self.format.is_json() {
            let libraries = listings.iter().map(json_of).collect();
            return output::print_json(&SourcesJson { libraries });
        }
        let sections: Vec<String> = listings.iter().map(text_of).collect();
        output::print(sections.join("\n"))
    }
}

/// `file` is the end of a path in the tree, or else any path that leads there.
fn keep_only(file: &str, tree: &Path, listings: &mut Vec<Listing>) -> Result<()> {
    let mut wanted = PathBuf::from(normalize(file));
    if wanted.components().count() > 1
        && let (Ok(whole), Ok(tree)) = (real_path(file), real_path(tree))
        && let Ok(inside) = whole.strip_prefix(tree)
    {
        wanted = inside.to_owned();
    }
    let is_wanted = |path: &str| Path::new(path).ends_with(&wanted);
    for listing in listings.iter_mut() {
        listing.generated.retain(|path| is_wanted(path));
        listing.sources.retain(|source| {
            is_wanted(&source.entry.path)
                || source.shadowed.iter().any(|entry| is_wanted(&entry.path))
        });
    }
    listings.retain(|listing| listing.sources.len() + listing.generated.len() > 0);
    if listings.is_empty() {
        bail!("no library has {file}; add it to a SOURCES list, or to the recipe's `sources`");
    }
    Ok(())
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
