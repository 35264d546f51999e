//! Asking a model on a server, again and again if need be.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::{Client, Response, Url};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use super::attempt::{Attempt, estimate_prompt, silence};
use super::endpoint::Endpoint;
use super::fault::{Cause, Fault, mentions};
use super::gate::Gate;
use super::retry::{Health, Retries};
use super::wire::{self, Quirks};
use super::{Delta, Failure, FailureKind, Finish, Reply, Request, Sink, Urgency, http};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(15);
/// Shorter prompts fit any context that Ollama chooses by itself.
const SURELY_FITS: u64 = 1024;

/// An endpoint, with its connections and what has been learned about it.
pub struct Server {
    pub endpoint: Endpoint,
    chat_url: Url,
    client: OnceLock<Result<Client, Fault>>,
    gate: Gate,
    learned: Mutex<Learned>,
}

struct Learned {
    quirks: Quirks,
    health: Health,
    context_size: Option<u64>,
    adaptations: BTreeSet<&'static str>,
}

impl Server {
    pub fn new(endpoint: Endpoint) -> Self {
        let learned = Learned {
            quirks: Quirks::of(&endpoint),
            health: Health::default(),
            adaptations: BTreeSet::new(),
            context_size: endpoint.context_size.map(|size| size.get().into()),
        };
        Self {
            chat_url: endpoint.route(endpoint.kind.chat_route()),
            client: OnceLock::new(),
            gate: Gate::new(endpoint.requests_per_minute),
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

    pub async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Failure> {
        self.check_fit(request)?;
        let mut retries = Retries::new(self.endpoint.patience, request.urgency);
        let mut attempt = 0;
        let reply = loop {
            let pass = match request.urgency {
                Urgency::Batch => Some(self.gate.enter().await),
                Urgency::Interactive => None,
            };
            let (sent, quirks) = (Instant::now(), self.learned().quirks);
            let mut fault = match self.attempt(request, quirks, retries.stall_timeout(), sink).await
            {
                Ok(reply) => {
                    pass.into_iter().for_each(|pass| pass.served());
                    self.learned().health.served();
                    break reply;
                }
                Err(fault) if is_filtered(&fault) => {
                    break Reply { finish: Finish::Refusal, ..Reply::default() };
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
            if let Some(pass) = pass.filter(|_| fault.cause == Cause::RateLimited) {
                pass.refused(wait);
            }
            attempt += 1;
            sink(Delta::Retry { attempt, wait, cause });
            sleep(wait).await;
        };
        self.learn_ollama_context(request).await;
        self.check_fit(request).map(|()| reply)
    }

    async fn attempt(
        &self,
        request: &Request,
        quirks: Quirks,
        stall: Duration,
        sink: Sink<'_>,
    ) -> Result<Reply, Fault> {
        let post = self.client()?.post(self.chat_url.clone());
        let post = post.header("content-type", "application/json");
        let post = post.body(wire::body(&self.endpoint, request, quirks));
        let started = Instant::now();
        let response = send(post, self.endpoint.patience.first_token).await?;
        self.learned().health.answered();
        Attempt::new(&self.endpoint, started, stall, sink).read(response, request).await
    }

    /// Learns from a rejected parameter. Returns what changes, if asking again can help.
    fn adapt(&self, fault: &mut Fault, sent: Quirks, request: &Request) -> Option<&'static str> {
        if fault.cause != Cause::Rejected {
            return None;
        }
        let change = self.learned().quirks.learn(sent, &request.params, &fault.complaint);
        self.learned().adaptations.extend(change);
        let mut settings = vec!["temperature", "max_tokens", "max_completion_tokens"];
        settings.extend(self.endpoint.params.keys().map(String::as_str));
        let mut words = fault.complaint.split(|c: char| !c.is_alphanumeric() && c != '_');
        if change.is_none() && words.any(|word| settings.contains(&word)) {
            fault.cause = Cause::BadSetting;
        }
        change
    }

    /// Some servers drop the start of a long prompt without a word, and answer the rest.
    fn check_fit(&self, request: &Request) -> Result<(), Failure> {
        let tokens = estimate_prompt(request);
        let Some(size) = self.learned().context_size.filter(|&size| tokens > size) else {
            return Ok(());
        };
        let said = format!("about {tokens} tokens for a context of {size}");
        Err(Fault::new(Cause::TooLong, said).into_failure(FailureKind::TooLong, &self.endpoint))
    }

    /// Ollama tells a model's context size only once the model is loaded.
    async fn learn_ollama_context(&self, request: &Request) {
        let wanted = self.endpoint.provider == "ollama" && self.learned().context_size.is_none();
        if !wanted || estimate_prompt(request) <= SURELY_FITS {
            return;
        }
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

async fn send(request: reqwest::RequestBuilder, limit: Duration) -> Result<Response, Fault> {
    let response = timeout(limit, request.send()).await.map_err(|_| silence(limit))?;
    match response.map_err(Fault::of_transport)? {
        response if response.status().is_success() => Ok(response),
        response => Err(Fault::of_response(response).await),
    }
}

/// A service's filter that blocks the prompt is a refusal, as is one that blocks the reply.
fn is_filtered(fault: &Fault) -> bool {
    fault.cause == Cause::Rejected && mentions(&fault.complaint, &["\"content_filter\"", "flagged"])
}
