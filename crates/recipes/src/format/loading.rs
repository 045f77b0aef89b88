//! Reads a recipe's file, and lays it over the one that it extends.

use std::path::{Path, PathBuf};

use llvm_components_support::{TextFault, read_text};

use super::keys::Takes::Special;
use super::keys::{Key, check_keys};
use crate::error::Place;
use crate::language::{Node, Toml};
use crate::{Error, ErrorKind, Result};

/// The name and the text of each built-in recipe.
pub const BUILT_IN: [(&str, &str); 3] = [
    ("libclc", include_str!("../../recipes/libclc.toml")),
    (
        "openmp-device-rtl",
        include_str!("../../recipes/openmp-device-rtl.toml"),
    ),
    (
        "halide-runtime",
        include_str!("../../recipes/halide-runtime.toml"),
    ),
];

const FORMAT: i64 = 1;
const MAX_SIZE: u64 = 4 << 20;
const MAX_EXTENSIONS: usize = 16;

#[rustfmt::skip]
pub(super) const KEYS: [Key; 9] = [
    Key("format", Special, "The version of the format, which is 1."),
    Key("extends", Special, "A built-in recipe, or a file beside this one, to start from."),
    Key("follows", Special,
        "The SHA-256 of each build file of the tree that this recipe was written to match."),
    Key("options", Special, "Values that `--set NAME=VALUE` changes."),
    Key("variables", Special, "Values with a name. Each is worked out where it is used."),
    Key("skip", Special, "A condition under which nothing is built."),
    Key("targets", Special, "A table for each triple."),
    Key("aliases", Special, "For a device, the other processors that its library serves."),
    Key("library", Special, "A table for each thing to build."),
];

#[derive(Default)]
pub(super) struct Loader {
    /// The files that have been read, the outermost recipe's first.
    pub files: Vec<PathBuf>,
}

impl Loader {
    /// The built-in recipe of this name, or else the file in `folder`. `named_at` is the line that
    /// extends it.
    pub fn load(&mut self, name: &Path, folder: &Path, named_at: Option<&Place>) -> Result<Node> {
        for (built_in, text) in BUILT_IN {
            if name.as_os_str().eq_ignore_ascii_case(built_in) {
                return self.parse(text, Path::new(built_in));
            }
        }
        let path = folder.join(name);
        let text = self.read(&path).map_err(|error| match named_at {
            Some(place) => error.at(place),
            None => error,
        })?;
        self.parse(&text, &path)
    }

    pub fn parse(&mut self, text: &str, path: &Path) -> Result<Node> {
        let document = Node::parse(text, &path.to_string_lossy())?;
        check_format(&document)?;
        check_keys(&document, "a recipe", &KEYS)?;
        let mut base = None;
        if let Some(name) = document.get("extends") {
            let folder = path.parent().unwrap_or(path);
            base = Some(self.load(Path::new(name.text()?), folder, Some(&name.place))?);
        }
        document.extending(base)
    }

    fn read(&mut self, path: &Path) -> Result<String> {
        if self.files.len() > MAX_EXTENSIONS {
            let problem = format!(
                "recipes extend each other in a circle, or more than {MAX_EXTENSIONS} deep"
            );
            return Err(Error::new(ErrorKind::Invalid, problem));
        }
        self.files.push(path.to_owned());
        read_text(path, MAX_SIZE).map_err(|fault| unreadable(path, fault))
    }
}

fn unreadable(path: &Path, fault: TextFault) -> Error {
    match fault {
        TextFault::Unreadable(cause) => {
            let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
            Error::io("read the recipe", path, cause)
                .advise_below(format!("name a TOML file or a built-in recipe: {built_in}"))
        }
        TextFault::TooLarge => {
            let limit = MAX_SIZE >> 20;
            let file = path.display();
            let problem = format!("{file} is past the limit of {limit} MiB for a recipe");
            Error::new(ErrorKind::TooLarge, problem).about(Some(path), None)
        }
        TextFault::NotUtf8 { line } => {
            let file = path.to_string_lossy().into();
            let problem = "this is not UTF-8 text; save the recipe as UTF-8";
            Place { file, line }.error_of(ErrorKind::Syntax, problem)
        }
    }
}

fn check_format(document: &Node) -> Result<()> {
    let Some(format) = document.get("format") else {
        let problem = format!("the recipe has no format; start it with `format = {FORMAT}`");
        return Err(document.place.error(problem));
    };
    match format.value {
        Toml::Number(FORMAT) => Ok(()),
        Toml::Number(other) => {
            let problem = format!(
                "format {other} is not known to this release, which reads {FORMAT}; \
                 upgrade llvm-components"
            );
            Err(format.place.error_of(ErrorKind::UnsupportedFormat, problem))
        }
        _ => Err(format.mismatch("the number 1")),
    }
}
