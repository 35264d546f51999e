//! The reasoning setting at each service, and settings that do not arrive as they were asked for.

use super::*;
use Reasoning::{High, Low, Medium, Off};

fn reasoning(level: Reasoning) -> Request {
    Request { params: Params { reasoning: Some(level), ..Params::default() }, ..request("Which?") }
}

/// A whole reply that both protocols can read.
fn reply(thoughts: &str) -> Response {
    Response::json(
        200,
        json!({
            "choices": [{"message": {"content": "C", "reasoning": thoughts}}],
            "type": "message", "content": [{"thinking": thoughts}, {"text": "C"}],
        }),
    )
}

fn used(reply: &Reply) -> Value {
    reply.changes.iter().map(|change| (change.setting.clone(), change.used.clone())).collect()
}

#[tokio::test]
async fn reasoning_is_sent_in_each_services_own_terms() {
    let switch = |is_on: bool| json!({"enable_thinking": is_on});
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    for (provider, level, fields) in [
        ("openai", Off, json!({"reasoning_effort": "none"})),
        ("gemini", Low, json!({"reasoning_effort": "low"})),
        ("ollama", High, json!({"reasoning_effort": "high"})),
        ("openrouter", Medium, json!({"reasoning": {"effort": "medium"}})),
        ("deepseek", Off, json!({"thinking": {"type": "disabled"}})),
        ("deepseek", Low, json!({"thinking": {"type": "enabled"}, "reasoning_effort": "low"})),
        (
            "llamacpp",
            Off,
            json!({"chat_template_kwargs": switch(false), "reasoning_effort": "none"}),
        ),
        ("vllm", Low, json!({"chat_template_kwargs": switch(true), "reasoning_effort": "low"})),
        ("anthropic", Off, json!({"thinking": {"type": "disabled"}, "max_tokens": 4096})),
        (
            "anthropic",
            High,
            json!({"thinking": adaptive, "output_config": {"effort": "high"}, "max_tokens": 16_384}),
        ),
    ] {
        let mock = Mock::scripted([reply(if level == Off { "" } else { "Hm" })]);
        let server = server_at(provider, &mock.url(), "");
        let reply = complete(&server, &reasoning(level)).await.0.unwrap();
        assert_eq!(used(&reply).get("reasoning"), None, "{provider}");

        let mut body = mock.requests()[0].body.clone();
        let usual = ["model", "messages", "stream", "stream_options", "seed"];
        body.as_object_mut().unwrap().retain(|name, _| !usual.contains(&name.as_str()));
        assert_eq!(body, fields, "{provider}");
    }
}

#[tokio::test]
async fn a_level_that_is_turned_down_gives_way_to_the_nearest_and_is_recorded() {
    for (provider, level, refused, complaint, sent, changes) in [
        (
            "openai",
            Off,
            "\"none\"",
            "Unsupported value: 'reasoning_effort' does not support 'none'",
            "minimal",
            json!({"reasoning": "minimal"}),
        ),
        (
            "openai",
            Low,
            "effort",
            "Unrecognized request argument: reasoning_effort",
            "Which?",
            json!({"reasoning": null}),
        ),
        (
            "openai",
            Off,
            "effort",
            "Unrecognized request argument: reasoning_effort",
            "Which?",
            json!({}),
        ),
        (
            "anthropic",
            Off,
            "disabled",
            "thinking.type.disabled is not supported",
            "\"low\"",
            json!({"reasoning": "low"}),
        ),
        (
            "anthropic",
            Low,
            "adaptive",
            "adaptive thinking is not supported on this model",
            "\"budget_tokens\":2048",
            json!({}),
        ),
    ] {
        let mock = Mock::start(move |request| match request.body.to_string().contains(refused) {
            true => Response::error(400, complaint),
            false => reply(""),
        });
        let server = server_at(provider, &mock.url(), "");
        complete(&server, &reasoning(level)).await.0.unwrap();
        let learned_after = mock.requests().len();

        let reply = complete(&server, &reasoning(level)).await.0.unwrap();
        assert_eq!((used(&reply), mock.requests().len()), (changes, learned_after + 1));
        assert!(mock.requests()[learned_after].body.to_string().contains(sent), "{complaint}");
    }
}

#[tokio::test]
async fn what_a_service_changes_without_a_word_is_recorded() {
    let cold = Params { temperature: Some(0.0), max_tokens: Some(9), ..Params::default() };
    let overrides = "params = { temperature = 1, max_tokens = 50 }";
    for (provider, settings, params, thoughts, changes) in [
        ("openai", "", cold.clone(), "", json!({})),
        ("openai", overrides, cold.clone(), "", json!({"temperature": 1, "max_tokens": 50})),
        ("openai", "", reasoning(Off).params, "Hm", json!({"reasoning": "on"})),
        ("vllm", "", reasoning(High).params, "", json!({"reasoning": "off"})),
        ("deepseek", "", reasoning(Medium).params, "Hm", json!({"reasoning": "high"})),
        ("deepseek", "", cold.clone(), "Hm", json!({"temperature": null})),
        ("ollama", "", Params::default(), "", json!({"temperature": 1.0, "top_p": 1.0})),
        ("ollama", "params.top_p = 0.9", cold, "", json!({})),
    ] {
        let mock = Mock::scripted([reply(thoughts)]);
        let request = Request { params, ..request("Which?") };
        let reply = complete(&server_at(provider, &mock.url(), settings), &request).await.0;
        assert_eq!(used(&reply.unwrap()), changes, "{provider} {settings}");
    }
}

#[tokio::test]
async fn a_rejected_temperature_is_on_every_reply_and_is_stored() {
    let mock = Mock::start(|request| match request.body.get("temperature") {
        Some(_) => coded(400, "unsupported_value", "'temperature' does not support 0"),
        None => Response::text("C"),
    });
    let server = server(&mock, "");
    let params = Params { temperature: Some(0.0), ..Params::default() };
    let request = Request { params, ..request("Which?") };
    for _ in 0..2 {
        let reply = complete(&server, &request).await.0.unwrap();
        let stored: Reply = serde_json::from_value(json!(reply)).unwrap();
        assert_eq!(used(&stored), json!({"temperature": null}));
        assert!(stored.notes()[0].contains("takes no temperature"));
    }
}
