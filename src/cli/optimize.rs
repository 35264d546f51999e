//! `optimize`: searches for a better prompt.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::progress::{Meter, stop_on_signal};
use super::shared::LimitFlags;
use super::{Exit, Shared, out};
use crate::engine::optimize::{Goal, Search, Searching};
use crate::engine::{Engine, Prepared, Workspace};
use crate::error::bad_input;
use crate::file::{self, Mode};

#[derive(clap::Args)]
pub struct Args {
    /// The most requests, with reflection and the final comparison [default: 400 without --budget]
    #[arg(long, value_name = "N")]
    max_requests: Option<u64>,
    #[command(flatten)]
    limits: LimitFlags,
    /// Continue the task's latest search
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
    let (engine, workspace) = shared.engine_and_workspace()?;
    let prepared = prepare(&engine, &workspace, &args, shared)?;
    if let Some(path) = &args.output {
        file::check_writable(path, Mode::Replace)?;
    }

    let Search { task, steps, .. } = &prepared.work().search;
    let again = format!("`chemprompt optimize --task {task} --resume` goes on");
    let progress = Mutex::new(Progress { meter: Meter::default(), steps_shown: steps.len() });
    let searching = shared.consent(prepared)?;

    let stop = CancellationToken::new();
    stop_on_signal(&stop)?;
    let listener = |search: &Search, doing: &str| {
        progress.lock().unwrap_or_else(PoisonError::into_inner).show(search, doing);
    };
    let search = engine.optimize(searching, &stop, &listener).await;
    drop(progress);
    let search = search.inspect_err(|_| out::note(&again))?;

    deliver(&engine, &workspace, &search, &args, shared.json)?;
    if search.conclusion.is_none() {
        out::note(format!("stopped; {again}"));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

/// Prints each new step, above a bar of the requests used.
struct Progress {
    meter: Meter,
    steps_shown: usize,
}

impl Progress {
    fn show(&mut self, search: &Search, doing: &str) {
        for step in search.steps.iter().skip(self.steps_shown) {
            self.meter.print_above(&step.to_string());
        }
        self.steps_shown = search.steps.len();

        if !doing.is_empty() {
            let total = search.max_requests.unwrap_or(u64::MAX);
            self.meter.show(search.requests, total, || format!("{}: {doing}", search.spending()));
        }
    }
}

/// The search to work on: a new one, or the latest under the limits now given.
fn prepare(
    engine: &Engine,
    workspace: &Workspace,
    args: &Args,
    shared: &Shared,
) -> Result<Prepared<Searching>> {
    let task = shared.one_task(&workspace.dataset, "optimize")?;
    let flags = args.limits.added_to(shared.one_model()?);

    if args.resume {
        let (_, known) = workspace.dataset.task(&task)?;
        let latest = engine.searches(&workspace.session, &known.id)?.pop();
        let search = latest.ok_or_else(|| bad_input!("there is no search on {task} to resume"))?;
        return engine.prepare_search_resume(workspace, search, &flags, args.max_requests);
    }

    let goal = Goal {
        task,
        settings: engine.settings(&flags)?,
        strategy: shared.one_strategy()?,
        prompt: shared.prompt_choice()?,
        max_requests: args.max_requests,
    };
    engine.prepare_search(workspace, goal)
}

/// Prints the search, and saves or adopts its best prompt as the flags say.
fn deliver(
    engine: &Engine,
    workspace: &Workspace,
    search: &Search,
    args: &Args,
    as_json: bool,
) -> Result<()> {
    let id = workspace.prompt_id(&search.task, &search.strategy);
    let best = search.best().map_or(search.start, |best| best.revision);
    let text = engine.revision(&id, best)?.text;
    if as_json {
        out::json(&search_json(search, best, &text))?;
    } else {
        print_candidates(search)?;
    }

    if let Some(path) = &args.output {
        crate::report::save(&text, path)?;
    }
    if args.apply {
        engine.replace_draft(&id, &text)?;
    } else if best != search.start {
        out::note(format!(
            "`chemprompt prompt set {} --strategy {} --revision {best}` adopts it",
            id.task, id.strategy
        ));
    }
    Ok(())
}

fn search_json(search: &Search, best: u32, prompt: &str) -> Value {
    let candidates = search.candidates.iter().map(|one| {
        json!({
            "revision": one.revision,
            "parent": one.parent,
            "change": one.change,
            "validation": one.mean(),
        })
    });

    json!({
        "search": search.name,
        "state": if search.conclusion.is_some() { "done" } else { "stopped" },
        "task": search.task,
        "strategy": search.strategy,
        "model": search.conditions.model.name,
        "metric": search.metric,
        "requests": search.requests,
        "dollars": search.dollars,
        "start": search.start,
        "best": best,
        "prompt": prompt,
        "materials": search.parts,
        "candidates": candidates.collect::<Vec<_>>(),
        "steps": search.steps,
        "test": search.conclusion,
        "summary": search.verdict(),
    })
}

fn print_candidates(search: &Search) -> std::io::Result<()> {
    let figure = format!("validation {}", search.figure_name());
    let mut rows = vec![["revision", "from", &figure, "change"].map(String::from).to_vec()];
    for one in &search.candidates {
        rows.push(vec![
            format!("r{}", one.revision),
            one.parent.map(|parent| format!("r{parent}")).unwrap_or_default(),
            format!("{:.2}", one.mean()),
            one.change.clone(),
        ]);
    }

    out::line(format!("{}\nused {}", crate::text::columns(&rows), search.spending()))?;
    if let Some(verdict) = search.verdict() {
        out::line(verdict)?;
    }
    Ok(())
}
