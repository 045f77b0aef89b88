//! What the function of a step is given: the step's keys and files, and helpers to add its action.

use std::fmt::Display;
use std::time::Duration;

use foldhash::HashSet;
use llvm_components_pipeline::{Action, Trust, Word};

use crate::builtins::BuiltinStep;
use crate::format::placeholders::gives_built_path;
use crate::format::{Keys, StepKind};
use crate::language::{Bindings, Words, file_name};
use crate::plan::{FileKind, LibraryBuild, Purpose, Scope, StepFile, has_symbols};
use crate::{Error, Result};

pub(super) struct StepContext<'a> {
    pub kind: StepKind,
    /// The step's position in the library's `steps`, counted from 1. An implied `copy` has 0.
    pub number: usize,
    pub keys: &'a Keys,
    pub scope: &'a Scope<'a>,
    /// The files that it works on.
    pub inputs: &'a [StepFile],
    /// The generated headers that came with them. They are inputs of a compile, and go no further.
    pub headers: &'a [Word],
    /// How many files the whole step was given.
    pub files_in_step: usize,
    /// Whether the step is applied to each file in turn.
    pub is_for_each_file: bool,
    /// The name of its result, if that is a finished file.
    pub output: Option<&'a Words>,
}

/// Its keys and its files.
impl<'a> StepContext<'a> {
    pub fn new(kind: StepKind, number: usize, keys: &'a Keys, scope: &'a Scope<'a>) -> Self {
        Self {
            kind,
            number,
            keys,
            scope,
            inputs: &[],
            headers: &[],
            files_in_step: 0,
            is_for_each_file: false,
            output: keys.get("output"),
        }
    }

    /// Its scope with `{file}` bound.
    pub fn scope_for(&self, file: &StepFile) -> Scope<'a> {
        let mut scope = self.scope.inner();
        scope.bind("file", [file.source.clone()]);
        scope
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.keys.place.error(problem)
    }

    /// `clause` says what is wrong with such a file here.
    pub fn wrong_kind(&self, file: &StepFile, clause: &str) -> Error {
        let (name, kind) = (&file.name, file.kind.described());
        self.error(format!("{name} is {kind}, which {clause}; add a step before this one, or leave the file out with `unless.file`"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.get(key).is_some()
    }

    /// There are none if the key is absent.
    pub fn words(&self, key: &str) -> Result<Vec<Word>> {
        match self.keys.get(key) {
            Some(words) => words.all(self.scope),
            None => Ok(Vec::new()),
        }
    }

    pub fn word(&self, key: &str) -> Result<Option<Word>> {
        self.keys.word(key, self.scope)
    }

    /// It is false if the key is absent.
    pub fn is_true(&self, key: &str) -> Result<bool> {
        match self.keys.get(key) {
            Some(words) => words.is_true(self.scope),
            None => Ok(false),
        }
    }

    /// The files that a key such as `with` or `inputs` names, as a command spells them.
    pub fn files_named_by(&self, key: &str, build: &mut LibraryBuild) -> Result<Vec<Word>> {
        let mut paths = Vec::new();
        let Some(words) = self.keys.get(key) else {
            return Ok(paths);
        };
        for (word, template) in words.with_templates(self.scope)? {
            // A missing tool is reported with the others.
            let context = self.scope.context;
            let is_missing_tool = context.missing_tools.borrow().contains_key(&*word);
            if gives_built_path(template) || is_missing_tool || build.purpose == Purpose::Names {
                paths.push(word);
                continue;
            }
            let tree = &mut build.tree;
            for path in tree.find(&word, &template.place)? {
                paths.push(tree.absolute(&path).into());
            }
        }
        Ok(paths)
    }

    pub fn tool(&self, name: &str) -> Word {
        self.scope.context.tool(name, &self.keys.place)
    }

    /// An argument that many actions have.
    pub fn intern(&self, word: &str) -> Word {
        self.scope.intern(word)
    }

    /// The file of a step that takes one at a time.
    pub fn input(&self) -> &'a StepFile {
        &self.inputs[0]
    }

    pub fn paths(&self) -> Vec<Word> {
        self.inputs.iter().map(|file| file.path.clone()).collect()
    }

    /// Whether its result may get the mode of a source that can be run.
    fn passes_mode_on(&self) -> bool {
        let keeps_mode = [StepKind::Copy, StepKind::Alias, StepKind::Command].contains(&self.kind);
        keeps_mode && self.inputs.iter().any(|file| file.is_program)
    }

    /// The words of its `flags`.
    pub fn flags(&self, build: &mut LibraryBuild) -> Result<Vec<Word>> {
        let mut flags = Vec::new();
        if let Some(words) = self.keys.get("flags") {
            for (flag, template) in words.with_templates(self.scope)? {
                build
                    .lints
                    .check_flag(&flag, &template.place, &build.tree.root);
                flags.push(flag);
            }
        }
        Ok(flags)
    }

    /// How many sources went into its files.
    pub fn weight(&self) -> u32 {
        let weights = self.inputs.iter().map(|file| file.weight);
        weights.fold(0, u32::saturating_add)
    }
}

/// Its result and its action.
impl StepContext<'_> {
    /// The file that it makes. That is a finished one, or else one in the build's own folder whose
    /// name is the input's with `ending` added. A finished one is listed among the products.
    pub fn declare_result(&self, build: &mut LibraryBuild, ending: &str) -> Result<StepFile> {
        let name: Word = match self.word("name")? {
            Some(name) => name,
            None if self.is_for_each_file => format!("{}{ending}", self.input().name).into(),
            None => format!("{}.{}{ending}", build.library.name, self.number).into(),
        };
        let path = match self.output {
            Some(output) => build.add_product(&output.one(self.scope)?, &output.place, None)?,
            None => build.intermediate(&name),
        };
        let source = if self.is_for_each_file {
            self.input().source.clone()
        } else {
            file_name(&path).into()
        };
        let mut kind = FileKind::of_result(&path, ending);
        if kind == FileKind::Unknown && matches!(self.kind, StepKind::Copy | StepKind::Alias) {
            kind = self.input().kind;
        }
        let versions = self.inputs.iter().map(|file| file.ptx_version);
        Ok(StepFile {
            kind,
            is_prepared: self.kind == StepKind::Prepare
                || (self.kind != StepKind::Command
                    && self.inputs.iter().all(|file| file.is_prepared)),
            ptx_version: versions.max().unwrap_or(0),
            is_program: self.passes_mode_on(),
            has_symbols: has_symbols(ending) || has_symbols(&path),
            path,
            name,
            source,
            embedded: None,
            weight: self.weight(),
        })
    }

    /// An action from its files to `output`, with no command yet. `milliseconds` is a guess.
    pub fn action(&self, verb: &str, output: &Word, milliseconds: u32) -> Action {
        let place = &self.keys.place;
        let mut action = Action::new(self.paths(), [output.clone()]);
        action.label = format!("{verb} {output}").into();
        action.origin = Some((place.file.clone(), place.line));
        action.cost = Duration::from_millis(milliseconds.into());
        action.trust = Trust::Declared;
        action
    }

    /// Adds an action that is one built-in step.
    pub fn add_builtin(
        &self,
        build: &mut LibraryBuild,
        verb: &str,
        output: &Word,
        builtin: BuiltinStep,
    ) -> Result<()> {
        self.add(build, self.action(verb, output, 1).then(builtin))
    }

    /// Adds an action to the plan, with the inputs and the environment that the recipe implies.
    pub fn add(&self, build: &mut LibraryBuild, mut action: Action) -> Result<()> {
        self.add_implied_inputs(build, &mut action)?;
        let mut environment = action.environment.to_vec();
        for (name, words) in build.library.keys.table("environment") {
            environment.retain(|(other, _)| &**other != name);
            if let Some(value) = words.optional(self.scope)? {
                environment.push((self.intern(name), value));
            }
        }
        // A mode is no part of a file's content, so this makes a `chmod` rerun the action.
        if self.passes_mode_on() {
            let programs = self.inputs.iter().filter(|file| file.is_program);
            let names: Vec<&str> = programs.map(|file| &*file.source).collect();
            let digest = blake3::hash(names.join("\n").as_bytes()).to_hex();
            environment.push((self.intern("LLVM_COMPONENTS_MODES"), digest[..16].into()));
        }
        if environment != *action.environment {
            action.environment = environment.into();
        }
        // A user's own program need not know response files.
        if !matches!(self.kind, StepKind::Command | StepKind::Test) {
            super::response_file::shorten(&mut action);
        }
        action.steps.shrink_to_fit();
        build.planned.plan.actions.push(action);
        Ok(())
    }

    fn add_implied_inputs(&self, build: &mut LibraryBuild, action: &mut Action) -> Result<()> {
        // What the library's own keys mention, such as a generated header in `flags`, is taken to
        // be read by its compiles and commands alone.
        let mut libraries: Vec<&String> = self.keys.mentioned_libraries.iter().collect();
        if matches!(
            self.kind,
            StepKind::Compile | StepKind::Command | StepKind::Test
        ) {
            libraries.extend(&build.library.keys.mentioned_libraries);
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
                let files = build.tree.files_in(argument);
                in_arguments.extend(files.into_iter().map(Word::from));
            }
        }
        action.inputs.extend(in_arguments);
        let mut seen = HashSet::default();
        action.inputs.retain(|input| seen.insert(input.clone()));
        Ok(())
    }
}
