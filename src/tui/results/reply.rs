//! Stored answers in a pager, from which a key leads to the workbench.

use ratatui::text::Line;

use crate::engine::Answer;
use crate::text::fit;
use crate::tui::context::{Cx, to_cx};
use crate::tui::dialog::Pager;
use crate::tui::reply_view::{Look, ReplyView};
use crate::tui::request::Request;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, PLAIN};
use crate::tui::workbench::verdict;

/// The answers are to one question.
pub fn open(ids: Vec<i64>, cx: &mut Cx) {
    cx.query_first(move |engine| {
        let answers =
            ids.iter().map(|id| engine.answer(*id)).collect::<anyhow::Result<Vec<_>>>()?;
        let Some(last) = answers.last().cloned() else { return Ok(to_cx(|_| ())) };

        let title = format!("{} · {}", last.question.material.name, last.trial.task);
        let raw = last.winning_ballot().map(|ballot| ballot.reply.text.clone());
        let mut question = widgets::lines(&last.question.text, DIM);
        if let Some(truth) = last.question.rubric.answer_text() {
            question.extend(widgets::lines(&format!("truth {truth}"), PLAIN));
        }
        let lay_out = move |look: Look| {
            let mut all = widgets::wrap(question.iter().cloned(), look.width);
            all.extend(answers.iter().flat_map(|answer| rows(answer, look)));
            all
        };

        let go = to_cx(|cx| cx.request(Request::OpenAnswer(Box::new(last))));
        Ok(to_cx(move |cx| {
            let mut pager = Pager::laid_out(title, lay_out).raw(cx.shows_raw);
            pager = pager.choice("w", "open in the workbench", go);
            if let Some(raw) = raw {
                pager = pager.choice("y", "copy", to_cx(move |cx| cx.copy("the reply", &raw)));
            }
            cx.open(pager);
        }))
    });
}

fn rows(answer: &Answer, look: Look) -> Vec<Line<'static>> {
    let trial = &answer.trial;
    let marks = crate::report::Marks::of([answer]).names().join(" ");
    let prompt = format!("{} r{}", trial.strategy, trial.revision);
    let heading = format!("\nrun {} · {prompt} · {}  {marks}", answer.run, trial.model());

    let mut lines = widgets::lines(&heading, ACCENT.bold());
    lines.extend(verdict(answer));
    if let Some(error) = &answer.error {
        lines.extend(widgets::lines(&format!("✗ {error}"), BAD));
    }

    let mut rows = widgets::wrap(lines, look.width);
    for ballot in &answer.ballots {
        let speaker = format!("── {}", ballot.expert.as_deref().unwrap_or("reply"));
        rows.push(Line::styled(fit(&speaker, look.width.into()), ACCENT));
        let reply = ReplyView::of_ballot(ballot.clone(), answer.words_read(ballot.position));
        rows.extend(reply.lines(look));
    }
    rows
}
