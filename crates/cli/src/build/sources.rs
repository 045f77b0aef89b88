//! `sources`: which file each library takes from which layer.

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::LibrarySources;
use llvm_components_recipes::sources::Entry;
use serde_json::{Value, json};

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

impl Sources {
    pub fn run(&self) -> Result<()> {
        let project = self.choice.to_ask()?;
        let mut list = project.sources()?;
        for warning in &list.warnings {
            output::warning(warning);
        }
        if let Some(file) = &self.file {
            list.keep_only(file, &project.source);
            if list.libraries.is_empty() {
                let advice = "add it to a SOURCES list, or to the recipe's `sources`";
                bail!("no library has {file}; {advice}");
            }
        }
        if self.format.is_json() {
            let libraries: Vec<Value> = list.libraries.iter().map(json_of).collect();
            return output::print_json(&json!({ "libraries": libraries }));
        }
        let sections: Vec<String> = list.libraries.iter().map(text_of).collect();
        output::print(sections.join("\n"))
    }
}

fn text_of(library: &LibrarySources) -> String {
    let mut rows = Vec::new();
    for path in &library.generated {
        rows.push([format!("  {path}"), "(generated)".into(), String::new()]);
    }
    for source in &library.sources {
        let layer = source.entry.layer().unwrap_or("(recipe)");
        let shadowed: Vec<&str> = source.shadowed.iter().map(|other| &*other.path).collect();
        let mut remark = String::new();
        if !shadowed.is_empty() {
            remark = format!("shadows {}", shadowed.join(", "));
        }
        rows.push([format!("  {}", source.entry.path), layer.into(), remark]);
    }
    let title = format!("{} {}", library.library, library.variant);
    format!("{}\n{}", title.trim_end(), output::table(&rows))
}

fn json_of(library: &LibrarySources) -> Value {
    let mut sources = Vec::new();
    for source in &library.sources {
        let mut json = json_of_entry(&source.entry);
        json["shadowed"] = source.shadowed.iter().map(json_of_entry).collect();
        sources.push(json);
    }
    let generated: Vec<&str> = library.generated.iter().map(|path| &**path).collect();
    json!({
        "library": library.library,
        "variant": library.variant,
        "generated": generated,
        "sources": sources,
    })
}

/// The last three are `null` for a file that the recipe names itself.
fn json_of_entry(entry: &Entry) -> Value {
    let line = entry.list.as_ref().map(|_| entry.line);
    json!({ "path": entry.path, "layer": entry.layer(), "list": entry.list, "line": line })
}
