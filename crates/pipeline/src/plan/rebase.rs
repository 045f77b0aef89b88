//! Makes the paths in commands relative to their working folder, so that a command is the same in
//! every checkout.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use llvm_components_support::{real_path, with_forward_slashes};

use super::Plan;
use crate::fs::Word;

/// Spells paths from one folder.
pub(crate) struct Rebaser {
    /// The folders whose files are rebased, each as it may be written and as it really is.
    anchors: Vec<(PathBuf, PathBuf)>,
    /// `..` leads to the parent of the real folder, whatever links led there.
    real_folder: PathBuf,
}

impl Rebaser {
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
        })
    }

    /// Whether the base folder or the root lies below an absolute folder.
    pub fn is_above_base(&self, folder: &str) -> bool {
        let mut anchors = self.anchors.iter();
        anchors.any(|(written, _)| written.starts_with(folder))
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
}

/// The plan with relative paths in the commands of the actions that can be cached.
pub(crate) fn with_rebased_commands(plan: &Plan, base: &Path, root: &Path) -> Plan {
    let mut plan = plan.clone();
    let mut by_folder: HashMap<Option<Word>, Option<Rebaser>> = HashMap::default();
    let mut rebase = |folder: Option<&Word>, path: &str| {
        let rebaser = by_folder.entry(folder.cloned()).or_insert_with(|| {
            let folder = root.join(folder.map_or("", |folder| folder));
            Rebaser::new(base, root, &folder)
        });
        rebaser.as_ref()?.path(path)
    };
    for action in &mut plan.actions {
        if action.is_observable() {
            plan.known_programs.rebase(action, &mut rebase);
        }
    }
    plan
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_paths_below_the_base_are_rebased_and_they_lead_to_the_same_files() {
        let top = tempfile::tempdir().unwrap();
        let top = real_path(top.path()).unwrap();
        std::fs::create_dir_all(top.join("base/deep/build")).unwrap();
        std::os::unix::fs::symlink("deep/build", top.join("base/link")).unwrap();
        let root = top.join("base/link");
        let rebaser = Rebaser::new(&top.join("base"), &root, &root).unwrap();
        for (argument, expected) in [
            ("TOP/base/src/a.c", Some("../../src/a.c")),
            ("TOP/base", Some("../..")),
            ("TOP/base/link", Some(".")),
            ("TOP/base/deep/build/-x.o", Some("./-x.o")),
            ("TOP/basement/a.c", None),
            ("a.c", None),
        ] {
            let argument = argument.replace("TOP", top.to_str().unwrap());
            assert_eq!(rebaser.path(&argument).as_deref(), expected);
        }
    }
}
