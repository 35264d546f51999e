//! How services count tokens, and what that costs.

use super::*;

fn counted(usage: Value) -> Value {
    json!({"choices": [], "usage": usage})
}

#[tokio::test]
async fn reasoning_is_part_of_the_output_wherever_it_is_counted() {
    let details = json!({"reasoning_tokens": 900});
    for usage in [
        json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 915}),
        json!({"prompt_tokens": 10, "completion_tokens": 905, "total_tokens": 915,
               "completion_tokens_details": details}),
    ] {
        let reply = outcome(Response::events([say("C"), stop(), counted(usage)]), "").await;
        let expected = Usage { prompt: 10, completion: 905, reasoning: 900, ..Usage::default() };
        assert_eq!(reply.unwrap().usage, expected);
    }
}

#[tokio::test]
async fn a_count_that_more_output_follows_is_not_final() {
    let count = || counted(json!({"prompt_tokens": 10, "completion_tokens": 1}));
    let other = json!({"choices": [{"index": 1, "delta": {"content": "B"}}]});
    for events in [[count(), say("C"), stop(), say("")], [say("C"), stop(), count(), other]] {
        assert!(outcome(Response::events(events), "").await.unwrap().usage.estimated);
    }
}

#[tokio::test]
async fn cached_input_has_its_own_prices() {
    let anthropic = |field: &str| {
        let usage = json!({"input_tokens": 0, field: 1_000_000, "output_tokens": 0});
        json!({"type": "message", "content": [], "stop_reason": "end_turn", "usage": usage})
    };
    let openai = |field: &str| {
        let usage = json!({"prompt_tokens": 1_000_000, "completion_tokens": 0,
                           "prompt_tokens_details": {field: 1_000_000}});
        json!({"choices": [{"message": {}, "finish_reason": "stop"}], "usage": usage})
    };
    let hourly = "kind = 'anthropic'\nparams.cache_control.ttl = '1h'";
    for (body, settings, dollars) in [
        (anthropic("cache_creation_input_tokens"), ANTHROPIC, 12.5),
        (anthropic("cache_creation_input_tokens"), hourly, 20.0),
        (anthropic("cache_read_input_tokens"), ANTHROPIC, 1.0),
        (openai("cache_write_tokens"), "", 12.5),
        (openai("cached_tokens"), "", 10.0),
        (openai("cached_tokens"), "price.cache_read = 2", 2.0),
    ] {
        let mock = Mock::scripted([Response::json(200, body)]);
        let server = server(&mock, &format!("price.input = 10\nprice.output = 1\n{settings}"));
        let usage = ask(&server).await.unwrap().usage;
        assert_eq!(server.endpoint.price.unwrap().of(usage), dollars, "{settings}");
    }
}

#[test]
fn the_most_that_a_reply_takes_heeds_the_configs_params() {
    let params = Params { max_tokens: Some(100), ..Params::default() };
    let request = Request { params, ..request("Which?") };
    for (settings, most) in [
        ("", Some(100)),
        ("params.max_tokens = 20000", Some(20_000)),
        ("params = { max_completion_tokens = 500, n = 8 }", Some(4000)),
        ("params.max_tokens = -1", None),
    ] {
        let usage = server_at("lab", "http://localhost", settings).most_usage(&request);
        assert_eq!(usage.map(|usage| usage.completion), most, "{settings}");
    }
}

/// Ollama with a context of 4,096 tokens, and a tokenizer that takes so many bytes for one.
fn ollama(bytes_per_token: f64) -> Mock {
    Mock::start(move |request| {
        if request.path == "/api/ps" {
            return Response::json(200, json!({"models": [{"name": "m", "context_length": 4096}]}));
        }
        let mut read = 0;
        for turn in request.body["messages"].as_array().unwrap().iter().rev() {
            let tokens = (turn["content"].as_str().unwrap().len() as f64 / bytes_per_token) as u64;
            if read + tokens > 4096 {
                break;
            }
            read += tokens;
        }
        let usage = json!({"prompt_tokens": read, "completion_tokens": 1});
        Response::events([say("C"), stop(), counted(usage)])
    })
}

#[tokio::test]
async fn ollama_dropping_even_one_example_of_smiles_is_found() {
    let example = Message::new(Role::User, "CC(=O)Oc1ccccc1C(=O)O,1.19\n".repeat(10));
    for (examples, bytes_per_token, fits) in
        [(16, 1.1, true), (17, 1.1, false), (53, 1.1, false), (19, 1.5, true)]
    {
        let mock = ollama(bytes_per_token);
        let request = Request { messages: vec![example.clone(); examples], ..request("") };
        let outcome = complete(&server_at("ollama", &mock.url(), ""), &request).await.0;
        let expected = (!fits).then_some(FailureKind::TooLong);
        assert_eq!(outcome.err().map(|failure| failure.kind), expected, "{examples}");
    }
}
