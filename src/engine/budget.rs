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

/// The most that one request can cost, held until it ends.
pub struct Reservation<'a> {
    budget: &'a Budget,
    worst: f64,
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
    pub async fn reserve(&self, worst: f64) -> Option<Reservation<'_>> {
        loop {
            let settled = self.settled.notified();
            {
                let mut account = self.account();
                if self.has_room(&account, worst) && !account.exhausted {
                    account.reserved += worst;
                    account.sent += 1;
                    account.in_flight += 1;
                    return Some(Reservation { budget: self, worst, cost: 0.0 });
                }
                if account.in_flight == 0 {
                    account.exhausted = true;
                    return None;
                }
            }
            settled.await;
        }
    }

    /// Whether one more request fits, with these dollars beyond what is reserved.
    fn has_room(&self, account: &Account, dollars: f64) -> bool {
        self.dollars.is_none_or(|most| account.spent + account.reserved + dollars <= most)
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
        let fits = self.budget.has_room(&account, 0.0);
        account.sent += u64::from(fits);
        fits
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        account.reserved -= self.worst;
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
        let mut first = budget.reserve(0.7).await.unwrap();
        assert!(budget.reserve(0.7).now_or_never().is_none());
        first.cost = 0.25;
        drop(first);
        budget.reserve(0.7).await.unwrap().cost = 0.25;
        assert!(budget.reserve(0.7).await.is_none());
        assert_eq!(budget.used(), (0.5, 2));
    }
}
