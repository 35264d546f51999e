//! The `reasoning` setting in each service's own terms.

use serde_json::{Map, Value, json};

use super::anthropic;
use super::quirks::Quirks;
use crate::llm::endpoint::Endpoint;
use crate::llm::protocol::Kind;
use crate::llm::types::{Reasoning, Request};

/// The least that Anthropic takes as a budget for thinking.
const LEAST_THINKING: u32 = 1024;

/// One way to ask for a level of reasoning.
#[derive(Debug, Default)]
pub struct Form {
    pub fields: Map<String, Value>,
    /// The level that the fields stand for. `None` leaves it to the model.
    pub level: Option<&'static str>,
}

impl Form {
    fn new(level: &'static str, fields: Value) -> Self {
        Self { fields: fields.as_object().cloned().unwrap_or_default(), level: Some(level) }
    }
}

/// The best form that the server has not turned down. When none is left, nothing is sent.
pub fn form(endpoint: &Endpoint, request: &Request, quirks: Quirks) -> Form {
    if quirks.no_reasoning_with_tools && !request.tools.is_empty() {
        return Form::new("off", json!({"reasoning_effort": "none"}));
    }
    let Some(level) = request.params.reasoning else { return Form::default() };

    let forms = match (endpoint.kind, endpoint.provider.as_str()) {
        (Kind::Anthropic, _) => at_anthropic(level, anthropic::max_tokens(request)),
        (_, "deepseek") => vec![at_deepseek(level)],
        (_, "openrouter") => efforts(level, |effort| json!({"reasoning": {"effort": effort}})),
        (_, "vllm" | "llamacpp") => by_template(level),
        _ => efforts(level, |effort| json!({"reasoning_effort": effort})),
    };
    forms.into_iter().nth(quirks.refused_forms(level)).unwrap_or_default()
}

/// A model that cannot stop reasoning is asked for as little as it takes.
fn efforts(level: Reasoning, fields: fn(&str) -> Value) -> Vec<Form> {
    match level {
        Reasoning::Off => vec![
            Form::new("off", fields("none")),
            Form::new("minimal", fields("minimal")),
            Form::new("low", fields("low")),
        ],
        _ => vec![Form::new(level.name(), fields(level.name()))],
    }
}

/// Newer models take an effort, and older ones a budget of tokens: half of the limit at most.
fn at_anthropic(level: Reasoning, max_tokens: u32) -> Vec<Form> {
    let Some(usual_limit) = level.usual_limit() else {
        return vec![
            Form::new("off", json!({"thinking": {"type": "disabled"}})),
            Form::new("low", json!({"output_config": {"effort": "low"}})),
        ];
    };

    let adaptive = json!({
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": level.name()},
    });
    let budget = (usual_limit.min(max_tokens) / 2).max(LEAST_THINKING);
    let manual = json!({"thinking": {"type": "enabled", "budget_tokens": budget}});
    vec![Form::new(level.name(), adaptive), Form::new(level.name(), manual)]
}

/// DeepSeek has no medium.
fn at_deepseek(level: Reasoning) -> Form {
    let effort = match level {
        Reasoning::Off => return Form::new("off", json!({"thinking": {"type": "disabled"}})),
        Reasoning::Low => "low",
        Reasoning::Medium | Reasoning::High => "high",
    };
    Form::new(effort, json!({"thinking": {"type": "enabled"}, "reasoning_effort": effort}))
}

/// Some chat templates read an effort, and others only a switch.
fn by_template(level: Reasoning) -> Vec<Form> {
    let is_on = level != Reasoning::Off;
    let switch = json!({"chat_template_kwargs": {"enable_thinking": is_on}});
    let mut both = switch.clone();
    both["reasoning_effort"] = if is_on { level.name() } else { "none" }.into();
    vec![Form::new(level.name(), both), Form::new(if is_on { "on" } else { "off" }, switch)]
}
