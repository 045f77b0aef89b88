//! What is stored under a command's key: the input digests of its earlier runs, as in ccache.

use llvm_components_pipeline::{Reuse, Uncacheable};
use serde::{Deserialize, Serialize};

use crate::checksum::{with_checksum, without_checksum};
use crate::key::{InputDigest, Key};

/// A lookup tries each in turn. Runs with the same dependencies share one, whatever their content.
const MAX_DIGESTS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// The latest comes first.
    pub digests: Vec<InputDigest>,
    /// Why the latest run could not be cached.
    pub uncacheable: Option<String>,
}

/// What one run adds to its command's manifest.
pub(crate) struct ManifestUpdate {
    pub command: Key,
    pub run: Result<InputDigest, Uncacheable>,
    /// Whether the manifest is to forget all earlier runs.
    replaces_all: bool,
}

impl ManifestUpdate {
    pub fn new(command: Key, run: Result<InputDigest, Uncacheable>, reuse: Reuse) -> Self {
        Self {
            command,
            run,
            // An earlier run that was seen to depend on less would still give its hits.
            replaces_all: reuse == Reuse::Rebuild,
        }
    }
}

impl Manifest {
    /// `None` if it is damaged.
    pub fn decode(command: Key, bytes: &[u8]) -> Option<Self> {
        let mut manifest: Self = postcard::from_bytes(&without_checksum(command, bytes)?).ok()?;
        manifest.digests.truncate(MAX_DIGESTS);
        Some(manifest)
    }

    /// The bytes of this manifest after an update. `None` if that changes nothing.
    pub fn encode_with(mut self, update: &ManifestUpdate) -> Option<Vec<u8>> {
        if update.replaces_all {
            self = Self::default();
        }
        match &update.run {
            Ok(digest) => {
                if self.uncacheable.is_none() && self.digests.first() == Some(digest) {
                    return None;
                }
                self.uncacheable = None;
                self.digests
                    .retain(|other| !other.has_same_dependencies(digest));
                self.digests.insert(0, digest.clone());
                self.digests.truncate(MAX_DIGESTS);
            }
            Err(why) if self.uncacheable.as_ref() == Some(&why.reason) => return None,
            Err(why) => self.uncacheable = Some(why.reason.clone()),
        }
        let content = postcard::to_allocvec(&self).ok()?;
        Some(with_checksum(update.command, &[&content]))
    }
}
