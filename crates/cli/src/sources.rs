//! `sources`: which file each library takes from which layer.

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::Listing;
use llvm_components_recipes::sources::{Entry, Source};
use serde_json::{Value, json};

use crate::output::{self, Format};
use crate::project::Choice;

#[derive(Args)]
pub struct Sources {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

impl Sources {
    pub fn run(&self) -> Result<()> {
        let listings = self.choice.to_ask()?.sources()?;
        if self.format.is_json() {
            return output::print_json(
                &json!({ "libraries": listings.iter().map(describe).collect::<Vec<_>>() }),
            );
        }
        output::print(listings.iter().map(text).collect::<Vec<_>>().join("\n"))
    }
}

fn text(listing: &Listing) -> String {
    let generated = listing
        .generated
        .iter()
        .map(|path| [format!("  {path}"), "(generated)".into(), String::new()]);
    let listed = listing.sources.iter().map(
        |Source {
             entry, shadowed, ..
         }| {
            let shadowed: Vec<&str> = shadowed.iter().map(|other| &*other.path).collect();
            let shadows = if shadowed.is_empty() {
                String::new()
            } else {
                format!("shadows {}", shadowed.join(", "))
            };
            [
                format!("  {}", entry.path),
                entry.layer().unwrap_or("(recipe)").to_owned(),
                shadows,
            ]
        },
    );
    let title = format!("{} {}", listing.library, listing.variant);
    format!(
        "{}\n{}",
        title.trim_end(),
        output::table(&generated.chain(listed).collect::<Vec<_>>())
    )
}

fn describe(listing: &Listing) -> Value {
    let entry = |entry: &Entry| {
        json!({
            "path": entry.path,
            "layer": entry.layer(),
            "list": entry.list,
            "line": entry.list.as_ref().map(|_| entry.line),
        })
    };
    let sources = listing.sources.iter().map(|source| {
        let mut described = entry(&source.entry);
        described["shadowed"] = source.shadowed.iter().map(entry).collect();
        described
    });
    let generated: Vec<&str> = listing.generated.iter().map(|path| &**path).collect();
    json!({
        "library": listing.library,
        "variant": listing.variant,
        "generated": generated,
        "sources": sources.collect::<Vec<_>>(),
    })
}
