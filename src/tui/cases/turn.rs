//! The text of one turn: its knowledge and question, then each dialogue's reply in a column.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::state::Cases;
use crate::engine::dialogue::{Dialogue, Outcome, Turn};
use crate::llm::{Delta, Reply};
use crate::tui::reply_view::{Look, ReplyView};
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, WARN};

/// The width of the rule between two columns, with its spaces.
const DIVIDER: u16 = 3;

/// The first of the `shown` dialogues supplies the question.
pub fn rows(view: &Cases, shown: &[&Dialogue], width: u16, is_raw: bool) -> Vec<Line<'static>> {
    let Some(script) = shown[0].case.turns.get(view.turn) else { return Vec::new() };
    let mut rows = widgets::wrap(question(shown[0], script, view.turn == 0), width);
    rows.push(Line::default());

    let with_turn: Vec<_> = shown.iter().filter(|one| one.case.turns.len() > view.turn).collect();
    let look = Look { width: (width + DIVIDER) / with_turn.len() as u16 - DIVIDER, is_raw };
    let mut columns = Vec::new();
    for dialogue in with_turn {
        let mut lines = reply(view, dialogue, look);
        if !dialogue.case.turns[view.turn].asks_the_same(script) {
            lines.insert(1, Line::styled("to another question", WARN));
        }
        columns.push(widgets::wrap(lines, look.width));
    }

    rows.extend(side_by_side(&columns, look.width));
    rows
}

fn question(dialogue: &Dialogue, script: &Turn, is_first: bool) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if is_first && !dialogue.case.about.is_empty() {
        lines.extend(widgets::lines(&dialogue.case.about, DIM));
    }
    for (label, body) in [("knowledge", dialogue.knowledge(script)), ("question", &script.user)] {
        if !body.is_empty() {
            lines.extend(widgets::lines(label, ACCENT.bold()));
            lines.extend(widgets::lines(body, PLAIN));
        }
    }
    lines
}

/// Joins one or two columns of this width into rows.
fn side_by_side(columns: &[Vec<Line<'static>>], width: u16) -> Vec<Line<'static>> {
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let mut rows = vec![Line::default(); height];
    for (at, row) in rows.iter_mut().enumerate() {
        for (index, column) in columns.iter().enumerate() {
            if index > 0 {
                let gap = usize::from(width + 1).saturating_sub(row.width());
                row.push_span(format!("{}│ ", " ".repeat(gap)).dim());
            }
            let Some(line) = column.get(at) else { continue };
            for span in &line.spans {
                row.push_span(span.clone().style(line.style.patch(span.style)));
            }
        }
    }
    rows
}

/// Who answered, the reply, and its verdict.
fn reply(view: &Cases, dialogue: &Dialogue, look: Look) -> Vec<Line<'static>> {
    let Some(outcome) = dialogue.outcomes.get(&view.turn) else {
        return pending_reply(view, dialogue, look);
    };
    let said = dialogue.said(view.turn);
    let speaker = said.map_or(dialogue.name.clone(), |said| dialogue.label(&said.by));
    let mut lines = heading(dialogue, &speaker);

    if let Some(start) = view.player.shown_part(outcome.text()) {
        let mut replayed = ReplyView::default();
        replayed.hear(Delta::Text(start.to_owned()));
        lines.extend(replayed.lines(look));
        return lines;
    }

    lines.extend(whole_reply(outcome).lines(look));
    if let Some(verdict) = dialogue.verdict(view.turn) {
        let score = said.and_then(|said| said.grade.as_ref()?.score);
        lines.extend(widgets::lines(&verdict, score.map_or(WARN, widgets::score_style)));
    }
    lines
}

/// For a turn without an outcome: the reply so far, if it is being asked.
fn pending_reply(view: &Cases, dialogue: &Dialogue, look: Look) -> Vec<Line<'static>> {
    let live = view.live.as_ref().and_then(|live| live.turns.get(&dialogue.name));
    if let Some(asked) = live.filter(|asked| asked.turn == view.turn) {
        return [heading(dialogue, &asked.model), asked.reply.lines(look)].concat();
    }

    let mut lines = widgets::lines(&dialogue.name, ACCENT.bold());
    lines.push(Line::styled("not asked", DIM));
    lines
}

fn heading(dialogue: &Dialogue, speaker: &str) -> Vec<Line<'static>> {
    let mut heading = speaker.to_owned();
    if !dialogue.with_knowledge {
        heading += ", without knowledge";
    }
    if !dialogue.is_reference() {
        heading += &format!(" · {}", dialogue.name);
    }
    widgets::lines(&heading, ACCENT.bold())
}

fn whole_reply(outcome: &Outcome) -> ReplyView {
    if let Outcome::Replied(said) = outcome {
        let read = said.grade.as_ref().and_then(|grade| grade.span.clone());
        return ReplyView::whole(said.reply.clone(), said.cached, read);
    }

    let reply = Reply { text: outcome.text().into(), ..Reply::default() };
    let mut view = ReplyView::whole(reply, false, None);
    view.warning = outcome.remark().map(str::to_owned);
    view
}
