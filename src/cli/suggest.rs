//! `suggest`: after a miss, a model proposes a change to the knowledge.

use anyhow::{Context, Result};
use serde_json::json;
use similar::TextDiff;
use tokio_util::sync::CancellationToken;

use super::progress::stop_on_signal;
use super::{Exit, Shared, ask, out};
use crate::store::PromptId;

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
    let (engine, session, plan) = ask::plan(&args.about, false, shared)?;
    let settings = plan.run.settings.clone();
    let miss = ask::answer(&engine, &session, plan, true, shared).await?;
    let (stop, mut sink) = (CancellationToken::new(), drop);
    stop_on_signal(&stop)?;
    let suggesting = engine.suggest(&miss.trial.prompt, &miss, &settings, args.attempt, &mut sink);
    let suggestion = stop.run_until_cancelled(suggesting).await.context("cancelled")??;
    let diff = TextDiff::from_lines(&suggestion.before, &suggestion.after)
        .unified_diff()
        .header("prompt", "suggestion")
        .to_string();
    if shared.json {
        out::json(
            &json!({"score": miss.score(), "prompt": suggestion.after, "diff": diff, "leaks": suggestion.leaks}),
        )?;
    } else {
        out::write(&diff)?;
    }
    suggestion.leaks.iter().for_each(|leak| out::note(format!("warning: leak on {leak}")));
    if args.apply {
        engine.store.replace_draft(
            &PromptId::new(&session, &miss.trial.task, &miss.trial.strategy),
            &suggestion.after,
        )?;
    } else {
        out::note("the same command with --apply makes this the draft");
    }
    Ok(Exit::Done)
}
