//! Forking a dialogue: the edit of a turn, then the checkpoints that this puts in doubt.

use super::state::Cases;
use crate::engine::dialogue::{Dialogue, Revision};
use crate::prompt::{Marker, sections};
use crate::tui::context::{Update, to_cx};
use crate::tui::dialog::{Fields, Form, Writer};
use crate::tui::inbox::Inbox;

const ADVICE: &str = "The question changed, and these truths were written for the old one. Leave \
                      a truth to keep it, or edit it. Empty it (^U) to drop the checkpoint.";

/// Edits a turn's knowledge and question under the markers of a prompt.
pub fn editor(dialogue: Dialogue, turn: usize, inbox: Inbox<Cases>) -> Writer {
    let script = &dialogue.case.turns[turn];
    let text = format!("--- knowledge\n{}\n--- user\n{}", dialogue.knowledge(script), script.user);

    Writer::new(format!("Fork {} at turn {}", dialogue.name, turn + 1), &text, move |text| {
        let branch = forked(&dialogue, turn, text)?;
        if branch.doubted().is_empty() {
            return Ok(ask(branch, &inbox));
        }
        let inbox = inbox.clone();
        Ok(to_cx(|cx| cx.open(checkpoints_form(branch, inbox))))
    })
}

fn forked(dialogue: &Dialogue, turn: usize, text: &str) -> Result<Dialogue, String> {
    let parts = sections(text).map_err(|error| error.to_string())?;
    let foreign =
        parts.iter().find(|part| !matches!(part.marker, Marker::Knowledge | Marker::User));
    if let Some(part) = foreign {
        return Err(format!("line {}: a turn has only --- knowledge and --- user", part.line));
    }

    let body = |marker| -> String {
        let marked = parts.iter().filter(|part| part.marker == marker);
        marked.map(|part| &text[part.body.clone()]).collect()
    };
    let branch = dialogue.fork(turn, Some(&body(Marker::Knowledge)), Some(&body(Marker::User)));
    branch.map_err(|error| error.0)
}

fn checkpoints_form(branch: Dialogue, inbox: Inbox<Cases>) -> Form {
    let mut fields = Fields::default();
    let mut truths = Vec::new();
    for (turn, checkpoint) in branch.doubted() {
        let unit = checkpoint.unit.map(|unit| format!(", {unit}")).unwrap_or_default();
        let label = format!("{} {}{unit}", turn + 1, checkpoint.name);
        truths.push((turn, fields.add(&label, &checkpoint.truth, "dropped, so not graded")));
    }

    let submit = move |fields: &Fields| {
        let mut branch = branch.clone();
        for &(turn, field) in &truths {
            let revision = fields.optional(field).map_or(Revision::Drop, Revision::Truth);
            branch.revise(turn, revision).map_err(|error| error.0)?;
        }
        Ok(ask(branch, &inbox))
    };
    Form::new("Do the checkpoints still hold?", fields, submit).intro(ADVICE)
}

fn ask(branch: Dialogue, inbox: &Inbox<Cases>) -> Update {
    inbox.update(|view, cx| view.ask_open_turns(vec![branch], cx))
}
