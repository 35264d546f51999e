//! `report`: the metrics of runs.

use anyhow::Result;

use super::{Exit, Shared, out};
use crate::store::{Answer, Run, scored};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _shared: &Shared) -> Result<Exit> { todo!() }

/// Prints a run's results, and gives the lowest accuracy among them.
pub fn print_results(run: &Run, answers: &[Answer], _as_json: bool) -> Result<Option<f64>> {
    let metrics = crate::grade::metrics(&scored(answers));
    out::json(&serde_json::json!({"run": run.id, "state": run.state, "results": [metrics]}))?;
    Ok(metrics.accuracy)
}
