//! The workbench's small dialogs: override, follow-up and the test split.

use super::state::{Pane, Workbench};
use crate::dataset::Split;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::{Fields, Form, Picker};
use crate::tui::follow_up;
use crate::tui::settings::shown;

pub const NO_ANSWER: &str = "there is no answer yet; run the prompt first";

impl Workbench {
    pub(super) fn override_grade(&self, cx: &mut Cx) {
        let Some(answer) = self.answer() else { return cx.complain(NO_ANSWER) };
        let id = answer.id;
        let own = answer.overridden.clone().unwrap_or_default();

        let mut fields = Fields::default();
        let score =
            fields.add("Score", &shown(own.score), "0 to 1; empty leaves it to the graders");
        let note = fields.add("Note", &own.why, "why");

        let inbox = self.inbox.clone();
        cx.open(Form::new("Your grade", fields, move |fields| {
            let score = fields.number(score, 0.0, 1.0)?;
            let note = fields.text(note);
            let refresh = inbox.update(Self::refresh);
            Ok(to_cx(move |cx| {
                cx.query_first(move |engine| {
                    engine.override_grade(id, score.map(|score| (score, note.as_str())))?;
                    Ok(refresh)
                });
            }))
        }));
    }

    /// With the Stream pane in focus it asks the expert selected there, else the vote's winner.
    pub(super) fn follow_up(&self, cx: &mut Cx) {
        let Some(id) = self.answer().map(|answer| answer.id) else { return cx.complain(NO_ANSWER) };
        let expert = self.stream.current().map(|(at, _)| at).filter(|_| self.focus == Pane::Stream);
        cx.query_first(move |engine| {
            let dialogue = engine.dialogue_of_answer(id, expert)?;
            Ok(to_cx(|cx| follow_up::open_form(dialogue, cx)))
        });
    }
}

pub fn switch_split(cx: &mut Cx) {
    let go_to = |split| {
        to_cx(move |cx| {
            cx.change(move |setup| {
                setup.split = split;
                setup.settle();
            });
        })
    };
    let warning = "Tuning on the test split makes its scores too high. Show it?";
    match cx.setup.split {
        Split::Dev => cx.open(Picker::confirm(warning, "show the test split", go_to(Split::Test))),
        _ => go_to(Split::Dev)(cx),
    }
}
