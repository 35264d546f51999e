//! `ablate`: what each part of a prompt contributes.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::batch::print_dry_run;
use super::progress::{Meter, stop_on_signal};
use super::shared::LimitFlags;
use super::{Exit, Shared, out};
use crate::engine::ablate::{Ablation, Contribution, Part, Subject};
use crate::grade::Measure;
use crate::text::{columns, fit, signed};

const AGAIN: &str = "the same command goes on, and takes what was asked from the cache";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    limits: LimitFlags,
    /// Only show the most requests, tokens and dollars that it can take
    #[arg(long)]
    dry_run: bool,
    /// Remove the parts that hurt, and save the result as a revision and as the session's draft
    #[arg(long, conflicts_with = "dry_run")]
    apply: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let task = shared.one_task(&workspace.dataset, "ablate")?;
    let subject = Subject {
        task,
        strategy: shared.one_strategy()?,
        prompt: shared.prompt_choice()?,
        settings: engine.settings(&args.limits.added_to(shared.one_model()?))?,
        limit: shared.select.selection().limit,
    };
    let prepared = engine.prepare_ablation(&workspace, subject)?;
    if args.dry_run {
        return print_dry_run(&prepared, shared);
    }
    out::note(format!("at most {}", prepared.preview.estimate));
    let ablating = shared.consent(prepared)?;

    let stop = CancellationToken::new();
    stop_on_signal(&stop)?;
    let meter = Mutex::new(Meter::default());
    let listener = |ablation: &Ablation, doing: &str| {
        let mut meter = meter.lock().unwrap_or_else(PoisonError::into_inner);
        meter.show(ablation.asked as u64, ablation.truths.len() as u64, || doing.to_owned());
    };
    let ablation = engine.ablate(ablating, &stop, &listener).await;
    drop(meter);
    let ablation = ablation.inspect_err(|_| out::note(AGAIN))?;

    print(&ablation, shared.json)?;
    if !ablation.is_done {
        out::note(format!("stopped; {AGAIN}"));
        return Ok(Exit::Failed);
    }

    match (ablation.count(Contribution::Hurts), args.apply) {
        (0, _) => {}
        (_, false) => out::note("the same command with --apply drops the parts that hurt"),
        (_, true) => {
            let id = workspace.prompt_id(&ablation.task, &ablation.strategy);
            let (revision, text) = engine.drop_harmful(&id, &ablation, &ablation.text)?;
            engine.replace_draft(&id, &text)?;
            out::note(format!("the draft is now r{revision}, without the parts that hurt"));
        }
    }
    Ok(Exit::Done)
}

fn print(ablation: &Ablation, as_json: bool) -> Result<()> {
    if as_json {
        out::json(&json!({
            "state": if ablation.is_done { "done" } else { "stopped" },
            "task": ablation.task,
            "strategy": ablation.strategy,
            "model": ablation.conditions.model.name,
            "metric": ablation.metric,
            "unit": ablation.unit,
            "requests": ablation.requests,
            "dollars": ablation.dollars,
            "errors": ablation.errors,
            "parts": ablation.parts,
        }))?;
        return Ok(());
    }

    let heading = ["line", "verdict", "effect", "95% interval", "n", "part"];
    let mut rows = vec![heading.map(String::from).to_vec()];
    rows.extend(ablation.parts.iter().map(cells));
    let meaning = match (ablation.metric, &ablation.unit) {
        (Measure::Accuracy, _) => "the accuracy that the part adds".to_owned(),
        (Measure::Mae, None) => "the MAE that the part takes away".to_owned(),
        (Measure::Mae, Some(unit)) => format!("the MAE that the part takes away, in {unit}"),
    };
    out::line(format!("{}\neffect: {meaning}\n{}", columns(&rows), ablation.summary()))?;
    Ok(())
}

fn cells(part: &Part) -> Vec<String> {
    let interval = |[low, high]: [f64; 2]| format!("[{}, {}]", signed(low), signed(high));
    vec![
        part.line.to_string(),
        part.verdict.to_string(),
        part.effect.map(signed).unwrap_or_default(),
        part.effect_ci.map(interval).unwrap_or_default(),
        part.n.to_string(),
        fit(&part.text, 28),
    ]
}
