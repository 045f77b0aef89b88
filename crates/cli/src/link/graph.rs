//! `graph`: what components are made of, and what they cost.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_resolver::{Diagram, Llvm};
use serde_json::{Value, json};

use super::json::llvm_json;
use super::which::Which;
use crate::output;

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
    /// Follow a static link, and not what the package files say where they only name libLLVM
    #[arg(long)]
    link_static: bool,
    /// How to print the graph
    #[arg(long, value_enum, default_value = "tree", ignore_case = true)]
    format: Drawing,
    #[command(flatten)]
    which: Which,
}

impl Graph {
    pub fn run(&self) -> Result<()> {
        let mut llvm = self.which.choice().open_or_newest_catalog()?;
        if self.link_static {
            llvm = llvm.with_static_graph_for(&self.components)?.into_owned();
        }
        let diagram = llvm.diagram(&self.components)?;
        if diagram.costs.is_empty() {
            bail!("the list of components is empty; name some, or `all`");
        }
        self.which.note_catalog(&llvm);
        match self.format {
            Drawing::Tree => output::print(diagram.to_tree()),
            Drawing::Dot => output::print(diagram.to_dot()),
            Drawing::Mermaid => output::print(diagram.to_mermaid()),
            Drawing::Json => output::print_json(&json_of(&llvm, &diagram)?),
        }
    }
}

fn json_of(llvm: &Llvm, diagram: &Diagram) -> Result<Value> {
    let mut libraries = Vec::new();
    for node in &diagram.nodes {
        let needs = node.needs.iter().map(|&index| &diagram.nodes[index].name);
        libraries.push(json!({
            "name": node.name,
            "bytes": node.bytes,
            "needs": Vec::from_iter(needs),
        }));
    }
    Ok(json!({
        "llvm": llvm_json(llvm)?,
        "components": diagram.costs,
        "libraries": libraries,
        "bytes": diagram.bytes(),
    }))
}
