//! The steps that run in the build's own process, and their words.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use llvm_components_pipeline::{BuiltinSteps, Step, Word};

use crate::archive::write_archive;
use crate::contents::{Contents, Verdict};
use crate::cut::cut;
use crate::ir::{Module, Usage};
use crate::layout::{Layout, stem_of, tag_of};
use crate::obstacle::Obstacle;
use crate::partition::{Input, Partition, partition};
use crate::skeleton::skeleton_of;
use crate::store::{encode, read_value, write_store};
use crate::summary::{Summary, summarise};

/// The first word of each step.
pub(crate) const NAME: &str = "split-opt";

/// The second. It changes with any code that decides what a step writes.
pub(crate) static VERSION: LazyLock<Word> = LazyLock::new(|| {
    #[allow(long_running_const_eval)]
    const FINGERPRINT: u64 = BuiltinSteps::fingerprint(&[
        include_str!("archive.rs"),
        include_str!("contents.rs"),
        include_str!("cut.rs"),
        include_str!("ir/global.rs"),
        include_str!("ir/item.rs"),
        include_str!("ir/module.rs"),
        include_str!("ir/words.rs"),
        include_str!("ir/writer.rs"),
        include_str!("layout.rs"),
        include_str!("partition/describe.rs"),
        include_str!("partition/library.rs"),
        include_str!("partition/library_calls.rs"),
        include_str!("partition/mod.rs"),
        include_str!("partition/placement.rs"),
        include_str!("partition/traits.rs"),
        include_str!("partition/view.rs"),
        include_str!("skeleton.rs"),
        include_str!("steps.rs"),
        include_str!("store.rs"),
        include_str!("summary.rs"),
    ]);
    format!("{FINGERPRINT:016x}").into()
});

pub(crate) enum SplitStep<'a> {
    /// Turns an input's text into its items, its summary and its skeleton, and removes the text.
    Summarise {
        layout: Layout,
        input: &'a Word,
    },
    /// Writes the verdict and the contents.
    Partition {
        layout: Layout,
        capacity: usize,
        inputs: &'a [Word],
    },
    /// Writes one piece.
    Cut {
        layout: Layout,
        name: &'a str,
        digest: &'a str,
    },
    Archive {
        file: &'a Word,
        members: &'a [Word],
    },
}

impl From<SplitStep<'_>> for Step {
    fn from(step: SplitStep) -> Self {
        let mut words: Vec<Word> = vec![NAME.into(), VERSION.clone()];
        match step {
            SplitStep::Summarise { layout, input } => {
                words.extend(["summarise".into(), layout.0, input.clone()]);
            }
            SplitStep::Partition {
                layout,
                capacity,
                inputs,
            } => {
                words.extend(["partition".into(), layout.0, capacity.to_string().into()]);
                words.extend_from_slice(inputs);
            }
            SplitStep::Cut {
                layout,
                name,
                digest,
            } => {
                words.extend(["cut".into(), layout.0, name.into(), digest.into()]);
            }
            SplitStep::Archive { file, members } => {
                words.extend(["archive".into(), file.clone()]);
                words.extend_from_slice(members);
            }
        }
        Self::Builtin(words)
    }
}

impl<'a> SplitStep<'a> {
    fn parse(words: &'a [Word]) -> Option<Self> {
        let [_, _, verb, first, rest @ ..] = words else {
            return None;
        };
        let layout = Layout(first.clone());
        Some(match (&**verb, rest) {
            ("summarise", [input]) => Self::Summarise { layout, input },
            ("partition", [capacity, inputs @ ..]) => Self::Partition {
                layout,
                capacity: capacity.parse().ok()?,
                inputs,
            },
            ("cut", [name, digest]) => Self::Cut {
                layout,
                name,
                digest,
            },
            ("archive", members) => Self::Archive {
                file: first,
                members,
            },
            _ => return None,
        })
    }

    fn run(self, root: &Path) -> io::Result<()> {
        let at = |path: &Word| root.join(&**path);
        match self {
            Self::Summarise { layout, input } => write_summary(root, &layout, input),
            Self::Partition {
                layout,
                capacity,
                inputs,
            } => {
                let (verdict, values): (Verdict, _) =
                    match read_and_partition(root, &layout, inputs, capacity)? {
                        Ok(Partition { pieces, contents }) => (Ok(pieces), contents),
                        Err(obstacle) => (Err(obstacle), Vec::new()),
                    };
                Contents::write_all(&at(&layout.contents()), values)?;
                fs::write(at(&layout.verdict()), encode(&verdict))
            }
            Self::Cut {
                layout,
                name,
                digest,
            } => {
                let contents = Contents::read(&at(&layout.contents()), digest)?;
                fs::write(at(&layout.piece(name)), cut(&contents, root, &layout)?)
            }
            Self::Archive { file, members } => {
                write_archive(&at(file), &members.iter().map(at).collect::<Vec<_>>())
            }
        }
    }
}

pub(crate) fn builtin_steps() -> BuiltinSteps {
    BuiltinSteps::new(run, "")
}

/// Whether these are the words of one of this crate's built-in steps.
pub fn is_step(words: &[Word]) -> bool {
    words.first().is_some_and(|first| **first == *NAME)
}

/// Does one of this crate's built-in steps, as a pasted command line calls it. `None` if the words
/// are those of another.
pub fn run_step(words: &[Word], root: &Path) -> Option<Result<(), String>> {
    if !is_step(words) {
        return None;
    }
    Some(run(words, root))
}

fn run(words: &[Word], root: &Path) -> Result<(), String> {
    let step = SplitStep::parse(words).ok_or_else(|| format!("{NAME} has no such step"))?;
    step.run(root)
        .map_err(|cause| format!("cannot {}: {cause}", words[2]))
}

fn write_summary(root: &Path, layout: &Layout, input: &str) -> io::Result<()> {
    let at = |path: Word| root.join(&*path);
    let stem = stem_of(input);
    let text = fs::read_to_string(at(layout.text(&stem)))?;
    let mut items = Vec::new();
    let mut skeleton = String::new();
    let summary = match parse_and_summarise(&text) {
        Ok((module, summary)) => {
            skeleton = skeleton_of(&module, &summary, &tag_of(input))?;
            for item in module.items {
                items.push(encode(&item));
            }
            Ok(summary)
        }
        Err(Obstacle(reason)) => Err(Obstacle(format!("of {input}: {reason}"))),
    };
    write_store(&at(layout.items(&stem)), &items)?;
    fs::write(at(layout.summary(&stem)), encode(&summary))?;
    fs::write(at(layout.skeleton(&stem)), skeleton)?;
    fs::remove_file(at(layout.text(&stem)))
}

fn parse_and_summarise(text: &str) -> Result<(Module<'_>, Summary), Obstacle> {
    let module = Module::parse(text, Usage::Cutting)?;
    let summary = summarise(&module)?;
    Ok((module, summary))
}

fn read_and_partition(
    root: &Path,
    layout: &Layout,
    paths: &[Word],
    capacity: usize,
) -> io::Result<Result<Partition, Obstacle>> {
    let mut inputs = Vec::new();
    for path in paths {
        match read_value(&root.join(&*layout.summary(&stem_of(path))))? {
            Ok(summary) => inputs.push(Input { path, summary }),
            Err(obstacle) => return Ok(Err(obstacle)),
        }
    }
    let text = fs::read_to_string(root.join(&*layout.linked_skeleton()))?;
    Ok(Module::parse(&text, Usage::Reading)
        .and_then(|linked| partition(&linked, &inputs, capacity)))
}
