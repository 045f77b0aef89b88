//! Reads a manifest and the files that it includes into rules and edges.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use llvm_components_pipeline::Word;
use typed_arena::Arena;

use crate::lexer::Lexer;
use crate::paths::{canonical, quoted};
use crate::variables::{Expander, Rule, Scope, bound, chain, lookup};
use crate::{Error, Result};

const MAX_FILE_SIZE: u64 = 1 << 30;
const MAX_NESTING: usize = 64;
const MAX_FILES: usize = 100_000;

/// The newest Ninja whose manual this follows.
const VERSION: (u32, u32) = (1, 13);

#[rustfmt::skip]
const RULE_VARIABLES: [&str; 11] = [
    "command", "depfile", "deps", "description", "dyndep", "generator", "msvc_deps_prefix", "pool", "restat", "rspfile",
    "rspfile_content",
];

/// One `build` statement.
pub(crate) struct Edge<'a> {
    pub origin: (Word, u32),
    /// `None` for `phony`.
    pub rule: Option<usize>,
    scope: usize,
    bindings: Vec<(&'a str, &'a str)>,
    paths: Vec<&'a str>,
    /// Where these end in `paths`: explicit and implicit outputs, explicit, implicit and order-only inputs.
    ends: [usize; 5],
}

impl<'a> Edge<'a> {
    pub fn outputs(&self) -> &[&'a str] {
        &self.paths[..self.ends[1]]
    }

    pub fn inputs(&self) -> &[&'a str] {
        &self.paths[self.ends[1]..self.ends[3]]
    }

    pub fn order_only(&self) -> &[&'a str] {
        &self.paths[self.ends[3]..self.ends[4]]
    }

    pub fn validations(&self) -> &[&'a str] {
        &self.paths[self.ends[4]..]
    }

    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(&self.origin.0, self.origin.1, problem)
    }
}

pub(crate) struct Parsed<'a> {
    texts: &'a Arena<String>,
    root: &'a Path,
    scopes: Vec<Scope<'a>>,
    rules: Vec<Rule<'a>>,
    expander: Expander,
    pub edges: Vec<Edge<'a>>,
    pub pools: HashMap<&'a str, usize>,
    pub defaults: Vec<(&'a str, (Word, u32))>,
    pub files: Vec<&'a str>,
}

impl<'a> Parsed<'a> {
    pub fn read(root: &'a Path, file: &'a str, texts: &'a Arena<String>) -> Result<Self> {
        let (scopes, expander) = (vec![Scope::default()], Expander::default());
        let mut parsed = Self {
            texts,
            root,
            scopes,
            rules: vec![],
            expander,
            edges: vec![],
            pools: HashMap::default(),
            defaults: vec![],
            files: vec![],
        };
        let text = parsed.load(file).map_err(Error)?;
        parsed.parse(file, text, 0, 0).map(|()| parsed)
    }

    pub fn top_variable(&self, name: &str) -> &'a str {
        lookup(&self.scopes, 0, name)
    }

    /// An edge's variable. A rule's are expanded this late, and so see the last value of a file's variable.
    pub fn value(&self, edge: &Edge<'a>, name: &str) -> Result<Cow<'a, str>> {
        self.value_within(
            edge,
            name,
            matches!(name, "command" | "description" | "rspfile_content"),
            0,
        )
        .map_err(|problem| edge.error(problem))
    }

    fn value_within(
        &self,
        edge: &Edge<'a>,
        name: &str,
        quotes: bool,
        depth: usize,
    ) -> std::result::Result<Cow<'a, str>, String> {
        let joined = |paths: &[&str], separator: &str| {
            Ok(paths
                .iter()
                .map(|&path| if quotes { quoted(path) } else { path.into() })
                .collect::<Vec<_>>()
                .join(separator)
                .into())
        };
        // In Ninja, an edge without variables of its own has its file's in their place.
        let own = if edge.bindings.is_empty() {
            self.scopes[edge.scope].variables.get(name).copied()
        } else {
            bound(&edge.bindings, name)
        };
        match (
            name,
            own,
            edge.rule.and_then(|rule| bound(&self.rules[rule], name)),
        ) {
            ("in", ..) => joined(&edge.paths[edge.ends[1]..edge.ends[2]], " "),
            ("in_newline", ..) => joined(&edge.paths[edge.ends[1]..edge.ends[2]], "\n"),
            ("out", ..) => joined(&edge.paths[..edge.ends[0]], " "),
            (_, Some(value), _) => Ok(value.into()),
            (_, _, Some(_)) if depth > RULE_VARIABLES.len() => {
                Err(format!("the rule defines `{name}` by way of itself"))
            }
            (_, _, Some(text)) => self.expander.expand(text, &|name| {
                self.value_within(edge, name, quotes, depth + 1)
            }),
            _ => Ok(lookup(&self.scopes, edge.scope, name).into()),
        }
    }

    fn load(&mut self, file: &'a str) -> std::result::Result<&'a str, String> {
        let path = self.root.join(file);
        let unreadable =
            |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
        let metadata = path.metadata().map_err(|cause| unreadable(&cause))?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
            return Err(unreadable(&format_args!(
                "a manifest is a file of at most {} GiB",
                MAX_FILE_SIZE >> 30
            )));
        }
        self.files.push(file);
        Ok(self
            .texts
            .alloc(std::fs::read_to_string(&path).map_err(|cause| unreadable(&cause))?))
    }

    fn keep(&self, text: Cow<'a, str>) -> &'a str {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.texts.alloc(text),
        }
    }

    fn expand(
        &self,
        text: &'a str,
        scope: usize,
        bindings: &[(&'a str, &'a str)],
    ) -> std::result::Result<&'a str, String> {
        let value = |name: &str| {
            Ok(bound(bindings, name)
                .unwrap_or_else(|| lookup(&self.scopes, scope, name))
                .into())
        };
        self.expander
            .expand(text, &value)
            .map(|text| self.keep(text))
    }

    fn path(
        &self,
        text: &'a str,
        scope: usize,
        bindings: &[(&'a str, &'a str)],
    ) -> std::result::Result<&'a str, String> {
        let path = Some(self.expand(text, scope, bindings)?).filter(|path| !path.is_empty());
        Ok(self.keep(canonical(
            path.ok_or_else(|| format!("`{text}` is an empty path"))?,
        )))
    }

    fn parse(&mut self, file: &'a str, text: &'a str, scope: usize, depth: usize) -> Result<()> {
        let (lexer, name) = (&mut Lexer::new(file, text), Word::from(file));
        while lexer.next_statement()? {
            let origin = (name.clone(), lexer.line);
            let fault = |problem: String| Error::at(file, origin.1, problem);
            match lexer.name("a statement")? {
                "build" => self.build(lexer, scope, origin)?,
                "rule" => self.rule(lexer, scope, fault)?,
                "pool" => self.pool(lexer, scope, fault)?,
                keyword @ ("default" | "include" | "subninja") => {
                    let mut written = Vec::new();
                    lexer.paths(&mut written).and_then(|_| lexer.end_line())?;
                    let paths = written
                        .iter()
                        .map(|path| self.path(path, scope, &[]).map_err(fault))
                        .collect::<Result<Vec<_>>>()?;
                    match (keyword, &paths[..]) {
                        ("default", [_, ..]) => self
                            .defaults
                            .extend(paths.into_iter().map(|path| (path, origin.clone()))),
                        (_, &[_]) if depth == MAX_NESTING || self.files.len() == MAX_FILES => {
                            return Err(fault(format!(
                                "files include each other in a circle, over {MAX_NESTING} deep or over {MAX_FILES} times"
                            )));
                        }
                        (_, &[path]) => {
                            self.scopes.extend((keyword == "subninja").then(|| Scope {
                                outer: Some(scope),
                                ..Scope::default()
                            }));
                            let (text, inner) = (
                                self.load(path).map_err(fault)?,
                                if keyword == "include" {
                                    scope
                                } else {
                                    self.scopes.len() - 1
                                },
                            );
                            self.parse(path, text, inner, depth + 1)?;
                        }
                        _ => return Err(fault(format!("`{keyword}` needs a path"))),
                    }
                }
                name => {
                    let value = self
                        .expand(lexer.assigned(name)?, scope, &[])
                        .map_err(fault)?;
                    let mut numbers = value.split('.').map(|number| number.parse().unwrap_or(0));
                    if name == "ninja_required_version"
                        && (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) > VERSION
                    {
                        return Err(fault(format!(
                            "this needs Ninja {value}, and only {}.{} is understood; run Ninja",
                            VERSION.0, VERSION.1
                        )));
                    }
                    self.scopes[scope].variables.insert(name, value);
                }
            }
        }
        Ok(())
    }

    fn rule(
        &mut self,
        lexer: &mut Lexer<'a>,
        scope: usize,
        fault: impl Fn(String) -> Error,
    ) -> Result<()> {
        let (name, mut rule) = (lexer.name("a rule")?, Rule::new());
        lexer.end_line()?;
        while let Some(binding) = lexer.binding()? {
            rule.push(binding);
        }
        let has = |name: &str| bound(&rule, name).is_some_and(|value| !value.is_empty());
        if let Some((unknown, _)) = rule.iter().find(|(name, _)| !RULE_VARIABLES.contains(name)) {
            return Err(fault(format!(
                "a rule cannot set `{unknown}`, only: {}",
                RULE_VARIABLES.join(", ")
            )));
        } else if !has("command") || has("rspfile") != has("rspfile_content") {
            return Err(fault(
                "a rule needs `command`, and both `rspfile` and `rspfile_content` or neither"
                    .into(),
            ));
        } else if name == "phony"
            || self.scopes[scope]
                .rules
                .insert(name, self.rules.len())
                .is_some()
        {
            return Err(fault(format!(
                "the rule `{name}` is already defined; rename one"
            )));
        }
        self.rules.push(rule);
        Ok(())
    }

    fn pool(
        &mut self,
        lexer: &mut Lexer<'a>,
        scope: usize,
        fault: impl Fn(String) -> Error,
    ) -> Result<()> {
        let name = lexer.name("a pool")?;
        lexer.end_line()?;
        let written = lexer
            .binding()?
            .filter(|(key, _)| *key == "depth")
            .map_or("", |(_, value)| value);
        let depth = self
            .expand(written, scope, &[])
            .map_err(&fault)?
            .trim()
            .parse()
            .map_err(|_| fault("a pool needs `depth = NUMBER`".into()))?;
        match name == "console" || self.pools.insert(name, depth).is_some() {
            true => Err(fault(format!(
                "the pool `{name}` is already defined; rename one"
            ))),
            false => Ok(()),
        }
    }

    fn build(&mut self, lexer: &mut Lexer<'a>, scope: usize, origin: (Word, u32)) -> Result<()> {
        let mut edge = Edge {
            origin,
            rule: None,
            scope,
            bindings: Vec::new(),
            paths: Vec::new(),
            ends: [0; 5],
        };
        let part = |lexer: &mut Lexer<'a>,
                    paths: &mut Vec<&'a str>,
                    is_there: fn(&mut Lexer<'a>) -> bool| {
            is_there(lexer)
                .then(|| lexer.paths(paths))
                .transpose()
                .map(|_| paths.len())
        };
        edge.ends[0] = part(lexer, &mut edge.paths, |_| true)?;
        edge.ends[1] = part(lexer, &mut edge.paths, Lexer::take_pipe)?;
        if edge.paths.is_empty() || !lexer.take(":") {
            return Err(
                lexer.error("expected outputs and then `:`; write `$:` for a colon in a path")
            );
        }
        let rule = lexer.name("a rule")?;
        edge.rule = chain(&self.scopes, scope).find_map(|scope| scope.rules.get(rule).copied());
        if edge.rule.is_none() && rule != "phony" {
            return Err(lexer.error(format!("no rule `{rule}` is defined before this line")));
        }
        edge.ends[2] = part(lexer, &mut edge.paths, |_| true)?;
        edge.ends[3] = part(lexer, &mut edge.paths, Lexer::take_pipe)?;
        edge.ends[4] = part(lexer, &mut edge.paths, |lexer| lexer.take("||"))?;
        part(lexer, &mut edge.paths, |lexer| lexer.take("|@"))?;
        lexer.end_line()?;
        while let Some((name, value)) = lexer.binding()? {
            edge.bindings.push((
                name,
                self.expand(value, scope, &[])
                    .map_err(|problem| edge.error(problem))?,
            ));
        }
        for index in 0..edge.paths.len() {
            edge.paths[index] = self
                .path(edge.paths[index], scope, &edge.bindings)
                .map_err(|problem| edge.error(problem))?;
        }
        self.edges.push(edge);
        Ok(())
    }
}
