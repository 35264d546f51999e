//! Paying for a request: reserve the most that it can cost, ask, and settle.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use super::budget::{Budget, Need, Reservation};
use crate::error::{BadInput, bad_input};
use crate::llm::{
    Delta, Failure, FailureKind, Meter, Model, Params, Reasoning, Reply, Request, STARVED, Sink,
    Urgency, Usage,
};
use crate::prompt::Message;

/// A budget can hold only if replies have a greatest length.
const TOKENS_UNDER_BUDGET: u32 = 1024;
/// Until a service has counted one reply, nothing shows that it keeps to a limit. So requests go
/// side by side only where the budget would bear this many times their reservations.
const MARGIN_UNTIL_COUNTED: f64 = 16.0;
/// Once a service has passed a limit, this many times its largest excess is reserved.
const MARGIN_AFTER_OVERRUN: f64 = 2.0;
/// So many starved replies stop the work, if they are also most of all replies.
const MOST_STARVED: u32 = 3;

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
    seen: Mutex<Seen>,
}

/// What the replies so far have shown.
#[derive(Default)]
struct Seen {
    replies: u32,
    starved: u32,
    /// The largest cost of a reply, as a multiple of the most that it should have cost.
    largest_share: f64,
}

impl Seen {
    fn is_starving(&self) -> bool {
        self.starved >= MOST_STARVED && self.starved * 2 > self.replies
    }
}

impl Spender {
    /// Under a budget in dollars, fails for a paid model with no price or no limit on its replies.
    pub fn new(model: Model, params: &Params, budget: Arc<Budget>) -> Result<Self, BadInput> {
        let cap = if budget.limits_dollars() { cap_under_budget(&model, params)? } else { None };
        Ok(Self { model, budget, cap, seen: Mutex::default() })
    }

    /// The limit on a reply that a budget adds where the settings have none. The caller puts it
    /// in the request's `max_tokens`.
    pub fn cap(&self) -> Option<u32> {
        self.cap
    }

    /// Gets one reply. All that it costs goes to `charge`, whether or not the reply comes. Under
    /// a budget, `recorded` is awaited before the request is sent, and ends once the charges last.
    pub async fn ask(
        &self,
        request: &Request,
        sink: Sink<'_>,
        charge: Charge<'_>,
        recorded: impl AsyncFn(),
    ) -> Result<Reply, NoReply> {
        let most = self.most_cost(request);
        // A retry that finds no room waits its turn again. Each round is paid for, so this ends.
        loop {
            let reservation = self.budget.reserve(|| self.need(most)).await;
            if self.seen().is_starving() {
                return Err(self.starved(FailureKind::Fatal));
            }
            let reservation = reservation.ok_or(NoReply::OverBudget)?;

            let meter = Meter::default();
            let mut bill = Bill::open(self, request, reservation, &meter, charge);
            if most > 0.0 {
                recorded().await;
            }

            let no_room = CancellationToken::new();
            let mut watch = |delta: Delta| {
                match &delta {
                    Delta::Text(text) | Delta::Reasoning(text) => bill.arrived += text.len(),
                    Delta::Retry { .. } if !bill.renew() => no_room.cancel(),
                    _ => {}
                }
                sink(delta);
            };
            let asking = self.model.complete_metered(request, &mut watch, &meter);

            if let Some(outcome) = no_room.run_until_cancelled(asking).await {
                let reply = outcome.map_err(NoReply::Failed)?;
                bill.count(reply.usage);
                return self.accept(reply, most);
            }
        }
    }

    /// Zero unless the budget is in dollars, since nothing else needs a reservation.
    fn most_cost(&self, request: &Request) -> f64 {
        if !self.budget.limits_dollars() {
            return 0.0;
        }
        // `new` has made sure that a reply without a limit is free.
        let mut limited = request.clone();
        limited.params.max_tokens.get_or_insert(1);
        self.model.most_usage(&limited).map_or(0.0, |usage| self.price(usage))
    }

    fn need(&self, most: f64) -> Need {
        let seen = self.seen();
        let has_overrun = seen.largest_share > 1.0;
        Need {
            dollars: if has_overrun {
                most * seen.largest_share * MARGIN_AFTER_OVERRUN
            } else {
                most
            },
            margin: if seen.replies == 0 { MARGIN_UNTIL_COUNTED } else { 1.0 },
        }
    }

    /// Learns from a reply, and passes it on unless a limit starved it.
    fn accept(&self, reply: Reply, most: f64) -> Result<Reply, NoReply> {
        let mut seen = self.seen();
        seen.replies += 1;
        if most > 0.0 {
            seen.largest_share = seen.largest_share.max(self.price(reply.usage) / most);
        }
        if !reply.is_starved() {
            return Ok(reply);
        }

        seen.starved += 1;
        if seen.is_starving() {
            Err(self.starved(FailureKind::Fatal))
        } else if self.cap.is_some() {
            // The user did not choose this limit, so it must not lower a score.
            Err(self.starved(FailureKind::Request))
        } else {
            Ok(reply)
        }
    }

    fn starved(&self, kind: FailureKind) -> NoReply {
        let mut message = format!("{}: {STARVED}", self.model.spec());
        if let Some(cap) = self.cap {
            message += &format!(". Without --max-tokens, a budget limits a reply to {cap} tokens");
        }
        NoReply::Failed(Failure { kind, message })
    }

    fn price(&self, usage: Usage) -> f64 {
        self.model.price().map_or(0.0, |price| price.of(usage))
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn cap_under_budget(model: &Model, params: &Params) -> Result<Option<u32>, BadInput> {
    let spec = model.spec();
    let Some(price) = model.price() else {
        return Err(bad_input!("a budget needs the price of {spec}; add it to the config file"));
    };
    if price.output == 0.0 {
        return Ok(None);
    }

    let cap = params.reasoning.and_then(Reasoning::usual_limit).unwrap_or(TOKENS_UNDER_BUDGET);
    let sample = Request {
        messages: Vec::new(),
        tools: Vec::new(),
        params: Params { max_tokens: params.max_tokens.or(Some(cap)), ..params.clone() },
        urgency: Urgency::Batch,
        stop_at_answer: false,
        one_line: false,
    };
    if model.most_usage(&sample).is_none() {
        return Err(bad_input!(
            "a budget needs a limit on replies, and the config's params for {spec} remove it"
        ));
    }
    Ok(params.max_tokens.is_none().then_some(cap))
}

/// What a request owes. It is settled when it is dropped, however the request ends.
struct Bill<'a> {
    spender: &'a Spender,
    request: &'a Request,
    reservation: Reservation<'a>,
    meter: &'a Meter,
    charge: Charge<'a>,
    /// What was charged for the present attempt before it was sent.
    prepaid: f64,
    /// The bytes of the present attempt's reply so far.
    arrived: usize,
}

impl<'a> Bill<'a> {
    fn open(
        spender: &'a Spender,
        request: &'a Request,
        reservation: Reservation<'a>,
        meter: &'a Meter,
        charge: Charge<'a>,
    ) -> Self {
        let mut bill =
            Self { spender, request, reservation, meter, charge, prepaid: 0.0, arrived: 0 };
        bill.prepay();
        bill
    }

    fn prepay(&mut self) {
        self.prepaid = self.reservation.dollars;
        if self.prepaid > 0.0 {
            (self.charge)(self.prepaid);
        }
    }

    fn settle(&mut self, cost: f64) {
        let rest = cost - std::mem::take(&mut self.prepaid);
        if rest != 0.0 {
            (self.charge)(rest);
        }
    }

    /// Notes the cost of a reply. One that its service did not count costs what was reserved.
    fn count(&mut self, usage: Usage) {
        self.meter.take();
        let least = if usage.estimated { self.reservation.dollars } else { 0.0 };
        self.reservation.cost = self.spender.price(usage).max(least);
    }

    /// The cost of an attempt that gave no reply: its reservation, or a guess where there is none.
    fn uncounted_cost(&mut self) -> f64 {
        let sent = self.request.messages.iter().map(Message::bytes).sum();
        let guess = Usage::of_bytes(sent, std::mem::take(&mut self.arrived));
        self.spender.price(guess).max(self.reservation.dollars)
    }

    /// Pays for an attempt that failed, and says whether there is room for another.
    fn renew(&mut self) -> bool {
        if !self.meter.take() {
            return true;
        }
        let cost = self.uncounted_cost();
        self.settle(cost);

        let fits = self.reservation.renew(cost);
        if fits {
            self.prepay();
        }
        fits
    }
}

impl Drop for Bill<'_> {
    fn drop(&mut self) {
        if self.meter.take() {
            self.reservation.cost = self.uncounted_cost();
        }
        self.settle(self.reservation.cost);
    }
}
