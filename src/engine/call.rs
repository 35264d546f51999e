//! One request: from the cache, or from the model within the budget, and then into the database.

use std::sync::{Arc, OnceLock};

use anyhow::anyhow;
use tokio::sync::{Mutex, MutexGuard, Semaphore};

use super::Engine;
use super::budget::Budget;
use super::spend::{NoReply, Spender};
use crate::error::BadInput;
use crate::llm::{
    Failure, FailureKind, Finish, Model, Params, Reply, Request, Sink, Tool, Urgency,
};
use crate::prompt::Message;
use crate::seed;
use crate::store::{Exchange, Limits, ModelRef, OfferedTool, Owner, RunId};
use crate::tools::ServerFault;

/// One reply to get.
#[derive(Debug, Clone, Default)]
pub struct Call {
    pub messages: Vec<Message>,
    pub tools: Vec<OfferedTool>,
    /// What it is about, such as a question's id. It seeds sampling, so that two revisions of a
    /// prompt meet the same luck on a question while questions differ in theirs.
    pub subject: String,
    pub expert: Option<String>,
    pub repeat: u32,
    pub stop_at_answer: bool,
    pub one_line: bool,
}

impl Call {
    /// The size of its messages and tools.
    pub fn bytes(&self) -> usize {
        let tools = self.tools.iter().map(|tool| Tool::from(tool).bytes());
        self.messages.iter().map(Message::bytes).chain(tools).sum()
    }
}

/// Why a call gave no reply.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Model(#[from] Failure),
    #[error(transparent)]
    Tool(#[from] ServerFault),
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
        match self {
            Self::Model(failure) => failure.kind == FailureKind::Fatal,
            Self::Tool(_) => false,
            Self::OverBudget | Self::Other(_) => true,
        }
    }
}

/// On whose behalf, and within what, models are asked.
#[derive(Clone)]
pub struct Account {
    pub limits: Limits,
    pub budget: Arc<Budget>,
    pub urgency: Urgency,
    /// The run that is charged.
    pub run: Option<RunId>,
    /// Deleting this session deletes the replies.
    pub session: Option<i64>,
}

impl Account {
    /// Nobody's, with the whole budget of these limits.
    pub fn new(limits: Limits, urgency: Urgency) -> Self {
        let budget = Arc::new(Budget::new(limits.budget, None));
        Self { limits, budget, urgency, run: None, session: None }
    }
}

/// Asks one model with one set of parameters.
pub struct Caller {
    pub(super) engine: Engine,
    pub model: Model,
    params: Params,
    pub account: Account,
    spender: Spender,
    /// The limit on a reply that a budget adds where the parameters have none.
    cap: Option<u32>,
    /// Why a charge could not be stored. No more is spent after that.
    failed_charge: Arc<OnceLock<String>>,
    pub concurrency: usize,
    permits: Semaphore,
    /// Whether the server has replied to a request with tools.
    takes_tools: Mutex<bool>,
}

impl Engine {
    /// Fails for a paid model without a price when the budget is in dollars.
    pub(super) fn caller(
        &self,
        model: &ModelRef,
        params: &Params,
        account: &Account,
    ) -> Result<Caller, BadInput> {
        let model = self.model(model)?;
        let concurrency = account.limits.concurrency.unwrap_or_else(|| model.concurrency()).max(1);
        let spender = Spender::new(model.clone(), params, account.budget.clone())?;
        Ok(Caller {
            engine: self.clone(),
            cap: spender.cap(),
            spender,
            model,
            params: params.clone(),
            account: account.clone(),
            failed_charge: Arc::default(),
            concurrency,
            permits: Semaphore::new(concurrency),
            takes_tools: Mutex::new(false),
        })
    }
}

impl Caller {
    pub fn max_tokens(&self) -> Option<u32> {
        self.params.max_tokens.or(self.cap)
    }

    /// Lets a budget allow replies of this many tokens, if that is more than it would.
    pub fn raise_cap(&mut self, tokens: Option<u32>) {
        self.cap = self.cap.map(|cap| cap.max(tokens.unwrap_or(0)));
    }

    /// Whether the cache holds a reply to the call. Blocks.
    pub fn is_cached(&self, call: &Call) -> anyhow::Result<bool> {
        self.engine.store.is_cached(&self.cache_keys(call))
    }

    /// Whether the call would be answered from the cache. Blocks.
    pub fn would_reuse(&self, call: &Call) -> anyhow::Result<bool> {
        Ok(!self.account.limits.no_cache && self.is_cached(call)?)
    }

    /// The model's latest replies to direct questions, or else to all others. Blocks.
    pub fn recent_replies(&self, direct: bool) -> anyhow::Result<Vec<Reply>> {
        self.engine.store.recent_replies(self.model.spec(), direct)
    }

    /// The reply, and whether it came from the cache. Only a whole reply is ever stored.
    pub async fn reply(
        &self,
        call: Call,
        owner: Owner,
        sink: Sink<'_>,
    ) -> Result<(Reply, bool), Fault> {
        if !self.account.limits.no_cache {
            let keys = self.cache_keys(&call);
            let owner = owner.clone();
            let cached =
                self.engine.blocking(move |engine| engine.store.cached_reply(&keys, &owner));
            // Format 1 cached the empty replies that a budget's cap caused.
            let is_usable = |reply: &Reply| self.cap.is_none() || !reply.is_starved();
            if let Some(reply) = cached.await?.filter(is_usable) {
                return Ok((reply, true));
            }
        }

        let request = self.request(&call);
        let trying_tools = self.first_with_tools(&request).await;
        let _permit = self.permits.acquire().await;
        let reply = self.complete(&request, sink).await?;
        if let Some(mut takes_tools) = trying_tools {
            *takes_tools = true;
        }

        // A reply that the cap did not cut is the one that would have come without it.
        let key = self.key(&call, self.cap.filter(|_| reply.finish == Finish::Length));
        let exchange = Exchange { key, model: self.model.spec().to_owned(), request, reply };
        let saved = self.engine.blocking(move |engine| {
            engine.store.save_reply(&exchange, &owner)?;
            Ok(exchange.reply)
        });
        Ok((saved.await?, false))
    }

    /// Only a request can show whether a server takes tools. So until one has, those of a batch
    /// go one at a time, and a refusal stops the batch before it has begun.
    async fn first_with_tools(&self, request: &Request) -> Option<MutexGuard<'_, bool>> {
        if request.tools.is_empty() || request.urgency != Urgency::Batch {
            return None;
        }
        Some(self.takes_tools.lock().await).filter(|takes_tools| !**takes_tools)
    }

    pub fn request(&self, call: &Call) -> Request {
        Request {
            messages: call.messages.clone(),
            tools: call.tools.iter().map(Tool::from).collect(),
            params: Params { max_tokens: self.max_tokens(), ..self.params_for(call) },
            urgency: self.account.urgency,
            stop_at_answer: call.stop_at_answer,
            one_line: call.one_line,
        }
    }

    /// Asks, and charges the run.
    async fn complete(&self, request: &Request, sink: Sink<'_>) -> Result<Reply, Fault> {
        if let Some(error) = self.failed_charge.get() {
            return Err(anyhow!("cannot record what was spent: {error}").into());
        }

        let charge = |dollars: f64| {
            let Some(run) = self.account.run else { return };
            let store = self.engine.store.clone();
            let failed = self.failed_charge.clone();
            self.engine.background.queue(move || {
                if let Err(error) = store.charge(run, dollars) {
                    failed.get_or_init(|| format!("{error:#}"));
                }
            });
        };
        let recorded = async || drop(self.engine.background.wait(|| Ok(())).await);
        let outcome = self.spender.ask(request, sink, &charge, recorded).await.map_err(Fault::from);

        let model = self.model.spec();
        match &outcome {
            Ok(reply) => {
                tracing::debug!(model, finish = ?reply.finish, usage = ?reply.usage, ms = reply.total_ms, "reply");
            }
            Err(fault) => tracing::warn!(model, %fault, "no reply"),
        }
        outcome
    }

    fn params_for(&self, call: &Call) -> Params {
        let expert = call.expert.as_deref().unwrap_or_default();
        let seed =
            seed::number(self.params.seed, &[&call.subject, expert, &call.repeat.to_string()]);
        // Servers take a signed 32-bit seed at least.
        Params { seed: seed >> 33, ..self.params.clone() }
    }

    /// The keys under which the cache may hold the reply.
    fn cache_keys(&self, call: &Call) -> Vec<[u8; 32]> {
        let mut keys = vec![self.key(call, None)];
        if self.cap.is_some() {
            keys.push(self.key(call, self.cap));
        }
        keys
    }

    /// Users have paid for the replies under these keys, so a released key never changes.
    fn key(&self, call: &Call, cap: Option<u32>) -> [u8; 32] {
        let Params { temperature, max_tokens, seed, reasoning } = self.params_for(call);
        let Call { repeat, stop_at_answer, expert, .. } = call;
        let temperature = temperature.unwrap_or(-1.0);
        let max_tokens = max_tokens.or(cap).unwrap_or(0);

        let mut sampling = format!("{temperature} {max_tokens} {seed} {repeat} {stop_at_answer}");
        if let Some(reasoning) = reasoning {
            sampling += &format!(" reasoning {reasoning}");
        }
        if call.one_line {
            sampling += " one line";
        }
        for OfferedTool { name, description, schema, .. } in &call.tools {
            sampling += &format!(" tool {}", serde_json::json!([name, description, schema]));
        }

        let mut parts =
            vec![self.model.identity(), &sampling, expert.as_deref().unwrap_or_default()];
        parts.extend(call.messages.iter().flat_map(Message::fields));
        seed::digest(&parts)
    }
}
