//! `doctor`: what is wrong with an installation.

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::{Finding, Report};
use serde_json::{Value, json};

use super::json::llvm_json;
use super::which::Which;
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

impl Doctor {
    pub fn run(&self) -> Result<ExitCode> {
        let choice = self.which.choice();
        if choice.names_catalog() {
            bail!("a catalog has no files to check; leave out --release or --catalog");
        }
        let report = choice
            .search()?
            .doctor(|name| std::env::var_os(name), !self.no_run)?;
        let status = output::status(report.can_link());
        if self.format.is_json() {
            output::print_json(&json_of(&report)?)?;
            return Ok(status);
        }
        output::print_lines(report.findings.iter().map(text_of))?;
        // A script hears nothing of a healthy installation.
        if let Some(llvm) = &report.llvm
            && (!report.findings.is_empty() || stderr().is_terminal())
        {
            let prefix = llvm.installation()?.prefix().display();
            let verdict = report.verdict();
            output::note(format!("LLVM {} in {prefix} {verdict}", llvm.version()));
        }
        Ok(status)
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

fn json_of(report: &Report) -> Result<Value> {
    let mut findings = Vec::new();
    for finding in &report.findings {
        findings.push(json!({
            "fault": finding.fault,
            "severity": severity_of(finding),
            "problem": finding.problem,
            "advice": finding.advice,
        }));
    }
    Ok(json!({
        "llvm": report.llvm.as_ref().map(llvm_json).transpose()?,
        "can_link": report.can_link(),
        "tried_jit": report.tried_jit,
        "findings": findings,
    }))
}
