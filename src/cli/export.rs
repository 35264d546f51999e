//! The `export` command.

use super::{Exit, Shared};

#[derive(clap::Args)]
pub struct Args {}

pub  fn run(_args: Args, _shared: &Shared) -> anyhow::Result<Exit> { todo!() }
