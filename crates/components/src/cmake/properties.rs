//! The two commands that set properties on targets.

use super::script::Script;
use super::syntax::{Argument, Command};
use crate::Result;

pub(crate) const LINK_LIBRARIES: &str = "INTERFACE_LINK_LIBRARIES";

/// One property that a command gives to one target.
pub(crate) struct Property<'text, 'command> {
    pub target: &'text str,
    pub name: &'text str,
    pub values: &'command [Argument<'text>],
    pub appends: bool,
}

/// What `command` sets on targets. `None` if it is another kind of command.
pub(crate) fn properties<'text, 'command>(
    script: &Script,
    command: &'command Command<'text>,
) -> Result<Option<Vec<Property<'text, 'command>>>> {
    let properties = if command.is("set_target_properties") {
        of_set_target_properties(&command.arguments)
    } else if command.is("set_property") && command.word(0) == "TARGET" {
        of_set_property(&command.arguments[1..])
    } else {
        return Ok(None);
    };
    if properties.is_none() {
        let problem = format!("the arguments of `{}` are not understood", command.name);
        return Err(script.error(command.offset, problem));
    }
    Ok(properties)
}

/// The arguments are `NAME PROPERTIES`, and then pairs of a property and its value.
fn of_set_target_properties<'text, 'command>(
    arguments: &'command [Argument<'text>],
) -> Option<Vec<Property<'text, 'command>>> {
    let [target, keyword, pairs @ ..] = arguments else {
        return None;
    };
    if keyword.text != "PROPERTIES" || !pairs.len().is_multiple_of(2) {
        return None;
    }
    let mut properties = Vec::with_capacity(pairs.len() / 2);
    for pair in pairs.chunks(2) {
        properties.push(Property {
            target: target.text,
            name: pair[0].text,
            values: &pair[1..],
            appends: false,
        });
    }
    Some(properties)
}

/// The arguments are `NAME [APPEND] PROPERTY`, a property and its values.
fn of_set_property<'text, 'command>(
    arguments: &'command [Argument<'text>],
) -> Option<Vec<Property<'text, 'command>>> {
    let (target, mut rest) = arguments.split_first()?;
    let appends = rest.first()?.text == "APPEND";
    if appends {
        rest = &rest[1..];
    }
    match rest {
        [keyword, name, values @ ..] if keyword.text == "PROPERTY" => Some(vec![Property {
            target: target.text,
            name: name.text,
            values,
            appends,
        }]),
        _ => None,
    }
}

/// Whether a command changes what a target links, or how.
pub(crate) fn changes_link_libraries(command: &Command) -> bool {
    let sets_properties = command.is("set_property") || command.is("set_target_properties");
    let mut words = command.arguments.iter().map(|argument| argument.text);
    let name = command.name.to_ascii_lowercase();
    name.starts_with("target_link_")
        || (sets_properties && words.any(|word| word.starts_with("INTERFACE_LINK_")))
}
