//! What a view may ask of the app or of another view.

use super::action::Action;
use super::table_setup::table::Table;
use crate::engine::dialogue::Dialogue;
use crate::engine::{Answer, RunId, Setup};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ViewId {
    Workbench,
    Runs,
    Results,
    Cases,
    History,
    Variants,
    Optimize,
    Table,
}

/// Requests are served in order. Like a key, each waits until what came before it has loaded.
pub enum Request {
    Show(ViewId),
    /// Does the action as if its key were pressed.
    Act(Action),
    /// Changes the session, model, strategy or dataset, and has the view that shows catch up.
    Change(Box<dyn FnOnce(&mut Setup)>),
    /// Puts this text in the workbench's editor.
    ReplacePrompt(String),
    /// Shows this answer in the workbench.
    OpenAnswer(Box<Answer>),
    OpenResults(Vec<RunId>),
    /// Has the Cases view ask one turn of a dialogue.
    AskTurn {
        dialogue: Box<Dialogue>,
        turn: usize,
    },
    /// Shows the screen that asks what this table's columns mean.
    SetUpTable(Box<Table>),
    /// Leaves that screen for the workbench, if it shows.
    CloseTable,
    BatchStarted,
    BatchAnswered,
    BatchEnded,
}
