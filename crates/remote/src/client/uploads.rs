//! Gets blobs onto a server: only those that it lacks, the small ones in batches and the others as
//! streams. Small blobs have batches and a connection of their own, so large ones do not delay them.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::sync::Arc;

use bazel_remote_apis::google::bytestream::WriteRequest;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use futures_util::future::{Either, select, try_join_all};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use super::batching::Batcher;
use super::blob::{Blob, Digest, on_bytes};
use super::capabilities::{Capabilities, SHA_256, ZSTD};
use super::connection::{Connection, Route};
use crate::api;
use crate::api::batch_update_blobs_request::Request as Update;
use crate::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use crate::error::{Error, ErrorKind, Reply, Result};

/// Sending a blob of this size costs no more than asking whether it is needed.
const TINY: u64 = 256;

/// The largest blob that counts as small, and the most bytes in a batch of such blobs.
const SMALL: u64 = 16 << 10;
const SMALL_BATCH: u64 = 256 << 10;

const CHUNK: u64 = 256 << 10;
const STREAMS_AT_ONCE: usize = 2;

/// Bitcode shrinks to about a quarter at this level, and higher ones add little.
const ZSTD_LEVEL: i32 = 1;

pub(crate) struct Uploads {
    connection: Arc<Connection>,
    capabilities: Capabilities,
    /// The inputs that are on the server, or on their way. Many jobs need the same tool at once.
    sent: Mutex<HashMap<Digest, Arc<OnceCell<()>>>>,
    /// The answer is whether the blob is missing.
    questions: Arc<Batcher<Digest, bool>>,
    small_batches: Arc<Batcher<Blob, ()>>,
    large_batches: Arc<Batcher<Blob, ()>>,
    streams: Semaphore,
}

impl Uploads {
    pub fn new(connection: Arc<Connection>, capabilities: Capabilities) -> Self {
        let batch_size = capabilities.batch_size;
        Self {
            connection,
            capabilities,
            sent: Mutex::default(),
            questions: Batcher::new(batch_size),
            small_batches: Batcher::new(batch_size.min(SMALL_BATCH)),
            large_batches: Batcher::new(batch_size),
            streams: Semaphore::new(STREAMS_AT_ONCE),
        }
    }

    /// An upload that is under way stays, since another job has noticed the loss first.
    fn forget(&self, digest: &Digest) {
        let mut sent = self.sent.lock();
        if sent.get(digest).is_some_and(|cell| cell.initialized()) {
            sent.remove(digest);
        }
    }

    /// Afterwards the server has all these inputs of a job.
    pub async fn upload_inputs(self: &Arc<Self>, blobs: &[Blob]) -> Result<()> {
        self.upload_shared(blobs, TINY).await
    }

    /// Jobs that need the same blob share its upload.
    ///
    /// An upload goes on if the job is dropped. Otherwise a tool that takes longer to send than
    /// a command takes to run here would never arrive.
    async fn upload_shared(self: &Arc<Self>, blobs: &[Blob], unasked: u64) -> Result<()> {
        let mut tasks = Vec::new();
        for blob in blobs {
            let mut sent = self.sent.lock();
            let cell = sent.entry(blob.digest.clone()).or_default();
            if cell.initialized() {
                continue;
            }
            let cell = cell.clone();
            let uploads = self.clone();
            let blob = blob.clone();
            tasks.push(tokio::spawn(async move {
                let upload = || uploads.send_if_missing(&blob, unasked);
                cell.get_or_try_init(upload).await.copied()
            }));
        }
        for task in tasks {
            let result = task.await;
            result.map_err(|cause| Error::new(ErrorKind::Isolated, cause))??;
        }
        Ok(())
    }

    /// Afterwards the server has all these blobs, which no other call will need.
    pub async fn upload_once(self: &Arc<Self>, blobs: &[Blob]) -> Result<()> {
        // Such a blob is nearly always new, so a question would seldom save its bytes.
        try_join_all(blobs.iter().map(|blob| self.send_if_missing(blob, SMALL))).await?;
        Ok(())
    }

    /// Sends inputs again that the server has lost. `named` has the hashes that it has complained
    /// of, which it may still list as present. `false` if it lacked nothing.
    pub async fn upload_lost(self: &Arc<Self>, blobs: &[Blob], named: &[String]) -> Result<bool> {
        let answers = try_join_all(blobs.iter().map(|blob| self.lacks(blob))).await?;
        let mut lost = Vec::new();
        for (blob, is_missing) in blobs.iter().zip(answers) {
            if blob.digest.size > 0 && (is_missing || named.contains(&blob.digest.hash)) {
                self.forget(&blob.digest);
                lost.push(blob.clone());
            }
        }
        self.upload_shared(&lost, u64::MAX).await?;
        Ok(!lost.is_empty())
    }

    /// A blob of at most `unasked` bytes is sent without asking whether it is missing.
    async fn send_if_missing(self: &Arc<Self>, blob: &Blob, unasked: u64) -> Result<()> {
        // Every server has the empty blob.
        if blob.digest.size == 0 {
            return Ok(());
        }
        if blob.digest.size <= unasked || self.lacks(blob).await? {
            self.send(blob).await?;
        }
        Ok(())
    }

    async fn lacks(self: &Arc<Self>, blob: &Blob) -> Result<bool> {
        let uploads = self.clone();
        let ask = move |digests| uploads.clone().find_missing(digests);
        self.questions.submit(blob.digest.clone(), 0, ask).await
    }

    async fn send(self: &Arc<Self>, blob: &Blob) -> Result<()> {
        let size = blob.digest.size;
        if size > self.capabilities.max_blob_size {
            let problem = format!("it takes no file of {size} bytes");
            return Err(Error::new(ErrorKind::Isolated, problem));
        }
        let (batches, route) = if size <= SMALL {
            (&self.small_batches, Route::SmallUploads)
        } else {
            (&self.large_batches, Route::LargeUploads)
        };
        if batches.takes(size) {
            let uploads = self.clone();
            let send = move |blobs| uploads.clone().send_batch(route, blobs);
            return batches.submit(blob.clone(), size, send).await;
        }
        let _turn = self.streams.acquire().await;
        let connection = &self.connection;
        let write = || connection.in_time(Route::LargeUploads, size, self.send_stream(blob));
        connection.retrying(write).await?
    }

    async fn find_missing(self: Arc<Self>, digests: Vec<Digest>) -> Result<Vec<Result<bool>>> {
        let connection = &self.connection;
        let message = api::FindMissingBlobsRequest {
            instance_name: connection.instance(),
            blob_digests: digests.iter().map(Digest::message).collect(),
            digest_function: SHA_256,
        };
        let size = prost::Message::encoded_len(&message) as u64;
        let send = |channel, request| async move {
            Storage::new(channel).find_missing_blobs(request).await
        };
        let answer = connection.call(Route::Calls, size, message, send).await?;
        let missing = answer.missing_blob_digests.into_iter();
        let missing: HashSet<String> = missing.map(|digest| digest.hash).collect();
        let is_missing = |digest: &Digest| Ok(missing.contains(&digest.hash));
        Ok(digests.iter().map(is_missing).collect())
    }

    async fn send_batch(
        self: Arc<Self>,
        route: Route,
        blobs: Vec<Blob>,
    ) -> Result<Vec<Result<()>>> {
        let connection = &self.connection;
        let digests: Vec<Digest> = blobs.iter().map(|blob| blob.digest.clone()).collect();
        let size = digests.iter().map(|digest| digest.size).sum();
        let compresses = self.capabilities.takes_compressed_batches;
        let updates = on_bytes(size, move || {
            let updates = blobs.iter().map(|blob| update_for(blob, compresses));
            updates.collect::<io::Result<Vec<Update>>>()
        });
        let message = api::BatchUpdateBlobsRequest {
            instance_name: connection.instance(),
            requests: updates.await.map_err(unreadable)?,
            digest_function: SHA_256,
        };
        let send = |channel, request| async move {
            Storage::new(channel).batch_update_blobs(request).await
        };
        let answer = connection.call(route, size, message, send).await?;

        // The responses may come in any order.
        let mut results = HashMap::new();
        for response in answer.responses {
            if let Ok(digest) = Digest::of_message(response.digest) {
                results.insert(digest, Error::check(response.status.as_ref()));
            }
        }
        let unanswered = || Err(Error::corrupt("no answer for a blob of a batch"));
        let result_for = |digest| results.get(digest).cloned().unwrap_or_else(unanswered);
        Ok(digests.iter().map(result_for).collect())
    }

    /// One try, which starts from the first byte under a new name. The outer error is the call's.
    async fn send_stream(&self, blob: &Blob) -> Reply<Result<()>> {
        let connection = &self.connection;
        let Digest { hash, size } = &blob.digest;
        let compresses = self.capabilities.compresses;
        let kind = if compresses {
            "compressed-blobs/zstd"
        } else {
            "blobs"
        };
        let id = uuid::Uuid::new_v4();
        let name = connection.resource(&format!("uploads/{id}/{kind}/{hash}/{size}"));
        let chunks = match Chunks::new(blob, compresses) {
            Ok(chunks) => chunks,
            Err(cause) => return Ok(Err(unreadable(cause))),
        };

        let (sender, receiver) = mpsc::channel(1);
        let mut client = ByteStreamClient::new(connection.channel(Route::LargeUploads));
        let call = Box::pin(client.write(connection.request(ReceiverStream::new(receiver))));
        let feeding = Box::pin(feed(name, chunks, sender));
        // The server answers early if another client has sent the blob meanwhile.
        let answer = match select(call, feeding).await {
            Either::Left((answer, _)) => answer?,
            Either::Right((fed, call)) => {
                if let Err(cause) = fed {
                    return Ok(Err(unreadable(cause)));
                }
                call.await?
            }
        };
        // For a compressed blob, servers differ in what they count.
        if !compresses && answer.get_ref().committed_size != *size as i64 {
            return Ok(Err(Error::corrupt("a wrong size for a blob that it took")));
        }
        Ok(Ok(()))
    }
}

fn unreadable(cause: io::Error) -> Error {
    let problem = format!("cannot read a file to send: {cause}");
    Error::new(ErrorKind::Isolated, problem)
}

async fn feed(
    mut name: String,
    mut chunks: Chunks,
    sender: mpsc::Sender<WriteRequest>,
) -> io::Result<()> {
    let mut offset = 0;
    while !chunks.is_done {
        let next = on_bytes(CHUNK, move || (chunks.next(), chunks)).await;
        chunks = next.1;
        let data = next.0?;
        if data.is_empty() && !chunks.is_done {
            continue;
        }
        let length = data.len() as i64;
        let request = WriteRequest {
            // Only the first request needs it.
            resource_name: std::mem::take(&mut name),
            write_offset: offset,
            finish_write: chunks.is_done,
            data,
        };
        offset += length;
        if sender.send(request).await.is_err() {
            break;
        }
    }
    Ok(())
}

fn update_for(blob: &Blob, compresses: bool) -> io::Result<Update> {
    let mut update = Update {
        digest: Some(blob.digest.message()),
        ..Update::default()
    };
    blob.open()?.read_to_end(&mut update.data)?;
    if compresses && blob.digest.size > TINY {
        let compressed = zstd::bulk::compress(&update.data, ZSTD_LEVEL)?;
        if compressed.len() < update.data.len() {
            update.data = compressed;
            update.compressor = ZSTD;
        }
    }
    Ok(update)
}

/// The pieces of a blob as they travel.
struct Chunks {
    reader: Box<dyn Read + Send>,
    left: u64,
    encoder: Option<zstd::Encoder<'static, Vec<u8>>>,
    is_done: bool,
}

impl Chunks {
    fn new(blob: &Blob, compresses: bool) -> io::Result<Self> {
        let mut encoder = None;
        if compresses {
            encoder = Some(zstd::Encoder::new(Vec::new(), ZSTD_LEVEL)?);
        }
        Ok(Self {
            reader: blob.open()?,
            left: blob.digest.size,
            encoder,
            is_done: false,
        })
    }

    fn next(&mut self) -> io::Result<Vec<u8>> {
        let mut chunk = vec![0; self.left.min(CHUNK) as usize];
        self.reader.read_exact(&mut chunk)?;
        self.left -= chunk.len() as u64;
        self.is_done = self.left == 0;
        let Some(encoder) = &mut self.encoder else {
            return Ok(chunk);
        };
        encoder.write_all(&chunk)?;
        if self.is_done {
            encoder.do_finish()?;
        }
        Ok(std::mem::take(encoder.get_mut()))
    }
}
