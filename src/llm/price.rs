//! What tokens cost, and whether an attempt is charged for.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Deserializer};

use super::types::Usage;

/// What services charge for writing to their prefix cache, as a multiple of the input price.
const USUAL_CACHE_WRITE: f64 = 1.25;

/// Dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { input = 0.15, output = 0.6 }")]
pub struct Price {
    #[serde(deserialize_with = "not_negative")]
    pub input: f64,
    #[serde(deserialize_with = "not_negative")]
    pub output: f64,
    #[serde(default, deserialize_with = "some_not_negative")]
    cache_read: Option<f64>,
    #[serde(default, deserialize_with = "some_not_negative")]
    cache_write: Option<f64>,
}

impl Price {
    pub const FREE: Self = Self { input: 0.0, output: 0.0, cache_read: None, cache_write: None };

    pub fn of(&self, usage: Usage) -> f64 {
        let plain = usage.prompt.saturating_sub(usage.reused).saturating_sub(usage.cache_written);
        let read = self.cache_read.unwrap_or(self.input);
        let write = self.cache_write.unwrap_or(self.input * USUAL_CACHE_WRITE);

        let prompt = plain as f64 * self.input
            + usage.reused as f64 * read
            + usage.cache_written as f64 * write;
        (prompt + usage.completion as f64 * self.output) / 1e6
    }

    /// Fills in Anthropic's prices for its cache, which keeps a prefix for five minutes or an hour.
    pub(super) fn at_anthropic(self, keeps_an_hour: bool) -> Self {
        Self {
            cache_read: self.cache_read.or(Some(self.input * 0.1)),
            cache_write: self.cache_write.or(keeps_an_hour.then_some(self.input * 2.0)),
            ..self
        }
    }
}

pub(super) fn not_negative<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    let number = Some(f64::deserialize(input)?).filter(|n| n.is_finite() && *n >= 0.0);
    number.ok_or_else(|| serde::de::Error::custom("expected a number that is 0 or more"))
}

pub(super) fn some_not_negative<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<f64>, D::Error> {
    not_negative(input).map(Some)
}

/// Tells whether a service may charge for the latest attempt: it was sent, and not turned down.
#[derive(Debug, Default)]
pub struct Meter(AtomicBool);

impl Meter {
    pub(super) fn set(&self, may_charge: bool) {
        self.0.store(may_charge, Ordering::Relaxed);
    }

    /// Reads the meter and resets it, so that an attempt is paid for once.
    pub fn take(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }
}
