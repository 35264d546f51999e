//! One request: from the cache, or from the model within the budget, and then into the database.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::Budget;
use crate::error::{BadInput, bad_input};
use crate::llm::{Failure, FailureKind, Model, Params, Reply, Request, Sink, Urgency, Usage};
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
    no_cache: bool,
    urgency: Urgency,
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
        let mut params = settings.params.clone();
        match model.price() {
            None if budget.limits_dollars() => {
                let spec = model.spec();
                return Err(bad_input!(
                    "a budget needs the price of {spec}; add it to the config file"
                ));
            }
            Some(price) if budget.limits_dollars() && price.output > 0.0 => {
                params.max_tokens.get_or_insert(TOKENS_UNDER_BUDGET);
            }
            _ => {}
        }
        let concurrency = settings.concurrency.unwrap_or_else(|| model.concurrency()).max(1);
        let (store, no_cache, permits) =
            (store.clone(), settings.no_cache, Semaphore::new(concurrency));
        Ok(Self {
            store,
            model,
            params,
            no_cache,
            urgency,
            budget,
            concurrency,
            permits,
            run: None,
        })
    }

    pub fn max_tokens(&self) -> Option<u32> {
        self.params.max_tokens
    }

    /// Whether the call would be answered from the cache.
    pub fn has_cached(&self, call: &Call) -> anyhow::Result<bool> {
        Ok(!self.no_cache && self.store.is_cached(&self.key(call))?)
    }

    /// The reply, and whether it came from the cache. Only a whole reply is ever stored.
    pub async fn reply(
        &self,
        call: Call<'_>,
        seat: Option<Seat<'_>>,
        sink: Sink<'_>,
    ) -> Result<(Reply, bool), Fault> {
        let key = self.key(&call);
        if !self.no_cache
            && let Some(reply) = self.store.cached_reply(&key, seat)?
        {
            return Ok((reply, true));
        }
        let params = self.params_for(&call);
        let Call { messages, stop_at_answer, .. } = call;
        let request = Request { messages, params, urgency: self.urgency, stop_at_answer };
        let _permit = self.permits.acquire().await;
        let price = |usage| self.model.price().map_or(0.0, |price| price.of(usage));
        let worst = price(most_usage(&request));
        let mut reservation = self.budget.reserve(worst).await.ok_or(Fault::OverBudget)?;
        let reply = self.model.complete(&request, sink).await?;
        reservation.cost = price(reply.usage);
        let charge = self.run.map(|run| (run, reservation.cost));
        let exchange =
            Exchange { key, model: self.model.spec(), request: &request, reply: &reply, charge };
        self.store.save_reply(&exchange, seat)?;
        Ok((reply, false))
    }

    fn params_for(&self, call: &Call) -> Params {
        let parts = [call.subject, call.expert.unwrap_or_default(), &call.repeat.to_string()];
        // Servers take a signed 32-bit seed at least.
        Params { seed: seed::number(self.params.seed, &parts) >> 33, ..self.params.clone() }
    }

    fn key(&self, call: &Call) -> [u8; 32] {
        let Params { temperature, max_tokens, seed } = self.params_for(call);
        let Call { repeat, stop_at_answer, expert, .. } = call;
        let (temperature, max_tokens) = (temperature.unwrap_or(-1.0), max_tokens.unwrap_or(0));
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
