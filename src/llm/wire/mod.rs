//! The wire formats: what is sent, and what an event in the answer means.

mod anthropic;
mod openai;
mod quirks;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use quirks::Quirks;

use super::endpoint::Endpoint;
use super::fault::Fault;
use super::{Finish, Request};

/// The API that a server speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    OpenAi,
    Anthropic,
    /// OpenAI's format, with Azure's paths and header.
    Azure,
}

/// What one event, or one unstreamed body, adds to a reply.
#[derive(Debug, Default)]
pub struct Update {
    pub text: String,
    pub reasoning: String,
    /// Whether the text is the model's refusal.
    pub refuses: bool,
    pub calls_tool: bool,
    pub finish: Option<Finish>,
    /// Totals so far, not increments.
    pub prompt_tokens: Option<u64>,
    pub reused_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    /// Whether this is the stream's terminator.
    pub done: bool,
}

impl Kind {
    /// The header that carries a key, and what stands before the key.
    pub fn key_header(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("authorization", "Bearer "),
            Self::Anthropic => ("x-api-key", ""),
            Self::Azure => ("api-key", ""),
        }
    }

    pub fn chat_route(self) -> &'static str {
        match self {
            Self::OpenAi | Self::Azure => "chat/completions",
            Self::Anthropic => "messages",
        }
    }

    pub fn read(self, data: &[u8]) -> Result<Update, Fault> {
        match (self, data.trim_ascii()) {
            (_, b"") => Ok(Update::default()),
            (_, b"[DONE]") => Ok(Update { done: true, ..Update::default() }),
            (Self::OpenAi | Self::Azure, data) => openai::read(data),
            (Self::Anthropic, data) => anthropic::read(data),
        }
    }
}

/// The request's body. The config's extra parameters have the last word.
pub fn body(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Vec<u8> {
    let mut body = match endpoint.kind {
        Kind::OpenAi | Kind::Azure => openai::body(request, quirks),
        Kind::Anthropic => anthropic::body(request),
    };
    body["model"] = endpoint.model.as_str().into();
    body["stream"] = true.into();
    if let Some(temperature) = request.params.temperature.filter(|_| !quirks.no_temperature) {
        body["temperature"] = temperature.into();
    }
    if let Value::Object(fields) = &mut body {
        fields.extend(endpoint.params.clone());
        if fields["stream"] == false {
            fields.remove("stream_options");
        }
    }
    serde_json::to_vec(&body).unwrap_or_default()
}

/// The meaning of a finish reason of either format. Unknown ones count as a plain stop.
fn finish(reason: &Value) -> Result<Option<Finish>, Fault> {
    Ok(Some(match reason.as_str().unwrap_or_default().to_lowercase().as_str() {
        "" => return Ok(None),
        "length"
        | "max_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "pause_turn" => Finish::Length,
        "content_filter" | "refusal" | "safety" => Finish::Refusal,
        "tool_calls" | "function_call" | "tool_use" => Finish::ToolCall,
        reason @ ("error" | "abort" | "insufficient_system_resource") => {
            return Err(Fault::broken(format!("the server gave up on the reply ({reason})")));
        }
        _ => Finish::Stop,
    }))
}
