//! `doctor`: what is wrong with an installation.

use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_resolver::{Compiler, Fault, Finding, Llvm};
use serde::Serialize;

use super::which::{LlvmJson, Which};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    format: Format,
    /// Only look at the files, and do not compile, link and run a small JIT
    #[arg(long)]
    no_run: bool,
    #[command(flatten)]
    which: Which,
}

#[derive(Serialize)]
struct DoctorJson<'a> {
    /// `None` if it cannot be read.
    llvm: Option<LlvmJson<'a>>,
    can_link: bool,
    /// Whether a small JIT was built and run, or that was attempted.
    tried_jit: bool,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    fault: &'static str,
    severity: &'static str,
    problem: &'a str,
    advice: &'a str,
}

impl Doctor {
    pub fn run(&self) -> Result<ExitCode> {
        if self.which.names_catalog() {
            bail!("a catalog has no files to check; leave out --release or --catalog");
        }
        let mut findings = self.which.search()?.doctor(&self.library_path())?;
        let llvm = self.which.open().ok();
        let mut tried_jit = false;
        // After an error, the trial would only fail for the same reason.
        if let Some(llvm) = &llvm
            && !self.no_run
            && !findings.iter().any(|finding| finding.breaks_linking)
            && let Some(of_trial) = llvm.try_jit(&users_compiler()?)?
        {
            tried_jit = of_trial
                .iter()
                .all(|finding| finding.fault != Fault::NoCompiler);
            findings.extend(of_trial.into_iter().map(with_variables));
            findings.sort_by_key(|finding| !finding.breaks_linking);
        }
        let can_link = !findings.iter().any(|finding| finding.breaks_linking);
        if self.format.is_json() {
            output::print_json(&DoctorJson {
                llvm: llvm.as_ref().map(LlvmJson::new),
                can_link,
                tried_jit,
                findings: findings.iter().map(json_of).collect(),
            })?;
            return Ok(output::status(can_link));
        }
        output::print_lines(findings.iter().map(text_of))?;
        // A script hears nothing of a healthy installation.
        if let Some(llvm) = llvm
            && (!findings.is_empty() || stderr().is_terminal())
        {
            note_verdict(&llvm, &findings, tried_jit)?;
        }
        Ok(output::status(can_link))
    }

    /// The folders that this machine's linker is told to search. They mean nothing in a sysroot.
    fn library_path(&self) -> Vec<PathBuf> {
        match std::env::var_os("LIBRARY_PATH") {
            Some(list) if self.which.sysroot.is_none() => std::env::split_paths(&list).collect(),
            _ => Vec::new(),
        }
    }
}

/// The compiler that Make would run. Each of these variables may have several words.
fn users_compiler() -> Result<Compiler> {
    let words = |name: &str| -> Result<Vec<OsString>> {
        let value = std::env::var_os(name).unwrap_or_default();
        if name == "CXX" && Path::new(&value).is_file() {
            return Ok(vec![value]);
        }
        let words = value.to_str().and_then(shlex::split);
        let words = words.with_context(|| format!("{name} has an open quote, or is not UTF-8"))?;
        Ok(words.into_iter().map(OsString::from).collect())
    };
    let mut command = words("CXX")?.into_iter();
    let mut compiler = Compiler::new(command.next().unwrap_or("c++".into()));
    compiler.flags = command.chain(words("CXXFLAGS")?).collect();
    compiler.link_flags = words("LDFLAGS")?;
    Ok(compiler)
}

/// Adds the user's variables to a failure of the trial, since they may be its cause.
fn with_variables(mut finding: Finding) -> Finding {
    if finding.fault != Fault::TrialFailed {
        return finding;
    }
    for name in ["CXX", "CXXFLAGS", "LDFLAGS"] {
        if let Some(value) = std::env::var_os(name)
            && !value.is_empty()
        {
            finding.problem += &format!("\n  {name} is `{}`", value.display());
        }
    }
    finding
}

fn severity_of(finding: &Finding) -> &'static str {
    if finding.breaks_linking {
        "error"
    } else {
        "warning"
    }
}

fn text_of(finding: &Finding) -> String {
    let severity = severity_of(finding);
    format!("{severity}: {}\n  {}", finding.problem, finding.advice)
}

fn json_of(finding: &Finding) -> FindingJson<'_> {
    FindingJson {
        fault: finding.fault.keyword(),
        severity: severity_of(finding),
        problem: &finding.problem,
        advice: &finding.advice,
    }
}

fn note_verdict(llvm: &Llvm, findings: &[Finding], tried_jit: bool) -> Result<()> {
    let prefix = llvm.installation()?.prefix().display();
    let errors: Vec<&Finding> = findings
        .iter()
        .filter(|finding| finding.breaks_linking)
        .collect();
    let verdict = if errors.iter().any(|error| error.fault != Fault::TrialFailed) {
        "needs repair"
    } else if !errors.is_empty() {
        "shows no error in its files, but a small JIT fails with this compiler and these settings"
    } else if !tried_jit {
        "can be linked, as far as its files show"
    } else if findings
        .iter()
        .any(|finding| finding.fault == Fault::TrialFailed)
    {
        "can be linked, but only in its default mode"
    } else {
        "can be linked, and a small JIT runs on it"
    };
    output::note(format!("LLVM {} in {prefix} {verdict}", llvm.version()));
    Ok(())
}
