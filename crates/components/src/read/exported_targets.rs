//! What one file of exported targets says: which libraries there are, and each one's link lists.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::graph_builder::{GraphBuilder, USUAL_TARGET_COUNT};
use crate::Result;
use crate::cmake::{
    Argument, Command, ExportFile, LINK_LIBRARIES, Property, changes_link_libraries, properties,
};
use crate::graph::{Id, LibraryKind};

const LINK_OPTIONS: &str = "INTERFACE_LINK_OPTIONS";

/// Commands of generated export files that only steer.
const CONTROL: [&str; 6] = ["if", "elseif", "else", "endif", "foreach", "endforeach"];

/// Their other commands that do not touch a library.
#[rustfmt::skip]
const UNRELATED: [&str; 13] = [
    "set", "unset", "list", "string", "file", "include", "message", "return", "cmake_policy",
    "cmake_minimum_required", "get_filename_component", "target_sources", "set_property",
];

/// One value of a link property.
pub(super) struct LinkList<'a> {
    pub library: Id,
    pub value: Argument<'a>,
    pub is_of_options: bool,
}

pub(super) struct Exported<'a> {
    pub file: ExportFile<'a>,
    /// Its targets, programs too.
    defined: HashSet<&'a str>,
    /// The targets that it lists at its top.
    announced: Vec<Argument<'a>>,
    /// One that a later line replaces is `None`.
    pub link_lists: Vec<Option<LinkList<'a>>>,
    /// For each library that has any, the index of its first.
    first_list: HashMap<Id, usize>,
}

impl<'a> Exported<'a> {
    /// Adds the file's libraries to the graph, without their dependencies.
    pub fn read(file: ExportFile<'a>, builder: &mut GraphBuilder<'a>) -> Result<Self> {
        let mut exported = Self {
            file,
            defined: HashSet::with_capacity(USUAL_TARGET_COUNT),
            announced: Vec::new(),
            link_lists: Vec::with_capacity(USUAL_TARGET_COUNT),
            first_list: HashMap::with_capacity(USUAL_TARGET_COUNT),
        };
        while let Some(command) = exported.file.script.next()? {
            if command.is("add_library") || command.is("add_executable") {
                exported.define(&command, builder)?;
            } else if let Some(properties) = properties(&exported.file.script, &command)? {
                for property in properties {
                    exported.set(&property, command.offset, builder)?;
                }
            } else if announces_targets(&command) {
                exported.announced = command.arguments;
                exported.announced.remove(0);
                exported
                    .announced
                    .retain(|word| !matches!(word.text, "IN" | "ITEMS"));
            } else if command.is("foreach") && command.word(0) == "_target" {
                // The last loop checks that the targets of other packages exist.
                let names = command.after(1).iter().map(|name| name.text);
                builder.foreign.extend(names);
            } else if command.name.starts_with("target_link_") {
                let place = exported.file.script.place(command.offset);
                let unknown = place.needs_cmake(format!("this `{:.80}`", command.name));
                builder.mark_target_unknown(command.word(0), &unknown);
            } else {
                exported.run_unrelated(&command)?;
            }
        }
        exported.check_complete()?;
        Ok(exported)
    }

    fn define(&mut self, command: &Command<'a>, builder: &mut GraphBuilder<'a>) -> Result<()> {
        let name = command.word(0);
        let kind = match command.word(1) {
            // MLIR exports the objects of some archives once more, under names such as
            // `obj.MLIRIR`.
            "OBJECT" if name.starts_with("obj.") && builder.package.is_some() => None,
            "STATIC" => Some(LibraryKind::Static),
            "SHARED" => Some(LibraryKind::Shared),
            "INTERFACE" | "OBJECT" => Some(LibraryKind::Interface),
            // A plugin or a program cannot be linked.
            "MODULE" | "IMPORTED" => None,
            other => {
                let problem = format!("`{other:.80}` is not a kind of library");
                return Err(self.file.script.error(command.offset, problem));
            }
        };
        let is_new = self.defined.insert(name);
        if !is_new || name.contains('$') || self.file.script.in_block() {
            let problem = format!(
                "`{name:.200}` must be defined once, by a plain name and under no condition"
            );
            return Err(self.file.script.error(command.offset, problem));
        }
        if let Some(kind) = kind
            && !builder.define(name, kind)
        {
            let problem = format!("`{name:.200}` is a library of another package already");
            return Err(self.file.script.error(command.offset, problem));
        }
        Ok(())
    }

    fn set(
        &mut self,
        property: &Property<'a, '_>,
        offset: usize,
        builder: &mut GraphBuilder,
    ) -> Result<()> {
        let Property { target, name, .. } = *property;
        let script = &self.file.script;
        let needs_cmake = |what: &str| script.place(offset).needs_cmake(what);
        if !self.defined.contains(target) {
            let problem = format!("`{target:.200}` is not defined above this line");
            return Err(script.error(offset, problem));
        }
        let is_of_options = name == LINK_OPTIONS;
        if name != LINK_LIBRARIES && !is_of_options {
            if might_affect_linking(name) {
                let unknown = needs_cmake(&format!("the property `{name:.80}`"));
                builder.mark_target_unknown(target, &unknown);
            }
            return Ok(());
        }
        if script.in_block() {
            builder.mark_target_unknown(target, &needs_cmake("a dependency under a condition"));
            return Ok(());
        }
        let Some(&library) = builder.ids.get(target) else {
            return Ok(());
        };
        let first = *self
            .first_list
            .entry(library)
            .or_insert(self.link_lists.len());
        if !property.appends {
            for list in &mut self.link_lists[first..] {
                list.take_if(|old| old.library == library && old.is_of_options == is_of_options);
            }
        }
        for &value in property.values {
            self.link_lists.push(Some(LinkList {
                library,
                value,
                is_of_options,
            }));
        }
        Ok(())
    }

    fn run_unrelated(&mut self, command: &Command) -> Result<()> {
        if CONTROL.iter().any(|name| command.is(name)) {
            return Ok(());
        }
        let script = &self.file.script;
        let is_known = UNRELATED.iter().any(|name| command.is(name));
        let changes_course = (command.is("include") || command.is("return")) && !script.in_block();
        if !is_known || changes_course || changes_link_libraries(command) {
            let problem = format!("`{:.80}` is not understood here", command.name);
            return Err(script.error(command.offset, problem));
        }
        self.file.assign(command);
        Ok(())
    }

    fn check_complete(&self) -> Result<()> {
        self.file.check_complete()?;
        if self.defined.is_empty() {
            let problem = "the file defines no library; it seems cut short";
            return Err(self.file.script.error_at_end(problem));
        }
        for name in &self.announced {
            if !self.defined.contains(name.text) {
                let problem = format!("`{:.200}` is announced here but never defined", name.text);
                return Err(self.file.script.error(name.offset, problem));
            }
        }
        Ok(())
    }
}

/// The loop's variable has had two names.
fn announces_targets(command: &Command) -> bool {
    command.is("foreach")
        && matches!(
            command.word(0),
            "_cmake_expected_target" | "_expectedTarget"
        )
}

/// Whether a property that is not read might change a link line, or be a misspelling of one that
/// does.
fn might_affect_linking(property: &str) -> bool {
    let harmless = [
        "INTERFACE_INCLUDE_",
        "INTERFACE_LINK_DEPENDS",
        "IMPORTED_LINK_DEPENDENT_",
        "IMPORTED_LINK_INTERFACE_LANG",
    ];
    if harmless.iter().any(|start| property.starts_with(start)) {
        return false;
    }
    if property.to_ascii_uppercase().contains("LINK") {
        return true;
    }
    // A name within 7 edits of `INTERFACE_LINK_LIBRARIES` counts as a misspelling of it. The lengths
    // rule most names out at far less cost.
    let length_difference = property.chars().count().abs_diff(LINK_LIBRARIES.len());
    length_difference < 8 && strsim::levenshtein(property, LINK_LIBRARIES) < 8
}
