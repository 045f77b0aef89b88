//! Finds a library's sources in the tree: paths, globs and overlays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use glob::{MatchOptions, Pattern};
use llvm_components_pipeline::Word;
use llvm_components_sources::{Identity, Overlay, normalize};

use crate::error::{Place, unknown};
use crate::planner::Purpose;
use crate::steps::{Build, Item};
use crate::words::{Template, file_name};
use crate::{Error, Listing, Result};

/// The source folder, of which each question is asked once.
pub(crate) struct Tree {
    root: Word,
    out: PathBuf,
    files: HashMap<Word, bool>,
    globs: HashMap<String, Vec<String>>,
    pub consulted: BTreeSet<PathBuf>,
}

impl Tree {
    pub fn new(root: Word, out: PathBuf) -> Self {
        Self {
            root,
            out,
            files: HashMap::default(),
            globs: HashMap::default(),
            consulted: BTreeSet::new(),
        }
    }

    pub fn absolute(&self, path: &str) -> String {
        if Path::new(path).is_absolute() {
            path.to_owned()
        } else {
            format!("{}/{path}", self.root)
        }
    }

    pub fn relative(&self, path: &str) -> String {
        normalize(
            Path::new(path)
                .strip_prefix(&*self.root)
                .ok()
                .and_then(Path::to_str)
                .unwrap_or(path),
        )
    }

    pub fn is_file(&mut self, path: &str) -> bool {
        self.files.get(path).copied().unwrap_or_else(|| {
            *self
                .files
                .entry(path.into())
                .or_insert(Path::new(path).is_file())
        })
    }

    /// The files of the tree in an argument such as `--exports=/tree/one,/tree/other`.
    pub fn files_in<'a>(&mut self, argument: &'a str) -> Vec<&'a str> {
        let root = self.root.clone();
        let starts = argument
            .match_indices(&*root)
            .filter(|_| !argument.starts_with("-I"))
            .map(|(start, _)| &argument[start..]);
        let ends = |rest: &'a str| {
            rest.match_indices([',', ':', ';', ' ', '\'', '"'])
                .map(|(end, _)| &rest[..end])
                .chain([rest])
        };
        starts
            .flat_map(ends)
            .filter(|path| self.is_file(path))
            .collect()
    }

    /// The files that a path or a glob names, relative to the root and sorted. There is at least one.
    pub fn find(&mut self, written: &str, place: &Place) -> Result<Vec<String>> {
        let path = self.relative(written);
        if self.is_file(&self.absolute(&path)) {
            return Ok(vec![path]);
        } else if let Some(found) = self.globs.get(&path) {
            return Ok(found.clone());
        }
        let Some(first) = path.find(['*', '?', '[']) else {
            return Err(place.error(format!(
                "{} is missing; correct its name, or the source folder",
                self.absolute(&path)
            )));
        };
        self.consulted.insert(
            self.absolute(
                path[..first]
                    .rsplit_once('/')
                    .map_or(".", |(folder, _)| folder),
            )
            .into(),
        );
        let pattern = if Path::new(&path).is_absolute() {
            path.clone()
        } else {
            format!("{}/{path}", Pattern::escape(&self.root))
        };
        let options = MatchOptions {
            require_literal_leading_dot: true,
            ..MatchOptions::new()
        };
        let matches = glob::glob_with(&pattern, options)
            .map_err(|cause| place.error(format!("`{path}` is not a pattern: {}", cause.msg)))?;
        let (mut found, root) = (Vec::new(), self.root.clone());
        for file in matches {
            let file = file.map_err(|cause| place.error(cause))?;
            // What any build has made is no source, whichever folder it went to.
            let mut folders = file
                .ancestors()
                .take_while(|folder| *folder != Path::new(&*root))
                .skip(1);
            let is_built = file.starts_with(&self.out)
                || folders.any(|folder| {
                    self.is_file(&format!("{}/.llvm-components/lock", folder.display()))
                });
            found.extend(
                (!is_built && file.is_file()).then(|| self.relative(&file.to_string_lossy())),
            );
        }
        if found.is_empty() {
            return Err(place.error(format!(
                "no file in {} matches `{path}`; correct it, or the source folder",
                self.root
            )));
        }
        found.sort();
        self.globs.insert(path, found.clone());
        Ok(found)
    }
}

impl Build<'_> {
    /// The files that the library starts from.
    pub fn sources(&mut self) -> Result<(Vec<Item>, Option<Listing>)> {
        let (settings, scope) = (&self.library.settings, self.scope);
        let (written, layers) = (settings.get("sources"), settings.get("layers"));
        if written.is_none() && layers.is_none() {
            return Ok((Vec::new(), None));
        } else if self.purpose == Purpose::Names {
            return Ok((vec![Item::source("*".into(), "*")], None));
        }
        let mut overlay = Overlay::default();
        layers.iter().try_for_each(|words| {
            words.each(scope, &mut |layer, template| {
                // Only a layer that is named after the variant may be absent.
                if template.is_literal() && !Path::new(&self.tree.absolute(&layer)).is_dir() {
                    return Err(template.place.error(format!(
                        "the layer {} is not a folder; correct its name, or the source folder",
                        self.tree.absolute(&layer)
                    )));
                }
                overlay.layers.push(self.tree.relative(&layer));
                Ok(())
            })
        })?;
        let version = scope.context.project.host.llvm.version();
        overlay.version = Some((version.major(), version.minor()));
        overlay.identity = match settings
            .get("same-file")
            .map(|words| Ok((words.one(scope)?, &words.place)))
            .transpose()?
        {
            Some((rule, _)) if &*rule == "path" => Identity::Path,
            Some((rule, place)) if &*rule != "name" => {
                return Err(place.error(unknown(
                    "a rule for `same-file`",
                    &rule,
                    ["name", "path"],
                )));
            }
            _ => Identity::FileName,
        };
        // Generated files keep their place among the written ones.
        let mut generated: Vec<(usize, Item)> = Vec::new();
        written.iter().try_for_each(|words| {
            words.each(scope, &mut |word, template| {
                match template.is_built() {
                    true => generated.push((overlay.listed_before.len(), self.built_item(word))),
                    false => overlay
                        .listed_before
                        .extend(self.tree.find(&word, &template.place)?),
                }
                Ok(())
            })
        })?;
        let root = Path::new(&*self.tree.root);
        self.tree
            .consulted
            .extend(overlay.lists().map(|list| root.join(list)));
        let sources = overlay.read(root).map_err(Error::new)?;
        if sources.is_empty() && generated.is_empty() {
            let (name, lists) = (
                &self.library.name,
                overlay
                    .layers
                    .iter()
                    .map(|layer| format!("{layer}/SOURCES"))
                    .collect::<Vec<_>>(),
            );
            let looked = if lists.is_empty() {
                String::new()
            } else {
                format!("\nlooked in {} for {}", self.tree.root, lists.join(", "))
            };
            let variant = if self.key.is_empty() {
                String::new()
            } else {
                format!(" for {}", self.key)
            };
            return Err(settings.place.error(format!(
                "the library `{name}` would be empty{variant}; list a source{looked}"
            )));
        }

        let paths = generated
            .iter()
            .map(|(_, item)| item.path.clone())
            .collect();
        let listed = sources.iter().map(|source| &source.entry.path).zip(0..);
        let listed = listed.map(|(path, index)| {
            (
                index,
                Item::source(scope.shared(&self.tree.absolute(path)), path),
            )
        });
        let mut items: Vec<(usize, Item)> = generated.into_iter().chain(listed).collect();
        items.sort_by_key(|(index, _)| *index);
        let listing = Listing {
            library: self.library.name.clone(),
            variant: self.key.to_owned(),
            generated: paths,
            sources,
        };
        Ok((
            items.into_iter().map(|(_, item)| item).collect(),
            Some(listing),
        ))
    }

    /// The files that a word in `with`, `inputs` or `licence` names, as a command spells them.
    pub fn paths(&mut self, word: Word, template: &Template) -> Result<Vec<Word>> {
        // A missing tool is reported with the others.
        if template.is_built()
            || self.purpose == Purpose::Names
            || self
                .scope
                .context
                .missing_tools
                .borrow()
                .contains_key(&*word)
        {
            return Ok(vec![word]);
        }
        Ok(self
            .tree
            .find(&word, &template.place)?
            .iter()
            .map(|path| self.tree.absolute(path).into())
            .collect())
    }

    fn built_item(&self, path: Word) -> Item {
        let fresh = Item {
            file: file_name(&path).into(),
            ..Item::source(path.clone(), path.trim_start_matches("obj/"))
        };
        let made = self
            .built
            .get(&path)
            .cloned()
            .unwrap_or_else(|| fresh.clone());
        Item {
            embedded: made.embedded,
            weight: made.weight,
            ..fresh
        }
    }
}
