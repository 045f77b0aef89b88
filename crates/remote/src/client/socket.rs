//! Opens sockets that note when they move a byte. gRPC does not tell how far a message has got.

use std::io::{self, IoSlice};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tonic::transport::Uri;
use tower::ServiceExt;

/// TCP's probes keep a quiet connection in the tables of routers. No gRPC server counts them.
const KEEPALIVE: Duration = Duration::from_secs(30);
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(10);
const KEEPALIVE_RETRIES: u32 = 3;

/// What a socket connects to.
#[derive(Clone)]
pub(crate) enum Target {
    /// The host and the port of the URL.
    Host,
    /// A Unix domain socket.
    Socket(PathBuf),
}

/// When a byte was last read or written. Clones share it.
#[derive(Clone)]
pub(crate) struct LastMoved(Arc<Mutex<Instant>>);

impl LastMoved {
    pub fn now() -> Self {
        Self(Arc::new(Mutex::new(Instant::now())))
    }

    pub fn elapsed(&self) -> Duration {
        self.0.lock().elapsed()
    }

    fn note(&self, bytes: usize) {
        if bytes > 0 {
            *self.0.lock() = Instant::now();
        }
    }
}

trait Stream: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

pub(crate) struct Socket {
    stream: Pin<Box<dyn Stream>>,
    last_moved: LastMoved,
}

pub(crate) async fn open(
    uri: Uri,
    target: Target,
    last_moved: LastMoved,
) -> io::Result<TokioIo<Socket>> {
    let stream = match target {
        Target::Host => open_tcp(uri).await?,
        Target::Socket(path) => open_unix(&path).await?,
    };
    Ok(TokioIo::new(Socket { stream, last_moved }))
}

async fn open_tcp(uri: Uri) -> io::Result<Pin<Box<dyn Stream>>> {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_keepalive(Some(KEEPALIVE));
    connector.set_keepalive_interval(Some(KEEPALIVE_INTERVAL));
    connector.set_keepalive_retries(Some(KEEPALIVE_RETRIES));
    let stream = connector.oneshot(uri).await.map_err(io::Error::other)?;
    let stream = stream.into_inner();
    // Otherwise the kernel takes megabytes at once, and a slow line looks like a dead one.
    #[cfg(target_os = "linux")]
    {
        const MAX_UNSENT: u32 = 128 << 10;
        _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(MAX_UNSENT);
    }
    Ok(Box::pin(stream))
}

#[cfg(unix)]
async fn open_unix(path: &Path) -> io::Result<Pin<Box<dyn Stream>>> {
    Ok(Box::pin(tokio::net::UnixStream::connect(path).await?))
}

#[cfg(not(unix))]
async fn open_unix(_: &Path) -> io::Result<Pin<Box<dyn Stream>>> {
    Err(io::ErrorKind::Unsupported.into())
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(self.stream.as_mut().poll_read(context, buffer))?;
        self.last_moved.note(buffer.filled().len() - before);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(self.stream.as_mut().poll_write_vectored(context, slices))?;
        self.last_moved.note(written);
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(context)
    }
}
