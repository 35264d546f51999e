//! Whether to ask again after a fault, and when.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use tokio::time::Instant;

use super::complaint::Cause;
use super::endpoint::RetryPolicy;
use super::fault::Fault;
use super::types::{FailureKind, Urgency};

const INTERACTIVE_RETRIES: u32 = 2;
/// Each of these costs a whole first-token timeout.
const RETRIES_AFTER_SILENCE: u32 = 2;
const MANY_REQUESTS: u32 = 8;
/// A rate limit that lets nothing through for so long is not counted by the minute.
const LONGEST_REFUSAL: Duration = Duration::from_secs(150);
const LONGEST_LOADING: Duration = Duration::from_secs(900);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
const LONGEST_INTERACTIVE_RETRY_AFTER: Duration = Duration::from_secs(15);

/// What all requests have seen of a server. Many requests that fail at their first attempt mean
/// that the server is at fault, and not one prompt that crashes it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Health {
    has_answered: bool,
    /// Since the server last began a reply: when it first failed, and for how many new requests.
    failing_since: Option<Instant>,
    unanswered: u32,
    /// When the last whole reply came, and how many new requests have failed since.
    last_served: Option<Instant>,
    unserved: u32,
}

impl Health {
    pub fn answered(&mut self) {
        self.has_answered = true;
        self.failing_since = None;
        self.unanswered = 0;
    }

    pub fn served(&mut self) {
        self.last_served = Some(Instant::now());
        self.unserved = 0;
    }
}

/// One request's history of faults.
pub struct Retries {
    policy: RetryPolicy,
    urgency: Urgency,
    first_fault: Option<Instant>,
    used: u32,
    stalls: u32,
    silences: u32,
}

impl Retries {
    pub fn new(policy: RetryPolicy, urgency: Urgency) -> Self {
        Self { policy, urgency, first_fault: None, used: 0, stalls: 0, silences: 0 }
    }

    /// Grows with each stall, so that a server that is only slow gets through.
    pub fn stall_timeout(&self) -> Duration {
        self.policy.stall.saturating_mul(1 + self.stalls)
    }

    /// The wait before the next attempt, or how far the failure reaches.
    pub fn after(
        &mut self,
        fault: &Fault,
        sent: Instant,
        health: &mut Health,
    ) -> Result<Duration, FailureKind> {
        let first_fault = *self.first_fault.get_or_insert_with(Instant::now);
        let is_shut_out =
            first_fault.elapsed() > LONGEST_REFUSAL && health.last_served < Some(first_fault);
        let kind_at_last = match fault.cause {
            Cause::RateLimited if is_shut_out => return Err(FailureKind::Fatal),
            Cause::Rejected | Cause::Filtered | Cause::OutOfTokens => {
                return Err(FailureKind::Request);
            }
            Cause::TooLong => return Err(FailureKind::TooLong),
            Cause::Loading if first_fault.elapsed() < LONGEST_LOADING => {
                return Ok(self.policy.retry_wait * 4);
            }
            Cause::Unreachable | Cause::Unavailable if self.is_down(fault, sent, health) => {
                return Err(FailureKind::Fatal);
            }
            Cause::Unreachable => FailureKind::Fatal,
            Cause::Silent if !health.has_answered => FailureKind::Fatal,
            Cause::Unavailable
            | Cause::RateLimited
            | Cause::Broken
            | Cause::Silent
            | Cause::Stalled => FailureKind::Request,
            Cause::Loading
            | Cause::BadSetting
            | Cause::NoTools
            | Cause::WrongKey
            | Cause::NoQuota
            | Cause::UnknownModel
            | Cause::WrongAddress
            | Cause::Untrusted => return Err(FailureKind::Fatal),
        };

        health.unserved += u32::from(self.used == 0);
        self.stalls += u32::from(fault.cause == Cause::Stalled);
        self.silences += u32::from(fault.cause == Cause::Silent);

        let (most, longest) = match self.urgency {
            Urgency::Batch => (self.policy.retries, LONGEST_RETRY_AFTER),
            Urgency::Interactive => {
                (self.policy.retries.min(INTERACTIVE_RETRIES), LONGEST_INTERACTIVE_RETRY_AFTER)
            }
        };
        if fault.retry_after.is_some_and(|wait| wait > longest) {
            return Err(FailureKind::Fatal);
        }
        let none_works = health.unserved >= MANY_REQUESTS && self.used >= 4;
        if self.used >= most || self.silences > RETRIES_AFTER_SILENCE {
            return Err(if none_works { FailureKind::Fatal } else { kind_at_last });
        }

        self.used += 1;
        Ok(self.backoff(fault))
    }

    fn is_down(&self, fault: &Fault, sent: Instant, health: &mut Health) -> bool {
        health.unanswered += u32::from(self.used == 0);
        let failing = health.failing_since.get_or_insert(sent).elapsed();
        let lasted = |waits| failing >= self.policy.retry_wait * waits;
        match (fault.cause, health.has_answered) {
            (Cause::Unreachable, false) => lasted(1),
            (Cause::Unreachable, true) => self.used > 0 && lasted(16),
            _ if fault.retry_after.is_some() || self.used < 4 || !lasted(16) => false,
            (_, false) => health.unanswered >= 2,
            (_, true) => health.unanswered >= MANY_REQUESTS,
        }
    }

    fn backoff(&self, fault: &Fault) -> Duration {
        // A rate limit is often counted by the minute, so its waits must add up to more.
        let doublings = if fault.cause == Cause::RateLimited { 7 } else { 5 };
        let ceiling = self.policy.retry_wait * (1 << (self.used - 1).min(doublings));
        let chance = (RandomState::new().hash_one(self.used) % 1000) as f64 / 1000.0;
        match fault.retry_after {
            Some(wait) => wait.mul_f64(1.0 + chance / 10.0).max(ceiling.mul_f64(chance / 4.0)),
            None => ceiling.mul_f64(0.5 + chance / 2.0),
        }
    }
}
