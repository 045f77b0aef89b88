//! Turns one build of a library into actions: each step takes the files of the one before.

mod bitcode;
mod files;

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use llvm_components_devices::Variant;
use llvm_components_pipeline::{Action, Step, Word};
use llvm_components_sources::normalize;

use crate::inputs::Tree;
use crate::library::{Kind, Library, Settings};
use crate::planner::Purpose;
use crate::scope::Scope;
use crate::words::{Words, file_name};
use crate::{Planned, Product, Result};

/// A file between two steps.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// As a command spells it.
    pub path: Word,
    /// What the files that are made from it are named after.
    pub name: Word,
    /// The source that it stems from: `{file}`.
    pub file: Word,
    /// If it embeds something: the symbol, and the names that an index finds it by.
    pub embedded: Option<(Word, Vec<Word>)>,
    /// How many sources went into it, as a guess at what a step on it costs.
    pub weight: u32,
}

impl Item {
    pub fn source(path: Word, name: &str) -> Self {
        let name = Word::from(name);
        Self {
            path,
            file: name.clone(),
            name,
            embedded: None,
            weight: 1,
        }
    }

    fn extension(&self) -> &str {
        file_name(&self.path)
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension)
    }
}

/// One library at one point of its matrix.
pub(crate) struct Build<'a> {
    pub library: &'a Library,
    pub variant: Option<&'a Variant>,
    pub key: &'a str,
    pub scope: &'a Scope<'a>,
    /// The files of the libraries that it mentions.
    pub built: &'a HashMap<Word, Item>,
    pub tree: &'a mut Tree,
    pub planned: &'a mut Planned,
    pub purpose: Purpose,
}

/// One step on one file, or on all.
struct Task<'a> {
    kind: Kind,
    number: usize,
    settings: &'a Settings,
    scope: &'a Scope<'a>,
    items: &'a [Item],
    /// How many files the step was given.
    count: usize,
    /// The name of a finished file.
    output: Option<&'a Words>,
}

impl Task<'_> {
    fn words(&self, key: &str) -> Result<Vec<Word>> {
        self.settings
            .get(key)
            .map_or(Ok(Vec::new()), |words| words.all(self.scope))
    }

    fn word(&self, key: &str) -> Result<Option<Word>> {
        self.settings
            .get(key)
            .map_or(Ok(None), |words| words.optional(self.scope))
    }

    fn truth(&self, key: &str) -> Result<bool> {
        self.settings
            .get(key)
            .map_or(Ok(false), |words| words.truth(self.scope))
    }

    fn tool(&self, name: &str) -> Word {
        self.scope.tool(name, &self.settings.place)
    }

    fn shared<const N: usize>(&self, words: [&str; N]) -> [Word; N] {
        words.map(|word| self.scope.shared(word))
    }

    fn paths(&self) -> impl Iterator<Item = Word> {
        self.items.iter().map(|item| item.path.clone())
    }

    fn weight(&self) -> u32 {
        self.items
            .iter()
            .fold(0, |sum, item| item.weight.saturating_add(sum))
    }
}

fn builtin<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Step {
    Step::Builtin(arguments.into_iter().map(Word::from).collect())
}

impl Build<'_> {
    /// Adds the actions, and returns the files that the last step leaves.
    pub fn run_steps(&mut self, mut items: Vec<Item>) -> Result<Vec<Item>> {
        let (library, scope) = (self.library, self.scope);
        let mut steps = Vec::new();
        for (number, (kind, settings)) in library.steps.iter().enumerate() {
            if settings.condition.is_about_a_file() || settings.condition.holds(scope)? {
                steps.push((number + 1, *kind, settings));
            }
        }
        let final_name = library.settings.get("output");
        let last_maker = steps
            .iter()
            .rfind(|(_, kind, _)| !matches!(kind, Kind::Alias | Kind::Check))
            .map(|(number, ..)| *number);
        if last_maker.is_none() && final_name.is_some() {
            steps.insert(0, (0, Kind::Copy, &library.settings));
        }
        for (number, kind, settings) in steps {
            let is_last = number == last_maker.unwrap_or(0);
            let output = settings.get("output").or(final_name.filter(|_| is_last));
            let task = Task {
                kind,
                number,
                settings,
                scope,
                items: &items,
                count: items.len(),
                output,
            };
            let takes_all = match kind {
                Kind::Command => !task.truth("each")?,
                kind => matches!(
                    kind,
                    Kind::Link | Kind::Archive | Kind::Index | Kind::Amalgamate | Kind::Write
                ),
            };
            if items.is_empty() && !matches!(kind, Kind::Command | Kind::Write) {
                return Err(settings.place.error(
                    "this step has no file to work on; give the library `sources` or `layers`",
                ));
            }
            items = if takes_all && !settings.condition.is_about_a_file() {
                vec![self.apply(&task)?]
            } else {
                self.apply_to_chosen(&task, takes_all)?
            };
        }
        Ok(items)
    }

    /// The files that the step's condition or its kind rules out go on unchanged.
    fn apply_to_chosen(&mut self, task: &Task, takes_all: bool) -> Result<Vec<Item>> {
        let (mut results, mut gathered) = (Vec::new(), Vec::new());
        for item in task.items {
            let scope = task.scope.inner().with("file", [item.file.clone()]);
            let one = Task {
                scope: &scope,
                items: std::slice::from_ref(item),
                ..*task
            };
            let is_chosen = task.settings.condition.holds(&scope)? && bitcode::suits(&one)?;
            match (is_chosen, takes_all) {
                (true, true) => gathered.push(item.clone()),
                (true, false) => results.push(self.apply(&one)?),
                (false, false) if task.output.is_some() => results.push(self.apply(&Task {
                    kind: Kind::Copy,
                    ..one
                })?),
                (false, _) => results.push(item.clone()),
            }
        }
        if !gathered.is_empty() {
            results.insert(
                0,
                self.apply(&Task {
                    items: &gathered,
                    ..*task
                })?,
            );
        }
        Ok(results)
    }

    fn apply(&mut self, task: &Task) -> Result<Item> {
        match task.kind {
            Kind::Compile => self.compile(task),
            Kind::Assemble => self.assemble(task),
            Kind::Link => self.link(task),
            Kind::Optimize => self.optimize(task),
            Kind::Prepare => self.prepare(task),
            Kind::Spirv => self.spirv(task),
            Kind::Archive => self.archive(task),
            Kind::Check => self.check(task),
            Kind::Alias => self.alias(task),
            Kind::Copy => self.copy(task),
            Kind::Embed => self.embed(task),
            Kind::Index => self.index(task),
            Kind::Amalgamate => self.amalgamate(task),
            Kind::Template => self.template(task),
            Kind::Write => self.write(task),
            Kind::Command => self.command(task),
        }
    }

    /// The file that a task makes: a finished one, or one in this build's own folder, named after its input.
    fn result(&mut self, task: &Task, ending: &str) -> Result<Item> {
        let single = task.scope.bound("file").and(task.items.first());
        let name: Word = match (task.word("name")?, single) {
            (Some(name), _) => name,
            (None, Some(item)) => format!("{}{ending}", item.name).into(),
            (None, None) => format!("{}.{}{ending}", self.library.name, task.number).into(),
        };
        let path = match task.output {
            Some(output) => self.finished(&output.one(task.scope)?, output, None)?,
            None => self.intermediate(&name),
        };
        let file = single.map_or_else(|| file_name(&path).into(), |item| item.file.clone());
        Ok(Item {
            path,
            name,
            file,
            embedded: None,
            weight: task.weight(),
        })
    }

    fn intermediate(&self, name: &str) -> Word {
        let parts = ["obj", &self.library.name]
            .into_iter()
            .chain(self.key.split('/'))
            .chain(name.split('/'));
        let inside = parts
            .filter(|part| !["", "."].contains(part))
            .map(|part| if part == ".." { "__" } else { part });
        inside.collect::<Vec<_>>().join("/").into()
    }

    fn finished(&mut self, name: &str, written: &Words, alias_of: Option<Word>) -> Result<Word> {
        let path = Word::from(normalize(name));
        if [
            "",
            ".",
            "..",
            "obj",
            ".llvm-components",
            "compile_commands.json",
        ]
        .contains(&path.split('/').next().unwrap_or_default())
        {
            return Err(written.place.error(format!(
                "`{name}` is not a free name inside the output folder; choose another"
            )));
        }
        let install = self
            .library
            .settings
            .get("install")
            .map_or(Ok(None), |words| words.optional(self.scope))?;
        if self.purpose != Purpose::Names || !path.contains('*') {
            self.planned.products.push(Product {
                path: path.clone(),
                variant: self.variant.cloned(),
                alias_of,
                install,
            });
        }
        Ok(path)
    }

    /// Adds an action of a task, with all that the task's settings mention as further inputs.
    fn add(
        &mut self,
        task: &Task,
        verb: &str,
        mut action: Action,
        milliseconds: u32,
    ) -> Result<()> {
        let library_wide = matches!(task.kind, Kind::Compile | Kind::Command)
            .then_some(&self.library.settings.mentions);
        for name in task
            .settings
            .mentions
            .iter()
            .chain(library_wide.into_iter().flatten())
        {
            action.inputs.extend(
                task.scope
                    .bound(&format!("library.{name}"))
                    .iter()
                    .flat_map(|paths| paths.iter().cloned()),
            );
        }
        action.inputs.extend(self.paths_of(task, "inputs")?);
        let arguments = action
            .commands()
            .flat_map(|command| &command.arguments)
            .filter(|word| action.inputs.first() != Some(*word));
        let named: Vec<Word> = arguments
            .flat_map(|word| self.tree.files_in(word))
            .map(Word::from)
            .collect();
        let mut seen = foldhash::HashSet::default();
        action.inputs.extend(named);
        action.inputs.retain(|input| seen.insert(input.clone()));

        let mut environment = action.environment.to_vec();
        for (name, words) in self.library.settings.table("environment") {
            environment.retain(|(other, _)| &**other != name);
            environment.extend(
                words
                    .optional(task.scope)?
                    .map(|value| (task.scope.shared(name), value)),
            );
        }
        action.environment = if environment.is_empty() {
            Arc::default()
        } else {
            environment.into()
        };
        action.label = format!("{verb} {}", action.outputs[0]).into();
        action.origin = Some((task.settings.place.file.clone(), task.settings.place.line));
        action.cost = Duration::from_millis(milliseconds.into());
        action.steps.shrink_to_fit();
        self.planned.plan.actions.push(action);
        Ok(())
    }

    fn paths_of(&mut self, task: &Task, key: &str) -> Result<Vec<Word>> {
        let mut paths = Vec::new();
        if let Some(words) = task.settings.get(key) {
            words.each(task.scope, &mut |word, template| {
                self.paths(word, template).map(|found| paths.extend(found))
            })?;
        }
        Ok(paths)
    }
}
