//! Faults of the service: which are asked again, and how far the others reach.

use std::time::{Duration, SystemTime};

use futures_util::future::join_all;
use tokio::time::Instant;

use super::*;
use crate::llm::complaint::Cause;
use crate::llm::fault::Fault;
use crate::llm::partial::MOST_REPLY_BYTES;
use crate::llm::retry::{Health, Retries};
use FailureKind::{Fatal, TooLong};

#[tokio::test]
async fn a_passing_fault_is_asked_again_and_leaves_nothing_in_the_reply() {
    let wrong = || Response::text("Answer: A");
    let late_error = json!({"choices": [{"delta": {}, "finish_reason": "error"}]});
    for fault in [
        Response::error(408, "timeout"),
        Response::error(409, "conflict"),
        Response::error(500, "oops"),
        Response::error(503, "server busy"),
        Response::empty(502, "text/html").then("<html>Bad gateway</html>"),
        Response::rate_limited("0"),
        Response::error(400, "odd").header("x-should-retry", "true"),
        Response::json(200, json!({"error": "the model crashed"})),
        Response::events([say("Answer: A")]),
        Response::events([say("Answer: A"), late_error]),
        Response::events([say("A")]).then("data: {\"choi\n\n").then("data: [DONE]\n\n"),
        Response::events([say("A")]).then("error: {\"code\": 500}\n\n").then("data: [DONE]\n\n"),
        Response::events([]).then("data: [DONE]\n\n"),
        Response::events([]),
        Response::json(
            402,
            json!({"error": {"code": 402, "message": "Insufficient credits",
            "metadata": {"reason": "in_flight_budget_exhausted"}}}),
        ),
        wrong().cut(),
        wrong().failing(),
    ] {
        let mock = Mock::scripted([fault.clone(), Response::text("Answer: C")]);
        let (reply, deltas) = complete(&server(&mock, ""), &request("Which?")).await;
        assert_eq!(reply.map(|reply| reply.text), Ok("Answer: C".into()), "{fault:?}");
        assert_eq!((shown(&deltas).as_str(), mock.requests().len()), ("Answer: C", 2));
    }
}

#[tokio::test]
async fn a_lasting_fault_is_not_asked_again_and_says_what_to_do() {
    let flat = json!({"object": "error", "message": "maximum context length is 9", "code": 400});
    let wrapped = json!([{"error": {"code": 400, "message": "API key not valid."}}]);
    let llama = json!({"error": {"message": "too big", "type": "exceed_context_size_error"}});
    let no_credit = json!({"error": {"code": 402, "message": "pay"}});
    let lm_studio = json!({"error": "Unexpected endpoint or method. (POST /chat/completions)"});
    for (response, kind, saying) in [
        (Response::error(401, "bad key"), Fatal, "Check the key in LAB_KEY"),
        (Response::error(403, "forbidden"), Fatal, "LAB_KEY"),
        (Response::json(400, wrapped), Fatal, "LAB_KEY"),
        (Response::error(404, "model 'm' not found"), Fatal, "chemprompt models lab"),
        (Response::error(400, "m is not a valid model ID"), Fatal, "has no model \"m\""),
        (Response::error(404, "File Not Found"), Fatal, "base URL"),
        (Response::json(200, lm_studio), Fatal, "base URL"),
        (Response::empty(200, "text/html").then("<html>Sign in</html>"), Fatal, "base URL"),
        (coded(429, "insufficient_quota", "over"), Fatal, "quota"),
        (Response::error(400, "Your credit balance is too low"), Fatal, "quota"),
        (Response::error(400, "You have reached your specified API usage limits."), Fatal, "quota"),
        (Response::events([no_credit]), Fatal, "quota"),
        (Response::rate_limited("3600"), Fatal, "3600 s"),
        (coded(400, "context_length_exceeded", "long"), TooLong, "Shorten"),
        (coded(429, "rate_limit_exceeded", "Request too large for m"), TooLong, "Shorten"),
        (Response::error(400, "prompt is too long: 9 tokens"), TooLong, "9 tokens"),
        (Response::error(400, "max_tokens must be at least 1, got -20."), TooLong, "Shorten"),
        (Response::json(400, flat.clone()), TooLong, "is 9"),
        (Response::events([flat]), TooLong, "is 9"),
        (Response::json(500, llama), TooLong, "too big"),
        (Response::error(400, "roles must alternate"), FailureKind::Request, "alternate"),
        (Response::error(500, "no").header("x-should-retry", "false"), FailureKind::Request, "no"),
    ] {
        let mock = Mock::scripted([response]);
        let failure = ask(&server(&mock, "")).await.unwrap_err();
        assert_eq!((failure.kind, mock.requests().len()), (kind, 1), "{failure}");
        assert!(failure.message.contains(saying), "{failure}");
    }
}

#[tokio::test]
async fn a_batch_asks_ten_times_more_and_a_single_question_twice() {
    for (urgency, requests) in [(Urgency::Batch, 11), (Urgency::Interactive, 3)] {
        let mock = Mock::scripted([Response::error(500, "oops")]);
        let (result, deltas) =
            complete(&server(&mock, ""), &Request { urgency, ..request("") }).await;
        assert_eq!(result.unwrap_err().kind, FailureKind::Request);
        assert_eq!((mock.requests().len(), deltas.len()), (requests, requests - 1));
        for delta in deltas {
            let Delta::Retry { attempt, wait, cause } = delta else { panic!("{delta:?}") };
            let ceiling = Duration::from_millis(1 << (attempt - 1).min(5));
            assert!(ceiling / 2 <= wait && wait <= ceiling && cause == "HTTP 500: oops");
        }
    }
}

#[tokio::test]
async fn retry_after_is_honoured_in_each_of_its_forms() {
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
    for (response, seconds) in [
        (Response::rate_limited(&date), 60.0..=110.0),
        (Response::rate_limited("2.5"), 2.5..=2.75),
        (Response::rate_limited("60").header("retry-after-ms", "1500"), 1.5..=1.65),
        (Response::error(503, "busy").header("retry-after", "7"), 7.0..=7.7),
        (Response::rate_limited("-1"), 0.0..=0.001),
        (Response::rate_limited("NaN"), 0.0..=0.001),
    ] {
        let mock = Mock::scripted([response]);
        let (server, request) = (server(&mock, ""), request(""));
        let (sender, mut deltas) = tokio::sync::mpsc::unbounded_channel();
        let mut sink = |delta| sender.send(delta).unwrap();
        let meter = Meter::default();
        let delta = tokio::select! {
            delta = deltas.recv() => delta,
            result = server.complete(&request, &mut sink, &meter) => panic!("{result:?}"),
        };
        let Some(Delta::Retry { wait, .. }) = delta else { panic!("{delta:?}") };
        assert!(seconds.contains(&wait.as_secs_f64()), "{wait:?}");
    }
}

#[tokio::test]
async fn a_loading_server_is_waited_for_beyond_the_retries() {
    let mut responses = vec![coded(503, "unavailable_error", "Loading model"); 15];
    responses.push(Response::text("C"));
    assert_eq!(ask(&server(&Mock::scripted(responses), "")).await.unwrap().text, "C");
}

#[tokio::test]
async fn a_server_that_is_gone_or_fails_every_request_is_fatal() {
    let mock = Mock::replying("C");
    let gone = server(&mock, "");
    ask(&gone).await.unwrap();
    drop(mock);
    let failure = ask(&gone).await.unwrap_err();
    assert!(failure.kind == Fatal && failure.message.contains("is running"), "{failure}");

    let mock = Mock::scripted([Response::error(502, "Bad gateway")]);
    let failing = server(&mock, "");
    for result in join_all((0..4).map(|_| ask(&failing))).await {
        assert_eq!(result.unwrap_err().kind, Fatal);
    }
}

#[tokio::test]
async fn a_server_that_finishes_no_reply_is_fatal() {
    let mock = Mock::scripted([Response::text("A").failing()]);
    let server = server(&mock, "");
    let results = join_all((0..8).map(|_| ask(&server))).await;
    assert_eq!(results.last().unwrap().as_ref().unwrap_err().kind, Fatal);
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_is_fatal_only_when_it_lets_nothing_through_for_minutes() {
    let policy = resolve("vllm:m", None, "", &[]).unwrap().policy;
    for others_get_through in [true, false] {
        let (mut retries, mut health) = (Retries::new(policy, Urgency::Batch), Health::default());
        let fault = Fault::new(Cause::RateLimited, "");
        assert!(retries.after(&fault, Instant::now(), &mut health).is_ok());
        tokio::time::sleep(Duration::from_secs(200)).await;
        if others_get_through {
            health.served();
        }
        let failure = retries.after(&fault, Instant::now(), &mut health).err();
        assert_eq!(failure, (!others_get_through).then_some(Fatal));
    }
}

#[tokio::test]
async fn prompts_that_crash_a_working_server_fail_alone() {
    let mock = Mock::start(|request| match request.question() {
        "poison" => Response::error(500, "oops"),
        _ => Response::text("C"),
    });
    let (server, poison) = (server(&mock, ""), request("poison"));
    ask(&server).await.unwrap();
    for (result, _) in join_all((0..3).map(|_| complete(&server, &poison))).await {
        assert_eq!(result.unwrap_err().kind, FailureKind::Request);
    }
}

#[tokio::test]
async fn comments_and_empty_events_do_not_keep_a_stream_alive() {
    let empty = format!("data: {}\n\n", say(""));
    for (response, setting) in [
        (Response::text("A").stalled(), "stall_timeout"),
        (Response::text("A").endless(": keep-alive\n\n").paced_ms(2), "stall_timeout"),
        (Response::text("A").endless(empty), "stall_timeout"),
        (Response::events([]).endless(": keep-alive\n\n"), "first_token_timeout"),
        (Response::text("A").after_ms(60_000), "first_token_timeout"),
    ] {
        let mock = Mock::scripted([response]);
        let settings = match setting {
            "stall_timeout" => "stall_timeout = 0.03\nfirst_token_timeout = 60\nretries = 1",
            _ => "first_token_timeout = 0.03\nretries = 1",
        };
        let (result, deltas) = complete(&server(&mock, settings), &request("")).await;
        assert!(result.unwrap_err().message.contains(setting));
        assert!(deltas.iter().any(|delta| matches!(delta, Delta::Retry { .. })));
    }
}

#[tokio::test]
async fn a_finished_reply_counts_though_the_connection_stays_open() {
    let finished = Response::events([say("C")]).stalled().then(format!("data: {}\n\n", stop()));
    for response in [finished.clone(), finished.then("data: [DONE]\n\n")] {
        let settings = "stall_timeout = 0.5\nfirst_token_timeout = 60\nretries = 0";
        assert_eq!(outcome(response, settings).await.unwrap().text, "C");
    }
}

#[tokio::test]
async fn endless_and_huge_replies_are_capped() {
    let varied: String = ('一'..).take(5000).collect();
    let event = format!("data: {}\n\n", say(&varied));
    let huge = Response::text(&"水".repeat(MOST_REPLY_BYTES / 2));
    for response in [Response::events([]).endless(event), huge] {
        let reply = outcome(response, "").await.unwrap();
        assert_eq!((reply.finish, reply.text.len()), (Finish::Length, MOST_REPLY_BYTES / 3 * 3));
    }
    let line = Response::events([]).then("data: ").endless("x".repeat(1 << 16));
    assert!(outcome(line, "").await.unwrap_err().message.contains("8 MiB"));
    let error = Response::empty(400, "text/plain").endless("no \u{1b}[2J".repeat(1000));
    let message = outcome(error, "").await.unwrap_err().message;
    assert!(message.len() < 1000 && !message.contains('\u{1b}'), "{message}");
}

#[tokio::test]
async fn dropping_the_future_hangs_up() {
    use tokio::io::AsyncReadExt;

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = server_at("lab", &listener.local_addr().unwrap().to_string(), "");
    let receive = async {
        let mut connection = listener.accept().await.unwrap().0;
        connection.read_u8().await.unwrap();
        connection
    };
    let mut connection = tokio::select! {
        connection = receive => connection,
        result = ask(&server) => panic!("{result:?}"),
    };
    let mut rest = Vec::new();
    let closed = tokio::time::timeout(Duration::from_secs(60), connection.read_to_end(&mut rest));
    assert!(closed.await.is_ok());
}

#[tokio::test]
async fn a_content_filter_gives_a_refusal_however_it_speaks() {
    let blocked = json!({"error": {"message": "Output blocked by content filtering policy"}});
    let late = json!({"choices": [{"finish_reason": "content_filter"}]});
    for (response, text) in [
        (coded(400, "invalid_prompt", "We've limited access to this content"), ""),
        (Response::error(403, "Request blocked: prompt injection patterns detected"), ""),
        (Response::json(400, blocked.clone()), ""),
        (Response::events([say("Answer: 1"), blocked]), "Answer: 1"),
        (Response::finishing("Answer: 1", "content_filter: RECITATION"), "Answer: 1"),
        (Response::events([say("Answer: 1"), stop(), late]), "Answer: 1"),
    ] {
        let reply = outcome(response, "retries = 0").await.unwrap();
        assert_eq!((reply.finish, reply.text.as_str()), (Finish::Refusal, text));
    }
}

#[tokio::test]
async fn a_limit_that_is_told_as_an_error_is_a_starved_reply() {
    let said = "Could not finish the message because max_tokens or model output limit was reached.";
    let reply = outcome(Response::error(400, said), "").await.unwrap();
    assert!(reply.is_starved() && reply.usage.estimated);
    assert_eq!(reply.notes(), [STARVED]);
}

#[tokio::test]
async fn what_an_error_echoes_of_the_request_says_nothing_about_the_server() {
    let prompt = "Add a seed crystal.\nThe temperature is unknown, and the lot was flagged.";
    let params = Params { temperature: Some(0.0), ..Params::default() };
    let request = Request { params, ..request(prompt) };
    let echoes: [fn(&mock::Request) -> Response; 2] = [
        |sent| Response::error(400, &format!("Cannot parse this: {}", sent.question())),
        |sent| Response::json(422, json!({"detail": [{"msg": "not allowed", "input": sent.body}]})),
    ];
    for echo in echoes {
        let mock = Mock::start(echo);
        let failure = complete(&server(&mock, ""), &request).await.0.unwrap_err();
        assert_eq!((failure.kind, mock.requests().len()), (FailureKind::Request, 1), "{failure}");
    }
}

#[tokio::test]
async fn a_pause_in_anthropics_thinking_is_no_stall() {
    let text = json!({"type": "content_block_delta", "index": 1, "delta": {"text": "C"}});
    let end = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}});
    let thinking = anthropic_events([
        json!({"type": "content_block_start", "content_block": {"type": "thinking"}}),
        json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}}),
    ]);
    let response = thinking.then(format!("data: {text}\n\ndata: {end}\n\n")).paced_ms(300);
    let settings = "kind = 'anthropic'\nstall_timeout = 0.1\nfirst_token_timeout = 60\nretries = 0";
    assert_eq!(outcome(response, settings).await.unwrap().text, "C");
}

#[tokio::test]
async fn a_loop_is_stopped_and_marked_unless_the_model_leaves_it() {
    let line = "But wait, the ring is aromatic. ";
    for field in ["content", "reasoning"] {
        let event = format!("data: {}\n\n", Response::delta(json!({field: line})));
        let reply = outcome(Response::events([]).endless(event), "").await.unwrap();
        assert_eq!(reply.finish, Finish::Looped);
        assert!(reply.usage.estimated && reply.notes()[0].contains("repeated"));
    }
    for (end, reason, finish) in [("", "length", Finish::Looped), ("C", "stop", Finish::Stop)] {
        let response = Response::finishing(&(line.repeat(40) + end), reason);
        assert_eq!(outcome(response, "").await.unwrap().finish, finish);
    }
}
