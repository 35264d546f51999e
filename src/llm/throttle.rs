//! Lets a batch's requests through no faster than a server takes them.
//!
//! Each rate limit takes one request off the limit, and each success gives some back. How much
//! depends on the evidence: if the load that was turned away has since been served, the refusal
//! was chance and the limit recovers at once; while it has not, probing grows ever slower.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout_at};

/// After this many refusals with no success, the limit is on the account, and everyone waits.
const REFUSALS_BEFORE_PAUSE: u32 = 8;
const MOST_REFUSALS_COUNTED: u32 = 40;
/// A full throttle still admits a request now and then, or stalled streams would keep it shut.
const PROBE_INTERVAL: Duration = Duration::from_millis(100);

pub struct Throttle {
    /// Waiters queue here, so that they pass in order.
    queue: tokio::sync::Mutex<()>,
    changed: Notify,
    spacing: Duration,
    state: Mutex<State>,
}

struct State {
    in_flight: u32,
    limit: f64,
    /// How many were in flight when the latest refused request was sent.
    refused_load: u32,
    /// Refusals since a load as high as that was last served.
    refusals: u32,
    refusals_in_a_row: u32,
    last_entry: Instant,
    closed_until: Instant,
}

/// A request's place among those in flight.
pub struct Permit<'a> {
    throttle: &'a Throttle,
    load: u32,
}

impl Throttle {
    pub fn new(requests_per_minute: Option<NonZeroU32>) -> Self {
        let now = Instant::now();
        let state = State {
            in_flight: 0,
            limit: f64::INFINITY,
            refused_load: 0,
            refusals: 0,
            refusals_in_a_row: 0,
            last_entry: now,
            closed_until: now,
        };
        let spacing = requests_per_minute.map(|rate| Duration::from_secs(60) / rate.get());
        Self {
            queue: tokio::sync::Mutex::default(),
            changed: Notify::new(),
            spacing: spacing.unwrap_or_default(),
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn enter(&self) -> Permit<'_> {
        let _turn = self.queue.lock().await;
        loop {
            let (closed_until, probe) = {
                let mut state = self.state();
                let now = Instant::now();
                let probe = state.last_entry + PROBE_INTERVAL * (1 << state.refusals.min(7));
                let has_room = f64::from(state.in_flight + 1) <= state.limit;
                if now >= state.closed_until && (has_room || now >= probe) {
                    state.in_flight += 1;
                    state.last_entry = now;
                    state.closed_until = now + self.spacing;
                    return Permit { throttle: self, load: state.in_flight };
                }
                (Some(state.closed_until).filter(|&until| until > now), probe)
            };

            match closed_until {
                Some(until) => sleep_until(until).await,
                None => drop(timeout_at(probe, self.changed.notified()).await),
            }
        }
    }
}

impl Permit<'_> {
    pub fn served(self) {
        let mut state = self.throttle.state();
        if self.load >= state.refused_load {
            state.refusals = 0;
        }
        state.refusals_in_a_row = 0;
        state.limit += 2.0 / f64::from(1 + state.refusals);
    }

    /// The server refused the request for its rate, and this request will wait so long.
    pub fn refused(self, wait: Duration) {
        let mut state = self.throttle.state();
        state.limit = (state.limit.min(self.load.max(state.in_flight).into()) - 1.0).max(1.0);
        state.refused_load = self.load;
        state.refusals = (state.refusals + 1).min(MOST_REFUSALS_COUNTED);
        state.refusals_in_a_row += 1;
        if state.refusals_in_a_row >= REFUSALS_BEFORE_PAUSE && state.in_flight == 1 {
            state.closed_until = state.closed_until.max(Instant::now() + wait);
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.throttle.state().in_flight -= 1;
        self.throttle.changed.notify_one();
    }
}
