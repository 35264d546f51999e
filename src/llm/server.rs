//! Asking a model on a server, again and again if need be.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::{Client, Url};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::attempt::{Attempt, send};
use super::complaint::{Cause, names};
use super::endpoint::Endpoint;
use super::fault::Fault;
use super::price::{Meter, Price};
use super::retry::{Health, Retries};
use super::sdk::SdkRequest;
use super::throttle::Throttle;
use super::types::{
    Delta, Failure, FailureKind, LONGEST_TOOL_NAME, Reply, Request, Sink, Urgency, Usage,
};
use super::wire::{self, Quirks};
use super::{http, tokens};
use crate::prompt::{Part, Role};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(15);
/// The least context that Ollama chooses by itself.
const SMALLEST_CONTEXT: u64 = 2048;

/// An endpoint, with its connections and what has been learned about it.
pub struct Server {
    pub endpoint: Endpoint,
    chat_url: Url,
    client: OnceLock<Result<Client, Fault>>,
    throttle: Throttle,
    learned: Mutex<Learned>,
}

struct Learned {
    quirks: Quirks,
    health: Health,
    context_size: Option<u64>,
    takes_tools: bool,
    adaptations: BTreeSet<&'static str>,
}

impl Server {
    pub fn new(endpoint: Endpoint) -> Self {
        let learned = Learned {
            quirks: Quirks::of(&endpoint),
            health: Health::default(),
            takes_tools: false,
            adaptations: BTreeSet::new(),
            context_size: endpoint.context_size.map(|size| size.get().into()),
        };
        Self {
            chat_url: endpoint.route(endpoint.kind.chat_route()),
            client: OnceLock::new(),
            throttle: Throttle::new(endpoint.requests_per_minute),
            learned: Mutex::new(learned),
            endpoint,
        }
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn adaptations(&self) -> Vec<&'static str> {
        self.learned().adaptations.iter().copied().collect()
    }

    pub fn most_usage(&self, request: &Request) -> Option<Usage> {
        wire::most_usage(&self.endpoint, request, self.learned().quirks)
    }

    pub fn for_sdk(&self, request: &Request) -> SdkRequest {
        SdkRequest::to(&self.endpoint, request, self.learned().quirks)
    }

    pub async fn complete(
        &self,
        request: &Request,
        sink: Sink<'_>,
        meter: &Meter,
    ) -> Result<Reply, Failure> {
        check_tool_names(request)?;
        self.check_fit(request)?;
        if self.endpoint.provider == "llamacpp" && !request.tools.is_empty() {
            self.check_llama_takes_tools().await?;
        }
        let reply = self.ask(request, sink, meter).await?;
        if self.endpoint.provider == "ollama" {
            self.check_ollama_read_all(request, reply.usage).await?;
        }
        Ok(reply)
    }

    async fn ask(
        &self,
        request: &Request,
        sink: Sink<'_>,
        meter: &Meter,
    ) -> Result<Reply, Failure> {
        let mut retries = Retries::new(self.endpoint.policy, request.urgency);
        let mut attempt = 0;
        loop {
            let permit = match request.urgency {
                Urgency::Batch => Some(self.throttle.enter().await),
                Urgency::Interactive => None,
            };
            let sent = Instant::now();
            let quirks = self.learned().quirks;
            let stall = retries.stall_timeout();
            let mut fault = match self.attempt(request, quirks, stall, sink, meter).await {
                Ok(reply) => {
                    if let Some(permit) = permit {
                        permit.served();
                    }
                    self.learned().health.served();
                    let changes = wire::changes(&self.endpoint, request, quirks, &reply);
                    return Ok(Reply { changes, ..reply });
                }
                Err(fault) => fault,
            };

            let (wait, cause) = match self.adapt(&mut fault, quirks, request) {
                Some(change) => (Duration::ZERO, change.to_owned()),
                None => match retries.after(&fault, sent, &mut self.learned().health) {
                    Ok(wait) => (wait, fault.describe(&self.endpoint)),
                    Err(kind) => return Err(fault.into_failure(kind, &self.endpoint)),
                },
            };
            if let Some(permit) = permit.filter(|_| fault.cause == Cause::RateLimited) {
                permit.refused(wait);
            }

            attempt += 1;
            sink(Delta::Retry { attempt, wait, cause });
            sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        quirks: Quirks,
        stall: Duration,
        sink: Sink<'_>,
        meter: &Meter,
    ) -> Result<Reply, Fault> {
        let post = self.client()?.post(self.chat_url.clone());
        let post = post.header("content-type", "application/json");
        let post = post.body(wire::body(&self.endpoint, request, quirks).to_string());

        let attempt = Attempt::new(&self.endpoint, request, stall, sink);
        meter.set(true);
        let sent = send(post, self.endpoint.policy.first_token).await;
        if sent.is_ok() {
            self.learned().health.answered();
        }
        attempt.read(sent, meter).await
    }

    /// Learns from a rejected parameter. Returns what changes, if asking again can help.
    fn adapt(&self, fault: &mut Fault, sent: Quirks, request: &Request) -> Option<&'static str> {
        if fault.cause != Cause::Rejected {
            return None;
        }
        let change = self.learned().quirks.learn(sent, request, &fault.complaint);
        self.learned().adaptations.extend(change);
        let mut settings = vec!["temperature", "max_tokens", "max_completion_tokens"];
        settings.extend(self.endpoint.params.keys().map(String::as_str));
        if change.is_none() && names(&fault.complaint, &settings) {
            fault.cause = Cause::BadSetting;
        }
        change
    }

    /// Some servers drop the start of a long prompt without a word, and answer the rest.
    fn check_fit(&self, request: &Request) -> Result<(), Failure> {
        let Some(size) = self.learned().context_size else { return Ok(()) };
        match tokens::low_estimate(request) {
            tokens if tokens > size => {
                Err(self.too_long(format!("about {tokens} tokens for a context of {size}")))
            }
            _ => Ok(()),
        }
    }

    fn too_long(&self, said: String) -> Failure {
        Fault::new(Cause::TooLong, said).into_failure(FailureKind::TooLong, &self.endpoint)
    }

    /// llama.cpp drops the tools without a word where the model's template lacks them.
    async fn check_llama_takes_tools(&self) -> Result<(), Failure> {
        if self.learned().takes_tools {
            return Ok(());
        }
        let mut url = self.endpoint.route("../props");
        url.query_pairs_mut().append_pair("model", &self.endpoint.model);
        let properties = self.get(url).await.unwrap_or_default();

        if properties["chat_template_caps"]["supports_tools"] == false {
            let said =
                "its chat template has no place for them; --chat-template-file gives another";
            let fault = Fault::new(Cause::NoTools, said);
            return Err(fault.into_failure(FailureKind::Fatal, &self.endpoint));
        }
        self.learned().takes_tools = true;
        Ok(())
    }

    /// Ollama drops the oldest messages that do not fit, and counts only what is left.
    async fn check_ollama_read_all(&self, request: &Request, usage: Usage) -> Result<(), Failure> {
        let at_most = tokens::high_estimate(request);
        if at_most > SMALLEST_CONTEXT / 2 && self.learned().context_size.is_none() {
            self.learn_ollama_context().await;
        }
        self.check_fit(request)?;

        let size = self.learned().context_size;
        if at_most <= size.unwrap_or(SMALLEST_CONTEXT) {
            return Ok(());
        }
        // A second request is made only where it costs nothing, since no budget covers it.
        let may_ask = !usage.estimated && self.endpoint.price.is_none_or(|p| p == Price::FREE);
        let has_read_all = match may_ask {
            true => self.count_with_padding(request).await? > usage.prompt,
            false => size.is_none(),
        };
        if has_read_all {
            return Ok(());
        }
        let read = usage.prompt;
        Err(self.too_long(format!(
            "it read only {read} tokens; OLLAMA_CONTEXT_LENGTH sets how many fit"
        )))
    }

    /// The server's count once the oldest turn is a little longer. It grows only if all is read.
    async fn count_with_padding(&self, request: &Request) -> Result<u64, Failure> {
        let mut padded = request.clone();
        padded.params.max_tokens = Some(1);
        if let Some(oldest) = padded.messages.iter_mut().find(|turn| turn.role != Role::System) {
            oldest.parts.push(Part::Text("1 2 3 4".into()));
        }
        Ok(self.ask(&padded, &mut drop, &Meter::default()).await?.usage.prompt)
    }

    /// Ollama tells a model's context size only once the model is loaded.
    async fn learn_ollama_context(&self) {
        let loaded = self.get(self.endpoint.route("../api/ps")).await.unwrap_or_default();
        let names = [self.endpoint.model.clone(), format!("{}:latest", self.endpoint.model)];
        let mut models = loaded["models"].as_array().into_iter().flatten();
        let model = models.find(|model| names.iter().any(|name| model["name"] == **name));
        self.learned().context_size = model.and_then(|model| model["context_length"].as_u64());
    }

    /// Fetches a JSON document, once.
    pub async fn get(&self, url: Url) -> Result<Value, Fault> {
        let response = send(self.client()?.get(url), LOOKUP_TIMEOUT).await?;
        let body = http::read_body(response, 16 << 20, LOOKUP_TIMEOUT).await;
        match serde_json::from_slice::<Value>(&body) {
            Ok(document) if document["error"].is_null() => Ok(document),
            Ok(_) => Err(Fault::in_reply(&body)),
            Err(_) => Err(Fault::new(Cause::WrongAddress, "what it sent is not JSON")),
        }
    }

    fn client(&self) -> Result<&Client, Fault> {
        let build = || {
            http::allow_many_connections();
            let builder = self.endpoint.transport.builder(Some(self.endpoint.address.url()));
            let client = builder.default_headers(self.endpoint.headers.clone()).build();
            client.map_err(Fault::of_transport)
        };
        self.client.get_or_init(build).as_ref().map_err(Fault::clone)
    }
}

/// Both protocols take the same names.
fn check_tool_names(request: &Request) -> Result<(), Failure> {
    let is_valid = |name: &str| {
        (1..=LONGEST_TOOL_NAME).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let Some(tool) = request.tools.iter().find(|tool| !is_valid(&tool.name)) else { return Ok(()) };
    let message = format!(
        "the tool {:?} cannot be offered: a name has up to {LONGEST_TOOL_NAME} letters, digits, _ and -",
        tool.name
    );
    Err(Failure { kind: FailureKind::Fatal, message })
}
