//! The workbench's small dialogs: preview, override, follow-up, copying and exporting.

use anyhow::Context;
use ratatui::text::Line;
use serde_json::json;

use super::state::{Pane, Workbench};
use crate::dataset::Split;
use crate::engine::Review;
use crate::error::bad_input;
use crate::file::has_extension;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::{Fields, Form, Pager, Picker};
use crate::tui::files::save_as;
use crate::tui::follow_up;
use crate::tui::settings::shown;
use crate::tui::widgets::{self, ACCENT, PLAIN};

const NO_ANSWER: &str = "there is no answer yet; run the prompt first";

impl Workbench {
    pub(super) fn preview(&self, cx: &mut Cx) {
        let Some(question) = self.question.clone() else { return };
        let text = self.editor.text();
        let setup = cx.setup.clone();
        cx.query_first(move |engine| {
            let found = engine.review(&setup, &text, &question);
            let Review { requests, tools, .. } =
                found.map_err(|error| bad_input!("the prompt, {error}"))?;
            // Experts share all but the last message.
            let shared = requests.iter().take(1).flat_map(|request| {
                request.messages.iter().rev().skip(1).rev().map(|message| (message, None))
            });
            let last = requests
                .iter()
                .filter_map(|request| Some((request.messages.last()?, request.expert.as_ref())));
            let mut lines = Vec::new();
            if !tools.is_empty() {
                lines.extend(widgets::lines("── tools", ACCENT.bold()));
                lines.extend(tools.iter().flat_map(|tool| widgets::lines(tool, PLAIN)));
                lines.push(Line::default());
            }
            for (message, expert) in shared.chain(last) {
                let to = expert.map(|expert| format!(", only to the {expert}")).unwrap_or_default();
                lines.extend(widgets::lines(
                    &format!("── {}{to}", message.role.name()),
                    ACCENT.bold(),
                ));
                lines.extend(
                    widgets::lines(&message.text(), PLAIN).into_iter().chain([Line::default()]),
                );
            }
            let title = format!("Preview · {}", crate::text::count(requests.len(), "request"));
            Ok(to_cx(|cx| cx.open(Pager::new(title, lines))))
        });
    }

    pub(super) fn export_prompt(&self, cx: &mut Cx) {
        let text = self.editor.text();
        let question = self.question.clone();
        let draft = self.draft(cx);
        let setup = cx.setup.clone();
        let intro = "A name that ends in .json gets this question's request messages, and one in .py a Python file that asks the same.";
        save_as(
            cx,
            "Export the prompt",
            &format!("{}.prompt", setup.task),
            intro,
            move |engine, path| {
                if has_extension(path, &["py"]) {
                    let order = setup
                        .order_question(draft.clone(), false)
                        .context("no question is selected")?;
                    let prepared = engine.prepare(&setup.workspace, &order)?;
                    return Ok(engine.python_file(&setup.workspace, prepared.work())?.text);
                }
                if !has_extension(path, &["json"]) {
                    return Ok(text.clone());
                }
                let question = question.as_ref().context("no question is selected")?;
                let found = engine.review(&setup, &text, question)?;
                Ok(format!("{:#}\n", json!({"requests": found.requests, "leaks": found.leaks})))
            },
        );
    }

    pub(super) fn take_reply(&mut self, copy: bool, cx: &mut Cx) {
        match self.stream_mut().current().map(|(_, text)| text.to_owned()) {
            Some(text) if copy => cx.copy("the reply", &text),
            Some(text) => save_as(cx, "Save the reply", "reply.txt", "", move |_, _| {
                Ok(crate::text::safe(&text).into_owned())
            }),
            None => cx.complain(NO_ANSWER),
        }
    }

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
