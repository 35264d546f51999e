//! Handing a run to a process of its own, which outlives this one and its terminal.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Engine;
use crate::store::{RunId, RunState, Settings};

const START_LIMIT: Duration = Duration::from_secs(10);

impl Engine {
    /// Starts the worker and waits until it has the run, or has ended.
    pub fn detach(&self, run: RunId, settings: &Settings) -> Result<()> {
        drop(self.store.claim(run)?);
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("work").arg(run.to_string()).env("CHEMPROMPT_DB", self.store.path());
        if self.config.path.is_file() {
            command.env("CHEMPROMPT_CONFIG", &self.config.path);
        }
        // Other users can read arguments but not the environment, and an address may hold a password.
        command.env("CHEMPROMPT_WORK", serde_json::to_string(settings)?);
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
        let settings = serde_json::from_str(&std::env::var("CHEMPROMPT_WORK")?)?;
        self.work(super::Work::new(run, settings), &drop).await.map(drop)
    }
}
