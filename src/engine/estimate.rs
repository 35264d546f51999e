//! What some requests will take, before they are sent.

use anyhow::Result;
use serde::Serialize;

use super::call::{Call, Caller};
use crate::grade::mean;
use crate::llm::Usage;
use crate::text::{count, dollars, duration};

/// Chemistry's SMILES and numbers take more tokens than prose.
const BYTES_PER_TOKEN: f64 = 3.5;
/// Assumed until the model has replied.
const USUAL_REPLY_TOKENS: f64 = 200.0;
/// The same for a direct question, whose reply is the answer line alone.
const DIRECT_REPLY_TOKENS: f64 = 10.0;

/// Requests of one kind that are to be sent.
#[derive(Default)]
pub(super) struct Load {
    pub requests: usize,
    /// Of all of them together.
    pub bytes: usize,
    pub direct: bool,
}

/// Counts are exact. Tokens, dollars and time are guesses from the model's recent replies. All
/// leave out what depends on the replies, such as a judge's requests and second turns.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    pub questions: usize,
    /// To be sent, which leaves out those in the cache.
    pub requests: usize,
    pub cached: usize,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    /// `None` when a model has no price.
    pub dollars: Option<f64>,
    /// `None` when a model has not replied to such a request lately.
    pub seconds: Option<f64>,
}

impl Default for Estimate {
    fn default() -> Self {
        Self::of_questions(0)
    }
}

impl Estimate {
    /// With no request counted in yet.
    pub(super) fn of_questions(questions: usize) -> Self {
        Self {
            questions,
            requests: 0,
            cached: 0,
            prompt_tokens: 0,
            reply_tokens: 0,
            dollars: Some(0.0),
            seconds: Some(0.0),
        }
    }

    /// Counts in one model's calls, given question by question. Says whether any would be sent.
    pub(super) fn add(
        &mut self,
        caller: &Caller,
        questions: impl IntoIterator<Item = Result<Vec<Call>>>,
    ) -> Result<bool> {
        let mut reasoned = Load::default();
        let mut direct = Load { direct: true, ..Load::default() };
        for calls in questions {
            for call in calls? {
                if caller.would_reuse(&call)? {
                    self.cached += 1;
                    continue;
                }
                let load = if call.one_line { &mut direct } else { &mut reasoned };
                load.requests += 1;
                load.bytes += call.bytes();
            }
        }

        let sends = reasoned.requests + direct.requests > 0;
        self.add_load(caller, reasoned)?;
        self.add_load(caller, direct)?;
        Ok(sends)
    }

    pub(super) fn add_load(&mut self, caller: &Caller, load: Load) -> Result<()> {
        let Load { requests, bytes, direct } = load;
        if requests == 0 {
            return Ok(());
        }

        let recent = caller.recent_replies(direct)?;
        let usual = if direct { DIRECT_REPLY_TOKENS } else { USUAL_REPLY_TOKENS };
        let lengths = recent.iter().map(|reply| reply.usage.completion as f64);
        let length = mean(lengths).unwrap_or(usual);
        let length = length.min(caller.max_tokens().map_or(f64::MAX, f64::from));
        let usage = Usage {
            prompt: (bytes as f64 / BYTES_PER_TOKEN) as u64,
            completion: (length * requests as f64) as u64,
            ..Usage::default()
        };

        let waves = requests.div_ceil(caller.concurrency) as f64;
        let cost = caller.model.price().map(|price| price.of(usage));
        let times = recent.iter().map(|reply| reply.total_ms as f64);
        let seconds = mean(times).map(|ms| waves * ms / 1e3);

        self.requests += requests;
        self.prompt_tokens += usage.prompt;
        self.reply_tokens += usage.completion;
        self.dollars = self.dollars.zip(cost).map(|(sum, more)| sum + more);
        self.seconds = self.seconds.zip(seconds).map(|(sum, more)| sum + more);
        Ok(())
    }

    /// About how many bytes each request holds.
    pub(super) fn bytes_each(&self) -> usize {
        (self.prompt_tokens as f64 * BYTES_PER_TOKEN) as usize / self.requests.max(1)
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}", count(self.questions, "question"), count(self.requests, "request"))?;
        if self.cached > 0 {
            write!(f, " ({} more cached)", self.cached)?;
        }
        if self.requests == 0 {
            return Ok(());
        }

        write!(f, ", about {} tokens in and {} out", self.prompt_tokens, self.reply_tokens)?;
        match self.dollars {
            Some(cost) if cost > 0.0 => write!(f, ", about {}", dollars(cost))?,
            Some(_) => {}
            None => write!(f, ", price unknown")?,
        }
        if let Some(seconds) = self.seconds {
            write!(f, ", about {}", duration(seconds))?;
        }
        Ok(())
    }
}
