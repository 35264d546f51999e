//! Opening the user's own data.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::context::{Cx, Update, to_cx};
use super::dialog::{Item, Pager};
use super::files;
use super::request::Request;
use super::table_setup::table::Table;
use super::widgets::{self, PLAIN};
use crate::dataset;
use crate::engine::{Engine, Opening, Setup, Source};

pub fn open_picker(cx: &mut Cx) {
    let commands = |folder: &Path| {
        vec![
            Item::new("Every table in this folder", "", load(Some(folder.to_owned()))),
            Item::new("The built-in benchmark", "", load(None)),
        ]
    };
    files::pick("Open data".into(), ".".into(), commands, |path| load(Some(path)), cx);
}

fn load(path: Option<PathBuf>) -> Update {
    to_cx(|cx| {
        let setup = cx.setup.clone();
        cx.say("Reading…");
        cx.query_first(move |engine| {
            let source = Source::open(path.as_deref());
            let table = table_to_ask_about(path.as_deref(), source.as_ref().ok(), setup.seed());
            let opened = match source {
                Err(_) if table.is_some() => None,
                source => Some(engine.with_source(setup, source?)?),
            };

            Ok(to_cx(|cx| {
                cx.notice = None;
                let mut notes = Vec::new();
                if let Some(opened) = opened {
                    notes.clone_from(&opened.workspace.source.dataset.notes);
                    cx.change(|current| *current = opened);
                }
                cx.request(Request::CloseTable);
                match table {
                    // The set-up screen has notes of its own.
                    Some(table) => cx.request(Request::SetUpTable(Box::new(table))),
                    None => tell_notes(&notes, cx),
                }
            }))
        });
    })
}

/// What the TUI starts with.
pub struct Start {
    pub setup: Setup,
    pub notes: Vec<String>,
    pub table: Option<Table>,
}

/// Opens what the command line names. A table that must be set up first shows over the session.
pub fn start(engine: &Engine, opening: Opening) -> Result<Start> {
    // These flags are about the tasks that the table has as it is.
    let names_more =
        opening.task.is_some() || opening.material.is_some() || opening.prompt.is_some();
    let path = opening.data.clone().filter(|_| !names_more);

    let (setup, notes) = match engine.open_setup(opening.clone()) {
        Ok(opened) => opened,
        Err(error) if path.as_deref().is_some_and(dataset::Setup::is_needed) => {
            let seed = engine.settings(&opening.choices)?.conditions.params.seed;
            let table = table_to_ask_about(path.as_deref(), None, seed).ok_or(error)?;
            let (setup, notes) = engine.open_setup(Opening { data: None, ..opening })?;
            return Ok(Start { setup, notes, table: Some(table) });
        }
        Err(error) => return Err(error),
    };
    let table = table_to_ask_about(path.as_deref(), Some(&setup.workspace.source), setup.seed());
    Ok(Start { setup, notes, table })
}

/// The set-up of a table that has no task file, unless it was `read` well as built-in tasks.
fn table_to_ask_about(path: Option<&Path>, read: Option<&Source>, seed: u64) -> Option<Table> {
    let path = path?;
    let needs_setup =
        read.map_or_else(|| dataset::Setup::is_needed(path), |one| one.dataset.needs_setup);
    if needs_setup { Table::open(path, "", seed).ok() } else { None }
}

/// Shows what reading the dataset skipped or reinterpreted.
pub fn tell_notes(notes: &[String], cx: &mut Cx) {
    match notes {
        [] => {}
        [_] | [_, _] => cx.say(notes.join("\n")),
        _ => {
            let lines =
                notes.iter().flat_map(|note| widgets::lines(&format!("• {note}"), PLAIN)).collect();
            cx.open(Pager::new("Notes on your data", lines));
        }
    }
}
