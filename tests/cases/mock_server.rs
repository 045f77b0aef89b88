//! A server of the Remote Execution API in memory, for what a real one will not do. It is strict
//! about the specification, and runs no command: every output is [`MADE`].

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use api::action_cache_server::{ActionCache, ActionCacheServer};
use api::capabilities_server::{Capabilities, CapabilitiesServer};
use api::content_addressable_storage_server as storage;
use api::execution_server::{Execution, ExecutionServer};
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::build::bazel::semver::SemVer;
use bazel_remote_apis::google::bytestream::byte_stream_server::{ByteStream, ByteStreamServer};
use bazel_remote_apis::google::longrunning::{Operation, operation};
use bazel_remote_apis::google::{bytestream, protobuf, rpc};
use prost::Message;
use sha2::{Digest, Sha256};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};
use tonic::{Code, Request, Response, Status, Streaming};

pub const MADE: &str = "made by the mock\n";
const BATCH_LIMIT: usize = 16 << 10;
const ZSTD: i32 = api::compressor::Value::Zstd as i32;

/// The trace of one `cp` that has done nothing.
fn empty_trace() -> Vec<u8> {
    let start = b"\0/work\0/usr/bin/cp\0/usr/bin/cp\0cp\0\0\0";
    let length = 8 + start.len() as u32;
    let header = [length, 0, 1, 0, length - 2, 0].map(u32::to_le_bytes);
    [header.as_flattened(), start].concat()
}

type Answer<T> = Result<Response<T>, Status>;
type Stream<T> = tokio_stream::Iter<std::vec::IntoIter<Result<T, Status>>>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fault {
    #[default]
    None,
    WrongBytes,
    OutsidePath,
    LinkForFile,
    CutStream,
    EvictsOnce,
    RefusesWrites,
    NoWorkerComes,
}

#[derive(Default)]
pub struct State {
    pub fault: Fault,
    pub compresses: bool,
    /// If not empty, each call must have it as `authorization`.
    pub token: String,
    pub instance: String,
    /// The kinds of call that have come, and the platform's properties.
    pub seen: BTreeSet<String>,
    blobs: HashMap<String, Vec<u8>>,
    results: HashMap<String, api::ActionResult>,
}

#[derive(Clone)]
pub struct Service(pub Arc<Mutex<State>>);

pub struct Mock {
    pub service: Service,
    pub port: u16,
    _stop: tokio::sync::oneshot::Sender<()>,
}

impl Mock {
    /// `keys` is a folder with `ca.pem`, `server.pem` and `server.key`, for TLS on both sides.
    pub fn start(state: State, keys: Option<&Path>) -> Self {
        let service = Service(Arc::new(Mutex::new(state)));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let incoming = runtime.block_on(async { TcpIncoming::bind(([127, 0, 0, 1], 0).into()) });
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
        let router = server
            .add_service(CapabilitiesServer::new(service.clone()))
            .add_service(ActionCacheServer::new(service.clone()))
            .add_service(storage::ContentAddressableStorageServer::new(
                service.clone(),
            ))
            .add_service(ByteStreamServer::new(service.clone()))
            .add_service(ExecutionServer::new(service.clone()));
        let (stop, stopped) = tokio::sync::oneshot::channel();
        runtime.spawn(router.serve_with_incoming(incoming));
        std::thread::spawn(move || _ = runtime.block_on(stopped));
        Self {
            service,
            port,
            _stop: stop,
        }
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.service.0.lock().unwrap()
    }
}

fn digest_of(bytes: &[u8]) -> api::Digest {
    api::Digest {
        hash: format!("{:x}", Sha256::digest(bytes)),
        size_bytes: bytes.len() as i64,
    }
}

fn stream<T>(items: Vec<Result<T, Status>>) -> Answer<Stream<T>> {
    Ok(Response::new(tokio_stream::iter(items)))
}

fn status_of(code: Code) -> Option<rpc::Status> {
    Some(rpc::Status {
        code: code as i32,
        ..Default::default()
    })
}

impl Service {
    /// Checks a call's token and instance, and gives its message.
    fn admit<T>(
        &self,
        call: &str,
        request: Request<T>,
    ) -> Result<(std::sync::MutexGuard<'_, State>, T), Status> {
        let mut state = self.0.lock().unwrap();
        state.seen.insert(call.into());
        let token = request
            .metadata()
            .get("authorization")
            .map_or("", |value| value.to_str().unwrap());
        if token != state.token {
            return Err(Status::unauthenticated(format!("`{token}` is no good")));
        }
        Ok((state, request.into_inner()))
    }
}

impl State {
    fn check_instance(&self, name: &str) -> Result<(), Status> {
        if name != self.instance {
            return Err(Status::invalid_argument("no such instance"));
        }
        Ok(())
    }

    fn store(&mut self, hash: &str, data: Vec<u8>, is_packed: bool) -> Result<(), Status> {
        let mut data = data;
        if is_packed {
            assert!(self.compresses);
            self.seen.insert("zstd in".into());
            data = zstd::decode_all(&data[..]).unwrap();
        }
        if digest_of(&data).hash != hash {
            return Err(Status::invalid_argument("wrong digest"));
        }
        self.blobs.insert(hash.into(), data);
        Ok(())
    }

    fn load(&mut self, hash: &str, is_packed: bool) -> Option<Vec<u8>> {
        let mut data = self.blobs.get(hash)?.clone();
        if self.fault == Fault::WrongBytes {
            data[0] ^= 1;
        }
        if is_packed {
            self.seen.insert("zstd out".into());
            data = zstd::encode_all(&data[..], 1).unwrap();
        }
        Some(data)
    }

    fn message<M: Message + Default>(&self, digest: Option<api::Digest>) -> M {
        M::decode(&self.blobs[&digest.unwrap().hash][..]).unwrap()
    }

    fn finished(&mut self, hash: &str) -> Operation {
        let action = api::Action::decode(&self.blobs[hash][..]).unwrap();
        let command: api::Command = self.message(action.command_digest);
        for property in action.platform.unwrap().properties {
            self.seen
                .insert(format!("{}={}", property.name, property.value));
        }
        let mut paths = command.output_paths;
        let mut result = api::ActionResult::default();
        if self.fault == Fault::OutsidePath {
            paths.push("../escaped".into());
        }
        if self.fault == Fault::LinkForFile {
            let link = api::OutputSymlink {
                path: paths.remove(0),
                target: "../escaped".into(),
                ..Default::default()
            };
            result.output_symlinks.push(link);
        }
        for path in paths {
            let bytes = if path.ends_with("-trace") {
                empty_trace()
            } else {
                MADE.into()
            };
            let digest = digest_of(&bytes);
            self.blobs.insert(digest.hash.clone(), bytes);
            result.output_files.push(api::OutputFile {
                path,
                digest: Some(digest),
                ..Default::default()
            });
        }
        let response = api::ExecuteResponse {
            result: Some(result),
            ..Default::default()
        };
        let response = protobuf::Any {
            value: response.encode_to_vec(),
            ..Default::default()
        };
        Operation {
            name: hash.into(),
            done: true,
            result: Some(operation::Result::Response(response)),
            ..Default::default()
        }
    }
}

#[tonic::async_trait]
impl Capabilities for Service {
    async fn get_capabilities(
        &self,
        request: Request<api::GetCapabilitiesRequest>,
    ) -> Answer<api::ServerCapabilities> {
        let (state, message) = self.admit("capabilities", request)?;
        state.check_instance(&message.instance_name)?;
        let sha_256 = api::digest_function::Value::Sha256 as i32;
        let compressors = if state.compresses {
            vec![ZSTD]
        } else {
            Vec::new()
        };
        Ok(Response::new(api::ServerCapabilities {
            cache_capabilities: Some(api::CacheCapabilities {
                digest_functions: vec![sha_256],
                action_cache_update_capabilities: Some(api::ActionCacheUpdateCapabilities {
                    update_enabled: true,
                }),
                max_batch_total_size_bytes: BATCH_LIMIT as i64,
                supported_compressors: compressors.clone(),
                supported_batch_update_compressors: compressors,
                ..Default::default()
            }),
            execution_capabilities: Some(api::ExecutionCapabilities {
                digest_function: sha_256,
                exec_enabled: true,
                ..Default::default()
            }),
            high_api_version: Some(SemVer {
                major: 2,
                minor: 3,
                ..Default::default()
            }),
            ..Default::default()
        }))
    }
}

#[tonic::async_trait]
impl ActionCache for Service {
    async fn get_action_result(
        &self,
        request: Request<api::GetActionResultRequest>,
    ) -> Answer<api::ActionResult> {
        let (state, message) = self.admit("get", request)?;
        state.check_instance(&message.instance_name)?;
        let result = state.results.get(&message.action_digest.unwrap().hash);
        Ok(Response::new(result.ok_or(Status::not_found(""))?.clone()))
    }

    async fn update_action_result(
        &self,
        request: Request<api::UpdateActionResultRequest>,
    ) -> Answer<api::ActionResult> {
        let (mut state, message) = self.admit("update", request)?;
        state.check_instance(&message.instance_name)?;
        if state.fault == Fault::RefusesWrites {
            return Err(Status::permission_denied("only CI may write"));
        }
        let action: api::Action = state.message(message.action_digest.clone());
        let _: api::Command = state.message(action.command_digest);
        let result = message.action_result.unwrap();
        state
            .results
            .insert(message.action_digest.unwrap().hash, result.clone());
        Ok(Response::new(result))
    }
}

#[tonic::async_trait]
impl storage::ContentAddressableStorage for Service {
    type GetTreeStream = Stream<api::GetTreeResponse>;
    type GetChunkMappingStream = Stream<api::GetChunkMappingResponse>;

    async fn find_missing_blobs(
        &self,
        request: Request<api::FindMissingBlobsRequest>,
    ) -> Answer<api::FindMissingBlobsResponse> {
        let (state, mut message) = self.admit("find", request)?;
        state.check_instance(&message.instance_name)?;
        message
            .blob_digests
            .retain(|digest| !state.blobs.contains_key(&digest.hash));
        Ok(Response::new(api::FindMissingBlobsResponse {
            missing_blob_digests: message.blob_digests,
        }))
    }

    async fn batch_update_blobs(
        &self,
        request: Request<api::BatchUpdateBlobsRequest>,
    ) -> Answer<api::BatchUpdateBlobsResponse> {
        let (mut state, message) = self.admit("batch in", request)?;
        state.check_instance(&message.instance_name)?;
        if message.encoded_len() > BATCH_LIMIT {
            return Err(Status::invalid_argument("the batch is too large"));
        }
        let mut responses = Vec::new();
        for update in message.requests.into_iter().rev() {
            state.store(
                &update.digest.as_ref().unwrap().hash,
                update.data,
                update.compressor == ZSTD,
            )?;
            responses.push(api::batch_update_blobs_response::Response {
                digest: update.digest,
                status: status_of(Code::Ok),
            });
        }
        Ok(Response::new(api::BatchUpdateBlobsResponse { responses }))
    }

    async fn batch_read_blobs(
        &self,
        request: Request<api::BatchReadBlobsRequest>,
    ) -> Answer<api::BatchReadBlobsResponse> {
        let (mut state, message) = self.admit("batch out", request)?;
        state.check_instance(&message.instance_name)?;
        if message
            .digests
            .iter()
            .map(|digest| digest.size_bytes as usize)
            .sum::<usize>()
            > BATCH_LIMIT
        {
            return Err(Status::invalid_argument("the batch is too large"));
        }
        let is_packed = message.acceptable_compressors.contains(&ZSTD);
        let mut responses = Vec::new();
        for digest in message.digests.into_iter().rev() {
            let data = state.load(&digest.hash, is_packed);
            responses.push(api::batch_read_blobs_response::Response {
                digest: Some(digest),
                status: status_of(if data.is_some() {
                    Code::Ok
                } else {
                    Code::NotFound
                }),
                data: data.unwrap_or_default(),
                compressor: if is_packed { ZSTD } else { 0 },
            });
        }
        Ok(Response::new(api::BatchReadBlobsResponse { responses }))
    }

    async fn get_tree(&self, _: Request<api::GetTreeRequest>) -> Answer<Self::GetTreeStream> {
        Err(Status::unimplemented(""))
    }

    async fn split_blob(
        &self,
        _: Request<api::SplitBlobRequest>,
    ) -> Answer<api::SplitBlobResponse> {
        Err(Status::unimplemented(""))
    }

    async fn splice_blob(
        &self,
        _: Request<api::SpliceBlobRequest>,
    ) -> Answer<api::SpliceBlobResponse> {
        Err(Status::unimplemented(""))
    }

    async fn get_chunk_mapping(
        &self,
        _: Request<api::GetChunkMappingRequest>,
    ) -> Answer<Self::GetChunkMappingStream> {
        Err(Status::unimplemented(""))
    }

    async fn register_chunk_mapping(
        &self,
        _: Request<Streaming<api::RegisterChunkMappingRequest>>,
    ) -> Answer<api::RegisterChunkMappingResponse> {
        Err(Status::unimplemented(""))
    }
}

/// The hash in the name of a blob, and whether it travels compressed.
fn resource(name: &str) -> (&str, bool) {
    (
        name.rsplit('/').nth(1).unwrap(),
        name.contains("compressed-blobs/zstd/"),
    )
}

#[tonic::async_trait]
impl ByteStream for Service {
    type ReadStream = Stream<bytestream::ReadResponse>;

    async fn read(&self, request: Request<bytestream::ReadRequest>) -> Answer<Self::ReadStream> {
        let (mut state, message) = self.admit("stream out", request)?;
        assert!(message.resource_name.starts_with(&state.instance));
        let (hash, is_packed) = resource(&message.resource_name);
        let data = state.load(hash, is_packed).ok_or(Status::not_found(""))?;
        stream(
            data.chunks(5000)
                .map(|data| Ok(bytestream::ReadResponse { data: data.into() }))
                .collect(),
        )
    }

    async fn write(
        &self,
        request: Request<Streaming<bytestream::WriteRequest>>,
    ) -> Answer<bytestream::WriteResponse> {
        let mut pieces = self.admit("stream in", request)?.1;
        let mut whole = pieces.message().await?.unwrap();
        while !whole.finish_write {
            let piece = pieces.message().await?.unwrap();
            assert_eq!(piece.write_offset as usize, whole.data.len());
            whole.data.extend(piece.data);
            whole.finish_write = piece.finish_write;
        }
        let committed_size = whole.data.len() as i64;
        let (hash, is_packed) = resource(&whole.resource_name);
        self.0.lock().unwrap().store(hash, whole.data, is_packed)?;
        Ok(Response::new(bytestream::WriteResponse { committed_size }))
    }

    async fn query_write_status(
        &self,
        _: Request<bytestream::QueryWriteStatusRequest>,
    ) -> Answer<bytestream::QueryWriteStatusResponse> {
        Err(Status::unimplemented(""))
    }
}

#[tonic::async_trait]
impl Execution for Service {
    type ExecuteStream = Stream<Operation>;
    type WaitExecutionStream = Stream<Operation>;

    async fn execute(&self, request: Request<api::ExecuteRequest>) -> Answer<Self::ExecuteStream> {
        let hash = request.get_ref().action_digest.clone().unwrap().hash;
        if self.admit("execute", request)?.0.fault == Fault::NoWorkerComes {
            std::future::pending::<()>().await;
        }
        let mut state = self.0.lock().unwrap();
        if state.fault == Fault::EvictsOnce {
            state.fault = Fault::None;
            state.blobs.clear();
        }
        if !state.blobs.contains_key(&hash) {
            return Err(Status::failed_precondition("a blob is missing"));
        }
        if state.fault == Fault::CutStream {
            return stream(vec![Ok(Operation {
                name: hash,
                ..Default::default()
            })]);
        }
        stream(vec![Ok(state.finished(&hash))])
    }

    async fn wait_execution(
        &self,
        request: Request<api::WaitExecutionRequest>,
    ) -> Answer<Self::WaitExecutionStream> {
        let (mut state, message) = self.admit("wait", request)?;
        stream(vec![Ok(state.finished(&message.name))])
    }
}
