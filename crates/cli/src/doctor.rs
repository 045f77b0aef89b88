//! `doctor`: what is wrong with an installation.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use llvm_components_resolver::Finding;
use serde_json::json;

use crate::output::{self, Format};
use crate::which::{self, Which};

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl Doctor {
    pub fn run(&self) -> Result<ExitCode> {
        ensure!(
            !self.which.names_catalog(),
            "a catalog has no files to check; leave out --release or --catalog"
        );
        let library_path =
            std::env::var_os("LIBRARY_PATH").filter(|_| self.which.sysroot.is_none());
        let library_path: Vec<PathBuf> = library_path
            .iter()
            .flat_map(std::env::split_paths)
            .collect();
        let findings = self.which.search()?.doctor(&library_path)?;
        let can_link = findings.iter().all(|finding| !finding.breaks_linking);
        let severity = |finding: &Finding| {
            if finding.breaks_linking {
                "error"
            } else {
                "warning"
            }
        };
        let llvm = self.which.open().ok();
        if self.format.is_json() {
            let findings = findings.iter().map(|finding| {
                let Finding {
                    fault,
                    problem,
                    advice,
                    ..
                } = finding;
                json!({
                    "fault": output::keyword(fault),
                    "severity": severity(finding),
                    "problem": problem,
                    "advice": advice,
                })
            });
            let (llvm, findings) = (
                llvm.as_ref().map(which::describe),
                findings.collect::<Vec<_>>(),
            );
            output::print_json(
                &json!({ "llvm": llvm, "can_link": can_link, "findings": findings }),
            )?;
        } else {
            let text = |finding: &Finding| {
                format!(
                    "{}: {}\n  {}\n",
                    severity(finding),
                    finding.problem,
                    finding.advice
                )
            };
            output::print(findings.iter().map(text).collect::<String>())?;
            if let Some(llvm) = llvm.filter(|_| !findings.is_empty() || stderr().is_terminal()) {
                let verdict = if can_link {
                    "can be linked"
                } else {
                    "needs repair"
                };
                output::report(
                    "note",
                    format!(
                        "LLVM {} in {} {verdict}",
                        llvm.version(),
                        llvm.installation()?.prefix().display()
                    ),
                );
            }
        }
        Ok(ExitCode::from(u8::from(!can_link)))
    }
}
