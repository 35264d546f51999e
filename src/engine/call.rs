//! One request: from the cache, or from the model within the budget, and then into the database.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Budget;
use super::estimate::tokens_in;
use crate::error::{BadInput, bad_input};
use crate::llm::{
    Delta, Failure, FailureKind, Finish, Model, Params, Reply, Request, Sink, Urgency, Usage,
};
use crate::prompt::Message;
use crate::seed;
use crate::store::{Exchange, RunId, Seat, Settings, Store};

/// A budget can hold only if replies have a greatest length.
const TOKENS_UNDER_BUDGET: u32 = 1024;

/// One reply to get.
#[derive(Debug, Clone, Default)]
pub struct Call<'a> {
    pub messages: Vec<Message>,
    /// What it is about, such as a question's id. It seeds sampling, so that two revisions of a
    /// prompt meet the same luck on a question while questions differ in theirs.
    pub subject: &'a str,
    pub expert: Option<&'a str>,
    pub repeat: u32,
    pub stop_at_answer: bool,
}

/// Why a call gave no reply.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Model(#[from] Failure),
    #[error("the next request could pass the budget")]
    OverBudget,
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

impl Fault {
    /// Whether other requests would fail too.
    pub fn stops_the_run(&self) -> bool {
        !matches!(self, Self::Model(failure) if failure.kind != FailureKind::Fatal)
    }
}

/// Asks one model under one set of settings.
pub struct Caller {
    store: Store,
    pub model: Model,
    params: Params,
    /// The limit on a reply that a budget adds where the settings have none.
    cap: Option<u32>,
    no_cache: bool,
    pub urgency: Urgency,
    budget: Arc<Budget>,
    pub concurrency: usize,
    permits: Semaphore,
    /// The run that is charged.
    pub run: Option<RunId>,
}

impl Caller {
    /// Fails for a paid model without a price when the budget is in dollars.
    pub fn new(
        store: &Store,
        model: Model,
        settings: &Settings,
        urgency: Urgency,
        budget: Arc<Budget>,
    ) -> Result<Self, BadInput> {
        let params = settings.params.clone();
        let cap = match model.price() {
            None if budget.limits_dollars() => {
                let spec = model.spec();
                return Err(bad_input!(
                    "a budget needs the price of {spec}; add it to the config file"
                ));
            }
            Some(price)
                if budget.limits_dollars() && price.output > 0.0 && params.max_tokens.is_none() =>
            {
                Some(TOKENS_UNDER_BUDGET)
            }
            _ => None,
        };
        let concurrency = settings.concurrency.unwrap_or_else(|| model.concurrency()).max(1);
        let (store, no_cache, permits) =
            (store.clone(), settings.no_cache, Semaphore::new(concurrency));
        Ok(Self {
            store,
            model,
            params,
            cap,
            no_cache,
            urgency,
            budget,
            concurrency,
            permits,
            run: None,
        })
    }

    pub fn max_tokens(&self) -> Option<u32> {
        self.params.max_tokens.or(self.cap)
    }

    /// Whether the call would be answered from the cache.
    pub fn has_cached(&self, call: &Call) -> anyhow::Result<bool> {
        for key in self.cache_keys(call) {
            if self.store.is_cached(&key)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The reply, and whether it came from the cache. Only a whole reply is ever stored.
    pub async fn reply(
        &self,
        call: Call<'_>,
        seat: Option<Seat<'_>>,
        sink: Sink<'_>,
    ) -> Result<(Reply, bool), Fault> {
        for key in self.cache_keys(&call) {
            if let Some(reply) = self.store.cached_reply(&key, seat)? {
                return Ok((reply, true));
            }
        }
        let params = Params { max_tokens: self.max_tokens(), ..self.params_for(&call) };
        let (messages, stop_at_answer) = (call.messages.clone(), call.stop_at_answer);
        let request = Request { messages, params, urgency: self.urgency, stop_at_answer };
        let _permit = self.permits.acquire().await;
        let reply = self.complete(&request, sink).await?;
        // A reply that the cap did not cut is the one that would have come without it.
        let key = self.key(&call, self.cap.filter(|_| reply.finish == Finish::Length));
        let charge = self.run.map(|run| (run, self.price(reply.usage)));
        let exchange =
            Exchange { key, model: self.model.spec(), request: &request, reply: &reply, charge };
        self.store.save_reply(&exchange, seat)?;
        Ok((reply, false))
    }

    /// Asks within the budget. An attempt that broke off after it began is paid for all the same.
    async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Fault> {
        let worst = self.price(most_usage(request));
        let mut reservation = self.budget.reserve(worst).await.ok_or(Fault::OverBudget)?;
        let broken_off = |bytes: usize| {
            let prompt =
                tokens_in(request.messages.iter().map(|message| message.content.len()).sum());
            self.price(Usage { prompt, reused: 0, completion: tokens_in(bytes) }).min(worst)
        };
        let (mut arrived, mut wasted, no_room) = (0, 0.0, CancellationToken::new());
        let mut watch = |delta: Delta| {
            match &delta {
                Delta::Text(text) | Delta::Reasoning(text) => arrived += text.len(),
                Delta::Retry { .. } if arrived > 0 => {
                    let cost = broken_off(std::mem::take(&mut arrived));
                    wasted += cost;
                    if !reservation.renew(cost) {
                        no_room.cancel();
                    }
                }
                _ => {}
            }
            sink(delta);
        };
        let outcome = no_room.run_until_cancelled(self.model.complete(request, &mut watch)).await;
        match &outcome {
            Some(Ok(reply)) => reservation.cost = self.price(reply.usage),
            _ if arrived > 0 => {
                reservation.cost = broken_off(arrived);
                wasted += reservation.cost;
            }
            _ => {}
        }
        if let Some(run) = self.run.filter(|_| wasted > 0.0) {
            self.store.charge(run, wasted)?;
        }
        Ok(outcome.ok_or(Fault::OverBudget)??)
    }

    fn price(&self, usage: Usage) -> f64 {
        self.model.price().map_or(0.0, |price| price.of(usage))
    }

    fn params_for(&self, call: &Call) -> Params {
        let parts = [call.subject, call.expert.unwrap_or_default(), &call.repeat.to_string()];
        // Servers take a signed 32-bit seed at least.
        Params { seed: seed::number(self.params.seed, &parts) >> 33, ..self.params.clone() }
    }

    /// The keys under which the cache may hold the reply.
    fn cache_keys(&self, call: &Call) -> impl Iterator<Item = [u8; 32]> {
        let caps = std::iter::once(None).chain(self.cap.map(Some));
        caps.filter(|_| !self.no_cache).map(|cap| self.key(call, cap))
    }

    fn key(&self, call: &Call, cap: Option<u32>) -> [u8; 32] {
        let Params { temperature, max_tokens, seed } = self.params_for(call);
        let Call { repeat, stop_at_answer, expert, .. } = call;
        let (temperature, max_tokens) =
            (temperature.unwrap_or(-1.0), max_tokens.or(cap).unwrap_or(0));
        let sampling = format!("{temperature} {max_tokens} {seed} {repeat} {stop_at_answer}");
        let mut parts = vec![self.model.identity(), &sampling, expert.unwrap_or_default()];
        parts.extend(
            call.messages.iter().flat_map(|message| [message.role.name(), &message.content]),
        );
        seed::digest(&parts)
    }
}

/// No tokenizer makes more than a token of a byte.
fn most_usage(request: &Request) -> Usage {
    let prompt = request.messages.iter().map(|message| message.content.len() as u64 + 16).sum();
    Usage { prompt, reused: 0, completion: request.params.max_tokens.unwrap_or(0).into() }
}
