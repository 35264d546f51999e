//! Asking a follow-up question, which the Cases view then shows.

use super::context::{Cx, to_cx};
use super::dialog::Form;
use super::request::{Request, ViewId};
use crate::engine::dialogue::Dialogue;

pub fn open_form(dialogue: Dialogue, cx: &mut Cx) {
    let title = format!("Follow up on {}", dialogue.case.title);
    let submit = move |question: String| {
        let (dialogue, turn) = dialogue.follow_up(&question).map_err(|error| error.0)?;
        Ok(to_cx(move |cx| {
            cx.request(Request::Show(ViewId::Cases));
            cx.request(Request::AskTurn { dialogue: Box::new(dialogue), turn });
        }))
    };
    cx.open(Form::single(&title, "Question", "", "Why is that so?", submit));
}
