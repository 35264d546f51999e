//! What a run will take, before it starts.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::{Engine, Plan, answer};
use crate::llm::{Reply, Usage};
use crate::text::{count, dollars, duration};

/// Chemistry's SMILES and numbers take more tokens than prose.
const BYTES_PER_TOKEN: f64 = 3.5;
/// Assumed until the model has replied to anything.
const USUAL_REPLY_TOKENS: f64 = 200.0;
const DOLLARS_UNASKED: f64 = 1.0;

/// Counts are exact. Tokens, dollars and time are guesses from the model's recent replies, and
/// leave out a judge.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Estimate {
    pub questions: usize,
    /// To be sent, which leaves out those in the cache.
    pub requests: usize,
    pub cached: usize,
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
    /// `None` when a model has no price.
    pub dollars: Option<f64>,
    /// `None` when a model has never replied.
    pub seconds: Option<f64>,
}

impl Estimate {
    /// The dollars, where they are enough to ask a person first.
    pub fn dear(&self) -> Option<f64> {
        self.dollars.filter(|cost| *cost > DOLLARS_UNASKED)
    }
}

impl Engine {
    pub fn estimate(&self, plan: &Plan) -> Result<Estimate> {
        let run = &plan.run;
        let mut total = Estimate {
            questions: run.answers.len(),
            dollars: Some(0.0),
            seconds: Some(0.0),
            ..Estimate::default()
        };
        for model in run.trials.iter().map(|trial| &trial.model).collect::<BTreeSet<_>>() {
            let caller = self.dry_caller(model, &run.settings)?;
            let (mut requests, mut bytes) = (0, 0);
            for planned in
                run.answers.iter().filter(|answer| run.trials[answer.trial].model == *model)
            {
                for request in plan.requests(planned)? {
                    if caller.has_cached(&answer::call(
                        &request,
                        &planned.question,
                        planned.repeat,
                    ))? {
                        total.cached += 1;
                    } else {
                        requests += 1;
                        bytes +=
                            request.messages.iter().map(|message| message.bytes()).sum::<usize>();
                    }
                }
            }
            if requests == 0 {
                continue;
            }
            let recent = self.store.recent_replies(model)?;
            let length =
                mean(&recent, |reply| reply.usage.completion).unwrap_or(USUAL_REPLY_TOKENS);
            let length = length.min(caller.max_tokens().map_or(f64::MAX, f64::from));
            let prompt = tokens_in(bytes);
            let usage =
                Usage { prompt, completion: (length * requests as f64) as u64, ..Usage::default() };
            let waves = usize::div_ceil(requests, caller.concurrency) as f64;
            total.requests += requests;
            total.prompt_tokens += usage.prompt;
            total.reply_tokens += usage.completion;
            total.dollars =
                total.dollars.zip(caller.model.price()).map(|(sum, price)| sum + price.of(usage));
            total.seconds = total
                .seconds
                .zip(mean(&recent, |reply| reply.total_ms))
                .map(|(sum, ms)| sum + waves * ms / 1e3);
        }
        Ok(total)
    }
}

/// About how many tokens a text of this many bytes has.
fn tokens_in(bytes: usize) -> u64 {
    (bytes as f64 / BYTES_PER_TOKEN) as u64
}

fn mean(replies: &[Reply], figure: fn(&Reply) -> u64) -> Option<f64> {
    let sum: f64 = replies.iter().map(|reply| figure(reply) as f64).sum();
    (!replies.is_empty()).then(|| sum / replies.len() as f64)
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
        self.seconds.map_or(Ok(()), |seconds| write!(f, ", about {}", duration(seconds)))
    }
}
