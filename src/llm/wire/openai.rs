//! OpenAI's Chat Completions, and the dialects of the servers that copy it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::{arguments_of, replay_of};
use super::quirks::Quirks;
use super::update::{CallPiece, Counts, Update, finish, string};
use crate::llm::fault::Fault;
use crate::llm::types::{Request, Tool};
use crate::prompt::{Message, Part};

/// Some servers read a seed as a signed 32-bit number, and take -1 for "random".
const SEEDS: u64 = 1 << 31;

pub fn body(request: &Request, quirks: Quirks) -> Value {
    let mut body = json!({"messages": request.messages.iter().flat_map(turns).collect::<Vec<_>>()});
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool).collect();
    }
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

fn tool(tool: &Tool) -> Value {
    let function =
        json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
    json!({"type": "function", "function": function})
}

/// Each result of a tool is a turn of its own, and must follow the calls at once.
fn turns(message: &Message) -> Vec<Value> {
    let replay = replay_of(message);
    let mut turns = Vec::new();
    let mut calls = Vec::new();
    for part in &message.parts {
        match part {
            Part::ToolResult(result) => {
                let mark = if result.is_error { "Error: " } else { "" };
                let content = format!("{mark}{}", result.text);
                turns.push(
                    json!({"role": "tool", "tool_call_id": result.call_id, "content": content}),
                );
            }
            Part::ToolCall(call) => {
                let function =
                    json!({"name": call.name, "arguments": arguments_of(call).to_string()});
                let mut sent = json!({"id": call.id, "type": "function", "function": function});
                if let Some(extra) = replay["extra_content"].get(&call.id) {
                    sent["extra_content"] = extra.clone();
                }
                calls.push(sent);
            }
            Part::Text(_) | Part::Replay(_) => {}
        }
    }

    let text = message.text();
    if text.is_empty() && !turns.is_empty() {
        return turns;
    }
    let mut turn = json!({"role": message.role.name(), "content": text});
    if !calls.is_empty() {
        turn["tool_calls"] = calls.into();
    }
    if let Some(blocks) = replay.get("blocks") {
        turn["reasoning_details"] = blocks.clone();
    }
    for (field, reasoning) in replay["fields"].as_object().into_iter().flatten() {
        turn[field] = reasoning.clone();
    }
    turns.push(turn);
    turns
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
    delta: Option<Content>,
    message: Option<Content>,
    finish_reason: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    content: Value,
    refusal: Value,
    reasoning: Value,
    reasoning_content: Value,
    reasoning_details: Value,
    tool_calls: Value,
    function_call: Value,
}

pub fn read(data: &[u8]) -> Result<Update, Fault> {
    let chunk = serde_json::from_slice::<Chunk>(data).map_err(|_| Fault::in_reply(data))?;
    if !chunk.error.is_null() || (chunk.choices.is_none() && chunk.message.is_string()) {
        return Err(Fault::in_reply(data));
    }

    let choices = chunk.choices.into_iter().flatten();
    let (first, others): (Vec<_>, Vec<_>) =
        choices.partition(|choice| choice.index.unwrap_or(0) == 0);
    let choice = first.into_iter().next().unwrap_or_default();
    if !choice.error.is_null() {
        return Err(Fault::in_reply(json!({"error": choice.error}).to_string().as_bytes()));
    }

    let done = choice.delta.is_none() && choice.message.is_some();
    let content = choice.delta.or(choice.message).unwrap_or_default();
    let calls = call_pieces(&content);
    let refusal = text(content.refusal);
    // Servers that send both fields send the same text in each.
    let (field, reasoning) = match text(content.reasoning_content) {
        reasoning if reasoning.is_empty() => ("reasoning", text(content.reasoning)),
        reasoning => ("reasoning_content", reasoning),
    };

    Ok(Update {
        text: text(content.content) + &refusal,
        reasoning_field: (!reasoning.is_empty()).then_some(field),
        reasoning,
        blocks: content.reasoning_details.as_array().cloned().unwrap_or_default(),
        calls,
        refuses: !refusal.is_empty(),
        may_pause: false,
        other_choice: !others.is_empty(),
        finish: finish(&choice.finish_reason)?,
        counts: counts(&chunk.usage),
        done,
    })
}

fn call_pieces(content: &Content) -> Vec<CallPiece> {
    let piece = |call: &Value, function: &Value| CallPiece {
        index: call["index"].as_u64(),
        id: string(&call["id"]),
        name: string(&function["name"]),
        arguments: match &function["arguments"] {
            whole @ Value::Object(_) => whole.to_string(),
            piece => string(piece),
        },
        extra_content: call["extra_content"].clone(),
    };
    if content.function_call.is_object() {
        return vec![piece(&Value::Null, &content.function_call)];
    }
    let calls = content.tool_calls.as_array().into_iter().flatten();
    calls.map(|call| piece(call, &call["function"])).collect()
}

fn counts(usage: &Value) -> Counts {
    let prompt = usage["prompt_tokens"].as_u64();
    let listed = usage["completion_tokens"].as_u64();
    let details = &usage["prompt_tokens_details"];

    // Gemini counts thinking only in the total, and charges for it as output.
    let total = usage["total_tokens"].as_u64();
    let output = total.zip(prompt).and_then(|(total, prompt)| total.checked_sub(prompt));
    let unlisted = output.and_then(|output| output.checked_sub(listed.unwrap_or(0)));

    Counts {
        prompt,
        reused: details["cached_tokens"].as_u64().or(usage["prompt_cache_hit_tokens"].as_u64()),
        cache_written: details["cache_write_tokens"].as_u64(),
        completion: listed.max(output),
        reasoning: usage["completion_tokens_details"]["reasoning_tokens"].as_u64().max(unlisted),
    }
}

/// A string, or the text in a list of parts.
fn text(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => String::new(),
    }
}
