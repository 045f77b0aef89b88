//! The user's configuration file: where it is, and what its TOML says.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use llvm_components_support::{TextFault, closest, is_off_word, line_at, read_text};
use toml::de::{DeTable, DeValue};

use super::Setting;
use super::values::{Level, RawValue};
use crate::error::Error;

pub(super) const FILE_VARIABLE: &str = "LLVM_COMPONENTS_CONFIG";
pub(super) const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
pub(super) const FOLDER_VARIABLE: &str = if cfg!(windows) {
    "APPDATA"
} else {
    "XDG_CONFIG_HOME"
};

const MAX_SIZE: u64 = 1 << 20;

/// Gives the value of a variable.
pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// A relative path would lead into whatever checkout is being built, so it counts as none.
pub(super) fn folder_in(name: &str, variable: Variables) -> Option<PathBuf> {
    let folder = PathBuf::from(variable(name)?);
    if folder.is_relative() {
        return None;
    }
    Some(folder)
}

/// The file to read. The usual one need not exist.
pub(super) fn locate(variable: Variables) -> Result<Option<PathBuf>, Error> {
    let named = PathBuf::from(variable(FILE_VARIABLE).unwrap_or_default());
    if named.as_os_str().is_empty() {
        let in_home = folder_in(HOME_VARIABLE, variable).map(|home| home.join(".config"));
        let folder = folder_in(FOLDER_VARIABLE, variable).or(in_home);
        return Ok(folder.map(|folder| folder.join("llvm-components").join("config.toml")));
    }
    if is_off_word(&named) {
        return Ok(None);
    }
    let shown = named.display();
    if named.is_relative() {
        let problem = format!("{FILE_VARIABLE} is `{shown}`; give the absolute path, or `off`");
        return Err(Error::setting(problem));
    }
    if !named.exists() {
        let problem =
            format!("{FILE_VARIABLE} is {shown}, which does not exist; name a file, or give `off`");
        return Err(Error::setting(problem));
    }
    Ok(Some(named))
}

/// The text of a small file that a person has saved.
pub(super) fn text_of(path: &Path) -> Result<String, Error> {
    read_text(path, MAX_SIZE).map_err(|fault| match fault {
        TextFault::Unreadable(cause) => Error::io("read", path, cause),
        TextFault::TooLarge => Error::setting(format!(
            "{} is larger than 1 MiB; name the right file",
            path.display()
        )),
        TextFault::NotUtf8 { line } => Error::at(path, line, "this is not UTF-8; save it as that"),
    })
}

/// No message repeats a line, which may hold a token.
pub(super) fn parse(
    text: &str,
    path: &Path,
    level: Level,
    home: Option<&Path>,
) -> Result<Vec<RawValue>, Error> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = error.span().unwrap_or_default().start;
        let problem = format!(
            "{}; write each setting once, as in cache-size = \"20G\"",
            error.message()
        );
        Error::at(path, line_at(text.as_bytes(), offset), problem)
    })?;
    let mut all = Vec::new();
    for (key, value) in table.get_ref() {
        let line = line_at(text.as_bytes(), key.span().start);
        let mut raw = RawValue {
            setting: setting_named(key.get_ref(), path, line)?,
            value: OsString::new(),
            level,
            place: Some((path.to_owned(), line)),
        };
        if raw.setting.is_for_one_build() {
            let setting = raw.setting;
            return Err(raw.error(format!("is for one build; remove it, and use {setting}")));
        }
        raw.value = lines_of(value.get_ref(), &raw)?.join("\n").into();
        if raw.text().is_empty() {
            continue;
        }
        if raw.is_path() {
            raw.value = whole_path(&raw, path, home)?.into();
        }
        raw.check()?;
        all.push(raw);
    }
    Ok(all)
}

fn setting_named(key: &str, path: &Path, line: u32) -> Result<Setting, Error> {
    if let Some(&setting) = Setting::ALL.iter().find(|setting| setting.key() == key) {
        return Ok(setting);
    }
    // People also write a variable's name or a flag.
    let plain = key.trim_start_matches("LLVM_COMPONENTS_").replace('_', "-");
    let keys = Setting::ALL.iter().map(|setting| setting.key());
    let advice = match closest(plain.trim_start_matches('-'), keys) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "the keys are named as the caching flags of `llvm-components build --help`".into(),
    };
    let problem = format!("there is no setting `{key}`; {advice}");
    Err(Error::at(path, line, problem))
}

/// The value as a variable would have it.
fn lines_of(value: &DeValue, raw: &RawValue) -> Result<Vec<String>, Error> {
    let takes_pairs = matches!(raw.setting, Setting::Headers | Setting::Platform);
    let mut lines = Vec::new();
    match value {
        DeValue::Array(items) if raw.setting.is_list() => {
            for item in items {
                lines.push(scalar_text(item.get_ref(), raw)?);
            }
        }
        DeValue::Table(pairs) if takes_pairs => {
            for (name, value) in pairs {
                let value = scalar_text(value.get_ref(), raw)?;
                lines.push(format!("{}={value}", name.get_ref()));
            }
        }
        _ => lines.push(scalar_text(value, raw)?),
    }
    Ok(lines)
}

fn scalar_text(value: &DeValue, raw: &RawValue) -> Result<String, Error> {
    let key = raw.setting.key();
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        DeValue::Boolean(true) => Ok("true".into()),
        DeValue::Boolean(false) => Ok("off".into()),
        DeValue::Table(_) => Err(raw.error(format!(
            "is a table, and this file has no sections; write {key} = \"VALUE\""
        ))),
        DeValue::Array(_) | DeValue::Datetime(_) => {
            Err(raw.error(format!("cannot take that; write {key} = \"VALUE\"")))
        }
    }
}

/// A relative path starts at the file, and never in the working folder.
fn whole_path(raw: &RawValue, file: &Path, home: Option<&Path>) -> Result<PathBuf, Error> {
    let text = raw.text();
    let path = Path::new(&text);
    if let Some(home) = home
        && let Ok(below) = path.strip_prefix("~")
    {
        return Ok(home.join(below));
    }
    if path.is_absolute() {
        return Ok(path.to_owned());
    }
    // Nothing expands these, and the file's own folder is never a checkout.
    if text.starts_with(['~', '$', '%']) || raw.setting == Setting::BaseDir {
        return Err(raw.error(format!("is `{text}`; give the absolute path")));
    }
    Ok(file.with_file_name("").join(path))
}
