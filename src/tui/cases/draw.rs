//! The list of dialogues, their checkpoints, and one turn with its replies side by side.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::state::Cases;
use crate::engine::dialogue::{Dialogue, Outcome};
use crate::llm::{Delta, Reply};
use crate::text;
use crate::tui::action::{CASES, CasesAction};
use crate::tui::context::Cx;
use crate::tui::figure::{self, Figure};
use crate::tui::reply_view::{Look, ReplyView};
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, WARN};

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

/// The selected dialogue, and the one beside it.
fn columns(view: &Cases) -> Vec<&Dialogue> {
    view.dialogue().into_iter().chain(view.partner()).collect()
}

fn draw_lists(view: &mut Cases, area: Rect, buffer: &mut Buffer) {
    if view.dialogue().is_none() {
        return;
    }
    let points = checkpoints(view, &columns(view), area.width.saturating_sub(4));
    let heights = [Constraint::Min(5), Constraint::Length(points.len() as u16 + 2)];
    let [list, below] = Layout::vertical(heights).areas(area);
    Paragraph::new(points)
        .render(widgets::framed(widgets::pane("Checkpoints", false), below, buffer), buffer);

    let cells = |at: usize| {
        let one = &view.all[at];
        let score =
            one.tally().mean().filter(|_| !one.is_reference()).map(|mean| format!("{mean:.2}"));
        vec![
            format!("{}{}", if one.is_reference() { "" } else { " " }, one.name),
            score.unwrap_or_default(),
        ]
    };
    let inner = widgets::framed(widgets::pane(CASES, !view.reading), list, buffer);
    view.list = widgets::Table {
        heading: &[],
        length: view.all.len(),
        selected: view.index(),
        top: view.list.0,
    }
    .draw(cells, inner, buffer);
}

fn draw_turn(view: &mut Cases, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let Some(dialogue) = view.dialogue() else { return };
    let key = (dialogue.name.clone(), view.turn);
    let place = format!("Turn {} of {}", view.turn + 1, dialogue.case.turns.len());
    let subject = dialogue.case.title.clone();

    let inner = area.inner(Margin::new(2, 1));
    let mut rows = turn(view, &columns(view), inner.width, cx.shows_raw);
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
    let row = |(at, turn): (usize, &crate::engine::dialogue::Turn)| {
        let name = text::pad(&format!("{} {}", at + 1, turn.checkpoint.as_ref()?.name), names);
        let scores =
            shown.iter().flat_map(|one| [" ".into(), widgets::score(one.mark(at).score())]);
        Some(
            std::iter::once(Span::styled(
                name,
                if at == view.turn { ACCENT.bold() } else { PLAIN },
            ))
            .chain(scores)
            .collect(),
        )
    };
    shown[0].case.turns.iter().enumerate().filter_map(row).collect()
}

fn turn(view: &Cases, shown: &[&Dialogue], width: u16, is_raw: bool) -> Vec<Line<'static>> {
    let Some(script) = shown[0].case.turns.get(view.turn) else { return Vec::new() };
    let about = if view.turn == 0 { &shown[0].case.about } else { "" };
    let passages = [
        ("", about, DIM),
        ("knowledge\n", shown[0].knowledge(script), PLAIN),
        ("question\n", &script.user, PLAIN),
    ];
    let passage = |(label, body, style): (&str, &str, _)| {
        [widgets::lines(label.trim(), ACCENT.bold()), widgets::lines(body, style)]
            .concat()
            .split_off(usize::from(label.is_empty()))
    };
    let mut rows = widgets::wrap(
        passages.into_iter().filter(|(_, body, _)| !body.is_empty()).flat_map(passage),
        width,
    );
    rows.push(Line::default());
    let shown: Vec<_> = shown
        .iter()
        .filter(|one| one.name == shown[0].name || one.case.turns.len() > view.turn)
        .collect();
    let column = (width + 3) / shown.len() as u16 - 3;
    let look = Look { width: column, is_raw };
    let column_of = |one: &Dialogue| {
        let mut lines = reply(view, one, look);
        if one.case.turns.get(view.turn).is_some_and(|own| !own.asks_the_same(script)) {
            lines.insert(1, Line::styled("to another question", WARN));
        }
        widgets::wrap(lines, column)
    };
    let columns: Vec<_> = shown.iter().map(|one| column_of(one)).collect();
    for at in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let mut row = Line::default();
        for (index, lines) in columns.iter().enumerate() {
            if index > 0 {
                let gap = usize::from(column + 1).saturating_sub(row.width());
                row.push_span(format!("{}│ ", " ".repeat(gap)).dim());
            }
            row.extend(lines.get(at).into_iter().flat_map(|line| {
                line.spans.iter().map(|span| span.clone().style(line.style.patch(span.style)))
            }));
        }
        rows.push(row);
    }
    rows
}

fn reply(view: &Cases, dialogue: &Dialogue, look: Look) -> Vec<Line<'static>> {
    let without = if dialogue.with_knowledge { "" } else { ", without knowledge" };
    let name =
        if dialogue.is_reference() { String::new() } else { format!(" · {}", dialogue.name) };
    let heading =
        |speaker: &str| widgets::lines(&format!("{speaker}{without}{name}"), ACCENT.bold());
    let live = view
        .live
        .as_ref()
        .and_then(|live| live.turns.get(&dialogue.name))
        .filter(|asked| asked.turn == view.turn);
    let outcome = match (dialogue.outcomes.get(&view.turn), live) {
        (Some(outcome), _) => outcome,
        (None, Some(asked)) => return [heading(&asked.model), asked.reply.lines(look)].concat(),
        (None, None) => {
            return [
                widgets::lines(&dialogue.name, ACCENT.bold()),
                vec![Line::styled("not asked", DIM)],
            ]
            .concat();
        }
    };
    let said = dialogue.said(view.turn);
    let mut lines = heading(&said.map_or(dialogue.name.clone(), |said| dialogue.label(&said.by)));
    if let Some(start) = view.player.uncovered(outcome.text()) {
        let mut reply_view = ReplyView::default();
        reply_view.hear(Delta::Text(start.to_owned()));
        return [lines, reply_view.lines(look)].concat();
    }
    lines.extend(match outcome {
        Outcome::Replied(said) => ReplyView::whole(
            said.reply.clone(),
            said.cached,
            said.grade.as_ref().and_then(|grade| grade.span.clone()),
        )
        .lines(look),
        _ => {
            let mut reply_view = ReplyView::whole(
                Reply { text: outcome.text().into(), ..Reply::default() },
                false,
                None,
            );
            reply_view.trouble = outcome.remark().map(str::to_owned);
            reply_view.lines(look)
        }
    });
    let style = said.and_then(|said| said.grade.as_ref()?.score).map_or(WARN, widgets::score_style);
    lines.extend(
        dialogue.verdict(view.turn).iter().flat_map(|verdict| widgets::lines(verdict, style)),
    );
    lines
}
