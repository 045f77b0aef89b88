//! Runs a built-in step, and gives the version that reruns the steps when their code changes.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use llvm_components_pipeline::{BuiltinSteps, Word};

use super::files::{replace, seen_from, write};
use super::{BuiltinStep, amalgamate, embed, index, ir, template};
use crate::host::{copy_to_new, make_link};

/// An edit of any of these files makes the built-in steps of every build run again.
const FINGERPRINT: u64 = BuiltinSteps::fingerprint(&[
    include_str!("../host.rs"),
    include_str!("amalgamate.rs"),
    include_str!("embed.rs"),
    include_str!("fallbacks.rs"),
    include_str!("files.rs"),
    include_str!("index.rs"),
    include_str!("ir.rs"),
    include_str!("run.rs"),
    include_str!("step.rs"),
    include_str!("template.rs"),
]);

static VERSION: LazyLock<String> = LazyLock::new(|| format!("{FINGERPRINT:016x}"));

/// The steps, as a plan carries them.
pub(crate) fn steps() -> BuiltinSteps {
    let mut steps = BuiltinSteps::new(run_builtin, &VERSION);
    // A build state of format 1 has the version `0.1.0`. Leave out each step that gives other bytes than
    // it did in that release.
    steps.same_as = |words| {
        if &*words[0] == "index" {
            &[]
        } else {
            &["0.1.0"]
        }
    };
    steps
}

/// Does one built-in step of a recipe's plan, whose paths start in `root`. The executor needs no
/// help with these. This is for a manifest that was exported from a plan.
pub fn run_builtin(arguments: &[Word], root: &Path) -> Result<(), String> {
    let words: Vec<&str> = arguments.iter().map(|word| &**word).collect();
    match BuiltinStep::parse(&words) {
        Some(step) => run(step, root).map_err(|cause| cause.to_string()),
        None => Err(format!("no built-in step takes {words:?}")),
    }
}

fn run(step: BuiltinStep, root: &Path) -> io::Result<()> {
    let at = |path: &str| root.join(path);
    match step {
        BuiltinStep::FolderFor { file } => fs::create_dir_all(at(file).parent().unwrap_or(root)),
        BuiltinStep::Remove { file } => fs::remove_file(at(file)),
        BuiltinStep::Copy { from, to } => {
            replace(&at(to), |partial| copy_to_new(&at(from), partial))
        }
        BuiltinStep::Alias { target, link } => {
            let relative = seen_from(link, target);
            replace(&at(link), |partial| make_link(&relative, partial))
        }
        BuiltinStep::Write { to, lines } => write(&at(to), |out| {
            for line in lines {
                writeln!(out, "{line}")?;
            }
            Ok(())
        }),
        BuiltinStep::Template { from, to, values } => {
            write(&at(to), |out| template::fill(&at(from), &values, out))
        }
        BuiltinStep::Prepare { text } => write(&at(text), |out| ir::prepare(&at(text), out)),
        BuiltinStep::Check {
            text,
            library,
            passed,
        } => {
            ir::check(&at(text), library)?;
            fs::write(at(passed), "")
        }
        BuiltinStep::Embed {
            form,
            symbol,
            from,
            to,
        } => {
            let payload = embed::Payload::read(&at(from), seen_from(to, from), symbol)?;
            write(&at(to), |out| payload.write(form, out))
        }
        BuiltinStep::Index {
            function,
            to,
            entries,
            ambiguous,
        } => {
            let ambiguous: Vec<&str> = ambiguous.lines().collect();
            write(&at(to), |out| {
                index::write(function, to, &entries, &ambiguous, out)
            })
        }
        BuiltinStep::Amalgamate {
            to,
            depfile,
            guard,
            licence,
            headers,
        } => write(&at(to), |out| {
            if let Some(licence) = licence {
                amalgamate::write_licence(&at(licence), out)?;
            }
            let headers = headers.into_iter().map(at);
            amalgamate::write_headers(headers, guard, &at(depfile), out)
        }),
    }
}
