//! The headers that carry a token. They are fetched when first needed, and again when refused.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::Remote;
use crate::background::on_disk;

/// The names and values from one fetch.
pub(super) type Headers = Arc<Vec<(String, String)>>;

/// Those of one server. Its cache and its workers share them, so a credential helper runs once.
pub(super) struct Credentials {
    settings: Arc<Remote>,
    latest: Mutex<Option<Result<Headers, String>>>,
}

impl Credentials {
    pub fn new(url: &str, settings: &Remote) -> Arc<Self> {
        // A credential helper gives the token for the URL that it is asked about.
        let mut settings = settings.clone();
        settings.url = url.to_owned();
        Arc::new(Self {
            settings: Arc::new(settings),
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
        let settings = self.settings.clone();
        let result = match on_disk(move || settings.current_headers()).await {
            Ok(headers) => Ok(Arc::new(headers)),
            Err(error) => Err(error.to_string()),
        };
        latest.insert(result).clone()
    }
}
