//! The symbols of some libraries, with where each comes from and what each library lacks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use llvm_components_recipes::{LibraryPlan, Planned, is_clangs_mark};
use llvm_components_symbols::Reader;
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct Surveyed {
    /// The recipe's name for it, and its variant. A file that is named alone has neither.
    pub library: Option<String>,
    pub variant: Option<String>,
    pub files: Vec<PathBuf>,
    pub bytes: u64,
    /// They are in the order of their mangled names.
    pub symbols: Vec<Entry>,
}

#[derive(Default, Serialize)]
pub(super) struct Entry {
    pub name: String,
    pub demangled: String,
    pub status: Status,
    pub function: bool,
    pub weak: bool,
    /// The source that supplies it, and that source's layer.
    pub file: Option<String>,
    pub layer: Option<String>,
    /// The sources whose definitions of it are not used.
    pub shadows: Vec<String>,
    /// For one that is lacking, the other variants that define it.
    pub defined_for: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Defined,
    Undefined,
    /// It is neither defined nor used, though another variant or a shadowed file defines it.
    #[default]
    Lacking,
}

impl Surveyed {
    pub fn of_files(files: Vec<PathBuf>) -> Result<Self> {
        let mut symbols = Vec::new();
        let mut bytes = 0;
        for file in &files {
            let mut reader = Reader::open(file)?;
            bytes += file.metadata().map_or(0, |metadata| metadata.len());
            while let Some(module) = reader.next_module()? {
                for symbol in module.symbols {
                    symbols.push(Entry {
                        name: String::from_utf8_lossy(symbol.name).into_owned(),
                        status: if symbol.is_defined {
                            Status::Defined
                        } else {
                            Status::Undefined
                        },
                        function: symbol.is_function,
                        weak: symbol.is_weak,
                        ..Entry::default()
                    });
                }
            }
        }
        // Where several modules have a name, the strongest definition counts.
        let rank = |entry: &Entry| (entry.status != Status::Defined, entry.weak);
        symbols.sort_by(|one, other| {
            let by_name = one.name.cmp(&other.name);
            let by_strength = rank(one).cmp(&rank(other));
            by_name.then(by_strength)
        });
        symbols.dedup_by(|later, first| later.name == first.name);
        Ok(Self {
            files,
            bytes,
            symbols,
            ..Self::default()
        })
    }

    /// Those libraries of a built plan that hold code and that were asked for.
    pub fn of_plan(planned: &Planned, is_named: impl Fn(&str) -> bool) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for library in &planned.libraries {
            // One without sources of its own only passes another's code on.
            let is_shown = is_named(&library.name)
                || !library.parts.is_empty()
                || !library.products.is_empty();
            let is_built = library
                .code
                .iter()
                .all(|file| planned.plan.root.join(&**file).exists());
            if !library.is_wanted || library.code.is_empty() || !is_shown || !is_built {
                continue;
            }
            all.push(Self::of_library(planned, library)?);
        }
        add_gaps(&mut all);
        Ok(all)
    }

    fn of_library(planned: &Planned, library: &LibraryPlan) -> Result<Self> {
        let files = library
            .code
            .iter()
            .map(|file| planned.plan.root.join(Path::new(&**file)));
        let mut surveyed = Self::of_files(files.collect())?;
        surveyed.library = Some(library.name.clone());
        surveyed.variant = Some(library.variant.clone());
        let origins = planned.origins(library)?;
        for entry in &mut surveyed.symbols {
            if entry.status == Status::Defined
                && !is_clangs_mark(&entry.name)
                && let Some(origin) = origins.get(&entry.name)
            {
                entry.file = Some(origin.part.file.clone());
                entry.layer = origin.part.layer.clone();
                entry.shadows = origin.shadows.iter().map(|file| file.to_string()).collect();
            }
        }
        for loss in planned.losses(library)? {
            for name in loss.names {
                surveyed
                    .entry(&name)
                    .shadows
                    .push(loss.shadowed.file.clone());
            }
        }
        Ok(surveyed)
    }

    /// The entry of this name, which is added as lacking if there is none.
    fn entry(&mut self, name: &str) -> &mut Entry {
        let position = match self
            .symbols
            .binary_search_by(|entry| entry.name.as_str().cmp(name))
        {
            Ok(position) => position,
            Err(position) => {
                let name = name.to_owned();
                self.symbols.insert(
                    position,
                    Entry {
                        name,
                        ..Entry::default()
                    },
                );
                position
            }
        };
        &mut self.symbols[position]
    }

    /// What it is called among the others of its library.
    pub fn column(&self) -> String {
        match &self.variant {
            Some(variant) if !variant.is_empty() => variant.clone(),
            _ => self.title(),
        }
    }

    pub fn title(&self) -> String {
        match (&self.library, &self.variant) {
            (Some(library), Some(variant)) => format!("{library} {variant}").trim_end().to_owned(),
            _ => self.files[0].display().to_string(),
        }
    }
}

/// Notes in each variant of a library the names that only its other variants define.
pub(super) fn add_gaps(all: &mut [Surveyed]) {
    for group in all.chunk_by_mut(|one, other| one.library == other.library) {
        let mut definers: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for surveyed in &*group {
            let column = surveyed.column();
            for entry in surveyed
                .symbols
                .iter()
                .filter(|entry| entry.status == Status::Defined)
            {
                if is_clangs_mark(&entry.name) {
                    continue;
                }
                definers
                    .entry(entry.name.clone())
                    .or_default()
                    .push(column.clone());
            }
        }
        for surveyed in group {
            let own = std::mem::take(&mut surveyed.symbols).into_iter();
            let mut own: BTreeMap<String, Entry> =
                own.map(|entry| (entry.name.clone(), entry)).collect();
            for (name, variants) in &definers {
                let entry = own.entry(name.clone()).or_default();
                if entry.status != Status::Defined {
                    entry.name = name.clone();
                    entry.defined_for = variants.clone();
                }
            }
            surveyed.symbols = own.into_values().collect();
        }
    }
}
