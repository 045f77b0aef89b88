//! All that one run of a command depends on. The same list gives the key of its result, and says
//! why another run differs.

use std::collections::{BTreeSet, HashMap};

use llvm_components_pipeline::{
    Action, COMPILER_VARIABLES, FileKind, Fingerprint, Footprint, Task, Word,
};
use serde::{Deserialize, Serialize};

use crate::key::{Key, KeyMaker};
use crate::probe::Habits;
use crate::roots::Roots;

/// These change a result too, though a build folder is not rebuilt for them.
const MORE_VARIABLES: [&str; 7] = [
    "CLANG_NO_DEFAULT_CONFIG",
    "GCC_COMPARE_DEBUG",
    "LD_PRELOAD",
    "RC_DEBUG_OPTIONS",
    "TVOS_DEPLOYMENT_TARGET",
    "WATCHOS_DEPLOYMENT_TARGET",
    "XROS_DEPLOYMENT_TARGET",
];

/// These differ between users. What a command finds through the first two counts by its content.
const PERSONAL_VARIABLES: [&str; 6] = ["PATH", "LD_LIBRARY_PATH", "HOME", "TMPDIR", "TMP", "TEMP"];

/// These change only what a program prints.
const LANGUAGE_VARIABLES: [&str; 6] = [
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "LC_MESSAGES",
    "GCC_COLORS",
];

/// What a result depends on that most results do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ties {
    /// The path of the build folder shows in the outputs.
    pub to_place: bool,
    /// It printed something that may be in the user's language.
    pub to_language: bool,
    /// The tools of a worker's image made it.
    pub to_image: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub ties: Ties,
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Part {
    role: Role,
    name: String,
    is_program: bool,
    /// For a variable this is of its value, which is kept nowhere.
    digest: [u8; 16],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Role {
    Tool,
    Input,
    Header,
    Implied,
    Found,
    Variable,
    Place,
    Image,
    Habits,
}

/// The names of the variables that may change what an action makes.
fn deciding_variables(action: &Action) -> BTreeSet<&str> {
    let mut names = BTreeSet::from(COMPILER_VARIABLES);
    names.extend(MORE_VARIABLES);
    names.extend(action.environment.iter().map(|(name, _)| &**name));
    names.retain(|name| !PERSONAL_VARIABLES.contains(name) && !LANGUAGE_VARIABLES.contains(name));
    names
}

/// The variables that a probe or a worker gets. Only those that bear on the result are passed on.
pub(crate) fn variables_of(action: &Action) -> Vec<(String, String)> {
    let mut names = deciding_variables(action);
    names.extend(LANGUAGE_VARIABLES);
    names.extend(["PATH", "LD_LIBRARY_PATH"]);
    let mut variables = Vec::new();
    for name in names {
        if let Some(value) = action.variable(name) {
            variables.push((name.to_owned(), value.to_string_lossy().into_owned()));
        }
    }
    variables
}

impl Reading {
    /// `image` names the workers' image, for a reading that is tied to it.
    pub fn new(
        task: &Task,
        footprint: &Footprint,
        habits: &Habits,
        ties: Ties,
        image: &str,
    ) -> Self {
        let mut reading = Self {
            ties,
            parts: Vec::new(),
        };
        reading.add_files(Role::Tool, &footprint.tools);
        reading.add_files(Role::Input, &footprint.inputs);
        reading.add_files(Role::Header, &footprint.headers);
        reading.add_files(Role::Implied, &footprint.implied);
        reading.add_files(Role::Found, &footprint.found);
        let mut variables = deciding_variables(&task.action);
        if ties.to_language {
            variables.extend(LANGUAGE_VARIABLES);
        }
        for name in variables {
            if let Some(value) = task.action.variable(name) {
                reading.add_text(Role::Variable, name, value.as_encoded_bytes());
            }
        }
        if !habits.summary.is_empty() {
            let name = "the compiler's choice of system folders and toolkit";
            reading.add_text(Role::Habits, name, &habits.summary);
        }
        if ties.to_place {
            let roots = Roots::of(task);
            let both = format!("{}\0{}", roots.written, roots.real);
            reading.add_text(Role::Place, "", both.as_bytes());
        }
        if ties.to_image {
            reading.add_text(Role::Image, "", image.as_bytes());
        }
        reading
    }

    fn add_files(&mut self, role: Role, files: &[Fingerprint]) {
        for file in files {
            self.parts.push(Part {
                role,
                name: file.path.to_string(),
                // A copy has the mode of its input. Nothing shows the mode of a header.
                is_program: role == Role::Input && file.kind == FileKind::Program,
                digest: file.digest,
            });
        }
    }

    fn add_text(&mut self, role: Role, name: &str, text: &[u8]) {
        self.parts.push(Part {
            role,
            name: name.to_owned(),
            is_program: false,
            digest: Fingerprint::digest_of(text),
        });
    }

    /// The key of the result.
    pub fn key(&self, command: Key) -> Key {
        let mut maker = KeyMaker::new("result");
        maker.add(command.0);
        maker.add(postcard::to_allocvec(self).unwrap_or_default());
        maker.finish()
    }

    fn header_names(&self) -> impl Iterator<Item = &str> {
        let headers = self.parts.iter().filter(|part| part.role == Role::Header);
        headers.map(|part| &*part.name)
    }

    /// The files of the run's depfile.
    pub fn headers(&self) -> Vec<Word> {
        self.header_names().map(Word::from).collect()
    }

    /// Whether both lead a lookup to the same key.
    pub fn leads_where(&self, other: &Self) -> bool {
        self.ties == other.ties && self.header_names().eq(other.header_names())
    }

    /// Why the result of a `kept` run does not serve for this one.
    pub fn difference_from(&self, kept: &Self) -> String {
        let kept_parts = kept.parts.iter();
        let mut unmatched: HashMap<_, _> = kept_parts
            .map(|part| ((part.role, &*part.name), part))
            .collect();
        let mut now = self.parts.clone();
        now.dedup();
        for part in &now {
            match unmatched.remove(&(part.role, &*part.name)) {
                Some(old) if old == part => {}
                Some(_) => return part.as_changed(),
                None => return part.as_new(),
            }
        }
        let mut gone = kept.parts.iter();
        match gone.find(|part| unmatched.contains_key(&(part.role, &*part.name))) {
            Some(part) => format!("the kept run had {}, and this one has not", part.name),
            None if self == kept => "its result is no longer in the cache".into(),
            None => "its inputs are in another order".into(),
        }
    }
}

impl Part {
    fn as_changed(&self) -> String {
        match self.role {
            Role::Place => "its outputs show the build folder, and the kept run had another".into(),
            Role::Image => "the kept run had another worker's image".into(),
            _ => format!("{} differs from the kept run's", self.name),
        }
    }

    fn as_new(&self) -> String {
        match self.role {
            Role::Found => format!("{} is new, and may shadow a header", self.name),
            _ => format!("the kept run did not have {}", self.name),
        }
    }
}
