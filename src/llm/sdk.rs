//! What a program needs to send one of our requests through the OpenAI SDK.

use serde_json::{Map, Value, json};

use super::endpoint::Endpoint;
use super::types::Request;
use super::wire::{self, Quirks};

/// It holds no key and no password.
#[derive(Debug)]
pub struct SdkRequest {
    pub model: String,
    /// `None` where the model has no server that the SDK can ask.
    pub base_url: Option<String>,
    pub key_variable: Option<String>,
    /// The body, without the model and the messages.
    pub options: Map<String, Value>,
}

impl SdkRequest {
    /// For a server that speaks OpenAI's protocol: what we would send it.
    pub(super) fn to(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Self {
        let mut options = fields(wire::body(endpoint, request, quirks));
        options.retain(|name, _| {
            !["model", "messages", "stream", "stream_options"].contains(&name.as_str())
        });
        Self {
            model: endpoint.model.clone(),
            base_url: Some(endpoint.address.to_string()),
            key_variable: endpoint.key_variable.clone(),
            options,
        }
    }

    /// For any other model. The SDK then takes its server from `OPENAI_BASE_URL`.
    pub(super) fn for_any_server(model: &str, request: &Request) -> Self {
        let params = &request.params;
        let mut options = fields(
            json!({"temperature": params.temperature, "max_tokens": params.max_tokens, "seed": params.seed}),
        );
        options.retain(|_, value| !value.is_null());
        Self {
            model: model.into(),
            base_url: None,
            key_variable: Some("OPENAI_API_KEY".into()),
            options,
        }
    }
}

fn fields(body: Value) -> Map<String, Value> {
    match body {
        Value::Object(fields) => fields,
        _ => Map::new(),
    }
}
