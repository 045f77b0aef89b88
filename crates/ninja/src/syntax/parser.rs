//! Reads the statements of a manifest and of the files that it includes.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use llvm_components_support::line_at;
use typed_arena::Arena;

use super::lexer::Lexer;
use super::parsed::{Edge, Parsed, Quoting, RULE_VARIABLES, Starts};
use super::variables::{Binding, RuleId, ScopeId, Scopes, bound};
use crate::error::Location;
use crate::paths::canonical;
use crate::{Error, Result};

const MAX_FILE_SIZE: u64 = 1 << 30;
const MAX_NESTING: usize = 64;
const MAX_FILES: usize = 100_000;

/// The newest Ninja whose manual this follows.
const VERSION: (u32, u32) = (1, 13);

/// Reads `file` in the build folder `root`. `texts` keeps the text that the result refers to.
pub(crate) fn parse<'a>(
    root: &Path,
    file: &'a str,
    texts: &'a Arena<String>,
) -> Result<Parsed<'a>> {
    let mut parser = Parser {
        root,
        texts,
        pools: HashMap::from_iter([("console", 1)]),
        nesting: 0,
        parsed: Parsed::default(),
    };
    parser.read_file(file, Scopes::TOP)?;
    Ok(parser.parsed)
}

struct Parser<'a, 'root> {
    root: &'root Path,
    texts: &'a Arena<String>,
    /// The depth of each pool.
    pools: HashMap<&'a str, usize>,
    /// How many files are open around the one that is being read.
    nesting: usize,
    parsed: Parsed<'a>,
}

impl<'a> Parser<'a, '_> {
    fn read_file(&mut self, file: &'a str, scope: ScopeId) -> Result<()> {
        let text = self.texts.alloc(load(self.root, file)?);
        self.parsed.files.push(file);
        let mut lexer = Lexer::new(file, text);
        while lexer.next_statement()? {
            let location = lexer.location();
            let result = match lexer.name("a statement")? {
                "build" => self.build(&mut lexer, scope, &location),
                "rule" => self.rule(&mut lexer, scope),
                "pool" => self.pool(&mut lexer, scope),
                "default" => self.default(&mut lexer, scope, &location),
                "include" => self.include(&mut lexer, scope),
                "subninja" => {
                    let inner = self.parsed.scopes.add_inside(scope);
                    self.include(&mut lexer, inner)
                }
                name => self.variable(&mut lexer, scope, name),
            };
            result.map_err(|error| error.at(&location))?;
        }
        Ok(())
    }

    fn variable(&mut self, lexer: &mut Lexer<'a>, scope: ScopeId, name: &'a str) -> Result<()> {
        let value = self.expand(lexer.assigned(name)?, scope, &[])?;
        if name == "ninja_required_version" {
            check_version(value)?;
        }
        let scope = self.parsed.scopes.get_mut(scope);
        scope.variables.insert(name, value);
        Ok(())
    }

    /// The path is opened as it is written, since a `..` after a link does not lead back.
    fn include(&mut self, lexer: &mut Lexer<'a>, scope: ScopeId) -> Result<()> {
        let mut written = Vec::new();
        lexer.paths(&mut written)?;
        lexer.end_line()?;
        let [path] = written[..] else {
            return Err(Error::invalid("`include` and `subninja` need one path"));
        };
        if self.nesting == MAX_NESTING || self.parsed.files.len() == MAX_FILES {
            return Err(Error::invalid(format!(
                "files include each other in a circle, over {MAX_NESTING} deep or over \
                 {MAX_FILES} times"
            )));
        }
        let path = self.expand(path, scope, &[])?;
        self.nesting += 1;
        self.read_file(path, scope)?;
        self.nesting -= 1;
        Ok(())
    }

    fn default(
        &mut self,
        lexer: &mut Lexer<'a>,
        scope: ScopeId,
        location: &Location,
    ) -> Result<()> {
        let mut written = Vec::new();
        lexer.paths(&mut written)?;
        lexer.end_line()?;
        if written.is_empty() {
            return Err(Error::invalid("`default` needs a path"));
        }
        for path in written {
            let path = self.path(path, scope, &[])?;
            self.parsed.defaults.push((path, location.clone()));
        }
        Ok(())
    }

    fn rule(&mut self, lexer: &mut Lexer<'a>, scope: ScopeId) -> Result<()> {
        let name = lexer.name("a rule")?;
        lexer.end_line()?;
        let mut rule = Vec::new();
        while let Some((variable, value)) = lexer.binding()? {
            if !RULE_VARIABLES.contains(&variable) {
                let known = RULE_VARIABLES.join(", ");
                let problem = format!("a rule cannot set `{variable}`, only: {known}");
                return Err(Error::invalid(problem));
            }
            rule.push((variable, value));
        }
        let has = |variable: &str| bound(&rule, variable).is_some_and(|value| !value.is_empty());
        if !has("command") || has("rspfile") != has("rspfile_content") {
            return Err(Error::invalid(
                "a rule needs `command`, and both `rspfile` and `rspfile_content` or neither",
            ));
        }
        let id = RuleId(self.parsed.rules.len() as u32);
        let earlier = self.parsed.scopes.get_mut(scope).rules.insert(name, id);
        if earlier.is_some() || name == "phony" {
            let problem = format!("the rule `{name}` is already defined; rename one");
            return Err(Error::invalid(problem));
        }
        self.parsed.rules.push((name, rule));
        Ok(())
    }

    fn pool(&mut self, lexer: &mut Lexer<'a>, scope: ScopeId) -> Result<()> {
        let name = lexer.name("a pool")?;
        lexer.end_line()?;
        let mut depth = None;
        while let Some((variable, value)) = lexer.binding()? {
            if variable != "depth" {
                let problem = format!("a pool needs `depth = NUMBER`, and cannot set `{variable}`");
                return Err(Error::invalid(problem));
            }
            depth = self.expand(value, scope, &[])?.trim().parse().ok();
        }
        let Some(depth) = depth else {
            return Err(Error::invalid("a pool needs `depth = NUMBER`"));
        };
        if self.pools.insert(name, depth).is_some() {
            let problem = format!("the pool `{name}` is already defined; rename one");
            return Err(Error::invalid(problem));
        }
        Ok(())
    }

    fn build(&mut self, lexer: &mut Lexer<'a>, scope: ScopeId, location: &Location) -> Result<()> {
        let (starts, rule) = self.build_line(lexer, scope)?;
        let first_binding = self.parsed.bindings.len() as u32;
        while let Some((name, value)) = lexer.binding()? {
            let value = self.expand(value, scope, &[])?;
            self.parsed.bindings.push((name, value));
        }
        let mut edge = Edge {
            location: location.clone(),
            pool: None,
            rule,
            scope,
            bindings: first_binding..self.parsed.bindings.len() as u32,
            starts,
        };
        // The paths may use the edge's own variables.
        for index in edge.starts.outputs as usize..edge.starts.end as usize {
            let bindings = self.parsed.bindings_of(&edge);
            self.parsed.paths[index] = self.path(self.parsed.paths[index], scope, bindings)?;
        }
        let pool = self.parsed.value(&edge, "pool", Quoting::None)?;
        if !pool.is_empty() {
            let Some((&name, &depth)) = self.pools.get_key_value(pool.as_str()) else {
                let problem = format!("no pool `{pool}` is defined before this line");
                return Err(Error::invalid(problem));
            };
            edge.pool = Some((name, depth));
        }
        self.parsed.edges.push(edge);
        Ok(())
    }

    /// Reads `OUTPUTS | IMPLICIT: RULE INPUTS | IMPLICIT || ORDER-ONLY |@ VALIDATIONS`.
    fn build_line(
        &mut self,
        lexer: &mut Lexer<'a>,
        scope: ScopeId,
    ) -> Result<(Starts, Option<RuleId>)> {
        let paths = &mut self.parsed.paths;
        let mut starts = Starts {
            outputs: paths.len() as u32,
            ..Starts::default()
        };
        lexer.paths(paths)?;
        starts.implicit_outputs = paths.len() as u32;
        if lexer.take_bar() {
            lexer.paths(paths)?;
        }
        starts.inputs = paths.len() as u32;
        if starts.inputs == starts.outputs || !lexer.take(":") {
            let problem = "expected outputs and then `:`; write `$:` for a colon in a path";
            return Err(lexer.error(problem));
        }

        let name = lexer.name("a rule")?;
        let rule = self.parsed.scopes.rule(scope, name);
        if rule.is_none() && name != "phony" {
            return Err(lexer.error(format!("no rule `{name}` is defined before this line")));
        }

        lexer.paths(paths)?;
        starts.implicit_inputs = paths.len() as u32;
        if lexer.take_bar() {
            lexer.paths(paths)?;
        }
        starts.order_only = paths.len() as u32;
        if lexer.take("||") {
            lexer.paths(paths)?;
        }
        starts.validations = paths.len() as u32;
        if lexer.take("|@") {
            lexer.paths(paths)?;
        }
        starts.end = paths.len() as u32;
        lexer.end_line()?;
        Ok((starts, rule))
    }

    fn expand(&self, text: &'a str, scope: ScopeId, own: &[Binding<'a>]) -> Result<&'a str> {
        if !text.contains('$') {
            return Ok(text);
        }
        let mut value = String::new();
        let scopes = &self.parsed.scopes;
        let expander = &self.parsed.expander;
        expander.expand(text, &mut value, &|name, value| {
            value.push_str(bound(own, name).unwrap_or_else(|| scopes.variable(scope, name)));
            Ok(())
        })?;
        Ok(self.texts.alloc(value))
    }

    fn path(&self, text: &'a str, scope: ScopeId, own: &[Binding<'a>]) -> Result<&'a str> {
        let path = self.expand(text, scope, own)?;
        if path.is_empty() {
            return Err(Error::invalid(format!("`{text}` is an empty path")));
        }
        match canonical(path) {
            Cow::Borrowed(path) => Ok(path),
            Cow::Owned(path) => Ok(self.texts.alloc(path)),
        }
    }
}

pub(super) fn load(root: &Path, file: &str) -> Result<String> {
    let path = root.join(file);
    let cannot_read = format!("cannot read {}", path.display());
    let metadata = path.metadata();
    let metadata = metadata.map_err(|cause| Error::io(&cannot_read, cause))?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
        return Err(Error::unsupported(format!(
            "{cannot_read}: a manifest is a file of at most {} GiB",
            MAX_FILE_SIZE >> 30
        )));
    }
    let bytes = std::fs::read(&path).map_err(|cause| Error::io(&cannot_read, cause))?;
    let (position, problem) = match String::from_utf8(bytes) {
        Ok(text) => match memchr::memchr(0, text.as_bytes()) {
            None => return Ok(text),
            Some(at) => (line_at(text.as_bytes(), at), "has a NUL byte"),
        },
        Err(cause) => {
            let at = cause.utf8_error().valid_up_to();
            (line_at(cause.as_bytes(), at), "is not UTF-8")
        }
    };
    let error = Error::unsupported(format!("this line {problem}; save the file as UTF-8"));
    Err(error.at(&(file.into(), position)))
}

fn check_version(required: &str) -> Result<()> {
    let mut numbers = required
        .split('.')
        .map(|text| text.trim().parse().unwrap_or(0));
    let major = numbers.next().unwrap_or(0);
    let minor = numbers.next().unwrap_or(0);
    if (major, minor) > VERSION {
        return Err(Error::unsupported(format!(
            "this needs Ninja {required}, and only {}.{} is understood; run Ninja",
            VERSION.0, VERSION.1
        )));
    }
    Ok(())
}
