//! Lists and tables with one selected row: scrolling, drawing and the mouse.

use std::ops::Range;

use crossterm::event::{MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::style::{DIM, PLAIN, SELECTED};
use crate::text;
use crate::tui::action::moved;

/// The cells between a table's columns, and those that its pointer takes.
const GAP: usize = 2;
/// No column of a table is narrowed to less than this.
const NARROWEST_TEXT: usize = 18;

/// The rows of a list to draw so that the selected one shows, moving `top` as little as can be.
pub fn window(top: &mut usize, selected: usize, length: usize, height: u16) -> Range<usize> {
    let height = usize::from(height);
    let margin = usize::from(height > 4);
    let lowest = (selected + 1 + margin).saturating_sub(height);
    *top =
        (*top).min(selected.saturating_sub(margin)).max(lowest).min(length.saturating_sub(height));
    *top..length.min(*top + height)
}

/// Rows of cells in aligned columns, of which one is selected.
pub struct Table<'a> {
    pub heading: &'a [&'a str],
    pub length: usize,
    pub selected: usize,
    pub top: usize,
}

impl Table<'_> {
    /// For `selected`, while the cursor is elsewhere.
    pub const NO_ROW: usize = usize::MAX;

    /// Calls `cells` only for the rows that show.
    pub fn draw(
        mut self,
        cells: impl Fn(usize) -> Vec<String>,
        area: Rect,
        buffer: &mut Buffer,
    ) -> Viewport {
        let head = u16::from(!self.heading.is_empty()).min(area.height);
        let body = Rect { y: area.y + head, height: area.height - head, ..area };
        let followed = if self.selected == Self::NO_ROW { 0 } else { self.selected };
        let shown = window(&mut self.top, followed, self.length, body.height);
        let rows: Vec<Vec<String>> = shown.clone().map(cells).collect();
        let widths = self.widths(&rows, usize::from(area.width).saturating_sub(GAP));

        let line = |pointer: char, cells: &[&str], style: Style| {
            let padded: Vec<_> =
                cells.iter().zip(&widths).map(|(cell, width)| text::pad(cell, *width)).collect();
            let text = format!("{pointer} {}", padded.join(&" ".repeat(GAP)));
            Line::styled(text::pad(text.trim_end(), area.width.into()), style)
        };

        let mut lines = Vec::new();
        if head > 0 {
            lines.push(line(' ', self.heading, DIM));
        }
        for (at, row) in shown.zip(&rows) {
            let row: Vec<&str> = row.iter().map(String::as_str).collect();
            let is_selected = at == self.selected;
            lines.push(if is_selected {
                line('▸', &row, SELECTED)
            } else {
                line(' ', &row, PLAIN)
            });
        }
        Paragraph::new(lines).render(area, buffer);
        Viewport { top: self.top, area: body }
    }

    /// Where room is short the widest column is narrowed, but never into its heading or a figure.
    fn widths(&self, rows: &[Vec<String>], room: usize) -> Vec<usize> {
        let heading = |at: usize| self.heading.get(at).map(|name| name.width());
        let widest = |at: usize| {
            let cells = rows.iter().filter_map(|row| row.get(at));
            cells.map(|cell| text::safe(cell).width()).chain(heading(at)).max()
        };
        let mut widths: Vec<usize> = (0..).map_while(widest).collect();

        let least = |at: usize| heading(at).unwrap_or(0).max(NARROWEST_TEXT.min(room * 2 / 3));
        let wanted = widths.iter().sum::<usize>() + GAP * widths.len().saturating_sub(1);
        for _ in room..wanted {
            let shrinkable = (0..widths.len()).filter(|at| widths[*at] > least(*at));
            let Some(column) = shrinkable.max_by_key(|at| widths[*at]) else { break };
            widths[column] -= 1;
        }
        widths
    }
}

/// How a list was last drawn.
#[derive(Clone, Copy, Default)]
pub struct Viewport {
    /// The first row that shows.
    pub top: usize,
    pub area: Rect,
}

impl Viewport {
    /// The row that is selected after a click or a turn of the wheel.
    pub fn selection_after(self, mouse: MouseEvent, selected: usize, length: usize) -> usize {
        let row = clicked_row(mouse, self.area).map_or(selected, |row| self.top + row);
        moved(row, wheel(mouse).unwrap_or(0), length)
    }
}

/// How many rows the wheel turned by.
pub fn wheel(mouse: MouseEvent) -> Option<isize> {
    match mouse.kind {
        MouseEventKind::ScrollUp => Some(-1),
        MouseEventKind::ScrollDown => Some(1),
        _ => None,
    }
}

/// Which row of the area was clicked.
pub fn clicked_row(mouse: MouseEvent, area: Rect) -> Option<usize> {
    let inside = area.contains((mouse.column, mouse.row).into());
    (inside && matches!(mouse.kind, MouseEventKind::Down(_)))
        .then(|| usize::from(mouse.row - area.y))
}
