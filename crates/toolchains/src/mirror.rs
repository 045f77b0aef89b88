//! Sends to a mirror the requests that rattler makes for conda-forge.
//!
//! rattler stores and shows the URLs that it knows, and a mirror's may hold a password or a token.
//! An index may also name other servers, which must not get those.

use http::Extensions;
use reqwest::header::HeaderMap;
use reqwest::{Client, Request, Response, Url};
use reqwest_middleware::{Middleware, Next};

pub(crate) struct Mirror {
    /// conda-forge's own address. Both of these end in a slash.
    original: Url,
    url: Url,
    credentials: HeaderMap,
}

impl Mirror {
    pub fn new(original: Url, mut url: Url, client: &Client) -> reqwest::Result<Self> {
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        // reqwest moves a user and a password from the URL into a header. This request is not sent.
        let request = client.get(url).build()?;
        Ok(Self {
            original,
            url: request.url().clone(),
            credentials: request.headers().clone(),
        })
    }

    /// A file name that tells it from other mirrors.
    pub fn digest(&self) -> String {
        let hash =
            rattler_digest::compute_bytes_digest::<rattler_digest::Sha256>(self.url.as_str());
        hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

#[async_trait::async_trait]
impl Middleware for Mirror {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        if let Some(rest) = request.url().as_str().strip_prefix(self.original.as_str())
            && let Ok(url) = self.url.join(rest)
        {
            *request.url_mut() = url;
        }
        if request.url().origin() == self.url.origin() {
            request.headers_mut().extend(self.credentials.clone());
        }
        next.run(request, extensions).await
    }
}
