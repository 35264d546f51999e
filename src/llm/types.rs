//! What goes to a model and what comes back, the same for every provider.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{BadInput, bad_input};
use crate::prompt::Message;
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

/// A tool that the model may call.
#[derive(Debug, Clone, PartialEq)]
#[allow(dead_code)] // WIRE
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON schema of its arguments.
    pub schema: serde_json::Value,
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
    #[allow(dead_code)] // WIRE
    pub tools: Vec<Tool>,
    pub params: Params,
    pub urgency: Urgency,
    /// Lets the embedded model stop once it has finished a line that starts with `Answer:`.
    #[cfg_attr(not(feature = "local"), expect(dead_code, reason = "for the embedded model"))]
    pub stop_at_answer: bool,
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

/// Why a whole reply ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Stop,
    /// At the token limit, or at chemprompt's cap on a reply's size.
    Length,
    Refusal,
    ToolCall,
}

/// Tokens as the provider counts them, or estimated from the text where it does not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub prompt: u64,
    /// The part of `prompt` that came from a prefix cache.
    pub reused: u64,
    pub completion: u64,
}

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { input = 0.15, output = 0.6 }")]
pub struct Price {
    #[serde(deserialize_with = "not_negative")]
    pub input: f64,
    #[serde(deserialize_with = "not_negative")]
    pub output: f64,
}

impl Price {
    pub const FREE: Self = Self { input: 0.0, output: 0.0 };

    pub fn of(&self, usage: Usage) -> f64 {
        (usage.prompt as f64 * self.input + usage.completion as f64 * self.output) / 1e6
    }
}

pub(super) fn not_negative<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let number = Some(f64::deserialize(input)?).filter(|n| n.is_finite() && *n >= 0.0);
    number.ok_or_else(|| serde::de::Error::custom("expected a number that is 0 or more"))
}

/// A reply that arrived whole.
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
}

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
