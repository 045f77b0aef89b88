//! Makes single calls: with the user's headers, a deadline, and a few more tries after a hiccup.
//!
//! A small call has a fixed deadline. One that carries much data, or shares the line with such
//! calls, goes on for as long as bytes move.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use prost::Message;
use tonic::metadata::{BinaryMetadataValue, MetadataMap};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use super::address::Address;
use super::channel::{Counted, MeteredChannel, time_in_buffers};
use crate::api;
use crate::error::{Error, ErrorKind, Reply, Result, retry_delay_of};

/// The pause before each further try.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

/// A call that only trickles must end too. It gets at most one more second for this many bytes.
const LEAST_BYTES_PER_SECOND: u64 = 8 << 10;

/// Fewer bytes than this hold up no call, even on a slow line.
const NEGLIGIBLE_LOAD: u64 = 4 << 10;

/// The most that one message from the server may hold.
pub(crate) const MAX_MESSAGE: usize = 16 << 20;

/// What the calls to a server are doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Traffic {
    /// No call is under way.
    Idle,
    /// Bytes flow to a server that answers promptly, so only the line limits them.
    Uploading,
    /// Calls wait for the server.
    Waiting,
}

/// Each has a socket of its own, so that no call queues behind the bytes of another kind.
#[derive(Clone, Copy)]
pub(crate) enum Route {
    /// Questions and downloads.
    Calls,
    SmallUploads,
    LargeUploads,
    /// A server limits the streams of one socket, and jobs hold theirs for long.
    Jobs,
}

pub(crate) struct Connection {
    pub address: Address,
    /// One for each route, in their order.
    channels: [MeteredChannel; 4],
    headers: MetadataMap,
    /// How many calls are under way, or pause before another try.
    calls: AtomicU64,
    /// Whether the latest answer that had the line to itself was late.
    is_slow: AtomicBool,
    /// Why no further call is made.
    broken: OnceLock<Error>,
}

impl Connection {
    pub fn new(address: Address) -> Result<Self> {
        let mut endpoint = address.endpoint.clone();
        if let Some(tls) = address.tls.clone() {
            let result = endpoint.tls_config(tls);
            endpoint = result.map_err(|cause| Error::from(Status::from_error(cause.into())))?;
        }
        let about = api::RequestMetadata {
            tool_details: Some(api::ToolDetails {
                tool_name: "llvm-components".into(),
                tool_version: env!("CARGO_PKG_VERSION").into(),
            }),
            tool_invocation_id: uuid::Uuid::new_v4().to_string(),
            ..Default::default()
        };
        let mut headers = address.headers.clone();
        headers.insert_bin(
            "build.bazel.remote.execution.v2.requestmetadata-bin",
            BinaryMetadataValue::from_bytes(&about.encode_to_vec()),
        );
        Ok(Self {
            channels: std::array::from_fn(|_| MeteredChannel::new(&endpoint, &address.target)),
            address,
            headers,
            calls: AtomicU64::new(0),
            is_slow: AtomicBool::new(false),
            broken: OnceLock::new(),
        })
    }

    fn metered(&self, route: Route) -> &MeteredChannel {
        &self.channels[route as usize]
    }

    fn upload_channels(&self) -> [&MeteredChannel; 2] {
        [Route::SmallUploads, Route::LargeUploads].map(|route| self.metered(route))
    }

    fn is_line_free(&self) -> bool {
        self.channels.iter().map(MeteredChannel::load).sum::<u64>() < NEGLIGIBLE_LOAD
    }

    pub fn channel(&self, route: Route) -> Channel {
        self.metered(route).grpc.clone()
    }

    pub fn traffic(&self) -> Traffic {
        if self.calls.load(Ordering::Relaxed) == 0 {
            return Traffic::Idle;
        }
        let [small, large] = self.upload_channels();
        let is_flowing = small.is_flowing() || large.is_flowing();
        if is_flowing && !self.is_slow.load(Ordering::Relaxed) {
            return Traffic::Uploading;
        }
        Traffic::Waiting
    }

    /// A server that asks for a longer pause than this is taken to be away.
    pub fn longest_pause(&self) -> Duration {
        self.address.timeout / 4
    }

    pub fn instance(&self) -> String {
        self.address.instance.clone()
    }

    /// The name of something in the instance, for the ByteStream service.
    pub fn resource(&self, path: &str) -> String {
        match self.address.instance.as_str() {
            "" => path.to_owned(),
            instance => format!("{instance}/{path}"),
        }
    }

    pub fn request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.headers.clone(), Default::default(), message)
    }

    pub fn check_is_alive(&self) -> Result<()> {
        match self.broken.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Waits for one try of a call that carries that many bytes.
    pub async fn in_time<T>(
        &self,
        route: Route,
        bytes: u64,
        attempt: impl Future<Output = Reply<T>>,
    ) -> Reply<T> {
        let timeout = self.address.timeout;
        let channel = self.metered(route);
        let _load = channel.carry(bytes);
        let began_on_free_line = self.is_line_free();
        let started = Instant::now();
        let mut attempt = std::pin::pin!(attempt);
        // The highest loads that it has met, on its channel and on the way to the server.
        let mut load = 0;
        let mut uploads = 0;
        loop {
            load = load.max(channel.load());
            let [small, large] = self.upload_channels();
            uploads = uploads.max(small.load() + large.load());
            if let Ok(answer) = tokio::time::timeout(timeout / 8, &mut attempt).await {
                if began_on_free_line && self.is_line_free() {
                    let is_slow = started.elapsed() > timeout / 4;
                    self.is_slow.store(is_slow, Ordering::Relaxed);
                }
                return answer;
            }
            let waited = started.elapsed();
            let silence = channel.silence().min(waited);
            let longest_silence = timeout + time_in_buffers(load.max(uploads));
            let longest_wait = longest_silence + Duration::from_secs(load / LEAST_BYTES_PER_SECOND);
            if silence >= longest_silence || waited >= longest_wait {
                let problem = format!("it gave no answer within {:.1} s", waited.as_secs_f64());
                self.broken
                    .get_or_init(|| Error::new(ErrorKind::Unavailable, problem));
            }
            if let Err(error) = self.check_is_alive() {
                return Err(Status::deadline_exceeded(error.to_string()));
            }
        }
    }

    /// Makes a call with one answer. `bytes` is how much data it carries in either direction.
    pub async fn call<M: Clone, T, F>(
        &self,
        route: Route,
        bytes: u64,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Reply<Response<T>>>,
    {
        self.retrying(|| {
            let answer = send(self.channel(route), self.request(message.clone()));
            async move { Ok(self.in_time(route, bytes, answer).await?.into_inner()) }
        })
        .await
    }

    /// Repeats an attempt that fails in a way that may pass.
    pub async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Reply<T>>,
    {
        let _counted = Counted::new(&self.calls, 1);
        let mut pauses = PAUSES.iter();
        loop {
            self.check_is_alive()?;
            let status = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(status) => status,
            };
            self.check_is_alive()?;
            let asked = retry_delay_of(&status).unwrap_or_default();
            if may_pass(&status)
                && asked <= self.longest_pause()
                && let Some(&pause) = pauses.next()
            {
                tokio::time::sleep(pause.max(asked)).await;
                continue;
            }
            let error = Error::from(status);
            if error.kind() == ErrorKind::Unavailable {
                self.broken.get_or_init(|| error.clone());
            }
            return Err(error);
        }
    }
}

pub(crate) fn may_pass(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable
            | Code::Unknown
            | Code::Cancelled
            | Code::Aborted
            | Code::Internal
            | Code::ResourceExhausted
    )
}
