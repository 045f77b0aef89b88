//! Runs a package's Config file, as CMake would for a project that sets nothing.
//!
//! It follows conditions, includes and the usual ways to set a variable. It notes what the file
//! asks for and exports, and leaves the meaning of that to its caller.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use memchr::memmem;

use super::assignments::{self, Assigned};
use super::branches::Branches;
use super::conditions::Conditions;
use super::properties::changes_link_libraries;
use super::script::{Block, Nesting, Script};
use super::syntax::Command;
use super::toolchain::Toolchain;
use super::unknown::{Known, Place, UnknownValue};
use super::variables::{Variables, is_true, items};
use crate::fs::root::Root;
use crate::fs::text;
use crate::platform::file_name_in;
use crate::{Error, Result, host};

/// Real packages include a few files. The limit ends a file that includes itself.
const MAX_INCLUDES: usize = 100;

/// A file with exported targets that is included. It lies beside the Config file, wherever it was
/// written for.
pub(crate) struct Export {
    pub file_name: String,
    pub optional: bool,
}

/// A command that has run, or may have, with its arguments.
pub(crate) struct Call {
    pub words: Known<Vec<String>>,
    pub place: Place,
}

/// What a call of a function or a macro may do.
#[derive(Default)]
struct Definition {
    assigned: Vec<Assigned>,
    /// The names of the commands in it, in small letters.
    calls: Vec<String>,
    /// Whether it may include a file, end the one that calls it, or change a target.
    does_more: bool,
}

pub(crate) struct Interpreter<'a> {
    root: &'a Root,
    /// The end of the Config file.
    end: Place,
    /// The files whose names end so have this package's targets.
    exports_suffix: &'a str,
    variables: Variables,
    /// The functions and macros, by their names in small letters.
    definitions: HashMap<String, Definition>,
    includes: usize,

    pub exports: Vec<Export>,
    /// Why the files of targets are not known, if they are not.
    pub unknown_exports: Option<UnknownValue>,
    /// The calls of `find_package`, by the package's name.
    pub find_package_calls: Vec<(String, Call)>,
    /// The global properties that give a second name or list libraries, by their names.
    pub properties: Vec<(String, Call)>,
    /// The targets whose dependencies a Config file changes after they were exported.
    pub changed_targets: Vec<(String, UnknownValue)>,
}

impl<'a> Interpreter<'a> {
    pub fn new(file: &Path, exports_suffix: &'a str, root: &'a Root) -> Self {
        Self {
            root,
            end: Place {
                file: file.into(),
                offset: usize::MAX,
            },
            exports_suffix,
            variables: Variables::default(),
            definitions: HashMap::default(),
            includes: 0,
            exports: Vec::new(),
            unknown_exports: None,
            find_package_calls: Vec::new(),
            properties: Vec::new(),
            changed_targets: Vec::new(),
        }
    }

    /// Runs the Config file. `triple` is the machine that it is for, unless the file states that.
    pub fn run(&mut self, triple: Option<&str>) -> Result<()> {
        let file = self.end.file.clone();
        let text = text::read(&file)?;
        self.variables.toolchain = triple.or_else(|| stated_triple(&text)).map(Toolchain::of);
        // `find_package` sets this before it reads the file.
        if let Some(package) = file_name_in(&file.to_string_lossy()).strip_suffix("Config.cmake") {
            let folder = file.parent().unwrap_or(&file);
            self.variables.set_path(&format!("{package}_DIR"), folder);
        }
        self.run_text(&file, &text, None)
    }

    /// `unknown` is given if the file may or may not be included.
    fn run_text(&mut self, file: &Path, text: &str, unknown: Option<&UnknownValue>) -> Result<()> {
        self.variables.enter(file);
        let mut script = Script::new(file, text);
        let mut branches = Branches::default();
        while let Some(command) = script.next()? {
            let place = script.place(command.offset);
            match script.nesting {
                Nesting::Opens(Block::Definition) => self.define(&command, &mut script)?,
                Nesting::Opens(block) => {
                    branches.open();
                    branches.branch(|| match block {
                        Block::If => self.holds(&command, &script, &place),
                        _ => Err(place.needs_cmake(format!("this `{}`", command.name))),
                    });
                    // A loop's variable has a value that is not known.
                    if command.is("foreach")
                        && let Err(unknown) = branches.reach()
                    {
                        assignments::run(&mut self.variables, &command, &place, Some(&unknown));
                    }
                }
                Nesting::Closes => branches.close(),
                Nesting::Keeps if command.is("elseif") => {
                    branches.branch(|| self.holds(&command, &script, &place))
                }
                Nesting::Keeps if command.is("else") => branches.branch(|| Ok(true)),
                Nesting::Keeps => {
                    let own_unknown = match branches.reach() {
                        Ok(false) => continue,
                        Ok(true) => None,
                        Err(unknown) => Some(unknown),
                    };
                    if command.is("return") {
                        branches.leave(own_unknown.as_ref());
                    } else {
                        self.run_command(&command, &place, own_unknown.as_ref().or(unknown))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn holds(&self, command: &Command, script: &Script, place: &Place) -> Known<bool> {
        // The answer may be another in a later turn.
        if script.in_loop() {
            return Err(place.needs_cmake("a condition in a loop"));
        }
        // A package that was looked for defines targets with a namespace, such as `ZLIB::ZLIB`.
        let may_be_target = |name: &str| {
            !self.exports.is_empty() || (!self.find_package_calls.is_empty() && name.contains("::"))
        };
        let conditions = Conditions {
            variables: &self.variables,
            root: self.root,
            place,
            may_be_target: &may_be_target,
        };
        conditions.evaluate(&command.arguments)
    }

    /// Reads a function or a macro up to its end, and notes what it may write.
    fn define(&mut self, opening: &Command, script: &mut Script) -> Result<()> {
        // If conditions choose between several definitions, any of them may be the one.
        let name = opening.word(0).to_ascii_lowercase();
        let definition = self.definitions.entry(name).or_default();
        let mut depth = 1;
        while depth > 0
            && let Some(command) = script.next()?
        {
            match script.nesting {
                Nesting::Opens(_) => depth += 1,
                Nesting::Closes => depth -= 1,
                Nesting::Keeps if command.is("elseif") => {}
                Nesting::Keeps => {
                    let place = script.place(command.offset);
                    let assigned = assignments::assigned_by(None, &command, &place);
                    definition.assigned.extend(assigned);
                    definition.calls.push(command.name.to_ascii_lowercase());
                    definition.does_more |= changes_link_libraries(&command)
                        || command.is("include")
                        || command.is("cmake_language")
                        || (command.is("return") && opening.is("macro"));
                }
            }
        }
        Ok(())
    }

    fn run_command(
        &mut self,
        command: &Command,
        place: &Place,
        unknown: Option<&UnknownValue>,
    ) -> Result<()> {
        let call = |skipped: usize| Call {
            words: match unknown {
                Some(unknown) => Err(unknown.clone()),
                None => self.variables.expand_all(command.after(skipped), place),
            },
            place: place.clone(),
        };
        if command.is("set_property") && command.word(0) == "GLOBAL" {
            // The arguments are `GLOBAL PROPERTY NAME VALUE...`.
            let name = command.word(2);
            if name.starts_with("LLVM_COMPONENT_NAME_") || name.ends_with("_LIBS") {
                self.properties.push((name.to_owned(), call(3)));
            }
        } else if command.is("find_package") || command.is("find_dependency") {
            let call = call(1);
            self.note_find_package(command, call);
        } else if command.is("include") {
            self.include(command, place, unknown)?;
        } else if command.is("message") && command.word(0) == "FATAL_ERROR" && unknown.is_none() {
            let words = call(1).words.unwrap_or_default();
            return Err(place.damage(format!("the file stops here: {:.400}", words.concat())));
        } else if command.is("cmake_language") {
            self.mark_all_unknown(place.needs_cmake("`cmake_language`"));
        } else if changes_link_libraries(command) {
            self.note_changed_targets(command, place);
        } else {
            self.mark_call_unknown(command, place);
            assignments::run(&mut self.variables, command, place, unknown);
        }
        Ok(())
    }

    fn mark_call_unknown(&mut self, command: &Command, place: &Place) {
        if self.definitions.is_empty() {
            return;
        }
        // This walks through the definitions that it calls in its turn.
        let unknown = place.needs_cmake(format!("this call of `{:.80}`", command.name));
        let mut names = vec![command.name.to_ascii_lowercase()];
        let mut seen = foldhash::HashSet::default();
        while let Some(name) = names.pop() {
            let Some(definition) = self.definitions.get(&name) else {
                continue;
            };
            if !seen.insert(name) {
                continue;
            }
            let size = definition.calls.len() + definition.assigned.len();
            if definition.does_more || self.variables.spend(16 * size, place).is_err() {
                return self.mark_all_unknown(unknown);
            }
            names.extend(definition.calls.iter().cloned());
            for variable in &definition.assigned {
                variable.mark_unknown(&mut self.variables, &unknown, place);
            }
        }
    }

    fn note_find_package(&mut self, command: &Command, call: Call) {
        let place = &call.place;
        let name = match command.arguments.first() {
            Some(argument) => self.variables.expand(argument, place),
            None => return,
        };
        match name {
            Ok(name) => {
                let unknown = place.needs_cmake(format!("the search for {name:.80}"));
                self.variables
                    .mark_unset_unknown(&format!("{name}_"), "", &unknown);
                self.variables
                    .set(&format!("{name}_FOUND"), Err(unknown), place);
                self.find_package_calls.push((name.into_owned(), call));
            }
            Err(unknown) => self.variables.mark_unset_unknown("", "", &unknown),
        }
    }

    fn note_changed_targets(&mut self, command: &Command, place: &Place) {
        let unknown = place.needs_cmake("a dependency that is added after the exports");
        let is_keyword = |text: &str| ["PROPERTY", "PROPERTIES", "INTERFACE"].contains(&text);
        let words = command.arguments.iter();
        let count = words.take_while(|word| !is_keyword(word.text)).count();
        match self
            .variables
            .expand_all(&command.arguments[..count], place)
        {
            Ok(names) => self
                .changed_targets
                .extend(names.into_iter().map(|name| (name, unknown.clone()))),
            Err(_) => self.unknown_exports = Some(unknown),
        }
    }

    fn include(
        &mut self,
        command: &Command,
        place: &Place,
        unknown: Option<&UnknownValue>,
    ) -> Result<()> {
        let Some(argument) = command.arguments.first() else {
            return Ok(());
        };
        let optional = command.after(1).iter().any(|word| word.text == "OPTIONAL");
        // The folder may be unknown where the file's own name is not.
        let path = self.variables.expand(argument, place);
        let file_name = file_name_in(path.as_deref().unwrap_or(argument.text)).to_owned();
        if file_name.ends_with(self.exports_suffix) && !file_name.contains('$') {
            if let Some(unknown) = unknown {
                self.unknown_exports = Some(unknown.clone());
            }
            self.exports.push(Export {
                file_name,
                optional,
            });
            return Ok(());
        }
        if !argument.text.contains(['/', '.', '$']) {
            return self.include_module(argument.text, place, unknown);
        }
        // These define functions, or the targets of other packages.
        let beside = place.file.with_file_name(&file_name);
        if file_name == "LLVM-Config.cmake"
            || (file_name.ends_with("Targets.cmake") && !self.is_written_by_hand(&beside))
        {
            return Ok(());
        }
        let path = match path {
            Ok(path) => PathBuf::from(&*path),
            Err(unknown) => {
                self.mark_all_unknown(unknown);
                return Ok(());
            }
        };
        // A build tree that was moved still names its old place.
        match self.root.reach(&path).or_else(|| self.root.reach(&beside)) {
            Some(file) => self.run_included(&file, place, unknown),
            None if optional || unknown.is_some() => Ok(()),
            None => Err(place.damage(format!(
                "this includes {file_name:.200}, which does not exist"
            ))),
        }
    }

    /// A module that is in no folder which the files name is CMake's own, and only defines
    /// functions.
    fn include_module(
        &mut self,
        name: &str,
        place: &Place,
        unknown: Option<&UnknownValue>,
    ) -> Result<()> {
        for folder in self.folders("CMAKE_MODULE_PATH").unwrap_or_default() {
            if let Some(file) = self.root.reach(&folder.join(format!("{name}.cmake"))) {
                return self.run_included(&file, place, unknown);
            }
        }
        Ok(())
    }

    fn is_written_by_hand(&self, file: &Path) -> bool {
        const MARK: &[u8] = b"# Generated by CMake";
        let Some(file) = self.root.reach(file) else {
            return false;
        };
        text::read_start(&file, 64).is_ok_and(|start| memmem::find(&start, MARK).is_none())
    }

    fn run_included(
        &mut self,
        file: &Path,
        place: &Place,
        unknown: Option<&UnknownValue>,
    ) -> Result<()> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(place.damage(format!("more than {MAX_INCLUDES} files are included")));
        }
        self.run_text(file, &text::read(file)?, unknown)?;
        self.variables.enter(&place.file);
        Ok(())
    }

    fn mark_all_unknown(&mut self, unknown: UnknownValue) {
        self.variables.mark_unknown("", "", &unknown);
        self.unknown_exports = Some(unknown);
    }

    /// A variable after the run. `None` if it is not set, and an error if it is unknown.
    pub fn variable(&self, name: &str) -> Result<Option<&str>> {
        let value = self.variables.get(name, &self.end);
        value.map_err(|unknown| unknown.error(name))
    }

    /// Whether a line sets it, if only to nothing.
    pub fn mentions(&self, name: &str) -> bool {
        self.variables.place_of(name).is_some()
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.variable(name)?.is_some_and(is_true))
    }

    /// The folders that a variable lists. There are none if it is not set.
    pub fn folders(&self, name: &str) -> Result<Vec<PathBuf>> {
        let list = self.variable(name)?.unwrap_or_default();
        Ok(items(list).map(host::tidy).collect())
    }

    /// The error for a variable whose value is wrong, or that is not set.
    pub fn damage(&self, name: &str, problem: impl Display) -> Error {
        let place = self.variables.place_of(name).unwrap_or(&self.end);
        place.damage(problem)
    }
}

/// Conditions on the platform may come before the line that states it.
fn stated_triple(text: &str) -> Option<&str> {
    const LINE: &str = "set(LLVM_HOST_TRIPLE ";
    let start = memmem::find(text.as_bytes(), LINE.as_bytes())? + LINE.len();
    let (triple, _) = text[start..].split_once(')')?;
    Some(triple.trim_matches(['"', ' '])).filter(|triple| !triple.contains('$'))
}
