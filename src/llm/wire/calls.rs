//! Putting streamed tool calls together, with what their service wants back.

use serde_json::{Map, Value, json};

use super::update::{CallPiece, Update};
use crate::llm::types::CalledTool;
use crate::prompt::{Message, Part, ToolCall};

/// The fields of a block of reasoning that arrive in pieces.
const STREAMED: [&str; 4] = ["thinking", "text", "summary", "signature"];

/// The tool calls of one reply so far.
#[derive(Default)]
pub struct Calls {
    calls: Vec<CallPiece>,
    blocks: Vec<Value>,
    reasoning_field: Option<&'static str>,
}

impl Calls {
    /// Takes an update's pieces, and returns their size.
    pub fn add(&mut self, update: &mut Update) -> usize {
        self.reasoning_field = self.reasoning_field.or(update.reasoning_field);
        let mut bytes = 0;
        for piece in update.calls.drain(..) {
            let extra = piece.extra_content.to_string();
            bytes += piece.id.len() + piece.name.len() + piece.arguments.len() + extra.len();
            self.add_call(piece);
        }
        for block in update.blocks.drain(..) {
            bytes += block.to_string().len();
            self.add_block(block);
        }
        bytes
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// Some servers give no index, or the same one to every call, so ids and names count too.
    fn add_call(&mut self, piece: CallPiece) {
        let continues = |call: &&mut CallPiece| match (piece.id.as_str(), piece.index) {
            ("", None) => piece.name.is_empty(),
            ("", index) => call.index == index,
            (id, index) => call.id == id && call.index == index,
        };
        let Some(call) = self.calls.iter_mut().rev().find(continues) else {
            return self.calls.push(piece);
        };

        call.arguments += &piece.arguments;
        if call.name.is_empty() {
            call.name = piece.name;
        }
        if call.extra_content.is_null() {
            call.extra_content = piece.extra_content;
        }
    }

    /// An encrypted block comes whole, as `data`. Others are joined by their index and type.
    fn add_block(&mut self, piece: Value) {
        let Value::Object(piece) = piece else { return };
        let continues = |last: &&mut Value| {
            !piece.contains_key("data")
                && ["index", "type"].iter().all(|&name| last.get(name) == piece.get(name))
        };
        let Some(last) = self.blocks.last_mut().filter(continues) else {
            return self.blocks.push(piece.into());
        };

        for (name, value) in piece {
            match (&mut last[&name], value) {
                (Value::String(text), Value::String(more)) if STREAMED.contains(&name.as_str()) => {
                    *text += &more;
                }
                (_, Value::Null) => {}
                (field, value) => *field = value,
            }
        }
    }

    /// The calls, and the JSON that the formats read back from a `Part::Replay`.
    pub fn finish(self, reasoning: &str) -> (Vec<CalledTool>, Option<String>) {
        let mut replay = Map::new();
        if !self.blocks.is_empty() {
            replay.insert("blocks".into(), self.blocks.into());
        } else if let Some(field) = self.reasoning_field {
            replay.insert("fields".into(), json!({field: reasoning}));
        }

        let mut calls = Vec::new();
        for (position, call) in self.calls.into_iter().enumerate() {
            let id = if call.id.is_empty() { format!("call_{position}") } else { call.id };
            if !call.extra_content.is_null() {
                replay.entry("extra_content").or_insert(Value::Null)[&id] = call.extra_content;
            }
            let is_bare = call.arguments.trim().is_empty();
            let arguments = if is_bare { "{}".to_owned() } else { call.arguments };
            calls.push(CalledTool { id, name: call.name, arguments });
        }
        (calls, (!replay.is_empty()).then(|| Value::Object(replay).to_string()))
    }
}

/// What a message holds for sending back. Null when it holds nothing.
pub fn replay_of(message: &Message) -> Value {
    let replay = message.parts.iter().find_map(|part| match part {
        Part::Replay(replay) => serde_json::from_str(replay).ok(),
        _ => None,
    });
    replay.unwrap_or_default()
}

/// A call's arguments for sending back. Servers refuse a history in which they are no object.
pub fn arguments_of(call: &ToolCall) -> Value {
    Value::Object(serde_json::from_str(&call.arguments).unwrap_or_default())
}
