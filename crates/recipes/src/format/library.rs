//! A `[library.NAME]` table.

use super::keys::Takes::{Bool, List, OneOf, Special, Table};
use super::keys::{Key, Keys, UNLESS, WHEN, check_keys};
use super::{RecipeStep, StepKind};
use crate::Result;
use crate::language::{Mention, Mentions, Node, Words};

#[rustfmt::skip]
pub(super) const KEYS: [Key; 17] = [
    WHEN,
    UNLESS,
    Key("per-device", Bool, "With false, it is built once and not for each variant."),
    Key("matrix", Table, "The values of each axis."),
    Key("sources", List, "Paths and globs in the tree, and `{library.NAME}`."),
    Key("exclude", List, "Globs of the files and folders that `sources` leaves out."),
    Key("layers", List, "Folders with a SOURCES list, in rising priority."),
    Key("same-file", OneOf(&["name", "path", "stem", "path-stem"]),
        "What a file must share with another to shadow it. A stem has no extension."),
    Key("flags", List, "Flags for every compile step."),
    Key("steps", Special, "What is done to the sources, in order."),
    Key("output", List, "The name in the output folder of what the last step makes."),
    Key("install", List, "The folder below the prefix that its finished files are installed in."),
    Key("install-from", List,
        "A folder of the output folder. Files are installed with their folders below that one."),
    Key("components", List,
        "Components of LLVM, which give `{link.libraries}` and its kin a value."),
    Key("link", OneOf(&["auto", "static", "shared"]), "How those components are linked."),
    Key("environment", Table, "Variables for its commands."),
    Key("launcher", List, "A program that runs clang, such as ccache."),
];

#[derive(Clone, Debug)]
pub(crate) struct Library {
    pub name: String,
    pub keys: Keys,
    pub steps: Vec<RecipeStep>,
    /// Each mention of another library, in its own keys or in those of a step.
    pub dependencies: Vec<Mention>,
    /// The names of those that it mentions outside its tests.
    pub needed_to_build: Vec<String>,
}

impl Library {
    pub(super) fn parse(name: &str, table: &Node, mentions: &mut Mentions) -> Result<Self> {
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        if name.is_empty() || !name.chars().all(is_allowed) {
            let problem =
                format!("`{name}` cannot name a library; use letters, digits, `-` and `_`");
            return Err(table.place.error(problem));
        }
        check_keys(table, "a library", &KEYS)?;
        let earlier = mentions.names.len();
        let keys = Keys::parse(table, &KEYS, mentions)?;
        let mut steps = Vec::new();
        let mut outside_tests = mentions.names[earlier..].to_vec();
        for node in table.items_of("steps") {
            let before = mentions.names.len();
            let step = RecipeStep::parse(node, mentions)?;
            if step.kind != StepKind::Test {
                outside_tests.extend_from_slice(&mentions.names[before..]);
            }
            steps.push(step);
        }
        let needed_to_build = outside_tests.iter().filter_map(Mention::library);
        let mut dependencies = mentions.names[earlier..].to_vec();
        dependencies.retain(|mention| mention.library().is_some());
        Ok(Self {
            name: name.to_owned(),
            keys,
            steps,
            dependencies,
            needed_to_build: needed_to_build.map(String::from).collect(),
        })
    }

    pub(crate) fn has_test(&self) -> bool {
        self.steps.iter().any(|step| step.kind == StepKind::Test)
    }

    /// Whether there may be a finished file for each of its sources.
    pub(crate) fn has_file_for_each_source(&self) -> bool {
        let all_keys = self.steps.iter().map(|step| &step.keys).chain([&self.keys]);
        let outputs = all_keys.filter_map(|keys| keys.get("output"));
        let mut templates = outputs.flat_map(Words::templates);
        templates.any(|template| template.placeholders().any(|name| name == "file"))
            || self.steps.iter().any(|step| step.kind == StepKind::Embed)
    }

    /// Whether it makes a finished file.
    pub(crate) fn has_output(&self) -> bool {
        let finishes_file =
            |step: &RecipeStep| step.kind == StepKind::Alias || step.keys.get("output").is_some();
        self.keys.get("output").is_some() || self.steps.iter().any(finishes_file)
    }
}
