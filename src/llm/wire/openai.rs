//! OpenAI's Chat Completions, and the dialects of the servers that copy it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Quirks, Update};
use crate::llm::Request;
use crate::llm::fault::Fault;
use crate::prompt::Message;

/// Some servers read a seed as a signed 32-bit number, and take -1 for "random".
const SEEDS: u64 = 1 << 31;

pub fn body(request: &Request, quirks: Quirks) -> Value {
    let turn = |message: &Message| json!({"role": message.role.name(), "content": message.text()});
    let mut body = json!({"messages": request.messages.iter().map(turn).collect::<Vec<_>>()});
    if !quirks.no_stream_options {
        body["stream_options"] = json!({"include_usage": true});
    }
    if !quirks.no_seed {
        body["seed"] = (request.params.seed % SEEDS).into();
    }
    if let Some(tokens) = request.params.max_tokens {
        body[quirks.token_limit.name()] = tokens.into();
    }
    body
}

/// Leaves are `Value`s because any of them may be null or of a type that a dialect chose.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Value,
    error: Value,
    /// Marks older vLLM's flat errors.
    message: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    index: Option<u64>,
    delta: Option<Part>,
    message: Option<Part>,
    finish_reason: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    content: Value,
    refusal: Value,
    reasoning: Value,
    reasoning_content: Value,
    tool_calls: Value,
    function_call: Value,
}

pub fn read(data: &[u8]) -> Result<Update, Fault> {
    let chunk = serde_json::from_slice::<Chunk>(data).map_err(|_| Fault::in_reply(data))?;
    if !chunk.error.is_null() || (chunk.choices.is_none() && chunk.message.is_string()) {
        return Err(Fault::in_reply(data));
    }
    let mut choices = chunk.choices.into_iter().flatten();
    let choice = choices.find(|choice| choice.index.unwrap_or(0) == 0).unwrap_or_default();
    if !choice.error.is_null() {
        return Err(Fault::in_reply(json!({"error": choice.error}).to_string().as_bytes()));
    }
    let done = choice.delta.is_none() && choice.message.is_some();
    let part = choice.delta.or(choice.message).unwrap_or_default();
    let (refusal, reasoning) = (text(part.refusal), text(part.reasoning_content));
    let usage = &chunk.usage;
    let reused = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
    Ok(Update {
        text: text(part.content) + &refusal,
        // Servers that send both fields send the same text in each.
        reasoning: if reasoning.is_empty() { text(part.reasoning) } else { reasoning },
        refuses: !refusal.is_empty(),
        calls_tool: !part.tool_calls[0].is_null() || part.function_call.is_object(),
        finish: super::finish(&choice.finish_reason)?,
        prompt_tokens: usage["prompt_tokens"].as_u64(),
        reused_tokens: reused.or(usage["prompt_cache_hit_tokens"].as_u64()),
        completion_tokens: usage["completion_tokens"].as_u64(),
        done,
    })
}

/// A string, or the text in a list of parts.
fn text(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => String::new(),
    }
}
