//! The parameters that a server has turned down, and what is sent in their place.

use crate::llm::complaint::{mentions, names};
use crate::llm::endpoint::Endpoint;
use crate::llm::protocol::Kind;
use crate::llm::types::{Reasoning, Request};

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
    pub no_reasoning_with_tools: bool,
    /// For each level of reasoning, how many ways to ask for it were turned down.
    refused_forms: [usize; Reasoning::ALL.len()],
}

/// Words for a parameter that is not taken at all, as opposed to a value that is out of range.
const NOT_TAKEN: [&str; 10] = [
    "unsupported",
    "not support",
    "deprecated",
    "unknown",
    "unrecognized",
    "not permitted",
    "not allowed",
    "only the default",
    "may only be set",
    "extra_forbidden",
];
const REASONING_FIELDS: [&str; 7] = [
    "reasoning",
    "reasoning_effort",
    "think",
    "thinking",
    "effort",
    "output_config",
    "chat_template_kwargs",
];
/// A complaint that names one of these beside reasoning is not about the level.
const BESIDE_REASONING: [&str; 4] = ["max_tokens", "temperature", "reasoning_content", "signature"];
/// No service has more ways to ask for one level.
const MOST_FORMS: usize = 3;

impl Quirks {
    /// What is known before the first request.
    pub fn of(endpoint: &Endpoint) -> Self {
        let unused = endpoint.kind == Kind::Anthropic;
        let no_seed = unused || endpoint.provider == "gemini";
        Self { no_seed, no_stream_options: unused, ..Self::default() }
    }

    pub fn refused_forms(self, level: Reasoning) -> usize {
        self.refused_forms[level as usize]
    }

    /// Learns from the complaint about a request that was made with the quirks `sent`. Returns
    /// what changes, if asking again can help.
    pub fn learn(
        &mut self,
        sent: Self,
        request: &Request,
        complaint: &str,
    ) -> Option<&'static str> {
        let params = &request.params;
        let not_taken = |name| names(complaint, &[name]) && mentions(complaint, &NOT_TAKEN);
        let is_about_reasoning =
            names(complaint, &REASONING_FIELDS) && !names(complaint, &BESIDE_REASONING);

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
        } else if !sent.no_seed && not_taken("seed") {
            self.no_seed = true;
            Some("the server takes no seed")
        } else if params.temperature.is_some() && !sent.no_temperature && not_taken("temperature") {
            self.no_temperature = true;
            Some("the model takes no temperature, so it samples in its own way")
        } else if !request.tools.is_empty()
            && !sent.no_reasoning_with_tools
            && not_taken("tools")
            && names(complaint, &["reasoning_effort"])
        {
            self.no_reasoning_with_tools = true;
            Some("the model calls tools only with reasoning off")
        } else if let Some(level) = params.reasoning
            && is_about_reasoning
            && sent.refused_forms(level) < MOST_FORMS
        {
            let refused = &mut self.refused_forms[level as usize];
            *refused = (sent.refused_forms(level) + 1).max(*refused);
            Some("the model does not take the reasoning setting as it was first sent")
        } else {
            None
        }
    }
}
