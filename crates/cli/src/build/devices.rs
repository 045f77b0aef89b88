//! `devices`: a recipe's device table, and which file serves a device.

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::Product;
use llvm_components_recipes::devices::Variant;
use serde::Serialize;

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

#[derive(Default, Serialize)]
struct Overview<'a> {
    variants: Vec<VariantRow<'a>>,
    unavailable: Vec<Unavailable<'a>>,
}

#[derive(Serialize)]
struct VariantRow<'a> {
    target: &'a str,
    device: Option<&'a str>,
    clang_triple: &'a str,
    folder: &'a str,
    suffix: String,
    files: Vec<&'a str>,
    aliases: &'a [String],
}

#[derive(Serialize)]
struct Unavailable<'a> {
    target: &'a str,
    reason: &'a str,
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

        let mut overview = Overview::default();
        for variant in &selection.variants {
            overview.variants.push(VariantRow::new(variant, &products));
        }
        for target in table.targets() {
            if let Some(reason) = &target.unavailable {
                let target = &target.triple;
                overview.unavailable.push(Unavailable { target, reason });
            }
        }
        if self.format.is_json() {
            output::print_json(&overview)
        } else if self.names.is_empty() {
            overview.print_table()
        } else {
            output::print_lines(overview.variants.iter().flat_map(|row| &row.files))
        }
    }
}

impl Overview<'_> {
    fn print_table(&self) -> Result<()> {
        let heading = [
            "TARGET",
            "DEVICE",
            "CLANG TRIPLE",
            "FOLDER",
            "FILES",
            "ALIASES",
        ];
        let mut rows = vec![heading.map(String::from)];
        for row in &self.variants {
            rows.push([
                row.target.to_owned(),
                row.device.unwrap_or("-").to_owned(),
                row.clang_triple.to_owned(),
                row.folder.to_owned(),
                row.files.join(" "),
                row.aliases.join(" "),
            ]);
        }
        output::print(output::table(&rows))?;
        for Unavailable { target, reason } in &self.unavailable {
            output::note(format!("{target} cannot be built: {reason}"));
        }
        Ok(())
    }
}

impl<'a> VariantRow<'a> {
    fn new(variant: &'a Variant, products: &'a [Product]) -> Self {
        let mut files = Vec::new();
        for product in products {
            if product.variant.as_ref() == Some(variant) && product.alias_of.is_none() {
                files.push(&*product.path);
            }
        }
        Self {
            target: &variant.triple,
            device: variant.cpu(),
            clang_triple: &variant.clang_triple,
            folder: &variant.folder,
            suffix: variant.suffix(),
            files,
            aliases: variant
                .device
                .as_ref()
                .map_or(&[], |device| &device.aliases),
        }
    }
}
