//! The threads that carry out effects and report back.

use super::context::{Effect, Job, Message, Post, Query, TerminalEffect, to_cx};

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

/// As much as the main thread has.
const STACK: usize = 8 << 20;

/// The two background threads.
pub struct Workers {
    queries: Sender<Query>,
    jobs: tokio::sync::mpsc::UnboundedSender<Job>,
}

impl Workers {
    pub fn start(messages: &Sender<Message>) -> std::io::Result<Self> {
        let (queries, queued) = mpsc::channel::<Query>();
        let post = Post(messages.clone());
        std::thread::Builder::new().name("queries".into()).spawn(move || {
            for query in queued {
                post.send(query());
            }
        })?;

        let (jobs, mut queued) = tokio::sync::mpsc::unbounded_channel::<Job>();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .thread_stack_size(STACK)
            .enable_all()
            .build()?;
        let post = Post(messages.clone());
        std::thread::Builder::new().name("jobs".into()).stack_size(STACK).spawn(move || {
            tokio::task::LocalSet::new().block_on(&runtime, async {
                while let Some(job) = queued.recv().await {
                    tokio::task::spawn_local(job(post.clone()));
                }
            });
        })?;
        Ok(Self { queries, jobs })
    }

    /// Starts the effect, or hands it back when it needs the terminal.
    pub fn perform(&self, effect: Effect) -> Option<TerminalEffect> {
        match effect {
            Effect::Query(query) => drop(self.queries.send(query)),
            Effect::Job(job) | Effect::Calculation(job) => drop(self.jobs.send(job)),
            Effect::Terminal(effect) => return Some(effect),
        }
        None
    }

    /// Waits for the queries asked so far, and says whether they ended in time.
    pub fn drain(&self, timeout: Duration) -> bool {
        let (done, wait) = mpsc::channel();
        let _ = self.queries.send(Box::new(move || {
            let _ = done.send(());
            to_cx(|_| ())
        }));
        wait.recv_timeout(timeout).is_ok()
    }
}
