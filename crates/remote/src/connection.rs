//! Makes single calls: with the user's headers, a deadline, and a few more tries after a hiccup.

use std::sync::OnceLock;
use std::time::Duration;

use prost::Message;
use tonic::metadata::{BinaryMetadataValue, MetadataMap};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use crate::error::Result;
use crate::{Address, Error, ErrorKind, api};

/// The pause before each further try.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

/// A call gets one more second for this many bytes.
const BYTES_PER_SECOND: u64 = 256 << 10;

/// The most that one message from the server may hold.
pub(crate) const MAX_MESSAGE: usize = 16 << 20;

pub(crate) struct Connection {
    pub address: Address,
    channel: Channel,
    /// A server limits the streams of one connection, and long jobs must not hold up other calls.
    channel_for_jobs: Channel,
    headers: MetadataMap,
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
            address,
            channel: endpoint.connect_lazy(),
            channel_for_jobs: endpoint.connect_lazy(),
            headers,
            broken: OnceLock::new(),
        })
    }

    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }

    pub fn channel_for_jobs(&self) -> Channel {
        self.channel_for_jobs.clone()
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

    /// Waits for one step of a call that carries that many bytes.
    pub async fn in_time<T>(
        &self,
        bytes: u64,
        step: impl Future<Output = T>,
    ) -> std::result::Result<T, Status> {
        let limit = self.address.timeout + Duration::from_secs(bytes / BYTES_PER_SECOND);
        tokio::time::timeout(limit, step).await.map_err(|_| {
            let problem = format!("it gave no answer within {:.1} s", limit.as_secs_f64());
            let error = Error::new(ErrorKind::Unavailable, problem);
            Status::deadline_exceeded(self.broken.get_or_init(|| error).to_string())
        })
    }

    /// Makes a call with one answer. `bytes` is how much data it carries in either direction.
    pub async fn call<M: Clone, T, F>(
        &self,
        bytes: u64,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<T>
    where
        F: Future<Output = std::result::Result<Response<T>, Status>>,
    {
        self.retrying(|| {
            let answer = send(self.channel(), self.request(message.clone()));
            async move { Ok(self.in_time(bytes, answer).await??.into_inner()) }
        })
        .await
    }

    /// Repeats an attempt that fails in a way that may pass.
    pub async fn retrying<T, F>(&self, attempt: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, Status>>,
    {
        let mut pauses = PAUSES.iter();
        loop {
            self.check_is_alive()?;
            let status = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(status) => status,
            };
            self.check_is_alive()?;
            if may_pass(&status)
                && let Some(&pause) = pauses.next()
            {
                tokio::time::sleep(pause).await;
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
