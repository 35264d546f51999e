//! What went wrong with one attempt, told from statuses, headers and servers' own words.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::{Failure, FailureKind, http};

/// Why an attempt gave no reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// No connection could be made.
    Unreachable,
    /// The server failed before it began a reply.
    Unavailable,
    Loading,
    RateLimited,
    /// The reply was cut, garbled or ended in an error.
    Broken,
    /// No first token came.
    Silent,
    /// The tokens stopped coming.
    Stalled,
    /// The server turned this request down.
    Rejected,
    /// The server turned down a setting that every request has.
    BadSetting,
    TooLong,
    WrongKey,
    NoQuota,
    UnknownModel,
    /// What answered is not the API.
    WrongAddress,
    Untrusted,
}

/// A failed attempt. Its texts may hold secrets; `describe` and `into_failure` remove them.
#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    pub retry_after: Option<Duration>,
    status: Option<u16>,
    said: String,
    /// The server's message, codes and parameter, in lower case.
    pub complaint: String,
}

const NO_QUOTA: [&str; 6] = [
    "insufficient_quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "billing_error",
    "perday",
];
const TOO_LONG: [&str; 11] = [
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "context limit",
    // vLLM, when the prompt leaves a negative number of tokens for the reply.
    "must be at least 1, got -",
    "maximum model length",
    "prompt is too long",
    "request too large",
    "input token count",
];
const WRONG_KEY: [&str; 5] = [
    "invalid_api_key",
    "api key not valid",
    "valid api key",
    "api key expired",
    "authentication_error",
];
const UNKNOWN_MODEL: [&str; 7] = [
    "model_not_found",
    "model not found",
    "model not exist",
    "not a valid model",
    "invalid model",
    "unknown model",
    "no models loaded",
];

pub fn mentions(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

impl Fault {
    pub fn new(cause: Cause, said: impl Into<String>) -> Self {
        Self { cause, retry_after: None, status: None, said: said.into(), complaint: String::new() }
    }

    pub fn broken(said: impl Into<String>) -> Self {
        Self::new(Cause::Broken, said)
    }

    /// A request that got no response.
    pub fn of_transport(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
        let said = chain.last().map(ToString::to_string).unwrap_or_default();
        let cause = if said.to_lowercase().contains("certificate") {
            Cause::Untrusted
        } else if error.is_builder() || said.contains("corrupt message") {
            Cause::WrongAddress
        } else if error.is_connect() {
            Cause::Unreachable
        } else {
            Cause::Unavailable
        };
        Self::new(cause, if error.is_timeout() { "the connection timed out".into() } else { said })
    }

    /// A response whose status is not success.
    pub async fn of_response(response: reqwest::Response) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let body = http::read_body(response, 64 << 10, Duration::from_secs(3)).await;
        let mut fault = Self::of_body(Some(status), &body);
        fault.retry_after = retry_after(&headers);
        match (header("x-should-retry"), fault.cause) {
            (Some("true"), Cause::Rejected) => fault.cause = Cause::Unavailable,
            (Some("false"), Cause::Unavailable | Cause::RateLimited) => {
                fault.cause = Cause::Rejected
            }
            _ => {}
        }
        if let (300..400, Some(place)) = (status, header("location")) {
            let place = place.split('?').next().unwrap_or_default();
            fault.said = format!("it redirects to {place}, and chemprompt follows no redirect");
        }
        fault
    }

    /// An error, or something unreadable, inside a response whose status was success.
    pub fn in_reply(body: &[u8]) -> Self {
        let mut fault = Self::of_body(None, body);
        if fault.cause == Cause::Unavailable {
            fault.cause = Cause::Broken;
        }
        fault
    }

    fn of_body(status: Option<u16>, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let outer = json.get(0).unwrap_or(&json);
        let error = outer.get("error").unwrap_or(outer);
        let said = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let said = match (said, status) {
            (Some(said), _) => said.to_owned(),
            // It may be a piece of the reply, whose words say nothing about the server.
            (None, None) if !error.is_object() || outer.get("error").is_none() => {
                return Self::broken("the server sent something that is not part of a reply");
            }
            (None, _) if body.trim_ascii().starts_with(b"<") => "a web page".to_owned(),
            (None, _) => String::from_utf8_lossy(body).into_owned(),
        };
        let codes = ["type", "code", "param", "details", "metadata"].map(|name| &error[name]);
        let codes = codes.iter().filter(|code| !code.is_null()).map(|code| format!(" {code}"));
        let complaint = (said.clone() + &codes.collect::<String>()).to_lowercase();
        let stated = error["code"].as_u64().filter(|code| (400..600).contains(code));
        let cause = classify(status.map(u64::from).or(stated), &complaint);
        Self { cause, retry_after: None, status, said, complaint }
    }

    /// What happened, on one line.
    pub fn describe(&self, endpoint: &Endpoint) -> String {
        let said = endpoint.secrets.scrub_error(&self.said);
        let words: Vec<_> = said.split_whitespace().take(200).collect();
        let said = crate::text::fit(words.join(" ").trim_end_matches('.'), 400);
        match self.status {
            Some(status) if said.is_empty() => format!("HTTP {status}"),
            Some(status) => format!("HTTP {status}: {said}"),
            None => said,
        }
    }

    /// What happened and what to do about it.
    pub fn into_failure(self, kind: FailureKind, endpoint: &Endpoint) -> Failure {
        let Endpoint { address, model, provider, .. } = endpoint;
        let (what, advice) = match self.cause {
            Cause::Unreachable => ("cannot be reached".into(), reach_advice(endpoint)),
            Cause::Unavailable => ("is failing".into(), "Check the server, or try later".into()),
            Cause::Loading => ("is still loading".into(), "Try again when it is ready".into()),
            Cause::RateLimited => ("limits the rate of requests".into(), self.rate_advice()),
            Cause::Broken => ("gave no whole reply".into(), "Try again".into()),
            Cause::Silent => ("gave no reply".into(), slow_advice("first_token_timeout")),
            Cause::Stalled => ("stalled".into(), slow_advice("stall_timeout")),
            Cause::Rejected => ("did not answer this request".into(), "Check the prompt".into()),
            Cause::BadSetting => {
                ("turned down a setting".into(), "Change it in the flags or the config".into())
            }
            Cause::TooLong => (
                format!("finds the request too long for {model}"),
                "Shorten the prompt, lower --max-tokens or give the model a larger context".into(),
            ),
            Cause::WrongKey if self.status == Some(407) => {
                ("is behind a proxy".into(), "Put your user and password in the proxy's URL".into())
            }
            Cause::WrongKey => ("refused access".into(), key_advice(endpoint)),
            Cause::NoQuota => {
                ("says that the quota is used up".into(), "Check the account's billing".into())
            }
            Cause::UnknownModel => (
                format!("has no model \"{model}\""),
                format!("`chemprompt models {provider}`, with any --base-url, lists what it has"),
            ),
            Cause::WrongAddress => (
                "does not answer as a model's API".into(),
                "Check the base URL: its http or https, its port, and its path (often /v1)".into(),
            ),
            Cause::Untrusted => (
                "cannot be trusted".into(),
                "Name the file of its certificate authority in the endpoint's ca_file or in \
                 SSL_CERT_FILE"
                    .into(),
            ),
        };
        let (what, advice): (String, String) = (what, advice);
        let message = format!("{address} {what} ({}). {advice}", self.describe(endpoint));
        Failure { kind, message }
    }

    fn rate_advice(&self) -> String {
        match self.retry_after.map(|wait| wait.as_secs()).filter(|&seconds| seconds > 1) {
            Some(seconds) => format!("It asks for a wait of {seconds} s; try again then"),
            None => "Try later, or set requests_per_minute for the endpoint".into(),
        }
    }
}

fn slow_advice(setting: &str) -> String {
    format!("If it is only slow, raise the endpoint's {setting}")
}

fn reach_advice(endpoint: &Endpoint) -> String {
    let direct = endpoint.transport.proxies_to(endpoint.address.url()).is_empty();
    let proxy = if direct { "" } else { ", and the proxy" };
    format!("Check that the server is running, and check its address, http or https{proxy}")
}

fn key_advice(endpoint: &Endpoint) -> String {
    match &endpoint.key_variable {
        Some(variable) => format!("Check the key in {variable}"),
        None => "No key was sent, because a key goes only to the address that it is configured \
                 for: add an endpoint with this base_url and a key_variable to the config"
            .into(),
    }
}

/// Servers disagree on statuses, so their words count first.
fn classify(status: Option<u64>, complaint: &str) -> Cause {
    let says = |phrases: &[&str]| mentions(complaint, phrases);
    match status {
        Some(300..=399 | 405) => Cause::WrongAddress,
        Some(402) => Cause::NoQuota,
        _ if says(&NO_QUOTA) => Cause::NoQuota,
        Some(401 | 407) => Cause::WrongKey,
        Some(413) => Cause::TooLong,
        _ if says(&TOO_LONG) => Cause::TooLong,
        _ if says(&WRONG_KEY) => Cause::WrongKey,
        _ if says(&UNKNOWN_MODEL) => Cause::UnknownModel,
        Some(403) if says(&["moderation", "flagged"]) => Cause::Rejected,
        Some(403) => Cause::WrongKey,
        _ if says(&["unexpected endpoint"]) => Cause::WrongAddress,
        Some(404) if says(&["model", "deployment"]) => Cause::UnknownModel,
        Some(404 | 501) => Cause::WrongAddress,
        Some(503) if says(&["loading"]) => Cause::Loading,
        Some(429 | 529) => Cause::RateLimited,
        Some(503) | None if says(&["rate_limit", "overloaded", "busy"]) => Cause::RateLimited,
        None if says(&["invalid_request"]) => Cause::Rejected,
        Some(408 | 409 | 500..) | None => Cause::Unavailable,
        Some(_) => Cause::Rejected,
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    seconds("retry-after-ms", 1e-3).or_else(|| seconds("retry-after", 1.0)).or_else(until_date)
}
