//! A limit on dollars or requests that is never passed, however many requests are in flight.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

/// What may be spent. The default has no limit.
#[derive(Debug, Default)]
pub struct Budget {
    dollars: Option<f64>,
    requests: Option<u64>,
    account: Mutex<Account>,
    settled: Notify,
}

#[derive(Debug, Default)]
struct Account {
    spent: f64,
    sent: u64,
    reserved: f64,
    in_flight: usize,
    exhausted: bool,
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

    /// The dollars and requests used so far.
    pub fn used(&self) -> (f64, u64) {
        let account = self.account();
        (account.spent, account.sent)
    }

    /// Makes room for a request. It waits for those in flight, which mostly cost less than they
    /// reserved, and gives `None` only when they have all ended and there is still no room.
    /// The need is read anew each time that one ends, since that may have taught something.
    pub async fn reserve(&self, need: impl Fn() -> Need) -> Option<Reservation<'_>> {
        loop {
            let settled = self.settled.notified();
            {
                let Need { dollars, margin } = need();
                let mut account = self.account();
                let margin = if account.in_flight == 0 { 1.0 } else { margin };
                let at_risk = (account.reserved + dollars) * margin;
                if self.has_room(&account, at_risk) && !account.exhausted {
                    account.reserved += dollars;
                    account.sent += 1;
                    account.in_flight += 1;
                    return Some(Reservation { budget: self, dollars, cost: 0.0 });
                }
                if account.in_flight == 0 {
                    account.exhausted = true;
                    return None;
                }
            }
            settled.await;
        }
    }

    /// Whether one more request fits, with these dollars beyond what is spent.
    fn has_room(&self, account: &Account, dollars: f64) -> bool {
        self.dollars.is_none_or(|most| account.spent + dollars <= most)
            && self.requests.is_none_or(|most| account.sent < most)
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation<'_> {
    /// Pays for an attempt that failed, and says whether there is room for another.
    pub fn renew(&mut self, cost: f64) -> bool {
        let mut account = self.budget.account();
        account.spent += cost;
        let fits = self.budget.has_room(&account, account.reserved);
        account.sent += u64::from(fits);
        fits
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        account.reserved -= self.dollars;
        account.spent += self.cost;
        account.in_flight -= 1;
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
        assert_eq!(budget.used(), (0.5, 2));
    }
}
