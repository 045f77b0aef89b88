//! The commands that write variables. One that is not understood makes unknown what it may write.

use std::hash::Hash;

use super::syntax::{Argument, Command, Quoting};
use super::unknown::{Known, Place, UnknownValue};
use super::variables::Variables;
use crate::distinct::distinct;

/// These write no variable. A command whose name starts with `target_` or `add_` does not either.
#[rustfmt::skip]
const WRITE_NOTHING: [&str; 12] = [
    "cmake_minimum_required", "cmake_policy", "define_property", "include_directories",
    "include_guard", "link_directories", "mark_as_advanced", "message", "set_directory_properties",
    "set_package_properties", "set_property", "set_target_properties",
];

/// What a command may write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Assigned {
    Named(String),
    /// Any variable whose name has this start and this end. The middle is computed.
    Like(String, String),
}

impl Assigned {
    pub fn mark_unknown(&self, variables: &mut Variables, unknown: &UnknownValue, place: &Place) {
        match self {
            Self::Named(name) => variables.set(name, Err(unknown.clone()), place),
            Self::Like(start, end) => variables.mark_unknown(start, end, unknown),
        }
    }
}

/// Carries out `command`. If it is `unknown` whether it runs, so is its result.
pub(super) fn run(
    variables: &mut Variables,
    command: &Command,
    place: &Place,
    unknown: Option<&UnknownValue>,
) {
    let assigned = assigned_by(Some(variables), command, place);
    let unknown = match (unknown, &assigned[..]) {
        (_, []) => return,
        (Some(unknown), _) => unknown.clone(),
        (None, [Assigned::Named(name)]) if is_understood(command) => {
            let value = value_of(variables, name, command, place);
            return variables.set(name, value, place);
        }
        (None, _) => place.needs_cmake(format!("this `{:.80}`", command.name)),
    };
    for variable in assigned {
        variable.mark_unknown(variables, &unknown, place);
    }
}

/// What `command` may write. In the body of a macro no `variables` are known yet.
pub(super) fn assigned_by(
    variables: Option<&Variables>,
    command: &Command,
    place: &Place,
) -> Vec<Assigned> {
    let expanded = |argument: &Argument| match variables {
        Some(variables) => Some(variables.expand(argument, place).ok()?.into_owned()),
        None if argument.text.contains('$') => None,
        None => Some(argument.text.to_owned()),
    };
    let last = command.arguments.len().saturating_sub(1);
    let index = match (&*command.name.to_ascii_lowercase(), command.word(0)) {
        (name, _) if WRITE_NOTHING.contains(&name) => return Vec::new(),
        (name, _) if name.starts_with("target_") || name.starts_with("add_") => return Vec::new(),
        ("pkg_check_modules" | "pkg_search_module" | "cmake_parse_arguments", prefix) => {
            let (start, _) = prefix.split_once('$').unwrap_or((prefix, ""));
            return vec![Assigned::Like(start.into(), String::new())];
        }
        ("set" | "unset" | "option" | "get_filename_component" | "foreach", _) => 0,
        ("list", "FIND" | "GET" | "JOIN" | "LENGTH" | "SUBLIST") => last,
        ("list", "APPEND" | "PREPEND" | "REMOVE_ITEM" | "REMOVE_DUPLICATES" | "FILTER") => 1,
        ("string", "APPEND" | "PREPEND" | "CONCAT") => 1,
        ("string", "TOLOWER" | "TOUPPER" | "STRIP") => 2,
        ("string", "REPLACE") => 3,
        _ => {
            let words = command.arguments.iter().filter_map(expanded);
            let names = words.filter(|word| is_like_name(word));
            return names.map(Assigned::Named).collect();
        }
    };
    let Some(argument) = command.arguments.get(index) else {
        return Vec::new();
    };
    if let Some(name) = expanded(argument) {
        return vec![Assigned::Named(name)];
    }
    let (start, _) = argument.text.split_once('$').unwrap_or_default();
    let (_, end) = argument.text.rsplit_once('}').unwrap_or_default();
    vec![Assigned::Like(start.into(), end.into())]
}

fn is_like_name(word: &str) -> bool {
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !word.is_empty() && word.chars().all(is_of_name)
}

fn is_understood(command: &Command) -> bool {
    let names = [
        "set",
        "unset",
        "option",
        "get_filename_component",
        "list",
        "string",
    ];
    names.iter().any(|name| command.is(name))
}

/// The value of `name` after `command`. `None` if it is then not set.
fn value_of(
    variables: &mut Variables,
    name: &str,
    command: &Command,
    place: &Place,
) -> Known<Option<String>> {
    // The cache is not kept apart here, so what happens to a variable that is set is not known.
    let has = |keyword: &str| command.arguments.iter().any(|word| word.text == keyword);
    let changes_cache = command.is("unset") || has("FORCE") || has("INTERNAL");
    if has("CACHE") && changes_cache && variables.get(name, place)?.is_some() {
        return Err(place.needs_cmake("this change to the cache"));
    }
    if command.is("unset") {
        return Ok(None);
    }
    if command.is("set") {
        return of_set(variables, name, command, place);
    }
    let words = variables.expand_all(&command.arguments, place)?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let value = if command.is("option") {
        let default = words.get(2).copied().unwrap_or("OFF");
        Some(variables.get(name, place)?.unwrap_or(default).to_owned())
    } else if command.is("list") {
        of_list(variables, &words, place)?
    } else if command.is("string") {
        of_string(variables, &words, place)?
    } else {
        part_of_path(&words)
    };
    match value {
        Some(value) => Ok(Some(value)),
        None => Err(place.needs_cmake(format!("this `{}`", command.name))),
    }
}

fn of_set(
    variables: &Variables,
    name: &str,
    command: &Command,
    place: &Place,
) -> Known<Option<String>> {
    let mut arguments = command.after(1);
    let last = arguments.last().map(|argument| argument.text);
    let cache = arguments.iter().position(|word| word.text == "CACHE");
    // The parent's variable is another one, and the cache gives only a default.
    if last == Some("PARENT_SCOPE") || cache.is_some() {
        let current = variables.get(name, place)?;
        if current.is_some() || cache.is_none() {
            return Ok(current.map(String::from));
        }
    }
    if let Some(cache) = cache {
        arguments = &arguments[..cache];
    }
    let mut values = Vec::new();
    for argument in arguments {
        let mut value = variables.expand(argument, place)?;
        // An empty item counts only if it is quoted.
        if argument.quoting == Quoting::None {
            let items: Vec<&str> = value.split(';').filter(|item| !item.is_empty()).collect();
            if items.is_empty() {
                continue;
            }
            value = items.join(";").into();
        }
        values.push(value);
    }
    if values.is_empty() {
        return Ok(None);
    }
    Ok(Some(values.join(";")))
}

/// `None` if the command is not understood.
fn of_list(variables: &mut Variables, words: &[&str], place: &Place) -> Known<Option<String>> {
    let [operation, name, operands @ ..] = words else {
        return Ok(None);
    };
    if *operation == "APPEND" {
        let mut list = variables.take(name, place)?;
        if !list.is_empty() && !operands.is_empty() {
            list.push(';');
        }
        return Ok(Some(list + &operands.join(";")));
    }
    let list = variables.get(name, place)?.unwrap_or_default();
    variables.spend(list.len() * operands.len().max(1), place)?;
    let mut items: Vec<&str> = list.split(';').collect();
    if list.is_empty() {
        items.clear();
    }
    match (*operation, operands) {
        ("PREPEND", _) => items = [operands, &items].concat(),
        ("REMOVE_ITEM", _) => items.retain(|item| !operands.contains(item)),
        ("REMOVE_DUPLICATES", []) => items = distinct(items),
        ("LENGTH", [_]) => return Ok(Some(items.len().to_string())),
        ("FIND", [wanted, _]) => {
            let index = items.iter().position(|item| item == wanted);
            return Ok(Some(index.map_or("-1".into(), |index| index.to_string())));
        }
        _ => return Ok(None),
    }
    Ok(Some(items.join(";")))
}

/// `None` if the command is not understood.
fn of_string(variables: &mut Variables, words: &[&str], place: &Place) -> Known<Option<String>> {
    Ok(Some(match words {
        ["APPEND", name, parts @ ..] => variables.take(name, place)? + &parts.concat(),
        ["PREPEND", name, parts @ ..] => {
            let old = variables.take(name, place)?;
            variables.spend(old.len(), place)?;
            parts.concat() + &old
        }
        ["CONCAT", _, parts @ ..] => parts.concat(),
        ["TOLOWER", text, _] => text.to_ascii_lowercase(),
        ["TOUPPER", text, _] => text.to_ascii_uppercase(),
        ["STRIP", text, _] => text.trim_ascii().to_owned(),
        ["REPLACE", old, new, _, parts @ ..] if !old.is_empty() => {
            let text = parts.concat();
            variables.spend(text.matches(old).count().saturating_mul(new.len()), place)?;
            text.replace(old, new)
        }
        _ => return Ok(None),
    }))
}

/// The value of `get_filename_component(NAME PATH PART)`.
fn part_of_path(words: &[&str]) -> Option<String> {
    let [_, path, part] = words else {
        return None;
    };
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    match *part {
        "PATH" | "DIRECTORY" if folder.is_empty() && path.starts_with('/') => Some("/".into()),
        "PATH" | "DIRECTORY" if folder.ends_with(':') => Some(format!("{folder}/")),
        "PATH" | "DIRECTORY" => Some(folder.to_owned()),
        "NAME" => Some(name.to_owned()),
        // Files are opened by their real path already, so this need only drop each `..`.
        "REALPATH" | "ABSOLUTE" => Some(without_dots(path)),
        _ => None,
    }
}

fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for (index, part) in path.split('/').enumerate() {
        match part {
            ".." if parts.len() > 1 => _ = parts.pop(),
            // The empty parts at the start make the path an absolute one or a network's.
            "." | "" if index > 1 => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
