//! `suggest`: after a miss, a model proposes a change to the knowledge.

use anyhow::{Context, Result};
use serde_json::json;
use similar::TextDiff;
use tokio_util::sync::CancellationToken;

use super::progress::stop_on_signal;
use super::{Exit, Shared, ask, out};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    about: ask::About,
    /// Make the suggestion the session's draft
    #[arg(long)]
    apply: bool,
    /// Another number gives another suggestion
    #[arg(long, default_value_t = 0, value_name = "N")]
    attempt: u32,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let question = ask::prepare(&engine, &workspace, &args.about, false, shared)?;
    let miss = ask::answer(&engine, question, true, shared).await?;

    let trial = miss.trial.clone();
    let settings = shared.settings(&engine)?;
    let score = miss.score();
    let prepared =
        engine.prepare_suggestion(&workspace, &trial.prompt, miss, &settings, args.attempt)?;
    let consultation = shared.consent(prepared)?;

    let stop = CancellationToken::new();
    stop_on_signal(&stop)?;
    let suggestion = stop.run_until_cancelled(engine.suggest(consultation, &mut drop)).await;
    let suggestion = suggestion.context("cancelled")??;

    let diff = TextDiff::from_lines(&suggestion.before, &suggestion.after)
        .unified_diff()
        .header("prompt", "suggestion")
        .to_string();
    if shared.json {
        out::json(&json!({
            "score": score,
            "prompt": suggestion.after,
            "diff": diff,
            "leaks": suggestion.leaks,
        }))?;
    } else {
        out::write(&diff)?;
    }
    suggestion.leaks.iter().for_each(|leak| out::note(format!("warning: leak on {leak}")));

    if args.apply {
        engine
            .replace_draft(&workspace.prompt_id(&trial.task, &trial.strategy), &suggestion.after)?;
    } else {
        out::note("the same command with --apply makes this the draft");
    }
    Ok(Exit::Done)
}
