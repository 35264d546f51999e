//! `ask`: one question, streamed and graded.

mod json;
mod transcript;

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};

use super::progress::stop_on_signal;
use super::{Exit, Shared, consent, out, prompt};
use crate::engine::{Answer, Detail, Engine, Order, Panel, Plan, Prepared, Workspace};
use crate::text;
pub use json::as_json;
use transcript::Transcript;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    about: About,
    /// Only show the requests and any leaks
    #[arg(long)]
    dry_run: bool,
    /// Ask for a new reply, even if the cache has one
    #[arg(long)]
    fresh: bool,
}

/// The arguments that name one question.
#[derive(clap::Args)]
pub struct About {
    /// A name, id or formula
    #[arg(id = "MATERIAL")]
    pub material: String,
    /// A task's id, such as hbond_donors
    #[arg(id = "TASK")]
    pub task: String,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let prepared = prepare(&engine, &workspace, &args.about, args.fresh, shared)?;
    if args.dry_run {
        consent::warn(&prepared.preview);
        prompt::print_requests(&prepared, shared.json)?;
        return Ok(Exit::Done);
    }

    let answer = answer(&engine, prepared, shared.json, shared).await?;
    if shared.json {
        out::json(&as_json(&answer))?
    } else {
        out::write(&verdict(&answer))?
    }
    Ok(Exit::Done)
}

pub fn prepare(
    engine: &Engine,
    workspace: &Workspace,
    about: &About,
    fresh: bool,
    shared: &Shared,
) -> Result<Prepared<Plan>> {
    let settings = shared.settings(engine)?;
    let strategy = shared.one_strategy()?;
    let prompt = shared.prompt_choice()?;
    let question = workspace.dataset.question(&about.material, &about.task, shared.seed)?;

    let mut order = Order::question(question, &strategy, prompt, &settings);
    order.fresh = fresh;
    engine.prepare(workspace, &order)
}

/// Asks the prepared question, and prints the replies as they come unless `quiet`.
pub async fn answer(
    engine: &Engine,
    prepared: Prepared<Plan>,
    quiet: bool,
    shared: &Shared,
) -> Result<Answer> {
    let work = engine.start(shared.consent(prepared)?)?;
    stop_on_signal(&work.stop)?;

    let transcript = Mutex::new(Transcript::new(quiet));
    let run = engine
        .work(work, &|event| transcript.lock().unwrap_or_else(PoisonError::into_inner).show(event))
        .await?;
    drop(transcript);

    run.notes.iter().for_each(|note| out::note(format!("warning: {note}")));
    let answer =
        engine.answers(run.id, Detail::Replies)?.pop().context("the answer was deleted")?;
    match answer.grade() {
        Some(_) => Ok(answer),
        None => Err(anyhow!(answer.error.or(run.message).unwrap_or_else(|| run.state.to_string()))),
    }
}

fn verdict(answer: &Answer) -> String {
    let rubric = &answer.question.rubric;
    let key = rubric.key().map(|key| format!(" (option {key})")).unwrap_or_default();
    let mut rows =
        vec![vec!["truth".into(), rubric.answer_text().unwrap_or("unknown".into()) + &key]];
    let mut add_row = |name: &str, score: Option<f64>, rest: String| {
        let score = score.map_or("not scored".into(), |score| format!("score {score:.1}"));
        rows.push(vec![name.into(), format!("{score}  {rest}")]);
    };

    if let Some(grades) = &answer.grades {
        for (name, panel) in [("rule", Some(&grades.rule)), ("judge", grades.judge.as_ref())] {
            if let Some(panel) = panel
                && let Some(grade) = panel.grade()
            {
                add_row(name, grade.score, format!("{}{}", votes(panel), grade.why));
            }
        }
    }
    if let Some(own) = &answer.overridden {
        add_row("yours", own.score, own.why.clone());
    }

    let mut verdict = text::columns(&rows);
    if answer.leaky {
        verdict += "leaky: the prompt gives this answer away\n";
    }
    if answer.trial.tool_assisted {
        verdict += "tool-assisted\n";
    }
    verdict
}

fn votes(panel: &Panel) -> String {
    match panel.experts.len() {
        1 => String::new(),
        _ if let Some(spread) = panel.vote.spread => {
            format!("spread {}, ", text::amount(spread))
        }
        experts => format!("vote {} of {experts}: ", panel.vote.agreeing),
    }
}
