//! Starting, resuming, following and summing up a run, for the commands that make one.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;

use super::progress::{Tally, stop_on_signal};
use super::{Exit, Shared, consent, out, report};
use crate::dataset::OutputFormat;
use crate::engine::{
    Answer, Choices, Detail, Engine, Event, Plan, Prepared, Run, RunKind, RunState, Work,
};
use crate::llm::{Delta, Stage};
use crate::text::count;

/// Hands the work to a process of its own, or does it here and prints what came of it.
pub async fn finish(
    engine: &Engine,
    work: Work,
    detached: bool,
    min_accuracy: Option<f64>,
    shared: &Shared,
) -> Result<Exit> {
    if detached {
        return detach(engine, work, shared);
    }
    let run = follow(engine, work).await?;
    print_outcome(engine, &run, min_accuracy, shared)
}

pub fn print_dry_run<T>(prepared: &Prepared<T>, shared: &Shared) -> Result<Exit> {
    let preview = &prepared.preview;
    consent::warn(preview);

    let mut fields = serde_json::to_value(&preview.estimate)?;
    fields["leaks"] = serde_json::to_value(&preview.leaks)?;
    if shared.json {
        out::json(&fields)?
    } else {
        out::line(preview.estimate.to_string())?
    }
    Ok(Exit::Done)
}

/// Shows the estimate, asks what must be asked, and stores the run.
pub fn start(engine: &Engine, prepared: Prepared<Plan>, shared: &Shared) -> Result<Work> {
    out::note(prepared.preview.estimate.to_string());
    engine.start(shared.consent(prepared)?)
}

pub fn resume(engine: &Engine, run: Run, flags: &Choices, shared: &Shared) -> Result<Work> {
    warn_of_ignored_flags(&run, true, shared);
    let rest = count(run.total - run.graded, "question");
    out::note(format!("run {}: resuming, {rest} to go", run.id));
    engine.resume(shared.consent(engine.prepare_resume(run, flags)?)?)
}

/// Warns of flags that have no effect, because an earlier run's own choices hold.
pub fn warn_of_ignored_flags(run: &Run, keeps_prompts: bool, shared: &Shared) {
    let given = [
        ("--model", !shared.named_models().is_empty()),
        ("--strategy", !shared.strategy.is_empty()),
        ("the selectors", shared.select.narrows()),
        ("--temperature", shared.temperature.is_some()),
        ("--max-tokens", shared.max_tokens.is_some()),
        ("--reasoning", shared.reasoning.is_some()),
        ("--seed", shared.seed != 0),
        ("--quick", shared.quick),
        ("--direct", shared.direct),
        ("--pool", !shared.pool.is_empty()),
        ("--clarify", shared.clarify),
        ("--form", shared.form.is_some()),
        ("--prompt", keeps_prompts && shared.prompt.is_some()),
        ("--original", keeps_prompts && shared.original),
        ("--data", keeps_prompts && shared.data.is_some()),
    ];

    let ignored: Vec<&str> =
        given.iter().filter(|(_, is_given)| *is_given).map(|(name, _)| *name).collect();
    if !ignored.is_empty() {
        out::note(format!(
            "warning: the questions and conditions stay those of run {}, which overrule {}",
            run.id,
            ignored.join(", ")
        ));
    }
}

fn detach(engine: &Engine, work: Work, shared: &Shared) -> Result<Exit> {
    let id = work.run.id;
    engine.detach(work)?;
    out::note(format!(
        "run {id} goes on in the background; `chemprompt runs watch {id}` follows it"
    ));

    let fields = json!({"run": id, "state": engine.run(id)?.state, "results": []});
    if shared.json {
        out::json(&fields)?
    } else {
        out::line(id.to_string())?
    }
    Ok(Exit::Done)
}

/// Does the work here, and shows its progress.
pub async fn follow(engine: &Engine, work: Work) -> Result<Run> {
    stop_on_signal(&work.stop)?;
    let tally = Mutex::new(Tally::new(work.run.clone()));
    let listener = |event| {
        let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Answered(answer) => tally.add(&answer),
            Event::Delta { delta: Delta::Progress { stage, done, total }, .. }
                if stage != Stage::Read =>
            {
                tally.preparation.show(stage, done, total);
            }
            _ => {}
        }
    };
    engine.work(work, &listener).await
}

/// Prints the results, and says why a run is not done and how to go on.
pub fn print_outcome(
    engine: &Engine,
    run: &Run,
    min_accuracy: Option<f64>,
    shared: &Shared,
) -> Result<Exit> {
    let answers = engine.answers(run.id, Detail::Grades)?;
    let lowest = match run.kind {
        RunKind::Predict => print_predictions(engine, run, shared).map(|()| None)?,
        RunKind::Ask | RunKind::Batch | RunKind::Search | RunKind::Ablation => {
            print_scores(run, &answers, shared)?
        }
    };

    if run.state != RunState::Done {
        let first_error = answers.iter().find_map(|answer| answer.error.as_ref());
        let errors =
            first_error.map(|first| format!("{}, the first: {first}", count(run.errors, "error")));
        let cause =
            run.message.clone().or(errors).map(|cause| format!(": {cause}")).unwrap_or_default();
        let more = if run.state == RunState::OverBudget { " --budget USD" } else { "" };
        out::note(format!("run {} {}{cause}", run.id, run.state.to_string().replace('_', " ")));
        out::note(format!("`chemprompt run --resume {}{more}` asks the rest", run.id));
        return Ok(Exit::Failed);
    }

    match min_accuracy.filter(|least| lowest.unwrap_or(0.0) < least - 1e-9) {
        Some(least) => {
            out::note(format!("accuracy {} is below {least}", crate::report::figure(lowest)));
            Ok(Exit::BelowMinimum)
        }
        None => Ok(Exit::Done),
    }
}

/// Gives the lowest accuracy.
fn print_scores(run: &Run, answers: &[Answer], shared: &Shared) -> Result<Option<f64>> {
    let lowest = report::print_results(run, answers, shared.json)?;

    let is_unscored = |answer: &&Answer| answer.grade().is_some_and(|grade| grade.score.is_none());
    if let unscored @ 1.. = answers.iter().filter(is_unscored).count() {
        let advice = "free text needs `chemprompt rescore --judge MODEL`";
        out::note(format!("{} without a score: {advice}", count(unscored, "answer")));
    }
    Ok(lowest)
}

fn print_predictions(engine: &Engine, run: &Run, shared: &Shared) -> Result<()> {
    let table = engine.predicted(run.id)?;
    match &table.output {
        Some(_) if run.graded == 0 => return Ok(()),
        Some(path) if shared.json => {
            out::json(&json!({
                "run": run.id,
                "state": run.state,
                "rows": table.rows.len(),
                "predicted": table.predicted,
                "output": path,
            }))?;
        }
        Some(path) => out::note(format!("wrote {}", path.display())),
        None => {
            let format = if shared.json { OutputFormat::JsonLines } else { OutputFormat::Csv };
            let text = String::from_utf8(table.bytes(format)?)?;
            // A pipe gets the user's cells as they are; a terminal must not obey them.
            if std::io::stdout().is_terminal() {
                out::write(&text)?
            } else {
                out::write_exact(&text)?
            }
        }
    }

    out::note(table.summary());
    Ok(())
}
