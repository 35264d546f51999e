//! A batch that this process works on.

use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::widgets::gauge;
use crate::engine::{Run, Work};
use crate::llm::Stage;

/// A batch in progress.
pub struct Active {
    pub run: Run,
    /// The same work, to hand to another process.
    pub successor: Work,
    pub stop: CancellationToken,
    /// Once stopped, it goes on in a process of its own.
    pub detach: bool,
    /// What the embedded model is doing before it can answer.
    pub preparing: Option<(Stage, u64, u64)>,
    pub last_progress: Instant,
}

impl Active {
    /// `run 12 ▰▰▰▱▱ 24/40`.
    pub fn summary(&self) -> String {
        let done = self.run.finished() as u64;
        let total = self.run.total as u64;
        match self.preparing {
            Some((stage, done, total)) => stage.describe(done, total),
            None => format!("run {} {} {done}/{total}", self.run.id, gauge(done, total, 5)),
        }
    }
}
