//! Paying for a request: reserve the most that it can cost, ask, and settle.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::budget::{Budget, Reservation};
use crate::error::{BadInput, bad_input};
use crate::llm::{Delta, Failure, Model, Params, Reply, Request, Sink, Usage};
use crate::prompt::Message;

/// A budget can hold only if replies have a greatest length.
const TOKENS_UNDER_BUDGET: u32 = 1024;

/// Adds dollars to the lasting record of what was spent. It is also called when a request is
/// dropped. Under a budget it gets the reservation before the request is sent, so that a killed
/// process has paid, and afterwards a negative amount for what was not used.
pub type Charge<'a> = &'a (dyn Fn(f64) + Sync);

/// Why a request gave no reply.
#[derive(Debug)]
pub enum NoReply {
    Failed(Failure),
    OverBudget,
}

/// Asks one model within a budget.
pub struct Spender {
    model: Model,
    budget: Arc<Budget>,
    cap: Option<u32>,
}

impl Spender {
    /// Fails for a paid model without a price when the budget is in dollars.
    pub fn new(model: Model, params: &Params, budget: Arc<Budget>) -> Result<Self, BadInput> {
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
        Ok(Self { model, budget, cap })
    }

    /// The limit on a reply that a budget adds where the settings have none. The caller puts it
    /// in the request's `max_tokens`.
    pub fn cap(&self) -> Option<u32> {
        self.cap
    }

    /// Gets one reply. All that it costs goes to `charge`, whether or not the reply comes.
    pub async fn ask(
        &self,
        request: &Request,
        sink: Sink<'_>,
        charge: Charge<'_>,
    ) -> Result<Reply, NoReply> {
        let worst = self.price(most_usage(request));
        let reservation = self.budget.reserve(worst).await.ok_or(NoReply::OverBudget)?;
        let mut bill = Bill { spender: self, request, reservation, charge, worst, arrived: 0 };

        let no_room = CancellationToken::new();
        let mut watch = |delta: Delta| {
            match &delta {
                Delta::Text(text) | Delta::Reasoning(text) => bill.arrived += text.len(),
                Delta::Retry { .. } if bill.arrived > 0 => {
                    let cost = bill.broken_off();
                    charge(cost);
                    if !bill.reservation.renew(cost) {
                        no_room.cancel();
                    }
                }
                _ => {}
            }
            sink(delta);
        };
        let outcome = no_room.run_until_cancelled(self.model.complete(request, &mut watch)).await;

        let reply = outcome.ok_or(NoReply::OverBudget)?.map_err(NoReply::Failed)?;
        bill.arrived = 0;
        bill.reservation.cost = self.price(reply.usage);
        Ok(reply)
    }

    fn price(&self, usage: Usage) -> f64 {
        self.model.price().map_or(0.0, |price| price.of(usage))
    }
}

/// What a request owes. It is paid when it is dropped.
struct Bill<'a> {
    spender: &'a Spender,
    request: &'a Request,
    reservation: Reservation<'a>,
    charge: Charge<'a>,
    worst: f64,
    arrived: usize,
}

impl Bill<'_> {
    fn broken_off(&mut self) -> f64 {
        let tokens = |bytes: usize| (bytes as f64 / 3.5) as u64;
        let prompt = tokens(self.request.messages.iter().map(Message::bytes).sum());
        let completion = tokens(std::mem::take(&mut self.arrived));
        self.spender.price(Usage { prompt, completion, ..Usage::default() }).min(self.worst)
    }
}

impl Drop for Bill<'_> {
    fn drop(&mut self) {
        if self.arrived > 0 {
            self.reservation.cost = self.broken_off();
        }
        if self.reservation.cost > 0.0 {
            (self.charge)(self.reservation.cost);
        }
    }
}

/// No tokenizer makes more than a token of a byte.
fn most_usage(request: &Request) -> Usage {
    let prompt = request.messages.iter().map(|message| message.bytes() as u64 + 16).sum();
    Usage { prompt, completion: request.params.max_tokens.unwrap_or(0).into(), ..Usage::default() }
}
