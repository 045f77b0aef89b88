//! Reads a dyndep file, which gives some `build` statements more inputs and outputs.

use std::path::Path;

use super::lexer::Lexer;
use super::parser::load;
use super::variables::Expander;
use crate::error::Location;
use crate::paths::canonical;
use crate::{Error, Result};

const VERSION_VARIABLE: &str = "ninja_dyndep_version";

/// What such a file says of one statement.
pub(crate) struct DyndepEntry {
    pub location: Location,
    /// An output by which the manifest knows the statement.
    pub target: String,
    pub outputs: Vec<String>,
    pub inputs: Vec<String>,
    pub restat: bool,
}

pub(crate) fn parse_dyndep(root: &Path, file: &str) -> Result<Vec<DyndepEntry>> {
    let text = load(root, file)?;
    let mut reader = Reader {
        lexer: Lexer::new(file, &text),
        expander: Expander::default(),
    };
    reader.version()?;
    let mut entries = Vec::new();
    while reader.lexer.next_statement()? {
        let location = reader.lexer.location();
        entries.push(reader.entry().map_err(|error| error.at(&location))?);
    }
    Ok(entries)
}

struct Reader<'a> {
    lexer: Lexer<'a>,
    expander: Expander,
}

impl Reader<'_> {
    fn version(&mut self) -> Result<()> {
        let has_statement = self.lexer.next_statement()?;
        let location = self.lexer.location();
        if !has_statement || self.lexer.name("a variable")? != VERSION_VARIABLE {
            let problem = format!("a dyndep file must start with `{VERSION_VARIABLE} = 1`");
            return Err(Error::invalid(problem).at(&location));
        }
        let written = self.lexer.assigned(VERSION_VARIABLE)?;
        let version = self.expand(written)?;
        // Anything may follow the two numbers, as in `1.0-extra`.
        let mut parts = version.split('.').map(leading_number);
        if parts.next() != Some(1) || parts.next().unwrap_or(0) != 0 {
            let problem = format!("only version 1 of dyndep files is known, not `{version}`");
            return Err(Error::unsupported(problem).at(&location));
        }
        Ok(())
    }

    /// Reads `build OUTPUT | IMPLICIT: dyndep | IMPLICIT`, and any `restat` under it.
    fn entry(&mut self) -> Result<DyndepEntry> {
        let location = self.lexer.location();
        let malformed = || Error::invalid("expected `build OUTPUT | MORE: dyndep | INPUTS`");
        if self.lexer.name("a statement")? != "build" {
            return Err(malformed());
        }
        let [target] = self.paths()?.try_into().map_err(|_| malformed())?;
        let outputs = self.paths_after_bar()?;
        if !self.lexer.take(":") || self.lexer.name("a rule")? != "dyndep" {
            return Err(malformed());
        }
        let inputs = self.paths_after_bar()?;
        self.lexer.end_line()?;

        let mut restat = false;
        while let Some((name, value)) = self.lexer.binding()? {
            if name != "restat" {
                let problem = format!("a dyndep file can set only `restat`, not `{name}`");
                return Err(Error::invalid(problem));
            }
            restat = !self.expand(value)?.is_empty();
        }
        Ok(DyndepEntry {
            location,
            target,
            outputs,
            inputs,
            restat,
        })
    }

    fn paths_after_bar(&mut self) -> Result<Vec<String>> {
        if self.lexer.take_bar() {
            return self.paths();
        }
        Ok(Vec::new())
    }

    fn paths(&mut self) -> Result<Vec<String>> {
        let mut written = Vec::new();
        self.lexer.paths(&mut written)?;
        let mut paths = Vec::new();
        for text in written {
            let path = self.expand(text)?;
            if path.is_empty() {
                return Err(Error::invalid(format!("`{text}` is an empty path")));
            }
            paths.push(canonical(&path).into_owned());
        }
        Ok(paths)
    }

    /// Every variable is empty here.
    fn expand(&self, text: &str) -> Result<String> {
        let mut value = String::new();
        self.expander.expand(text, &mut value, &|_, _| Ok(()))?;
        Ok(value)
    }
}

fn leading_number(text: &str) -> u32 {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    text[..text.len() - rest.len()].parse().unwrap_or(0)
}

/// A statement of the manifest that names a dyndep file.
pub(crate) struct DyndepUser<'a> {
    pub outputs: Vec<&'a str>,
    pub location: Location,
}

/// The entry for each user of `file`, in their order. The file must have exactly one for each.
pub(crate) fn entry_for_each(
    users: &[DyndepUser],
    entries: Vec<DyndepEntry>,
    file: &str,
) -> Result<Vec<DyndepEntry>> {
    let mut positions = foldhash::HashMap::default();
    for (position, user) in users.iter().enumerate() {
        positions.extend(user.outputs.iter().map(|&path| (path, position)));
    }
    let mut paired: Vec<Option<DyndepEntry>> = users.iter().map(|_| None).collect();
    for entry in entries {
        let target = &entry.target;
        let Some(&position) = positions.get(target.as_str()) else {
            let problem = format!("no statement with `dyndep = {file}` makes {target}");
            return Err(Error::invalid(problem).at(&entry.location));
        };
        if paired[position].is_some() {
            let problem = format!("this is a second line for the statement that makes {target}");
            return Err(Error::invalid(problem).at(&entry.location));
        }
        paired[position] = Some(entry);
    }
    if let Some(position) = paired.iter().position(Option::is_none) {
        let user = &users[position];
        let output = user.outputs[0];
        let problem = format!("{file} lacks a line such as `build {output}: dyndep`");
        return Err(Error::invalid(problem).at(&user.location));
    }
    Ok(paired.into_iter().flatten().collect())
}
