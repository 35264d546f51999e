//! Drawing the four panes.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, Widget};

use super::grading::{self, Detail};
use super::layout;
use super::state::{PANES, Pane, Workbench};
use crate::tui::context::Cx;
use crate::tui::widgets;

impl Workbench {
    /// Gives the place of the text cursor, if it shows.
    pub(super) fn draw_panes(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        cx: &Cx,
    ) -> Option<Position> {
        let grading = self.arrange(area, cx);

        let mut cursor = None;
        for (pane, area) in PANES.into_iter().zip(self.areas).filter(|(_, area)| !area.is_empty()) {
            match pane {
                Pane::Dataset => cursor = self.draw_dataset(area, buffer, cx),
                Pane::Prompt => cursor = self.draw_prompt(area, buffer).or(cursor),
                Pane::Stream => self.draw_stream(area, buffer, cx),
                Pane::Grading => self.draw_grading(&grading, area, buffer),
            }
        }
        cursor
    }

    /// Places the panes, and gives as much of Grading's text as suits its place.
    fn arrange(&mut self, area: Rect, cx: &Cx) -> Vec<Line<'static>> {
        let mut lines = Vec::new();
        for detail in [Detail::Full, Detail::Brief] {
            lines = grading::lines(self, detail, cx);
            let rows = |width| widgets::wrap(lines.iter().cloned(), width).len();
            self.areas = layout::panes(area, self.focus, self.zoomed, rows);

            let inner = widgets::inside(self.areas[Pane::Grading as usize]);
            if self.focus == Pane::Grading || rows(inner.width) <= inner.height.into() {
                break;
            }
        }
        lines
    }

    fn draw_dataset(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let inner = widgets::framed(
            &self.browser.title(&cx.setup),
            self.focus == Pane::Dataset,
            area,
            buffer,
        );
        self.browser.draw(inner, buffer, self.zoomed, &self.scores.tuning.marks, cx)
    }

    fn draw_prompt(&mut self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let label = self.scores.label(&self.editor);
        let measured = self.scores.measured(&self.editor);
        let cursor = self.editor.draw(area, buffer, self.focus == Pane::Prompt, label, measured);

        if let Some(measuring) = &self.measuring {
            let edge = area.inner(Margin::new(1, 0));
            widgets::footnote(Block::new(), &measuring.doing).render(edge, buffer);
        }
        cursor
    }

    fn draw_stream(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) {
        let focused = self.focus == Pane::Stream;
        let question = self.question.clone();
        self.stream_mut().draw(area, buffer, focused, question.as_ref(), cx);
    }

    fn draw_grading(&mut self, lines: &[Line<'static>], area: Rect, buffer: &mut Buffer) {
        let inner = widgets::inside(area);
        let rows = widgets::wrap(lines.iter().cloned(), inner.width);
        widgets::scrolled(&rows, &mut self.grading_top, inner, buffer);

        let below = rows.len().saturating_sub(self.grading_top + usize::from(inner.height));
        let remark = if below > 0 { format!("↓ {below} more") } else { String::new() };
        let frame = widgets::pane(&grading::title(self), self.focus == Pane::Grading);
        widgets::footnote(frame, &remark).render(area, buffer);
    }
}
