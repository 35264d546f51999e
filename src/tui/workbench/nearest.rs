//! The measured materials nearest to the selected one, sought off the thread that draws.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::analogues::NEIGHBOURS;
use crate::dataset::Question;
use crate::engine::Similar;
use crate::error::BadInput;
use crate::text;
use crate::tui::context::Cx;
use crate::tui::inbox::Inbox;
use crate::tui::latest::Latest;
use crate::tui::widgets::{self, BAD, DIM, PLAIN, WARN};

#[derive(Default)]
pub struct NearestList {
    /// The id of the selected question.
    question: Option<String>,
    unit: Option<String>,
    /// `None` until the search is back.
    found: Option<Result<Similar, BadInput>>,
    searching: Latest,
    inbox: Inbox<Self>,
}

impl NearestList {
    /// The rows that it takes of a pane of this height, its caption included.
    pub fn height(pane: u16) -> u16 {
        match pane {
            ..18 => 0,
            18..30 => 4,
            30.. => 1 + NEIGHBOURS as u16,
        }
    }

    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    /// Catches up with the selected question, the data and the pool.
    pub fn follow(&mut self, question: Option<&Question>, cx: &mut Cx) {
        let id = question.map(|question| question.id.clone());
        if self.question != id {
            self.question = id;
            self.found = None;
        }
        self.unit = question.and_then(|question| question.task().unit.clone());
        self.search(cx);
    }

    fn search(&mut self, cx: &mut Cx) {
        if !self.searching.begin() {
            return;
        }
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.compute(move |engine| {
            let paths = &setup.settings().conditions.pool_paths;
            let search = |question| engine.similar(&setup.workspace, paths, &question, NEIGHBOURS);
            let found = setup.question().map(search);
            inbox.update(|list, cx| match list.searching.end() {
                true => list.search(cx),
                false => list.found = found,
            })
        });
    }

    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        if area.is_empty() || self.question.is_none() {
            return;
        }
        let width = usize::from(area.width);
        let rows = match &self.found {
            None => vec![Line::styled("searching…", DIM)],
            Some(Err(error)) => widgets::wrap(widgets::lines(&error.0, BAD), area.width),
            Some(Ok(similar)) => rows(similar, width),
        };
        let mut lines = vec![Line::styled("─".repeat(width), DIM)];
        lines.extend(rows);
        Paragraph::new(lines).render(area, buffer);
        self.caption(width.saturating_sub(2)).centered().render(area, buffer);
    }

    fn caption(&self, room: usize) -> Line<'static> {
        let unit = self.unit.as_ref().map(|unit| format!(" · {unit}")).unwrap_or_default();
        let whole = format!("nearest measured{unit}");
        let (caption, style) = match &self.found {
            Some(Ok(similar)) if similar.nearest.is_unlike => (format!("none is near{unit}"), WARN),
            _ if whole.width() <= room => (whole, PLAIN),
            _ => (format!("nearest{unit}"), PLAIN),
        };
        Span::styled(format!(" {} ", text::fit(&caption, room)), style).into()
    }
}

/// Each analogue's name, similarity and value.
fn rows(Similar { nearest, .. }: &Similar, width: usize) -> Vec<Line<'static>> {
    if nearest.analogues.is_empty() {
        return vec![Line::styled("no measured analogue", DIM)];
    }

    let truths: Vec<String> =
        nearest.analogues.iter().map(|one| text::tidy_numbers(&one.truth)).collect();
    let widest = truths.iter().map(|truth| truth.width()).max().unwrap_or(0);
    let values = widest.min(width / 3);
    let names = width.saturating_sub(values + " 0.00 ".len());
    let rows = nearest.analogues.iter().zip(&truths).map(|(one, truth)| {
        Line::from(vec![
            Span::raw(text::pad(&one.material.name, names)),
            Span::styled(format!(" {:.2} ", one.similarity), DIM),
            Span::raw(format!("{:>values$}", text::fit(truth, values))),
        ])
    });
    rows.collect()
}
