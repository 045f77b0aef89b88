//! `needs`: from objects, symbols or a linker's errors to components.

use std::io::{IsTerminal, Read, stdin};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_resolver::{
    self as resolver, Hint, HintKind, Llvm, MAX_FILE_SIZE, Symbols, Unresolved,
};
use serde::Serialize;

use super::which::{LlvmJson, Which};
use crate::output::{self, Format};

/// A wrong version leaves hundreds of symbols unresolved, all for one reason.
const SHOWN_PER_CAUSE: usize = 5;

#[derive(Args)]
pub struct Needs {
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

#[derive(Serialize)]
struct NeedsJson<'a> {
    llvm: LlvmJson<'a>,
    components: Vec<NeedJson<'a>>,
    unresolved: Vec<UnresolvedJson<'a>>,
    hints: Vec<HintJson<'a>>,
}

#[derive(Serialize)]
struct HintJson<'a> {
    kind: &'static str,
    text: &'a str,
}

#[derive(Serialize)]
struct NeedJson<'a> {
    name: &'a str,
    symbols: &'a [String],
}

#[derive(Serialize)]
struct UnresolvedJson<'a> {
    symbol: &'a str,
    cause: &'static str,
    explanation: &'a str,
}

impl Needs {
    pub fn run(&self) -> Result<ExitCode> {
        let llvm = self.which.open()?;
        // A catalog is refused before any input is read.
        llvm.installation()?;
        let symbols = self.symbols(&llvm)?;
        let mut needs = llvm.needs(&symbols)?;
        if !needs.unresolved.is_empty() {
            needs.compare_with(self.which.others()?);
        }

        note_gaps(&symbols, &needs);
        if self.format.is_json() {
            output::print_json(&json_of(&llvm, &needs))?;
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
            } else if let Some(name) = as_symbol(input) {
                symbols.add_name(name);
            } else {
                symbols.add_file(input, llvm)?;
            }
        }
        if reads_log {
            symbols.add_log(&read_log()?).context("standard input")?;
        }
        Ok(symbols)
    }

    fn print_components(&self, needs: &resolver::Needs) -> Result<()> {
        if needs.components.is_empty() {
            if needs.unresolved.is_empty() && needs.hints.is_empty() {
                output::note("the input needs none of LLVM's symbols");
            }
            return Ok(());
        }
        let mut parts = Vec::new();
        for need in &needs.components {
            if self.explain {
                parts.push(format!(
                    "{}\n  {}",
                    need.component,
                    need.symbols.join("\n  ")
                ));
            } else {
                parts.push(need.component.clone());
            }
        }
        let separator = if self.explain { "\n" } else { " " };
        output::print(parts.join(separator) + "\n")
    }
}

/// What is no file is a symbol, unless it looks like a file's name. A symbol has a dot or a slash
/// only among its parameters or as an operator, and then it has a `::` too.
fn as_symbol(input: &Path) -> Option<&str> {
    let text = input.to_str()?;
    let looks_like_file = text.contains(['.', '/', '\\']) && !text.contains("::");
    if text.is_empty() || looks_like_file || input.exists() {
        return None;
    }
    Some(text)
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

/// Says what the answer may leave out.
fn note_gaps(symbols: &Symbols, needs: &resolver::Needs) {
    if symbols.is_partial() {
        output::note(
            "the linker stopped early, so more may be needed; link with -Wl,--error-limit=0",
        );
    }
    let explains_foreign = |hint: &Hint| {
        matches!(
            hint.kind,
            HintKind::CxxRuntime | HintKind::SystemLibrary | HintKind::Libcxx
        )
    };
    if symbols.has_foreign() && !needs.hints.iter().any(explains_foreign) {
        output::note(
            "some undefined symbols are not LLVM's; \
             `--system-libs` names the libraries that it uses",
        );
    }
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

fn json_of<'a>(llvm: &'a Llvm, needs: &'a resolver::Needs) -> NeedsJson<'a> {
    let components = needs.components.iter().map(|need| NeedJson {
        name: &need.component,
        symbols: &need.symbols,
    });
    let unresolved = needs.unresolved.iter().map(|one| UnresolvedJson {
        symbol: &one.symbol,
        cause: one.cause.keyword(),
        explanation: &one.explanation,
    });
    let hints = needs.hints.iter().map(|hint| HintJson {
        kind: hint.kind.keyword(),
        text: &hint.text,
    });
    NeedsJson {
        llvm: LlvmJson::new(llvm),
        components: components.collect(),
        unresolved: unresolved.collect(),
        hints: hints.collect(),
    }
}
