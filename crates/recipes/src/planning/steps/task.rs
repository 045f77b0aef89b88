//! One step on one file or on all, and what every kind of step does alike.

use std::fmt::Display;
use std::time::Duration;

use foldhash::HashSet;
use llvm_components_pipeline::{Action, Word};

use crate::builtins::BuiltinStep;
use crate::format::placeholders::gives_built_path;
use crate::format::{Settings, StepKind};
use crate::language::{Bindings, Words, file_name};
use crate::planning::item::{Item, has_symbols};
use crate::planning::library_build::{LibraryBuild, Purpose};
use crate::planning::scope::Scope;
use crate::{Error, Result};

pub(super) struct Task<'a> {
    pub kind: StepKind,
    /// The step's position in the library's `steps`, counted from 1. An implied `copy` has 0.
    pub number: usize,
    pub settings: &'a Settings,
    pub scope: &'a Scope<'a>,
    /// The files that it works on.
    pub items: &'a [Item],
    /// How many files the whole step was given.
    pub files_in_step: usize,
    /// Whether the step is applied to each file in turn.
    pub is_for_each_file: bool,
    /// The name of its result, if that is a finished file.
    pub output: Option<&'a Words>,
}

/// Its settings and its files.
impl<'a> Task<'a> {
    pub fn new(
        kind: StepKind,
        number: usize,
        settings: &'a Settings,
        scope: &'a Scope<'a>,
    ) -> Self {
        Self {
            kind,
            number,
            settings,
            scope,
            items: &[],
            files_in_step: 0,
            is_for_each_file: false,
            output: settings.get("output"),
        }
    }

    /// Its scope with `{file}` bound.
    pub fn scope_for(&self, item: &Item) -> Scope<'a> {
        let mut scope = self.scope.inner();
        scope.bind("file", [item.file.clone()]);
        scope
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.settings.place.error(problem)
    }

    pub fn has(&self, key: &str) -> bool {
        self.settings.get(key).is_some()
    }

    /// There are none if the key is absent.
    pub fn words(&self, key: &str) -> Result<Vec<Word>> {
        match self.settings.get(key) {
            Some(words) => words.all(self.scope),
            None => Ok(Vec::new()),
        }
    }

    pub fn word(&self, key: &str) -> Result<Option<Word>> {
        self.settings.word(key, self.scope)
    }

    /// It is false if the key is absent.
    pub fn truth(&self, key: &str) -> Result<bool> {
        match self.settings.get(key) {
            Some(words) => words.truth(self.scope),
            None => Ok(false),
        }
    }

    /// The files that a key such as `with` or `inputs` names, as a command spells them.
    pub fn files_named_by(&self, key: &str, build: &mut LibraryBuild) -> Result<Vec<Word>> {
        let mut paths = Vec::new();
        let Some(words) = self.settings.get(key) else {
            return Ok(paths);
        };
        for (word, template) in words.traced(self.scope)? {
            // A missing tool is reported with the others.
            let is_missing_tool = self
                .scope
                .context
                .missing_tools
                .borrow()
                .contains_key(&*word);
            if gives_built_path(template) || is_missing_tool || build.purpose == Purpose::Names {
                paths.push(word);
                continue;
            }
            let tree = &mut build.draft.tree;
            for path in tree.find(&word, &template.place)? {
                paths.push(tree.absolute(&path).into());
            }
        }
        Ok(paths)
    }

    pub fn tool(&self, name: &str) -> Word {
        self.scope.context.tool(name, &self.settings.place)
    }

    /// An argument that many actions have.
    pub fn shared(&self, word: &str) -> Word {
        self.scope.shared(word)
    }

    /// The file of a step that takes one at a time.
    pub fn item(&self) -> &'a Item {
        &self.items[0]
    }

    pub fn paths(&self) -> Vec<Word> {
        self.items.iter().map(|item| item.path.clone()).collect()
    }

    /// Whether its result may get the mode of a source that can be run.
    fn passes_mode_on(&self) -> bool {
        matches!(
            self.kind,
            StepKind::Copy | StepKind::Alias | StepKind::Command
        ) && self.items.iter().any(|item| item.is_program)
    }

    /// The words of its `flags`.
    pub fn flags(&self, build: &mut LibraryBuild) -> Result<Vec<Word>> {
        let mut flags = Vec::new();
        if let Some(words) = self.settings.get("flags") {
            for (flag, template) in words.traced(self.scope)? {
                build
                    .draft
                    .oversights
                    .note_flag(&flag, &template.place, &build.draft.tree.root);
                flags.push(flag);
            }
        }
        Ok(flags)
    }

    /// How many sources went into its files.
    pub fn weight(&self) -> u32 {
        let weights = self.items.iter().map(|item| item.weight);
        weights.fold(0, u32::saturating_add)
    }
}

/// Its result and its action.
impl Task<'_> {
    /// The file that it makes. That is a finished one, or else one in the build's own folder whose
    /// name is the input's with `ending` added. A finished one is listed among the products.
    pub fn declare_result(&self, build: &mut LibraryBuild, ending: &str) -> Result<Item> {
        let name: Word = match self.word("name")? {
            Some(name) => name,
            None if self.is_for_each_file => format!("{}{ending}", self.item().name).into(),
            None => format!("{}.{}{ending}", build.library.name, self.number).into(),
        };
        let path = match self.output {
            Some(output) => build.add_product(&output.one(self.scope)?, &output.place, None)?,
            None => build.intermediate(&name),
        };
        let file = if self.is_for_each_file {
            self.item().file.clone()
        } else {
            file_name(&path).into()
        };
        Ok(Item {
            is_program: self.passes_mode_on(),
            has_symbols: has_symbols(ending) || has_symbols(&path),
            path,
            name,
            file,
            embedded: None,
            weight: self.weight(),
        })
    }

    /// An action from its files to `output`, with no step yet. `milliseconds` is a guess.
    pub fn action(&self, verb: &str, output: &Word, milliseconds: u32) -> Action {
        let place = &self.settings.place;
        let mut action = Action::new(self.paths(), [output.clone()]);
        action.label = format!("{verb} {output}").into();
        action.origin = Some((place.file.clone(), place.line));
        action.cost = Duration::from_millis(milliseconds.into());
        action.trust = llvm_components_pipeline::Trust::Declared;
        action
    }

    /// Adds an action that is one built-in step.
    pub fn add_builtin(
        &self,
        build: &mut LibraryBuild,
        verb: &str,
        output: &Word,
        step: BuiltinStep,
    ) -> Result<()> {
        self.add(build, self.action(verb, output, 1).then(step))
    }

    /// Adds an action to the plan, with the inputs and the environment that the recipe implies.
    pub fn add(&self, build: &mut LibraryBuild, mut action: Action) -> Result<()> {
        self.add_implied_inputs(build, &mut action)?;
        let mut environment = action.environment.to_vec();
        for (name, words) in build.library.settings.table("environment") {
            environment.retain(|(other, _)| &**other != name);
            if let Some(value) = words.optional(self.scope)? {
                environment.push((self.shared(name), value));
            }
        }
        // A mode is no part of a file's content, so this makes a `chmod` rerun the action.
        if self.passes_mode_on() {
            let programs = self.items.iter().filter(|item| item.is_program);
            let files: Vec<&str> = programs.map(|item| &*item.file).collect();
            let digest = blake3::hash(files.join("\n").as_bytes()).to_hex();
            environment.push((self.shared("LLVM_COMPONENTS_MODES"), digest[..16].into()));
        }
        if environment != *action.environment {
            action.environment = environment.into();
        }
        // A user's own program need not know response files.
        if self.kind != StepKind::Command {
            super::response_file::shorten(&mut action);
        }
        action.steps.shrink_to_fit();
        build.draft.planned.plan.actions.push(action);
        Ok(())
    }

    fn add_implied_inputs(&self, build: &mut LibraryBuild, action: &mut Action) -> Result<()> {
        // What the library's own keys mention, such as a generated header in `flags`, is taken to
        // be read by its compiles and commands alone.
        let mut libraries: Vec<&String> = self.settings.mentioned_libraries.iter().collect();
        if matches!(self.kind, StepKind::Compile | StepKind::Command) {
            libraries.extend(&build.library.settings.mentioned_libraries);
        }
        for library in libraries {
            if let Some(paths) = self.scope.bound(library) {
                action.inputs.extend_from_slice(&paths);
            }
        }
        action.inputs.extend(self.files_named_by("inputs", build)?);

        let mut in_arguments: Vec<Word> = Vec::new();
        for argument in action.commands().flat_map(|command| &command.arguments) {
            // This spares a look at each compile's source.
            if action.inputs.first() != Some(argument) {
                let files = build.draft.tree.files_in(argument);
                in_arguments.extend(files.into_iter().map(Word::from));
            }
        }
        action.inputs.extend(in_arguments);
        let mut seen = HashSet::default();
        action.inputs.retain(|input| seen.insert(input.clone()));
        Ok(())
    }
}
