//! Tool calls in both protocols: what is offered, what streams in, and what is sent back.

use super::*;
use crate::prompt::{Message, Part, Role, ToolResult};

fn offering(name: &str) -> Request {
    let tool =
        Tool { name: name.into(), description: "Sums".into(), schema: json!({"type": "object"}) };
    Request { tools: vec![tool], ..request("Which?") }
}

fn called(reply: &Reply) -> Vec<[&str; 3]> {
    reply.tool_calls.iter().map(|call| [&*call.id, &call.name, &call.arguments]).collect()
}

fn pieces(calls: Value) -> Value {
    Response::delta(json!({"tool_calls": calls}))
}

/// The reply, and the body of the request that returns its results: the second is an error.
async fn round_trip(response: Response, settings: &str) -> (Reply, Value) {
    let mock = Mock::scripted([response]);
    let server = server(&mock, settings);
    let mut request = offering("sum");
    let reply = complete(&server, &request).await.0.unwrap();

    // The calls must outlast the cache.
    let reply: Reply = serde_json::from_value(json!(reply)).unwrap();
    request.messages.push(reply.with_calls());
    for (position, call) in reply.tool_calls.iter().enumerate() {
        let result =
            ToolResult { call_id: call.id.clone(), text: "4".into(), is_error: position == 1 };
        request.messages.push(Message { role: Role::User, parts: vec![Part::ToolResult(result)] });
    }
    complete(&server, &request).await.0.unwrap();
    (reply, mock.requests()[1].body.clone())
}

#[tokio::test]
async fn openai_streams_several_calls_and_gets_their_results() {
    let response = Response::calling(&[("sum", r#"{"a":"水"}"#), ("sum", "{broken")]);
    let (reply, body) = round_trip(response.split(), "").await;
    assert_eq!(reply.finish, Finish::ToolCall);
    assert_eq!(called(&reply), [["id0", "sum", r#"{"a":"水"}"#], ["id1", "sum", "{broken"]]);

    let function = json!({"name": "sum", "description": "Sums", "parameters": {"type": "object"}});
    assert_eq!(body["tools"], json!([{"type": "function", "function": function}]));
    let call = |id: &str, arguments: &str| json!({"id": id, "type": "function", "function": {"name": "sum", "arguments": arguments}});
    let calls = [call("id0", r#"{"a":"水"}"#), call("id1", "{}")];
    let messages = json!([
        {"role": "user", "content": "Which?"},
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "id0", "content": "4"},
        {"role": "tool", "tool_call_id": "id1", "content": "Error: 4"},
    ]);
    assert_eq!(body["messages"], messages);
}

#[tokio::test]
async fn calls_are_told_apart_without_an_index_or_an_id() {
    let whole = |id: Option<&str>, index: Option<u64>| {
        pieces(json!([{"id": id, "index": index, "function": {"name": "sum", "arguments": {}}}]))
    };
    for (events, ids) in [
        ([whole(None, None), whole(None, None)], ["call_0", "call_1"]),
        ([whole(Some("a"), Some(0)), whole(Some("b"), Some(0))], ["a", "b"]),
    ] {
        let events = [say("Let me see.")].into_iter().chain(events).chain([stop()]);
        let (reply, _) = round_trip(Response::events(events), "").await;
        assert_eq!(reply.finish, Finish::ToolCall);
        assert_eq!(called(&reply), ids.map(|id| [id, "sum", "{}"]));
    }
}

#[tokio::test]
async fn reasoning_and_signatures_go_back_as_they_came() {
    let signature = json!({"google": {"thought_signature": "s"}});
    let call =
        pieces(json!([{"id": "a", "function": {"name": "sum"}, "extra_content": signature}]));
    let detail = |text: &str| json!([{"type": "reasoning.text", "index": 0, "text": text}]);
    for (field, halves, whole) in [
        ("reasoning_content", [json!("H"), json!("m")], json!("Hm")),
        ("reasoning", [json!("H"), json!("m")], json!("Hm")),
        ("reasoning_details", [detail("H"), detail("m")], detail("Hm")),
    ] {
        let events = halves.map(|half| Response::delta(json!({field: half})));
        let response = Response::events(events.into_iter().chain([call.clone(), stop()]));
        let turn = round_trip(response, "").await.1["messages"][1].clone();
        assert_eq!((&turn[field], &turn["tool_calls"][0]["extra_content"]), (&whole, &signature));
    }
}

#[tokio::test]
async fn anthropic_streams_calls_and_gets_its_thinking_back_with_all_results_in_one_turn() {
    let start = |index: u64, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u64, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let call = |id: &str, input: Value| json!({"type": "tool_use", "id": id, "name": "sum", "input": input});
    let redacted = json!({"type": "redacted_thinking", "data": "x"});
    let response = anthropic_events([
        start(0, json!({"type": "thinking", "thinking": ""})),
        delta(0, json!({"type": "thinking_delta", "thinking": "Hm"})),
        delta(0, json!({"type": "signature_delta", "signature": "s"})),
        start(1, redacted.clone()),
        start(2, call("a", json!({}))),
        delta(2, json!({"type": "input_json_delta", "partial_json": "{\"a\":"})),
        delta(2, json!({"type": "input_json_delta", "partial_json": "1}"})),
        start(3, call("b", json!({}))),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ]);
    let (reply, body) = round_trip(response, ANTHROPIC).await;
    assert_eq!(called(&reply), [["a", "sum", "{\"a\":1}"], ["b", "sum", "{}"]]);

    let tool = json!({"name": "sum", "description": "Sums", "input_schema": {"type": "object"}});
    assert_eq!(body["tools"], json!([tool]));
    let thinking = json!({"type": "thinking", "thinking": "Hm", "signature": "s"});
    let mut last = call("b", json!({}));
    last["cache_control"] = json!({"type": "ephemeral"});
    let result = |id: &str, is_error: bool| json!({"type": "tool_result", "tool_use_id": id, "content": "4", "is_error": is_error});
    let messages = json!([
        {"role": "user", "content": "Which?"},
        {"role": "assistant", "content": [thinking, redacted, call("a", json!({"a": 1})), last]},
        {"role": "user", "content": [result("a", false), result("b", true)]},
    ]);
    assert_eq!(body["messages"], messages);
}

#[tokio::test]
async fn a_call_that_the_limit_cut_is_not_passed_on() {
    let call = pieces(json!([{"id": "a", "function": {"name": "sum", "arguments": "{\"a"}}]));
    let cut = json!({"choices": [{"finish_reason": "length"}]});
    let (reply, _) = round_trip(Response::events([call, cut]), "").await;
    assert_eq!((reply.finish, reply.tool_calls.len()), (Finish::Length, 0));
}

#[tokio::test]
async fn a_model_that_cannot_call_tools_stops_the_run_and_says_so() {
    for response in [
        Response::error(400, "registry.ollama.ai/library/m does not support tools"),
        Response::error(400, "Unsupported parameter: 'tools' is not supported with this model."),
        Response::error(400, "Unrecognized request argument supplied: tools"),
        Response::error(400, "Invalid schema for function 'sum': array schema missing items."),
        Response::error(500, "tools param requires --jinja flag"),
        Response::error(400, "\"auto\" tool choice requires --enable-auto-tool-choice"),
        Response::error(404, "No endpoints found that support tool use."),
    ] {
        let mock = Mock::scripted([response]);
        let failure = complete(&server(&mock, ""), &offering("sum")).await.0.unwrap_err();
        assert_eq!((failure.kind, mock.requests().len()), (FailureKind::Fatal, 1));
        assert!(failure.message.contains("cannot call tools"), "{failure}");
    }

    let mock = Mock::replying("C");
    let failure = complete(&server(&mock, ""), &offering("lab.sum")).await.0.unwrap_err();
    assert!(failure.message.contains("lab.sum") && mock.requests().is_empty());
}

#[tokio::test]
async fn reasoning_is_turned_off_where_it_excludes_tools() {
    let mock = Mock::start(|request| match request.body["reasoning_effort"] == "none" {
        true => Response::text("C"),
        false => Response::error(400, "Function tools with reasoning_effort are not supported"),
    });
    let reply = complete(&server(&mock, ""), &offering("sum")).await.0.unwrap();
    assert_eq!((&*reply.changes[0].setting, &reply.changes[0].used), ("reasoning", &json!("off")));
}
