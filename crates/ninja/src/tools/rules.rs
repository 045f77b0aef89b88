//! `rules`, which prints the names of the rules, and with `-d` their descriptions.

use super::context::Context;
use crate::Result;

pub(super) fn rules(context: &mut Context) -> Result<()> {
    let parsed = context.read_graph()?.parsed;
    let describes = context.has_flag('d');
    for name in parsed.top_rules() {
        match parsed.description_of_rule(name)? {
            Some(description) if describes => writeln!(context, "{name}: {description}")?,
            _ => writeln!(context, "{name}")?,
        }
    }
    Ok(())
}
