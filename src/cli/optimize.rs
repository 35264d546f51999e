//! The `optimize` command.

use super::{Exit, Shared};

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, _shared: &Shared) -> anyhow::Result<Exit> { todo!() }
