//! `symbols`: what libraries define and leave undefined.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_recipes::{Definers, SymbolEntry, SymbolStatus, SymbolTable};
use llvm_components_support::abridged;

use super::page;
use crate::build::choice::Choice;
use crate::build::command::{build_planned, build_shadowed};
use crate::build::run_flags::{RunFlags, Splitting, exit_code};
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
    splitting: Splitting,
    #[command(flatten)]
    choice: Choice,
}

/// Prints each library as it comes. Only a page needs them all at once.
struct Printer<'a> {
    command: &'a Symbols,
    for_page: Vec<SymbolTable>,
    count: usize,
}

impl Printer<'_> {
    fn add(&mut self, mut library: SymbolTable, definers: &mut Definers) -> Result<()> {
        let command = self.command;
        definers.fill_gaps(&mut library);
        command.narrow(&mut library);
        let is_first = self.count == 0;
        self.count += 1;
        if command.html.is_some() {
            self.for_page.push(library);
            return Ok(());
        }
        if command.format.is_json() {
            let start = if is_first { "{\"libraries\": [" } else { ", " };
            return output::print(start.to_owned() + &serde_json::to_string_pretty(&library)?);
        }
        let start = if is_first { "" } else { "\n" };
        output::print(start.to_owned() + &command.text_of(&library, command.files.len() != 1))
    }

    fn finish(self) -> Result<ExitCode> {
        if let Some(file) = &self.command.html {
            page::write(file, &self.for_page, self.command.choice.llvm.as_deref())?;
            output::print_lines([file.display()])?;
        } else if self.command.format.is_json() {
            output::print("]}\n")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Symbols {
    pub fn run(&self) -> Result<ExitCode> {
        let mut printer = Printer {
            command: self,
            for_page: Vec::new(),
            count: 0,
        };
        if !self.files.is_empty() {
            // Each file is read twice, so that only one is in memory at a time.
            let mut definers = Definers::default();
            let has_gaps = self.gaps || self.html.is_some();
            if has_gaps || self.files.len() > 1 {
                for file in &self.files {
                    // A file that cannot be read is an error before anything is printed.
                    let library = SymbolTable::read(vec![file.clone()])?;
                    if has_gaps {
                        definers.add(&library);
                    }
                }
            }
            for file in &self.files {
                printer.add(SymbolTable::read(vec![file.clone()])?, &mut definers)?;
            }
            return printer.finish();
        }

        let mut planned = self.choice.to_build()?.plan_for_symbols()?;
        let mut running = RunFlags::for_a_question()?;
        running.splitting.split_opt = self.splitting.split_opt;
        let summary = build_planned(&planned, &running)?;
        if !summary.succeeded() {
            return Ok(exit_code(&summary));
        }
        build_shadowed(&mut planned, &running)?;
        let mut libraries = planned.symbol_tables()?;
        if libraries.is_empty() {
            bail!("the recipe builds no library of code here; name some files instead");
        }
        for variants in libraries.chunk_by_mut(|one, other| one.library == other.library) {
            let mut definers = Definers::default();
            for library in &*variants {
                definers.add(library);
            }
            for library in variants {
                printer.add(std::mem::take(library), &mut definers)?;
            }
        }
        printer.finish()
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
            let start = format!("{} {}", entry.letter.unwrap_or('-'), printable(name));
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
