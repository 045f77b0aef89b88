//! Reads the line that starts a function, a variable or an alias, and writes it again with holes.

use serde::{Deserialize, Serialize};

use super::item::{COMDAT, COUNT, ELEMENTS, ItemId, NAME, PREFIX, UNNAMED_ADDR};
use super::words::{length_of_type, name_at, split_outside, starts_type};

/// What may follow the linkage.
const SCOPE_WORDS: [&str; 6] = [
    "dso_local",
    "dso_preemptable",
    "hidden",
    "protected",
    "dllimport",
    "dllexport",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    #[default]
    Function,
    Variable,
    Constant,
    Alias,
    Ifunc,
    /// An array that a link appends to, such as `llvm.used`, with its length.
    List(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

const LINKAGES: [(&str, Linkage); 11] = [
    ("external", Linkage::External),
    ("private", Linkage::Private),
    ("internal", Linkage::Internal),
    ("available_externally", Linkage::AvailableExternally),
    ("linkonce", Linkage::LinkOnce),
    ("linkonce_odr", Linkage::LinkOnceOdr),
    ("weak", Linkage::Weak),
    ("weak_odr", Linkage::WeakOdr),
    ("common", Linkage::Common),
    ("appending", Linkage::Appending),
    ("extern_weak", Linkage::ExternWeak),
];

impl Linkage {
    pub fn word(self) -> &'static str {
        let row = LINKAGES.iter().find(|(_, linkage)| *linkage == self);
        row.map_or("", |(word, _)| word)
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether a later link may put other code in its place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak)
    }
}

/// What a global's first line says. Names keep their quotes, and have no `@` or `$`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Global<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub is_defined: bool,
    pub linkage: Linkage,
    /// Its preemption, visibility and DLL storage class.
    pub scope: Vec<&'a str>,
    pub unnamed_addr: &'a str,
    /// This is a word such as `addrspace(3)`, or empty.
    pub address_space: &'a str,
    pub is_externally_initialized: bool,
    pub comdat: Option<&'a str>,
    /// It has no quotes.
    pub partition: Option<&'a str>,
    /// What is between a function's brackets.
    pub(super) parameters: &'a str,
    /// The number of a function's group of attributes.
    pub(super) attributes: Option<&'a str>,
    /// The item that this number stands for.
    pub attribute_item: Option<ItemId>,
}

/// The forms in which a global can be written into another module.
#[derive(Default)]
pub(super) struct Forms {
    /// For a function, this is only the first line. For a list, it is the elements.
    pub definition: String,
    /// The definition without its metadata, if that is a constant's and has some.
    pub import: Option<String>,
    /// For a list, this is all but its length and its elements.
    pub declaration: String,
    /// The type of what it holds.
    pub value_type: String,
}

impl<'a> Global<'a> {
    /// Takes the linkage and the scope off the start of some words.
    fn read_prefix<'w>(&mut self, mut words: &'w [&'a str]) -> &'w [&'a str] {
        while let [word, rest @ ..] = words {
            if let Some((_, linkage)) = LINKAGES.iter().find(|(name, _)| name == word) {
                self.linkage = *linkage;
            } else if SCOPE_WORDS.contains(word) {
                self.scope.push(word);
            } else {
                break;
            }
            words = rest;
        }
        words
    }

    /// Whether the word is the global's comdat.
    fn read_comdat(&mut self, word: &'a str) -> bool {
        if word == "comdat" {
            self.comdat = Some(self.name);
        } else if let Some(rest) = word.strip_prefix("comdat($") {
            self.comdat = Some(name_at(rest));
        } else {
            return false;
        }
        true
    }

    /// For a line that starts with `define` or `declare`.
    pub(super) fn of_function(line: &'a str) -> Option<(Self, Forms)> {
        let words = split_outside(line.strip_suffix(" {").unwrap_or(line), b' ');
        let mut global = Self {
            is_defined: line.starts_with("define"),
            ..Self::default()
        };
        // A declaration has its metadata first.
        let metadata_length = words[1..]
            .iter()
            .take_while(|word| word.starts_with('!'))
            .count();
        let (metadata, words) = words[1..].split_at(metadata_length);
        let words = global.read_prefix(words);
        let at = words.iter().position(|word| word.starts_with('@'))?;
        let (result, mut tail) = (&words[..at], &words[at + 1..]);
        global.name = name_at(&words[at][1..]);
        let parameters = &words[at][1 + global.name.len()..];
        global.parameters = parameters.strip_prefix('(')?.strip_suffix(')')?;

        let mut start = format!(
            "{PREFIX} {} {NAME}{parameters}{UNNAMED_ADDR}",
            result.join(" ")
        );
        while let [word, rest @ ..] = tail {
            if word.ends_with("unnamed_addr") {
                global.unnamed_addr = word;
            } else if word.starts_with("addrspace(") {
                global.address_space = word;
                start += &format!(" {word}");
            } else if let Some(number) = word.strip_prefix('#') {
                global.attributes = Some(number);
                start += &format!(" {word}");
            } else {
                break;
            }
            tail = rest;
        }
        let mut end = String::new();
        for (position, word) in tail.iter().enumerate() {
            if *word == "partition" {
                global.partition = Some(tail.get(position + 1)?.trim_matches('"'));
            }
            if global.read_comdat(word) {
                end.push(COMDAT);
            } else {
                end += &format!(" {word}");
            }
        }

        let mut forms = Forms {
            value_type: function_type(result, global.parameters)?,
            ..Forms::default()
        };
        if global.is_defined {
            forms.definition = format!("define {start}{end} {{");
            forms.declaration = format!("declare {start}");
        } else {
            forms.declaration = format!("declare {} {start}{end}", metadata.join(" "));
        }
        Some((global, forms))
    }

    /// For a line that starts with `@`.
    pub(super) fn of_data(line: &'a str) -> Option<(Self, Forms)> {
        let mut global = Self {
            name: name_at(&line[1..]),
            ..Self::default()
        };
        let mut rest = line[1 + global.name.len()..].strip_prefix(" = ")?;
        let mut attributes = "";
        if let Some((before, number)) = rest.rsplit_once(" #")
            && number.parse::<u32>().is_ok()
        {
            (rest, attributes) = rest.split_at(before.len());
        }
        let parts = split_outside(rest, b',');
        let words = split_outside(parts.first()?, b' ');
        let words = global.read_prefix(&words);
        let (start, words) = global.read_qualifiers(words)?;
        let (value_type, value) = words.split_at(length_of_type(words));
        let (value_type, value) = (value_type.join(" "), value.join(" "));

        // These are the parts after the value, for a definition and for a declaration.
        let mut end = String::new();
        let mut short_end = String::new();
        let mut metadata = String::new();
        for part in &parts[1..] {
            if let Some(partition) = part.strip_prefix("partition ") {
                global.partition = Some(partition.trim_matches('"'));
            }
            if global.read_comdat(part) {
                end.push(COMDAT);
            } else if part.starts_with('!') {
                metadata += &format!(", {part}");
            } else {
                end += &format!(", {part}");
                short_end += &format!(", {part}");
            }
        }

        let mut forms = Forms::default();
        if global.linkage == Linkage::Appending {
            let (count, element) = value_type.strip_prefix('[')?.split_once(" x ")?;
            global.kind = Kind::List(count.parse().ok()?);
            global.is_defined = true;
            if count != "0" {
                forms.definition = value.strip_prefix('[')?.strip_suffix(']')?.into();
            }
            forms.declaration =
                format!("{start} global [{COUNT} x {element} [{ELEMENTS}]{short_end}");
        } else if let Kind::Alias | Kind::Ifunc = global.kind {
            global.is_defined = true;
            let keyword = if global.kind == Kind::Alias {
                "alias"
            } else {
                "ifunc"
            };
            forms.definition = format!("{start} {keyword} {value_type}{end}{metadata}");
            forms.declaration = global.declaration_of_alias(&start, &value_type, parts.get(1)?)?;
        } else {
            global.is_defined = !value.is_empty();
            let keyword = if global.kind == Kind::Constant {
                "constant"
            } else {
                "global"
            };
            let start = format!("{start} {keyword} {value_type}");
            if global.is_defined {
                forms.definition = format!("{start} {value}{end}{metadata}{attributes}");
                forms.declaration = format!("{start}{short_end}{attributes}");
            } else {
                forms.declaration = format!("{start}{short_end}{metadata}{attributes}");
            }
            if global.is_defined && global.kind == Kind::Constant && !metadata.is_empty() {
                forms.import = Some(format!("{start} {value}{short_end}{attributes}"));
            }
        }
        forms.value_type = value_type;
        Some((global, forms))
    }

    /// Reads up to the word that says what kind it is. Returns its line before that word, and the
    /// words after it.
    fn read_qualifiers<'w>(&mut self, words: &'w [&'a str]) -> Option<(String, &'w [&'a str])> {
        let mut start = format!("{NAME} = {PREFIX}");
        let mut words = words;
        if let [word, rest @ ..] = words
            && word.starts_with("thread_local")
        {
            start += &format!(" {word}");
            words = rest;
        }
        start.push(UNNAMED_ADDR);
        for (position, word) in words.iter().enumerate() {
            self.kind = match *word {
                "global" => Kind::Variable,
                "constant" => Kind::Constant,
                "alias" => Kind::Alias,
                "ifunc" => Kind::Ifunc,
                "unnamed_addr" | "local_unnamed_addr" => {
                    self.unnamed_addr = word;
                    continue;
                }
                _ => {
                    if word.starts_with("addrspace(") {
                        self.address_space = word;
                    } else if *word == "externally_initialized" {
                        self.is_externally_initialized = true;
                    } else {
                        return None;
                    }
                    start += &format!(" {word}");
                    continue;
                }
            };
            return Some((start, &words[position + 1..]));
        }
        None
    }

    /// Another module sees an alias as a function or a variable.
    fn declaration_of_alias(&self, start: &str, value_type: &str, target: &str) -> Option<String> {
        // Only the type of its target would give its address space.
        if target.contains("addrspace") {
            return None;
        }
        let words = split_outside(value_type, b' ');
        match words.split_last()? {
            (parameters, result) if parameters.starts_with('(') && parameters.ends_with(')') => {
                Some(format!(
                    "declare {PREFIX} {} {NAME}{parameters}{UNNAMED_ADDR}",
                    result.join(" ")
                ))
            }
            _ => Some(format!("{start} global {value_type}")),
        }
    }
}

/// A function's type, without the attributes and the names that its first line has.
fn function_type(result: &[&str], parameters: &str) -> Option<String> {
    let result = &result[result.iter().position(|word| starts_type(word))?..];
    let mut types = Vec::new();
    for parameter in split_outside(parameters, b',') {
        let words = split_outside(parameter, b' ');
        types.push(words[..length_of_type(&words)].join(" "));
    }
    Some(format!("{} ({})", result.join(" "), types.join(", ")))
}
