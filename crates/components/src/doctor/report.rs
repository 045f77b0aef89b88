//! All that `doctor` says of the chosen LLVM: the checks of its files, the trial and the verdict.

use std::ffi::OsString;

use crate::{Compiler, Error, ErrorKind, Fault, Finding, Llvm, Result, Search};

/// What [`Search::doctor`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The chosen LLVM. `None` if it cannot be read.
    pub llvm: Option<Llvm>,
    /// What is wrong with it. What breaks linking comes first.
    pub findings: Vec<Finding>,
    /// Whether there was a compiler to try a small JIT with.
    pub tried_jit: bool,
}

impl Search {
    /// Checks the chosen LLVM, even if it cannot be read or has no development files. With
    /// `tries_jit`, one whose files are sound then gets [`Llvm::try_jit`]. The environment gives
    /// `LIBRARY_PATH` and the [compiler](Compiler::from_environment).
    pub fn doctor(
        &self,
        environment: impl Fn(&str) -> Option<OsString>,
        tries_jit: bool,
    ) -> Result<Report> {
        // This machine's folders mean nothing in a sysroot.
        let library_path = match environment("LIBRARY_PATH") {
            Some(list) if self.sysroot.is_none() => std::env::split_paths(&list).collect(),
            _ => Vec::new(),
        };
        let (llvm, findings) = match self.find() {
            Ok(llvm) => (Some(llvm.clone()), llvm.doctor(&library_path)),
            Err(error) => (None, Err(error)),
        };
        let findings = match findings {
            Ok(findings) => findings,
            Err(error) => vec![self.finding_for(error)?],
        };
        let mut report = Report {
            llvm,
            findings,
            tried_jit: false,
        };
        // After an error, the trial would only fail for the same reason.
        if let Some(llvm) = &report.llvm
            && tries_jit
            && report.can_link()
            && let Some(of_trial) = llvm.try_jit(&Compiler::from_environment(&environment)?)?
        {
            report.tried_jit = of_trial.iter().all(|one| one.fault != Fault::NoCompiler);
            for finding in of_trial {
                report.findings.push(with_variables(finding, &environment));
            }
            report.findings.sort_by_key(|one| !one.breaks_linking);
        }
        Ok(report)
    }

    /// It stays an error if there is no LLVM at all.
    fn finding_for(&self, error: Error) -> Result<Finding> {
        if ![ErrorKind::NotFound, ErrorKind::UnusableOnPath].contains(&error.kind()) {
            return Ok(Finding::damaged(&error));
        }
        let (problem, advice) = self.find_runtime_only()?.ok_or(error)?;
        Ok(Finding::fatal(Fault::RuntimeOnly, problem, advice))
    }
}

/// Adds the user's variables to a failure of the trial, since they may be its cause.
fn with_variables(mut finding: Finding, environment: impl Fn(&str) -> Option<OsString>) -> Finding {
    for name in ["CXX", "CXXFLAGS", "LDFLAGS"] {
        if finding.fault == Fault::TrialFailed
            && let Some(value) = environment(name)
            && !value.is_empty()
        {
            finding.problem += &format!("\n  {name} is `{}`", value.display());
        }
    }
    finding
}

impl Report {
    /// Whether ordinary links work.
    pub fn can_link(&self) -> bool {
        !self.findings.iter().any(|one| one.breaks_linking)
    }

    /// The end of a sentence about the LLVM, such as "needs repair".
    pub fn verdict(&self) -> &'static str {
        let is_of_trial = |one: &Finding| one.fault == Fault::TrialFailed;
        let mut findings = self.findings.iter();
        if findings.any(|one| one.breaks_linking && !is_of_trial(one)) {
            "needs repair"
        } else if !self.can_link() {
            "shows no error in its files, but a small JIT fails with this compiler and these settings"
        } else if !self.tried_jit {
            "can be linked, as far as its files show"
        } else if self.findings.iter().any(is_of_trial) {
            "can be linked, but only in its default mode"
        } else {
            "can be linked, and a small JIT runs on it"
        }
    }
}
