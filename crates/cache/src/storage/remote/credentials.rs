//! The headers that carry a token. They are fetched when first needed, and again when refused.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::background::blocking;
use crate::config::Remote;

/// The names and values from one fetch.
pub(super) type Headers = Arc<Vec<(String, String)>>;

/// Those of one server. Its cache and its workers share them, so a credential helper runs once.
pub(crate) struct Credentials {
    /// A credential helper gives the token for the URL that it is asked about.
    pub url: String,
    settings: Remote,
    latest: Mutex<Option<Result<Headers, String>>>,
}

impl Credentials {
    pub fn new(url: &str, settings: &Remote) -> Arc<Self> {
        Arc::new(Self {
            url: url.to_owned(),
            settings: settings.clone(),
            latest: Mutex::default(),
        })
    }

    /// The latest headers. If a server has `refused` just those, they are fetched again.
    pub async fn headers(&self, refused: Option<&Headers>) -> Result<Headers, String> {
        let mut latest = self.latest.lock().await;
        match (&*latest, refused) {
            (Some(Ok(headers)), Some(refused)) if Arc::ptr_eq(headers, refused) => {}
            (Some(result), _) => return result.clone(),
            (None, _) => {}
        }
        let mut settings = self.settings.clone();
        settings.url = self.url.clone();
        let fetched = blocking(move || settings.current_headers()).await;
        let result = fetched.map(Arc::new).map_err(|error| error.to_string());
        latest.insert(result).clone()
    }
}
