//! Running the tools that one reply calls.

use std::sync::Arc;

use super::Engine;
use super::call::Fault;
use crate::dataset::Question;
use crate::llm::CalledTool;
use crate::prompt::{Message, Part, Role, ToolResult};
use crate::store::{McpTool, OfferedTool, ToolCallKey, ToolOutput};
use crate::tools::{self, Arguments, BuiltIn};

/// How many replies of one conversation have their calls run.
pub const MOST_ROUNDS: usize = 8;
/// How many calls of one reply are run.
const MOST_CALLS: usize = 16;

/// The calls of a conversation's latest reply.
pub struct ToolRound {
    pub calls: Vec<CalledTool>,
    /// How many rounds came before.
    pub number: usize,
    pub question: Arc<Question>,
}

/// The expert whose latest reply makes the calls.
#[derive(Clone, Copy)]
pub struct CallingExpert {
    /// `None` where the conversation is not stored.
    pub answer: Option<i64>,
    pub position: usize,
}

impl Engine {
    /// The message with a result for every call. They run in order, since one may prepare for the
    /// next. What the model did wrong is a result; what a server did wrong is a fault.
    pub(super) async fn run_tools(
        &self,
        round: &ToolRound,
        offered: &[OfferedTool],
        expert: CallingExpert,
    ) -> Result<Message, Fault> {
        let mut parts = Vec::new();
        for (number, call) in round.calls.iter().enumerate() {
            let output = match tools::parse_call(offered, &call.name, &call.arguments) {
                _ if round.number >= MOST_ROUNDS => {
                    Err("no more tools can be called; give your answer now".into())
                }
                _ if number >= MOST_CALLS => {
                    Err(format!("only {MOST_CALLS} calls are run at once"))
                }
                Err(mistake) => Err(mistake),
                Ok((OfferedTool { served: Some(served), .. }, arguments)) => {
                    self.call_server(served, arguments, expert, number).await?
                }
                Ok((tool, arguments)) => self.call_built_in(&tool.name, arguments, round).await?,
            };

            let is_error = output.is_err();
            let (Ok(text) | Err(text)) = tools::bounded(output);
            parts.push(Part::ToolResult(ToolResult { call_id: call.id.clone(), text, is_error }));
        }
        Ok(Message { role: Role::User, parts })
    }

    /// These are quick and always give the same, so nothing is kept.
    async fn call_built_in(
        &self,
        name: &str,
        arguments: Arguments,
        round: &ToolRound,
    ) -> anyhow::Result<ToolOutput> {
        let Some(tool) = BuiltIn::named(name) else {
            anyhow::bail!("this run offers the tool {name}, which this release does not have");
        };
        let question = round.question.clone();
        self.blocking(move |_| Ok(tool.run(arguments, &question))).await
    }

    /// The output is kept with the reply, so that a rerun or a resumption does not call again.
    async fn call_server(
        &self,
        served: &McpTool,
        arguments: Arguments,
        CallingExpert { answer, position }: CallingExpert,
        number: usize,
    ) -> Result<ToolOutput, Fault> {
        let server = self.mcp_servers.get(&served.server, &self.config)?;
        let edition = server.edition.clone();
        let key = answer.map(|answer| ToolCallKey { answer, position, number, edition });

        if let Some(key) = key.clone()
            && let Some(kept) = self.blocking(move |engine| engine.store.tool_output(&key)).await?
        {
            return Ok(kept);
        }

        let output = tools::bounded(server.call(served.tool.clone(), arguments).await?);
        if let Some(key) = key {
            let output = output.clone();
            self.blocking(move |engine| engine.store.save_tool_output(&key, &output)).await?;
        }
        Ok(output)
    }
}
