//! Gets blobs from a server, and checks each against its digest.

use std::collections::HashMap;
use std::sync::Arc;

use bazel_remote_apis::google::bytestream::ReadRequest;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::batching::Batcher;
use super::blob::{Digest, on_bytes};
use super::capabilities::{Capabilities, SHA_256, ZSTD};
use super::connection::{Connection, MAX_MESSAGE, Route};
use crate::api;
use crate::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use crate::error::{Error, ErrorKind, Reply, Result};

/// The most bytes of one value, or of all the outputs of one job.
const MAX_SIZE: u64 = 512 << 20;

/// How many bytes may be in memory together. Something larger is there alone.
const MEMORY: u64 = 32 << 20;

/// What an answer may have for each blob besides its bytes, such as the text of an error.
const OVERHEAD: usize = 4 << 10;

const STREAMS_AT_ONCE: usize = 4;

pub(crate) struct Downloads {
    connection: Arc<Connection>,
    capabilities: Capabilities,
    batches: Arc<Batcher<Digest, WireBlob>>,
    streams: Semaphore,
    /// A permit stands for a byte.
    memory: Arc<Semaphore>,
}

/// The right to hold some downloaded bytes.
pub(crate) type MemoryPermit = Option<OwnedSemaphorePermit>;

/// A blob as it has travelled.
#[derive(Clone)]
struct WireBlob {
    data: Vec<u8>,
    compressor: i32,
}

impl Downloads {
    pub fn new(connection: Arc<Connection>, capabilities: Capabilities) -> Self {
        Self {
            connection,
            capabilities,
            batches: Batcher::new(capabilities.batch_size),
            streams: Semaphore::new(STREAMS_AT_ONCE),
            memory: Arc::new(Semaphore::new(MEMORY as usize)),
        }
    }

    /// Waits until that many more bytes may be held.
    pub async fn reserve_memory(&self, size: u64) -> Result<MemoryPermit> {
        if size > MAX_SIZE {
            let problem = format!("a result is larger than {} MiB", MAX_SIZE >> 20);
            return Err(Error::new(ErrorKind::Isolated, problem));
        }
        let bytes = size.min(MEMORY) as u32;
        Ok(self.memory.clone().acquire_many_owned(bytes).await.ok())
    }

    /// `inline` is what the server has sent of the blob already, which may be nothing.
    pub async fn download(self: &Arc<Self>, digest: Digest, inline: Vec<u8>) -> Result<Vec<u8>> {
        let blob = if !inline.is_empty() || digest.size == 0 {
            WireBlob {
                data: inline,
                compressor: 0,
            }
        } else if self.batches.takes(digest.size) {
            let downloads = self.clone();
            let send = move |digests| downloads.clone().read_batch(digests);
            self.batches
                .submit(digest.clone(), digest.size, send)
                .await?
        } else {
            let _turn = self.streams.acquire().await;
            let connection = &self.connection;
            let read = || connection.in_time(Route::Calls, digest.size, self.read_stream(&digest));
            connection.retrying(read).await??
        };
        on_bytes(digest.size, move || blob.unpack(&digest)).await
    }

    async fn read_batch(self: Arc<Self>, digests: Vec<Digest>) -> Result<Vec<Result<WireBlob>>> {
        let connection = &self.connection;
        let mut places: HashMap<&Digest, Vec<usize>> = HashMap::new();
        for (place, digest) in digests.iter().enumerate() {
            places.entry(digest).or_default().push(place);
        }
        let mut message = api::BatchReadBlobsRequest {
            instance_name: connection.instance(),
            digests: places.keys().map(|digest| digest.message()).collect(),
            acceptable_compressors: Vec::new(),
            digest_function: SHA_256,
        };
        if self.capabilities.compresses {
            message.acceptable_compressors.push(ZSTD);
        }
        let size = digests.iter().map(|digest| digest.size).sum();
        let limit = digests.iter().map(|digest| most_bytes(digest) + OVERHEAD);
        let limit = limit.sum();
        let send = |channel, request| async move {
            let mut client = Storage::new(channel).max_decoding_message_size(limit);
            client.batch_read_blobs(request).await
        };
        let answer = connection.call(Route::Calls, size, message, send).await?;

        let unanswered = Err(Error::corrupt("no answer for a blob of a batch"));
        let mut results = vec![unanswered; digests.len()];
        for response in answer.responses {
            let Ok(digest) = Digest::of_message(response.digest) else {
                continue;
            };
            let result = Error::check(response.status.as_ref()).map(|()| WireBlob {
                data: response.data,
                compressor: response.compressor,
            });
            for &place in places.get(&digest).into_iter().flatten() {
                results[place] = result.clone();
            }
        }
        Ok(results)
    }

    /// One try. The outer error is the call's.
    async fn read_stream(&self, digest: &Digest) -> Reply<Result<WireBlob>> {
        let connection = &self.connection;
        let Digest { hash, size } = digest;
        let mut blob = WireBlob {
            data: Vec::new(),
            compressor: 0,
        };
        let mut kind = "blobs";
        let mut most = *size as usize;
        if self.capabilities.compresses {
            blob.compressor = ZSTD;
            kind = "compressed-blobs/zstd";
            most = most_bytes(digest);
        } else {
            blob.data.reserve_exact(*size as usize);
        }
        let request = connection.request(ReadRequest {
            resource_name: connection.resource(&format!("{kind}/{hash}/{size}")),
            ..ReadRequest::default()
        });
        let client = ByteStreamClient::new(connection.channel(Route::Calls));
        let mut client = client.max_decoding_message_size(MAX_MESSAGE.min(most + OVERHEAD));
        let mut stream = client.read(request).await?.into_inner();
        while let Some(response) = stream.message().await? {
            if blob.data.len() + response.data.len() > most {
                return Ok(Err(Error::corrupt("more bytes than their digest says")));
            }
            blob.data.extend(response.data);
        }
        Ok(Ok(blob))
    }
}

/// No honest server sends more than this for a blob, compressed or not.
fn most_bytes(digest: &Digest) -> usize {
    zstd::zstd_safe::compress_bound(digest.size as usize)
}

impl WireBlob {
    fn unpack(self, digest: &Digest) -> Result<Vec<u8>> {
        let bytes = match self.compressor {
            0 => Some(self.data),
            // This stops at the size that it is given, however much the data would expand to.
            ZSTD => zstd::bulk::decompress(&self.data, digest.size as usize).ok(),
            _ => None,
        };
        match bytes {
            Some(bytes) if Digest::of(&bytes) == *digest => Ok(bytes),
            _ => Err(Error::corrupt("bytes that do not match their digest")),
        }
    }
}

/// The result's file at each of `paths`. It must have nothing else.
pub(crate) fn files_in(
    result: api::ActionResult,
    paths: &[String],
) -> Result<Vec<Option<api::OutputFile>>> {
    let mut named: Vec<&String> = Vec::new();
    named.extend(result.output_files.iter().map(|file| &file.path));
    named.extend(result.output_symlinks.iter().map(|link| &link.path));
    named.extend(result.output_directories.iter().map(|folder| &folder.path));
    if let Some(path) = named.iter().find(|path| !paths.contains(path)) {
        return Err(Error::corrupt(format!(
            "{path:?}, which is no output of the command"
        )));
    }
    let file_at = |path: &String| result.output_files.iter().find(|file| file.path == *path);
    Ok(paths.iter().map(|path| file_at(path).cloned()).collect())
}
