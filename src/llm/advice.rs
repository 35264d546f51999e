//! A fault in words: what happened, and what to do about it.

use super::complaint::Cause;
use super::endpoint::Endpoint;
use super::fault::Fault;
use super::types::{Failure, FailureKind};

impl Fault {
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
        let (what, advice): (String, String) = match self.cause {
            Cause::Unreachable => ("cannot be reached".into(), reach_advice(endpoint)),
            Cause::Unavailable => ("is failing".into(), "Check the server, or try later".into()),
            Cause::Loading => ("is still loading".into(), "Try again when it is ready".into()),
            Cause::RateLimited => ("limits the rate of requests".into(), self.rate_advice()),
            Cause::Broken => ("gave no whole reply".into(), "Try again".into()),
            Cause::Silent => ("gave no reply".into(), slow_advice("first_token_timeout")),
            Cause::Stalled => ("stalled".into(), slow_advice("stall_timeout")),
            Cause::Rejected | Cause::Filtered | Cause::OutOfTokens => {
                ("did not answer this request".into(), "Check the prompt".into())
            }
            Cause::BadSetting => {
                ("turned down a setting".into(), "Change it in the flags or the config".into())
            }
            Cause::NoTools => (
                format!("cannot call tools with {model}"),
                "Choose another model, turn tool calls on in the server, or take the tools out of \
                 the prompt"
                    .into(),
            ),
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
