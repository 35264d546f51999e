//! `rescore`: grades a run's stored replies again.

use anyhow::Result;

use super::{Exit, Shared, out, report};
use crate::engine::RunId;

#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the latest]
    run: Option<RunId>,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let engine = shared.engine()?;
    let run = shared.run(&engine, args.run)?;
    let settings = engine.grading_settings(&shared.choices())?;
    let workspace = shared.workspace_of(&engine, &run)?;
    let truths = shared.holds_truths(&workspace, &run).then_some(&workspace);

    let rescoring = shared.consent(engine.prepare_rescore(run, truths, &settings)?)?;
    let (rescored, answers) = engine.rescore(rescoring).await?;
    report::print_results(&rescored, &answers, shared.json)?;

    let mut graded = answers.iter().filter(|answer| answer.grades.is_some());
    let Some(unjudged) = graded.find_map(|answer| answer.error.as_ref()) else {
        return Ok(Exit::Done);
    };
    out::note(unjudged);
    Ok(Exit::Failed)
}
