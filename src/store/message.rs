//! A message as the database holds it.

use serde::{Deserialize, Serialize};

use crate::prompt::{Message, Part, Role, ToolCall, ToolResult};

/// A message that is only text is `{"role", "content"}`. Any other has a list as its content.
#[derive(Serialize, Deserialize)]
pub struct StoredMessage {
    #[serde(with = "StoredRole")]
    role: Role,
    content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "snake_case")]
enum StoredRole {
    System,
    User,
    Assistant,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<StoredPart>),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum StoredPart {
    Text { text: String },
    ToolCall { id: String, name: String, arguments: String },
    ToolResult { call_id: String, text: String, is_error: bool },
    Replay { data: String },
}

impl From<&Message> for StoredMessage {
    fn from(message: &Message) -> Self {
        let content = match message.parts.as_slice() {
            [Part::Text(text)] => Content::Text(text.clone()),
            parts => Content::Parts(parts.iter().cloned().map(StoredPart::from).collect()),
        };
        Self { role: message.role, content }
    }
}

impl From<StoredMessage> for Message {
    fn from(stored: StoredMessage) -> Self {
        let parts = match stored.content {
            Content::Text(text) => vec![Part::Text(text)],
            Content::Parts(parts) => parts.into_iter().map(Part::from).collect(),
        };
        Self { role: stored.role, parts }
    }
}

impl From<Part> for StoredPart {
    fn from(part: Part) -> Self {
        match part {
            Part::Text(text) => Self::Text { text },
            Part::ToolCall(ToolCall { id, name, arguments }) => {
                Self::ToolCall { id, name, arguments }
            }
            Part::ToolResult(ToolResult { call_id, text, is_error }) => {
                Self::ToolResult { call_id, text, is_error }
            }
            Part::Replay(data) => Self::Replay { data },
        }
    }
}

impl From<StoredPart> for Part {
    fn from(part: StoredPart) -> Self {
        match part {
            StoredPart::Text { text } => Self::Text(text),
            StoredPart::ToolCall { id, name, arguments } => {
                Self::ToolCall(ToolCall { id, name, arguments })
            }
            StoredPart::ToolResult { call_id, text, is_error } => {
                Self::ToolResult(ToolResult { call_id, text, is_error })
            }
            StoredPart::Replay { data } => Self::Replay(data),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(message: &Message) -> String {
        serde_json::to_string(&StoredMessage::from(message)).unwrap()
    }

    #[test]
    fn text_keeps_the_form_of_format_1_and_every_part_comes_back() {
        let text = Message::new(Role::User, "urea");
        assert_eq!(stored(&text), r#"{"role":"user","content":"urea"}"#);

        let parts = vec![
            Part::Replay("[]".into()),
            Part::Text("Let me see.".into()),
            Part::ToolCall(ToolCall { id: "1".into(), name: "sum".into(), arguments: "{".into() }),
            Part::ToolResult(ToolResult { call_id: "1".into(), text: "no".into(), is_error: true }),
        ];
        for message in [text, Message { role: Role::Assistant, parts }] {
            let read: StoredMessage = serde_json::from_str(&stored(&message)).unwrap();
            assert_eq!(Message::from(read), message);
        }
    }
}
