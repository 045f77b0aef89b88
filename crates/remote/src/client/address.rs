//! Where a server is and how to speak to it. Nothing here uses the network.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Uri};

use super::socket::Target;
use crate::error::{Error, ErrorKind, Result};

/// The most letters of a server's own words that a message repeats.
const MAX_MESSAGE: usize = 400;

/// By default a gRPC server drops a client that pings more often than every five minutes.
const PING_INTERVAL: Duration = Duration::from_secs(330);
const PING_TIMEOUT: Duration = Duration::from_secs(30);

/// What a user says about a server. It has no `Debug`, since headers hold tokens.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// `grpc://HOST:PORT`, `grpcs://HOST:PORT` for TLS, or `unix:///PATH` for a socket.
    pub url: String,
    /// Which of the server's instances to use.
    pub instance: String,
    /// The names and values of the headers that every call gets.
    pub headers: Vec<(String, String)>,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub authorities: Option<PathBuf>,
    /// The PEM files of a client's certificate and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    /// How long a small call may take. One that carries much data gets longer.
    pub timeout: Duration,
}

/// Options that have been checked, with their files read.
#[derive(Clone)]
pub struct Address {
    pub(crate) endpoint: Endpoint,
    pub(crate) target: Target,
    pub(crate) instance: String,
    pub(crate) headers: MetadataMap,
    pub(crate) timeout: Duration,
    /// It is applied only on connecting, since reading the system's authorities takes a while.
    pub(crate) tls: Option<ClientTlsConfig>,
    secrets: Vec<String>,
}

impl Options {
    /// Those for a server that needs no more than its URL.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            instance: String::new(),
            headers: Vec::new(),
            authorities: None,
            identity: None,
            timeout: Duration::from_secs(4),
        }
    }
}

fn invalid(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Options, problem)
}

impl Address {
    /// Checks the options.
    pub fn new(options: Options) -> Result<Self> {
        let (uri, target) = parse_url(&options.url)?;
        let mut tls = None;
        if uri.scheme_str() == Some("https") {
            tls = Some(tls_for(&options)?);
        } else if options.authorities.is_some() || options.identity.is_some() {
            return Err(invalid(
                "certificates need TLS; start the URL with grpcs://",
            ));
        }
        let endpoint = Endpoint::from(uri)
            .initial_stream_window_size(4 << 20)
            .initial_connection_window_size(16 << 20)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT);
        let mut address = Self {
            endpoint,
            target,
            instance: options.instance,
            headers: MetadataMap::new(),
            timeout: options.timeout,
            tls,
            secrets: Vec::new(),
        };
        address.set_headers(&options.headers)?;
        Ok(address)
    }

    /// Replaces the headers. The values of the earlier ones stay secret.
    pub fn set_headers(&mut self, headers: &[(String, String)]) -> Result<()> {
        self.headers.clear();
        for (number, (name, value)) in (1..).zip(headers) {
            self.add_header(name, value).ok_or_else(|| {
                invalid(format!(
                    "header {number} has a letter that HTTP does not allow there"
                ))
            })?;
        }
        Ok(())
    }

    fn add_header(&mut self, name: &str, value: &str) -> Option<()> {
        let key = AsciiMetadataKey::from_bytes(name.to_ascii_lowercase().as_bytes()).ok()?;
        let mut secret = AsciiMetadataValue::try_from(value).ok()?;
        secret.set_sensitive(true);
        self.headers.append(key, secret);
        // A server may repeat only the token of `Bearer TOKEN`.
        for word in value.split_whitespace() {
            if !self.secrets.iter().any(|secret| secret == word) {
                self.secrets.push(word.to_owned());
            }
        }
        self.secrets
            .sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Some(())
    }

    /// The text without any part of a header's value.
    pub fn without_secrets(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in &self.secrets {
            text = text.replace(secret, "***");
        }
        text
    }

    /// An error that is safe to show, though the server has written a part of it.
    pub(crate) fn for_showing(&self, mut error: Error) -> Error {
        let text = self.without_secrets(&error.message);
        let text = text.replace(char::is_control, " ");
        error.message = text.chars().take(MAX_MESSAGE).collect();
        error
    }
}

fn parse_url(url: &str) -> Result<(Uri, Target)> {
    let Some(path) = url.trim().strip_prefix("unix:") else {
        return Ok((uri_of(url)?, Target::Host));
    };
    // Bazel and BuildBox take both `unix:/path` and `unix:///path`.
    let path = path.strip_prefix("//").unwrap_or(path);
    if !path.starts_with('/') {
        return Err(invalid(
            "the path of a socket must be absolute, as in unix:///run/cache.sock",
        ));
    }
    if cfg!(not(unix)) {
        return Err(invalid(
            "this system has no unix:// addresses; use grpc://HOST:PORT",
        ));
    }
    let uri = Uri::from_static("http://localhost/");
    Ok((uri, Target::Socket(path.into())))
}

/// No message repeats the URL, which may have a password in it.
fn uri_of(url: &str) -> Result<Uri> {
    let malformed =
        || invalid("the server's URL must be grpc://HOST:PORT, grpcs://HOST:PORT or unix:///PATH");
    let (scheme, authority) = url.trim().split_once("://").ok_or_else(malformed)?;
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "grpc" => "http",
        "grpcs" => "https",
        _ => return Err(malformed()),
    };
    if authority.contains('@') {
        return Err(invalid(
            "the server's URL has a user in it; pass a token as a header",
        ));
    }
    let authority = authority.trim_end_matches('/');
    let uri = Uri::builder().scheme(scheme).authority(authority);
    let uri = uri.path_and_query("/").build().map_err(|_| malformed())?;
    let host = uri.host().unwrap_or_default();
    if host.is_empty() || (authority.len() > host.len() && uri.port().is_none()) {
        return Err(malformed());
    }
    Ok(uri)
}

fn tls_for(options: &Options) -> Result<ClientTlsConfig> {
    let mut tls = ClientTlsConfig::new();
    tls = match &options.authorities {
        Some(file) => tls.ca_certificate(Certificate::from_pem(read_pem(file, "CERTIFICATE")?)),
        None => tls.with_native_roots(),
    };
    if let Some((certificate, key)) = &options.identity {
        let certificate = read_pem(certificate, "CERTIFICATE")?;
        let key = read_pem(key, "PRIVATE KEY")?;
        tls = tls.identity(Identity::from_pem(certificate, key));
    }
    Ok(tls)
}

/// The text of a PEM file that has a section of this kind.
fn read_pem(file: &Path, kind: &str) -> Result<String> {
    let shown = file.display();
    let text = fs::read_to_string(file);
    let text = text.map_err(|cause| invalid(format!("cannot read {shown}: {cause}")))?;
    if !text.contains(&format!("{kind}-----")) {
        let kind = kind.to_lowercase();
        return Err(invalid(format!(
            "{shown} has no {kind}; name a file in PEM format"
        )));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
