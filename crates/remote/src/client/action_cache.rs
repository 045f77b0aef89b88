//! Keeps values under keys, in a server's action cache.
//!
//! That cache maps actions to their results. So a key becomes an action whose command names it and
//! is never run, and the value is that action's one output file.

use std::ops::Deref;
use std::sync::Arc;

use super::blob::{Blob, Digest, on_bytes};
use super::capabilities::SHA_256;
use super::connect::Client;
use super::connection::Route;
use super::downloads::{MemoryPermit, files_in};
use super::salt;
use crate::api::{self, action_cache_client::ActionCacheClient};
use crate::error::{Error, ErrorKind, Result};

const OUTPUT: &str = "value";

/// The most that the description of a value may hold. A server may put a small value into it.
const MAX_RESULT: usize = 4 << 20;

/// Bytes from a server. Further downloads wait while too many are held, so drop it soon.
pub struct Value {
    bytes: Vec<u8>,
    _permit: MemoryPermit,
}

impl Deref for Value {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Client {
    /// The action for a key, and its command.
    fn action_for(&self, key: &str) -> (Blob, Blob) {
        let mut command = api::Command {
            arguments: vec!["llvm-components-value".into(), key.into()],
            ..Default::default()
        };
        self.capabilities
            .name_outputs(&mut command, vec![OUTPUT.into()]);
        let command = Blob::of_message(&command);
        let action = Blob::of_message(&api::Action {
            command_digest: Some(command.digest.message()),
            // An empty folder is encoded as no bytes.
            input_root_digest: Some(Digest::of(b"").message()),
            ..Default::default()
        });
        (action, command)
    }

    pub async fn get(&self, key: &str) -> Result<Option<Value>> {
        let result = match self.file_for(key).await {
            Ok(file) => self.read_value(file).await,
            Err(error) if error.kind() == ErrorKind::Missing => return Ok(None),
            Err(error) => Err(error),
        };
        let error = match result {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        if error.is_isolated() {
            self.damaged_keys.lock().insert(key.to_owned());
        }
        if error.kind() == ErrorKind::Missing {
            return Ok(None);
        }
        Err(error)
    }

    async fn file_for(&self, key: &str) -> Result<api::OutputFile> {
        let connection = &self.connection;
        let (action, _) = self.action_for(key);
        // The value is not asked for inline. That would be neither compressed nor limited in size.
        let message = api::GetActionResultRequest {
            instance_name: connection.instance(),
            action_digest: Some(action.digest.message()),
            digest_function: SHA_256,
            ..Default::default()
        };
        let send = |channel, request| async move {
            let mut client = ActionCacheClient::new(channel).max_decoding_message_size(MAX_RESULT);
            client.get_action_result(request).await
        };
        let result = connection.call(Route::Calls, 0, message, send).await?;
        if result.exit_code != 0 {
            return Err(Error::new(ErrorKind::Missing, "it has only a failure"));
        }
        let mut files = files_in(result, &[OUTPUT.into()])?;
        let file = files.pop().flatten();
        file.ok_or_else(|| Error::corrupt("a result without its output"))
    }

    async fn read_value(&self, file: api::OutputFile) -> Result<Value> {
        let digest = Digest::of_message(file.digest)?;
        let permit = self.downloads.reserve_memory(digest.size).await?;
        let mut bytes = self.downloads.download(digest, file.contents).await?;
        salt::remove(&mut bytes);
        Ok(Value {
            bytes,
            _permit: permit,
        })
    }

    pub async fn put(&self, key: &str, mut value: Arc<Vec<u8>>) -> Result<()> {
        if self.damaged_keys.lock().contains(key) || salt::seems_present(&value) {
            salt::add(Arc::make_mut(&mut value));
        }
        let connection = &self.connection;
        let value = on_bytes(value.len() as u64, || Blob::new(value)).await;
        let (action, command) = self.action_for(key);
        let output = api::OutputFile {
            path: OUTPUT.into(),
            digest: Some(value.digest.message()),
            ..Default::default()
        };
        let message = api::UpdateActionResultRequest {
            instance_name: connection.instance(),
            action_digest: Some(action.digest.message()),
            action_result: Some(api::ActionResult {
                output_files: vec![output],
                ..Default::default()
            }),
            results_cache_policy: None,
            digest_function: SHA_256,
        };
        // The specification wants the action and its command on the server too.
        self.uploads.upload_once(&[value, action, command]).await?;
        let send = |channel, request| async move {
            ActionCacheClient::new(channel)
                .update_action_result(request)
                .await
        };
        connection.call(Route::Calls, 0, message, send).await?;
        Ok(())
    }
}
