//! `optimize`: searches for a better prompt.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::progress::{Meter, stop_on_signal};
use super::shared::number_within;
use super::{Exit, Shared, out};
use crate::engine::Engine;
use crate::engine::optimize::{Quest, Search, Wanted};
use crate::error::bad_input;
use crate::store::{PromptId, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// The most requests, with reflection and the final comparison [default: 400 without --budget]
    #[arg(long, value_name = "N")]
    max_requests: Option<u64>,
    /// The most dollars, likewise
    #[arg(long, value_name = "USD", value_parser = |text: &str| number_within(text, 0.0, 1e6))]
    budget: Option<f64>,
    /// Requests in flight at once [default: what suits the model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    concurrency: Option<u16>,
    /// Go on with the task's latest search
    #[arg(long)]
    resume: bool,
    /// Make the best prompt the session's draft
    #[arg(long)]
    apply: bool,
    /// Write the best prompt to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, session, dataset) = shared.workplace()?;
    let quest = Quest { session, dataset, stop: CancellationToken::new() };
    let search = search(&engine, &quest, &args, shared)?;
    stop_on_signal(&quest.stop)?;
    let shown = Mutex::new((Meter::default(), search.steps.len()));
    let listener = |search: &Search, doing: &str| {
        let (meter, told) = &mut *shown.lock().unwrap_or_else(PoisonError::into_inner);
        for step in search.steps.iter().skip(std::mem::replace(told, search.steps.len())) {
            meter.tell(&step.to_string());
        }
        if !doing.is_empty() {
            meter.show(search.requests, search.max_requests.unwrap_or(u64::MAX), || {
                format!("{}: {doing}", search.spending())
            });
        }
    };
    let again = format!("`chemprompt optimize --task {} --resume` goes on", search.task);
    let search = engine.optimize(&quest, search, &listener).await;
    drop(shown);
    let search = search.inspect_err(|_| out::note(&again))?;
    deliver(&engine, &quest, &search, &args, shared.json)?;
    if search.conclusion.is_none() {
        out::note(format!("stopped; {again}"));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

/// The search to work on: a new one, or the latest under the limits now given.
fn search(engine: &Engine, quest: &Quest, args: &Args, shared: &Shared) -> Result<Search> {
    let [task] = &shared.select.task[..] else {
        return Err(
            bad_input!("name one task, as in `chemprompt optimize --task hbond_donors`").into()
        );
    };
    if !shared.select.material.is_empty()
        || !shared.select.split.is_empty()
        || shared.select.limit.is_some()
    {
        out::note("a search divides the materials itself; --max-requests sets its size");
    }
    let concurrency = args.concurrency.map(usize::from);
    if args.resume {
        let latest = engine.searches(&quest.session, &quest.dataset.task(task)?.1.id)?.pop();
        let mut search =
            latest.ok_or_else(|| bad_input!("there is no search on {task} to resume"))?;
        search.max_requests = args.max_requests.or(search.max_requests);
        let settings = &mut search.settings;
        settings.budget = args.budget.or(settings.budget);
        settings.concurrency = concurrency.or(settings.concurrency);
        settings.base_url = shared.base_url.clone().or(settings.base_url.take());
        shared.confirm_downloads(engine, std::slice::from_ref(&search.model), &search.settings)?;
        return Ok(search);
    }
    let models = [shared.one_model(&engine.config)?];
    let settings =
        Settings { budget: args.budget, concurrency, ..shared.settings(&engine.config, &models)? };
    shared.confirm_downloads(engine, &models, &settings)?;
    let ([model], strategy, prompt) = (models, shared.one_strategy()?, shared.prompt_choice()?);
    let wanted = Wanted {
        task: task.clone(),
        strategy,
        model,
        prompt,
        settings,
        max_requests: args.max_requests,
    };
    engine.new_search(&quest.session, &quest.dataset, wanted)
}

fn deliver(
    engine: &Engine,
    quest: &Quest,
    search: &Search,
    args: &Args,
    as_json: bool,
) -> Result<()> {
    let id = PromptId::new(&quest.session, &search.task, &search.strategy);
    let best = search.best().map_or(search.start, |best| best.revision);
    let text = engine.store.revision(&id, best)?.text;
    if as_json {
        let candidates = search.candidates.iter().map(|one| {
            json!({"revision": one.revision, "parent": one.parent, "change": one.change, "validation": one.accuracy()})
        });
        out::json(&json!({
            "search": search.name,
            "state": if search.conclusion.is_some() { "done" } else { "stopped" },
            "task": search.task,
            "strategy": search.strategy,
            "model": search.model,
            "requests": search.requests,
            "dollars": search.dollars,
            "start": search.start,
            "best": best,
            "prompt": text,
            "materials": search.parts,
            "candidates": candidates.collect::<Vec<_>>(),
            "steps": search.steps,
            "test": search.conclusion,
            "summary": search.verdict(),
        }))?;
    } else {
        let mut rows =
            vec![["revision", "from", "validation", "change"].map(String::from).to_vec()];
        rows.extend(search.candidates.iter().map(|one| {
            let parent = one.parent.map(|parent| format!("r{parent}")).unwrap_or_default();
            vec![
                format!("r{}", one.revision),
                parent,
                format!("{:.2}", one.accuracy()),
                one.change.clone(),
            ]
        }));
        out::line(format!("{}\nused {}", crate::text::columns(&rows), search.spending()))?;
        search.verdict().map(out::line).transpose()?;
    }
    if let Some(path) = &args.output {
        crate::report::save(&text, path)?;
    }
    if args.apply {
        engine.store.replace_draft(&id, &text)?;
    } else if best != search.start {
        out::note(format!(
            "`chemprompt prompt set {} --strategy {} --revision {best}` adopts it",
            id.task, id.strategy
        ));
    }
    Ok(())
}
