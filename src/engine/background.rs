//! The thread on which asynchronous work uses the database, so that a slow query or a locked file
//! never stalls a stream.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};

use anyhow::{Context, Result};
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

/// Plans render templates and parse structures, which may need as much stack as the main thread.
const STACK: usize = 8 << 20;

/// Does jobs in the order in which they were given. The thread starts with the first.
#[derive(Default)]
pub struct Background(OnceLock<Sender<Job>>);

impl Background {
    /// Queues a job without waiting for it.
    pub fn queue(&self, job: impl FnOnce() + Send + 'static) {
        // Without a thread the job is dropped, which `wait` reports.
        let _ = self.0.get_or_init(start).send(Box::new(job));
    }

    /// Waits for a job. Once the future has been polled, the job is done even if it is dropped.
    pub async fn wait<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (done, outcome) = oneshot::channel();
        self.queue(move || drop(done.send(job())));
        outcome.await.context("the database's thread has stopped")?
    }
}

fn start() -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    let thread = std::thread::Builder::new().name("database".into()).stack_size(STACK);
    let _ = thread.spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
}
