//! What an event adds to a reply, in either format.

use serde_json::Value;

use crate::llm::fault::Fault;
use crate::llm::types::Finish;

/// What one event, or one unstreamed body, adds to a reply.
#[derive(Debug, Default)]
pub struct Update {
    pub text: String,
    pub reasoning: String,
    /// The field that held the reasoning, where a server wants it back in the same one.
    pub reasoning_field: Option<&'static str>,
    /// Pieces of signed or encrypted reasoning, each with its `index` and `type`.
    pub blocks: Vec<Value>,
    pub calls: Vec<CallPiece>,
    /// Whether the text is the model's refusal.
    pub refuses: bool,
    /// Whether the model works out of sight, so that a long silence may follow.
    pub may_pause: bool,
    /// Whether a choice other than the first goes on. It is not read, but it is charged for.
    pub other_choice: bool,
    pub finish: Option<Finish>,
    pub counts: Counts,
    /// Whether this is the stream's terminator.
    pub done: bool,
}

/// A piece of a tool call. What it lacks is empty.
#[derive(Debug, Default)]
pub struct CallPiece {
    pub index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// Gemini's signature of the reasoning behind the call.
    pub extra_content: Value,
}

/// The server's counts of tokens: totals so far, not increments.
#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub prompt: Option<u64>,
    pub reused: Option<u64>,
    pub cache_written: Option<u64>,
    pub completion: Option<u64>,
    pub reasoning: Option<u64>,
}

impl Counts {
    /// Totals never fall. They are summed and stored, so an absurd one is not believed.
    pub fn raise_to(&mut self, newer: Self) {
        let raise = |count: &mut Option<u64>, newer: Option<u64>| {
            *count = newer.filter(|&newer| newer <= u32::MAX.into()).max(*count);
        };
        raise(&mut self.prompt, newer.prompt);
        raise(&mut self.reused, newer.reused);
        raise(&mut self.cache_written, newer.cache_written);
        raise(&mut self.completion, newer.completion);
        raise(&mut self.reasoning, newer.reasoning);
    }
}

/// The meaning of a finish reason of either format. Unknown ones count as a plain stop.
pub fn finish(reason: &Value) -> Result<Option<Finish>, Fault> {
    let reason = reason.as_str().unwrap_or_default().to_lowercase();
    // Gemini adds a detail, as in `content_filter: RECITATION`.
    Ok(Some(match reason.split(':').next().unwrap_or_default().trim() {
        "" => return Ok(None),
        "length"
        | "max_tokens"
        | "model_length"
        | "model_context_window_exceeded"
        | "pause_turn" => Finish::Length,
        "content_filter" | "refusal" | "safety" | "recitation" | "prohibited_content"
        | "blocklist" | "spii" => Finish::Refusal,
        "tool_calls" | "function_call" | "tool_use" => Finish::ToolCall,
        "error"
        | "abort"
        | "insufficient_system_resource"
        | "function_call_filter"
        | "malformed_function_call" => {
            return Err(Fault::broken(format!("the server gave up on the reply ({reason})")));
        }
        _ => Finish::Stop,
    }))
}

/// A string, or nothing.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
