//! The command line: one file a command.

mod data;
mod doctor;
mod facts;
mod grade;
mod models;
mod out;
mod shared;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::error::BadInput;
use shared::Shared;

/// A terminal workbench for tuning chemistry prompts. Without a command, it opens the TUI.
#[derive(Parser)]
#[command(name = "chemprompt", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Grade replies made elsewhere, from JSON Lines
    Grade(grade::Args),
    /// Show the computed properties and the picture of a SMILES or formula
    Facts(facts::Args),
    /// Check, start or fetch a dataset
    Data(data::Args),
    /// List the embedded models, the providers, or what a server offers
    Models(models::Args),
    /// Check the config, database, terminal and chosen model
    Doctor(doctor::Args),
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    BelowMinimum = 3,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let exit = run(Cli::parse()).unwrap_or_else(|error| {
        if out::is_closed_pipe(&error) {
            return Exit::Done;
        }
        out::note(format!("error: {error:#}"));
        if error.chain().any(|cause| cause.is::<BadInput>()) {
            Exit::BadInput
        } else {
            Exit::Failed
        }
    });
    ExitCode::from(exit as u8)
}

fn run(Cli { command, shared }: Cli) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Grade(args) => grade::run(args, &shared).await,
            Command::Facts(args) => facts::run(args, &shared),
            Command::Data(args) => data::run(args, &shared).await,
            Command::Models(args) => models::run(args, &shared).await,
            Command::Doctor(args) => doctor::run(args, &shared).await,
        }
    });
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    exit
}
