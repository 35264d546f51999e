//! `runs`: lists, watches, stops and deletes batches.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::progress::Tally;
use super::{Exit, Shared, batch::print_outcome, out};
use crate::engine::{Engine, Run, RunId, RunState};
use crate::text;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the batches, newest first (the default)
    List,
    /// Follow a run to its end and print its results
    Watch { run: Option<RunId> },
    /// Stop when the requests that were already sent have finished
    Pause { run: Option<RunId> },
    /// Stop at once; `run --resume` can continue it later
    #[command(alias = "stop")]
    Cancel { run: Option<RunId> },
    /// Delete a run, and the replies that only it uses
    Delete { run: RunId },
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let action = args.action.unwrap_or(Action::List);
    let engine = shared.reading_engine()?;

    match action {
        Action::List => {
            list(&engine.batches(shared.named_session(&engine)?.as_ref())?, shared.json)?
        }
        Action::Watch { run } => {
            let ended = watch(&engine, shared.job(&engine, run)?)?;
            return print_outcome(&engine, &ended, None, shared);
        }
        Action::Pause { run } => stop(&engine, shared.job(&engine, run)?, RunState::Paused)?,
        Action::Cancel { run } => stop(&engine, shared.job(&engine, run)?, RunState::Cancelled)?,
        Action::Delete { run } => {
            shared.confirm(&format!("Delete run {run} ({})?", engine.run(run)?.label))?;
            engine.delete_run(run)?;
        }
    }
    Ok(Exit::Done)
}

fn watch(engine: &Engine, mut run: Run) -> Result<Run> {
    let mut tally = Tally::new(run.clone());
    while run.state == RunState::Running {
        std::thread::sleep(POLL_INTERVAL);
        run = engine.run(run.id)?;
        tally.set(run.clone());
    }
    Ok(run)
}

fn stop(engine: &Engine, run: Run, state: RunState) -> Result<()> {
    if run.state == RunState::Running {
        engine.stop_run(run.id, state)?;
    }
    let run = watch(engine, run)?;
    out::note(format!("run {} is {} at {} of {}", run.id, run.state, run.finished(), run.total));
    Ok(())
}

fn list(runs: &[Run], as_json: bool) -> Result<()> {
    if as_json {
        for run in runs {
            out::json(&run_json(run))?;
        }
    } else if runs.is_empty() {
        out::note("no batch yet; `chemprompt run` starts one");
    } else {
        let head = ["run", "started", "session", "state", "done", "score", "cost", "what"];
        let mut rows = vec![head.map(String::from).to_vec()];
        rows.extend(runs.iter().map(row));
        out::write(&text::columns(&rows))?;
    }
    Ok(())
}

fn run_json(run: &Run) -> Value {
    json!({
        "run": run.id,
        "state": run.state,
        "session": run.session.name,
        "label": run.label,
        "total": run.total,
        "graded": run.graded,
        "errors": run.errors,
        "accuracy": run.accuracy,
        "mae": run.mae,
        "leaky": run.leaky,
        "dollars": run.spent,
        "seconds": run.seconds,
        "created": run.created.to_string(),
        "message": run.message,
        "kind": run.kind,
        "sample": run.sample,
    })
}

fn row(run: &Run) -> Vec<String> {
    vec![
        run.id.to_string(),
        text::moment(run.created),
        run.session.name.clone(),
        run.state.to_string(),
        format!("{}/{}", run.finished(), run.total),
        run.score(),
        if run.spent > 0.0 { text::dollars(run.spent) } else { "-".into() },
        run.label.clone(),
    ]
}
