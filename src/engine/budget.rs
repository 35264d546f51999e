//! A limit on dollars or requests that is never passed, however many requests are in flight.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// What may be spent. The default has no limit.
#[derive(Debug, Default)]
pub struct Budget {
    dollars: Option<f64>,
    requests: Option<u64>,
    ledger: Mutex<Ledger>,
    settled: Notify,
}

#[derive(Debug, Default)]
struct Ledger {
    spent: f64,
    sent: u64,
    reserved: f64,
    in_flight: usize,
    exhausted: bool,
}

/// What has been spent so far.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Used {
    pub dollars: f64,
    pub requests: u64,
}

/// What a request needs to start.
#[derive(Debug, Clone, Copy)]
pub struct Need {
    /// The most that it should cost.
    pub dollars: f64,
    /// It joins others in flight only if they could all cost this many times what they reserved.
    pub margin: f64,
}

/// The most that one request can cost, held until it ends.
pub struct Reservation<'a> {
    budget: &'a Budget,
    pub dollars: f64,
    pub cost: f64,
}

impl Budget {
    pub fn new(dollars: Option<f64>, requests: Option<u64>) -> Self {
        Self { dollars, requests, ..Self::default() }
    }

    pub fn limits_dollars(&self) -> bool {
        self.dollars.is_some()
    }

    pub fn used(&self) -> Used {
        let ledger = self.ledger();
        Used { dollars: ledger.spent, requests: ledger.sent }
    }

    /// Makes room for a request. It waits for those in flight, which mostly cost less than they
    /// reserved, and gives `None` only when they have all ended and there is still no room.
    /// The need is read anew each time that one ends, since that may have taught something.
    pub async fn reserve(&self, need: impl Fn() -> Need) -> Option<Reservation<'_>> {
        loop {
            let settled = self.settled.notified();
            {
                let Need { dollars, margin } = need();
                let mut ledger = self.ledger();
                let margin = if ledger.in_flight == 0 { 1.0 } else { margin };
                let at_risk = (ledger.reserved + dollars) * margin;
                if self.has_room(&ledger, at_risk) && !ledger.exhausted {
                    ledger.reserved += dollars;
                    ledger.sent += 1;
                    ledger.in_flight += 1;
                    return Some(Reservation { budget: self, dollars, cost: 0.0 });
                }
                if ledger.in_flight == 0 {
                    ledger.exhausted = true;
                    return None;
                }
            }
            settled.await;
        }
    }

    /// Whether one more request fits, with these dollars beyond what is spent.
    fn has_room(&self, ledger: &Ledger, dollars: f64) -> bool {
        self.dollars.is_none_or(|most| ledger.spent + dollars <= most)
            && self.requests.is_none_or(|most| ledger.sent < most)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation<'_> {
    /// Pays for an attempt that failed, and says whether there is room for another.
    pub fn renew(&mut self, cost: f64) -> bool {
        let mut ledger = self.budget.ledger();
        ledger.spent += cost;
        let fits = self.budget.has_room(&ledger, ledger.reserved);
        ledger.sent += u64::from(fits);
        fits
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger();
        ledger.reserved -= self.dollars;
        ledger.spent += self.cost;
        ledger.in_flight -= 1;
        self.budget.settled.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_request_waits_for_what_others_do_not_use() {
        let budget = Budget::new(Some(1.0), None);
        let need = || Need { dollars: 0.7, margin: 1.0 };
        let mut first = budget.reserve(need).await.unwrap();
        assert!(budget.reserve(need).now_or_never().is_none());
        first.cost = 0.25;
        drop(first);
        budget.reserve(need).await.unwrap().cost = 0.25;
        assert!(budget.reserve(need).await.is_none());
        assert_eq!(budget.used(), Used { dollars: 0.5, requests: 2 });
    }
}
