//! The command line: one file a command.

mod ablate;
mod ask;
mod batch;
mod case;
mod compare;
mod consent;
mod data;
mod doctor;
mod export;
mod facts;
mod flags;
mod grade;
mod launch;
mod log;
mod material;
mod models;
mod optimize;
mod out;
mod overrule;
mod predict;
mod progress;
mod prompt;
mod questions;
mod race;
mod repeats;
mod report;
mod rescore;
mod run;
mod runs;
mod sessions;
mod shared;
mod similar;
mod suggest;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::error::BadInput;
use shared::Shared;

/// A terminal workbench for tuning chemistry prompts. Without a command, it opens the TUI.
#[derive(Parser)]
#[command(name = "chemprompt", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    shared: Shared,
    /// The command's name, for the log.
    #[arg(skip)]
    name: String,
    /// The shared flags that were given and that the command does not use.
    #[arg(skip)]
    ignored: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Ask one question, stream the replies and grade them
    Ask(ask::Args),
    /// List the selected questions
    Questions,
    /// Ask the selected questions as a batch
    Run(run::Args),
    /// Predict values for a table of new materials
    Predict(predict::Args),
    /// List, watch, pause, cancel or delete batches
    Runs(runs::Args),
    /// Show the metrics of runs
    Report(report::Args),
    /// Show the paired difference between two runs, and the questions that changed
    Compare(compare::Args),
    /// Grade a run's stored replies again
    Rescore(rescore::Args),
    /// Replace an answer's score with your own
    Override(overrule::Args),
    /// Print every answer of a run
    Export(export::Args),
    /// Show, export or set a prompt, or list, name and star its revisions
    Prompt(prompt::Args),
    /// After a wrong answer, ask a model to propose a change to the prompt's knowledge
    Suggest(suggest::Args),
    /// Measure what each part of a prompt contributes
    Ablate(ablate::Args),
    /// Compare two to four revisions, strategies or models; clearly worse ones stop early
    Race(race::Args),
    /// Search for a better prompt for a task
    #[command(alias = "optimise")]
    Optimize(optimize::Args),
    /// List or replay case-study dialogues
    Case(case::Args),
    /// Add your own materials, truths and questions to the session
    Material(material::Args),
    /// List, create, switch, rename, delete, export or import sessions
    Sessions(sessions::Args),
    /// Grade replies made elsewhere, from JSON Lines
    Grade(grade::Args),
    /// Show the computed properties and the picture of a SMILES or formula
    Facts(facts::Args),
    /// List the measured materials most similar to a given one, with their values
    Similar(similar::Args),
    /// List the tools that a prompt can offer, with those of the config's MCP servers
    Tools,
    /// Check a dataset, draft its task file, or download the paper's data
    Data(data::Args),
    /// List the embedded models, the providers, or what a server offers
    Models(models::Args),
    /// Check the config, database, terminal and chosen model
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// List the keys of the TUI, with their names in the config
    Keys,
    /// Print the man page
    Man,
    /// The process behind a detached run
    #[command(hide = true)]
    Work { run: crate::engine::RunId },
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
    let cli = parse(std::env::args_os()).unwrap_or_else(|error| error.exit());
    let exit = run(cli).unwrap_or_else(|error| {
        if out::is_closed_pipe(&error) {
            return Exit::Done;
        }
        tracing::error!("{error:#}");
        out::note(format!("error: {error:#}"));
        if error.chain().any(|cause| cause.is::<BadInput>()) {
            Exit::BadInput
        } else {
            Exit::Failed
        }
    });
    ExitCode::from(exit as u8)
}

fn parse(args: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    let mut command = Cli::command();
    let args = repeats::gather(&command, args);

    // Fitting every command's help takes time, so it is done only when help is shown.
    let matches = command.try_get_matches_from_mut(&args).map_err(|error| {
        flags::for_help(Cli::command()).try_get_matches_from(&args).err().unwrap_or(error)
    })?;
    Ok(Cli {
        name: matches.subcommand_name().unwrap_or("the TUI").to_owned(),
        ignored: flags::ignored(&command, &matches),
        ..Cli::from_arg_matches(&matches)?
    })
}

fn run(Cli { command, shared, name, ignored }: Cli) -> Result<Exit> {
    shared.protect_inputs();
    log::start()?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), command = name, "start");
    if !ignored.is_empty() {
        out::note(format!("warning: {name} ignores {}", ignored.join(", ")));
    }

    let Some(command) = command else { return launch::run(&shared) };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Ask(args) => ask::run(args, &shared).await,
            Command::Similar(args) => similar::run(args, &shared),
            Command::Tools => tools::run(&shared),
            Command::Questions => questions::run(&shared),
            Command::Run(args) => run::run(args, &shared).await,
            Command::Predict(args) => predict::run(args, &shared).await,
            Command::Runs(args) => runs::run(args, &shared),
            Command::Report(args) => report::run(args, &shared),
            Command::Compare(args) => compare::run(args, &shared).await,
            Command::Rescore(args) => rescore::run(args, &shared).await,
            Command::Override(args) => overrule::run(args, &shared),
            Command::Export(args) => export::run(args, &shared),
            Command::Prompt(args) => prompt::run(args, &shared),
            Command::Suggest(args) => suggest::run(args, &shared).await,
            Command::Ablate(args) => ablate::run(args, &shared).await,
            Command::Race(args) => race::run(args, &shared).await,
            Command::Optimize(args) => optimize::run(args, &shared).await,
            Command::Case(args) => case::run(args, &shared).await,
            Command::Material(args) => material::run(args, &shared),
            Command::Sessions(args) => sessions::run(args, &shared),
            Command::Completions { shell } => print_generated(|page| {
                clap_complete::generate(shell, &mut Cli::command(), "chemprompt", page);
                Ok(())
            }),
            Command::Keys => {
                out::write(&crate::tui::keys(&shared.config()?)?)?;
                Ok(Exit::Done)
            }
            Command::Man => {
                print_generated(|page| clap_mangen::Man::new(Cli::command()).render(page))
            }
            Command::Work { run } => shared.engine()?.work_detached(run).await.map(|()| Exit::Done),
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

fn print_generated(generate: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<Exit> {
    let mut page = Vec::new();
    generate(&mut page)?;
    out::write_exact(&String::from_utf8_lossy(&page))?;
    Ok(Exit::Done)
}
