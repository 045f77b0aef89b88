//! `packages`: the projects that are built on an LLVM, and the names that each adds.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::{Library, Llvm, Package};
use serde::Serialize;
use serde_json::json;

use super::json::llvm_json;
use super::which::Which;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Packages {
    /// Print the groups and the libraries of this package, one on each line
    package: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    /// `None` in a catalog.
    prefix: Option<&'a Path>,
    groups: Vec<&'a str>,
    libraries: Vec<&'a str>,
}

impl Packages {
    pub fn run(&self) -> Result<()> {
        let mut llvm = self.which.open()?;
        for error in llvm.read_all_packages() {
            output::warning(error);
        }
        let mut packages: Vec<&Package> = llvm.packages().iter().collect();
        if let Some(name) = &self.package {
            let Some(package) = llvm.package(name) else {
                bail!(
                    "LLVM {} has no package `{name}`; without a name, `packages` lists those that it has",
                    llvm.version()
                );
            };
            packages = vec![package];
        }
        let packages: Vec<Summary> = packages.iter().map(|one| summary(&llvm, one)).collect();

        self.which.note_catalog(&llvm);
        if self.format.is_json() {
            let packages = serde_json::to_value(packages)?;
            return output::print_json(&json!({"llvm": llvm_json(&llvm)?, "packages": packages}));
        }
        if self.package.is_some() {
            return output::print_lines(packages[0].groups.iter().chain(&packages[0].libraries));
        }
        if packages.is_empty() {
            output::note(format!("no package was found for LLVM {}", llvm.version()));
        }
        let rows: Vec<[String; 4]> = packages.iter().map(row).collect();
        output::print(output::table(&rows))
    }
}

fn summary<'a>(llvm: &'a Llvm, package: &'a Package) -> Summary<'a> {
    let name = package.name();
    let libraries = llvm.components().libraries();
    let libraries = libraries.filter(|library| library.package() == Some(name));
    Summary {
        name,
        prefix: package.installation().map(|one| one.prefix()),
        groups: llvm.components().groups_of(name),
        libraries: libraries.map(Library::name).collect(),
    }
}

fn row(package: &Summary) -> [String; 4] {
    let prefix = package.prefix.unwrap_or(Path::new(""));
    [
        package.name.to_owned(),
        prefix.display().to_string(),
        format!("{} libraries", package.libraries.len()),
        package.groups.join(" "),
    ]
}
