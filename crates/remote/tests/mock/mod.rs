//! A server of the Remote Execution API in memory, for what a real one will not do. It is strict
//! about the specification, and runs no command: every output is [`MADE`].

// The end-to-end tests use it too, and neither user needs all of it.
#![allow(dead_code)]

mod services;
mod slow_line;
mod state;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;

use api::action_cache_server::ActionCacheServer;
use api::capabilities_server::CapabilitiesServer;
use api::content_addressable_storage_server::ContentAddressableStorageServer;
use api::execution_server::ExecutionServer;
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::bytestream::byte_stream_server::ByteStreamServer;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tonic::transport::server::{Router, TcpIncoming};
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use services::Service;
pub use state::{Fault, MADE, State};

/// It stops when it is dropped.
pub struct Mock {
    service: Service,
    /// Zero for one on a socket.
    pub port: u16,
    runtime: tokio::runtime::Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn router(mut server: Server, service: &Service) -> Router {
    server
        .add_service(CapabilitiesServer::new(service.clone()))
        .add_service(ActionCacheServer::new(service.clone()))
        .add_service(ContentAddressableStorageServer::new(service.clone()))
        .add_service(ByteStreamServer::new(service.clone()))
        .add_service(ExecutionServer::new(service.clone()))
}

impl Mock {
    /// `keys` is a folder with `ca.pem`, `server.pem` and `server.key`, for TLS on both sides.
    pub fn start(state: State, keys: Option<&Path>) -> Self {
        let service = Service(Arc::new(Mutex::new(state)));
        let runtime = runtime();
        let incoming = {
            let _context = runtime.enter();
            TcpIncoming::bind(([127, 0, 0, 1], 0).into())
        };
        let incoming = incoming.unwrap().with_nodelay(Some(true));
        let port = incoming.local_addr().unwrap().port();
        let mut server = Server::builder();
        if let Some(keys) = keys {
            let read = |name: &str| std::fs::read(keys.join(name)).unwrap();
            let tls = ServerTlsConfig::new()
                .identity(Identity::from_pem(read("server.pem"), read("server.key")))
                .client_ca_root(Certificate::from_pem(read("ca.pem")));
            server = server.tls_config(tls).unwrap();
        }
        runtime.spawn(router(server, &service).serve_with_incoming(incoming));
        Self::run(runtime, service, port)
    }

    pub fn with_fault(fault: Fault) -> Self {
        let mock = Self::start(State::default(), None);
        mock.state().fault = fault;
        mock
    }

    /// Unlike a port, a path cannot be taken by another test while its server restarts.
    #[cfg(unix)]
    pub fn on_socket(state: State, path: &Path) -> Self {
        let service = Service(Arc::new(Mutex::new(state)));
        let runtime = runtime();
        _ = std::fs::remove_file(path);
        let listener = {
            let _context = runtime.enter();
            tokio::net::UnixListener::bind(path).unwrap()
        };
        let incoming = tokio_stream::wrappers::UnixListenerStream::new(listener);
        runtime.spawn(router(Server::builder(), &service).serve_with_incoming(incoming));
        Self::run(runtime, service, 0)
    }

    fn run(runtime: Runtime, service: Service, port: u16) -> Self {
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || _ = runtime.block_on(stopped));
        Self {
            service,
            port,
            runtime: handle,
            running: Some((stop, thread)),
        }
    }

    pub fn url(&self) -> String {
        format!("grpc://127.0.0.1:{}", self.port)
    }

    /// Another URL for it, over a line that takes only that many bytes a second from all clients.
    pub fn url_over_slow_line(&self, rate: u32) -> String {
        let _context = self.runtime.enter();
        format!("grpc://127.0.0.1:{}", slow_line::start(self.port, rate))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.service.0.lock().unwrap()
    }

    /// Closes every connection, and gives what a restarted server would still have.
    pub fn stop(self) -> State {
        let service = self.service.clone();
        drop(self);
        std::mem::take(&mut service.0.lock().unwrap())
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
