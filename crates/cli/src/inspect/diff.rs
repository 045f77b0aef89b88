//! `diff`: what differs between two libraries, or between those of two output folders.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use llvm_components_compare::{Change, Difference, Library, libraries_in};
use llvm_components_symbols::Reader;
use serde_json::{Value, json};

use super::names::readable;
use super::{diff_text, disassembler};
use crate::output;

#[derive(Args)]
pub struct Diff {
    /// A library, or an output folder
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// Another of the same kind
    #[arg(value_name = "NEW")]
    new: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Syntax,
    /// In folders, compare the intermediate files too
    #[arg(long)]
    all: bool,
    /// End with status 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    /// The LLVM whose llvm-dis reads the code [default: the one that wrote it]
    #[arg(long, value_name = "LLVM")]
    llvm: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    Text,
    Json,
    Markdown,
}

/// One name in both folders, or the two libraries that were named.
pub(super) struct Compared {
    pub name: String,
    pub outcome: Outcome,
}

pub(super) enum Outcome {
    Same,
    /// Only one side has it. For a link, this says where that leads.
    Added(Option<String>),
    Removed(Option<String>),
    /// Both are links, which lead to different names.
    Relinked([String; 2]),
    Differs(Box<Difference>),
}

struct Pair {
    name: String,
    paths: [PathBuf; 2],
}

impl Diff {
    pub fn run(&self) -> Result<ExitCode> {
        let mut all = Vec::new();
        let mut unequal = Vec::new();
        for pair in self.pairs()? {
            match outcome_without_reading(&pair.paths, self.old.is_dir())? {
                Some(outcome) => all.push(Compared {
                    name: pair.name,
                    outcome,
                }),
                None => unequal.push(pair),
            }
        }
        all.extend(self.compare(unequal)?);
        all.sort_by(|one, other| one.name.cmp(&other.name));
        match self.format {
            Syntax::Text => output::print(diff_text::plain(&all))?,
            Syntax::Markdown => output::print(diff_text::markdown(&all))?,
            Syntax::Json => {
                let libraries: Vec<Value> = all.iter().map(json_of).collect();
                output::print_json(&json!({ "libraries": libraries }))?;
            }
        }
        let differs = all.iter().any(|one| !one.outcome.is_no_change());
        Ok(output::status(!(self.exit_code && differs)))
    }

    fn pairs(&self) -> Result<Vec<Pair>> {
        let sides = [&self.old, &self.new];
        for path in sides {
            path.metadata()
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        if self.old.is_dir() != self.new.is_dir() {
            bail!("one is a folder and the other is not; name two libraries, or two folders");
        }
        if !self.old.is_dir() {
            // A folder's SPIR-V is compared by its bytes, but two stray files are a slip.
            for path in sides
                .iter()
                .filter(|path| path.extension() != Some("spv".as_ref()))
            {
                Reader::open(path)?;
            }
            let name = format!("{} -> {}", self.old.display(), self.new.display());
            return Ok(vec![Pair {
                name,
                paths: sides.map(PathBuf::clone),
            }]);
        }
        let mut names = libraries_in(&self.old, self.all)?;
        names.extend(libraries_in(&self.new, self.all)?);
        if names.is_empty() {
            bail!("neither folder has a finished library; build first, or add --all");
        }
        let pair_of = |name: PathBuf| Pair {
            paths: sides.map(|side| side.join(&name)),
            name: name.display().to_string(),
        };
        Ok(names.into_iter().map(pair_of).collect())
    }

    fn compare(&self, mut pairs: Vec<Pair>) -> Result<Vec<Compared>> {
        let mut bitcode = Vec::new();
        for path in pairs.iter().flat_map(|pair| &pair.paths) {
            if Library::is_bitcode(path)? {
                bitcode.push(path.clone());
            }
        }
        let mut llvm_dis = PathBuf::new();
        if !bitcode.is_empty() {
            llvm_dis = disassembler::find(self.llvm.as_deref(), &bitcode)?;
        }
        // The largest start first, so that none is left to run alone at the end.
        pairs.sort_by_key(|pair| {
            std::cmp::Reverse(pair.paths[0].metadata().map_or(0, |file| file.len()))
        });
        let files: Vec<&PathBuf> = pairs.iter().flat_map(|pair| &pair.paths).collect();
        let libraries =
            disassembler::in_parallel(&files, |file| disassembler::read(file, &llvm_dis))?;
        let mut compared = Vec::new();
        for (pair, both) in pairs.into_iter().zip(libraries.chunks(2)) {
            compared.push(Compared {
                name: pair.name,
                outcome: Outcome::Differs(Box::new(Difference::between(&both[0], &both[1]))),
            });
        }
        Ok(compared)
    }
}

impl Outcome {
    pub fn is_no_change(&self) -> bool {
        match self {
            Self::Same => true,
            Self::Differs(difference) => difference.is_empty(),
            _ => false,
        }
    }
}

/// `None` for two files whose bytes differ. In a folder, a link is only another name.
fn outcome_without_reading(paths: &[PathBuf; 2], is_in_folder: bool) -> Result<Option<Outcome>> {
    let link_of = |path: &Path| Some(fs::read_link(path).ok()?.file_name()?.display().to_string());
    let [old, new] = paths;
    if old.symlink_metadata().is_err() {
        return Ok(Some(Outcome::Added(link_of(new))));
    }
    if new.symlink_metadata().is_err() {
        return Ok(Some(Outcome::Removed(link_of(old))));
    }
    if is_in_folder && let (Some(before), Some(after)) = (link_of(old), link_of(new)) {
        if before == after {
            return Ok(Some(Outcome::Same));
        }
        return Ok(Some(Outcome::Relinked([before, after])));
    }
    let read =
        |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    if read(old)? == read(new)? {
        return Ok(Some(Outcome::Same));
    }
    Ok(None)
}

fn json_of(Compared { name, outcome }: &Compared) -> Value {
    let difference = match outcome {
        Outcome::Same => return json!({ "name": name, "status": "same" }),
        Outcome::Added(link) => return json!({ "name": name, "status": "added", "link": link }),
        Outcome::Removed(link) => return json!({ "name": name, "status": "removed", "link": link }),
        Outcome::Relinked(links) => {
            return json!({ "name": name, "status": "relinked", "links": links });
        }
        Outcome::Differs(difference) => difference,
    };
    let changes = |changes: &[Change]| -> Vec<Value> {
        let json_of = |change: &Change| {
            json!({
                "name": change.name,
                "demangled": readable(&change.name),
                "instructions": change.instructions,
                "internal": change.is_internal,
                "only_attributes": change.is_only_in_attributes,
            })
        };
        changes.iter().map(json_of).collect()
    };
    json!({
        "name": name,
        "status": if difference.is_empty() { "same-code" } else { "changed" },
        "bytes": difference.sizes,
        "targets": difference.targets,
        "code_compared": difference.has_compared_code,
        "added": changes(&difference.added),
        "removed": changes(&difference.removed),
        "changed": changes(&difference.changed),
        "settings": difference.settings,
        "now_undefined": difference.now_undefined,
        "no_longer_undefined": difference.no_longer_undefined,
    })
}
