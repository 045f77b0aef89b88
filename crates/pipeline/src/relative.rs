//! Respells the paths in commands from their working folder, so that a command is the same in every
//! checkout.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use llvm_components_support::{real_path, with_forward_slashes};

use crate::plan::Kind;
use crate::response_file::{text_with, words_in};
use crate::{Action, Plan, Step, Word};

/// The flags that a path may be joined to. A macro's value is text, and so `-D` is not one.
const FLAGS_WITH_PATH: [&str; 9] = [
    "",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "--include-directory=",
    "--embed-dir=",
    "--sysroot=",
];

/// Spells paths from one folder.
pub(crate) struct Relative {
    /// The folders whose files are respelt, each as it may be written and as it really is.
    anchors: Vec<(PathBuf, PathBuf)>,
    /// `..` leads to the parent of the real folder, whatever links led there.
    real_folder: PathBuf,
    /// Most arguments are those of many commands.
    respelt: HashMap<Word, Word>,
}

impl Relative {
    /// For the files below `base` and `root`, as seen from `folder`. `None` if one of the three is
    /// missing.
    pub fn new(base: &Path, root: &Path, folder: &Path) -> Option<Self> {
        let mut anchors = Vec::new();
        for written in [root, base] {
            let real = real_path(written).ok()?;
            anchors.push((written.to_owned(), real.clone()));
            anchors.push((real.clone(), real));
        }
        Some(Self {
            anchors,
            real_folder: real_path(folder).ok()?,
            respelt: HashMap::default(),
        })
    }

    /// `None` if the path is to stay as it is.
    pub fn path(&self, path: &str) -> Option<String> {
        let mut anchors = self.anchors.iter();
        let whole = anchors.find_map(|(written, real)| {
            let rest = Path::new(path).strip_prefix(written).ok()?;
            Some(real.join(rest))
        })?;
        let mut relative = PathBuf::new();
        for above in self.real_folder.ancestors() {
            let Ok(rest) = whole.strip_prefix(above) else {
                relative.push(Component::ParentDir);
                continue;
            };
            relative.extend(rest);
            let text = with_forward_slashes(&relative);
            return Some(match text.chars().next() {
                None => ".".into(),
                Some('-' | '@' | '=') => format!("./{text}"),
                Some(_) => text,
            });
        }
        // On Windows it may be on another drive.
        None
    }

    fn argument(&self, argument: &str) -> Option<String> {
        FLAGS_WITH_PATH.iter().find_map(|flag| {
            let path = argument.strip_prefix(flag)?;
            if !Path::new(path).is_absolute() {
                return None;
            }
            Some(format!("{flag}{}", self.path(path)?))
        })
    }

    fn respell(&mut self, word: &mut Word) {
        if let Some(known) = self.respelt.get(word) {
            *word = known.clone();
        } else if let Some(text) = self.argument(word) {
            let text = Word::from(text);
            self.respelt.insert(word.clone(), text.clone());
            *word = text;
        }
    }
}

/// The plan with relative paths in the commands of the actions that can be cached.
pub(crate) fn with_relative_commands(plan: &Plan, base: &Path, root: &Path) -> Plan {
    let mut plan = plan.clone();
    let mut by_folder = HashMap::default();
    for action in &mut plan.actions {
        if action.kind() == Kind::Pure && !action.is_never_cached {
            respell_action(action, base, root, &mut by_folder);
        }
    }
    plan
}

fn respell_action(
    action: &mut Action,
    base: &Path,
    root: &Path,
    by_folder: &mut HashMap<Option<Word>, Option<Relative>>,
) {
    let is_alone = action.commands().count() == 1;
    for step in &mut action.steps {
        let Step::Run(command) = step else {
            continue;
        };
        let folder = root.join(command.folder.as_deref().unwrap_or_default());
        let entry = by_folder.entry(command.folder.clone());
        let Some(relative) = entry.or_insert_with(|| Relative::new(base, root, &folder)) else {
            continue;
        };
        // A compiler finds its own files from where it really is, so its path stays.
        let programs = command.programs().count();
        for argument in command.arguments[programs..].iter_mut() {
            relative.respell(argument);
        }
        if let Some(staged) = &mut command.staged {
            relative.respell(staged);
        }
        if is_alone && let Some((_, content)) = &mut action.response_file {
            let before = words_in(content);
            let mut after = Vec::new();
            for word in &before {
                after.push(relative.argument(word).unwrap_or(word.clone()));
            }
            if after != before {
                *content = text_with(&after).into();
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_paths_below_the_base_are_respelt_and_they_lead_to_the_same_files() {
        let top = tempfile::tempdir().unwrap();
        let top = real_path(top.path()).unwrap();
        std::fs::create_dir_all(top.join("base/deep/build")).unwrap();
        std::os::unix::fs::symlink("deep/build", top.join("base/link")).unwrap();
        let root = top.join("base/link");
        let relative = Relative::new(&top.join("base"), &root, &root).unwrap();
        for (argument, expected) in [
            ("TOP/base/src/a.c", Some("../../src/a.c")),
            ("-ITOP/base", Some("-I../..")),
            ("-ITOP/base/link", Some("-I.")),
            ("TOP/base/deep/build/-x.o", Some("./-x.o")),
            ("-DWHERE=TOP/base/a", None),
            ("TOP/basement/a.c", None),
            ("a.c", None),
        ] {
            let argument = argument.replace("TOP", top.to_str().unwrap());
            assert_eq!(relative.argument(&argument).as_deref(), expected);
        }
    }
}
