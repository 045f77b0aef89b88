//! The main job: `llvm-components --libs x86 nvptx`.

use std::mem::ManuallyDrop;

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args};
use llvm_components_resolver::{LinkLine, LinkMode, Request, split_names};
use serde_json::json;

use crate::facts::{Answer, FACTS, Fact, LIBRARY_LINES, Source};
use crate::output::{self, Format};
use crate::which::{self, Which};

#[derive(Args)]
#[command(next_help_heading = "What to link")]
pub struct Selection {
    /// Components, targets or groups, in any letter case and separated by spaces, commas or semicolons [default: all]
    #[arg(value_name = "COMPONENT")]
    names: Vec<String>,
    /// Components to link if this LLVM has them, and to skip if not
    #[arg(long, value_name = "COMPONENTS")]
    optional: Vec<String>,
    /// Link static archives
    #[arg(long, overrides_with_all = ["link_shared", "ignore_libllvm"])]
    link_static: bool,
    /// Link libLLVM, or the shared library of each component
    #[arg(long, overrides_with_all = ["link_static", "ignore_libllvm"])]
    link_shared: bool,
    /// Link the component libraries, or libLLVM where they are not installed [default]
    #[arg(long, overrides_with_all = ["link_static", "link_shared"])]
    ignore_libllvm: bool,
}

impl Selection {
    pub fn request(&self) -> Result<Request> {
        // An unset shell variable must not mean `all`.
        let is_blank =
            !self.is_empty() && split_names(self.names.iter().chain(&self.optional)).is_empty();
        ensure!(
            !is_blank,
            "the list of components is empty; name some, or `all`"
        );
        let mode = match (self.link_static, self.link_shared) {
            (true, _) => LinkMode::Static,
            (_, true) => LinkMode::Shared,
            _ => LinkMode::Components,
        };
        Ok(Request::new(&self.names)
            .optional(&self.optional)
            .mode(mode))
    }

    fn is_empty(&self) -> bool {
        self.names.is_empty() && self.optional.is_empty()
    }
}

#[derive(Args)]
pub struct Query {
    #[command(flatten)]
    format: Format,
    /// Put a word in double quotes if a shell would split or expand it
    #[arg(long)]
    quote_paths: bool,
    #[command(flatten)]
    selection: Selection,
    /// Give the named libraries alone, installed or not, without what they depend on
    #[arg(long)]
    no_deps: bool,
    #[command(flatten)]
    which: Which,
}

/// A flag for each fact.
pub fn flags() -> impl Iterator<Item = Arg> {
    FACTS.iter().map(|fact| {
        Arg::new(fact.flag)
            .long(fact.flag)
            .help(fact.help)
            .action(ArgAction::SetTrue)
            .help_heading("Queries")
    })
}

impl Query {
    pub fn run(&self, matches: &ArgMatches) -> Result<()> {
        let mut asked: Vec<&Fact> = FACTS
            .iter()
            .filter(|fact| matches.get_flag(fact.flag))
            .collect();
        let rank = |flag: &str| {
            (
                flag == "system-libs",
                LIBRARY_LINES.contains(&flag),
                matches.index_of(flag),
            )
        };
        asked.sort_by_key(|fact| rank(fact.flag));
        let needs_line = |facts: &[&Fact]| {
            facts
                .iter()
                .any(|fact| matches!(fact.source, Source::Line(_)))
        };
        if asked.is_empty() && !self.format.is_json()
            || !asked.is_empty() && !needs_line(&asked) && !self.selection.is_empty()
        {
            bail!(
                "components go with a query about linking, as in `llvm-components --libs x86`; --help lists them all"
            );
        }

        let has_paths = asked.iter().any(|fact| fact.has_paths);
        let llvm = if has_paths {
            self.which.open()?
        } else {
            self.which.open_or_newest_catalog()?
        };
        // The process is about to end, and freeing the graph would be a twentieth of its work.
        let llvm = ManuallyDrop::new(llvm);
        if has_paths {
            llvm.installation()?;
        }
        if asked.is_empty() {
            asked.extend(
                FACTS
                    .iter()
                    .filter(|fact| !(fact.has_paths && llvm.is_catalog())),
            );
        }
        let request = self.selection.request()?;
        let request = if self.no_deps {
            request.without_dependencies()
        } else {
            request
        };
        let line = needs_line(&asked)
            .then(|| llvm.link(&request))
            .transpose()?;
        let mut answers: Vec<(&str, Answer)> = Vec::new();
        for fact in asked {
            match fact.source {
                Source::Llvm(answer) => answers.push((fact.flag, answer(&llvm)?)),
                Source::Line(answer) => {
                    answers.extend(line.as_ref().map(|line| (fact.flag, answer(line))))
                }
            }
        }

        self.which.note_catalog(&llvm);
        if self.format.is_json() {
            let mut document = json!({ "llvm": which::describe(&llvm) });
            for (flag, answer) in answers {
                document[flag.replace('-', "_")] = answer.json();
            }
            if let Some(line) = line {
                document["skipped"] = line
                    .skipped
                    .iter()
                    .map(|left| json!({ "name": left.name, "reason": left.reason }))
                    .collect();
            }
            return output::print_json(&document);
        }
        let library_line = LIBRARY_LINES
            .into_iter()
            .find(|flag| matches.get_flag(flag));
        if let (Some(line), Some(_)) = (&line, library_line) {
            note_skipped(line);
        }
        answers.retain(|(flag, _)| !LIBRARY_LINES.contains(flag) || Some(*flag) == library_line);
        output::print(
            answers
                .iter()
                .map(|(_, answer)| answer.line(self.quote_paths))
                .collect::<String>(),
        )
    }
}

pub fn note_skipped(line: &LinkLine) {
    if !line.skipped.is_empty() {
        let reasons: Vec<String> = line
            .skipped
            .iter()
            .map(|left| format!("{} ({})", left.name, left.reason))
            .collect();
        output::report("note", format!("left out {}", reasons.join(", ")));
    }
}
