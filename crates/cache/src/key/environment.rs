//! What a key takes from the variables and from the machine.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::LazyLock;

use llvm_components_pipeline::{Action, describes_session};

/// These decide in which language a program prints, and how a utility sorts and matches.
pub(crate) const LANGUAGE_VARIABLES: [&str; 7] = [
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LC_NUMERIC",
];

/// Whether a variable differs between users, and counts only where it is an extra input.
pub(crate) fn is_personal(name: &str) -> bool {
    name == "HOME" || describes_session(name)
}

/// All of the variables that an action inherits but the personal ones.
pub(super) fn inherited_by(action: &Action) -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::new();
    if action.inherits_environment {
        variables.extend(std::env::vars_os());
    }
    variables.retain(|name: &OsString, _| !is_personal(&name.to_string_lossy()));
    variables
}

pub(super) fn as_text(variables: &BTreeMap<OsString, OsString>) -> Vec<u8> {
    let mut text = Vec::new();
    for (name, value) in variables {
        text.extend(name.as_encoded_bytes());
        text.push(b'=');
        text.extend(value.as_encoded_bytes());
        text.push(0);
    }
    text
}

/// What Linux says of the first processor's model and features.
pub(crate) fn processor() -> &'static str {
    static DESCRIPTION: LazyLock<String> = LazyLock::new(|| {
        let fields = [
            "vendor_id",
            "cpu family",
            "model",
            "flags",
            "Features",
            "CPU ",
        ];
        let text = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let lines = text.lines().take_while(|line| !line.is_empty());
        lines
            .filter(|line| fields.iter().any(|field| line.starts_with(field)))
            .collect()
    });
    &DESCRIPTION
}
