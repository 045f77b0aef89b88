//! CMake's variables, and the expansion of `${...}` and escapes in an argument.
//!
//! They are those of a project that sets nothing, and so the environment and the cache are empty.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use foldhash::HashMap;
use llvm_components_support::with_forward_slashes;

use super::syntax::{Argument, Quoting};
use super::toolchain::Toolchain;
use super::unknown::{Known, Place, UnknownValue};
use crate::MAX_FILE_SIZE;

struct Variable {
    /// `None` if it was unset.
    value: Known<Option<String>>,
    place: Option<Place>,
}

/// A pattern of unknown variables: the names with some start, in any letter case, and some end.
struct UnknownNames {
    start: String,
    end: String,
    unknown: UnknownValue,
}

impl UnknownNames {
    fn fits(&self, name: &str) -> bool {
        let start = name.get(..self.start.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(&self.start))
            && name.ends_with(&self.end)
    }
}

#[derive(Default)]
pub(super) struct Variables {
    by_name: HashMap<String, Variable>,
    /// What CMake itself sets follows from this.
    pub toolchain: Option<Toolchain>,
    /// A name that fits one of these is unknown unless it has been set since.
    patterns: Vec<UnknownNames>,
    /// The bytes that expansion has copied so far. Without a limit, a few lines that double a
    /// variable could fill the memory.
    expanded: Cell<u64>,
}

/// What follows the `$` of a reference to a variable, to the environment and to the cache.
const OPENINGS: [&str; 3] = ["{", "ENV{", "CACHE{"];

/// Real files look for a dozen packages.
const MAX_PATTERNS: usize = 100;

impl Variables {
    /// `None` if it is not set. `reader` is the place that asks.
    pub fn get(&self, name: &str, reader: &Place) -> Known<Option<&str>> {
        if let Some(variable) = self.by_name.get(name) {
            let value = variable.value.as_ref().map_err(UnknownValue::clone)?;
            return Ok(value.as_deref());
        }
        if let Some(pattern) = self.patterns.iter().find(|pattern| pattern.fits(name)) {
            return Err(pattern.unknown.clone());
        }
        let built_in = Toolchain::variable(self.toolchain.as_ref(), name);
        built_in
            .map_err(|()| reader.unknown(format!("{name:.80} is known only to a running CMake")))
    }

    /// Where it was last set or unset.
    pub fn place_of(&self, name: &str) -> Option<&Place> {
        self.by_name.get(name)?.place.as_ref()
    }

    pub fn set(&mut self, name: &str, value: Known<Option<String>>, place: &Place) {
        let place = Some(place.clone());
        self.by_name
            .insert(name.to_owned(), Variable { value, place });
    }

    /// Removes a variable and gives its value, so that appending to it copies nothing.
    pub fn take(&mut self, name: &str, reader: &Place) -> Known<String> {
        match self.by_name.remove(name) {
            Some(variable) => variable.value.map(Option::unwrap_or_default),
            None => Ok(self.get(name, reader)?.unwrap_or_default().to_owned()),
        }
    }

    /// Sets a variable that no line of the file sets. CMake writes every path with `/`.
    pub fn set_path(&mut self, name: &str, path: &Path) {
        let variable = Variable {
            value: Ok(Some(with_forward_slashes(path))),
            place: None,
        };
        self.by_name.insert(name.to_owned(), variable);
    }

    /// Sets the two variables that say which file is being read.
    pub fn enter(&mut self, file: &Path) {
        self.set_path("CMAKE_CURRENT_LIST_FILE", file);
        self.set_path("CMAKE_CURRENT_LIST_DIR", file.parent().unwrap_or(file));
    }

    /// Marks as unknown the variables that are not set and whose names start and end so.
    pub fn mark_unset_unknown(&mut self, start: &str, end: &str, unknown: &UnknownValue) {
        let mut pattern = UnknownNames {
            start: start.to_owned(),
            end: end.to_owned(),
            unknown: unknown.clone(),
        };
        if self.patterns.len() == MAX_PATTERNS {
            self.patterns.clear();
            pattern.start.clear();
            pattern.end.clear();
        }
        self.patterns.push(pattern);
    }

    /// The same for those that are set too, but for the ones that say which LLVM this is and where.
    /// No file changes these after setting them, and nothing could be answered without them.
    pub fn mark_unknown(&mut self, start: &str, end: &str, unknown: &UnknownValue) {
        const KEPT: [&str; 5] = ["_VERSION", "_TRIPLE", "_PREFIX", "_DIR", "_FILE"];
        self.mark_unset_unknown(start, end, unknown);
        // Past the limit only a few variables are left, so that many of these stay quick.
        let is_past_limit = self
            .spend(self.by_name.len() * 64, unknown.place())
            .is_err();
        if is_past_limit {
            self.mark_unset_unknown("", "", unknown);
        }
        self.by_name.retain(|name, _| {
            let fits = is_past_limit || (name.starts_with(start) && name.ends_with(end));
            !fits || KEPT.iter().any(|end| name.ends_with(end))
        });
    }

    /// The arguments as a command gets them. One without quotes is a list, and gives each item.
    pub fn expand_all(&self, arguments: &[Argument], place: &Place) -> Known<Vec<String>> {
        let mut words = Vec::new();
        for argument in arguments {
            let value = self.expand(argument, place)?;
            if argument.quoting == Quoting::None {
                let items = value.split(';').filter(|item| !item.is_empty());
                words.extend(items.map(String::from));
            } else {
                words.push(value.into_owned());
            }
        }
        Ok(words)
    }

    pub fn expand<'a>(&self, argument: &Argument<'a>, place: &Place) -> Known<Cow<'a, str>> {
        let text = argument.text;
        let is_plain = memchr::memchr2(b'$', b'\\', text.as_bytes()).is_none();
        if is_plain || argument.quoting == Quoting::Brackets {
            return Ok(Cow::Borrowed(text));
        }
        let mut result = String::with_capacity(text.len());
        // Each reference that is still open, with its opening and the start of its name in `result`.
        let mut open: Vec<(&str, usize)> = Vec::new();
        let mut letters = text.chars();
        while let Some(letter) = letters.next() {
            let rest = letters.as_str();
            match letter {
                // A backslash at the end of a line joins it to the next.
                '\\' if rest.starts_with("\r\n") => letters = rest[2..].chars(),
                '\\' => match letters.next() {
                    Some('n') => result.push('\n'),
                    Some('t') => result.push('\t'),
                    Some('r') => result.push('\r'),
                    Some('\n') | None => {}
                    Some(other) => result.push(other),
                },
                '$' => match OPENINGS.into_iter().find(|one| rest.starts_with(one)) {
                    Some(opening) => {
                        letters = rest[opening.len()..].chars();
                        open.push((opening, result.len()));
                    }
                    None => result.push('$'),
                },
                '}' => match open.pop() {
                    Some((opening, start)) => {
                        let name = result.split_off(start);
                        result.push_str(self.substitute(opening, &name, place)?);
                    }
                    None => result.push('}'),
                },
                _ => result.push(letter),
            }
        }
        if !open.is_empty() {
            return Err(place.unknown("a `${` is never closed"));
        }
        Ok(Cow::Owned(result))
    }

    fn substitute(&self, opening: &str, name: &str, place: &Place) -> Known<&str> {
        let value = match opening {
            "{" => self.get(name, place)?,
            // A file may have set these itself.
            _ => self.get(&format!("{opening}{name}}}"), place)?,
        };
        let value = value.unwrap_or_default();
        self.spend(value.len(), place)?;
        Ok(value)
    }

    /// Counts bytes that are about to be copied against the limit.
    pub fn spend(&self, bytes: usize, place: &Place) -> Known<()> {
        self.expanded
            .set(self.expanded.get().saturating_add(bytes as u64));
        if self.expanded.get() > MAX_FILE_SIZE {
            let limit = MAX_FILE_SIZE >> 20;
            return Err(place.unknown(format!("variables expand past the limit of {limit} MiB")));
        }
        Ok(())
    }
}

/// The items of a CMake list that are not empty.
pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    // A query splits over a thousand items, and `str::split` takes more instructions for each.
    let ends = memchr::memchr_iter(b';', list.as_bytes()).chain([list.len()]);
    let mut start = 0;
    let items = ends.map(move |end| {
        let item = &list[start..end];
        start = end + 1;
        item.trim_ascii()
    });
    items.filter(|item| !item.is_empty())
}

/// The truth of a variable's value, by the rules of CMake's `if`.
pub(super) fn is_true(value: &str) -> bool {
    const FALSE: [&str; 7] = ["", "0", "OFF", "NO", "FALSE", "N", "IGNORE"];
    let is_not_found = value == "NOTFOUND" || value.ends_with("-NOTFOUND");
    !is_not_found && !FALSE.iter().any(|word| word.eq_ignore_ascii_case(value))
}
