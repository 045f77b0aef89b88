//! Gets blobs from a server, and checks each against its digest.

use std::collections::HashMap;
use std::sync::Arc;

use bazel_remote_apis::google::bytestream::ReadRequest;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;

use crate::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use crate::batching::Batcher;
use crate::blob::on_bytes;
use crate::capabilities::{SHA_256, ZSTD};
use crate::connection::{MAX_MESSAGE, Route};
use crate::error::Result;
use crate::{Digest, Error, ErrorKind, Server, api};

/// The most bytes of one value, or of all the outputs of one job.
const MAX_SIZE: u64 = 512 << 20;

/// How many bytes may be in memory together. Something larger is there alone.
const MEMORY: u64 = 32 << 20;

/// What an answer may have for each blob besides its bytes, such as the text of an error.
const OVERHEAD: usize = 4 << 10;

const STREAMS_AT_ONCE: usize = 4;

pub(crate) struct Downloads {
    batches: Arc<Batcher<Digest, Packed>>,
    streams: Semaphore,
    /// A permit stands for a byte.
    memory: Arc<Semaphore>,
}

/// The right to hold some downloaded bytes.
pub(crate) type Room = Option<OwnedSemaphorePermit>;

/// A blob as it has travelled.
#[derive(Clone)]
struct Packed {
    data: Vec<u8>,
    compressor: i32,
}

impl Downloads {
    pub fn new(batch_size: u64) -> Self {
        Self {
            batches: Batcher::new(batch_size),
            streams: Semaphore::new(STREAMS_AT_ONCE),
            memory: Arc::new(Semaphore::new(MEMORY as usize)),
        }
    }

    /// Waits until that many more bytes may be held.
    pub async fn room_for(&self, size: u64) -> Result<Room> {
        if size > MAX_SIZE {
            let problem = format!("a result is larger than {} MiB", MAX_SIZE >> 20);
            return Err(Error::new(ErrorKind::Isolated, problem));
        }
        let permits = self
            .memory
            .clone()
            .acquire_many_owned(size.min(MEMORY) as u32);
        Ok(permits.await.ok())
    }
}

impl Server {
    /// `inline` is what the server has sent of the blob already, which may be nothing.
    pub(crate) async fn download(&self, digest: Digest, inline: Vec<u8>) -> Result<Vec<u8>> {
        let downloads = &self.0.downloads;
        let packed = if !inline.is_empty() || digest.size == 0 {
            Packed {
                data: inline,
                compressor: 0,
            }
        } else if downloads.batches.takes(digest.size) {
            let server = self.clone();
            let send = move |digests| server.clone().read_batch(digests);
            downloads
                .batches
                .submit(digest.clone(), digest.size, send)
                .await?
        } else {
            let _turn = downloads.streams.acquire().await;
            let connection = &self.0.connection;
            let read = || connection.in_time(Route::Calls, digest.size, self.read_stream(&digest));
            connection.retrying(read).await??
        };
        on_bytes(digest.size, move || packed.unpack(&digest)).await
    }

    async fn read_batch(self, digests: Vec<Digest>) -> Result<Vec<Result<Packed>>> {
        let connection = &self.0.connection;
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
        if self.0.capabilities.compresses {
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
            let result = Error::check(response.status.as_ref()).map(|()| Packed {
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
    async fn read_stream(&self, digest: &Digest) -> std::result::Result<Result<Packed>, Status> {
        let connection = &self.0.connection;
        let Digest { hash, size } = digest;
        let mut packed = Packed {
            data: Vec::new(),
            compressor: 0,
        };
        let mut kind = "blobs";
        let mut most = *size as usize;
        if self.0.capabilities.compresses {
            packed.compressor = ZSTD;
            kind = "compressed-blobs/zstd";
            most = most_bytes(digest);
        } else {
            packed.data.reserve_exact(*size as usize);
        }
        let request = connection.request(ReadRequest {
            resource_name: connection.resource(&format!("{kind}/{hash}/{size}")),
            ..ReadRequest::default()
        });
        let client = ByteStreamClient::new(connection.channel(Route::Calls));
        let mut client = client.max_decoding_message_size(MAX_MESSAGE.min(most + OVERHEAD));
        let mut stream = client.read(request).await?.into_inner();
        while let Some(response) = stream.message().await? {
            if packed.data.len() + response.data.len() > most {
                return Ok(Err(Error::corrupt("more bytes than their digest says")));
            }
            packed.data.extend(response.data);
        }
        Ok(Ok(packed))
    }
}

/// No honest server sends more than this for a blob, compressed or not.
fn most_bytes(digest: &Digest) -> usize {
    zstd::zstd_safe::compress_bound(digest.size as usize)
}

impl Packed {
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
