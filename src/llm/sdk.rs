//! What a program needs to send one of our requests through the OpenAI SDK.

use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::protocol::Kind;
use super::types::Request;
use super::wire::{self, Quirks};

/// What the SDK adds to its base address.
const ROUTE: &str = "chat/completions";

/// It holds no key and no password.
#[derive(Debug)]
pub struct SdkRequest {
    pub model: String,
    pub base_url: String,
    pub key_variable: Option<String>,
    /// The body, without the model and the messages.
    pub options: Map<String, Value>,
}

impl SdkRequest {
    pub(super) fn to(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Self {
        let mut options = match endpoint.kind {
            Kind::OpenAi | Kind::Azure => fields(wire::body(endpoint, request, quirks)),
            // Anthropic also takes OpenAI's format at its address, but not its own fields in it.
            Kind::Anthropic => sampling(request),
        };
        options.retain(|name, _| {
            !["model", "messages", "stream", "stream_options"].contains(&name.as_str())
        });
        let url = endpoint.route(ROUTE);
        Self {
            model: endpoint.model.clone(),
            base_url: format!(
                "{}{}",
                url.origin().ascii_serialization(),
                url.path().trim_end_matches(ROUTE)
            ),
            key_variable: endpoint.key_variable.clone(),
            options,
        }
    }

    /// For the embedded model, which has no server. With no address the SDK would send the
    /// user's materials to OpenAI, so it gets that of llama.cpp on this machine.
    #[cfg(feature = "local")]
    pub(super) fn on_this_machine(model: &str, request: &Request) -> Self {
        let base_url = "http://localhost:8080/v1".into();
        Self { model: model.into(), base_url, key_variable: None, options: sampling(request) }
    }
}

fn sampling(request: &Request) -> Map<String, Value> {
    let params = &request.params;
    let mut options = fields(
        json!({"temperature": params.temperature, "max_tokens": params.max_tokens, "seed": params.seed}),
    );
    options.retain(|_, value| !value.is_null());
    options
}

fn fields(body: Value) -> Map<String, Value> {
    match body {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}
