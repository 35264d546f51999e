//! `race`: variants on all `dev` materials, with clear losers stopped early.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::batch::print_dry_run;
use super::progress::{Meter, stop_on_signal};
use super::shared::LimitFlags;
use super::{Exit, Shared, out};
use crate::engine::Lineup;
use crate::engine::race::{Race, Runner};
use crate::report::race::{place, score};
use crate::text::{columns, count};

#[derive(clap::Args)]
pub struct Args {
    /// Two to four of: a revision (r3, or its name), "draft", a strategy, a model
    #[arg(value_name = "VARIANT", required = true)]
    variants: Vec<String>,
    #[command(flatten)]
    limits: LimitFlags,
    /// Only show the most requests, tokens and dollars that it can take
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let task = shared.one_task(&workspace.dataset, "race r1 r2")?;
    let (_, task) = workspace.dataset.task(&task)?;
    let id = workspace.prompt_id(&task.id, &shared.one_strategy()?);
    let variants = args.variants.iter().map(|word| engine.variant(&workspace, &id, word));
    let variants = variants.collect::<Result<_>>()?;
    let settings = engine.settings(&args.limits.added_to(shared.one_model()?))?;
    let lineup = Lineup::new(workspace, id, settings, variants)?;

    let prepared = engine.prepare_race(&lineup, shared.select.selection().limit)?;
    if args.dry_run {
        return print_dry_run(&prepared, shared);
    }
    out::note(format!("at most {}", prepared.preview.estimate));
    let racing = shared.consent(prepared)?;

    let stop = CancellationToken::new();
    stop_on_signal(&stop)?;
    let meter = Mutex::new(Meter::default());
    let listener = |race: &Race| {
        let mut meter = meter.lock().unwrap_or_else(PoisonError::into_inner);
        let requests = || count(race.requests as usize, "request");
        meter.show(race.asked as u64, race.materials as u64, requests);
    };
    let race = engine.race(racing, &stop, &listener).await;
    drop(meter);
    let race = race?;

    if shared.json {
        out::json(&as_json(&race))?
    } else {
        out::line(as_text(&race))?
    }
    if !race.is_done() {
        out::note("stopped; the same command goes on, and takes what was asked from the cache");
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

fn as_json(race: &Race) -> Value {
    let variant = |runner: &Runner| {
        let comparison = runner.behind.as_ref().map(|gap| &gap.comparison);
        json!({
            "variant": runner.label,
            "run": runner.run,
            "n": runner.asked,
            "accuracy": runner.metrics.accuracy,
            "mae": runner.metrics.mae,
            "against": runner.behind.as_ref().map(|gap| &gap.leader),
            "difference": comparison.map(|comparison| comparison.difference),
            "difference_ci": comparison.map(|comparison| comparison.difference_ci),
            "verdict": comparison.map(|comparison| comparison.verdict.to_string()),
        })
    };
    json!({
        "state": if race.is_done() { "done" } else { "stopped" },
        "winner": race.winner().map(|winner| &winner.label),
        "requests": race.requests,
        "dollars": race.dollars,
        "variants": race.runners.iter().map(variant).collect::<Value>(),
    })
}

fn as_text(race: &Race) -> String {
    let mut rows =
        vec![["variant", "run", "score", "against the leader"].map(String::from).to_vec()];
    for (at, runner) in race.runners.iter().enumerate() {
        rows.push(vec![
            runner.label.clone(),
            runner.run.to_string(),
            score(runner),
            place(race, at),
        ]);
    }
    format!("{}\n{}", columns(&rows), race.conclusion())
}
