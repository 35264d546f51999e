//! `optimize`: searches for a better prompt.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;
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
    let (engine, workspace) = shared.workplace()?;
    let prepared = prepare(&engine, &workspace, &args, shared)?;
    if let Some(path) = &args.output {
        file::check_writable(path, Mode::Replace)?;
    }

    let Search { task, steps, .. } = &prepared.work().search;
    let again = format!("`chemprompt optimize --task {task} --resume` goes on");
    let shown = Mutex::new((Meter::default(), steps.len()));
    let searching = shared.consent(prepared)?;

    let stop = CancellationToken::new();
    stop_on_signal(&stop)?;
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
    let search = engine.optimize(searching, &stop, &listener).await;
    drop(shown);
    let search = search.inspect_err(|_| out::note(&again))?;
    deliver(&engine, &workspace, &search, &args, shared.json)?;
    if search.conclusion.is_none() {
        out::note(format!("stopped; {again}"));
        return Ok(Exit::Failed);
    }
    Ok(Exit::Done)
}

/// The search to work on: a new one, or the latest under the limits now given.
fn prepare(
    engine: &Engine,
    workspace: &Workspace,
    args: &Args,
    shared: &Shared,
) -> Result<Prepared<Searching>> {
    let [task] = &shared.select.task[..] else {
        return Err(
            bad_input!("name one task, as in `chemprompt optimize --task hbond_donors`").into()
        );
    };
    let flags = args.limits.added_to(shared.one_model()?);

    if args.resume {
        let latest =
            engine.searches(&workspace.session, &workspace.dataset.task(task)?.1.id)?.pop();
        let search = latest.ok_or_else(|| bad_input!("there is no search on {task} to resume"))?;
        return engine.prepare_search_resume(workspace, search, &flags, args.max_requests);
    }

    let goal = Goal {
        task: task.clone(),
        settings: engine.settings(&flags)?,
        strategy: shared.one_strategy()?,
        prompt: shared.prompt_choice()?,
        max_requests: args.max_requests,
    };
    engine.prepare_search(workspace, goal)
}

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
        let candidates = search.candidates.iter().map(|one| {
            json!({"revision": one.revision, "parent": one.parent, "change": one.change, "validation": one.mean()})
        });
        out::json(&json!({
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
            "prompt": text,
            "materials": search.parts,
            "candidates": candidates.collect::<Vec<_>>(),
            "steps": search.steps,
            "test": search.conclusion,
            "summary": search.verdict(),
        }))?;
    } else {
        let mut rows = vec![
            ["revision", "from", &format!("validation {}", search.figure_name()), "change"]
                .map(String::from)
                .to_vec(),
        ];
        rows.extend(search.candidates.iter().map(|one| {
            let parent = one.parent.map(|parent| format!("r{parent}")).unwrap_or_default();
            vec![
                format!("r{}", one.revision),
                parent,
                format!("{:.2}", one.mean()),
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
        engine.replace_draft(&id, &text)?;
    } else if best != search.start {
        out::note(format!(
            "`chemprompt prompt set {} --strategy {} --revision {best}` adopts it",
            id.task, id.strategy
        ));
    }
    Ok(())
}
