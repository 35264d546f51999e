//! Handing a run to a process of its own, which outlives this one and its terminal.

use std::collections::HashMap;
use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::Engine;
use super::models::locked;
use super::work::Work;
use crate::store::{Limits, Run, RunId, RunState};

const START_LIMIT: Duration = Duration::from_secs(10);

/// What the worker needs and the database does not hold.
#[derive(Serialize, Deserialize)]
struct Handover {
    limits: Limits,
    whole_addresses: HashMap<String, String>,
}

/// What a worker that has ended wrote to its standard error.
fn error_of(worker: &mut Child) -> String {
    let mut text = String::new();
    if let Some(mut pipe) = worker.stderr.take() {
        let _ = pipe.read_to_string(&mut text);
    }
    text.trim().trim_start_matches("error: ").to_owned()
}

impl Engine {
    /// Starts the worker and waits until it has the run, or has ended.
    pub fn detach(&self, work: Work) -> Result<()> {
        let Run { id: run, limits, .. } = work.run;
        drop(self.store.claim(run)?);

        let mut worker = self
            .worker_command(run, limits)?
            .spawn()
            .context("cannot start a process for the run")?;

        let started = Instant::now();
        while self.store.run(run)?.state != RunState::Running && started.elapsed() < START_LIMIT {
            match worker.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(_) => bail!("run {run} did not start: {}", error_of(&mut worker)),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }

        std::thread::spawn(move || worker.wait());
        Ok(())
    }

    fn worker_command(&self, run: RunId, limits: Limits) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("work").arg(run.to_string()).env("CHEMPROMPT_DB", self.store.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        if self.config.path.is_file() {
            command.env("CHEMPROMPT_CONFIG", &self.config.path);
        }

        // Other users can read arguments but not the environment, and an address may hold a password.
        let whole_addresses = locked(&self.models).whole_addresses.clone();
        let handover = serde_json::to_string(&Handover { limits, whole_addresses })?;
        command.env("CHEMPROMPT_WORK", handover);
        Ok(command)
    }

    /// The worker's side: leaves the terminal's session, so that no hang-up reaches it.
    pub async fn work_detached(&self, run: RunId) -> Result<()> {
        let _ = rustix::process::setsid();
        let handover: Handover = serde_json::from_str(&std::env::var("CHEMPROMPT_WORK")?)?;
        locked(&self.models).whole_addresses = handover.whole_addresses;

        let run = Run { limits: handover.limits, ..self.store.run(run)? };
        self.work(Work::new(run), &drop).await.map(drop)
    }
}
