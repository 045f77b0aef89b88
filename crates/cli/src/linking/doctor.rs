//! `doctor`: what is wrong with an installation.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::{Finding, Llvm};
use serde::Serialize;

use super::which::{LlvmJson, Which};
use crate::output::{self, Format};

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

#[derive(Serialize)]
struct DoctorJson<'a> {
    /// `None` if it cannot be read.
    llvm: Option<LlvmJson<'a>>,
    can_link: bool,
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
        let findings = self.which.search()?.doctor(&self.library_path())?;
        let can_link = !findings.iter().any(|finding| finding.breaks_linking);
        let llvm = self.which.open().ok();
        if self.format.is_json() {
            output::print_json(&DoctorJson {
                llvm: llvm.as_ref().map(LlvmJson::new),
                can_link,
                findings: findings.iter().map(json_of).collect(),
            })?;
            return Ok(output::status(can_link));
        }
        output::print_lines(findings.iter().map(text_of))?;
        // A script hears nothing of a healthy installation.
        if let Some(llvm) = llvm
            && (!findings.is_empty() || stderr().is_terminal())
        {
            note_verdict(&llvm, can_link)?;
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

fn note_verdict(llvm: &Llvm, can_link: bool) -> Result<()> {
    let prefix = llvm.installation()?.prefix().display();
    let verdict = if can_link {
        "can be linked"
    } else {
        "needs repair"
    };
    output::note(format!("LLVM {} in {prefix} {verdict}", llvm.version()));
    Ok(())
}
