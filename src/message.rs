//! One turn of a conversation with a model. Each wire or storage format has its own structs for it.

/// Who speaks. The results of tools are the user's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

/// One turn of a conversation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

/// A piece of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Text(String),
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    /// What a service wants back with its tool calls, such as signed reasoning. Only the wire
    /// format that wrote it can read it.
    Replay(String),
}

/// The model's request to run a tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them: meant to be a JSON object, but not always valid.
    pub arguments: String,
}

/// What a tool gave back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub is_error: bool,
}

impl Message {
    /// A message that is only text.
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, parts: vec![Part::Text(text.into())] }
    }

    /// The text parts, as paragraphs.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }

    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolResult(result) => Some(result),
            _ => None,
        })
    }

    /// The text with the calls and results written out, for where only text will do.
    pub fn in_words(&self) -> String {
        let words = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            Part::ToolCall(call) => Some(format!("Call: {} {}", call.name, call.arguments)),
            Part::ToolResult(result) if result.is_error => Some(format!("Error: {}", result.text)),
            Part::ToolResult(result) => Some(format!("Result: {}", result.text)),
            Part::Replay(_) => None,
        });
        words.collect::<Vec<_>>().join("\n\n")
    }

    /// All that the message says, for a digest. A message that is only text gives its role and
    /// that text. Cache keys hold this, so its form must not change.
    pub fn fields(&self) -> Vec<&str> {
        let mut fields = vec![self.role.name()];
        for part in &self.parts {
            match part {
                Part::Text(text) if self.parts.len() == 1 => fields.push(text),
                Part::Text(text) => fields.extend(["text", text]),
                Part::ToolCall(call) => {
                    fields.extend(["tool_call", &call.id, &call.name, &call.arguments]);
                }
                Part::ToolResult(result) => {
                    let kind = if result.is_error { "tool_error" } else { "tool_result" };
                    fields.extend([kind, &result.call_id, &result.text]);
                }
                Part::Replay(replay) => fields.extend(["replay", replay]),
            }
        }
        fields
    }

    /// The size of all parts.
    pub fn bytes(&self) -> usize {
        self.fields().iter().skip(1).map(|field| field.len()).sum()
    }
}
