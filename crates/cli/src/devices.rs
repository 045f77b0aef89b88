//! `devices`: a recipe's device table, and which file serves a device.

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::devices::Variant;
use serde_json::json;

use crate::output::{self, Format};
use crate::project::Choice;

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
        let (selection, products, table) =
            (project.selection()?, project.products()?, project.table()?);
        selection
            .warnings
            .iter()
            .for_each(|warning| output::report("warning", warning));
        let files = |variant: &Variant| -> Vec<&str> {
            let own = products.iter().filter(|product| {
                product.variant.as_ref() == Some(variant) && product.alias_of.is_none()
            });
            own.map(|product| &*product.path).collect()
        };
        let aliases = |variant: &Variant| {
            variant
                .device
                .as_ref()
                .map_or(Vec::new(), |device| device.aliases.clone())
        };
        let unavailable = table
            .targets()
            .iter()
            .filter_map(|target| Some((&target.triple, target.unavailable.as_ref()?)));
        if self.format.is_json() {
            let variants = selection.variants.iter().map(|variant| {
                json!({
                    "target": variant.triple, "device": variant.cpu(), "clang_triple": variant.clang_triple, "folder": variant.folder,
                    "suffix": variant.suffix(), "files": files(variant), "aliases": aliases(variant),
                })
            });
            let unavailable: Vec<_> = unavailable
                .map(|(triple, reason)| json!({ "target": triple, "reason": reason }))
                .collect();
            return output::print_json(
                &json!({ "variants": variants.collect::<Vec<_>>(), "unavailable": unavailable }),
            );
        } else if !self.names.is_empty() {
            return output::print(
                selection
                    .variants
                    .iter()
                    .flat_map(files)
                    .map(|file| format!("{file}\n"))
                    .collect::<String>(),
            );
        }
        let mut rows = vec![
            [
                "TARGET",
                "DEVICE",
                "CLANG TRIPLE",
                "FOLDER",
                "FILES",
                "ALIASES",
            ]
            .map(String::from),
        ];
        rows.extend(selection.variants.iter().map(|variant| {
            let (files, aliases) = (files(variant).join(" "), aliases(variant).join(" "));
            [
                &variant.triple,
                variant.cpu().unwrap_or("-"),
                &variant.clang_triple,
                &variant.folder,
                &files,
                &aliases,
            ]
            .map(String::from)
        }));
        output::print(output::table(&rows))?;
        unavailable.for_each(|(triple, reason)| {
            output::report("note", format!("{triple} cannot be built: {reason}"))
        });
        Ok(())
    }
}
