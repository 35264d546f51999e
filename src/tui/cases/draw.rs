//! The list of dialogues, their checkpoints, and one turn with its replies side by side.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::state::Cases;
use super::turn;
use crate::engine::dialogue::Dialogue;
use crate::text;
use crate::tui::action::{CASES, CasesAction};
use crate::tui::context::Cx;
use crate::tui::figure::{self, Figure};
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN};

/// A narrower screen has no room for the list.
const LIST_FROM: u16 = 64;
/// The most rows that a picture takes below the replies.
const PICTURE_ROWS: u16 = 16;

pub fn draw(view: &mut Cases, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let side = if area.width < LIST_FROM { 0 } else { (area.width / 4).clamp(24, 40) };
    let [left, right] =
        Layout::horizontal([Constraint::Length(side), Constraint::Fill(1)]).areas(area);

    draw_lists(view, left, buffer);
    draw_turn(view, right, buffer, cx);
}

fn draw_lists(view: &mut Cases, area: Rect, buffer: &mut Buffer) {
    if view.dialogue().is_none() {
        return;
    }
    let points = checkpoints(view, &view.columns(), area.width.saturating_sub(4));
    let heights = [Constraint::Min(5), Constraint::Length(points.len() as u16 + 2)];
    let [list, below] = Layout::vertical(heights).areas(area);
    Paragraph::new(points).render(widgets::framed("Checkpoints", false, below, buffer), buffer);

    let cells = |at: usize| {
        let one = &view.all[at];
        let score =
            one.tally().mean().filter(|_| !one.is_reference()).map(|mean| format!("{mean:.2}"));
        vec![
            format!("{}{}", if one.is_reference() { "" } else { " " }, one.name),
            score.unwrap_or_default(),
        ]
    };
    let inner = widgets::framed(CASES, !view.reading, list, buffer);
    let table = widgets::Table {
        heading: &[],
        length: view.all.len(),
        selected: view.index(),
        top: view.list.top,
    };
    view.list = table.draw(cells, inner, buffer);
}

fn draw_turn(view: &mut Cases, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let Some(dialogue) = view.dialogue() else { return };
    let key = (dialogue.name.clone(), view.turn);
    let place = format!("Turn {} of {}", view.turn + 1, dialogue.case.turns.len());
    let subject = dialogue.case.title.clone();

    let inner = area.inner(Margin::new(2, 1));
    let mut rows = turn::rows(view, &view.columns(), inner.width, cx.shows_raw);
    let reply_end = rows.len().saturating_sub(inner.height.into());
    let figures = view.pictures.get_mut(&key).map_or(&mut [][..], Vec::as_mut_slice);
    let pictures = add_figures(figures, &mut rows, inner, cx);

    let mut top = view.top.unwrap_or(reply_end);
    let hidden = rows.len().saturating_sub(top.saturating_add(inner.height.into()));
    let more = if hidden > 0 { format!(" · {hidden} more with PgDn") } else { String::new() };
    let title = format!("{place}{}{more} · {subject}", view.player.label());
    widgets::pane(&text::fit(&title, inner.width.into()), view.reading).render(area, buffer);
    widgets::scrolled(&rows, &mut top, inner, buffer);
    view.top = view.top.map(|_| top);
    view.drawn_top = top;

    // A picture that is scrolled partly out of sight stays text.
    for (figure, span) in figures.iter().zip(pictures) {
        if top <= span.start && span.end <= top + usize::from(inner.height) {
            let y = inner.y + (span.start - top) as u16;
            cx.pixels.reserve(
                &figure.drawing,
                Rect { y, height: span.len() as u16, ..inner },
                buffer,
            );
        }
    }
}

/// Adds each figure under its caption, and gives the rows that each one takes.
fn add_figures(
    figures: &mut [Figure],
    rows: &mut Vec<Line<'static>>,
    pane: Rect,
    cx: &Cx,
) -> Vec<Range<usize>> {
    let size = Size::new(pane.width, pane.height.saturating_sub(2).min(PICTURE_ROWS));
    let advice = figure::advice(CasesAction::Structures, cx);

    let mut spans = Vec::new();
    for figure in figures {
        let caption = text::fit(&figure.caption, pane.width.into());
        rows.extend([Line::default(), Line::styled(caption, DIM)]);

        let start = rows.len();
        let picture = figure.rows(size, cx.charset, &advice);
        rows.extend(picture.iter().skip_while(|row| row.width() == 0).cloned());
        if cx.pixels.are_on() {
            rows.resize(start + usize::from(size.height), Line::default());
        }
        spans.push(start..rows.len());
    }
    spans
}

/// A row for each checkpoint, with a score for each column of replies.
fn checkpoints(view: &Cases, shown: &[&Dialogue], width: u16) -> Vec<Line<'static>> {
    let names = usize::from(width).saturating_sub(4 * shown.len());

    let mut rows = Vec::new();
    for (at, turn) in shown[0].case.turns.iter().enumerate() {
        let Some(checkpoint) = &turn.checkpoint else { continue };
        let name = text::pad(&format!("{} {}", at + 1, checkpoint.name), names);
        let style = if at == view.turn { ACCENT.bold() } else { PLAIN };

        let mut row = Line::from(Span::styled(name, style));
        for dialogue in shown {
            row.push_span(" ");
            row.push_span(widgets::score(dialogue.mark(at).score()));
        }
        rows.push(row);
    }
    rows
}
