//! `prompt`: a prompt as a file or as request messages, and its revisions.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Exit, Shared, out};
use crate::dataset::Selection;
use crate::engine::{Engine, Order, Plan, Prepared, PromptChoice, PromptId, Workspace};
use crate::error::bad_input;
use crate::file::{self, Mode};
use crate::prompt::{DEFAULT_STRATEGY, Prompt};
use crate::text;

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
        /// [default: python where --output ends in .py, else messages]
        #[arg(long)]
        format: Option<Format>,
        /// Write to this file
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List a prompt's revisions
    History(Which),
    /// Replace the session's draft with a --revision, a --prompt file or the --original
    Set(Which),
    /// Name or star a revision, by default the latest
    Mark {
        #[command(flatten)]
        which: Which,
        /// What to call it; "" removes its name
        #[arg(long, required_unless_present_any = ["star", "unstar"])]
        name: Option<String>,
        /// Star it
        #[arg(long)]
        star: bool,
        /// Remove its star
        #[arg(long, conflicts_with = "star")]
        unstar: bool,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The request messages, as JSON
    Messages,
    /// The prompt file itself
    File,
    /// A Python file that asks the same through the OpenAI SDK
    Python,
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
    workspace: Workspace,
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
            export(&find(which, shared)?, format, output, shared)?
        }
        Action::History(which) => history(&find(which, shared)?, shared.json)?,

        Action::Mark { which, name, star, unstar } => {
            let number = which.revision;
            mark(&find(which, shared)?, number, name, (star || unstar).then_some(star))?
        }
        Action::Set(which) => {
            let Found { engine, workspace, mut id, text } = find(which, shared)?;
            Prompt::parse(&text).map_err(|error| bad_input!("{error}"))?;
            id.strategy =
                shared.strategy.first().map_or(DEFAULT_STRATEGY, String::as_str).to_owned();
            engine.replace_draft(&id, &text)?;
            out::note(format!(
                "this is now the {} prompt of {} in session {}",
                id.strategy, id.task, workspace.session.name
            ));
        }
    }
    Ok(Exit::Done)
}

fn find(which: Which, shared: &Shared) -> Result<Found> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let task = which.task.or_else(|| shared.select.task.first().cloned());
    let task =
        task.ok_or_else(|| bad_input!("name a task, as in `chemprompt prompt show hbond_donors`"))?;
    let (_, task) = workspace.dataset.task(&task)?;

    let id = workspace.prompt_id(&task.id, &shared.one_strategy()?);
    let text = match which.revision {
        Some(number) => engine.revision(&id, number)?.text,
        None => engine.prompt(&id, &workspace.dataset, &shared.prompt_choice()?)?,
    };
    Ok(Found { engine, workspace, id, text })
}

fn export(
    found: &Found,
    format: Option<Format>,
    output: Option<PathBuf>,
    shared: &Shared,
) -> Result<()> {
    let names_python = output.as_deref().is_some_and(|path| file::has_extension(path, &["py"]));
    let format = format.unwrap_or(if names_python { Format::Python } else { Format::Messages });

    let content = match format {
        Format::File => found.text.clone(),
        Format::Messages if output.is_none() => {
            return print_requests(&plan_one(found, shared)?, true);
        }
        Format::Messages => format!("{:#}\n", requests_json(&plan_one(found, shared)?)?),
        Format::Python => {
            let python =
                found.engine.python_file(&found.workspace, plan_one(found, shared)?.work())?;
            if let Some(note) = &python.note {
                out::note(note);
            }
            python.text
        }
    };

    match output {
        Some(path) => file::write(&path, content, Mode::Replace),
        None => Ok(out::write(&content)?),
    }
}

fn plan_one(found: &Found, shared: &Shared) -> Result<Prepared<Plan>> {
    let Found { engine, workspace, id, text } = found;
    let dataset = &workspace.dataset;
    let question = match shared.select.material.first() {
        Some(material) => dataset.question(material, &id.task, shared.seed)?,
        None => {
            let selection = Selection { tasks: vec![id.task.clone()], ..shared.select.selection() };
            dataset.select(&selection, shared.seed)?.swap_remove(0)
        }
    };
    let prompt = PromptChoice::Text { name: "the prompt".into(), text: text.clone() };
    engine.prepare(
        workspace,
        &Order::question(question, &id.strategy, prompt, &shared.settings(engine)?),
    )
}

fn mark(
    found: &Found,
    number: Option<u32>,
    name: Option<String>,
    star: Option<bool>,
) -> Result<()> {
    let Found { engine, id, .. } = found;
    let latest = engine.revisions(id)?.last().map(|latest| latest.number);
    let number = number.or(latest).ok_or_else(|| {
        bad_input!("the {} prompt of {} has no revision yet; a run makes one", id.strategy, id.task)
    })?;

    if let Some(name) = name {
        engine.name_revision(id, number, &name)?;
    }
    if let Some(starred) = star {
        engine.star_revision(id, number, starred)?;
    }
    out::note(format!("it is now {}", engine.revision(id, number)?.label()));
    Ok(())
}

fn history(found: &Found, as_json: bool) -> Result<()> {
    let revisions = found.engine.revisions(&found.id)?;
    if as_json {
        return Ok(revisions.iter().try_for_each(out::json)?);
    }
    let mut rows = vec![["revision", "from", "made", "note"].map(String::from).to_vec()];
    rows.extend(revisions.into_iter().map(|revision| {
        let parent = revision.parent.map(|parent| format!("r{parent}")).unwrap_or_default();
        vec![revision.label(), parent, text::moment(revision.made()), revision.note]
    }));
    Ok(out::write(&text::columns(&rows))?)
}

fn requests_json(prepared: &Prepared<Plan>) -> Result<Value> {
    let requests = prepared.work().first_requests()?;
    let tools = prepared.work().first_tools();
    Ok(json!({"requests": requests, "tools": tools, "leaks": prepared.preview.leaks}))
}

/// Prints what would be sent for a plan's one question.
pub fn print_requests(prepared: &Prepared<Plan>, as_json: bool) -> Result<()> {
    if as_json {
        return Ok(out::json(&requests_json(prepared)?)?);
    }
    for tool in prepared.work().first_tools() {
        out::line(format!("══ tool {}\n{}\n{}\n", tool.name, tool.description, tool.schema))?;
    }
    for request in prepared.work().first_requests()? {
        out::line(format!("══ {}", request.expert.as_deref().unwrap_or("request")))?;
        for message in request.messages {
            out::line(format!("── {}\n{}\n", message.role.name(), message.text()))?;
        }
    }
    Ok(())
}
