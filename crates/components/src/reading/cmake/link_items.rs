//! The generator expressions that an entry of `INTERFACE_LINK_LIBRARIES` can be wrapped in.

/// Real files wrap an entry twice at most.
const MAX_NESTING: usize = 8;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum LinkItem<'a> {
    Public(&'a str),
    /// Needed to link, but not a part of the order that `llvm-config` prints.
    LinkOnly(&'a str),
    /// For another configuration or language.
    Unused,
}

/// What `entry` means for a C++ link in this build type. `None` if it is not understood.
pub(super) fn evaluate<'a>(mut entry: &'a str, build_type: &str) -> Option<LinkItem<'a>> {
    let mut link_only = false;
    for _ in 0..MAX_NESTING {
        let Some(expression) = entry.strip_prefix("$<") else {
            return match entry {
                "" => Some(LinkItem::Unused),
                _ if entry.ends_with('>') => None,
                _ if link_only => Some(LinkItem::LinkOnly(entry)),
                _ => Some(LinkItem::Public(entry)),
            };
        };
        let expression = expression.strip_suffix('>')?;
        if let Some(inner) = expression.strip_prefix("LINK_ONLY:") {
            entry = inner;
            link_only = true;
            continue;
        }
        let (condition, inner) = expression.split_once(">:")?;
        if !holds(condition, build_type)? {
            return Some(LinkItem::Unused);
        }
        entry = inner;
    }
    None
}

/// The truth of a condition that has lost its last `>`.
fn holds(condition: &str, build_type: &str) -> Option<bool> {
    match condition.strip_prefix("$<NOT:") {
        Some(inner) => Some(!is_among_choices(inner.strip_suffix('>')?, build_type)?),
        None => is_among_choices(condition, build_type),
    }
}

/// The truth of `$<QUESTION:CHOICE,CHOICE`.
fn is_among_choices(condition: &str, build_type: &str) -> Option<bool> {
    let (question, choices) = condition.strip_prefix("$<")?.split_once(':')?;
    let answer = match question {
        "CONFIG" => build_type,
        "LINK_LANGUAGE" => "CXX",
        _ => return None,
    };
    let mut choices = choices.split(',');
    Some(choices.any(|choice| choice.eq_ignore_ascii_case(answer)))
}

#[cfg(test)]
mod tests {
    use super::LinkItem::*;
    use super::*;

    #[test]
    fn known_expressions_are_evaluated_and_others_refused() {
        for (entry, item) in [
            ("m", Some(Public("m"))),
            ("$<LINK_ONLY:FFI::ffi>", Some(LinkOnly("FFI::ffi"))),
            ("$<$<CONFIG:Debug>:zd>", Some(Unused)),
            (
                "$<LINK_ONLY:$<$<NOT:$<CONFIG:DEBUG>>:z>>",
                Some(LinkOnly("z")),
            ),
            ("$<$<LINK_LANGUAGE:C,CXX>:m>", Some(Public("m"))),
            ("$<TARGET_PROPERTY:a,b>", None),
            ("$<LINK_ONLY:m", None),
            ("m>", None),
            ("a$<1:b>", None),
        ] {
            assert_eq!(evaluate(entry, "Release"), item, "{entry}");
        }
    }
}
