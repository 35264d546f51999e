//! `predict`: applies a prompt to a table with no truths.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::batch::{finish, print_dry_run, resume, start};
use super::shared::LimitFlags;
use super::{Exit, Shared};
use crate::engine::{Prediction, RunId};
use crate::error::bad_input;

#[derive(clap::Args)]
pub struct Args {
    /// The materials to predict for: any file that --data reads
    #[arg(required_unless_present = "resume")]
    file: Option<PathBuf>,
    /// Write to this .csv, .tsv, .xlsx or .jsonl file [default: CSV on standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Ask each row this many times, and take the median
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: u32,
    #[command(flatten)]
    limits: LimitFlags,
    /// Run in the background, also after the terminal closes
    #[arg(long)]
    detach: bool,
    /// Continue a run: ask its unanswered rows, and write its file again
    #[arg(long, value_name = "RUN", conflicts_with_all = ["file", "output", "repeats", "dry_run"])]
    resume: Option<Option<RunId>>,
    /// Only show the requests, tokens and dollars
    #[arg(long, conflicts_with = "detach")]
    dry_run: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let flags = args.limits.added_to(shared.one_model()?);
    let Some(table) = args.file else {
        let engine = shared.engine()?;
        let work = resume(&engine, shared.job(&engine, args.resume.flatten())?, &flags, shared)?;
        return finish(&engine, work, args.detach, None, shared).await;
    };

    let output = args.output.filter(|path| path != Path::new("-"));
    if args.detach && output.is_none() {
        return Err(bad_input!("--detach needs a file to write: add -o FILE").into());
    }

    let (engine, workspace) = shared.engine_and_workspace()?;
    let task = shared.one_task(&workspace.dataset, "predict new.csv")?;
    let prediction = Prediction {
        table,
        output,
        task,
        strategy: shared.one_strategy()?,
        prompt: shared.prompt_choice()?,
        repeats: args.repeats,
        settings: engine.settings(&flags)?,
    };

    let prepared = engine.prepare_prediction(&workspace, &prediction)?;
    if args.dry_run {
        return print_dry_run(&prepared, shared);
    }
    let work = start(&engine, prepared, shared)?;
    finish(&engine, work, args.detach, None, shared).await
}
