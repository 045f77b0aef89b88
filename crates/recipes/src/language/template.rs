//! One piece of text with `{placeholders}`, and the filters that those can have.

use llvm_components_pipeline::Word;
use llvm_components_support::cmake_quoted;

use super::bindings::Bindings;
use crate::error::{Place, unknown};
use crate::{ErrorKind, Result};

/// The most words in one value, and the most bytes in them.
const MAX_WORDS: usize = 1_000_000;
const MAX_BYTES: usize = 64 << 20;

type Filter = fn(&str) -> String;

const FILTERS: [(&str, Filter); 7] = [
    ("upper", str::to_uppercase),
    ("lower", str::to_lowercase),
    ("identifier", identifier),
    ("name", |path| file_name(path).to_owned()),
    ("stem", stem),
    ("folder", folder),
    ("cmake", cmake_quoted),
];

#[derive(Clone, Debug)]
pub(crate) struct Template {
    segments: Vec<Segment>,
    pub place: Place,
}

#[derive(Clone, Debug)]
enum Segment {
    Literal(Word),
    Placeholder { name: String, filters: Vec<Filter> },
}

impl Template {
    /// Text in which braces mean nothing.
    pub(super) fn literal(text: &str, place: &Place) -> Self {
        Self {
            segments: vec![Segment::Literal(text.into())],
            place: place.clone(),
        }
    }

    pub(super) fn parse(text: &str, place: &Place) -> Result<Self> {
        let mut segments = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some(at) = rest.find(['{', '}']) {
            literal += &rest[..at];
            rest = &rest[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                literal += &rest[..1];
                rest = &rest[2..];
            } else if let Some(opened) = rest.strip_prefix('{')
                && let Some((inside, after)) = opened.split_once('}')
            {
                segments.push(Segment::Literal(literal.as_str().into()));
                literal.clear();
                segments.push(parse_placeholder(inside, place)?);
                rest = after;
            } else {
                let advice = "write `{{` or `}}` for the brace itself";
                return Err(place.error(format!("`{text}` has an unpaired brace; {advice}")));
            }
        }
        segments.push(Segment::Literal((literal + rest).into()));
        Ok(Self {
            segments,
            place: place.clone(),
        })
    }

    /// A word for each combination of its placeholders' items, and so none if one of them is empty.
    pub fn expand(&self, bindings: &dyn Bindings) -> Result<Vec<Word>> {
        if let [Segment::Literal(word)] = &self.segments[..] {
            return Ok(vec![word.clone()]);
        }
        let mut words = vec![String::new()];
        for segment in &self.segments {
            match segment {
                Segment::Literal(text) => {
                    for word in &mut words {
                        word.push_str(text);
                    }
                }
                Segment::Placeholder { name, filters } => {
                    let value = bindings.required_value(name, &self.place)?;
                    let items = value.iter().map(|item| filtered(item, filters));
                    words = self.combined(&words, &Vec::from_iter(items))?;
                }
            }
        }
        Ok(words.iter().map(|word| bindings.intern(word)).collect())
    }

    /// Each of `starts` followed by each of `ends`.
    fn combined(&self, starts: &[String], ends: &[String]) -> Result<Vec<String>> {
        let size = |texts: &[String]| texts.iter().map(String::len).sum::<usize>();
        let bytes = size(starts) * ends.len() + size(ends) * starts.len();
        self.check_size(starts.len() * ends.len(), bytes)?;
        let mut words = Vec::new();
        for start in starts {
            for end in ends {
                words.push(format!("{start}{end}"));
            }
        }
        Ok(words)
    }

    pub fn is_literal(&self) -> bool {
        self.placeholders().next().is_none()
    }

    /// Its text, with `*` for each placeholder.
    pub fn with_wildcards(&self) -> String {
        let mut text = String::new();
        for segment in &self.segments {
            match segment {
                Segment::Literal(literal) => text += literal,
                Segment::Placeholder { .. } if text.ends_with('*') => {}
                Segment::Placeholder { .. } => text.push('*'),
            }
        }
        text
    }

    /// Its text, without any filters.
    pub fn written(&self) -> String {
        let mut text = String::new();
        for segment in &self.segments {
            match segment {
                Segment::Literal(literal) => text += literal,
                Segment::Placeholder { name, .. } => text += &format!("{{{name}}}"),
            }
        }
        text
    }

    /// The name in each of its placeholders.
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().filter_map(|segment| match segment {
            Segment::Placeholder { name, .. } => Some(name.as_str()),
            Segment::Literal(_) => None,
        })
    }

    pub(super) fn check_size(&self, words: usize, bytes: usize) -> Result<()> {
        if words > MAX_WORDS || bytes > MAX_BYTES {
            let limit = format!("{MAX_WORDS} words or {} MiB", MAX_BYTES >> 20);
            let problem = format!("this value is past the limit of {limit}");
            return Err(self.place.error_of(ErrorKind::TooLarge, problem));
        }
        Ok(())
    }
}

/// `inside` is what stands between the braces, such as `file:stem:upper`.
fn parse_placeholder(inside: &str, place: &Place) -> Result<Segment> {
    let mut names = inside.split(':');
    let name = names.next().unwrap_or_default();
    let mut filters = Vec::new();
    for wanted in names {
        let Some(&(_, filter)) = FILTERS.iter().find(|(name, _)| *name == wanted) else {
            let known = FILTERS.map(|(name, _)| name);
            return Err(place.error(unknown("a filter", wanted, known)));
        };
        filters.push(filter);
    }
    Ok(Segment::Placeholder {
        name: name.to_owned(),
        filters,
    })
}

fn filtered(item: &str, filters: &[Filter]) -> String {
    let mut text = item.to_owned();
    for filter in filters {
        text = filter(&text);
    }
    text
}

pub(crate) fn identifier(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> String {
    let name = file_name(path);
    let (stem, _) = name.rsplit_once('.').unwrap_or((name, ""));
    stem.to_owned()
}

fn folder(path: &str) -> String {
    let (folder, _) = path.rsplit_once('/').unwrap_or((".", path));
    folder.to_owned()
}
