//! The wire formats: what is sent, and what an event in the answer means.

mod anthropic;
mod calls;
mod changes;
mod openai;
mod quirks;
mod reasoning;
mod update;

use serde_json::Value;

pub use calls::Calls;
pub use changes::changes;
pub use quirks::Quirks;
pub use update::{Counts, Update};

use super::endpoint::Endpoint;
use super::fault::Fault;
use super::protocol::Kind;
use super::tokens;
use super::types::{Request, Usage};

/// The names under which servers take a limit on a reply's tokens.
const LIMITS: [&str; 4] = ["max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict"];
/// No service writes a shorter prompt to its prefix cache.
const SHORTEST_CACHED: u64 = 1024;

/// The meaning of one event, or of one unstreamed body.
pub fn read(kind: Kind, data: &[u8]) -> Result<Update, Fault> {
    match (kind, data.trim_ascii()) {
        (_, b"") => Ok(Update::default()),
        (_, b"[DONE]") => Ok(Update { done: true, ..Update::default() }),
        (Kind::OpenAi | Kind::Azure, data) => openai::read(data),
        (Kind::Anthropic, data) => anthropic::read(data),
    }
}

/// The request's body. The config's extra parameters have the last word.
pub fn body(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Value {
    let mut body = match endpoint.kind {
        Kind::OpenAi | Kind::Azure => openai::body(request, quirks),
        Kind::Anthropic => anthropic::body(request),
    };
    body["model"] = endpoint.model.as_str().into();
    body["stream"] = true.into();
    if let Some(temperature) = request.params.temperature.filter(|_| !quirks.no_temperature) {
        body["temperature"] = temperature.into();
    }

    if let Value::Object(fields) = &mut body {
        fields.extend(reasoning::form(endpoint, request, quirks).fields);
        fields.extend(endpoint.params.clone());
        if fields["stream"] == false {
            fields.remove("stream_options");
        }
    }
    body
}

/// The most tokens that a request can be charged for, or `None` when nothing limits its reply.
pub fn most_usage(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Option<Usage> {
    let body = body(endpoint, request, quirks);

    // Given several limits, a server may heed any of them. Zero or less stands for no limit.
    let limits = LIMITS.iter().map(|name| &body[name]).filter(|limit| !limit.is_null());
    let limits: Option<Vec<_>> = limits.map(positive).collect();
    let limit = limits?.into_iter().max()?;
    let choices = ["n", "best_of"].iter().filter_map(|name| positive(&body[name])).max();

    // The config's parameters can add to the prompt, as `system` does.
    let added: usize = endpoint.params.values().map(|value| value.to_string().len()).sum();
    let prompt = tokens::upper_bound(request) + added as u64;
    Some(Usage {
        prompt,
        cache_written: if prompt >= SHORTEST_CACHED { prompt } else { 0 },
        completion: limit.saturating_mul(choices.unwrap_or(1)),
        ..Usage::default()
    })
}

/// A count above zero. Lenient servers also take one that is written as text or as `8.0`.
fn positive(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 1.0).then_some(number.ceil() as u64)
}
