//! `needs`: from objects, symbols or a linker's errors to components.

use std::io::{IsTerminal, Read, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_resolver::{Llvm, MAX_FILE_SIZE, Needs, Symbols, Unresolved};
use serde_json::json;

use super::json::llvm_json;
use super::which::Which;
use crate::output::{self, Format};

/// A wrong version leaves hundreds of symbols unresolved, all for one reason.
const SHOWN_PER_CAUSE: usize = 5;

#[derive(Args)]
pub struct NeedsCommand {
    /// Object files, bitcode, archives, rlibs, or symbols, mangled or as in C++. With none, or `-`,
    /// a linker's log on stdin
    #[arg(value_name = "FILE|SYMBOL")]
    inputs: Vec<PathBuf>,
    /// Show the symbols that call for each component
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl NeedsCommand {
    pub fn run(&self) -> Result<ExitCode> {
        let llvm = self.which.open()?;
        // A catalog is refused before any input is read.
        llvm.installation()?;
        let symbols = self.symbols(&llvm)?;
        let mut needs = llvm.needs(&symbols)?;
        if !needs.unresolved.is_empty() {
            needs.compare_with(self.which.choice().others(&llvm)?);
        }

        for caveat in &needs.caveats {
            output::note(caveat);
        }
        if self.format.is_json() {
            output::print_json(&json!({
                "llvm": llvm_json(&llvm)?,
                "components": needs.components,
                "unresolved": needs.unresolved,
                "hints": needs.hints,
            }))?;
        } else {
            self.print_components(&needs)?;
            report_unresolved(&needs.unresolved);
            for hint in &needs.hints {
                output::note(&hint.text);
            }
        }
        Ok(output::status(needs.unresolved.is_empty()))
    }

    fn symbols(&self, llvm: &Llvm) -> Result<Symbols> {
        if self.inputs.is_empty() && stdin().is_terminal() {
            bail!("name object files or symbols, or use `-` to paste a linker's errors");
        }
        let mut symbols = Symbols::new();
        let mut reads_log = self.inputs.is_empty();
        for input in &self.inputs {
            if input.as_os_str() == "-" {
                reads_log = true;
            } else {
                symbols.add_argument(input, llvm)?;
            }
        }
        if reads_log {
            symbols.add_log(&read_log()?).context("standard input")?;
        }
        Ok(symbols)
    }

    fn print_components(&self, needs: &Needs) -> Result<()> {
        if needs.components.is_empty() {
            if needs.unresolved.is_empty() && needs.hints.is_empty() {
                output::note("the input needs none of LLVM's symbols");
            }
            return Ok(());
        }
        let mut parts = Vec::new();
        for need in &needs.components {
            let mut part = need.component.clone();
            if self.explain {
                part += &format!("\n  {}", need.symbols.join("\n  "));
            }
            parts.push(part);
        }
        let separator = if self.explain { "\n" } else { " " };
        output::print(parts.join(separator) + "\n")
    }
}

fn read_log() -> Result<String> {
    let mut log = Vec::new();
    let mut bounded = stdin().take(MAX_FILE_SIZE + 1);
    bounded
        .read_to_end(&mut log)
        .context("cannot read standard input")?;
    if log.len() as u64 > MAX_FILE_SIZE {
        let limit = MAX_FILE_SIZE >> 20;
        bail!("the log is larger than {limit} MiB; give only the linker's errors");
    }
    Ok(String::from_utf8_lossy(&log).into_owned())
}

/// Those with one cause are shown together.
fn report_unresolved(unresolved: &[Unresolved]) {
    let mut rest: Vec<&Unresolved> = unresolved.iter().collect();
    while let Some(cause) = rest.first().map(|first| first.cause) {
        let alike: Vec<&Unresolved> = rest.extract_if(.., |other| other.cause == cause).collect();
        for one in alike.iter().take(SHOWN_PER_CAUSE) {
            output::error(format!(
                "no component defines `{}`\n{}",
                one.symbol, one.explanation
            ));
        }
        if alike.len() > SHOWN_PER_CAUSE {
            let more = alike.len() - SHOWN_PER_CAUSE;
            output::note(format!(
                "{more} more are like these; --format json lists all"
            ));
        }
    }
}
