//! `sessions`: lists and manages sessions.

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, Shared, out};
use crate::engine::Engine;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the sessions (the default)
    List,
    /// Start a session and switch to it
    #[command(alias = "new")]
    Create { name: String },
    /// Make a session the current one
    Switch { name: String },
    /// Give a session another name
    Rename { name: String, new_name: String },
    /// Delete a session with its prompts and runs
    Delete { name: String },
    /// Add the session `sample`, which holds real runs to browse
    Sample,
    /// Write a session to one file
    Export { name: String, file: PathBuf },
    /// Add the session in an exported file
    Import {
        file: PathBuf,
        /// What to call it [default: its own name]
        name: Option<String>,
    },
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let action = args.action.unwrap_or(Action::List);
    let engine = match action {
        Action::List | Action::Export { .. } => shared.reading_engine()?,
        _ => shared.engine()?,
    };

    match action {
        Action::List => list(&engine, shared.json)?,
        Action::Create { name } => engine.switch_session(&engine.create_session(&name)?)?,
        Action::Switch { name } => engine.switch_session(&engine.existing_session(&name)?)?,
        Action::Rename { name, new_name } => {
            drop(engine.rename_session(&engine.existing_session(&name)?, &new_name)?)
        }
        Action::Delete { name } => {
            let session = engine.existing_session(&name)?;
            shared.confirm(&format!("Delete the session \"{name}\" with its prompts and runs?"))?;
            engine.delete_session(&session)?;
        }
        Action::Sample => {
            let name = engine.sample_session()?.name;
            out::note(format!("`chemprompt runs --session {name}` lists its runs"));
        }
        Action::Export { name, file } => {
            engine.export_session(&engine.existing_session(&name)?, &file)?
        }
        Action::Import { file, name } => {
            out::line(engine.import_session(&file, name.as_deref())?.name)?;
        }
    }
    Ok(Exit::Done)
}

fn list(engine: &Engine, as_json: bool) -> Result<()> {
    let sessions = engine.sessions()?;
    if as_json {
        return Ok(sessions.iter().try_for_each(out::json)?);
    }
    let mut rows = vec![["", "session", "revisions", "runs"].map(String::from).to_vec()];
    rows.extend(sessions.into_iter().map(|session| {
        let mark = if session.current { "*" } else { "" };
        vec![mark.into(), session.name, session.revisions.to_string(), session.runs.to_string()]
    }));
    Ok(out::write(&text::columns(&rows))?)
}
