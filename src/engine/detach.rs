//! Handing a run to a process of its own, which outlives this one and its terminal.

use std::collections::HashMap;
use std::io::Read;
use std::process::{Command, Stdio};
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

impl Engine {
    /// Starts the worker and waits until it has the run, or has ended.
    pub fn detach(&self, work: Work) -> Result<()> {
        let Run { id: run, limits, .. } = work.run;
        drop(self.store.claim(run)?);
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("work").arg(run.to_string()).env("CHEMPROMPT_DB", self.store.path());
        if self.config.path.is_file() {
            command.env("CHEMPROMPT_CONFIG", &self.config.path);
        }
        // Other users can read arguments but not the environment, and an address may hold a password.
        let whole_addresses = locked(&self.models).whole_addresses.clone();
        command
            .env("CHEMPROMPT_WORK", serde_json::to_string(&Handover { limits, whole_addresses })?);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut worker = command.spawn().context("cannot start a process for the run")?;
        let started = Instant::now();
        while self.store.run(run)?.state != RunState::Running && started.elapsed() < START_LIMIT {
            if let Some(status) = worker.try_wait()? {
                let mut complaint = String::new();
                worker.stderr.take().map(|mut pipe| pipe.read_to_string(&mut complaint));
                if !status.success() {
                    bail!(
                        "run {run} did not start: {}",
                        complaint.trim().trim_start_matches("error: ")
                    );
                }
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        std::thread::spawn(move || worker.wait());
        Ok(())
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
