//! conda-forge, or a mirror of it.

use std::time::Duration;

use llvm_components_resolver::toolchain::{CondaPackage, PLATFORM};
use llvm_components_support::real_path;
use rattler_conda_types::package::DistArchiveIdentifier;
use rattler_conda_types::{ChannelConfig, PackageRecord, RepoDataRecord, Subdir};
use rattler_networking::LazyClient;
use reqwest::Url;
use reqwest_middleware::ClientBuilder;

use crate::error::{Error, ErrorKind, Result};
use crate::mirror::Mirror;

/// How long a server may take to accept a connection, or to send more.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Channel {
    pub conda: rattler_conda_types::Channel,
    pub platform: Subdir,
    pub client: LazyClient,
    /// The name of the folder for a copy of its index.
    pub index_name: String,
    is_mirror: bool,
}

impl Channel {
    /// `mirror` is the URL or the folder of a copy of the channel.
    pub fn new(mirror: Option<&str>) -> Result<Self> {
        // ring has no post-quantum key exchange, which public packages with a hash do not need.
        // This fails only if the program has chosen a provider already.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let defaults = ChannelConfig::default_with_root_dir(".".into());
        let mut conda = rattler_conda_types::Channel::from_name("conda-forge", &defaults);
        let platform = PLATFORM.parse().map_err(|_| {
            let problem = format!("conda-forge has no packages for {}", *PLATFORM);
            Error::new(ErrorKind::NoSuchVersion, problem)
        })?;
        let builder = reqwest::Client::builder()
            .user_agent(concat!("llvm-components/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(PATIENCE)
            .read_timeout(PATIENCE);
        let client = builder.build().map_err(cannot_set_up)?;
        let mut routed = ClientBuilder::new(client.clone());
        let mut index_name = "conda-forge".to_owned();
        match mirror.map(parse_mirror).transpose()? {
            None => {}
            Some(url) if url.scheme() == "file" => {
                conda = rattler_conda_types::Channel::from_url(url);
            }
            Some(url) => {
                let original = Url::clone(conda.base_url.url());
                let mirror = Mirror::new(original, url, &client).map_err(cannot_set_up)?;
                index_name = mirror.digest();
                routed = routed.with(mirror);
            }
        }
        Ok(Self {
            conda,
            platform,
            client: routed.build().into(),
            index_name,
            is_mirror: mirror.is_some(),
        })
    }

    /// Its name for a message. A mirror's URL may hold a token, and so is never shown.
    pub fn name(&self) -> &'static str {
        if self.is_mirror {
            "the mirror"
        } else {
            "conda-forge"
        }
    }

    /// What to check if it cannot be reached.
    pub fn advice(&self) -> &'static str {
        if self.is_mirror {
            return "check the mirror, which must have conda-forge's folders, such as noarch";
        }
        "check the network and HTTPS_PROXY, or name a mirror with --mirror"
    }

    /// What rattler needs to install a pinned package. The index is not asked, since a package may
    /// leave that and still be there.
    pub fn record_of(&self, package: &CondaPackage) -> Result<RepoDataRecord> {
        let record = || {
            let (folder, file) = package.folder_and_file();
            let identifier = DistArchiveIdentifier::try_from_filename(file)?;
            let parts = &identifier.identifier;
            let version: rattler_conda_types::VersionWithSource = parts.version.parse().ok()?;
            let mut package_record = PackageRecord::new(
                parts.name.parse().ok()?,
                version,
                parts.build_string.parse().ok()?,
            );
            package_record.subdir = folder.to_owned();
            package_record.sha256 = Some(rattler_digest::parse_digest_from_hex::<
                rattler_digest::Sha256,
            >(&package.sha256)?);
            Some(RepoDataRecord {
                package_record,
                url: self.conda.base_url.url().join(&package.path).ok()?,
                identifier,
                channel: None,
            })
        };
        record().ok_or_else(|| {
            let problem = format!("{} is not the name of a package", package.path);
            Error::new(ErrorKind::Package, problem).advise("remove it from the pin, and pin again")
        })
    }

    /// The reverse. A package without a SHA-256 is refused.
    pub fn package_of(&self, record: &RepoDataRecord) -> Result<CondaPackage> {
        let path = format!(
            "{}/{}",
            record.package_record.subdir,
            record.identifier.to_file_name()
        );
        let Some(hash) = &record.package_record.sha256 else {
            let problem = format!("{} gives no SHA-256 for {path}", self.name());
            return Err(Error::new(ErrorKind::Package, problem)
                .advise("use a mirror whose index has those"));
        };
        let sha256 = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(CondaPackage { path, sha256 })
    }
}

fn cannot_set_up(cause: reqwest::Error) -> Error {
    let error = Error::of_rattler(ErrorKind::Channel, "cannot set up downloads", cause);
    error.advise("install the system's certificates (ca-certificates), or set SSL_CERT_FILE")
}

/// rattler would take any other text for the name of another channel.
fn parse_mirror(mirror: &str) -> Result<Url> {
    if let Ok(url) = Url::parse(mirror)
        && ["https", "http", "file"].contains(&url.scheme())
    {
        return Ok(url);
    }
    if let Ok(folder) = real_path(mirror)
        && let Ok(url) = Url::from_directory_path(folder)
    {
        return Ok(url);
    }
    let error = Error::new(
        ErrorKind::Channel,
        "the mirror is neither a folder nor a URL",
    );
    Err(error.advise("give the address that has conda-forge's folders, starting with https://"))
}
