//! The parameters that a server has turned down, and what is sent in their place.

use super::Kind;
use crate::llm::Params;
use crate::llm::endpoint::Endpoint;
use crate::llm::fault::mentions;

/// The name under which the limit on a reply's tokens is sent.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum TokenLimit {
    /// Understood nearly everywhere, whereas Ollama silently ignores the newer name.
    #[default]
    MaxTokens,
    MaxCompletionTokens,
}

impl TokenLimit {
    pub fn name(self) -> &'static str {
        match self {
            Self::MaxTokens => "max_tokens",
            Self::MaxCompletionTokens => "max_completion_tokens",
        }
    }
}

/// How requests to one model differ from the usual. A quirk is never unlearned, so adapting ends.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Quirks {
    pub no_stream_options: bool,
    pub no_seed: bool,
    pub no_temperature: bool,
    pub token_limit: TokenLimit,
}

/// Words for a parameter that is not taken at all, as opposed to a value that is out of range.
const NOT_TAKEN: [&str; 9] = [
    "unsupported",
    "not support",
    "deprecated",
    "unknown",
    "unrecognized",
    "not permitted",
    "not allowed",
    "only the default",
    "may only be set",
];

impl Quirks {
    /// What is known before the first request.
    pub fn of(endpoint: &Endpoint) -> Self {
        let unused = endpoint.kind == Kind::Anthropic;
        let no_seed = unused || endpoint.provider == "gemini";
        Self { no_seed, no_stream_options: unused, ..Self::default() }
    }

    /// Learns from the complaint about a request that was made with the quirks `sent`. Returns
    /// what changes, if asking again can help.
    pub fn learn(&mut self, sent: Self, params: &Params, complaint: &str) -> Option<&'static str> {
        let not_taken = |name| complaint.contains(name) && mentions(complaint, &NOT_TAKEN);
        if params.max_tokens.is_some()
            && sent.token_limit == TokenLimit::MaxTokens
            && not_taken("max_tokens")
        {
            self.token_limit = TokenLimit::MaxCompletionTokens;
            Some("the model takes max_completion_tokens in place of max_tokens")
        } else if !sent.no_stream_options
            && mentions(complaint, &["stream_options", "include_usage"])
        {
            self.no_stream_options = true;
            Some("the server takes no stream_options, so token counts may be estimates")
        } else if !sent.no_seed && complaint.contains("seed") {
            self.no_seed = true;
            Some("the server takes no seed")
        } else if params.temperature.is_some() && !sent.no_temperature && not_taken("temperature") {
            self.no_temperature = true;
            Some("the model takes no temperature, so it samples in its own way")
        } else {
            None
        }
    }
}
