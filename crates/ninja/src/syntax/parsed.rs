//! A parsed manifest, and the values of an edge's variables.

use std::ops::Range;

use super::variables::{Binding, Expander, RuleId, ScopeId, Scopes, bound};
use crate::error::Location;
use crate::paths::{canonical, push_quoted};
use crate::{Error, Result};

pub(super) const RULE_VARIABLES: [&str; 11] = [
    "command",
    "depfile",
    "deps",
    "description",
    "dyndep",
    "generator",
    "msvc_deps_prefix",
    "pool",
    "restat",
    "rspfile",
    "rspfile_content",
];

/// A whole manifest. Its text lives in an arena.
#[derive(Default)]
pub(crate) struct Parsed<'a> {
    pub edges: Vec<Edge<'a>>,
    pub defaults: Vec<(&'a str, Location)>,
    /// The manifest and the files that it includes.
    pub files: Vec<&'a str>,
    pub(super) scopes: Scopes<'a>,
    /// The name of each rule, and its variables as written.
    pub(super) rules: Vec<(&'a str, Vec<Binding<'a>>)>,
    /// The paths and the variables of all edges, one edge after another.
    pub(super) paths: Vec<&'a str>,
    pub(super) bindings: Vec<Binding<'a>>,
    pub(super) expander: Expander,
}

/// One `build` statement.
pub(crate) struct Edge<'a> {
    pub location: Location,
    /// A name and a depth, which is 0 for no limit. It is fixed where the edge is written.
    pub pool: Option<(&'a str, usize)>,
    /// `None` for `phony`.
    pub(super) rule: Option<RuleId>,
    pub(super) scope: ScopeId,
    pub(super) bindings: Range<u32>,
    pub(super) starts: Starts,
}

/// Where each list of an edge starts in [`Parsed::paths`].
#[derive(Default)]
pub(super) struct Starts {
    pub outputs: u32,
    pub implicit_outputs: u32,
    pub inputs: u32,
    pub implicit_inputs: u32,
    pub order_only: u32,
    pub validations: u32,
    pub end: u32,
}

/// How `$in` and `$out` give their paths.
#[derive(Clone, Copy)]
pub(crate) enum Quoting {
    ForShell,
    None,
}

impl Edge<'_> {
    pub fn is_phony(&self) -> bool {
        self.rule.is_none()
    }

    pub fn explicit_input_count(&self) -> usize {
        (self.starts.implicit_inputs - self.starts.inputs) as usize
    }
}

impl<'a> Parsed<'a> {
    /// The explicit and the implicit ones.
    pub fn outputs(&self, edge: &Edge) -> &[&'a str] {
        self.paths_in(edge.starts.outputs..edge.starts.inputs)
    }

    /// The explicit and the implicit ones.
    pub fn inputs(&self, edge: &Edge) -> &[&'a str] {
        self.paths_in(edge.starts.inputs..edge.starts.order_only)
    }

    pub fn order_only(&self, edge: &Edge) -> &[&'a str] {
        self.paths_in(edge.starts.order_only..edge.starts.validations)
    }

    pub fn validations(&self, edge: &Edge) -> &[&'a str] {
        self.paths_in(edge.starts.validations..edge.starts.end)
    }

    fn paths_in(&self, range: Range<u32>) -> &[&'a str] {
        &self.paths[range.start as usize..range.end as usize]
    }

    pub(super) fn bindings_of(&self, edge: &Edge) -> &[Binding<'a>] {
        &self.bindings[edge.bindings.start as usize..edge.bindings.end as usize]
    }

    pub fn rule_name(&self, edge: &Edge) -> &'a str {
        match edge.rule {
            Some(rule) => self.rules[rule.0 as usize].0,
            None => "phony",
        }
    }

    /// The names of the rules outside any `subninja`, in order.
    pub fn top_rules(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.scopes.get(Scopes::TOP).rules.keys().copied().collect();
        names.push("phony");
        names.sort_unstable();
        names
    }

    /// The description of one of those, with each variable as `${name}`.
    pub fn description_of_rule(&self, name: &str) -> Result<Option<String>> {
        let rule = self.scopes.rule(Scopes::TOP, name);
        let Some(text) = rule.and_then(|rule| bound(&self.rules[rule.0 as usize].1, "description"))
        else {
            return Ok(None);
        };
        let mut description = String::new();
        self.expander
            .expand(text, &mut description, &|name, result| {
                *result += &format!("${{{name}}}");
                Ok(())
            })?;
        Ok(Some(description))
    }

    /// An edge's dyndep file, which must be one of its inputs.
    pub fn dyndep(&self, edge: &Edge) -> Result<Option<String>> {
        let written = self.value(edge, "dyndep", Quoting::None)?;
        if written.is_empty() {
            return Ok(None);
        }
        let path = canonical(&written);
        if !self
            .paths_in(edge.starts.inputs..edge.starts.validations)
            .contains(&&*path)
        {
            let problem = format!("the dyndep file {path} is not an input; add `|| {path}`");
            return Err(Error::invalid(problem).at(&edge.location));
        }
        Ok(Some(path.into_owned()))
    }

    pub fn top_variable(&self, name: &str) -> &'a str {
        self.scopes.variable(Scopes::TOP, name)
    }

    /// An edge's variable. A rule's are expanded only now, and so see the last value that a file
    /// gave to a variable.
    pub fn value(&self, edge: &Edge, name: &str, quoting: Quoting) -> Result<String> {
        let mut value = String::new();
        match self.push_value(edge, name, quoting, 0, &mut value) {
            Ok(()) => Ok(value),
            Err(error) => Err(error.at(&edge.location)),
        }
    }

    /// `depth` is the number of the rule's variables that are being expanded around this one.
    fn push_value(
        &self,
        edge: &Edge,
        name: &str,
        quoting: Quoting,
        depth: usize,
        result: &mut String,
    ) -> Result<()> {
        let starts = &edge.starts;
        let list = match name {
            "in" => Some((starts.inputs..starts.implicit_inputs, ' ')),
            "in_newline" => Some((starts.inputs..starts.implicit_inputs, '\n')),
            "out" => Some((starts.outputs..starts.implicit_outputs, ' ')),
            _ => None,
        };
        if let Some((range, separator)) = list {
            push_paths(self.paths_in(range), separator, quoting, result);
            return Ok(());
        }

        // In Ninja, an edge without variables of its own has its file's in their place.
        let own = match self.bindings_of(edge) {
            [] => self.scopes.get(edge.scope).variables.get(name).copied(),
            bindings => bound(bindings, name),
        };
        if let Some(value) = own {
            result.push_str(value);
            return Ok(());
        }
        if let Some(rule) = edge.rule
            && let Some(text) = bound(&self.rules[rule.0 as usize].1, name)
        {
            if depth > RULE_VARIABLES.len() {
                let problem = format!("the rule defines `{name}` by way of itself");
                return Err(Error::invalid(problem));
            }
            result.reserve(2 * text.len() + 128);
            return self.expander.expand(text, result, &|name, result| {
                self.push_value(edge, name, quoting, depth + 1, result)
            });
        }
        result.push_str(self.scopes.variable(edge.scope, name));
        Ok(())
    }
}

fn push_paths(paths: &[&str], separator: char, quoting: Quoting, result: &mut String) {
    for (position, path) in paths.iter().enumerate() {
        if position > 0 {
            result.push(separator);
        }
        match quoting {
            Quoting::ForShell => push_quoted(result, path),
            Quoting::None => result.push_str(path),
        }
    }
}
