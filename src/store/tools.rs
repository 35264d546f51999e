//! What the database holds about tools: those that a trial offers, and what their calls gave.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Ballot, Store, Turn, execute, rows};
use crate::llm::{CalledTool, Tool};
use crate::prompt::{Message, ToolResult};
use crate::text::count;

/// Stands in counts for every name that a model made up.
const UNKNOWN: &str = "(unknown)";

/// A tool as the model is told of it. A trial keeps it, so that a resumed run offers the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OfferedTool {
    pub name: String,
    pub description: String,
    /// The JSON schema of its arguments.
    pub schema: Value,
    /// `None` for a built-in tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served: Option<McpTool>,
}

/// Where a tool is run. It holds names only: the program is the config's to give.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct McpTool {
    pub server: String,
    /// The server's own name for the tool.
    pub tool: String,
}

impl From<&OfferedTool> for Tool {
    fn from(offered: &OfferedTool) -> Self {
        let OfferedTool { name, description, schema, .. } = offered.clone();
        Self { name, description, schema }
    }
}

/// What a call gave, or what was wrong with it. The model is sent either.
pub type ToolOutput = Result<String, String>;

/// One call in an expert's latest reply, on one edition of a server.
#[derive(Debug, Clone)]
pub struct ToolCallKey {
    pub answer: i64,
    pub position: usize,
    pub number: usize,
    pub edition: String,
}

/// How often tools were called.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ToolUse {
    pub tool_calls: usize,
    /// The calls that gave an error, or no result.
    pub tool_errors: usize,
    pub calls_by_tool: BTreeMap<String, usize>,
}

impl ToolUse {
    pub(super) fn of(ballots: &[Ballot], offered: &[OfferedTool]) -> Self {
        let mut tool_use = Self::default();
        for (call, result) in ballots.iter().flat_map(Ballot::tool_calls) {
            let is_offered = offered.iter().any(|tool| tool.name == call.name);
            let name = if is_offered { &call.name } else { UNKNOWN };

            tool_use.tool_calls += 1;
            tool_use.tool_errors += usize::from(result.is_none_or(|result| result.is_error));
            *tool_use.calls_by_tool.entry(name.to_owned()).or_default() += 1;
        }
        tool_use
    }

    /// Pending answers are no results yet, and do not count.
    pub fn sum<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Self {
        let mut sum = Self::default();
        for Answer { tool_use, .. } in answers.into_iter().filter(|answer| !answer.is_pending()) {
            sum.tool_calls += tool_use.tool_calls;
            sum.tool_errors += tool_use.tool_errors;
            for (name, calls) in &tool_use.calls_by_tool {
                *sum.calls_by_tool.entry(name.clone()).or_default() += calls;
            }
        }
        sum
    }
}

/// `3 tool calls (calculate 2, facts 1), 1 failed`.
impl fmt::Display for ToolUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.calls_by_tool.iter().map(|(name, calls)| format!("{name} {calls}"));
        write!(f, "{} ({})", count(self.tool_calls, "tool call"), Vec::from_iter(each).join(", "))?;
        match self.tool_errors {
            0 => Ok(()),
            errors => write!(f, ", {errors} failed"),
        }
    }
}

impl Turn {
    /// The reply's calls with their results. Some servers repeat ids, so they pair by their order.
    pub fn tool_calls(&self) -> impl Iterator<Item = (&CalledTool, Option<&ToolResult>)> {
        let mut results = self.response.iter().flat_map(Message::results);
        self.reply.tool_calls.iter().map(move |call| (call, results.next()))
    }
}

impl Ballot {
    /// Every call of the conversation, oldest first, with its result if the model was sent one.
    pub fn tool_calls(&self) -> impl Iterator<Item = (&CalledTool, Option<&ToolResult>)> {
        let open = self.reply.tool_calls.iter().map(|call| (call, None));
        self.earlier.iter().flat_map(Turn::tool_calls).chain(open)
    }
}

impl Store {
    /// What this call gave before, in this answer or in another that has the same reply.
    pub fn tool_output(&self, key: &ToolCallKey) -> Result<Option<ToolOutput>> {
        let sql = "SELECT text, is_error FROM tool_results JOIN ballots USING (reply)
                   WHERE answer = ? AND position = ? AND number = ? AND edition = ?";
        let ToolCallKey { answer, position, number, edition } = key;
        let params = (answer, *position as i64, *number as i64, edition);

        let found = self.read(|db| rows(db, sql, params, |row| row.try_into()))?.pop();
        Ok(found.map(|(text, is_error)| if is_error { Err(text) } else { Ok(text) }))
    }

    pub fn save_tool_output(&self, key: &ToolCallKey, output: &ToolOutput) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO tool_results
                   SELECT reply, ?3, ?4, ?5, ?6 FROM ballots WHERE answer = ?1 AND position = ?2";
        let ToolCallKey { answer, position, number, edition } = key;
        let (Ok(text) | Err(text)) = output;
        let row = (answer, *position as i64, *number as i64, edition, text, output.is_err());
        self.write(|db| execute(db, sql, row).map(drop))
    }
}
