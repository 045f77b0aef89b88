//! Answers several facts at once, and says which lines and warnings go with them.

use super::answer::Answer;
use super::facts::{Fact, LIBRARY_LINES, LLVM_CONFIG_FACTS, Subject};
use crate::{LinkLine, Llvm, LlvmChoice, Request, Result, Skipped};

/// The facts that are asked for.
#[derive(Clone, Debug)]
pub struct Query {
    facts: Vec<&'static Fact>,
}

/// What a [`Query`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// Each fact with its answer.
    pub answers: Vec<(&'static Fact, Answer)>,
    /// The link line, if a fact needed it. It has run paths only if `ldflags` was asked for.
    pub line: Option<LinkLine>,
}

impl Query {
    /// The answers come in the order of `facts`, except that the libraries and then the system
    /// libraries come last, as a linker needs them.
    pub fn new(facts: impl IntoIterator<Item = &'static Fact>) -> Self {
        let mut facts = Vec::from_iter(facts);
        facts.sort_by_key(|fact| {
            (
                fact.subject == Subject::SystemLibs,
                LIBRARY_LINES.contains(&fact.subject),
            )
        });
        Self { facts }
    }

    /// Every fact of `llvm-config`'s that `llvm` can answer, and its C runtime if it has one.
    pub fn everything(llvm: &Llvm) -> Self {
        let mut facts = Vec::from_iter(&LLVM_CONFIG_FACTS);
        if llvm.c_runtime().is_some() {
            facts.extend(Fact::all().find(|fact| fact.subject == Subject::CRuntime));
        }
        facts.retain(|fact| !(fact.subject.has_paths() && llvm.is_catalog()));
        Self { facts }
    }

    /// Opens the chosen LLVM. A catalog will do only if no answer has paths.
    pub fn open(&self, choice: &LlvmChoice) -> Result<Llvm> {
        if !self.facts.iter().any(|fact| fact.subject.has_paths()) {
            return choice.open_or_newest_catalog();
        }
        let llvm = choice.open()?;
        llvm.installation()?;
        Ok(llvm)
    }

    /// The warning for a user who asks for the CMake folder of an LLVM that has none.
    pub fn cmake_warning(&self, llvm: &Llvm) -> Option<&'static str> {
        let mut facts = self.facts.iter();
        let is_asked = facts.any(|fact| fact.subject == Subject::CmakeDir);
        if !is_asked || llvm.installation.as_ref()?.has_cmake_files() {
            return None;
        }
        Some(
            "this LLVM has no CMake files, so `find_package` will find nothing in that folder; \
             give CMake the output of `llvm-components cmake` instead",
        )
    }

    /// Whether an answer needs the link line.
    pub fn needs_line(&self) -> bool {
        self.facts.iter().any(|fact| fact.subject.needs_line())
    }

    /// Answers each fact for `request`.
    pub fn run(&self, llvm: &Llvm, request: &Request) -> Result<Response> {
        let mut line = None;
        let mut facts = self.facts.iter();
        if facts.any(|fact| fact.subject == Subject::LdFlags) {
            line = Some(llvm.link(request)?);
        } else if self.needs_line() {
            // No other answer shows run paths, and finding them follows many links.
            line = Some(llvm.link(&request.clone().without_run_path())?);
        }
        let mut answers = Vec::new();
        for &fact in &self.facts {
            answers.push((fact, fact.subject.answer(llvm, request, line.as_ref())?));
        }
        Ok(Response { answers, line })
    }
}

impl Response {
    /// A line for each answer. As in `llvm-config`, the libraries are printed in one way only.
    pub fn text(&self, quote_paths: bool) -> String {
        let library_line = self.library_line();
        let mut text = String::new();
        for (fact, answer) in &self.answers {
            if !LIBRARY_LINES.contains(&fact.subject) || Some(fact.subject) == library_line {
                text += &answer.text(quote_paths);
                text += "\n";
            }
        }
        text
    }

    /// The warnings of the line, if the text has its libraries or its options.
    pub fn warnings(&self) -> &[String] {
        let is_shown = self.library_line().is_some() || self.has(Subject::LdFlags);
        match &self.line {
            Some(line) if is_shown => &line.warnings,
            _ => &[],
        }
    }

    /// What is left out of the parts of the line that the text has.
    pub fn skipped(&self) -> impl Iterator<Item = &Skipped> {
        let has_libraries = self.library_line().is_some();
        let has_system_libraries = self.has(Subject::SystemLibs);
        let all = self.line.iter().flat_map(|line| &line.skipped);
        all.filter(move |one| has_libraries || (has_system_libraries && one.name.starts_with("-l")))
    }

    fn library_line(&self) -> Option<Subject> {
        LIBRARY_LINES.into_iter().find(|&subject| self.has(subject))
    }

    fn has(&self, subject: Subject) -> bool {
        self.answers.iter().any(|(fact, _)| fact.subject == subject)
    }
}
