//! `sessions`: lists and manages sessions.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Exit, Shared, out};
use crate::error::bad_input;
use crate::store::Store;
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
    let store = shared.store()?;
    match args.action.unwrap_or(Action::List) {
        Action::List => list(&store, shared.json)?,
        Action::Create { name } => store.switch_session(&store.create_session(&name)?)?,
        Action::Switch { name } => store.switch_session(&store.existing_session(&name)?)?,
        Action::Rename { name, new_name } => {
            drop(store.rename_session(&store.existing_session(&name)?, &new_name)?)
        }
        Action::Delete { name } => {
            let session = store.existing_session(&name)?;
            shared.confirm(&format!("Delete the session \"{name}\" with its prompts and runs?"))?;
            store.delete_session(&session)?;
        }
        Action::Sample => {
            let name = store.sample_session()?.name;
            out::note(format!("`chemprompt runs --session {name}` lists its runs"));
        }
        Action::Export { name, file } => {
            store.export_session(&store.existing_session(&name)?, &file)?
        }
        Action::Import { file, name } => {
            let place = file.display();
            let bytes =
                std::fs::read(&file).map_err(|error| bad_input!("cannot read {place}: {error}"))?;
            let session =
                store.import_session(&bytes, name.as_deref()).with_context(|| place.to_string())?;
            out::line(session.name)?;
        }
    }
    Ok(Exit::Done)
}

fn list(store: &Store, as_json: bool) -> Result<()> {
    let sessions = store.sessions()?;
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
