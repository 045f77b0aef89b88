//! Answers as `llvm-config` does. The arguments are read by hand, since their order shows in the
//! output.

use std::ffi::OsString;

use super::arguments::{NAME, mode_of, take_choice, version_in};
use crate::link::line::NO_RELAX;
use crate::link::no_relax::is_x86_64_elf;
use crate::link::system::line::SystemLine;
use crate::query::answer::Answer;
use crate::query::facts::{Fact, LIBRARY_LINES, LLVM_CONFIG_FACTS, Subject};
use crate::read::binding::Binding;
use crate::{
    ConfigValue, Error, LinkLine, LinkMode, Linkage, Llvm, LlvmChoice, Policy, Request, Result,
    Search, split_names,
};

/// The flags that are no facts.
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

/// What one call prints, in this order, and how it ends.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// These go to stderr.
    pub diagnostics: Vec<Diagnostic>,
    /// This goes to stdout. The original prints as it goes, so there may be text before an error.
    pub text: String,
    /// The error that cut the call short.
    pub error: Option<Error>,
    /// Whether the status is 0. Otherwise it is 1.
    pub succeeded: bool,
}

/// A message of the stand-in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The word before it: `note`, `error` or `usage`.
    pub heading: &'static str,
    /// The message.
    pub text: String,
}

/// Behaves as the `llvm-config` of the LLVM that `arguments` choose within `search`.
///
/// `suffix` is the [end of the program's name](super::name_suffix), such as `-19`, which chooses if
/// `--llvm` does not. A `binding` comes before both.
pub fn run(
    search: Search,
    arguments: &[OsString],
    suffix: &str,
    binding: Option<Binding>,
) -> Output {
    let mut output = Output::default();
    let mut choice = LlvmChoice {
        base: search,
        ..LlvmChoice::default()
    };
    let outcome = take_choice(arguments, &mut choice).and_then(|words| {
        if let Some(binding) = binding {
            choice.llvm = Some(binding.cmake_dir);
            choice.sysroot = binding.sysroot;
        }
        choice.llvm = choice.llvm.or(version_in(suffix));
        answer(&choice, &words, &mut output)
    });
    output.error = outcome.err();
    output
}

fn answer(choice: &LlvmChoice, words: &[String], output: &mut Output) -> Result<()> {
    let has = |flag: &str| words.iter().any(|word| word == flag);
    let opened = choice.open();
    if opened.is_err() && has("--help") {
        output.report("usage", usage());
    }
    let llvm = opened?;
    if let Some(note) = choice.catalog_note(&llvm) {
        output.report("note", note);
    }
    let mut stand_in = StandIn {
        llvm: &llvm,
        mode: mode_of(words),
        quote_paths: has("--quote-paths"),
        components: Vec::new(),
        of_line: Vec::new(),
        output,
    };
    stand_in.answer(words)
}

impl Output {
    fn report(&mut self, heading: &'static str, text: impl Into<String>) {
        let text = text.into();
        self.diagnostics.push(Diagnostic { heading, text });
    }
}

/// One call of `llvm-config`. Most flags are answered at once, and those about libraries at the
/// end.
struct StandIn<'a> {
    llvm: &'a Llvm,
    mode: LinkMode,
    quote_paths: bool,
    components: Vec<&'a str>,
    /// What is asked about the libraries.
    of_line: Vec<Subject>,
    output: &'a mut Output,
}

impl<'a> StandIn<'a> {
    fn answer(&mut self, words: &'a [String]) -> Result<()> {
        for word in words {
            if !word.starts_with('-') {
                self.components.push(word);
            } else if !self.take_flag(word)? {
                // Before LLVM 15 `--help` too was unknown, and gave the usage as a failure.
                if word != "--help" {
                    let major = self.llvm.version().major();
                    let problem = format!("the llvm-config of LLVM {major} has no flag `{word}`");
                    self.output.report("error", problem);
                }
                self.output.report("usage", usage());
                return Ok(());
            }
        }
        let has_flags = words.len() > self.components.len();
        let has_unused_components = self.of_line.is_empty() && !self.components.is_empty();
        if !has_flags || has_unused_components {
            self.output
                .report("error", "say what to print, as in `llvm-config --libs x86`");
            self.output.report("usage", usage());
            return Ok(());
        }
        self.answer_about_libraries()?;
        self.output.succeeded = true;
        Ok(())
    }

    /// Returns whether this release's `llvm-config` has the flag.
    fn take_flag(&mut self, flag: &str) -> Result<bool> {
        let llvm = self.llvm;
        let major = llvm.version().major();
        match flag {
            "--link-static" | "--link-shared" | "--ignore-libllvm" | "--quote-paths" => {}
            "--help" if major >= 15 => self.output.report("usage", usage()),
            "--src-root" if major < 16 => {
                let installation = llvm.installation()?;
                let folder = installation.source_dir().unwrap_or(installation.prefix());
                self.print(Answer::path(folder));
            }
            "--ldflags" => self.print(Answer::Words(ldflags(llvm, self.mode)?)),
            _ => {
                let is_named = |fact: &&Fact| flag.strip_prefix("--") == Some(flag_of(fact));
                let fact = LLVM_CONFIG_FACTS.iter().find(is_named);
                match fact.map(|fact| fact.subject) {
                    Some(subject) if subject.needs_line() => self.of_line.push(subject),
                    Some(subject) => self.print(subject.answer(llvm, &Request::default(), None)?),
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn answer_about_libraries(&mut self) -> Result<()> {
        for &name in &self.components {
            if split_names([name]) != [name] {
                let error = Error::malformed(format!("`{name}` is not a component"));
                return Err(error.advise("give each name as an argument of its own"));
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
        if self.of_line.contains(&Subject::SharedMode) {
            let mut files = line.libraries.iter();
            let has_archive = files.any(|file| file.linkage == Linkage::Static);
            let linkage = if has_archive {
                Linkage::Static
            } else {
                line.linkage
            };
            self.print(Answer::Text(linkage.to_string()));
            return Ok(());
        }
        if self.of_line.contains(&Subject::LibFiles) {
            self.llvm.installation()?;
        }
        let library_line = LIBRARY_LINES
            .into_iter()
            .find(|one| self.of_line.contains(one));
        if let Some(subject) = library_line {
            self.print(subject.answer(self.llvm, &Request::default(), Some(&line))?);
        }
        if self.of_line.contains(&Subject::SystemLibs) {
            self.print(Answer::Words(line.system_flags()));
        }
        Ok(())
    }

    fn print(&mut self, answer: Answer) {
        self.output.text += &answer.text(self.quote_paths);
        self.output.text += "\n";
    }

    fn link(&self, names: &[&str]) -> Result<LinkLine> {
        let request = Request::new(names).mode(self.mode);
        self.llvm.link(&request.policy(Policy::LlvmConfig))
    }
}

/// Under its own name, this program keeps `--version` for itself.
fn flag_of(fact: &Fact) -> &'static str {
    match fact.subject {
        Subject::Version => "version",
        _ => fact.flag,
    }
}

/// rustc's build looks for `quote-paths` in this.
fn usage() -> String {
    let mut text = format!(
        "{NAME} FLAG... [COMPONENT...]\n\
         llvm-components stands in for llvm-config here. No component means `all`."
    );
    let facts = LLVM_CONFIG_FACTS
        .iter()
        .map(|fact| (flag_of(fact), fact.help));
    for (flag, help) in facts.chain(OTHER_FLAGS) {
        text += &format!("\n--{flag:16}{help}");
    }
    text
}

/// What `llvm-config` prints for `--ldflags` does not depend on the components. It has the folders
/// for its fixed system libraries, and `-Wl,--no-relax` where GNU ld might mislink an archive.
fn ldflags(llvm: &Llvm, mode: LinkMode) -> Result<Vec<String>> {
    llvm.installation()?;
    llvm.check(&[ConfigValue::LibDir, ConfigValue::Libraries])?;
    let mut flags = Vec::new();
    for folder in SystemLine::of_llvm_config(llvm)?.search_dirs(llvm) {
        flags.push(llvm.settings.platform.search_flag(&folder));
    }
    // A caller often asks for the libraries in another call, which may be a static one.
    let may_be_static = mode != LinkMode::Shared && llvm.components.linkage() == Linkage::Static;
    if may_be_static && is_x86_64_elf(llvm) && !llvm.is_of_distribution() {
        flags.push(NO_RELAX.to_owned());
    }
    Ok(flags)
}
