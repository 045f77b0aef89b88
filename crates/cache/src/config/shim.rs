//! The settings in a Ninja shim. They are comments in the script, in the configuration file's
//! syntax, and the script names itself in a variable, which nested builds inherit.

use std::ffi::OsString;
use std::path::Path;

use super::values::{Level, RawValue};
use super::{Setting, file};
use crate::error::Error;

/// The variable that names the shim whose settings count.
pub const SHIM_VARIABLE: &str = "LLVM_COMPONENTS_SHIM";

const PREFIX: &str = "#: ";

/// The lines of a shell script that give these flags to the build that it starts.
pub fn shim_lines(flag: impl Fn(Setting) -> Option<OsString>) -> Result<String, Error> {
    let mut lines = String::new();
    for raw in RawValue::all(Level::Flag, flag) {
        check_can_be_recorded(&raw)?;
        let Ok(text) = raw.portable_value()?.into_string() else {
            return Err(raw.error("is not UTF-8; choose another name"));
        };
        // A JSON string is a TOML string too, and has no line break.
        let quoted = serde_json::Value::from(text);
        lines += &format!("{PREFIX}{} = {quoted}\n", raw.setting.key());
    }
    if !lines.is_empty() {
        lines += &format!("export {SHIM_VARIABLE}=\"$0\"\n");
    }
    Ok(lines)
}

fn check_can_be_recorded(raw: &RawValue) -> Result<(), Error> {
    let flag = raw.setting.flag();
    if raw.setting == Setting::Headers && !raw.is_off() {
        return Err(Error::setting(format!(
            "a shim does not record {flag}, since other users can read it; give {} or {}",
            Setting::TokenFile.flag(),
            Setting::CredentialHelper.flag()
        )));
    }
    if raw.setting.is_for_one_build() {
        return Err(Error::setting(format!(
            "a shim does not record {flag}; set {}=1 for one build",
            raw.setting.variable()
        )));
    }
    raw.check()
}

pub(super) fn read(path: &Path, home: Option<&Path>) -> Result<Vec<RawValue>, Error> {
    let mut toml = String::new();
    // Every line stays in its place, for the sake of errors.
    for line in file::text_of(path)?.lines() {
        toml += line.strip_prefix(PREFIX).unwrap_or_default();
        toml += "\n";
    }
    file::parse(&toml, path, Level::Shim, home)
}
