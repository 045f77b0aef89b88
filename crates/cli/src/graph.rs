//! `graph`: what components are made of, and what they cost.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::json;

use crate::output;
use crate::which::{self, Which};

#[derive(Clone, Copy, ValueEnum)]
enum Drawing {
    #[value(alias = "text")]
    Tree,
    Dot,
    Mermaid,
    Json,
}

#[derive(Args)]
pub struct Graph {
    /// Components, targets or groups
    #[arg(value_name = "COMPONENT", required = true)]
    components: Vec<String>,
    /// How to print the graph
    #[arg(long, value_enum, default_value = "tree", ignore_case = true)]
    format: Drawing,
    #[command(flatten)]
    which: Which,
}

impl Graph {
    pub fn run(&self) -> Result<()> {
        let llvm = self.which.open_or_newest_catalog()?;
        let diagram = llvm.diagram(&self.components)?;
        ensure!(
            !diagram.costs.is_empty(),
            "the list of components is empty; name some, or `all`"
        );
        self.which.note_catalog(&llvm);
        match self.format {
            Drawing::Tree => output::print(diagram.to_tree()),
            Drawing::Dot => output::print(diagram.to_dot()),
            Drawing::Mermaid => output::print(diagram.to_mermaid()),
            Drawing::Json => {
                let libraries = diagram.nodes.iter().map(|node| {
                    let needs: Vec<&String> = node
                        .needs
                        .iter()
                        .map(|&index| &diagram.nodes[index].name)
                        .collect();
                    json!({ "name": node.name, "bytes": node.bytes, "needs": needs })
                });
                let costs = diagram
                    .costs
                    .iter()
                    .map(|cost| json!({ "name": cost.component, "libraries": cost.libraries, "bytes": cost.bytes }));
                output::print_json(&json!({
                    "llvm": which::describe(&llvm),
                    "components": costs.collect::<Vec<_>>(),
                    "libraries": libraries.collect::<Vec<_>>(),
                    "bytes": diagram.bytes(),
                }))
            }
        }
    }
}
