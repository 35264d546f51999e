//! `run` and `rescore`: asking a batch, and grading one again.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;

use super::progress::{Tally, stop_on_signal};
use super::shared::number_within;
use super::{Exit, Shared, out, prompt, report};
use crate::engine::{Engine, Event, Lane, Order, Work};
use crate::llm::{Delta, Stage, provider_of};
use crate::store::{Answer, Detail, Run, RunId, RunKind, RunState, Settings};
use crate::text::{count, dollars};

#[derive(clap::Args)]
pub struct Args {
    /// Ask each question this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: u32,
    /// Requests in flight at once [default: what suits the model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    concurrency: Option<u16>,
    /// Stop before this many dollars would be passed
    #[arg(long, value_name = "USD", value_parser = |text: &str| number_within(text, 0.0, 1e6))]
    budget: Option<f64>,
    /// Exit with status 3 when an accuracy is below this
    #[arg(long, value_name = "X", value_parser = |text: &str| number_within(text, 0.0, 1.0), conflicts_with = "detach")]
    min_accuracy: Option<f64>,
    /// Go on in the background, also after the terminal closes
    #[arg(long)]
    detach: bool,
    /// Ask what a run has not answered, errors included
    #[arg(long, value_name = "RUN", conflicts_with_all = ["misses", "repeats"])]
    resume: Option<Option<RunId>>,
    /// Ask afresh, with today's prompts, the questions on which a run scored below 1
    #[arg(long, value_name = "RUN")]
    misses: Option<Option<RunId>>,
    /// Only show the requests, tokens, dollars and leaks
    #[arg(long, conflicts_with_all = ["resume", "detach"])]
    dry_run: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let engine = shared.engine()?;
    let work = match args.resume {
        Some(run) => resumed(&engine, shared.run(&engine.store, run)?, &args, shared)?,
        None => match planned(&engine, &args, shared)? {
            Some(work) => work,
            None => return Ok(Exit::Done),
        },
    };
    let id = work.run;
    if args.detach {
        engine.detach(id, &work.settings)?;
        out::note(format!(
            "run {id} goes on in the background; `chemprompt runs watch {id}` follows it"
        ));
        let state = engine.store.run(id)?.state;
        if shared.json {
            out::json(&json!({"run": id, "state": state, "results": []}))?
        } else {
            out::line(id.to_string())?
        }
        return Ok(Exit::Done);
    }
    stop_on_signal(&work.stop)?;
    let tally = Mutex::new(Tally::new(engine.store.run(id)?));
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
    let run = engine.work(work, &listener).await?;
    drop(tally);
    conclude(&engine, &run, args.min_accuracy, shared)
}

/// The run's own settings, with what the flags say about where and how fast.
fn adjusted(mut settings: Settings, args: &Args, shared: &Shared) -> Settings {
    if let Some(url) = &shared.base_url {
        settings.judge_url = settings.judge_url.map(|_| url.clone());
        settings.base_url = Some(url.clone());
    }
    settings.concurrency = args.concurrency.map(usize::from).or(settings.concurrency);
    settings.budget = args.budget.or(settings.budget);
    settings
}

/// An earlier run's settings. Only its judge can be replaced.
fn inherited(engine: &Engine, run: &Run, shared: &Shared) -> Result<Settings> {
    let chooses = [shared.named_models(), &shared.strategy].iter().any(|names| !names.is_empty());
    if chooses
        || shared.select.narrows()
        || shared.temperature.is_some()
        || shared.max_tokens.is_some()
    {
        out::note(format!(
            "the questions, strategies, models and sampling stay those of run {}",
            run.id
        ));
    }
    if shared.judge.is_none() {
        return Ok(run.settings.clone());
    }
    let Settings { judge, judge_url, judge_scope, .. } = shared.settings(&engine.config, &[])?;
    let stays = judge.as_deref().map(provider_of) == run.settings.judge.as_deref().map(provider_of);
    let judge_url = judge_url.or(run.settings.judge_url.clone().filter(|_| stays));
    Ok(Settings { judge, judge_url, judge_scope, ..run.settings.clone() })
}

fn resumed(engine: &Engine, run: Run, args: &Args, shared: &Shared) -> Result<Work> {
    let settings = adjusted(inherited(engine, &run, shared)?, args, shared);
    let mut models: Vec<_> =
        engine.store.pending_answers(run.id)?.iter().map(|a| a.trial.model.clone()).collect();
    models.sort();
    models.dedup();
    shared.confirm_downloads(engine, &models, &settings)?;
    out::note(format!(
        "run {}: resuming, {} to go",
        run.id,
        count(run.total - run.graded, "question")
    ));
    Ok(Work::new(run.id, settings))
}

/// The new run, stored; `None` after a dry run.
fn planned(engine: &Engine, args: &Args, shared: &Shared) -> Result<Option<Work>> {
    let session = shared.session(&engine.store)?;
    let dataset = engine.with_own(&shared.dataset()?, &session)?;
    let mut order = match args.misses {
        Some(run) => {
            let run = shared.run(&engine.store, run)?;
            Order { settings: inherited(engine, &run, shared)?, ..engine.misses(run.id)? }
        }
        None => {
            let questions = dataset.select(&shared.select.selection(), shared.seed)?;
            let models = shared.models(&engine.config)?;
            let lanes =
                Lane::cross(&shared.strategies()?, &models, &shared.prompt_choice()?, questions);
            let settings = shared.settings(&engine.config, &models)?;
            Order { kind: RunKind::Batch, lanes, repeats: 1, fresh: false, settings }
        }
    };
    order.repeats = args.repeats;
    order.settings = adjusted(order.settings, args, shared);
    let plan = engine.plan(&session, &dataset, &order)?;
    let estimate = engine.estimate(&plan)?;
    prompt::warn(&plan, &session);
    if args.dry_run {
        let mut fields = serde_json::to_value(&estimate)?;
        fields["leaks"] = serde_json::to_value(&plan.leaks)?;
        if shared.json {
            out::json(&fields)?
        } else {
            out::line(estimate.to_string())?
        }
        return Ok(None);
    }
    out::note(estimate.to_string());
    let models: Vec<_> = order.lanes.iter().map(|lane| lane.model.clone()).collect();
    if estimate.requests > 0 {
        shared.confirm_downloads(engine, &models, &order.settings)?;
    }
    let dear = estimate.dear().filter(|_| args.budget.is_none());
    if let Some(cost) = dear.filter(|_| std::io::stdin().is_terminal()) {
        shared.confirm(&format!("Spend about {}?", dollars(cost)))?;
    }
    Ok(Some(Work::new(engine.submit(&session, plan)?, order.settings)))
}

/// Prints the results, and says why a run is not done and how to go on.
pub fn conclude(
    engine: &Engine,
    run: &Run,
    min_accuracy: Option<f64>,
    shared: &Shared,
) -> Result<Exit> {
    let answers = engine.store.answers(run.id, Detail::Grades)?;
    let lowest = report::print_results(run, &answers, shared.json)?;
    let is_unscored = |answer: &&Answer| answer.grade().is_some_and(|grade| grade.score.is_none());
    if let unscored @ 1.. = answers.iter().filter(is_unscored).count() {
        out::note(format!(
            "{} without a score: free text needs `chemprompt rescore --judge MODEL`",
            count(unscored, "answer")
        ));
    }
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

#[derive(clap::Args)]
pub struct RescoreArgs {
    /// The run [default: the latest]
    run: Option<RunId>,
}

pub async fn rescore(args: RescoreArgs, shared: &Shared) -> Result<Exit> {
    let engine = shared.engine()?;
    let run = shared.run(&engine.store, args.run)?;
    let settings = shared.settings(&engine.config, &[])?;
    if shared.select.narrows() {
        out::note("the whole run is graded again; `chemprompt report` takes selectors");
    }
    shared.confirm_downloads(&engine, &[], &settings)?;
    let (rescored, answers) = engine.rescore(run.id, &settings).await?;
    report::print_results(&rescored, &answers, shared.json)?;
    let unjudged = answers
        .iter()
        .filter(|answer| answer.grades.is_some())
        .find_map(|answer| answer.error.as_ref());
    unjudged.into_iter().for_each(out::note);
    Ok(if unjudged.is_some() { Exit::Failed } else { Exit::Done })
}
