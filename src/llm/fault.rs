//! What went wrong with one attempt, told from statuses, headers and servers' own words.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::complaint::{Cause, classify, without_echo};
use super::http;
use crate::prompt::Message;

/// A failed attempt. Its texts may hold secrets; `describe` and `into_failure` remove them.
#[derive(Debug, Clone)]
pub struct Fault {
    pub cause: Cause,
    pub retry_after: Option<Duration>,
    pub status: Option<u16>,
    /// The status, or the one that an error inside a reply states.
    code: Option<u64>,
    pub said: String,
    /// The server's message, codes and parameter, in lower case.
    pub complaint: String,
}

impl Fault {
    pub fn new(cause: Cause, said: impl Into<String>) -> Self {
        Self {
            cause,
            retry_after: None,
            status: None,
            code: None,
            said: said.into(),
            complaint: String::new(),
        }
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
        let status = response.status().as_u16();
        let headers = response.headers().clone();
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
        let code = status.map(u64::from).or(stated);
        Self { cause: classify(code, &complaint), retry_after: None, status, code, said, complaint }
    }

    /// Judges the fault again by the server's own words, without those that it echoes.
    pub fn discount_echo(&mut self, messages: &[Message]) {
        let own_words = without_echo(&self.complaint, messages);
        let cause = classify(self.code, &own_words);
        if cause != classify(self.code, &self.complaint) {
            self.cause = cause;
        }
        self.complaint = own_words;
    }

    /// Whether the server cannot have worked on the request, given that nothing of a reply came.
    pub fn is_free(&self) -> bool {
        match self.cause {
            Cause::OutOfTokens | Cause::Broken | Cause::Silent | Cause::Stalled => false,
            Cause::Unavailable => self.status.is_some(),
            // The reply was written before it was blocked.
            Cause::Filtered => !self.complaint.contains("output blocked"),
            _ => true,
        }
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
