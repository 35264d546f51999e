//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::calls::{arguments_of, replay_of};
use super::update::{CallPiece, Counts, Update, finish, string};
use crate::llm::fault::Fault;
use crate::llm::types::{Reasoning, Request, Tool};
use crate::prompt::{Message, Part, Role};

/// The API requires a limit, and every model accepts this one.
const USUAL_MAX_TOKENS: u32 = 4096;

pub fn max_tokens(request: &Request) -> u32 {
    let for_reasoning = request.params.reasoning.and_then(Reasoning::usual_limit);
    request.params.max_tokens.or(for_reasoning).unwrap_or(USUAL_MAX_TOKENS)
}

pub fn body(request: &Request) -> Value {
    let (system, others): (Vec<_>, Vec<_>) =
        request.messages.iter().partition(|message| message.role == Role::System);
    let turns = turns(&others);
    let last_shared = turns.len().checked_sub(2);
    let mut body = json!({"messages": turns, "max_tokens": max_tokens(request)});

    let system = system.iter().map(|message| message.text()).filter(|text| !is_blank(text));
    let system: Vec<_> = system.collect();
    if !system.is_empty() {
        body["system"] = system.join("\n\n").into();
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool).collect();
    }

    // All but the last turn is the same for every material, so the cache ends there.
    let shared = match last_shared {
        Some(turn) => Some(&mut body["messages"][turn]["content"]),
        None => body.get_mut("system"),
    };
    if let Some(content) = shared {
        end_cache_at(content);
    }
    body
}

/// The API rejects text that is only white space.
fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn tool(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
}

/// All results of one turn's calls must come in one message, before any text.
fn turns(messages: &[&Message]) -> Vec<Value> {
    let is_result = |part: &Part| matches!(part, Part::ToolResult(_));
    let share_a_turn =
        |a: &&Message, b: &&Message| a.role == b.role && a.parts.iter().any(is_result);

    let mut turns = Vec::new();
    for group in messages.chunk_by(share_a_turn) {
        let mut blocks: Vec<_> = group.iter().flat_map(|message| blocks(message)).collect();
        blocks.sort_by_key(|block| block["type"] != "tool_result");
        let content = match blocks.as_slice() {
            [] => continue,
            [only] if only["type"] == "text" => only["text"].clone(),
            _ => blocks.into(),
        };
        turns.push(json!({"role": group[0].role.name(), "content": content}));
    }
    turns
}

/// Thinking goes back first, and as it came.
fn blocks(message: &Message) -> Vec<Value> {
    let mut blocks = replay_of(message)["blocks"].as_array().cloned().unwrap_or_default();
    for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
        block.remove("index");
    }

    blocks.extend(message.parts.iter().filter_map(|part| match part {
        Part::Text(text) if !is_blank(text) => Some(json!({"type": "text", "text": text})),
        Part::ToolCall(call) => Some(json!({
            "type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call),
        })),
        Part::ToolResult(result) => Some(json!({
            "type": "tool_result", "tool_use_id": result.call_id, "content": result.text,
            "is_error": result.is_error,
        })),
        Part::Text(_) | Part::Replay(_) => None,
    }));
    blocks
}

fn end_cache_at(content: &mut Value) {
    if content.is_string() {
        *content = json!([{"type": "text", "text": content}]);
    }
    let last = content.as_array_mut().and_then(|blocks| blocks.last_mut());
    if let Some(block) = last.and_then(Value::as_object_mut) {
        block.insert("cache_control".into(), json!({"type": "ephemeral"}));
    }
}

pub fn read(data: &[u8]) -> Result<Update, Fault> {
    let event = serde_json::from_slice::<Value>(data).ok();
    let event = event.filter(|e| e["error"].is_null()).ok_or_else(|| Fault::in_reply(data))?;
    let index = event["index"].as_u64();

    let mut update = Update::default();
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => update.counts = counts(&event["message"]["usage"]),
        "content_block_start" => add_block(&mut update, index, &event["content_block"]),
        "content_block_delta" => add_block(&mut update, index, &event["delta"]),
        "message_delta" => {
            update.finish = finish(&event["delta"]["stop_reason"])?;
            update.counts = counts(&event["usage"]);
        }
        "message_stop" => update.done = true,
        "message" => {
            for (index, block) in (0..).zip(event["content"].as_array().into_iter().flatten()) {
                add_block(&mut update, Some(index), block);
            }
            update.finish = finish(&event["stop_reason"])?;
            update.counts = counts(&event["usage"]);
            update.done = true;
        }
        _ => {}
    }
    Ok(update)
}

/// Adds a block, or a piece of one. Thinking and a tool's input come in bursts with long pauses.
fn add_block(update: &mut Update, index: Option<u64>, block: &Value) {
    update.text += block["text"].as_str().unwrap_or_default();
    update.reasoning += block["thinking"].as_str().unwrap_or_default();

    match block["type"].as_str().unwrap_or_default() {
        "thinking" | "thinking_delta" | "signature_delta" => update.blocks.push(json!({
            "index": index, "type": "thinking",
            "thinking": string(&block["thinking"]), "signature": string(&block["signature"]),
        })),
        "redacted_thinking" => update.blocks.push(block.clone()),
        "tool_use" | "input_json_delta" => {
            // A streamed call opens with an empty input.
            let is_whole = block["input"].as_object().is_some_and(|input| !input.is_empty());
            let arguments =
                if is_whole { block["input"].to_string() } else { string(&block["partial_json"]) };
            update.calls.push(CallPiece {
                index,
                id: string(&block["id"]),
                name: string(&block["name"]),
                arguments,
                extra_content: Value::Null,
            });
        }
        _ => return,
    }
    update.may_pause = true;
}

fn counts(usage: &Value) -> Counts {
    let reused = usage["cache_read_input_tokens"].as_u64();
    let cache_written = usage["cache_creation_input_tokens"].as_u64();
    let cached = [reused, cache_written].into_iter().flatten();
    Counts {
        prompt: usage["input_tokens"].as_u64().map(|fresh| cached.fold(fresh, u64::saturating_add)),
        reused,
        cache_written,
        completion: usage["output_tokens"].as_u64(),
        reasoning: usage["output_tokens_details"]["thinking_tokens"].as_u64(),
    }
}
