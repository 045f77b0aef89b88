//! What a server says that it can do.

use bazel_remote_apis::build::bazel::semver::SemVer;

use super::connection::{Connection, Route};
use crate::api::{self, capabilities_client::CapabilitiesClient};
use crate::error::{Error, ErrorKind, Result};

pub(crate) const SHA_256: i32 = api::digest_function::Value::Sha256 as i32;
pub(crate) const ZSTD: i32 = api::compressor::Value::Zstd as i32;

/// A larger batch would save few calls, and make each slow on a poor line.
const MAX_BATCH: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Capabilities {
    pub can_store: bool,
    pub can_execute: bool,
    /// Whether it is of version 2.1 or later.
    has_output_paths: bool,
    /// The most bytes in one batch.
    pub batch_size: u64,
    pub max_blob_size: u64,
    /// Whether it takes zstd in streams, and may answer a batch with it.
    pub compresses: bool,
    pub takes_compressed_batches: bool,
}

pub(crate) async fn ask_capabilities(connection: &Connection) -> Result<api::ServerCapabilities> {
    let message = api::GetCapabilitiesRequest {
        instance_name: connection.instance(),
    };
    let send = |channel, request| async move {
        CapabilitiesClient::new(channel)
            .get_capabilities(request)
            .await
    };
    connection.call(Route::Calls, 0, message, send).await
}

impl Capabilities {
    pub fn new(answer: api::ServerCapabilities) -> Result<Self> {
        let refused = |problem: &str| Error::new(ErrorKind::Refused, problem);
        let version = |version: &SemVer| (version.major, version.minor);
        let oldest = answer.deprecated_api_version.as_ref();
        let oldest = oldest.or(answer.low_api_version.as_ref());
        let (lowest_major, _) = oldest.map_or((2, 0), version);
        let highest = answer.high_api_version.as_ref().map_or((2, 0), version);
        if lowest_major > 2 || highest < (2, 0) {
            return Err(refused("it does not serve version 2 of the API"));
        }
        let cache = answer.cache_capabilities;
        let cache = cache.ok_or_else(|| refused("it has no cache"))?;
        if !cache.digest_functions.contains(&SHA_256) {
            return Err(refused("it does not take SHA-256"));
        }
        let execution = answer.execution_capabilities.unwrap_or_default();
        let executes_by_sha_256 = if execution.digest_functions.is_empty() {
            execution.digest_function == SHA_256
        } else {
            execution.digest_functions.contains(&SHA_256)
        };
        let updates = cache.action_cache_update_capabilities;
        Ok(Self {
            can_store: updates.is_some_and(|updates| updates.update_enabled),
            can_execute: execution.exec_enabled && executes_by_sha_256,
            has_output_paths: highest >= (2, 1),
            batch_size: limit(cache.max_batch_total_size_bytes).min(MAX_BATCH),
            max_blob_size: limit(cache.max_cas_blob_size_bytes),
            compresses: cache.supported_compressors.contains(&ZSTD),
            takes_compressed_batches: cache.supported_batch_update_compressors.contains(&ZSTD),
        })
    }

    /// Lists a command's outputs in the field that this server reads.
    #[allow(deprecated)]
    pub fn name_outputs(&self, command: &mut api::Command, mut paths: Vec<String>) {
        paths.sort();
        paths.dedup();
        if self.has_output_paths {
            command.output_paths = paths;
        } else {
            command.output_files = paths;
        }
    }
}

/// Zero means that there is none.
fn limit(stated: i64) -> u64 {
    if stated > 0 { stated as u64 } else { u64::MAX }
}
