//! Stored answers in a pager, from which a key leads to the workbench.

use ratatui::text::Line;

use crate::engine::Answer;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::reply_view::ReplyView;
use crate::tui::request::Request;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, PLAIN};
use crate::tui::workbench::verdict;

/// The answers are to one question.
pub fn open(ids: Vec<i64>, cx: &mut Cx) {
    cx.query_first(move |engine| {
        let answers =
            ids.iter().map(|id| engine.answer(*id)).collect::<anyhow::Result<Vec<_>>>()?;
        let Some(last) = answers.last().cloned() else { return Ok(to_cx(|_| ())) };
        let mut shown = widgets::lines(&last.question.text, DIM);
        shown.extend(
            last.question
                .rubric
                .answer_text()
                .iter()
                .flat_map(|truth| widgets::lines(&format!("truth {truth}"), PLAIN)),
        );
        shown.extend(answers.iter().flat_map(lines));
        let title = format!("{} · {}", last.question.material.name, last.trial.task);
        let go = to_cx(|cx| cx.request(Request::OpenAnswer(Box::new(last))));
        Ok(to_cx(move |cx| {
            cx.open(Pager::new(title, shown).choice("w", "open in the workbench", go))
        }))
    });
}

fn lines(answer: &Answer) -> Vec<Line<'static>> {
    let trial = &answer.trial;
    let marks = crate::report::Marks::of([answer]).names().join(" ");
    let mut lines = widgets::lines(
        &format!(
            "\nrun {} · {} r{} · {}  {marks}",
            answer.run,
            trial.strategy,
            trial.revision,
            trial.model()
        ),
        ACCENT.bold(),
    );
    lines.extend(verdict(answer));
    lines.extend(answer.error.iter().flat_map(|error| widgets::lines(&format!("✗ {error}"), BAD)));
    for ballot in &answer.ballots {
        lines.extend(widgets::lines(
            &format!("── {}", ballot.expert.as_deref().unwrap_or("reply")),
            ACCENT,
        ));
        lines.extend(
            ReplyView::of_ballot(ballot.clone(), answer.words_read(ballot.position)).lines(),
        );
    }
    lines
}
