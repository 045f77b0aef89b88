//! Chooses which of the texts for a setting counts. It reads neither files nor variables.

use super::Setting;
use super::credentials::AUTHORIZATION;
use super::given::{Given, Level};
use crate::Error;

/// What every level says.
pub(super) struct Levels {
    /// The highest level comes first.
    given: Vec<Given>,
    /// The addresses that an outer build's headers are for. With none, they are for any.
    pub outer_addresses: Vec<String>,
}

impl Levels {
    pub fn new(mut given: Vec<Given>) -> Self {
        given.sort_by_key(|given| given.level);
        Self {
            given,
            outer_addresses: Vec::new(),
        }
    }

    /// Every text for a setting, from the highest level down.
    pub fn all(&self, setting: Setting) -> impl Iterator<Item = &Given> {
        self.given
            .iter()
            .filter(move |given| given.setting == setting)
    }

    /// The text that counts, which may be `off`.
    pub fn chosen(&self, setting: Setting) -> Option<&Given> {
        let given = self.all(setting).next()?;
        if self.is_for_other_server(given) || self.has_higher_token(given) {
            return None;
        }
        Some(given)
    }

    /// The same, unless it is `off`.
    pub fn active(&self, setting: Setting) -> Option<&Given> {
        self.chosen(setting).filter(|given| !given.is_off())
    }

    pub fn value<T>(
        &self,
        setting: Setting,
        parse: impl Fn(&Given) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.active(setting).map(parse).transpose()
    }

    pub fn is_on(&self, setting: Setting) -> Result<bool, Error> {
        Ok(self.value(setting, Given::switch)? == Some(true))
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
    pub fn is_for_other_server(&self, given: &Given) -> bool {
        let is_executor = given.setting == Setting::Executor;
        if !is_executor && !given.setting.is_credential() {
            return false;
        }
        let own = match given.level {
            Level::OuterBuild => self.outer_addresses.clone(),
            Level::Shim | Level::File => self.addresses_from(given.level),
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
            let given = self.all(setting).find(|given| given.level >= level);
            given.filter(|given| !given.is_off()).map(address_of)
        };
        let mut addresses = Vec::new();
        if let Some(remote) = address(Setting::Remote) {
            addresses.push(remote);
            addresses.extend(address(Setting::Executor));
        }
        addresses
    }

    /// A token file or a helper gives way to any token from a higher level.
    fn has_higher_token(&self, given: &Given) -> bool {
        if !matches!(
            given.setting,
            Setting::TokenFile | Setting::CredentialHelper
        ) {
            return false;
        }
        for setting in [
            Setting::Headers,
            Setting::TokenFile,
            Setting::CredentialHelper,
        ] {
            if let Some(other) = self.all(setting).next()
                && other.level < given.level
                && gives_token(other)
                && !self.is_for_other_server(other)
            {
                return true;
            }
        }
        false
    }
}

fn gives_token(given: &Given) -> bool {
    if given.setting != Setting::Headers {
        return !given.is_off();
    }
    let headers = given.headers().unwrap_or_default();
    headers
        .iter()
        .any(|(name, _)| name.eq_ignore_ascii_case(AUTHORIZATION))
}

fn address_of(given: &Given) -> String {
    given.text().trim_end_matches('/').to_owned()
}
