//! A rendered request as the JSON that is printed and exported.

use serde::{Serialize, Serializer};

use super::{Message, Rendered};

#[derive(Serialize)]
struct ExportedRequest<'a> {
    expert: Option<&'a str>,
    messages: Vec<ExportedMessage>,
}

/// A prompt renders to text alone, so there are no other parts to write.
#[derive(Serialize)]
struct ExportedMessage {
    role: &'static str,
    content: String,
}

impl Serialize for Rendered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let exported = |message: &Message| ExportedMessage {
            role: message.role.name(),
            content: message.text(),
        };
        let messages = self.messages.iter().map(exported).collect();
        ExportedRequest { expert: self.expert.as_deref(), messages }.serialize(serializer)
    }
}
