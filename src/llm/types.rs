//! What goes to a model and what comes back, the same for every provider.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{BadInput, bad_input};
use crate::prompt::{Message, Part, Role, ToolCall};
use crate::text::bytes;

/// How a reply is sampled. What is `None` is left to the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Params {
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
}

/// How much a model thinks before it answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reasoning {
    Off,
    Low,
    Medium,
    High,
}

impl Reasoning {
    pub const ALL: [Self; 4] = [Self::Off, Self::Low, Self::Medium, Self::High];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }

    /// Room for this much reasoning and a reply, where a limit is needed and the user set none.
    pub fn usual_limit(self) -> Option<u32> {
        match self {
            Self::Off => None,
            Self::Low => Some(4096),
            Self::Medium => Some(8192),
            Self::High => Some(16_384),
        }
    }
}

impl std::fmt::Display for Reasoning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for Reasoning {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let level = Self::ALL.into_iter().find(|level| text.eq_ignore_ascii_case(level.name()));
        level.ok_or_else(|| bad_input!("reasoning is off, low, medium or high, not \"{text}\""))
    }
}

/// Both protocols take names of up to this many letters, digits, `_` and `-`.
pub const LONGEST_TOOL_NAME: usize = 64;

pub const EMBEDDED_HAS_NO_TOOLS: &str = "the embedded model cannot call tools. Choose a model on a \
    server, or take the tools out of the prompt";

/// A tool that the model may call.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON schema of its arguments.
    pub schema: Value,
}

impl Tool {
    pub fn bytes(&self) -> usize {
        self.name.len() + self.description.len() + self.schema.to_string().len()
    }
}

/// Whether someone is watching. A single question goes ahead of batches and gives up sooner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Interactive,
    Batch,
}

/// One reply to ask for.
#[derive(Debug, Clone)]
pub struct Request {
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub params: Params,
    pub urgency: Urgency,
    /// Lets the embedded model stop once it has finished a line that starts with `Answer:`.
    #[cfg_attr(not(feature = "local"), expect(dead_code, reason = "for the embedded model"))]
    pub stop_at_answer: bool,
    /// Lets the embedded model stop at the end of its first line.
    #[cfg_attr(not(feature = "local"), expect(dead_code, reason = "for the embedded model"))]
    pub one_line: bool,
}

/// What happens while a reply is made.
#[derive(Debug, Clone, PartialEq)]
pub enum Delta {
    Text(String),
    /// Reasoning that the server sends apart from the text.
    Reasoning(String),
    /// Work before the first token.
    #[cfg_attr(not(feature = "local"), expect(dead_code, reason = "for the embedded model"))]
    Progress {
        stage: Stage,
        done: u64,
        total: u64,
    },
    /// The attempt failed: drop what arrived, since the reply starts again after the wait.
    Retry {
        attempt: u32,
        wait: Duration,
        cause: String,
    },
}

/// Work that comes before the first token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "local"), expect(dead_code, reason = "for the embedded model"))]
pub enum Stage {
    /// In bytes.
    Download,
    /// Quantising and loading weights, in tensors.
    Prepare,
    /// Reading the prompt, in tokens.
    Read,
}

impl Stage {
    /// How far the work has come, in words.
    pub fn describe(self, done: u64, total: u64) -> String {
        match self {
            Self::Download => format!("downloading the model: {} of {}", bytes(done), bytes(total)),
            Self::Prepare => format!("preparing the model: {done} of {total} tensors"),
            Self::Read => format!("reading the prompt: {done} of {total} tokens"),
        }
    }
}

/// Why a reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Stop,
    /// At the token limit, or at chemprompt's cap on a reply's size.
    Length,
    /// The model declined, or a content filter blocked or cut the reply. Its text is no answer.
    Refusal,
    ToolCall,
    /// Stopped because it repeated itself.
    Looped,
}

impl Finish {
    /// Whether the model had more to write.
    pub fn is_cut_off(self) -> bool {
        matches!(self, Self::Length | Self::Looped)
    }
}

/// Tokens as the provider counts them, or estimated from the text where it does not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub prompt: u64,
    /// The part of `prompt` that came from a prefix cache.
    pub reused: u64,
    /// The part of `prompt` that was written to a prefix cache, where the service charges for that.
    pub cache_written: u64,
    pub completion: u64,
    /// The part of `completion` that was reasoning, shown or hidden.
    pub reasoning: u64,
    /// Whether the service gave no final count, so that hidden tokens may be missing.
    pub estimated: bool,
}

/// A setting that did not reach the model as it was asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Such as `temperature`, `max_tokens`, `reasoning` or `seed`.
    pub setting: String,
    /// What was really used. Null where that was left to the model.
    pub used: Value,
    /// A sentence for the user.
    pub note: String,
}

impl Change {
    pub(super) fn new(setting: &str, used: impl Into<Value>, note: impl Into<String>) -> Self {
        Self { setting: setting.to_owned(), used: used.into(), note: note.into() }
    }
}

/// A call of a tool, as a stored reply holds it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CalledTool {
    pub id: String,
    pub name: String,
    /// As the model wrote them: meant to be a JSON object, but not always valid.
    pub arguments: String,
}

/// A reply that came to an end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    pub finish: Finish,
    pub usage: Usage,
    /// From sending the request to the first token.
    pub first_token_ms: u64,
    /// From sending the request to the end.
    pub total_ms: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Only where the request offered tools and the finish is `ToolCall`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<CalledTool>,
    /// What the service wants back with the results of those calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
}

impl Reply {
    /// The reply as the turn that goes before the results of its calls.
    pub fn with_calls(&self) -> Message {
        let mut parts: Vec<Part> = self.replay.iter().cloned().map(Part::Replay).collect();
        parts.push(Part::Text(self.text.clone()));
        for CalledTool { id, name, arguments } in self.tool_calls.iter().cloned() {
            parts.push(Part::ToolCall(ToolCall { id, name, arguments }));
        }
        Message { role: Role::Assistant, parts }
    }

    /// Whether reasoning used up the token limit before any of the reply was written.
    pub fn is_starved(&self) -> bool {
        let written = match self.text.split_once("</think>") {
            Some((_, after)) => after,
            None if self.text.trim_start().starts_with("<think>") => "",
            None => &self.text,
        };
        self.finish == Finish::Length && written.trim().is_empty()
    }

    /// Whether the model shows any sign of having reasoned.
    pub(super) fn has_reasoned(&self) -> bool {
        let tagged = self.text.split_once("</think>").map_or("", |(thoughts, _)| thoughts);
        let thoughts = [&self.reasoning, tagged.trim_start().trim_start_matches("<think>")];
        self.usage.reasoning > 0 || thoughts.iter().any(|text| !text.trim().is_empty())
    }

    /// What the user should be told about this reply. The sentences are the same for every reply
    /// that they apply to, so that a run can show each once.
    pub fn notes(&self) -> Vec<&str> {
        let mut notes: Vec<_> = self.changes.iter().map(|change| change.note.as_str()).collect();
        if self.is_starved() {
            notes.push(STARVED);
        }
        if self.finish == Finish::Looped {
            notes.push("the reply repeated itself, and was stopped");
        }
        notes
    }
}

/// What to tell the user of a reply that [`Reply::is_starved`].
pub const STARVED: &str = "the model used up its token limit on reasoning or a tool call, and \
    wrote no reply. Raise --max-tokens, or lower --reasoning";

/// A request that gave no reply. The message says what happened and what to do, and holds no key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

/// How far a failure reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// This request failed, also after any retries; others may work.
    Request,
    /// The messages do not fit the model's context.
    TooLong,
    /// No request will work until the user acts: a wrong key, an unknown model, no quota, no server.
    Fatal,
}

/// Receives the deltas of one reply.
pub type Sink<'a> = &'a mut (dyn FnMut(Delta) + Send);
