//! The Model Context Protocol with one running process.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientConfig, ContentBlock, EmbeddedResource,
    ProtocolVersion, ResourceContents, Tool,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::process::ChildStdout;

use super::call::Arguments;
use super::process::{Lifeline, Process, Program};
use crate::store::ToolOutput;
use crate::text::{bytes, fit};

/// A server that writes more than this between two requests is cut off.
const MOST_BYTES: usize = 8_000_000;
/// Of a server's own error in a message of ours.
const LONGEST_QUOTE: usize = 200;

/// What a server did, as the end of a sentence about it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("is not in the config")]
    NotConfigured,
    #[error("cannot be started: {0}")]
    NoStart(String),
    #[error("refused the connection ({0})")]
    Refused(String),
    #[error("did not start in {0:?}. If it is only slow, raise its start_timeout")]
    SlowStart(Duration),
    #[error("gave no result in {0:?}, and was stopped. If it is only slow, raise its timeout")]
    Silent(Duration),
    #[error("wrote more than {}, and was stopped", bytes(MOST_BYTES as u64))]
    Flooded,
    #[error("ended without a result. CHEMPROMPT_LOG=FILE keeps its standard error")]
    Ended,
    #[error("failed ({0}). CHEMPROMPT_LOG=FILE keeps its standard error")]
    Failed(String),
}

/// Dropping it stops the process.
pub struct Connection {
    client: RunningService<RoleClient, ClientConfig>,
    written: Written,
    _lifeline: Lifeline,
}

impl Connection {
    /// It tries the handshake of the older protocol first. Probing for the newer one ends servers
    /// of early SDKs, and takes a server that starts slowly for an old one.
    pub async fn open(program: &Program) -> Result<Self, Cause> {
        match Self::start(program, ClientLifecycleMode::Initialize).await {
            Err(Cause::Refused(_)) => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                Self::start(program, ClientLifecycleMode::Discover { preferred_versions }).await
            }
            outcome => outcome,
        }
    }

    async fn start(program: &Program, lifecycle: ClientLifecycleMode) -> Result<Self, Cause> {
        let Process { input, output, lifeline } = program.start().map_err(Cause::NoStart)?;
        let written = Written::default();
        let output = Metered { output, written: written.clone() };

        let handshake =
            ClientConfig::default().with_protocol_version(ProtocolVersion::V_2025_11_25);
        match handshake.serve_with_lifecycle((output, input), lifecycle).await {
            Ok(client) => Ok(Self { client, written, _lifeline: lifeline }),
            Err(ClientInitializeError::JsonRpcError(error)) => {
                Err(Cause::Refused(fit(&error.message, LONGEST_QUOTE)))
            }
            Err(error) => Err(written.blame(failed(error))),
        }
    }

    pub fn is_open(&self) -> bool {
        !self.client.is_transport_closed()
    }

    pub async fn tools(&self) -> Result<Vec<Tool>, Cause> {
        self.written.reset();
        self.client.list_all_tools().await.map_err(|error| self.cause(error))
    }

    /// A call that the server turns down is an output, since the model may do better.
    pub async fn call(&self, tool: String, arguments: Arguments) -> Result<ToolOutput, Cause> {
        self.written.reset();
        let request = CallToolRequestParams::new(tool).with_arguments(arguments);
        match self.client.peer().call_tool(request).await {
            Ok(result) if result.is_error == Some(true) => Ok(Err(text_of(&result))),
            Ok(result) => Ok(Ok(text_of(&result))),
            Err(ServiceError::McpError(error)) => Ok(Err(error.message.into_owned())),
            Err(error) => Err(self.cause(error)),
        }
    }

    fn cause(&self, error: ServiceError) -> Cause {
        self.written.blame(match error {
            ServiceError::TransportClosed | ServiceError::TransportSend(_) => Cause::Ended,
            other => failed(other),
        })
    }
}

fn failed(error: impl ToString) -> Cause {
    Cause::Failed(fit(&error.to_string(), LONGEST_QUOTE))
}

/// OpenAI's protocol takes only text as a result, so all models get only that.
fn text_of(result: &CallToolResult) -> String {
    if result.content.is_empty() {
        return result.structured_content.as_ref().map_or("[empty]".into(), ToString::to_string);
    }
    let texts = result.content.iter().map(|block| match block {
        ContentBlock::Text(block) => block.text.as_str(),
        ContentBlock::Resource(EmbeddedResource {
            resource: ResourceContents::TextResourceContents { text, .. },
            ..
        }) => text,
        _ => "[content that is not text]",
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// The bytes that a server has written since its latest request.
#[derive(Clone, Default)]
struct Written(Arc<AtomicUsize>);

impl Written {
    fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }

    fn is_flood(&self) -> bool {
        self.0.load(Ordering::Relaxed) > MOST_BYTES
    }

    /// A flood looks like a closed connection to the client.
    fn blame(&self, otherwise: Cause) -> Cause {
        if self.is_flood() { Cause::Flooded } else { otherwise }
    }
}

/// A server's output, which ends at a flood.
struct Metered {
    output: ChildStdout,
    written: Written,
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.written.is_flood() {
            let before = buffer.filled().len();
            ready!(Pin::new(&mut self.output).poll_read(context, buffer))?;
            self.written.0.fetch_add(buffer.filled().len() - before, Ordering::Relaxed);
        }
        Poll::Ready(Ok(()))
    }
}
