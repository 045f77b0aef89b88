//! `devices`: a recipe's device table, and which file serves a device.

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::Product;
use llvm_components_recipes::devices::{Table, Variant};
use serde_json::{Value, json};

use super::choice::Choice;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Devices {
    /// Show only what serves these devices or aliases
    #[arg(value_name = "DEVICE")]
    names: Vec<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

impl Devices {
    pub fn run(&self) -> Result<()> {
        let mut project = self.choice.to_ask()?;
        project.devices.extend(self.names.clone());
        let selection = project.selection()?;
        let products = project.products()?;
        let table = project.table()?;
        for warning in &selection.warnings {
            output::warning(warning);
        }

        let variants = &selection.variants;
        if self.format.is_json() {
            return output::print_json(&json_of(variants, &products, &table));
        }
        if !self.names.is_empty() {
            return output::print_lines(variants.iter().flat_map(|one| files_of(one, &products)));
        }
        output::print(text_of(variants, &products))?;
        for target in table.targets() {
            if let Some(reason) = &target.unavailable {
                output::note(format!("{} cannot be built: {reason}", target.triple));
            }
        }
        Ok(())
    }
}

fn text_of(variants: &[Variant], products: &[Product]) -> String {
    let heading = [
        "TARGET",
        "DEVICE",
        "CLANG TRIPLE",
        "FOLDER",
        "FILES",
        "ALIASES",
    ];
    let mut rows = vec![heading.map(String::from)];
    for variant in variants {
        rows.push([
            variant.triple.clone(),
            variant.cpu().unwrap_or("-").to_owned(),
            variant.clang_triple.clone(),
            variant.folder.clone(),
            files_of(variant, products).join(" "),
            variant.aliases().join(" "),
        ]);
    }
    output::table(&rows)
}

fn json_of(variants: &[Variant], products: &[Product], table: &Table) -> Value {
    let mut rows = Vec::new();
    for variant in variants {
        rows.push(json!({
            "target": variant.triple,
            "device": variant.cpu(),
            "clang_triple": variant.clang_triple,
            "folder": variant.folder,
            "suffix": variant.suffix(),
            "files": files_of(variant, products),
            "aliases": variant.aliases(),
        }));
    }
    let mut unavailable = Vec::new();
    for target in table.targets() {
        if let Some(reason) = &target.unavailable {
            unavailable.push(json!({ "target": target.triple, "reason": reason }));
        }
    }
    json!({ "variants": rows, "unavailable": unavailable })
}

/// Its finished files, without their aliases.
fn files_of<'a>(variant: &Variant, products: &'a [Product]) -> Vec<&'a str> {
    let mut files = Vec::new();
    for product in products {
        if product.variant.as_ref() == Some(variant) && product.alias_of.is_none() {
            files.push(&*product.path);
        }
    }
    files
}
