//! The table of steps with their keys, and the parser of one entry of a library's `steps`.
//!
//! A new step gets a [`StepKind`] and a row of [`STEPS`] here. The parser and the schema need no
//! more. What the step does is in the folder `steps`.

use super::keys::Takes::{Bool, List, OneOf, Special, Table};
use super::keys::{Key, Keys, UNLESS, WHEN, check_keys};
use crate::Result;
use crate::error::unknown;
use crate::language::{Mentions, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Compile,
    Assemble,
    Link,
    Optimize,
    Prepare,
    Spirv,
    Archive,
    Alias,
    Check,
    Test,
    Copy,
    Embed,
    Index,
    Amalgamate,
    Template,
    Write,
    Command,
}

const FLAGS: Key = Key("flags", List, "Flags for this step's program.");

/// Each step's kind, name and description, and its keys besides [`COMMON_KEYS`].
#[rustfmt::skip]
pub(super) const STEPS: [(StepKind, &str, &str, &[Key]); 17] = [
    (StepKind::Compile, "compile", "Runs clang on each source.", &[
        FLAGS,
        Key("triple", List, "Replaces the variant's triple. An empty list means the host."),
        Key("emit", OneOf(&["bitcode", "text", "object", "assembly", "preprocessed"]),
            "What clang writes."),
    ]),
    (StepKind::Assemble, "assemble", "Runs llvm-as on each .ll file.", &[]),
    (StepKind::Link, "link", "Joins all files with llvm-link.", &[
        FLAGS,
        Key("with", List, "More files to link."),
        Key("first", List, "Globs of the sources to put first."),
        Key("override-except", List, "Each source outside these folders may replace a definition."),
        Key("internalize", Bool, "Makes what is linked in internal."),
        Key("only-needed", Bool, "Links in only what is used."),
    ]),
    (StepKind::Optimize, "optimize", "Runs opt on each file.", &[FLAGS]),
    (StepKind::Prepare, "prepare", "Lets unused definitions vanish in a later link.", &[]),
    (StepKind::Spirv, "spirv", "Turns each file into SPIR-V.", &[
        FLAGS,
        Key("backend", Bool, "Uses clang in place of llvm-spirv."),
    ]),
    (StepKind::Archive, "archive", "Puts all files in an archive.", &[]),
    (StepKind::Alias, "alias", "Adds links to each file.", &[
        Key("names", List, "The names of the links, or those by which an index finds the module."),
        Key("copy", Bool, "Makes copies in place of links."),
    ]),
    (StepKind::Check, "check",
        "Under `llvm-components check`, fails on a function that is only declared.", &[
        Key("external", List, "The variables that the library is meant to leave undefined."),
    ]),
    (StepKind::Test, "test",
        "Under `llvm-components check`, runs a program, which passes if it ends with status 0.", &[
        Key("run", List, "The program and its arguments."),
        Key("each", Bool, "Runs the program for each file in turn."),
    ]),
    (StepKind::Copy, "copy", "Copies each file.", &[]),
    (StepKind::Embed, "embed", "Writes each file as C or Rust.", &[
        Key("symbol", List, "The name that the generated code defines."),
        Key("form", OneOf(&["string", "array", "incbin", "rust", "rust-incbin"]),
            "How the bytes are written."),
        Key("names", List, "The names of the links, or those by which an index finds the module."),
    ]),
    (StepKind::Index, "index", "Writes a function that finds an embedded file by name.", &[
        Key("symbol", List, "The name that the generated code defines."),
    ]),
    (StepKind::Amalgamate, "amalgamate", "Joins all headers into one.", &[
        Key("licence", List, "A file to put first, as a comment."),
        Key("guard", List, "The include guard."),
    ]),
    (StepKind::Template, "template", "Replaces each `@NAME@` in each file.", &[
        Key("values", Table, "The text for each `@NAME@`."),
    ]),
    (StepKind::Write, "write", "Writes a file of some lines.", &[
        Key("lines", List, "The lines of the file."),
    ]),
    (StepKind::Command, "command", "Runs any program.", &[
        Key("run", List, "The program and its arguments."),
        Key("outputs", List, "The names of its results, if it writes several."),
        Key("stdout", Bool, "What the program prints is the result."),
        Key("each", Bool, "Runs the program for each file in turn."),
        Key("depfile", Bool, "The program lists what it read in `{depfile}`."),
        Key("pure", Bool,
            "The result does not depend on the clock, on chance or on the machine, so it can be \
             cached."),
    ]),
];

#[rustfmt::skip]
pub(super) const COMMON_KEYS: [Key; 6] = [
    Key("step", Special, "The kind of step."),
    WHEN,
    UNLESS,
    Key("name", List, "The name of its intermediate file."),
    Key("output", List, "Makes this step's result a finished file of this name."),
    Key("inputs", List, "Further files that it reads."),
];

#[derive(Clone, Debug)]
pub(crate) struct RecipeStep {
    pub kind: StepKind,
    pub keys: Keys,
}

impl RecipeStep {
    /// `node` is a name alone, or a table with the name under `step`.
    pub(super) fn parse(node: &Node, mentions: &mut Mentions) -> Result<Self> {
        let name_node = match node.get("step") {
            Some(name) => name,
            None if node.is_table() => {
                let problem = "this step has no name; add step = \"...\"";
                return Err(node.place.error(problem));
            }
            None => node,
        };
        let name = name_node.text()?;
        let Some(&(kind, _, _, own_keys)) = STEPS.iter().find(|(_, own, ..)| *own == name) else {
            let known = STEPS.map(|(_, name, ..)| name);
            return Err(name_node.place.error(unknown("a step", name, known)));
        };
        let known = [own_keys, &COMMON_KEYS].concat();
        if node.is_table() {
            check_keys(node, &format!("the step `{name}`"), &known)?;
        }
        let keys = Keys::parse(node, &known, mentions)?;
        Ok(Self { kind, keys })
    }
}
