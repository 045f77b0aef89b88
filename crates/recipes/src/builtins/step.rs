//! Each built-in step, and its spelling as the words of a plan. Exported manifests have those
//! words, so a spelling must never change.

use llvm_components_pipeline::{Step, Word};

use super::{EmbedForm, IndexEntry};

/// The paths start in the output folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BuiltinStep<'a> {
    /// Makes the folder that a file will be in.
    FolderFor {
        file: &'a str,
    },
    Remove {
        file: &'a str,
    },
    Copy {
        from: &'a str,
        to: &'a str,
    },
    /// Makes a relative link.
    Alias {
        target: &'a str,
        link: &'a str,
    },
    Write {
        to: &'a str,
        lines: Vec<&'a str>,
    },
    /// Replaces each `@NAME@`.
    Template {
        from: &'a str,
        to: &'a str,
        values: Vec<(&'a str, &'a str)>,
    },
    /// Changes the linkage of the definitions in a file of textual IR.
    Prepare {
        text: &'a str,
    },
    /// Makes the empty file `passed` if `text`, which is `library` as textual IR, defines all that
    /// it calls.
    Check {
        text: &'a str,
        library: &'a str,
        passed: &'a str,
    },
    Embed {
        form: EmbedForm,
        symbol: &'a str,
        from: &'a str,
        to: &'a str,
    },
    Index {
        function: &'a str,
        to: &'a str,
        entries: Vec<IndexEntry<'a>>,
        /// The names that several modules have, one to a line.
        ambiguous: &'a str,
    },
    Amalgamate {
        to: &'a str,
        depfile: &'a str,
        guard: &'a str,
        licence: Option<&'a str>,
        headers: Vec<&'a str>,
    },
}

// rustfmt would spread each of these patterns over five lines.
#[rustfmt::skip]
impl<'a> BuiltinStep<'a> {
    pub(super) fn parse(words: &[&'a str]) -> Option<Self> {
        Some(match *words {
            ["folder-for", file] => Self::FolderFor { file },
            ["remove", file] => Self::Remove { file },
            ["copy", from, to] => Self::Copy { from, to },
            ["alias", target, link] => Self::Alias { target, link },
            ["write", to, ref lines @ ..] => Self::Write { to, lines: lines.to_vec() },
            ["template", from, to, ref rest @ ..] => {
                let (pairs, _) = rest.as_chunks();
                let values = pairs.iter().map(|&[name, value]| (name, value));
                Self::Template { from, to, values: values.collect() }
            }
            ["prepare", text] => Self::Prepare { text },
            ["check", text, library, passed] => Self::Check { text, library, passed },
            ["embed", form, symbol, from, to] => {
                let form = EmbedForm::ALL.into_iter().find(|known| known.keyword() == form)?;
                Self::Embed { form, symbol, from, to }
            }
            ["index", function, to, ref rest @ ..] => {
                let mut entries = Vec::new();
                let (triples, last) = rest.as_chunks();
                let ambiguous = last.first().copied().unwrap_or_default();
                for &[name, symbol, file] in triples {
                    entries.push(IndexEntry { name, symbol, file });
                }
                Self::Index { function, to, entries, ambiguous }
            }
            ["amalgamate", to, depfile, guard, licence, ref headers @ ..] => {
                let licence = if licence.is_empty() { None } else { Some(licence) };
                Self::Amalgamate { to, depfile, guard, licence, headers: headers.to_vec() }
            }
            _ => return None,
        })
    }

    fn words(self) -> Vec<&'a str> {
        match self {
            Self::FolderFor { file } => vec!["folder-for", file],
            Self::Remove { file } => vec!["remove", file],
            Self::Copy { from, to } => vec!["copy", from, to],
            Self::Alias { target, link } => vec!["alias", target, link],
            Self::Write { to, lines } => [vec!["write", to], lines].concat(),
            Self::Template { from, to, values } => {
                let mut words = vec!["template", from, to];
                for (name, value) in values {
                    words.extend([name, value]);
                }
                words
            }
            Self::Prepare { text } => vec!["prepare", text],
            Self::Check { text, library, passed } => vec!["check", text, library, passed],
            Self::Embed { form, symbol, from, to } => {
                vec!["embed", form.keyword(), symbol, from, to]
            }
            Self::Index { function, to, entries, ambiguous } => {
                let mut words = vec!["index", function, to];
                for IndexEntry { name, symbol, file } in entries {
                    words.extend([name, symbol, file]);
                }
                if !ambiguous.is_empty() {
                    words.push(ambiguous);
                }
                words
            }
            Self::Amalgamate { to, depfile, guard, licence, headers } => {
                let start = vec!["amalgamate", to, depfile, guard, licence.unwrap_or_default()];
                [start, headers].concat()
            }
        }
    }
}

impl From<BuiltinStep<'_>> for Step {
    fn from(step: BuiltinStep) -> Self {
        Self::Builtin(step.words().into_iter().map(Word::from).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_released_spelling_is_read_and_written_alike() {
        for line in [
            "folder-for a",
            "remove a",
            "copy a b",
            "alias a b",
            "write a one two",
            "template a b NAME value",
            "prepare a",
            "check a b c",
            "embed rust-incbin symbol a b",
            "index find a name symbol b",
            "amalgamate a a.d GUARD licence b c",
            "amalgamate a a.d GUARD  b",
        ] {
            let words: Vec<&str> = line.split(' ').collect();
            assert_eq!(BuiltinStep::parse(&words).unwrap().words(), words);
        }
        assert_eq!(BuiltinStep::parse(&["copy", "a"]), None);
    }
}
