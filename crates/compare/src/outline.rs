//! Splits a piece of textual IR into its own text and its references to other parts of the module.
//!
//! A number such as that of `!12` or `#3` changes when something is added far away. So a reference
//! is kept apart, to be replaced by what it stands for once the whole module has been read.

use foldhash::HashMap;

/// These attachments only say where in the source something is.
const POSITIONS: [&[u8]; 4] = [b"!dbg ", b"!srcloc ", b"!DIAssignID ", b"!heapallocsite "];

/// A name or a number with its sign, such as `@cos` or `!12`, as [`Names`] has numbered it.
pub(crate) type Reference = u32;

#[derive(Default)]
pub(crate) struct Names {
    numbers: HashMap<Box<[u8]>, Reference>,
    texts: Vec<Box<[u8]>>,
}

impl Names {
    pub fn number(&mut self, name: &[u8]) -> Reference {
        if let Some(&known) = self.numbers.get(name) {
            return known;
        }
        let number = self.texts.len() as Reference;
        self.numbers.insert(name.into(), number);
        self.texts.push(name.into());
        number
    }

    pub fn text(&self, reference: Reference) -> &[u8] {
        &self.texts[reference as usize]
    }
}

/// One function, variable, type, group of attributes or node of metadata.
pub(crate) struct Outline {
    pub own_text: blake3::Hash,
    /// A hash of the names of its values, blocks and types as they are written.
    pub spelling: blake3::Hash,
    pub references: Box<[Reference]>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum LineKind {
    /// The definition of a type. It may name a type that is defined later.
    Type,
    /// The first line of a function's definition.
    Header,
    #[default]
    Other,
}

#[derive(Default)]
pub(crate) struct OutlineBuilder {
    text: Vec<u8>,
    references: Vec<Reference>,
    /// A function's values and blocks count by the order in which they first appear.
    locals: HashMap<Box<[u8]>, u32>,
    spelling: Vec<u8>,
    /// Whether local names matter. They do if something names a block of another function, and if a
    /// value cannot be told from a type.
    pub needs_spelling: bool,
    line_kind: LineKind,
}

impl OutlineBuilder {
    pub fn finish(&mut self) -> Outline {
        let outline = Outline {
            own_text: blake3::hash(&self.text),
            spelling: blake3::hash(&self.spelling),
            references: self.references.as_slice().into(),
        };
        self.spelling.clear();
        self.text.clear();
        self.references.clear();
        self.locals.clear();
        outline
    }

    pub fn forget_punctuation(&mut self) {
        self.text.retain(|byte| !b",! ".contains(byte));
    }

    pub fn add_label(&mut self, line: &[u8], names: &Names) {
        let token = [b"%", &line[..name_length(line)]].concat();
        self.needs_spelling |= names.numbers.contains_key(&token[..]);
        self.spelling.extend_from_slice(&token);
        self.add_local(&token[1..]);
        self.text.push(b':');
    }

    pub fn add_line_of(&mut self, kind: LineKind, line: &[u8], names: &mut Names) {
        self.line_kind = kind;
        self.add_line(line, names);
        self.line_kind = LineKind::Other;
    }

    pub fn add_line(&mut self, line: &[u8], names: &mut Names) {
        let mut rest = line;
        while let Some(at) = rest.iter().position(|byte| b"\"%@!#;".contains(byte)) {
            self.text.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
            if rest[0] == b';' {
                rest = &[];
            } else {
                rest = &rest[self.add_token(rest, names)..];
            }
        }
        self.text.extend_from_slice(rest);
        self.text.truncate(self.text.trim_ascii_end().len());
        self.text.push(b'\n');
    }

    /// `text` starts with a quote or a sign. Returns how much of it was taken.
    fn add_token(&mut self, text: &[u8], names: &mut Names) -> usize {
        if text[0] == b'"' {
            let length = name_length(text);
            self.text.extend_from_slice(&text[..length]);
            return length;
        }
        if let Some(kind) = POSITIONS.iter().find(|kind| text.starts_with(kind)) {
            while self.text.ends_with(b" ") || self.text.ends_with(b",") {
                self.text.pop();
            }
            let node = text.get(kind.len() + 1..).unwrap_or_default();
            return text.len().min(kind.len() + 1 + name_length(node));
        }
        let token = &text[..1 + name_length(&text[1..])];
        let is_numbered = token.get(1).is_some_and(u8::is_ascii_digit);
        if token[0] == b'%' && self.line_kind != LineKind::Type {
            self.spelling.extend_from_slice(token);
            // Types are defined before anything else, so any other such name is a local one.
            if is_numbered || !names.numbers.contains_key(token) {
                self.add_local(&token[1..]);
                return token.len();
            }
            self.needs_spelling |= self.defines_value(&text[token.len()..]);
        }
        match token[0] {
            b'!' | b'#' if !is_numbered => self.text.extend_from_slice(token),
            sign => {
                self.needs_spelling |= self.text.ends_with(b"blockaddress(");
                self.text.push(sign);
                self.references.push(names.number(token));
            }
        }
        token.len()
    }

    /// Whether the name between the text so far and `rest` is that of a result or of a parameter.
    fn defines_value(&self, rest: &[u8]) -> bool {
        let ends_parameter = rest.starts_with(b",") || rest.starts_with(b")");
        rest.starts_with(b" = ")
            || (self.line_kind == LineKind::Header && ends_parameter && self.text.ends_with(b" "))
    }

    fn add_local(&mut self, name: &[u8]) {
        let number = match self.locals.get(name) {
            Some(&known) => known,
            None => {
                let next = self.locals.len() as u32;
                self.locals.insert(name.into(), next);
                next
            }
        };
        self.text.push(b'%');
        self.text.extend(number.to_le_bytes());
        self.text.push(b'%');
    }
}

/// The length of the name that a text starts with, with any quotes. A quote inside is written
/// `\22`.
pub(crate) fn name_length(text: &[u8]) -> usize {
    if let Some(quoted) = text.strip_prefix(b"\"") {
        return quoted
            .iter()
            .position(|&byte| byte == b'"')
            .map_or(text.len(), |end| end + 2);
    }
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
    text.iter().take_while(is_in_name).count()
}

/// A name without its quotes, and with the byte for each `\XX`.
pub(crate) fn unescaped(name: &[u8]) -> String {
    let mut rest = name
        .strip_prefix(b"\"")
        .and_then(|inner| inner.strip_suffix(b"\""))
        .unwrap_or(name);
    let mut bytes = Vec::new();
    while let Some((&first, after)) = rest.split_first() {
        rest = after;
        if first == b'\\'
            && let Some((digits, later)) = rest.split_at_checked(2)
            && let Ok(byte) = u8::from_str_radix(&String::from_utf8_lossy(digits), 16)
        {
            bytes.push(byte);
            rest = later;
        } else {
            bytes.push(first);
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
