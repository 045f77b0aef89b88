//! The queries that `llvm-config` has, each with its flag, its help and its answer.

use std::path::Path;

use anyhow::Result;
use llvm_components_resolver::{Installation, LinkLine, Llvm};
use serde_json::{Value, json};

/// One line of output.
pub enum Answer {
    Text(String),
    Path(String),
    Words(Vec<String>),
    /// A truth, and how it is spelt when false and when true.
    Truth(bool, [&'static str; 2]),
}

impl Answer {
    pub fn line(&self, quote_paths: bool) -> String {
        let word = |word: &String| {
            if quote_paths {
                quoted(word)
            } else {
                word.clone()
            }
        };
        match self {
            Self::Text(text) => text.clone() + "\n",
            Self::Path(path) => word(path) + "\n",
            Self::Words(words) => words.iter().map(word).collect::<Vec<_>>().join(" ") + "\n",
            Self::Truth(truth, spellings) => spellings[usize::from(*truth)].to_owned() + "\n",
        }
    }

    pub fn json(&self) -> Value {
        match self {
            Self::Text(text) | Self::Path(text) => json!(text),
            Self::Words(words) => json!(words),
            Self::Truth(truth, _) => json!(truth),
        }
    }
}

/// As `llvm-config --quote-paths`, which also quotes what a shell would otherwise act on.
fn quoted(word: &str) -> String {
    if !word
        .contains(|letter: char| letter.is_whitespace() || "\"\\$`'&;|<>()*?[#".contains(letter))
    {
        return word.to_owned();
    }
    let escaped = word.chars().flat_map(|letter| {
        "\"\\$`"
            .contains(letter)
            .then_some('\\')
            .into_iter()
            .chain([letter])
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[derive(Clone, Copy)]
pub enum Source {
    Llvm(fn(&Llvm) -> Result<Answer>),
    Line(fn(&LinkLine) -> Answer),
}

pub struct Fact {
    pub flag: &'static str,
    pub help: &'static str,
    /// Whether the answer has paths, which a catalog lacks.
    pub has_paths: bool,
    pub source: Source,
}

const fn of_names(flag: &'static str, help: &'static str, source: Source) -> Fact {
    Fact {
        flag,
        help,
        has_paths: false,
        source,
    }
}

const fn of_paths(flag: &'static str, help: &'static str, source: Source) -> Fact {
    Fact {
        flag,
        help,
        has_paths: true,
        source,
    }
}

fn folder(llvm: &Llvm, pick: fn(&Installation) -> &Path) -> Result<Answer> {
    Ok(Answer::Path(
        pick(llvm.installation()?).display().to_string(),
    ))
}

fn text(text: impl ToString) -> Result<Answer> {
    Ok(Answer::Text(text.to_string()))
}

fn library_files(line: &LinkLine) -> Answer {
    Answer::Words(
        line.libraries
            .iter()
            .flat_map(|file| &file.path)
            .map(|path| path.display().to_string())
            .collect(),
    )
}

fn library_names(line: &LinkLine) -> Answer {
    Answer::Words(
        line.libraries
            .iter()
            .map(|file| file.file_name.clone())
            .collect(),
    )
}

/// The flags that print the library line. Of several, the earliest here wins.
pub const LIBRARY_LINES: [&str; 3] = ["libnames", "libfiles", "libs"];

#[rustfmt::skip]
pub static FACTS: [Fact; 23] = [
    of_names("libs", "The libraries to link, in order", Source::Line(|line| Answer::Words(line.library_flags()))),
    of_names("libnames", "The same libraries as file names", Source::Line(library_names)),
    of_paths("libfiles", "The same libraries as paths", Source::Line(library_files)),
    of_names("system-libs", "The system libraries that follow them", Source::Line(|line| Answer::Words(line.system_flags()))),
    of_paths("ldflags", "The folders for the linker to search", Source::Line(|line| Answer::Words(line.search_flags()))),
    of_names("shared-mode", "Whether the link is `static` or `shared`", Source::Line(|line| Answer::Text(line.linkage.to_string()))),
    of_paths("cppflags", "Flags for the preprocessor", Source::Llvm(|llvm| Ok(Answer::Words(llvm.c_flags()?)))),
    of_paths("cflags", "Flags for a C compiler", Source::Llvm(|llvm| Ok(Answer::Words(llvm.c_flags()?)))),
    of_paths("cxxflags", "Flags for a C++ compiler", Source::Llvm(|llvm| Ok(Answer::Words(llvm.cxx_flags()?)))),
    of_names("components", "Every component name", Source::Llvm(|llvm| Ok(Answer::Words(llvm.components().names())))),
    of_names("targets-built", "The targets that were built", Source::Llvm(|llvm| Ok(Answer::Words(llvm.components().targets().built.clone())))),
    of_names("llvm-version", "LLVM's version", Source::Llvm(|llvm| text(llvm.version()))),
    of_paths("prefix", "The installation prefix", Source::Llvm(|llvm| folder(llvm, Installation::prefix))),
    of_paths("bindir", "The folder of LLVM's programs", Source::Llvm(|llvm| folder(llvm, Installation::bin_dir))),
    of_paths("includedir", "The folder of its headers", Source::Llvm(|llvm| folder(llvm, |found| &found.include_dirs()[0]))),
    of_paths("libdir", "The folder of its libraries", Source::Llvm(|llvm| folder(llvm, Installation::lib_dir))),
    of_paths("cmakedir", "The folder of its CMake package", Source::Llvm(|llvm| folder(llvm, Installation::cmake_dir))),
    of_paths("obj-root", "The top of the build tree, or the prefix", Source::Llvm(|llvm| folder(llvm, Installation::prefix))),
    of_names("host-target", "The triple that it generates code for by default", Source::Llvm(|llvm| text(&llvm.settings().target_triple))),
    of_names("build-mode", "The build type, such as Release", Source::Llvm(|llvm| text(&llvm.settings().build_type))),
    of_names("build-system", "What LLVM was built with", Source::Llvm(|_| text("cmake"))),
    of_names("assertion-mode", "Whether assertions are ON or OFF", Source::Llvm(|llvm| Ok(Answer::Truth(llvm.settings().assertions, ["OFF", "ON"])))),
    of_names("has-rtti", "Whether it has RTTI: YES or NO", Source::Llvm(|llvm| Ok(Answer::Truth(llvm.settings().rtti, ["NO", "YES"])))),
];
