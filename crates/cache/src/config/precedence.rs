//! Chooses which of the texts for a setting counts. It reads neither files nor variables.

use super::Setting;
use super::token::AUTHORIZATION;
use super::values::{Level, RawValue};
use crate::error::Error;

/// What every level says.
pub(crate) struct Levels {
    /// The highest level comes first.
    raw: Vec<RawValue>,
    /// The addresses that an outer build's headers are for. With none, they are for any.
    pub outer_addresses: Vec<String>,
}

impl Levels {
    pub fn new(mut raw: Vec<RawValue>) -> Self {
        raw.sort_by_key(|raw| raw.level);
        Self {
            raw,
            outer_addresses: Vec::new(),
        }
    }

    /// Every text for a setting, from the highest level down.
    pub fn all(&self, setting: Setting) -> impl Iterator<Item = &RawValue> {
        self.raw.iter().filter(move |raw| raw.setting == setting)
    }

    /// The text that counts, which may be `off`.
    pub fn chosen(&self, setting: Setting) -> Option<&RawValue> {
        let raw = self.all(setting).next()?;
        if self.is_for_other_server(raw) || self.has_higher_token(raw) {
            return None;
        }
        Some(raw)
    }

    /// The same, unless it is `off`.
    pub fn active(&self, setting: Setting) -> Option<&RawValue> {
        self.chosen(setting).filter(|raw| !raw.is_off())
    }

    pub fn value<T>(
        &self,
        setting: Setting,
        parse: impl Fn(&RawValue) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.active(setting).map(parse).transpose()
    }

    pub fn names(&self, setting: Setting) -> Vec<String> {
        self.active(setting).map_or_else(Vec::new, RawValue::names)
    }

    pub fn is_on(&self, setting: Setting) -> Result<bool, Error> {
        Ok(self.value(setting, RawValue::switch)?.is_some())
    }

    /// Those of the server and of its workers, which both get the headers.
    pub fn addresses(&self) -> Vec<String> {
        let mut addresses = Vec::new();
        if let Some(remote) = self.active(Setting::Remote) {
            addresses.push(address_of(remote));
            addresses.extend(self.active(Setting::Executor).map(address_of));
        }
        addresses
    }

    /// A token or a workers' address that is written down belongs to the server named beside it.
    /// It does not follow when a higher level names another.
    pub fn is_for_other_server(&self, raw: &RawValue) -> bool {
        let is_executor = raw.setting == Setting::Executor;
        if !is_executor && !raw.setting.is_credential() {
            return false;
        }
        let own = match raw.level {
            Level::OuterBuild => self.outer_addresses.clone(),
            Level::Shim | Level::File => self.addresses_from(raw.level),
            _ => return false,
        };
        if own.is_empty() {
            return false;
        }
        if is_executor {
            let remote = self.active(Setting::Remote).map(address_of);
            return remote.is_some_and(|address| !own.contains(&address));
        }
        let used = self.addresses();
        used.iter().any(|address| !own.contains(address))
    }

    /// The addresses that would count without the levels above this one.
    fn addresses_from(&self, level: Level) -> Vec<String> {
        let address = |setting| {
            let raw = self.all(setting).find(|raw| raw.level >= level);
            raw.filter(|raw| !raw.is_off()).map(address_of)
        };
        let mut addresses = Vec::new();
        if let Some(remote) = address(Setting::Remote) {
            addresses.push(remote);
            addresses.extend(address(Setting::Executor));
        }
        addresses
    }

    /// A token file or a helper gives way to any token from a higher level.
    fn has_higher_token(&self, raw: &RawValue) -> bool {
        if !matches!(raw.setting, Setting::TokenFile | Setting::CredentialHelper) {
            return false;
        }
        for &setting in Setting::ALL {
            if setting.is_credential()
                && let Some(other) = self.all(setting).next()
                && other.level < raw.level
                && gives_token(other)
                && !self.is_for_other_server(other)
            {
                return true;
            }
        }
        false
    }
}

fn gives_token(raw: &RawValue) -> bool {
    if raw.setting != Setting::Headers {
        return !raw.is_off();
    }
    let headers = raw.headers().unwrap_or_default();
    headers
        .iter()
        .any(|(name, _)| name.eq_ignore_ascii_case(AUTHORIZATION))
}

fn address_of(raw: &RawValue) -> String {
    raw.text().trim_end_matches('/').to_owned()
}
