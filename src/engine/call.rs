//! One request: from the cache, or from the model within the budget, and then into the database.

use std::sync::{Arc, OnceLock};

use tokio::sync::Semaphore;

use super::Budget;
use super::spend::{NoReply, Spender};
use crate::error::BadInput;
use crate::llm::{Failure, FailureKind, Finish, Model, Params, Reply, Request, Sink, Urgency};
use crate::prompt::Message;
use crate::seed;
use crate::store::{Exchange, RunId, Seat, Settings, Store};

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

impl From<NoReply> for Fault {
    fn from(cause: NoReply) -> Self {
        match cause {
            NoReply::Failed(failure) => Self::Model(failure),
            NoReply::OverBudget => Self::OverBudget,
        }
    }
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
    pub urgency: Urgency,
    spender: Spender,
    /// Why a charge could not be stored. No more is spent after that.
    failed_charge: OnceLock<String>,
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
        let spender = Spender::new(model.clone(), &params, budget)?;
        let concurrency = settings.concurrency.unwrap_or_else(|| model.concurrency()).max(1);
        let (store, no_cache, permits) =
            (store.clone(), settings.no_cache, Semaphore::new(concurrency));
        Ok(Self {
            store,
            model,
            params,
            no_cache,
            urgency,
            spender,
            failed_charge: OnceLock::new(),
            concurrency,
            permits,
            run: None,
        })
    }

    pub fn max_tokens(&self) -> Option<u32> {
        self.params.max_tokens.or(self.spender.cap())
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
        let request =
            Request { messages, tools: Vec::new(), params, urgency: self.urgency, stop_at_answer };
        let _permit = self.permits.acquire().await;
        let reply = self.complete(&request, sink).await?;
        // A reply that the cap did not cut is the one that would have come without it.
        let key = self.key(&call, self.spender.cap().filter(|_| reply.finish == Finish::Length));
        let exchange = Exchange { key, model: self.model.spec(), request: &request, reply: &reply };
        self.store.save_reply(&exchange, seat)?;
        Ok((reply, false))
    }

    /// Asks, and charges the run.
    async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Fault> {
        let charge = |dollars: f64| {
            if let Some(run) = self.run
                && let Err(error) = self.store.charge(run, dollars)
            {
                self.failed_charge.get_or_init(|| format!("{error:#}"));
            }
        };
        if let Some(error) = self.failed_charge.get() {
            return Err(anyhow::anyhow!("cannot record what was spent: {error}").into());
        }
        Ok(self.spender.ask(request, sink, &charge).await?)
    }

    fn params_for(&self, call: &Call) -> Params {
        let parts = [call.subject, call.expert.unwrap_or_default(), &call.repeat.to_string()];
        // Servers take a signed 32-bit seed at least.
        Params { seed: seed::number(self.params.seed, &parts) >> 33, ..self.params.clone() }
    }

    /// The keys under which the cache may hold the reply.
    fn cache_keys(&self, call: &Call) -> impl Iterator<Item = [u8; 32]> {
        let caps = std::iter::once(None).chain(self.spender.cap().map(Some));
        caps.filter(|_| !self.no_cache).map(|cap| self.key(call, cap))
    }

    fn key(&self, call: &Call, cap: Option<u32>) -> [u8; 32] {
        let Params { temperature, max_tokens, seed, reasoning } = self.params_for(call);
        let Call { repeat, stop_at_answer, expert, .. } = call;
        let (temperature, max_tokens) =
            (temperature.unwrap_or(-1.0), max_tokens.or(cap).unwrap_or(0));
        let mut sampling = format!("{temperature} {max_tokens} {seed} {repeat} {stop_at_answer}");
        if let Some(reasoning) = reasoning {
            sampling += &format!(" reasoning {reasoning}");
        }
        let mut parts = vec![self.model.identity(), &sampling, expert.unwrap_or_default()];
        parts.extend(call.messages.iter().flat_map(Message::fields));
        seed::digest(&parts)
    }
}
