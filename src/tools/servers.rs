//! The config's MCP servers. A process takes one call at a time and is replaced when it fails, so
//! that its failure reaches no other question.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use serde_json::json;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::call::Arguments;
use super::connection::{Cause, Connection};
use super::process::Program;
use crate::llm::Config;
use crate::store::{McpTool, OfferedTool, ToolOutput};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
const USUAL_START_TIMEOUT: Duration = Duration::from_secs(30);

/// All exchanges with servers run on this thread, so that one that floods never stalls a stream.
static RUNTIME: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("mcp".into());
    thread.spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
});

/// Why a server gave no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("the MCP server {server} {cause}")]
pub struct ServerFault {
    server: String,
    cause: Cause,
}

/// The servers that this process has used, by name.
#[derive(Default)]
pub struct Servers(Mutex<HashMap<String, Arc<Server>>>);

/// One server, whose processes start when they are first needed.
pub struct Server {
    program: Program,
    /// Changes with the server's settings and with its program's file.
    pub edition: String,
    timeout: Duration,
    start_timeout: Duration,
    /// One for each process that may run.
    permits: Semaphore,
    idle: Mutex<Vec<Connection>>,
    listed: OnceLock<Vec<OfferedTool>>,
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Servers {
    /// The server as the config has it now. Its program comes from nowhere else.
    pub fn get(&self, name: &str, config: &Config) -> Result<Arc<Server>, ServerFault> {
        let fault = |cause| ServerFault { server: name.to_owned(), cause };
        let settings = config.mcp_server(name).ok_or_else(|| fault(Cause::NotConfigured))?;
        let program =
            Program::new(name, settings, config).map_err(|why| fault(Cause::NoStart(why)))?;
        let edition = program.edition();

        let mut servers = locked(&self.0);
        if let Some(known) = servers.get(name).filter(|known| known.edition == edition) {
            return Ok(known.clone());
        }
        let server = Arc::new(Server {
            program,
            edition,
            timeout: settings.timeout.map_or(USUAL_TIMEOUT, |seconds| seconds.0),
            start_timeout: settings.start_timeout.map_or(USUAL_START_TIMEOUT, |seconds| seconds.0),
            permits: Semaphore::new(settings.concurrency.map_or(1, |most| most.get().into())),
            idle: Mutex::default(),
            listed: OnceLock::new(),
        });
        servers.insert(name.to_owned(), server.clone());
        Ok(server)
    }
}

impl Server {
    /// Its tools, under their own names. The first call blocks while the server starts.
    pub fn tools(self: Arc<Self>) -> Result<Vec<OfferedTool>, ServerFault> {
        if let Some(listed) = self.listed.get() {
            return Ok(listed.clone());
        }
        let (done, outcome) = mpsc::channel();
        let server = self.clone();
        self.runtime()?.spawn(async move { done.send(server.list().await).ok() });

        let listed = outcome.recv().unwrap_or(Err(Cause::Ended));
        let listed = listed.map_err(|cause| self.fault(cause))?;
        Ok(self.listed.get_or_init(|| listed).clone())
    }

    /// Dropping the future stops the process that has the call.
    pub async fn call(
        self: Arc<Self>,
        tool: String,
        arguments: Arguments,
    ) -> Result<ToolOutput, ServerFault> {
        let server = self.clone();
        let calling = async move {
            let _permit = server.permits.acquire().await;
            let connection = server.connection().await?;
            let output = server.in_time(connection.call(tool, arguments)).await?;
            locked(&server.idle).push(connection);
            Ok(output)
        };

        let mut task = JoinSet::new();
        task.spawn_on(calling, self.runtime()?);
        let outcome = task.join_next().await.and_then(Result::ok).unwrap_or(Err(Cause::Ended));
        outcome.map_err(|cause| self.fault(cause))
    }

    async fn list(&self) -> Result<Vec<OfferedTool>, Cause> {
        let _permit = self.permits.acquire().await;
        let connection = self.connection().await?;
        let tools = self.in_time(connection.tools()).await?;
        locked(&self.idle).push(connection);

        Ok(tools.into_iter().map(|tool| self.offered(tool)).collect())
    }

    fn offered(&self, tool: rmcp::model::Tool) -> OfferedTool {
        // The protocol lets a tool without arguments leave this out, and OpenAI does not.
        let mut schema = Arc::unwrap_or_clone(tool.input_schema);
        schema.entry("properties").or_insert_with(|| json!({}));

        OfferedTool {
            name: tool.name.to_string(),
            description: tool.description.unwrap_or_default().into_owned(),
            schema: schema.into(),
            served: Some(McpTool { server: self.program.name.clone(), tool: tool.name.into() }),
        }
    }

    /// An idle process that is still well, or a new one.
    async fn connection(&self) -> Result<Connection, Cause> {
        if let Some(idle) =
            std::iter::from_fn(|| locked(&self.idle).pop()).find(Connection::is_open)
        {
            return Ok(idle);
        }
        let opening = timeout(self.start_timeout, Connection::open(&self.program));
        opening.await.unwrap_or(Err(Cause::SlowStart(self.start_timeout)))
    }

    async fn in_time<T>(
        &self,
        request: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        timeout(self.timeout, request).await.unwrap_or(Err(Cause::Silent(self.timeout)))
    }

    fn runtime(&self) -> Result<&'static Handle, ServerFault> {
        RUNTIME.as_ref().map_err(|error| self.fault(Cause::NoStart(error.to_string())))
    }

    fn fault(&self, cause: Cause) -> ServerFault {
        let fault = ServerFault { server: self.program.name.clone(), cause };
        tracing::warn!(%fault);
        fault
    }
}
