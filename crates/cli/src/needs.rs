//! `needs`: from objects, symbols or a linker's errors to components.

use std::io::{IsTerminal, Read, stdin};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use llvm_components_resolver::{self as resolver, Llvm, MAX_FILE_SIZE, Symbols};
use serde_json::json;

use crate::output::{self, Format};
use crate::which::{self, Which};

/// A wrong version leaves hundreds of symbols unresolved, all for one reason.
const SHOWN_PER_CAUSE: usize = 5;

#[derive(Args)]
pub struct Needs {
    /// Object files, archives, rlibs, or symbols, mangled or as in C++. With none, or `-`, a linker's log on stdin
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

impl Needs {
    pub fn run(&self) -> Result<ExitCode> {
        let llvm = self.which.open()?;
        llvm.installation()?;
        let symbols = self.symbols(&llvm)?;
        let mut needs = llvm.needs(&symbols)?;
        if !needs.unresolved.is_empty() {
            self.look_in_other_versions(&mut needs, &llvm)?;
        }

        if symbols.is_partial() {
            output::report(
                "note",
                "the linker stopped early, so more may be needed; link with -Wl,--error-limit=0",
            );
        }
        if symbols.has_foreign() {
            output::report(
                "note",
                "some undefined symbols are not LLVM's; `--system-libs` names the libraries that it uses",
            );
        }
        if self.format.is_json() {
            let components = needs
                .components
                .iter()
                .map(|need| json!({ "name": need.component, "symbols": need.symbols }));
            let unresolved = needs.unresolved.iter().map(|one| {
                json!({ "symbol": one.symbol, "cause": output::keyword(one.cause), "explanation": one.explanation })
            });
            let (components, unresolved): (Vec<_>, Vec<_>) =
                (components.collect(), unresolved.collect());
            output::print_json(
                &json!({ "llvm": which::describe(&llvm), "components": components, "unresolved": unresolved }),
            )?;
        } else {
            output::print(self.text(&needs))?;
            report_unresolved(&needs);
        }
        Ok(ExitCode::from(u8::from(!needs.unresolved.is_empty())))
    }

    fn symbols(&self, llvm: &Llvm) -> Result<Symbols> {
        let mut symbols = Symbols::new();
        for input in self.inputs.iter().filter(|input| input.as_os_str() != "-") {
            // No symbol has a dot or a slash before its parameters, operators aside.
            let is_symbol = |text: &&str| {
                text.contains("::") || !text.is_empty() && !text.contains(['.', '/', '\\'])
            };
            match input.to_str().filter(is_symbol).filter(|_| !input.exists()) {
                Some(name) => symbols.add_name(name),
                None => symbols.add_file(input, llvm)?,
            }
        }
        ensure!(
            !self.inputs.is_empty() || !stdin().is_terminal(),
            "name object files or symbols, or use `-` to paste a linker's errors"
        );
        if self.inputs.is_empty() || self.inputs.iter().any(|input| input.as_os_str() == "-") {
            let mut log = Vec::new();
            stdin()
                .take(MAX_FILE_SIZE + 1)
                .read_to_end(&mut log)
                .context("cannot read standard input")?;
            ensure!(
                log.len() as u64 <= MAX_FILE_SIZE,
                "the log is larger than {} MiB; give only the linker's errors",
                MAX_FILE_SIZE >> 20
            );
            symbols
                .add_log(&String::from_utf8_lossy(&log))
                .context("standard input")?;
        }
        Ok(symbols)
    }

    fn look_in_other_versions(&self, needs: &mut resolver::Needs, llvm: &Llvm) -> Result<()> {
        let anywhere = Which {
            sysroot: self.which.sysroot.clone(),
            ..Which::default()
        }
        .search()?;
        let others = anywhere
            .candidates()?
            .into_iter()
            .filter(|other| other.version.as_ref() != Some(llvm.version()));
        // What is wrong with another LLVM is not this question's concern.
        needs.compare_with(
            others.filter_map(|other| anywhere.clone().at(other.location).find().ok()),
        );
        Ok(())
    }

    fn text(&self, needs: &resolver::Needs) -> String {
        let names: Vec<&str> = needs
            .components
            .iter()
            .map(|need| &*need.component)
            .collect();
        if names.is_empty() {
            if needs.unresolved.is_empty() {
                output::report("note", "the input needs none of LLVM's symbols");
            }
            String::new()
        } else if self.explain {
            needs
                .components
                .iter()
                .map(|need| format!("{}\n  {}\n", need.component, need.symbols.join("\n  ")))
                .collect()
        } else {
            names.join(" ") + "\n"
        }
    }
}

fn report_unresolved(needs: &resolver::Needs) {
    let mut rest: Vec<_> = needs.unresolved.iter().collect();
    while let Some(cause) = rest.first().map(|first| first.cause) {
        let alike: Vec<_> = rest.extract_if(.., |other| other.cause == cause).collect();
        for unresolved in alike.iter().take(SHOWN_PER_CAUSE) {
            output::report(
                "error",
                format!(
                    "no component defines `{}`\n{}",
                    unresolved.symbol, unresolved.explanation
                ),
            );
        }
        if alike.len() > SHOWN_PER_CAUSE {
            output::report(
                "note",
                format!(
                    "{} more are like these; --format json lists all",
                    alike.len() - SHOWN_PER_CAUSE
                ),
            );
        }
    }
}
