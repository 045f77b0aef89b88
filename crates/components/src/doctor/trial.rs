//! Compiles, links and runs a small JIT. That finds what no look at the files can, such as a
//! compiler that is too old or a linker that damages the code.

use std::env::consts::EXE_SUFFIX;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use llvm_components_support::real_path;

use crate::link::compile_flags::cxx_standard;
use crate::link::line::NO_RELAX;
use crate::platform::is_this_machine;
use crate::process::{self, Finished};
use crate::{
    Artifact, Compiler, Error, Fault, Finding, LinkLine, LinkMode, Linkage, Llvm, Platform,
    Request, Result, Symbols, SystemLibrary,
};

const SOURCE: &str = include_str!("trial.cpp");
const RESULT: &str = "42";

/// A static link of a debugging build takes minutes.
const BUILD_LIMIT: Duration = Duration::from_secs(900);
const RUN_LIMIT: Duration = Duration::from_secs(60);

const SHOWN_LINES: usize = 8;

/// How many characters are shown from the start and from the end of a long line.
const SHOWN_START: usize = 50;
const SHOWN_END: usize = 90;

impl Llvm {
    /// Compiles a small JIT, links it statically and shared, and runs it. The findings say what
    /// failed. `None` if nothing can be tried here: in a sysroot, for another machine, for MSVC, or
    /// without a backend for this machine.
    pub fn try_jit(&self, compiler: &Compiler) -> Result<Option<Vec<Finding>>> {
        let settings = &self.settings;
        let targets = self.components.targets();
        let can_run = self.installation()?.sysroot().is_none()
            && is_this_machine(&settings.host_triple)
            && settings.platform != Platform::Msvc
            && targets.built.contains(&targets.native);
        if !can_run {
            return Ok(None);
        }
        let folder =
            tempfile::tempdir().map_err(|cause| Error::io(&std::env::temp_dir(), cause))?;
        let source = folder.path().join("trial.cpp");
        std::fs::write(&source, SOURCE).map_err(|cause| Error::io(&source, cause))?;
        let trial = Trial {
            llvm: self,
            compiler,
            request: Request::new(["orcjit", "native"]).artifact(Artifact::Jit),
            object: source.with_extension("o"),
        };
        if let Some(finding) = trial.compile(&source)? {
            return Ok(Some(vec![finding]));
        }

        let default_linkage = self.link(&trial.request)?.linkage;
        let mut findings = Vec::new();
        for mode in [LinkMode::Static, LinkMode::Shared] {
            // Many an LLVM has only one kind of library, and that is no fault.
            let Ok(line) = self.link(&trial.request.clone().mode(mode)) else {
                continue;
            };
            let program = folder.path().join(format!("{}{EXE_SUFFIX}", line.linkage));
            let finding = trial
                .link(&line, &program)
                .or_else(|| trial.run(&line, &program));
            if let Some(mut finding) = finding {
                finding.breaks_linking = line.linkage == default_linkage;
                if let Some(advice) = trial.advice_on_flags(&line) {
                    finding.advice = advice;
                }
                findings.push(finding);
            }
        }
        Ok(Some(findings))
    }
}

struct Trial<'a> {
    llvm: &'a Llvm,
    compiler: &'a Compiler,
    request: Request,
    object: PathBuf,
}

impl Trial<'_> {
    fn compile(&self, source: &Path) -> Result<Option<Finding>> {
        let mut command = self.compiler.command();
        command.args(self.llvm.cxx_flags_for(&self.request)?);
        command.arg("-c").arg(source).arg("-o").arg(&self.object);
        let name = self.compiler.program.display();
        let outcome = process::run(&mut command, BUILD_LIMIT);
        if let Err(cause) = &outcome
            && cause.kind() != io::ErrorKind::TimedOut
        {
            return Ok(Some(Finding::minor(
                Fault::NoCompiler,
                format!("no program was tried, since `{name}` cannot be run: {cause}"),
                "install a C++ compiler, or name one in CXX",
            )));
        }
        let standard = cxx_standard(&self.llvm.settings);
        Ok(self.failure(
            &outcome,
            &format!("`{name}` cannot compile a small JIT"),
            &format!("check CXXFLAGS, or name a compiler with all of C++{standard} in CXX"),
        ))
    }

    fn link(&self, line: &LinkLine, program: &Path) -> Option<Finding> {
        let mut command = self.compiler.command();
        command.args(&self.compiler.link_flags);
        command
            .arg(&self.object)
            .arg("-o")
            .arg(program)
            .args(line.flags());
        if self.llvm.settings.host_triple.contains("linux") {
            command.arg("-ldl");
        }
        let name = self.compiler.program.display();
        self.failure(
            &process::run(&mut command, BUILD_LIMIT),
            &format!("`{name}` cannot link a small JIT with the {} line", line.linkage),
            "check LDFLAGS, or name in CXX a compiler that is as new as the one that built this LLVM",
        )
    }

    fn run(&self, line: &LinkLine, program: &Path) -> Option<Finding> {
        let subject = format!("a small JIT links with the {} line, but", line.linkage);
        let outcome = process::run(&mut Command::new(program), RUN_LIMIT);
        let advice = match (&outcome, line.linkage) {
            (Err(cause), _) if cause.kind() == io::ErrorKind::PermissionDenied => {
                "set TMPDIR to a folder whose programs may be run"
            }
            (_, Linkage::Static) => {
                "try another linker, as with LDFLAGS=-fuse-ld=lld, or link with --link-shared"
            }
            (_, Linkage::Shared) => {
                "check that LD_LIBRARY_PATH has no other LLVM or C++ library, or link with --link-static"
            }
        };
        if let Some(finding) = self.failure(&outcome, &format!("{subject} does not run"), advice) {
            return Some(finding);
        }
        let printed = outcome.ok()?.stdout;
        let mut lines = printed.lines();
        let result = lines.next().unwrap_or_default();
        if result != RESULT {
            let problem = format!("{subject} gives `{result:.40}` in place of {RESULT}");
            return Some(Finding::fatal(Fault::TrialFailed, problem, advice));
        }
        let loaded = real_path(lines.next()?).ok()?;
        let mut linked = line
            .libraries
            .iter()
            .filter_map(|file| real_path(file.path.as_ref()?).ok());
        if line.linkage == Linkage::Static || linked.any(|file| file == loaded) {
            return None;
        }
        Some(Finding::fatal(
            Fault::TrialFailed,
            format!("{subject} loads another LLVM: {}", loaded.display()),
            "take its folder out of LD_LIBRARY_PATH and of any run path in LDFLAGS, which come first",
        ))
    }

    /// `None` if the step succeeded. `usual_advice` is for output that says nothing more exact.
    fn failure(
        &self,
        outcome: &io::Result<Finished>,
        what: &str,
        usual_advice: &str,
    ) -> Option<Finding> {
        let finished = match outcome {
            Ok(finished) if finished.status.success() => return None,
            Ok(finished) => finished,
            Err(cause) => {
                let problem = format!("{what}: {cause}");
                return Some(Finding::fatal(Fault::TrialFailed, problem, usual_advice));
            }
        };
        let mut problem = format!("{what} ({})", finished.status);
        for line in telling_lines(&finished.stderr) {
            problem += &format!("\n    {}", shortened(line));
        }
        let advice = self.advice_for(&finished.stderr);
        let advice = advice.unwrap_or_else(|| usual_advice.to_owned());
        Some(Finding::fatal(Fault::TrialFailed, problem, advice))
    }

    /// For a flag of the user's that cannot go with `line`. The messages that it causes mislead.
    fn advice_on_flags(&self, line: &LinkLine) -> Option<String> {
        for flag in ["-static-pie", "-static"] {
            if !self.compiler.has_flag(flag) {
                continue;
            }
            let reason = if flag == "-static-pie" && line.needs_no_relax {
                format!("such a program cannot start with this line's {NO_RELAX}")
            } else {
                "this line is not for a static program".to_owned()
            };
            return Some(format!(
                "leave out {flag}, since {reason}; `--for static-executable` gives the line for one"
            ));
        }
        if self.compiler.has_flag("-stdlib=libc++") && self.llvm_uses_libstdcxx() {
            return Some(
                "leave out -stdlib=libc++, since this LLVM was built with libstdc++".to_owned(),
            );
        }
        None
    }

    /// Only its archives tell.
    fn llvm_uses_libstdcxx(&self) -> bool {
        let request = self.request.clone().mode(LinkMode::Static);
        let Ok(line) = self.llvm.link(&request) else {
            return false;
        };
        self.llvm.cxx_runtime(&line) == Some(SystemLibrary::Name("stdc++".into()))
    }

    /// What `needs` makes of a log.
    fn advice_for(&self, log: &str) -> Option<String> {
        let lacks_runtime = log.contains("DSO missing")
            || (log.contains("undefined")
                && (log.contains("std::") || log.contains("operator new")));
        if lacks_runtime && self.compiler.is_for_c() {
            let advice = "CXX is a C compiler, which does not link the C++ runtime; \
                          name a C++ compiler there, such as g++ or clang++";
            return Some(advice.to_owned());
        }
        if log.contains("GLIBCXX_") || log.contains("CXXABI_") {
            let advice = "this LLVM needs a newer libstdc++; name a newer compiler in CXX";
            return Some(advice.to_owned());
        }
        let mut symbols = Symbols::new();
        symbols.add_log(log).ok()?;
        let needs = self.llvm.needs(&symbols).ok()?;
        if let Some(hint) = needs.hints.into_iter().next() {
            return Some(hint.text);
        }
        Some(needs.unresolved.into_iter().next()?.explanation)
    }
}

/// A linker's line starts with the file and ends with the fault, so its middle is left out.
fn shortened(line: &str) -> String {
    let letters: Vec<char> = line.chars().collect();
    if letters.len() <= SHOWN_START + SHOWN_END {
        return line.to_owned();
    }
    let start = String::from_iter(&letters[..SHOWN_START]);
    let end = String::from_iter(&letters[letters.len() - SHOWN_END..]);
    format!("{start}...{end}")
}

/// The first lines of a log, without those that only say where the next one comes from.
fn telling_lines(log: &str) -> impl Iterator<Item = &str> {
    let lines = log.lines().map(str::trim);
    let is_of_chain = |line: &str| {
        line.starts_with("In file included")
            || line.starts_with("from ")
            || line.contains(": in function `")
    };
    lines
        .filter(move |line| !line.is_empty() && !is_of_chain(line))
        .take(SHOWN_LINES)
}
