//! Reads a module's textual IR line by line, into an outline for each of its parts.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::code::{Code, Digest};
use crate::outline::{LineKind, Names, Outline, OutlineBuilder, Reference, name_length, unescaped};

/// Every function has these, so they would make all differ between two devices.
const CPU_ATTRIBUTES: [&str; 3] = ["\"target-cpu\"=", "\"target-features\"=", "\"tune-cpu\"="];

/// The module flags that debug information adds.
const DEBUG_FLAGS: [&str; 4] = [
    "Dwarf Version",
    "Debug Info Version",
    "debug-info-",
    "CodeView",
];

/// These lists only have debug information, or name tools.
const IGNORED: [&[u8]; 3] = [b"!llvm.ident", b"!llvm.dbg.cu", b"!llvm.commandline"];

/// A line that starts so is a comment, the source's name, or the index for ThinLTO.
const NO_CONTENT: [&[u8]; 3] = [b";", b"source_filename = ", b"^"];

/// A function or a variable that the module defines.
pub(crate) struct Global {
    pub name: Reference,
    pub instructions: Option<usize>,
    pub is_internal: bool,
}

#[derive(Default)]
pub(crate) struct Module {
    pub code: Code,
    pub names: Names,
    pub builder: OutlineBuilder,
    pub outlines: HashMap<Reference, Outline>,
    pub globals: Vec<Global>,
    /// The function whose body is being read.
    open: Option<Global>,
    /// The globals that count by their names, which may have been numbered, or by their content.
    pub internal_functions: HashSet<Reference>,
    pub internal_variables: HashSet<Reference>,
    /// Those of the internal globals that count by both: a variable that can be written, and a
    /// function that shares its name with another.
    pub by_name_and_content: HashSet<Reference>,
    /// The named lists of metadata, LLVM's own variables and the types without a name.
    pub settings: Vec<Reference>,
    pub declared: Vec<Reference>,
    pub assembly: blake3::Hasher,
    /// An internal global with one of these names would mean something else under another name. They are
    /// the words of all assembly, and the names that comdats have taken.
    pub significant_names: HashSet<Box<[u8]>>,
    pub debug_info: HashSet<Reference>,
    /// A hash of all of that.
    pub debug_text: blake3::Hasher,
    /// For each group of attributes, a hash of those that are about the processor.
    pub processor_of: HashMap<Reference, Digest>,
    /// The variables of each section that is named, in order.
    pub sections: BTreeMap<String, Vec<Reference>>,
}

fn is_internal(after_keyword: &[u8]) -> bool {
    after_keyword.starts_with(b"internal ") || after_keyword.starts_with(b"private ")
}

/// The `@NAME` in a function's first line. The name of its result's type may have that sign too.
fn name_in(header: &[u8]) -> &[u8] {
    let mut is_quoted = false;
    for (position, &byte) in header.iter().enumerate() {
        if byte == b'"' {
            is_quoted = !is_quoted;
        } else if byte == b'@' && !is_quoted {
            return &header[position..=position + name_length(&header[position + 1..])];
        }
    }
    b"@"
}

/// For a variable. `#pragma clang section` names one in a group of attributes, and all those count as one.
fn section_of(content: &str) -> Option<&str> {
    // A quote inside a string is written `\22`, so this is never a part of one.
    if let Some((_, rest)) = content.split_once(", section \"") {
        return rest.split('"').next();
    }
    let (_, group) = content.rsplit_once(" #")?;
    group.parse::<u32>().ok().map(|_| "")
}

fn has_word(line: &[u8], word: &[u8]) -> bool {
    line.split(|byte| b" ,".contains(byte))
        .any(|one| one == word)
}

impl Module {
    pub fn add(&mut self, line: &[u8]) {
        if self.open.is_some() {
            self.add_to_function(line);
        } else if let Some(header) = line.strip_prefix(b"define ") {
            self.open_function(header);
        } else if let Some(header) = line.strip_prefix(b"declare ") {
            let name = self.names.number(name_in(header));
            self.builder.add_line(header, &mut self.names);
            self.outlines.insert(name, self.builder.finish());
            self.declared.push(name);
        } else if line.starts_with(b"module asm ") {
            self.assembly.update(line);
            self.add_words_of_assembly(line);
        } else if line.starts_with(b"target datalayout ") {
            self.set("the data layout", *blake3::hash(line).as_bytes());
        } else if let Some(triple) = line.strip_prefix(b"target triple = ") {
            self.code.triple = String::from_utf8_lossy(triple).trim_matches('"').to_owned();
        } else if let Some(group) = line.strip_prefix(b"attributes ") {
            self.add_attributes(&String::from_utf8_lossy(group));
        } else if let [b'@' | b'%' | b'!', after_sign @ ..] = line {
            let (name, rest) = line.split_at(1 + name_length(after_sign));
            self.add_named(name, rest.strip_prefix(b" = ").unwrap_or(rest));
        } else if let Some(comdat) = line.strip_prefix(b"$") {
            let name = unescaped(&comdat[..name_length(comdat)]);
            self.significant_names.insert(name.as_bytes().into());
            // Only another kind than the usual one says more than the comdat's members do.
            if !line.ends_with(b" = comdat any") {
                self.set("the kinds of comdats", *blake3::hash(line).as_bytes());
            }
        } else if !line.is_empty() && !NO_CONTENT.iter().any(|start| line.starts_with(start)) {
            self.set(
                "a line that is not understood",
                *blake3::hash(line).as_bytes(),
            );
        }
    }

    pub fn set(&mut self, setting: &str, digest: Digest) {
        let digests = self.code.settings.entry(setting.to_owned()).or_default();
        digests.insert(digest);
    }

    fn add_words_of_assembly(&mut self, line: &[u8]) {
        let text = unescaped(line);
        for word in text.split(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter)) {
            self.significant_names.insert(word.as_bytes().into());
        }
    }

    fn open_function(&mut self, header: &[u8]) {
        self.open = Some(Global {
            name: self.names.number(name_in(header)),
            instructions: Some(0),
            is_internal: is_internal(header),
        });
        self.builder
            .add_line_of(LineKind::Header, header, &mut self.names);
    }

    fn add_to_function(&mut self, line: &[u8]) {
        let text = line.trim_ascii_start();
        let call = text.strip_prefix(b"tail ").unwrap_or(text);
        let is_debugging = text.starts_with(b"#dbg_") || call.starts_with(b"call void @llvm.dbg.");
        if line == b"}" {
            if let Some(function) = self.open.take() {
                self.outlines.insert(function.name, self.builder.finish());
                self.globals.push(function);
            }
        } else if text.is_empty() || text.starts_with(b";") || is_debugging {
            // These do nothing.
        } else if text.len() == line.len() {
            self.builder.add_label(line, &self.names);
        } else {
            self.builder.add_line(text, &mut self.names);
            if text.contains(&b'"') && has_word(text, b"asm") {
                self.add_words_of_assembly(text);
            }
            // The cases of a `switch` are further in, and then a bracket closes it.
            if line.len() - text.len() == 2
                && !text.starts_with(b"]")
                && let Some(function) = &mut self.open
                && let Some(count) = &mut function.instructions
            {
                *count += 1;
            }
        }
    }

    fn add_attributes(&mut self, group: &str) {
        let (name, attributes) = group.split_once(" = ").unwrap_or_default();
        let mut kept = Vec::new();
        let mut of_processor = blake3::Hasher::new();
        for attribute in attributes.split(' ') {
            if let Some(processor) = attribute.strip_prefix(CPU_ATTRIBUTES[0]) {
                let processor = processor.trim_matches('"');
                self.code.processors.insert(processor.to_owned());
            }
            if attribute.starts_with(CPU_ATTRIBUTES[1]) {
                self.code.features.insert(attribute.to_owned());
            }
            if CPU_ATTRIBUTES
                .iter()
                .any(|start| attribute.starts_with(start))
            {
                of_processor.update(attribute.as_bytes());
            } else {
                kept.push(attribute);
            }
        }
        let group = self.names.number(name.as_bytes());
        self.processor_of
            .insert(group, *of_processor.finalize().as_bytes());
        self.add_named(name.as_bytes(), kept.join(" ").as_bytes());
    }

    /// A variable, a type, a group of attributes or a node of metadata.
    fn add_named(&mut self, name: &[u8], content: &[u8]) {
        let reference = self.names.number(name);
        let is_numbered = name.get(1).is_some_and(u8::is_ascii_digit);
        match name[0] {
            _ if IGNORED.contains(&name) => return,
            b'!' if is_numbered => return self.add_node(reference, name, content),
            b'!' => self.settings.push(reference),
            b'%' if is_numbered => self.settings.push(reference),
            b'@' if name.starts_with(b"@llvm.") => self.settings.push(reference),
            b'@' if content.starts_with(b"external ") || content.starts_with(b"extern_weak ") => {
                self.declared.push(reference);
            }
            b'@' => {
                let mut words = content.split(|&byte| byte == b' ');
                let kind = words.find(|word| *word == b"global" || *word == b"constant");
                if kind == Some(b"global") {
                    self.by_name_and_content.insert(reference);
                }
                if let Some(section) = section_of(&String::from_utf8_lossy(content)) {
                    self.sections
                        .entry(section.to_owned())
                        .or_default()
                        .push(reference);
                }
                self.globals.push(Global {
                    name: reference,
                    instructions: None,
                    is_internal: is_internal(content),
                });
            }
            _ => {}
        }
        let kind = if name[0] == b'%' {
            LineKind::Type
        } else {
            LineKind::Other
        };
        self.builder.add_line_of(kind, content, &mut self.names);
        self.outlines.insert(reference, self.builder.finish());
    }

    fn add_node(&mut self, reference: Reference, name: &[u8], content: &[u8]) {
        let text = String::from_utf8_lossy(content);
        let node = text.trim_start_matches("distinct ");
        // A module flag has its behaviour first, and then its name.
        let flag = node
            .strip_prefix("!{i32 ")
            .and_then(|rest| rest.get(1..)?.strip_prefix(", !\""));
        let is_debug_flag =
            flag.is_some_and(|flag| DEBUG_FLAGS.iter().any(|name| flag.starts_with(name)));
        if node.starts_with("!DI") || is_debug_flag {
            self.debug_info.insert(reference);
            self.debug_text.update(content);
            return;
        }
        // A loop and an alias scope start with themselves.
        let own_start = format!("!{{{}", String::from_utf8_lossy(name));
        let is_own = node
            .strip_prefix(&own_start)
            .is_some_and(|rest| rest.starts_with([',', '}']));
        let mut node = node;
        // A scope may end with a local name.
        if is_own && node.ends_with("\"}") && node.matches('"').count() == 2 {
            node = node.split('"').next().unwrap_or(node);
        }
        self.builder.add_line(node.as_bytes(), &mut self.names);
        // So a loop's node is the same with its positions as without them.
        if is_own && !node.contains('"') {
            self.builder.forget_punctuation();
        }
        self.outlines.insert(reference, self.builder.finish());
    }
}
