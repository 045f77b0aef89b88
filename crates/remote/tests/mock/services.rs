//! The mock's answer to each call.

use std::future::pending;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};

use api::action_cache_server::ActionCache;
use api::capabilities_server::Capabilities;
use api::content_addressable_storage_server as storage;
use api::execution_server::Execution;
use bazel_remote_apis::build::bazel::semver::SemVer;
use bazel_remote_apis::google::bytestream::byte_stream_server::ByteStream;
use bazel_remote_apis::google::longrunning::Operation;
use bazel_remote_apis::google::{bytestream, rpc};
use prost::Message;
use tokio_stream::StreamExt;
use tonic::{Code, Request, Response, Status, Streaming};

use super::api;
use super::state::{Fault, PADDING, State, is_marked};

const BATCH_LIMIT: usize = 16 << 10;
const ZSTD: i32 = api::compressor::Value::Zstd as i32;

type Answer<T> = Result<Response<T>, Status>;
type Stream<T> = Pin<Box<dyn tokio_stream::Stream<Item = Result<T, Status>> + Send>>;

#[derive(Clone)]
pub struct Service(pub Arc<Mutex<State>>);

fn stream<T: Send + 'static>(items: Vec<Result<T, Status>>) -> Answer<Stream<T>> {
    Ok(Response::new(Box::pin(tokio_stream::iter(items))))
}

fn status_of(code: Code) -> Option<rpc::Status> {
    Some(rpc::Status {
        code: code as i32,
        ..Default::default()
    })
}

impl Service {
    /// Checks a call's token, and gives its message.
    async fn admit<T>(
        &self,
        call: &str,
        request: Request<T>,
    ) -> Result<(MutexGuard<'_, State>, T), Status> {
        let fault = self.0.lock().unwrap().fault;
        match fault {
            Fault::Stalls => pending().await,
            Fault::StallsUploads if call.ends_with(" in") => pending().await,
            Fault::NoWorkerComes if call == "execute" => pending().await,
            Fault::Slow(delay) => tokio::time::sleep(delay).await,
            _ => {}
        }
        let mut state = self.0.lock().unwrap();
        state.seen.insert(call.into());
        state.check_pause()?;
        if state.fault == Fault::TokenExpiresOnce && call == "get" {
            state.fault = Fault::None;
            return Err(Status::unauthenticated("the token has expired"));
        }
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

#[tonic::async_trait]
impl Capabilities for Service {
    async fn get_capabilities(
        &self,
        request: Request<api::GetCapabilitiesRequest>,
    ) -> Answer<api::ServerCapabilities> {
        let (state, message) = self.admit("capabilities", request).await?;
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
        let (state, message) = self.admit("get", request).await?;
        state.check_instance(&message.instance_name)?;
        let result = state.results.get(&message.action_digest.unwrap().hash);
        let mut result = result.ok_or(Status::not_found(""))?.clone();
        if state.fault == Fault::InlinesMarked {
            let file = &mut result.output_files[0];
            if is_marked(&state.blobs[&file.digest.as_ref().unwrap().hash]) {
                file.contents = vec![0; PADDING];
            }
        }
        Ok(Response::new(result))
    }

    async fn update_action_result(
        &self,
        request: Request<api::UpdateActionResultRequest>,
    ) -> Answer<api::ActionResult> {
        let (mut state, message) = self.admit("update", request).await?;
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
        let (state, mut message) = self.admit("find", request).await?;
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
        let (mut state, message) = self.admit("batch in", request).await?;
        state.check_instance(&message.instance_name)?;
        if message.encoded_len() > BATCH_LIMIT {
            return Err(Status::invalid_argument("the batch is too large"));
        }
        let mut responses = Vec::new();
        for update in message.requests.into_iter().rev() {
            let code = state.code_for(&update.data)?;
            if code == Code::Ok {
                let hash = &update.digest.as_ref().unwrap().hash;
                state.store(hash, update.data, update.compressor == ZSTD)?;
            }
            responses.push(api::batch_update_blobs_response::Response {
                digest: update.digest,
                status: status_of(code),
            });
        }
        Ok(Response::new(api::BatchUpdateBlobsResponse { responses }))
    }

    async fn batch_read_blobs(
        &self,
        request: Request<api::BatchReadBlobsRequest>,
    ) -> Answer<api::BatchReadBlobsResponse> {
        let (mut state, message) = self.admit("batch out", request).await?;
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
            let code = match &data {
                Some(data) => state.code_for(data)?,
                None => Code::NotFound,
            };
            responses.push(api::batch_read_blobs_response::Response {
                digest: Some(digest),
                status: status_of(code),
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
        let (mut state, message) = self.admit("stream out", request).await?;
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
        let mut pieces = self.admit("stream in", request).await?.1;
        let ended_early = || Status::invalid_argument("the stream ended early");
        let mut whole = pieces.message().await?.ok_or_else(ended_early)?;
        while !whole.finish_write {
            let piece = pieces.message().await?.ok_or_else(ended_early)?;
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
        let (mut state, _) = self.admit("execute", request).await?;
        if state.fault == Fault::EvictsOnce {
            state.fault = Fault::None;
            state.blobs.clear();
        }
        if !state.blobs.contains_key(&hash) {
            return Err(Status::failed_precondition("a blob is missing"));
        }
        let running = Operation {
            name: hash.clone(),
            ..Default::default()
        };
        match state.fault {
            Fault::NoWorkerFits => return Err(Status::failed_precondition("no such pool")),
            Fault::SchedulerIsAway => return Err(Status::unavailable("no scheduler")),
            Fault::MissesMarkedUntilSent => return Err(state.report_marked_as_missing()),
            Fault::CutStream => return stream(vec![Ok(running)]),
            Fault::StuckWorker => {
                let updates = tokio_stream::once(Ok(running)).chain(tokio_stream::pending());
                return Ok(Response::new(Box::pin(updates)));
            }
            _ => {}
        }
        stream(vec![Ok(state.finished(&hash))])
    }

    async fn wait_execution(
        &self,
        request: Request<api::WaitExecutionRequest>,
    ) -> Answer<Self::WaitExecutionStream> {
        let (mut state, message) = self.admit("wait", request).await?;
        stream(vec![Ok(state.finished(&message.name))])
    }
}
