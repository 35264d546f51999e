//! The APIs that servers speak.

use serde::{Deserialize, Serialize};

/// The API that a server speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    OpenAi,
    Anthropic,
    /// OpenAI's format, with Azure's paths and header.
    Azure,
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
}
