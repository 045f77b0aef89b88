//! Behaves as the chosen LLVM's `llvm-config`. The arguments are read by hand, since their order shows in the output.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use llvm_components_resolver::{LinkMode, Linkage, Llvm, Policy, Request, split_names};

use crate::facts::{Answer, FACTS, LIBRARY_LINES, Source};
use crate::output;
use crate::which::Which;

const NAME: &str = "llvm-config";

/// The version that a program's name asks for, perhaps none, if the name is like `llvm-config-19`.
pub fn named_version(program: &OsStr) -> Option<Option<PathBuf>> {
    let rest = Path::new(program)
        .file_name()?
        .to_str()?
        .strip_prefix(NAME)?;
    // Fedora's names end in the word size.
    let is_version = |part: &&str| {
        part.starts_with(|first: char| first.is_ascii_digit()) && !["32", "64"].contains(part)
    };
    Some(
        rest.trim_end_matches(".exe")
            .split('-')
            .find(is_version)
            .map(PathBuf::from),
    )
}

pub fn run(arguments: &[OsString], default_llvm: Option<PathBuf>) -> Result<ExitCode> {
    let (mut which, words) = split_which(arguments)?;
    which.llvm = which.llvm.or(default_llvm);
    let llvm = which.open().inspect_err(|_| {
        if words.iter().any(|word| word == "--help") {
            show_usage();
        }
    })?;
    which.note_catalog(&llvm);
    let quote_paths = words.iter().any(|word| word == "--quote-paths");
    let mut answers = Vec::new();
    let outcome = answer(&llvm, &words, &mut answers);
    // The original prints as it goes, so these lines come before an error.
    output::print(
        answers
            .iter()
            .map(|answer| answer.line(quote_paths))
            .collect::<String>(),
    )?;
    outcome
}

/// Takes the flags that choose an LLVM out of the arguments.
fn split_which(arguments: &[OsString]) -> Result<(Which, Vec<String>)> {
    let (mut which, mut words) = (Which::default(), Vec::new());
    let mut arguments = arguments.iter().cloned();
    while let Some(argument) = arguments.next() {
        let word = argument.to_string_lossy().into_owned();
        let (flag, joined) = word
            .split_once('=')
            .map_or((&*word, None), |(flag, value)| (flag, Some(value.into())));
        let value = || {
            joined
                .or_else(|| arguments.next())
                .with_context(|| format!("{flag} needs a value"))
        };
        let repeated = match flag {
            "--llvm" => which.llvm.replace(value()?.into()).is_some(),
            "--sysroot" => which.sysroot.replace(value()?.into()).is_some(),
            "--catalog" => which.catalog.replace(value()?.into()).is_some(),
            "--release" => {
                let release = value()?
                    .to_string_lossy()
                    .parse()
                    .context("--release needs a number such as 19")?;
                which.release.replace(release).is_some()
            }
            _ => {
                words.push(word.clone());
                false
            }
        };
        if repeated || which.names_catalog() && (which.llvm.is_some() || which.sysroot.is_some()) {
            bail!("an LLVM is already chosen; leave out {flag}");
        }
    }
    Ok((which, words))
}

fn answer(llvm: &Llvm, words: &[String], answers: &mut Vec<Answer>) -> Result<ExitCode> {
    let major = llvm.version().major();
    let (mut mode, mut components, mut of_line) = (LinkMode::Default, Vec::new(), Vec::new());
    for word in words {
        match word.as_str() {
            "--link-static" => mode = LinkMode::Static,
            "--link-shared" => mode = LinkMode::Shared,
            "--ignore-libllvm" => mode = LinkMode::Components,
            "--quote-paths" => {}
            "--help" if major >= 15 => show_usage(),
            "--version" => answers.push(Answer::Text(llvm.version().to_string())),
            "--src-root" if major < 16 => {
                let installation = llvm.installation()?;
                let folder = installation.source_dir().unwrap_or(installation.prefix());
                answers.push(Answer::Path(folder.display().to_string()));
            }
            "--ldflags" => {
                let flag = |folder: &PathBuf| llvm.settings().platform.search_flag(folder);
                answers.push(Answer::Words(
                    llvm.search_dirs()?.iter().map(flag).collect(),
                ));
            }
            name if !name.starts_with('-') => components.push(name),
            flag => match FACTS
                .iter()
                .find(|fact| flag.strip_prefix("--") == Some(fact.flag))
            {
                Some(fact) if fact.flag != "llvm-version" => match fact.source {
                    Source::Llvm(answer) => answers.push(answer(llvm)?),
                    Source::Line(answer) => of_line.push((fact.flag, answer)),
                },
                _ if flag == "--help" => return Ok(misuse(None)),
                _ => {
                    return Ok(misuse(Some(format!(
                        "the llvm-config of LLVM {major} has no flag `{flag}`"
                    ))));
                }
            },
        }
    }

    let link =
        |names: &[&str]| llvm.link(&Request::new(names).mode(mode).policy(Policy::LlvmConfig));
    if words.len() == components.len() || of_line.is_empty() && !components.is_empty() {
        return Ok(misuse(Some(
            "say what to print, as in `llvm-config --libs x86`".into(),
        )));
    } else if let Some(list) = components
        .iter()
        .find(|name| split_names([name]) != [**name])
    {
        bail!("`{list}` is not a component; give each name as an argument of its own");
    } else if of_line.is_empty() {
        // The original checks for libLLVM even when no library is asked for.
        if mode == LinkMode::Shared {
            link(&["support"])?;
        }
        return Ok(ExitCode::SUCCESS);
    }

    let line = link(&components)?;
    let asked = |flag: &str| {
        of_line
            .iter()
            .find(|(other, _)| *other == flag)
            .map(|(_, answer)| answer(&line))
    };
    if asked("shared-mode").is_some() {
        let all_shared = line
            .libraries
            .iter()
            .all(|library| library.linkage == Linkage::Shared);
        answers.push(Answer::Text(
            if all_shared {
                line.linkage
            } else {
                Linkage::Static
            }
            .to_string(),
        ));
    } else {
        if asked("libfiles").is_some() {
            llvm.installation()?;
        }
        answers.extend(
            LIBRARY_LINES
                .into_iter()
                .find_map(asked)
                .into_iter()
                .chain(asked("system-libs")),
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn misuse(problem: Option<String>) -> ExitCode {
    problem.inspect(|problem| output::report("error", problem));
    show_usage();
    ExitCode::FAILURE
}

/// rustc's build looks for `quote-paths` in this.
fn show_usage() {
    let others = [
        (
            "src-root",
            "The source of a build tree, or the prefix (up to LLVM 15)",
        ),
        ("link-static", "Link static archives"),
        (
            "link-shared",
            "Link libLLVM, or the shared library of each component",
        ),
        ("ignore-libllvm", "Link the component libraries"),
        (
            "quote-paths",
            "Put a word in double quotes if a shell would split or expand it",
        ),
        (
            "llvm LLVM",
            "A prefix, its CMake folder, its llvm-config, or a version requirement",
        ),
        ("sysroot DIR", "Look inside another machine's file system"),
    ];
    let flags = FACTS
        .iter()
        .map(|fact| (fact.flag.trim_start_matches("llvm-"), fact.help))
        .chain(others);
    let rows: Vec<[String; 2]> = flags
        .map(|(flag, help)| [format!("--{flag}"), help.to_owned()])
        .collect();
    let intro = "llvm-components stands in for llvm-config here. No component means `all`.";
    output::report(
        "usage",
        format!(
            "{NAME} FLAG... [COMPONENT...]\n{intro}\n{}",
            output::table(&rows).trim_end()
        ),
    );
}
