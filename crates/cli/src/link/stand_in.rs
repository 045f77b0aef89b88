//! Behaves as the chosen LLVM's `llvm-config`. The arguments are read by hand, since their order
//! shows in the output.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use llvm_components_resolver::{LinkLine, LinkMode, Linkage, Llvm, Policy, Request, split_names};

use super::facts::{Answer, FACTS, Fact, LIBRARY_LINES, OfLine, OfLlvm, Subject};
use super::shim;
use super::which::{self, Which};
use crate::output;

pub const NAME: &str = "llvm-config";

/// The flags that are no [`FACTS`].
#[rustfmt::skip]
const OTHER_FLAGS: [(&str, &str); 7] = [
    ("src-root", "The source of a build tree, or the prefix (up to LLVM 15)"),
    ("link-static", "Link static archives"),
    ("link-shared", "Link libLLVM, or the shared library of each component"),
    ("ignore-libllvm", "Link the component libraries"),
    ("quote-paths", "Put a word in double quotes if a shell would split or expand it"),
    ("llvm LLVM", "A prefix, its CMake folder, its llvm-config, or a version requirement"),
    ("sysroot DIR", "Look inside another machine's file system"),
];

/// The part of a program's name after `llvm-config`, if it starts so.
pub fn name_suffix(program: &OsStr) -> Option<&str> {
    let name = Path::new(program).file_name()?.to_str()?;
    Some(name.strip_prefix(NAME)?.trim_end_matches(".exe"))
}

/// `suffix` is what follows `llvm-config` in the name of this program, such as `-19`.
pub fn run(arguments: &[OsString], suffix: &str) -> Result<ExitCode> {
    let (mut which, words) = split_which(arguments)?;
    if let Some(binding) = shim::own_binding()? {
        which.llvm = Some(binding.cmake_dir);
        which.sysroot = binding.sysroot;
    }
    which.llvm = which.llvm.or(version_in(suffix));
    let has = |flag: &str| words.iter().any(|word| word == flag);
    let llvm = match which.open() {
        Ok(llvm) => llvm,
        Err(error) => {
            if has("--help") {
                show_usage();
            }
            return Err(error);
        }
    };
    which.note_catalog(&llvm);

    let mut call = Call {
        llvm: &llvm,
        mode: mode_of(&words),
        components: Vec::new(),
        of_line: Vec::new(),
        answers: Vec::new(),
    };
    let outcome = call.answer(&words);
    // The original prints as it goes, so these lines come before an error.
    let quote_paths = has("--quote-paths");
    output::print_lines(call.answers.iter().map(|answer| answer.text(quote_paths)))?;
    outcome
}

/// The last flag for a link mode wins.
fn mode_of(words: &[String]) -> LinkMode {
    let mut mode = LinkMode::Default;
    for word in words {
        match word.as_str() {
            "--link-static" => mode = LinkMode::Static,
            "--link-shared" => mode = LinkMode::Shared,
            "--ignore-libllvm" => mode = LinkMode::Components,
            _ => {}
        }
    }
    mode
}

fn version_in(suffix: &str) -> Option<PathBuf> {
    for part in suffix.split('-') {
        // Fedora's names end in the word size.
        if part.starts_with(|first: char| first.is_ascii_digit()) && part != "32" && part != "64" {
            return Some(part.into());
        }
    }
    None
}

/// Takes the flags that choose an LLVM out of the arguments.
fn split_which(arguments: &[OsString]) -> Result<(Which, Vec<String>)> {
    let mut which = Which::default();
    let mut words = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let word = argument.to_string_lossy();
        let (flag, joined) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(OsStr::new(value))),
            None => (&*word, None),
        };
        if !which::FLAGS.contains(&flag) {
            words.push(word.into_owned());
            continue;
        }
        let Some(value) = joined.or_else(|| Some(arguments.next()?)) else {
            bail!("{flag} needs a value");
        };
        choose(&mut which, flag, value)?;
    }
    Ok((which, words))
}

fn choose(which: &mut Which, flag: &str, value: &OsStr) -> Result<()> {
    let is_repeated = match flag {
        "--llvm" => which.llvm.replace(value.into()).is_some(),
        "--sysroot" => which.sysroot.replace(value.into()).is_some(),
        "--catalog" => which.catalog.replace(value.into()).is_some(),
        _ => {
            let release = value.to_string_lossy().parse();
            let release = release.context("--release needs a number such as 19")?;
            which.release.replace(release).is_some()
        }
    };
    let names_installation = which.llvm.is_some() || which.sysroot.is_some();
    let choices = [
        names_installation,
        which.release.is_some(),
        which.catalog.is_some(),
    ];
    if is_repeated || choices.into_iter().filter(|&is_made| is_made).count() > 1 {
        bail!("an LLVM is already chosen; leave out {flag}");
    }
    Ok(())
}

/// One call of `llvm-config`. Most flags are answered at once, and those about libraries at the
/// end.
struct Call<'a> {
    llvm: &'a Llvm,
    mode: LinkMode,
    components: Vec<&'a str>,
    of_line: Vec<OfLine>,
    answers: Vec<Answer>,
}

impl<'a> Call<'a> {
    fn answer(&mut self, words: &'a [String]) -> Result<ExitCode> {
        for word in words {
            if !word.starts_with('-') {
                self.components.push(word);
            } else if !self.take_flag(word)? {
                // Before LLVM 15 `--help` too was unknown, and gave the usage as a failure.
                if word != "--help" {
                    let major = self.llvm.version().major();
                    output::error(format!(
                        "the llvm-config of LLVM {major} has no flag `{word}`"
                    ));
                }
                show_usage();
                return Ok(ExitCode::FAILURE);
            }
        }
        let has_flags = words.len() > self.components.len();
        let has_unused_components = self.of_line.is_empty() && !self.components.is_empty();
        if !has_flags || has_unused_components {
            output::error("say what to print, as in `llvm-config --libs x86`");
            show_usage();
            return Ok(ExitCode::FAILURE);
        }
        self.answer_about_libraries()?;
        Ok(ExitCode::SUCCESS)
    }

    /// Returns whether this release's `llvm-config` has the flag.
    fn take_flag(&mut self, flag: &str) -> Result<bool> {
        let llvm = self.llvm;
        let major = llvm.version().major();
        match flag {
            "--link-static" | "--link-shared" | "--ignore-libllvm" | "--quote-paths" => {}
            "--help" if major >= 15 => show_usage(),
            "--src-root" if major < 16 => {
                let installation = llvm.installation()?;
                let folder = installation.source_dir().unwrap_or(installation.prefix());
                self.answers.push(Answer::path(folder));
            }
            "--ldflags" => {
                let flags = llvm.llvm_config_ldflags(self.mode)?;
                self.answers.push(Answer::Words(flags));
            }
            _ => {
                let is_named = |fact: &&Fact| flag.strip_prefix("--") == Some(flag_of(fact));
                match FACTS.iter().find(is_named).map(|fact| fact.subject) {
                    Some(Subject::Llvm(fact)) => {
                        self.answers.push(fact.answer(llvm, &Request::default())?)
                    }
                    Some(Subject::Line(fact)) => self.of_line.push(fact),
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn answer_about_libraries(&mut self) -> Result<()> {
        for &name in &self.components {
            if split_names([name]) != [name] {
                bail!("`{name}` is not a component; give each name as an argument of its own");
            }
        }
        if self.of_line.is_empty() {
            // The original checks for libLLVM even when no library is asked for.
            if self.mode == LinkMode::Shared {
                self.link(&["support"])?;
            }
            return Ok(());
        }
        let line = self.link(&self.components)?;
        // This flag silences the others.
        if self.of_line.contains(&OfLine::SharedMode) {
            let mut files = line.libraries.iter();
            let has_archive = files.any(|file| file.linkage == Linkage::Static);
            let linkage = if has_archive {
                Linkage::Static
            } else {
                line.linkage
            };
            self.answers.push(Answer::Text(linkage.to_string()));
            return Ok(());
        }
        if self.of_line.contains(&OfLine::LibFiles) {
            self.llvm.installation()?;
        }
        if let Some(fact) = LIBRARY_LINES.iter().find(|one| self.of_line.contains(one)) {
            self.answers.push(fact.answer(&line));
        }
        if self.of_line.contains(&OfLine::SystemLibs) {
            self.answers.push(OfLine::SystemLibs.answer(&line));
        }
        Ok(())
    }

    fn link(&self, names: &[&str]) -> Result<LinkLine> {
        let request = Request::new(names).mode(self.mode);
        Ok(self.llvm.link(&request.policy(Policy::LlvmConfig))?)
    }
}

/// Under its own name, this program keeps `--version` for itself.
fn flag_of(fact: &Fact) -> &'static str {
    match fact.subject {
        Subject::Llvm(OfLlvm::Version) => "version",
        _ => fact.flag,
    }
}

/// rustc's build looks for `quote-paths` in this.
fn show_usage() {
    let facts = FACTS.iter().map(|fact| (flag_of(fact), fact.help));
    let mut rows = Vec::new();
    for (flag, help) in facts.chain(OTHER_FLAGS) {
        rows.push([format!("--{flag}"), help.to_owned()]);
    }
    let intro = "llvm-components stands in for llvm-config here. No component means `all`.";
    let flags = output::table(&rows);
    let usage = format!(
        "{NAME} FLAG... [COMPONENT...]\n{intro}\n{}",
        flags.trim_end()
    );
    output::report("usage", usage);
}
