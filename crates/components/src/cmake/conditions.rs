//! Evaluates the arguments of `if`, after CMake's manual.
//!
//! CMake replaces operators by their results in passes: first parentheses, then the tests with one
//! operand, those with two, `NOT`, and last `AND` and `OR`.

use std::cmp::Ordering;
use std::path::Path;

use super::regex;
use super::syntax::{Argument, Quoting};
use super::unknown::{Known, Place};
use super::variables::{Variables, is_true};
use crate::fs::root::Root;

/// Real conditions have a dozen words. The limit bounds the passes and the nesting.
const MAX_WORDS: usize = 500;

#[rustfmt::skip]
const UNARY_TESTS: [&str; 12] = [
    "COMMAND", "DEFINED", "EXISTS", "IS_ABSOLUTE", "IS_DIRECTORY", "IS_EXECUTABLE", "IS_READABLE",
    "IS_SYMLINK", "IS_WRITABLE", "POLICY", "TARGET", "TEST",
];

pub(super) struct Conditions<'a> {
    pub variables: &'a Variables,
    pub root: &'a Root,
    pub place: &'a Place,
    /// Whether a target of this name may have been defined by now.
    pub may_be_target: &'a dyn Fn(&str) -> bool,
}

enum Token {
    Word { text: String, is_quoted: bool },
    Truth(Known<bool>),
}

impl Token {
    /// A word in quotes is never an operator.
    fn keyword(&self) -> &str {
        match self {
            Self::Word {
                text,
                is_quoted: false,
            } => text,
            _ => "",
        }
    }

    fn text(&self) -> Known<&str> {
        match self {
            Self::Word { text, .. } => Ok(text),
            Self::Truth(truth) => Ok(if truth.clone()? { "1" } else { "0" }),
        }
    }
}

impl Conditions<'_> {
    pub fn evaluate(&self, arguments: &[Argument]) -> Known<bool> {
        let mut tokens = Vec::new();
        for argument in arguments {
            let is_quoted = argument.quoting != Quoting::None;
            for text in self.variables.expand_all(&[*argument], self.place)? {
                tokens.push(Token::Word { text, is_quoted });
            }
        }
        if tokens.len() > MAX_WORDS {
            return Err(self.place.needs_cmake("a condition of this length"));
        }
        self.of_tokens(&mut tokens.into_iter())
    }

    /// Takes the tokens up to a closing parenthesis, or up to the end.
    fn of_tokens(&self, rest: &mut std::vec::IntoIter<Token>) -> Known<bool> {
        let mut tokens = Vec::new();
        while let Some(token) = rest.next() {
            match token.keyword() {
                "(" => tokens.push(Token::Truth(self.of_tokens(rest))),
                ")" => break,
                _ => tokens.push(token),
            }
        }
        reduce(&mut tokens, |[test, operand]| {
            self.unary_test(test.keyword(), operand)
        });
        reduce(&mut tokens, |[left, test, right]| {
            self.binary_test(left, test.keyword(), right)
        });
        reduce(&mut tokens, |[not, operand]| match not.keyword() {
            "NOT" => Some(self.truth(operand).map(|truth| !truth)),
            _ => None,
        });
        reduce(&mut tokens, |[left, operator, right]| {
            // One operand that has this truth decides, even if the other is unknown.
            let deciding = match operator.keyword() {
                "AND" => false,
                "OR" => true,
                _ => return None,
            };
            Some(match (self.truth(left), self.truth(right)) {
                (Ok(truth), _) | (_, Ok(truth)) if truth == deciding => Ok(deciding),
                (left, right) => left.and(right),
            })
        });
        match &tokens[..] {
            [] => Ok(false),
            [only] => self.truth(only),
            _ => Err(self.place.needs_cmake("this condition")),
        }
    }

    fn truth(&self, token: &Token) -> Known<bool> {
        let text = token.text()?;
        if ["ON", "YES", "TRUE", "Y"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text))
        {
            return Ok(true);
        }
        if let Ok(number) = text.parse::<f64>() {
            return Ok(number != 0.0);
        }
        if !is_true(text) || token.keyword().is_empty() {
            return Ok(false);
        }
        Ok(self.variables.get(text, self.place)?.is_some_and(is_true))
    }

    /// A word without quotes stands for the variable of that name, if there is one.
    fn value<'t>(&'t self, token: &'t Token) -> Known<&'t str> {
        let text = token.text()?;
        if token.keyword().is_empty() {
            return Ok(text);
        }
        let value = self.variables.get(text, self.place)?.unwrap_or(text);
        self.variables.spend(value.len(), self.place)?;
        Ok(value)
    }

    /// `None` if `test` is none.
    fn unary_test(&self, test: &str, operand: &Token) -> Option<Known<bool>> {
        if !UNARY_TESTS.contains(&test) {
            return None;
        }
        let file = |path: &str| {
            if path.is_empty() {
                return None;
            }
            self.root.reach(Path::new(path))
        };
        Some(operand.text().and_then(|text| match test {
            "DEFINED" => Ok(self.variables.get(text, self.place)?.is_some()),
            "EXISTS" => Ok(file(text).is_some()),
            "IS_DIRECTORY" => Ok(file(text).is_some_and(|path| path.is_dir())),
            "IS_ABSOLUTE" => Ok(Path::new(text).has_root()),
            "POLICY" => Ok(true),
            "TARGET" if !(self.may_be_target)(text) => Ok(false),
            _ => Err(self.place.needs_cmake(format!("this test of {test}"))),
        }))
    }

    /// `None` if `test` is none.
    fn binary_test(&self, left: &Token, test: &str, right: &Token) -> Option<Known<bool>> {
        match test {
            "MATCHES" => Some(self.matches(left, right)),
            "IN_LIST" => Some(self.is_in_list(left, right)),
            "PATH_EQUAL" | "IS_NEWER_THAN" => Some(Err(self.place.needs_cmake(test))),
            _ => {
                let comparison = Comparison::named(test)?;
                let operands = self
                    .value(left)
                    .and_then(|left| Ok((left, self.value(right)?)));
                Some(operands.map(|(left, right)| comparison.holds(left, right)))
            }
        }
    }

    fn matches(&self, subject: &Token, pattern: &Token) -> Known<bool> {
        let is_match = regex::is_match(pattern.text()?, self.value(subject)?);
        is_match.ok_or_else(|| self.place.needs_cmake("this regular expression"))
    }

    fn is_in_list(&self, item: &Token, list_name: &Token) -> Known<bool> {
        let item = self.value(item)?;
        let Some(list) = self.variables.get(list_name.text()?, self.place)? else {
            return Ok(false);
        };
        self.variables.spend(list.len(), self.place)?;
        Ok(list.split(';').any(|other| other == item))
    }
}

/// Replaces each run of tokens for which `rule` has a result, until there is none. As in CMake, a
/// pass goes on after a result, and does not use it again. So `a AND b OR c AND d` takes the
/// `AND`s first, while `a OR b AND c` goes from the left.
fn reduce<const N: usize>(
    tokens: &mut Vec<Token>,
    rule: impl Fn(&[Token; N]) -> Option<Known<bool>>,
) {
    loop {
        let count = tokens.len();
        let mut index = 0;
        while let Some(run) = tokens.get(index..).and_then(<[Token]>::first_chunk) {
            if let Some(truth) = rule(run) {
                tokens.splice(index..index + N, [Token::Truth(truth)]);
            }
            index += 1;
        }
        if tokens.len() == count {
            return;
        }
    }
}

/// A test such as `STREQUAL` or `VERSION_LESS_EQUAL`. Generator expressions have some of these too.
pub(super) struct Comparison {
    order: fn(&str, &str) -> Option<Ordering>,
    is_wanted: fn(Ordering) -> bool,
}

impl Comparison {
    pub fn named(name: &str) -> Option<Self> {
        let mut order: fn(&str, &str) -> Option<Ordering> = of_numbers;
        let mut relation = name;
        if let Some(rest) = name.strip_prefix("STR") {
            order = |left, right| Some(left.cmp(right));
            relation = rest;
        } else if let Some(rest) = name.strip_prefix("VERSION_") {
            order = |left, right| Some(version_numbers(left).cmp(&version_numbers(right)));
            relation = rest;
        }
        let is_wanted = match relation {
            "EQUAL" => Ordering::is_eq,
            "LESS" => Ordering::is_lt,
            "LESS_EQUAL" => Ordering::is_le,
            "GREATER" => Ordering::is_gt,
            "GREATER_EQUAL" => Ordering::is_ge,
            _ => return None,
        };
        Some(Self { order, is_wanted })
    }

    pub fn holds(&self, left: &str, right: &str) -> bool {
        (self.order)(left, right).is_some_and(self.is_wanted)
    }
}

/// CMake compares the numbers that the texts start with, so `19.1.7` counts as 19.1.
fn of_numbers(left: &str, right: &str) -> Option<Ordering> {
    const MAX_DIGITS: usize = 32;
    let number = |text: &str| {
        let mut lengths = (1..=text.len().min(MAX_DIGITS)).rev();
        lengths.find_map(|length| text.get(..length)?.trim_start().parse::<f64>().ok())
    };
    number(left)?.partial_cmp(&number(right)?)
}

/// The numbers up to the first thing that is none, without the zeros at the end.
fn version_numbers(version: &str) -> Vec<u64> {
    let mut numbers = Vec::new();
    for part in version.split('.') {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        numbers.push(part[..digits].parse().unwrap_or(0));
        if digits < part.len() {
            break;
        }
    }
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    numbers
}
