//! Requests against a loopback server. No test here reads this process's keys or addresses.

mod config;
mod counts;
mod faults;
mod limits;
mod privacy;
mod settings;
mod streams;
mod tools;

use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::server::Server;
use super::*;
use crate::error::BadInput;
use crate::mock::{self, Mock, Response};
use crate::prompt::{Message, Role};

const KEY: &str = "sk-test-0123456789";
const ANTHROPIC: &str = "kind = 'anthropic'";

fn resolve(
    spec: &str,
    base_url: Option<&str>,
    config: &str,
    variables: &[(&str, &str)],
) -> Result<Endpoint, BadInput> {
    let (provider, model) = spec.split_once(':').unwrap();
    let config = Config::parse(config, "config.toml".into())?;
    let variable = |name: &str| Some(variables.iter().find(|(n, _)| *n == name)?.1.to_owned());
    Endpoint::resolve(provider, model, base_url, &config, &variable)
}

/// The model `m` of an endpoint with short waits, and with `KEY` in the variable `LAB_KEY`.
fn server_at(provider: &str, url: &str, settings: &str) -> Server {
    let config = format!(
        "[endpoints.{provider}]\nbase_url = '{url}'\nkey_variable = 'LAB_KEY'\n\
         retry_wait = 0.001\n{settings}"
    );
    Server::new(resolve(&format!("{provider}:m"), None, &config, &[("LAB_KEY", KEY)]).unwrap())
}

fn server(mock: &Mock, settings: &str) -> Server {
    server_at("lab", &mock.url(), settings)
}

fn request(question: &str) -> Request {
    Request {
        messages: vec![Message::new(Role::User, question)],
        tools: Vec::new(),
        params: Params::default(),
        urgency: Urgency::Batch,
        stop_at_answer: false,
        one_line: false,
    }
}

async fn complete(server: &Server, request: &Request) -> (Result<Reply, Failure>, Vec<Delta>) {
    let mut deltas = Vec::new();
    let result = server.complete(request, &mut |delta| deltas.push(delta), &Meter::default()).await;
    (result, deltas)
}

async fn ask(server: &Server) -> Result<Reply, Failure> {
    complete(server, &request("Which?")).await.0
}

/// What comes of a server that always gives this response.
async fn outcome(response: Response, settings: &str) -> Result<Reply, Failure> {
    ask(&server(&Mock::scripted([response]), settings)).await
}

/// The text that someone who watches the stream is left with.
fn shown(deltas: &[Delta]) -> String {
    deltas.iter().fold(String::new(), |text, delta| match delta {
        Delta::Text(piece) => text + piece,
        Delta::Retry { .. } => String::new(),
        _ => text,
    })
}

/// Events in Anthropic's format, each under its own name.
fn anthropic_events(events: impl IntoIterator<Item = Value>) -> Response {
    events.into_iter().fold(Response::events([]), |stream, event| {
        stream.then(format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
    })
}

fn coded(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, json!({"error": {"message": message, "code": code}}))
}

fn stop() -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})
}

fn say(text: &str) -> Value {
    Response::delta(json!({"content": text}))
}
