//! `prompt`: a prompt as a file or as request messages, and its revisions.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::{Exit, Shared, out};
use crate::dataset::{Dataset, Selection};
use crate::engine::{Engine, Lane, Order, Origin, Plan, PromptChoice};
use crate::error::bad_input;
use crate::file::{self, Mode};
use crate::llm::DEFAULT_MODEL;
use crate::prompt::Prompt;
use crate::store::{PromptId, RunKind, Session, Settings};
use crate::text;

const LEAKS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a task's prompt file: the session's draft, else the original
    Show(Which),
    /// Print the request messages as JSON, for --material or else the first dev material
    Export {
        #[command(flatten)]
        which: Which,
        /// `file` exports the prompt file itself
        #[arg(long, default_value = "messages", value_parser = ["messages", "file"])]
        format: String,
        /// Write to this file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List a prompt's revisions
    History(Which),
    /// Make a revision, the file given by --prompt, or the --original the session's draft
    Set(Which),
}

#[derive(clap::Args)]
struct Which {
    /// The task, unless --task names it
    #[arg(id = "TASK")]
    task: Option<String>,
    /// A revision's number, in place of the draft
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
}

/// The prompt that the flags point at.
struct Found {
    engine: Engine,
    dataset: Arc<Dataset>,
    session: Session,
    id: PromptId,
    text: String,
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    match args.action {
        Action::Show(which) => {
            let Found { id, text, .. } = find(which, shared)?;
            let fields = json!({"task": id.task, "strategy": id.strategy, "text": text});
            if shared.json { out::json(&fields)? } else { out::write(&text)? }
        }
        Action::Export { which, format, output } => {
            let found = find(which, shared)?;
            let plan = (format == "messages").then(|| plan_one(&found, shared)).transpose()?;
            match (output, plan) {
                (None, None) => out::write(&found.text)?,
                (None, Some(plan)) => print_requests(&plan, true)?,
                (Some(path), plan) => {
                    let messages = plan.map(|plan| requests_json(&plan)).transpose()?;
                    let content = messages.map_or(found.text, |messages| format!("{messages:#}\n"));
                    file::write(&path, content, Mode::Replace)?;
                }
            }
        }
        Action::History(which) => history(&find(which, shared)?, shared.json)?,
        Action::Set(which) => {
            let Found { engine, session, mut id, text, .. } = find(which, shared)?;
            Prompt::parse(&text).map_err(|error| bad_input!("{error}"))?;
            id.strategy = shared
                .strategy
                .first()
                .map_or(crate::prompt::DEFAULT_STRATEGY, String::as_str)
                .to_owned();
            engine.store.replace_draft(&id, &text)?;
            out::note(format!(
                "this is now the {} prompt of {} in session {}",
                id.strategy, id.task, session.name
            ));
        }
    }
    Ok(Exit::Done)
}

fn find(which: Which, shared: &Shared) -> Result<Found> {
    let (engine, session, dataset) = shared.workplace()?;
    let task = which.task.or_else(|| shared.select.task.first().cloned());
    let task =
        task.ok_or_else(|| bad_input!("name a task, as in `chemprompt prompt show hbond_donors`"))?;
    let id = PromptId::new(&session, &dataset.task(&task)?.1.id, &shared.one_strategy()?);
    let text = match which.revision {
        Some(number) => engine.store.revision(&id, number)?.text,
        None => engine.prompt_text(&id, &dataset, &shared.prompt_choice()?)?.0,
    };
    Ok(Found { engine, dataset, session, id, text })
}

fn plan_one(found: &Found, shared: &Shared) -> Result<Plan> {
    let Found { engine, dataset, session, id, text } = found;
    let question = match shared.select.material.first() {
        Some(material) => dataset.question(material, &id.task, shared.seed)?,
        None => {
            let selection = Selection { tasks: vec![id.task.clone()], ..shared.select.selection() };
            dataset.select(&selection, shared.seed)?.swap_remove(0)
        }
    };
    let prompt = PromptChoice::Text { name: "the prompt".into(), text: text.clone() };
    let lane = Lane {
        strategy: id.strategy.clone(),
        model: DEFAULT_MODEL.into(),
        prompt,
        questions: vec![Arc::new(question)],
    };
    let settings = Settings { quick: shared.quick, ..Settings::default() };
    engine.plan(session, dataset, &Order::of(RunKind::Ask, lane, settings))
}

fn history(found: &Found, as_json: bool) -> Result<()> {
    let revisions = found.engine.store.revisions(&found.id)?;
    if as_json {
        return Ok(revisions.iter().try_for_each(out::json)?);
    }
    let mut rows = vec![["revision", "from", "made", "note"].map(String::from).to_vec()];
    rows.extend(revisions.into_iter().map(|revision| {
        let parent = revision.parent.map(|parent| format!("r{parent}")).unwrap_or_default();
        vec![format!("r{}", revision.number), parent, text::moment(revision.made()), revision.note]
    }));
    Ok(out::write(&text::columns(&rows))?)
}

fn requests_json(plan: &Plan) -> Result<serde_json::Value> {
    Ok(json!({"requests": plan.requests(&plan.run.answers[0])?, "leaks": plan.leaks}))
}

/// Prints what would be sent for a plan's one question.
pub fn print_requests(plan: &Plan, as_json: bool) -> Result<()> {
    if as_json {
        return Ok(out::json(&requests_json(plan)?)?);
    }
    for request in plan.requests(&plan.run.answers[0])? {
        out::line(format!("══ {}", request.expert.as_deref().unwrap_or("request")))?;
        for message in request.messages {
            out::line(format!("── {}\n{}\n", message.role.name(), message.text()))?;
        }
    }
    Ok(())
}

/// Tells of leaks, and of drafts that stand in for original prompts.
pub fn warn(plan: &Plan, session: &Session) {
    let trials = plan.run.trials.iter().zip(&plan.prompts);
    let mut edited: Vec<_> = trials
        .filter(|(_, (_, origin))| *origin == Origin::Edited)
        .map(|(t, _)| &*t.task)
        .collect();
    edited.sort_unstable();
    edited.dedup();
    if !edited.is_empty() {
        let tasks = edited.join(", ");
        out::note(format!(
            "using session {}'s edited prompt for {tasks}; --original ignores edits",
            session.name
        ));
    }
    if let Some(caution) = plan.prompts.iter().find_map(|(prompt, _)| prompt.caution()) {
        out::note(format!("warning: {caution}"));
    }
    let mut leaks: Vec<String> =
        plan.leaks.iter().map(|leak| format!("warning: leak on {leak}")).collect();
    leaks.dedup();
    leaks.iter().take(LEAKS_SHOWN).for_each(out::note);
    if leaks.len() > LEAKS_SHOWN {
        out::note(format!("warning: and {} more", leaks.len() - LEAKS_SHOWN));
    }
}
