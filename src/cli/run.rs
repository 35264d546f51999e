//! `run`: asks a batch.

use anyhow::Result;

use super::batch::{finish, print_dry_run, resume, start, warn_of_ignored_flags};
use super::shared::{LimitFlags, number_within};
use super::{Exit, Shared};
use crate::engine::{Choices, Engine, Order, Plan, Prepared, RunId};

#[derive(clap::Args)]
pub struct Args {
    /// Ask each question this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: u32,
    #[command(flatten)]
    limits: LimitFlags,
    /// Exit with status 3 when an accuracy is below this
    #[arg(long, value_name = "X", value_parser = |text: &str| number_within(text, 0.0, 1.0), conflicts_with = "detach")]
    min_accuracy: Option<f64>,
    /// Run in the background, also after the terminal closes
    #[arg(long)]
    detach: bool,
    /// Continue a run: ask its unanswered and failed questions
    #[arg(long, value_name = "RUN", conflicts_with_all = ["misses", "repeats"])]
    resume: Option<Option<RunId>>,
    /// Ask again, with the current prompts, the questions on which a run scored below 1
    #[arg(long, value_name = "RUN")]
    misses: Option<Option<RunId>>,
    /// Only show the requests, tokens, dollars and leaks
    #[arg(long, conflicts_with_all = ["resume", "detach"])]
    dry_run: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let flags = args.limits.added_to(shared.choices());
    let (engine, work) = if let Some(run) = args.resume {
        let engine = shared.engine()?;
        let work = resume(&engine, shared.job(&engine, run)?, &flags, shared)?;
        (engine, work)
    } else {
        let (engine, prepared) = prepare(&args, &flags, shared)?;
        if args.dry_run {
            return print_dry_run(&prepared, shared);
        }
        let work = start(&engine, prepared, shared)?;
        (engine, work)
    };

    finish(&engine, work, args.detach, args.min_accuracy, shared).await
}

fn prepare(args: &Args, flags: &Choices, shared: &Shared) -> Result<(Engine, Prepared<Plan>)> {
    let (engine, workspace, mut order) = if let Some(run) = args.misses {
        let engine = shared.engine()?;
        let run = shared.run(&engine, run)?;
        let workspace = shared.workspace_of(&engine, &run)?;
        warn_of_ignored_flags(&run, false, shared);

        let truths = shared.holds_truths(&workspace, &run).then_some(&workspace);
        let order = engine.order_misses(&run, truths, &shared.prompt_choice()?, flags)?;
        (engine, workspace, order)
    } else {
        let (engine, workspace) = shared.engine_and_workspace()?;
        let settings = engine.settings(flags)?;
        let strategies = shared.strategies()?;
        let prompt = shared.prompt_choice()?;
        let order =
            Order::batch(&workspace, &shared.select.selection(), &strategies, &prompt, &settings)?;
        (engine, workspace, order)
    };

    order.repeats = args.repeats;
    let prepared = engine.prepare(&workspace, &order)?;
    Ok((engine, prepared))
}
