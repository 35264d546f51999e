//! What is sent to each kind of server, and how its dialect is read.

use super::*;

fn tuned() -> Request {
    let params =
        Params { temperature: Some(0.7), max_tokens: Some(50), seed: u64::MAX, reasoning: None };
    Request { params, ..request("Which?") }
}

#[tokio::test]
async fn a_reply_streams_with_its_usage_also_when_characters_are_split() {
    let mock = Mock::scripted([Response::text("ΔG of H₂O 🧪\nAnswer: C").split()]);
    let (reply, deltas) = complete(&server(&mock, ""), &tuned()).await;
    let reply = reply.unwrap();
    assert_eq!((reply.text.as_str(), reply.finish), ("ΔG of H₂O 🧪\nAnswer: C", Finish::Stop));
    assert_eq!(reply.usage, Usage { prompt: 100, completion: 5, ..Usage::default() });
    assert_eq!((deltas.len(), shown(&deltas)), (5, reply.text));
    let sent = &mock.requests()[0];
    assert_eq!(sent.path, "/v1/chat/completions");
    assert_eq!(sent.header("authorization").unwrap(), format!("Bearer {KEY}"));
    let body = json!({
        "model": "m", "messages": [{"role": "user", "content": "Which?"}], "stream": true,
        "stream_options": {"include_usage": true},
        "temperature": 0.7, "max_tokens": 50, "seed": i32::MAX,
    });
    assert_eq!(sent.body, body);
}

#[tokio::test]
async fn unset_parameters_are_left_out_and_the_config_adds_its_own() {
    let mock = Mock::replying("C");
    let settings = "params = { top_p = 0.5, top_k = 3, stream = false }\n\
                    headers = { X-Team = 'chem' }\nmodels.m.params = { top_k = 9 }";
    ask(&server(&mock, settings)).await.unwrap();
    let sent = &mock.requests()[0];
    assert_eq!((&sent.body["top_p"], &sent.body["top_k"]), (&json!(0.5), &json!(9)));
    assert_eq!(sent.header("x-team"), Some("chem"));
    for name in ["temperature", "max_tokens", "stream_options"] {
        assert_eq!(sent.body.get(name), None);
    }
}

#[tokio::test]
async fn dialects_of_the_stream_give_the_same_reply() {
    let thought = |field: &str| Response::delta(json!({field: "Hm", "content": null}));
    let both = Response::delta(json!({"reasoning": "Hm", "reasoning_content": "Hm"}));
    let parts = Response::delta(json!({"content": [{"type": "text", "text": "C"}]}));
    let azure_start = json!({"choices": [], "prompt_filter_results": []});
    let azure_filter = json!({"choices": [{"content_filter_results": {}}], "usage": null});
    let new_reason = json!({"choices": [{"delta": null, "finish_reason": "eos"}]});
    let whole = json!({"choices": [{"message": {"content": "C", "reasoning": "Hm"}}]});
    let start = || Response::events([thought("reasoning"), say("C")]);
    for response in [
        Response::events([thought("reasoning_content"), say("C"), stop()]),
        Response::events([both, parts, new_reason]),
        Response::events([azure_start, thought("reasoning"), azure_filter, say("C"), stop()]),
        start().then(": OPENROUTER PROCESSING\n\n").then("data: [DONE]"),
        start().then(format!("data: {}", stop())),
        Response::empty(200, "application/json").then(format!("{whole:#}")),
    ] {
        let reply = outcome(response, "retries = 0").await.unwrap();
        assert_eq!((&*reply.text, &*reply.reasoning, reply.finish), ("C", "Hm", Finish::Stop));
    }
}

#[tokio::test]
async fn think_tags_stay_in_the_text_for_the_grader() {
    let response = Response::events([say("<thi"), say("nk>B</th"), say("ink>C"), stop()]);
    assert_eq!(outcome(response, "").await.unwrap().text, "<think>B</think>C");
}

#[tokio::test]
async fn usage_is_overwritten_and_estimated_when_missing_or_absurd() {
    let usage = |prompt: u64, completion: u64| {
        let cached = json!({"cached_tokens": 4});
        json!({"choices": [], "usage": {
            "prompt_tokens": prompt, "completion_tokens": completion, "prompt_tokens_details": cached
        }})
    };
    for (events, (prompt, reused, completion)) in [
        (vec![usage(9, 1), say("12345678"), stop(), usage(9, 7)], (9, 4, 7)),
        (vec![say("12345678"), stop()], (6, 0, 2)),
        (vec![say("12345678"), stop(), usage(u64::MAX, u64::MAX)], (6, 4, 2)),
    ] {
        let reply = outcome(Response::events(events), "").await.unwrap();
        let estimated = prompt == 6;
        assert_eq!(
            reply.usage,
            Usage { prompt, reused, completion, estimated, ..Usage::default() }
        );
    }
}

#[tokio::test]
async fn each_way_to_finish_is_told_apart() {
    let refusal = Response::delta(json!({"refusal": "I cannot."}));
    let call = Response::delta(json!({"tool_calls": [{"function": {"name": "f"}}]}));
    let filtered = json!({"error": {"message": "blocked", "code": "content_filter"}});
    for (response, finish, text) in [
        (Response::finishing("", "length"), Finish::Length, ""),
        (Response::finishing("I", "content_filter"), Finish::Refusal, "I"),
        (Response::events([refusal, stop()]), Finish::Refusal, "I cannot."),
        (Response::json(400, filtered), Finish::Refusal, ""),
        (Response::finishing("", "tool_calls"), Finish::ToolCall, ""),
        (Response::finishing("", "function_call"), Finish::ToolCall, ""),
        (Response::events([call.clone(), stop()]), Finish::ToolCall, ""),
        (Response::events([say("C"), call, stop()]), Finish::Stop, "C"),
    ] {
        let reply = outcome(response, "").await.unwrap();
        assert_eq!((reply.finish, reply.text.as_str()), (finish, text));
    }
}

#[tokio::test]
async fn rejected_parameters_are_adapted_once_and_remembered() {
    let mock = Mock::start(|request| {
        let complaints = [
            ("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."),
            ("temperature", "Unsupported value: 'temperature' does not support 0.7."),
            ("seed", "Unknown name \"seed\": Cannot find field."),
            ("stream_options", "Unrecognized request argument supplied: stream_options"),
        ];
        match complaints.iter().find(|(name, _)| request.body.get(name).is_some()) {
            Some((_, complaint)) => Response::error(400, complaint),
            None => Response::text("C"),
        }
    });
    let server = server(&mock, "retries = 0");
    for requests in [5, 6] {
        complete(&server, &tuned()).await.0.unwrap();
        assert_eq!(mock.requests().len(), requests);
    }
    assert_eq!(mock.requests()[5].body["max_completion_tokens"], 50);
    assert_eq!(server.adaptations().len(), 4);
}

#[tokio::test]
async fn a_value_out_of_range_is_never_dropped_and_adapting_ends() {
    for (complaint, requests) in [
        ("temperature must be between 0 and 0.5", 1),
        ("max_tokens is too large: 50", 1),
        ("top_k must be above 5", 1),
        ("temperature is not supported", 2),
    ] {
        let mock = Mock::scripted([Response::error(400, complaint)]);
        let failure = complete(&server(&mock, "params.top_k = 1"), &tuned()).await.0.unwrap_err();
        assert_eq!((failure.kind, mock.requests().len()), (FailureKind::Fatal, requests));
        assert!(failure.message.contains(complaint), "{failure}");
    }
}

fn anthropic_stream(stop_reason: &str) -> Response {
    let usage = json!({
        "input_tokens": 5, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 100,
        "output_tokens": 1
    });
    let delta = |delta: Value| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    let text = if stop_reason == "tool_use" { "" } else { "C" };
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
        json!({"type": "not_invented_yet"}),
        delta(json!({"type": "thinking_delta", "thinking": "Hm"})),
        delta(json!({"type": "signature_delta", "signature": "x"})),
        json!({"type": "content_block_start", "content_block": {"type": "text", "text": ""}}),
        delta(json!({"type": "text_delta", "text": text})),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason},
               "usage": {"input_tokens": 5, "output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    anthropic_events(events)
}

#[tokio::test]
async fn anthropic_gets_its_own_format_and_its_cached_tokens_count() {
    let mock = Mock::scripted([anthropic_stream("end_turn")]);
    let turns = [
        (Role::System, "Rules"),
        (Role::User, "Example?"),
        (Role::Assistant, "A"),
        (Role::Assistant, " \n"),
        (Role::User, "Which?"),
    ];
    let messages = turns.map(|(role, text)| Message::new(role, text)).into();
    let request = Request { messages, ..request("") };
    let reply = complete(&server(&mock, ANTHROPIC), &request).await.0.unwrap();
    assert_eq!((&*reply.text, &*reply.reasoning), ("C", "Hm"));
    let Usage { prompt, reused, cache_written, completion, estimated, .. } = reply.usage;
    assert_eq!((prompt, reused, cache_written, completion, estimated), (125, 100, 20, 7, false));
    let sent = &mock.requests()[0];
    assert_eq!((&*sent.path, sent.header("x-api-key")), ("/v1/messages", Some(KEY)));
    assert_eq!(sent.header("anthropic-version"), Some("2023-06-01"));
    assert_eq!(sent.header("authorization"), None);
    let cached = json!([{"type": "text", "text": "A", "cache_control": {"type": "ephemeral"}}]);
    let body = json!({"model": "m", "stream": true, "max_tokens": 4096, "system": "Rules", "messages": [
        {"role": "user", "content": "Example?"},
        {"role": "assistant", "content": cached},
        {"role": "user", "content": "Which?"},
    ]});
    assert_eq!(sent.body, body);
}

#[tokio::test]
async fn anthropic_stop_reasons_are_understood() {
    for (reason, finish) in [
        ("stop_sequence", Finish::Stop),
        ("max_tokens", Finish::Length),
        ("model_context_window_exceeded", Finish::Length),
        ("pause_turn", Finish::Length),
        ("refusal", Finish::Refusal),
        ("tool_use", Finish::ToolCall),
    ] {
        assert_eq!(outcome(anthropic_stream(reason), ANTHROPIC).await.unwrap().finish, finish);
    }
}

#[tokio::test]
async fn anthropic_overload_is_retried_as_a_status_and_as_an_event() {
    let overload =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}});
    let whole = json!({"type": "message", "content": [{"text": "C"}], "stop_reason": "end_turn"});
    let mock = Mock::scripted([
        Response::json(529, overload.clone()),
        Response::events([overload]),
        anthropic_stream("end_turn").cut(),
        Response::json(200, whole),
    ]);
    assert_eq!(ask(&server(&mock, ANTHROPIC)).await.unwrap().text, "C");
    assert_eq!(mock.requests().len(), 4);
}

#[tokio::test]
async fn azure_has_its_own_paths_and_header() {
    let mock = Mock::replying("C");
    let root = mock.url().replace("/v1", "");
    for (base, settings, path) in [
        ("", "", "/openai/v1/chat/completions"),
        ("/openai/v1/", "", "/openai/v1/chat/completions"),
        ("", "api_version = '7'", "/openai/deployments/m/chat/completions?api-version=7"),
        (
            "/openai/deployments/x/chat/completions?api-version=7",
            "",
            "/openai/deployments/m/chat/completions?api-version=7",
        ),
    ] {
        ask(&server_at("azure", &format!("{root}{base}"), settings)).await.unwrap();
        let sent = mock.requests().pop().unwrap();
        assert_eq!((&*sent.path, sent.header("api-key")), (path, Some(KEY)));
    }
}

#[tokio::test]
async fn gemini_gets_no_seed_and_its_models_lose_their_prefix() {
    let listing = Response::json(200, json!({"data": [{"id": "models/flash"}]}));
    let mock = Mock::scripted([Response::text("C"), listing]);
    let server = server_at("gemini", &mock.url(), "");
    ask(&server).await.unwrap();
    assert_eq!(mock.requests()[0].body.get("seed"), None);
    assert_eq!(server.models().await.unwrap(), ["flash"]);
}

#[tokio::test]
async fn lists_of_models_are_paged_and_may_be_null() {
    let mock = Mock::scripted([
        Response::json(200, json!({"data": [{"id": "b"}], "has_more": true, "last_id": "b"})),
        Response::json(200, json!({"data": [{"id": "a"}], "has_more": false, "last_id": "a"})),
        Response::json(200, json!({"object": "list", "data": null})),
        Response::json(200, json!({"error": "Unexpected endpoint or method."})),
    ]);
    let server = server(&mock, ANTHROPIC);
    assert_eq!(server.models().await.unwrap(), ["a", "b"]);
    assert_eq!(mock.requests()[1].path, "/v1/models?limit=1000&after_id=b");
    assert!(server.models().await.unwrap().is_empty());
    assert!(server.models().await.is_err());
}

#[tokio::test]
async fn a_prompt_that_ollama_would_cut_silently_is_too_long() {
    let loaded = json!({"models": [{"name": "m:latest", "context_length": 2048}]});
    let mock = Mock::start(move |request| match request.path.as_str() {
        "/api/ps" => Response::json(200, loaded.clone()),
        _ => Response::text("C"),
    });
    let server = server_at("ollama", &mock.url(), "");
    for _ in 0..2 {
        let failure = complete(&server, &request(&"word ".repeat(2000))).await.0.unwrap_err();
        assert_eq!((failure.kind, mock.requests().len()), (FailureKind::TooLong, 2));
    }
    assert!(complete(&server, &request(&"word ".repeat(1000))).await.0.is_ok());
}

#[tokio::test]
async fn a_configured_context_size_stops_a_long_prompt_before_it_is_sent() {
    let mock = Mock::replying("C");
    let failure = ask(&server(&mock, "context_size = 3")).await.unwrap_err();
    assert_eq!((failure.kind, mock.requests().len()), (FailureKind::TooLong, 0));
}
