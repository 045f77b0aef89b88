//! Generator expressions such as `$<$<CONFIG:Debug>:zd>`, after `cmake-generator-expressions(7)`.
//!
//! They are evaluated for a C++ link with the platform's usual compiler. An expression may hold a
//! whole list, so a text is split only after this.

use super::conditions::Comparison;
use super::toolchain::Toolchain;
use super::variables::is_true;

/// Real files nest five deep.
const MAX_NESTING: usize = 64;

pub(crate) struct Expressions<'a> {
    pub toolchain: &'a Toolchain,
    /// `None` if it is unknown.
    pub build_type: Option<&'a str>,
    /// Whether `$<LINK_ONLY:...>` gives its content.
    pub is_linking: bool,
    /// Whether a target exists. `None` if that depends on the machine.
    pub is_target: &'a dyn Fn(&str) -> Option<bool>,
}

/// The error is what could not be evaluated.
type Evaluated<T> = Result<T, String>;

enum Piece<'a> {
    Text(&'a str),
    /// The name may be an expression too, as in `$<$<BOOL:x>:y>`.
    Expression {
        name: Vec<Piece<'a>>,
        parameters: Vec<Vec<Piece<'a>>>,
    },
}

/// Takes pieces from `rest` up to one of `ends` that is outside any expression.
fn parse<'a>(rest: &mut &'a str, ends: &[char], depth: usize) -> Evaluated<Vec<Piece<'a>>> {
    if depth > MAX_NESTING {
        return Err("an expression that is nested so deeply".into());
    }
    let mut pieces = Vec::new();
    loop {
        let mut letters = rest.char_indices();
        let is_end =
            |&(at, letter): &(usize, char)| ends.contains(&letter) || rest[at..].starts_with("$<");
        let length = letters.find(is_end).map_or(rest.len(), |(at, _)| at);
        pieces.push(Piece::Text(&rest[..length]));
        *rest = &rest[length..];
        if !take(rest, "$<") {
            return Ok(pieces);
        }
        let name = parse(rest, &[':', '>'], depth + 1)?;
        let mut parameters = Vec::new();
        while take(rest, if parameters.is_empty() { ":" } else { "," }) {
            parameters.push(parse(rest, &[',', '>'], depth + 1)?);
        }
        if !take(rest, ">") {
            return Err("a `$<` that is never closed".into());
        }
        pieces.push(Piece::Expression { name, parameters });
    }
}

fn take(rest: &mut &str, start: &str) -> bool {
    let after = rest.strip_prefix(start);
    *rest = after.unwrap_or(rest);
    after.is_some()
}

impl Expressions<'_> {
    pub fn evaluate(&self, mut text: &str) -> Evaluated<String> {
        self.of_pieces(&parse(&mut text, &[], 0)?)
    }

    fn of_pieces(&self, pieces: &[Piece]) -> Evaluated<String> {
        let mut result = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => result += text,
                Piece::Expression { name, parameters } => {
                    result += &self.of_expression(&self.of_pieces(name)?, parameters)?;
                }
            }
        }
        Ok(result)
    }

    /// The expressions here leave some of their parameters unevaluated.
    fn of_expression(&self, name: &str, parameters: &[Vec<Piece>]) -> Evaluated<String> {
        match (name, parameters) {
            ("0" | "COMPILE_ONLY" | "DEVICE_LINK" | "INSTALL_INTERFACE", _) => Ok(String::new()),
            ("LINK_ONLY", _) if !self.is_linking => Ok(String::new()),
            ("IF", [condition, then, otherwise]) => self.of_pieces(if self.truth(condition)? {
                then
            } else {
                otherwise
            }),
            ("AND" | "OR", [_, ..]) => {
                let deciding = name == "OR";
                for parameter in parameters {
                    if self.truth(parameter)? == deciding {
                        return Ok(digit(deciding));
                    }
                }
                Ok(digit(!deciding))
            }
            ("NOT", [condition]) => Ok(digit(!self.truth(condition)?)),
            _ => {
                let values = parameters.iter().map(|parameter| self.of_pieces(parameter));
                let values: Vec<String> = values.collect::<Evaluated<_>>()?;
                let values: Vec<&str> = values.iter().map(String::as_str).collect();
                let result = self.of_values(name, &values);
                result.ok_or_else(|| format!("`$<{name:.80}:...>`"))
            }
        }
    }

    fn truth(&self, condition: &[Piece]) -> Evaluated<bool> {
        match &*self.of_pieces(condition)? {
            "0" => Ok(false),
            "1" => Ok(true),
            other => Err(format!("`{other:.80}` as a condition")),
        }
    }

    /// `None` if it is not understood.
    fn of_values(&self, name: &str, values: &[&str]) -> Option<String> {
        let compiler = self.toolchain.compiler_id();
        // Without parameters these give the answer, and with some, whether it is among them.
        let among = |answer: &str| match values {
            [] => answer.to_owned(),
            _ => digit(values.contains(&answer)),
        };
        Some(match (name, values) {
            ("1" | "LINK_ONLY" | "HOST_LINK" | "BUILD_INTERFACE" | "TARGET_NAME", _) => {
                values.join(",")
            }
            ("ANGLE-R", []) => ">".into(),
            ("COMMA", []) => ",".into(),
            ("SEMICOLON", []) => ";".into(),
            ("LOWER_CASE", _) => values.join(",").to_ascii_lowercase(),
            ("UPPER_CASE", _) => values.join(",").to_ascii_uppercase(),
            ("BOOL", [value]) => digit(is_true(value)),
            ("IN_LIST", [item, list]) => digit(list.split(';').any(|other| other == *item)),

            ("CONFIG", []) => self.build_type?.to_owned(),
            ("CONFIG", _) => {
                let build_type = self.build_type?;
                digit(
                    values
                        .iter()
                        .any(|value| value.eq_ignore_ascii_case(build_type)),
                )
            }
            ("PLATFORM_ID", _) => among(self.toolchain.system_name()?),
            ("C_COMPILER_ID" | "CXX_COMPILER_ID", _) => among(compiler),
            ("LINK_LANGUAGE", _) => among("CXX"),
            ("LINK_LANG_AND_ID", [language, ids @ ..]) => {
                digit(*language == "CXX" && ids.contains(&compiler))
            }

            ("TARGET_EXISTS", [target]) => digit((self.is_target)(target)?),
            ("TARGET_NAME_IF_EXISTS", [target]) if (self.is_target)(target)? => {
                (*target).to_owned()
            }
            ("TARGET_NAME_IF_EXISTS", [_]) => String::new(),
            ("LINK_LIBRARY", ["DEFAULT", libraries @ ..]) => libraries.join(";"),
            ("LINK_LIBRARY", ["FRAMEWORK", names @ ..]) => {
                let names = names.iter().flat_map(|list| list.split(';'));
                let paths =
                    names.map(|name| format!("{}.framework", name.trim_end_matches(".framework")));
                paths.collect::<Vec<_>>().join(";")
            }
            (_, [left, right]) => digit(Comparison::named(name)?.holds(left, right)),
            _ => return None,
        })
    }
}

fn digit(truth: bool) -> String {
    u8::from(truth).to_string()
}
