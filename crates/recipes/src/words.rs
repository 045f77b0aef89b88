//! Every value in a recipe is a list of words, made from text with `{placeholders}` and from choices.

use llvm_components_pipeline::Word;

use crate::Result;
use crate::condition::{Condition, is_true};
use crate::document::{Node, Value};
use crate::error::{Place, unknown};
use crate::scope::Scope;

/// The most words in one value, and the most bytes in them.
const MAX_WORDS: usize = 1_000_000;
const MAX_BYTES: usize = 64 << 20;

/// The names that a recipe mentions, so that each can be checked whether or not a build comes to it.
pub(crate) type Uses = Vec<(String, Place)>;

type Filter = fn(&str) -> String;

const FILTERS: [(&str, Filter); 7] = [
    ("upper", str::to_uppercase),
    ("lower", str::to_lowercase),
    ("identifier", identifier),
    ("name", |path| file_name(path).into()),
    ("stem", |path| {
        file_name(path)
            .rsplit_once('.')
            .map_or(file_name(path), |(stem, _)| stem)
            .into()
    }),
    ("folder", |path| {
        path.rsplit_once('/')
            .map_or(".", |(folder, _)| folder)
            .into()
    }),
    ("cmake", |text| {
        format!(
            "\"{}\"",
            text.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('$', r"\$")
        )
    }),
];

pub(crate) fn identifier(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Words {
    items: Vec<Item>,
    pub place: Place,
}

#[derive(Clone, Debug)]
enum Item {
    Text(Template),
    Choice(Condition, Words, Words),
}

#[derive(Clone, Debug)]
pub(crate) struct Template {
    parts: Vec<Part>,
    pub place: Place,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(Word),
    Placeholder(String, Vec<Filter>),
}

impl Words {
    /// Text, choices and lists of those.
    pub fn parse(node: &Node, uses: &mut Uses) -> Result<Self> {
        Self::read(node, false, uses)
    }

    /// The same, where numbers and truths are words too.
    pub fn parse_any(node: &Node, uses: &mut Uses) -> Result<Self> {
        Self::read(node, true, uses)
    }

    /// `true`, `false` or a condition.
    pub fn parse_truth(node: &Node, uses: &mut Uses) -> Result<Self> {
        match node.value {
            Value::Truth(_) | Value::Table(_) => Self::read(node, true, uses),
            _ => Err(node.mismatch("true, false or { when = ... }")),
        }
    }

    pub fn literal(words: &[&str], place: &Place) -> Self {
        let item = |&word: &&str| {
            Item::Text(Template {
                parts: vec![Part::Literal(word.into())],
                place: place.clone(),
            })
        };
        Self {
            items: words.iter().map(item).collect(),
            place: place.clone(),
        }
    }

    fn read(node: &Node, takes_any: bool, uses: &mut Uses) -> Result<Self> {
        let mut items = Vec::new();
        match &node.value {
            Value::Text(text) => items.push(Item::Text(Template::parse(text, &node.place, uses)?)),
            Value::List(nodes) => nodes.iter().try_for_each(|node| {
                Self::read(node, takes_any, uses).map(|words| items.extend(words.items))
            })?,
            Value::Table(_) => {
                let condition = Condition::of(
                    node.with_keys("a choice", &["when", "unless", "then", "else"])?,
                    uses,
                )?;
                let [then, otherwise] = ["then", "else"].map(|key| {
                    node.get(key)
                        .map(|branch| Self::read(branch, takes_any, uses))
                        .transpose()
                });
                items.push(match (then?, otherwise?) {
                    (None, None) if takes_any => Item::Choice(
                        condition,
                        Self::literal(&["true"], &node.place),
                        Self::literal(&["false"], &node.place),
                    ),
                    (None, None) => {
                        return Err(node
                            .place
                            .error("this choice has no `then`; add the words that it gives"));
                    }
                    (then, otherwise) => Item::Choice(
                        condition,
                        then.unwrap_or_default(),
                        otherwise.unwrap_or_default(),
                    ),
                });
            }
            _ if takes_any => {
                return Ok(Self::literal(
                    &[&node.scalar().unwrap_or_default()],
                    &node.place,
                ));
            }
            _ => return Err(node.mismatch("text in quotes, or a list of it")),
        }
        Ok(Self {
            items,
            place: node.place.clone(),
        })
    }

    /// Visits each word with the text that it comes from.
    pub fn each(
        &self,
        scope: &Scope,
        visit: &mut dyn FnMut(Word, &Template) -> Result<()>,
    ) -> Result<()> {
        self.items.iter().try_for_each(|item| match item {
            Item::Text(template) => template
                .expand(scope)?
                .into_iter()
                .try_for_each(|word| visit(word, template)),
            Item::Choice(condition, then, otherwise) => if condition.holds(scope)? {
                then
            } else {
                otherwise
            }
            .each(scope, visit),
        })
    }

    pub fn all(&self, scope: &Scope) -> Result<Vec<Word>> {
        let (mut words, mut bytes) = (Vec::new(), 0);
        self.each(scope, &mut |word, template| {
            bytes += word.len();
            words.push(word);
            template.check_size(words.len(), bytes)
        })?;
        Ok(words)
    }

    /// One word or none.
    pub fn optional(&self, scope: &Scope) -> Result<Option<Word>> {
        match &self.all(scope)?[..] {
            [first, second, ..] => Err(self.place.error(format!(
                "this must be one word, but is `{first}`, `{second}`"
            ))),
            words => Ok(words.first().cloned()),
        }
    }

    pub fn one(&self, scope: &Scope) -> Result<Word> {
        self.optional(scope)?.ok_or_else(|| {
            let advice = "`{device}` is for a target without devices, but `{suffix}` never is";
            self.place.error(format!(
                "this must be one word, but a placeholder in it is empty\n{advice}"
            ))
        })
    }

    pub fn truth(&self, scope: &Scope) -> Result<bool> {
        Ok(is_true(&self.all(scope)?))
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

impl Template {
    pub fn parse(text: &str, place: &Place, uses: &mut Uses) -> Result<Self> {
        let (mut parts, mut literal, mut rest) = (Vec::new(), String::new(), text);
        while let Some(at) = rest.find(['{', '}']) {
            literal += &rest[..at];
            rest = &rest[at..];
            if let Some(after) = rest.strip_prefix("{{").or(rest.strip_prefix("}}")) {
                literal += &rest[..1];
                rest = after;
                continue;
            }
            let unpaired = || {
                place.error(format!(
                    "`{text}` has an unpaired brace; write `{{{{` or `}}}}` for the brace itself"
                ))
            };
            let (inside, after) = rest
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'))
                .ok_or_else(unpaired)?;
            let mut names = inside.split(':');
            let name = names.next().unwrap_or_default().to_owned();
            let filters = names.map(|wanted| {
                let found = FILTERS
                    .iter()
                    .find(|(name, _)| *name == wanted)
                    .map(|(_, filter)| *filter);
                found.ok_or_else(|| {
                    place.error(unknown("a filter", wanted, FILTERS.map(|(name, _)| name)))
                })
            });
            uses.push((name.clone(), place.clone()));
            parts.extend([
                Part::Literal(std::mem::take(&mut literal).into()),
                Part::Placeholder(name, filters.collect::<Result<_>>()?),
            ]);
            rest = after;
        }
        parts.push(Part::Literal((literal + rest).into()));
        Ok(Self {
            parts,
            place: place.clone(),
        })
    }

    /// A word for each item of a placeholder that is a list, and so none if one is empty.
    pub fn expand(&self, scope: &Scope) -> Result<Vec<Word>> {
        if let [Part::Literal(word)] = &self.parts[..] {
            return Ok(vec![word.clone()]);
        }
        let mut words = vec![String::new()];
        for part in &self.parts {
            match part {
                Part::Literal(text) => words.iter_mut().for_each(|word| *word += text),
                Part::Placeholder(name, filters) => {
                    let filtered = |item: &Word| {
                        filters
                            .iter()
                            .fold(item.to_string(), |text, filter| filter(&text))
                    };
                    let items: Vec<String> = scope
                        .required_value(name, &self.place)?
                        .iter()
                        .map(filtered)
                        .collect();
                    let size = |texts: &[String]| texts.iter().map(String::len).sum::<usize>();
                    self.check_size(
                        words.len() * items.len(),
                        size(&words) * items.len() + size(&items) * words.len(),
                    )?;
                    words = words
                        .iter()
                        .flat_map(|start| items.iter().map(move |item| format!("{start}{item}")))
                        .collect();
                }
            }
        }
        Ok(words.iter().map(|word| scope.shared(word)).collect())
    }

    pub fn is_literal(&self) -> bool {
        self.parts.len() == 1
    }

    /// Whether it gives a path in the output folder, where any other relative path is in the source folder.
    pub fn is_built(&self) -> bool {
        let is_built = |name: &str| {
            name.starts_with("library.") || ["out", "input", "output", "depfile"].contains(&name)
        };
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Placeholder(name, _) if is_built(name)))
    }

    fn check_size(&self, words: usize, bytes: usize) -> Result<()> {
        if words > MAX_WORDS || bytes > MAX_BYTES {
            return Err(self.place.error(format!(
                "this value is past the limit of {MAX_WORDS} words or {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }
}
