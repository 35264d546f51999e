//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Update;
use crate::llm::Request;
use crate::llm::fault::Fault;
use crate::prompt::{Message, Role};

/// The API requires a limit, and every model accepts this one.
const USUAL_MAX_TOKENS: u32 = 4096;

pub fn body(request: &Request) -> Value {
    // The API rejects a turn that is only white space.
    let messages = request.messages.iter().filter(|message| !message.text().trim().is_empty());
    let (system, turns): (Vec<&Message>, Vec<_>) = messages.partition(|m| m.role == Role::System);
    let turn = |message: &Message| json!({"role": message.role.name(), "content": message.text()});
    let turns: Vec<_> = turns.into_iter().map(turn).collect();
    let mut body = json!({
        "messages": turns,
        "max_tokens": request.params.max_tokens.unwrap_or(USUAL_MAX_TOKENS),
    });
    let system: Vec<_> = system.iter().map(|message| message.text()).collect();
    if !system.is_empty() {
        body["system"] = system.join("\n\n").into();
    }
    // All but the last turn is the same for every material, so the cache ends there.
    let shared = match turns.len().checked_sub(2) {
        Some(turn) => Some(&mut body["messages"][turn]["content"]),
        None => body.get_mut("system"),
    };
    if let Some(text) = shared {
        *text = json!([{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]);
    }
    body
}

pub fn read(data: &[u8]) -> Result<Update, Fault> {
    let event = serde_json::from_slice::<Value>(data).ok();
    let event = event.filter(|e| e["error"].is_null()).ok_or_else(|| Fault::in_reply(data))?;
    let mut update = Update::default();
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => add_usage(&mut update, &event["message"]["usage"]),
        "content_block_start" => add_block(&mut update, &event["content_block"]),
        "content_block_delta" => add_block(&mut update, &event["delta"]),
        "message_delta" => {
            update.finish = super::finish(&event["delta"]["stop_reason"])?;
            add_usage(&mut update, &event["usage"]);
        }
        "message_stop" => update.done = true,
        "message" => {
            let blocks = event["content"].as_array().into_iter().flatten();
            blocks.for_each(|block| add_block(&mut update, block));
            add_usage(&mut update, &event["usage"]);
            (update.finish, update.done) = (super::finish(&event["stop_reason"])?, true);
        }
        _ => {}
    }
    Ok(update)
}

fn add_block(update: &mut Update, block: &Value) {
    update.text += block["text"].as_str().unwrap_or_default();
    update.reasoning += block["thinking"].as_str().unwrap_or_default();
    update.calls_tool |= block["type"] == "tool_use" || block["type"] == "input_json_delta";
}

fn add_usage(update: &mut Update, usage: &Value) {
    let reused = usage["cache_read_input_tokens"].as_u64();
    let cached = [reused, usage["cache_creation_input_tokens"].as_u64()].into_iter().flatten();
    let fresh = usage["input_tokens"].as_u64();
    update.prompt_tokens = fresh.map(|fresh| cached.fold(fresh, u64::saturating_add));
    update.reused_tokens = reused;
    update.completion_tokens = usage["output_tokens"].as_u64();
}
