//! What a server's status and words mean.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::prompt::Message;

/// Why an attempt gave no reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// No connection could be made.
    Unreachable,
    /// The server failed before it began a reply.
    Unavailable,
    Loading,
    RateLimited,
    /// The reply was cut, garbled or ended in an error.
    Broken,
    /// No first token came.
    Silent,
    /// The tokens stopped coming.
    Stalled,
    /// The server turned this request down.
    Rejected,
    /// The server turned down a setting that every request has.
    BadSetting,
    /// A content filter blocked the prompt or the reply.
    Filtered,
    /// The reply reached its token limit, which the server tells as an error.
    OutOfTokens,
    /// The model or the server cannot call tools.
    NoTools,
    TooLong,
    WrongKey,
    NoQuota,
    UnknownModel,
    /// What answered is not the API.
    WrongAddress,
    Untrusted,
}

const NO_QUOTA: &[&str] = &[
    "insufficient_quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "billing_error",
    "perday",
    "api usage limit",
    "key limit exceeded",
    "budget limit",
];
const FILTERED: &[&str] = &[
    "content_filter",
    "content filter",
    "content_policy",
    "content management policy",
    "content exists risk",
    "prohibited_content",
    "invalid_prompt",
    "for safety reasons",
    "flagged",
    "moderation",
    "guardrail",
    "output blocked",
    "request blocked",
];
const NO_TOOLS: &[&str] = &[
    "not support tools",
    "support tool use",
    "tools is not supported",
    "tools are not supported",
    "'tools' is not supported",
    "argument supplied: tools",
    "invalid schema for function",
    "tool calling is not supported",
    "function calling is not",
    "--jinja",
    "--enable-auto-tool-choice",
];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "context limit",
    // vLLM, when the prompt leaves a negative number of tokens for the reply.
    "must be at least 1, got -",
    "maximum model length",
    "prompt is too long",
    "request too large",
    "input token count",
];
const WRONG_KEY: &[&str] = &[
    "invalid_api_key",
    "api key not valid",
    "valid api key",
    "api key expired",
    "authentication_error",
];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "model not found",
    "model not exist",
    "not a valid model",
    "invalid model",
    "unknown model",
    "no models loaded",
];

pub fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Whether the text holds one of these names as a whole word.
pub fn names(text: &str, names: &[&str]) -> bool {
    words(text).any(|word| names.contains(&word))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// Servers disagree on statuses, so their words count first.
pub fn classify(status: Option<u64>, complaint: &str) -> Cause {
    let says = |phrases: &[&str]| mentions(complaint, phrases);
    match status {
        Some(300..=399 | 405) => Cause::WrongAddress,
        // OpenRouter holds credit for requests in flight, and frees it as they end.
        _ if says(&["in_flight_budget"]) => Cause::RateLimited,
        Some(402) => Cause::NoQuota,
        _ if says(NO_QUOTA) => Cause::NoQuota,
        Some(401 | 407) => Cause::WrongKey,
        Some(413) => Cause::TooLong,
        Some(400 | 403 | 422 | 451) | None if says(FILTERED) => Cause::Filtered,
        _ if says(&["could not finish the message"]) => Cause::OutOfTokens,
        _ if says(NO_TOOLS) => Cause::NoTools,
        _ if says(TOO_LONG) => Cause::TooLong,
        _ if says(WRONG_KEY) => Cause::WrongKey,
        _ if says(UNKNOWN_MODEL) => Cause::UnknownModel,
        Some(403) => Cause::WrongKey,
        _ if says(&["unexpected endpoint"]) => Cause::WrongAddress,
        Some(404) if says(&["model", "deployment"]) => Cause::UnknownModel,
        Some(404 | 501) => Cause::WrongAddress,
        Some(503) if says(&["loading"]) => Cause::Loading,
        Some(429 | 529) => Cause::RateLimited,
        Some(503) | None if says(&["rate_limit", "overloaded", "busy"]) => Cause::RateLimited,
        None if says(&["invalid_request"]) => Cause::Rejected,
        Some(408 | 409 | 500..) | None => Cause::Unavailable,
        Some(_) => Cause::Rejected,
    }
}

/// So many words in a row that are also in the request were copied from it.
const ECHO_WORDS: usize = 4;

/// A field of an echoed body, such as `'seed': 7`.
static ECHOED_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"['"][a-z_]+\\?['"]: ?([0-9{\[]|true|false)"#).expect("the pattern is valid")
});

/// A complaint without what it copies from the request. A chemist's prompt may well speak of
/// temperature, seeds or a filter, and that says nothing about the server.
pub fn without_echo(complaint: &str, messages: &[Message]) -> String {
    let sent: Vec<_> = messages.iter().map(|message| message.text().to_lowercase()).collect();
    let sent: Vec<Vec<_>> = sent.iter().map(|text| words(text).collect()).collect();
    let runs: HashSet<_> = sent.iter().flat_map(|words| words.windows(ECHO_WORDS)).collect();

    // Each piece is a word, which may be empty, and the one character that ends it.
    let complaint = ECHOED_FIELD.replace_all(complaint, " ").replace("\\n", " ");
    let mut pieces: Vec<_> = complaint.split_inclusive(|c| !is_in_word(c)).collect();
    let found = pieces.iter().enumerate();
    let found = found.filter_map(|(place, &piece)| Some((place, words(piece).next()?)));
    let (places, said): (Vec<_>, Vec<_>) = found.unzip();

    for (places, run) in places.windows(ECHO_WORDS).zip(said.windows(ECHO_WORDS)) {
        if runs.contains(run) {
            for &place in places {
                pieces[place] = " ";
            }
        }
    }
    pieces.concat()
}
