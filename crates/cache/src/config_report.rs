//! Says what each setting is and where it came from, without a token.

use std::path::PathBuf;

use crate::config::{Configuration, Level, Levels, RawValue, Remote, Setting};
use crate::error::Error;
use crate::storage::LocalStorage;

/// One setting, to show to its user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SettingReport {
    /// Which it is.
    pub setting: Setting,
    /// Its value, as a flag would take that. Headers are only counted.
    pub value: String,
    /// Where that came from.
    pub level: Level,
    /// The file and the line, if it is written in one.
    pub place: Option<(PathBuf, u32)>,
    /// Why the value is not used, if it is not.
    pub unused_because: Option<&'static str>,
}

impl Configuration {
    /// Every setting, with its value and where that came from.
    pub fn report(&self) -> Result<Vec<SettingReport>, Error> {
        let mut reports = Vec::new();
        for &setting in Setting::ALL {
            match self.levels.all(setting).next() {
                Some(raw) => reports.push(of_raw(raw, &self.levels)?),
                None => reports.push(of_unset(setting, &self.levels)?),
            }
        }
        Ok(reports)
    }
}

fn of_raw(raw: &RawValue, levels: &Levels) -> Result<SettingReport, Error> {
    raw.check()?;
    let mut unused_because = None;
    if levels.is_for_other_server(raw) {
        unused_because = Some("it is for another server");
    } else if levels.chosen(raw.setting).is_none() {
        unused_because = Some("a higher level gives a token");
    }
    Ok(SettingReport {
        setting: raw.setting,
        value: shown_value(raw)?,
        level: raw.level,
        place: raw.place.clone(),
        unused_because,
    })
}

fn shown_value(raw: &RawValue) -> Result<String, Error> {
    if raw.is_off() {
        return Ok("off".into());
    }
    match raw.setting {
        // Even what seems to be a name may be the start of a token with `=` in it.
        Setting::Headers => Ok(format!("({} hidden)", raw.headers()?.len())),
        Setting::Pure => Ok(raw.names().join(",")),
        Setting::Rebuild | Setting::VerifyCache | Setting::ReadOnly => Ok("on".into()),
        _ => {
            let value = raw.portable_value()?;
            Ok(value.to_string_lossy().trim().replace('\n', ","))
        }
    }
}

fn of_unset(setting: Setting, levels: &Levels) -> Result<SettingReport, Error> {
    let remote = Remote::new("");
    let mut level = Level::Default;
    let value = match setting {
        Setting::CacheSize => {
            let mut limit = LocalStorage::DEFAULT_LIMIT;
            if let Some(path) = levels.value(Setting::Cache, RawValue::path)? {
                limit = LocalStorage::new(&path, None).limit()?;
            }
            if limit != LocalStorage::DEFAULT_LIMIT {
                level = Level::Cache;
            }
            size_text(limit)
        }
        Setting::Timeout => remote.timeout.as_secs().to_string(),
        Setting::Jobs => remote.jobs.to_string(),
        Setting::Tools => "sent".into(),
        _ => "off".into(),
    };
    Ok(SettingReport {
        setting,
        value,
        level,
        place: None,
        unused_because: None,
    })
}

fn size_text(bytes: u64) -> String {
    let bytes = bytes as f64;
    if bytes >= 1e9 {
        format!("{}G", bytes / 1e9)
    } else {
        format!("{}M", bytes / 1e6)
    }
}
