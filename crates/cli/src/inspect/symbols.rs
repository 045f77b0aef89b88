//! `symbols`: what libraries define and leave undefined.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::{SymbolEntry, SymbolStatus, SymbolTable};
use llvm_components_support::abridged;
use serde::Serialize;

use super::page;
use crate::build::choice::Choice;
use crate::build::command::{build_planned, build_shadowed};
use crate::build::run_flags::{RunFlags, exit_code};
use crate::output::{self, Format, printable};

/// The most variants that one line names.
const MAX_VARIANTS: usize = 3;

#[derive(Args)]
pub struct Symbols {
    /// Bitcode libraries, objects or archives [default: the recipe's libraries, which are built
    /// first]
    #[arg(value_name = "FILE")]
    #[arg(conflicts_with_all = ["recipe", "source", "target", "device"])]
    #[arg(conflicts_with_all = ["library", "output", "axis"])]
    files: Vec<PathBuf>,
    /// Show only the symbols that have this text in their names
    #[arg(long = "match", value_name = "TEXT")]
    wanted: Option<String>,
    /// Show only what is undefined, and what another variant or a shadowed file defines
    #[arg(long)]
    gaps: bool,
    /// Show the names as a linker has them
    #[arg(long)]
    mangled: bool,
    /// Write a page of functions by devices instead
    #[arg(long, value_name = "FILE", conflicts_with_all = ["format", "gaps", "mangled"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Serialize)]
struct SymbolsJson {
    libraries: Vec<SymbolTable>,
}

impl Symbols {
    pub fn run(&self) -> Result<ExitCode> {
        let mut libraries = Vec::new();
        for file in &self.files {
            libraries.push(SymbolTable::read(vec![file.clone()])?);
        }
        if self.files.is_empty() {
            let mut planned = self.choice.to_build()?.plan_for_symbols()?;
            let running = RunFlags::for_a_question()?;
            let summary = build_planned(&planned, &running)?;
            if !summary.succeeded() {
                return Ok(exit_code(&summary));
            }
            build_shadowed(&mut planned, &running)?;
            libraries = planned.symbol_tables()?;
            if libraries.is_empty() {
                bail!("the recipe builds no library of code here; name some files instead");
            }
        } else if self.gaps || self.html.is_some() {
            SymbolTable::add_gaps(&mut libraries);
        }
        for library in &mut libraries {
            self.narrow(library);
        }

        if let Some(file) = &self.html {
            page::write(file, &libraries, self.choice.llvm.as_deref())?;
            output::print_lines([file.display()])?;
        } else if self.format.is_json() {
            output::print_json(&SymbolsJson { libraries })?;
        } else {
            let has_titles = self.files.len() != 1;
            let sections = libraries
                .iter()
                .map(|library| self.text_of(library, has_titles));
            output::print(Vec::from_iter(sections).join("\n"))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn narrow(&self, library: &mut SymbolTable) {
        if self.gaps {
            let is_gap = |entry: &SymbolEntry| entry.status != SymbolStatus::Defined;
            library.symbols.retain(is_gap);
        }
        if !self.mangled || self.format.is_json() {
            library.demangle();
        }
        if let Some(text) = &self.wanted {
            let fits = |one: &SymbolEntry| one.name.contains(text) || one.demangled.contains(text);
            library.symbols.retain(fits);
        }
    }

    fn text_of(&self, library: &SymbolTable, has_title: bool) -> String {
        let mut text = String::new();
        if has_title {
            text = format!("{}:\n", printable(&library.title()));
        }
        let mut rows = Vec::new();
        for entry in &library.symbols {
            let name = if self.mangled {
                &entry.name
            } else {
                &entry.demangled
            };
            let start = format!("{} {}", letter_of(entry), printable(name));
            if library.library.is_none() && !self.gaps {
                text += &start;
                text.push('\n');
                continue;
            }
            let file = entry.file.clone().unwrap_or_default();
            let layer = entry.layer.clone().unwrap_or_default();
            rows.push([start, file, layer, remark_on(entry)]);
        }
        text + &output::table(&rows)
    }
}

/// These are `llvm-nm`'s letters for bitcode, and a dash for what is not there at all.
fn letter_of(entry: &SymbolEntry) -> char {
    match (entry.status, entry.weak) {
        (SymbolStatus::Lacking, _) => '-',
        (SymbolStatus::Undefined, true) => 'w',
        (SymbolStatus::Undefined, false) => 'U',
        (SymbolStatus::Defined, true) => 'W',
        (SymbolStatus::Defined, false) if entry.function => 'T',
        (SymbolStatus::Defined, false) => 'D',
    }
}

fn remark_on(entry: &SymbolEntry) -> String {
    let mut parts = Vec::new();
    let files = entry.shadows.join(", ");
    if entry.status == SymbolStatus::Defined && !files.is_empty() {
        parts.push(format!("shadows {files}"));
    } else if !files.is_empty() {
        parts.push(format!("lost with {files}, which is shadowed"));
    }
    if !entry.defined_for.is_empty() {
        let variants = abridged(&entry.defined_for, ", ", MAX_VARIANTS);
        parts.push(format!("defined for {variants}"));
    }
    parts.join("; ")
}
