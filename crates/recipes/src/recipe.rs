//! A whole recipe: reading it, laying it over the one that it extends, and checking its names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::condition::Condition;
use crate::document::{Node, Value};
use crate::error::{Place, unknown};
use crate::library::Library;
use crate::scope::{FACTS, OF_A_STEP, OF_A_VARIANT};
use crate::targets::Targets;
use crate::words::{Uses, Words};
use crate::{Error, Result};

/// The recipe that is read when none is named.
pub const DEFAULT_FILE: &str = "llvm-components.toml";

/// The name and the text of each built-in recipe.
pub const BUILT_IN: [(&str, &str); 3] = [
    ("libclc", include_str!("../recipes/libclc.toml")),
    (
        "openmp-device-rtl",
        include_str!("../recipes/openmp-device-rtl.toml"),
    ),
    (
        "halide-runtime",
        include_str!("../recipes/halide-runtime.toml"),
    ),
];

const FORMAT: i64 = 1;
const MAX_SIZE: u64 = 4 << 20;
const MAX_EXTENSIONS: usize = 16;
const KEYS: [&str; 8] = [
    "format",
    "extends",
    "options",
    "variables",
    "skip",
    "targets",
    "aliases",
    "library",
];

/// What to build, checked but not yet applied to a tree.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// Options and variables.
    pub(crate) values: BTreeMap<String, Words>,
    /// Whether each option is a truth, a list or neither.
    options: BTreeMap<String, Shape>,
    pub(crate) skips: Vec<(Condition, Words)>,
    pub(crate) targets: Targets,
    /// Each after those that it mentions.
    pub(crate) libraries: Vec<Library>,
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Truth,
    List,
    Word,
}

impl Recipe {
    /// The built-in recipe of this name, or else the file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        let mut files = Vec::new();
        let document = load(name.as_ref(), Path::new(""), None, &mut files)?;
        Self::from_document(&document, files)
    }

    /// A recipe's text. Messages call it `name`, and what it extends is looked for beside that.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let mut files = Vec::new();
        let document = with_base(Node::parse(text, name)?, Path::new(name), &mut files)?;
        Self::from_document(&document, files)
    }

    /// The files that it was read from, its own first. A built-in recipe has none.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Gives an option another value. A list is split at commas, semicolons and spaces.
    pub fn set(&mut self, option: &str, value: &str) -> Result<()> {
        let name = option.to_ascii_lowercase().replace('_', "-");
        let found = self
            .options
            .get_key_value(option)
            .or(self.options.get_key_value(&name));
        let (name, shape) = found.ok_or_else(|| {
            Error::new(unknown(
                "an option of this recipe",
                option,
                self.options.keys().map(String::as_str),
            ))
        })?;
        let words = match (shape, &*value.to_ascii_lowercase()) {
            (Shape::Truth, "true" | "on" | "yes" | "1") => vec!["true"],
            (Shape::Truth, "false" | "off" | "no" | "0") => vec!["false"],
            (Shape::Truth, _) => {
                return Err(Error::new(format!(
                    "the option `{name}` is true or false, not `{value}`"
                )));
            }
            (Shape::List, _) => value
                .split([',', ';', ' '])
                .filter(|word| !word.is_empty())
                .collect(),
            (Shape::Word, _) => vec![value],
        };
        let place = self.values[name].place.clone();
        self.values
            .insert(name.clone(), Words::literal(&words, &place));
        Ok(())
    }

    fn from_document(document: &Node, files: Vec<PathBuf>) -> Result<Self> {
        let uses = &mut Uses::new();
        let (mut values, mut options) = (BTreeMap::new(), BTreeMap::new());
        for (name, node) in [
            document.entries_of("options")?,
            document.entries_of("variables")?,
        ]
        .concat()
        {
            if values
                .insert(name.clone(), Words::parse_any(&node, uses)?)
                .is_some()
                || is_reserved(&name)
            {
                return Err(node
                    .place
                    .error(format!("the name `{name}` is taken; choose another")));
            }
        }
        if let Some((_, place)) = uses.iter().find(|(name, _)| name.starts_with("library.")) {
            return Err(place.error("only a library can mention another; move this into its table"));
        }
        for (name, node) in document.entries_of("options")? {
            let shape = match node.value {
                Value::Truth(_) => Shape::Truth,
                Value::Table(_) if node.get("then").is_none() => Shape::Truth,
                Value::List(_) => Shape::List,
                _ => Shape::Word,
            };
            options.insert(name.clone(), shape);
        }
        let skips = document
            .get("skip")
            .map_or(&[][..], Node::items)
            .iter()
            .map(|skip| {
                let because = skip
                    .with_keys("`skip`", &["when", "unless", "because"])?
                    .get("because");
                Ok((
                    Condition::of(skip, uses)?,
                    Words::parse(
                        because.ok_or_else(|| skip.place.error("add `because`, to say why"))?,
                        uses,
                    )?,
                ))
            });
        let skips = skips.collect::<Result<_>>()?;
        let targets = Targets::parse(document, uses)?;
        let libraries = document
            .entries_of("library")?
            .iter()
            .map(|(name, table)| Library::parse(name, table, uses));
        let libraries = libraries.collect::<Result<Vec<_>>>()?;
        if libraries.is_empty() {
            return Err(document
                .place
                .error("the recipe builds nothing; add a [library.NAME] table"));
        }
        check_names(uses, &values, &libraries)?;
        let mentioned: BTreeSet<&str> = uses
            .iter()
            .filter_map(|(name, _)| name.strip_prefix("library."))
            .collect();
        if let Some(Library { name, settings, .. }) = libraries
            .iter()
            .find(|library| !library.has_output() && !mentioned.contains(&*library.name))
        {
            return Err(settings.place.error(format!(
                "nothing uses the library `{name}`; give it an `output`"
            )));
        }
        Ok(Self {
            values,
            options,
            skips,
            targets,
            libraries: in_order(libraries)?,
            files,
        })
    }
}

fn is_reserved(name: &str) -> bool {
    name.contains(['.', ':'])
        || FACTS
            .iter()
            .chain(&OF_A_VARIANT)
            .chain(&OF_A_STEP)
            .any(|other| *other == name)
}

fn load(
    name: &Path,
    beside: &Path,
    named_at: Option<&Place>,
    files: &mut Vec<PathBuf>,
) -> Result<Node> {
    let fault =
        |problem: String| named_at.map_or(Error::new(&problem), |place| place.error(&problem));
    if let Some((name, text)) = BUILT_IN
        .iter()
        .find(|(built_in, _)| name.as_os_str().eq_ignore_ascii_case(built_in))
    {
        return with_base(Node::parse(text, name)?, Path::new(""), files);
    } else if files.len() == MAX_EXTENSIONS {
        return Err(fault(format!(
            "recipes extend each other in a circle, or more than {MAX_EXTENSIONS} deep"
        )));
    }
    let (path, mut text) = (beside.join(name), String::new());
    File::open(&path).and_then(|file| file.take(MAX_SIZE + 1).read_to_string(&mut text)).map_err(|cause| {
        let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
        fault(format!(
            "cannot read the recipe {}: {cause}\nname a UTF-8 TOML file or a built-in recipe: {built_in}",
            path.display()
        ))
    })?;
    if text.len() as u64 > MAX_SIZE {
        return Err(fault(format!(
            "{} is past the limit of {} MiB for a recipe",
            path.display(),
            MAX_SIZE >> 20
        )));
    }
    files.push(path.clone());
    with_base(Node::parse(&text, &path.to_string_lossy())?, &path, files)
}

fn with_base(document: Node, path: &Path, files: &mut Vec<PathBuf>) -> Result<Node> {
    match document.get("format") {
        Some(Node {
            value: Value::Number(FORMAT),
            ..
        }) => {}
        Some(Node {
            value: Value::Number(other),
            place,
        }) => {
            return Err(place.error(format!(
                "format {other} is not known to this release, which reads {FORMAT}; upgrade llvm-components"
            )));
        }
        Some(other) => return Err(other.mismatch("the number 1")),
        None => {
            return Err(document.place.error(format!(
                "the recipe has no format; start it with `format = {FORMAT}`"
            )));
        }
    }
    let extends = document.with_keys("a recipe", &KEYS)?.get("extends");
    let base = extends
        .map(|name| {
            load(
                Path::new(name.text()?),
                path.parent().unwrap_or(path),
                Some(&name.place),
                files,
            )
        })
        .transpose()?;
    Ok(document.over(base))
}

fn check_names(uses: &Uses, values: &BTreeMap<String, Words>, libraries: &[Library]) -> Result<()> {
    let mut known: BTreeSet<String> = FACTS
        .iter()
        .chain(&OF_A_VARIANT)
        .chain(&OF_A_STEP)
        .map(|&name| name.to_owned())
        .collect();
    known.extend(values.keys().cloned());
    for library in libraries {
        known.insert(format!("library.{}", library.name));
        for (axis, words) in library.settings.table("matrix") {
            if is_reserved(axis) {
                return Err(words
                    .place
                    .error(format!("the name `{axis}` is taken; choose another")));
            }
            known.insert(axis.to_owned());
        }
    }
    match uses.iter().find(|(name, _)| {
        !known.contains(name) && !name.starts_with("tool.") && !name.starts_with("env.")
    }) {
        Some((name, place)) => Err(place.error(unknown(
            "a placeholder",
            name,
            known.iter().map(String::as_str),
        ))),
        None => Ok(()),
    }
}

fn in_order(libraries: Vec<Library>) -> Result<Vec<Library>> {
    let index: BTreeMap<&str, usize> = libraries
        .iter()
        .map(|library| &*library.name)
        .zip(0..)
        .collect();
    let (mut order, mut is_done, mut is_open) = (
        Vec::new(),
        vec![false; libraries.len()],
        vec![false; libraries.len()],
    );
    for start in 0..libraries.len() {
        let mut path = vec![(start, libraries[start].needs.iter())];
        while let Some((current, needs)) = path.last_mut().filter(|(current, _)| !is_done[*current])
        {
            is_open[*current] = true;
            match needs.find(|(name, _)| !is_done[index[&**name]]) {
                Some((name, place)) if is_open[index[&**name]] => {
                    let names = path
                        .iter()
                        .map(|(index, _)| &*libraries[*index].name)
                        .skip_while(|other| other != name);
                    let cycle = names.chain([&**name]).collect::<Vec<_>>().join(" -> ");
                    return Err(place.error(format!(
                        "these libraries form a cycle: {cycle}; remove one mention"
                    )));
                }
                Some((name, _)) => {
                    path.push((index[&**name], libraries[index[&**name]].needs.iter()))
                }
                None => {
                    is_done[*current] = true;
                    order.push(libraries[*current].clone());
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
