//! A Markdown table in aligned columns, or as a list where they would be too narrow.

use pulldown_cmark::Alignment;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::tui::widgets::{self, DIM};

const GAP: usize = 2;
/// A cell of at most this width, such as a number with its unit, is never wrapped.
const SHORT: usize = 14;

#[derive(Clone)]
pub struct Table {
    pub alignments: Vec<Alignment>,
    /// The heading first. Each row has a cell for each alignment.
    pub cells: Vec<Vec<Line<'static>>>,
}

impl Table {
    pub fn rows(&self, width: u16) -> Vec<Line<'static>> {
        let Some(widths) = self.widths(width.into()) else { return self.as_list(width) };

        let mut rows = Vec::new();
        for (at, cells) in self.cells.iter().enumerate() {
            rows.extend(self.aligned(cells, &widths));
            if at == 0 {
                let rules: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
                rows.push(Line::styled(rules.join(&" ".repeat(GAP)), DIM));
            }
        }
        rows
    }

    /// Narrows the widest columns until all fit. `None` if that would break a word.
    fn widths(&self, room: usize) -> Option<Vec<usize>> {
        let widest = |measure: fn(&Line) -> usize| -> Vec<usize> {
            let of_column = |at| self.cells.iter().filter_map(|row| row.get(at)).map(measure).max();
            (0..self.alignments.len()).map(|at| of_column(at).unwrap_or(0)).collect()
        };
        let mut widths = widest(|cell| cell.width());
        let least = widest(narrowest);

        let room = room.checked_sub(GAP * widths.len().saturating_sub(1))?;
        for _ in room..widths.iter().sum() {
            let shrinkable = (0..widths.len()).filter(|at| widths[*at] > least[*at]);
            let column = shrinkable.max_by_key(|at| widths[*at])?;
            widths[column] -= 1;
        }
        Some(widths)
    }

    /// One row of the table, as high as its tallest cell.
    fn aligned(&self, cells: &[Line<'static>], widths: &[usize]) -> Vec<Line<'static>> {
        let wrapped = |(cell, width): (&Line, &usize)| widgets::hanging(cell, *width as u16, 0);
        let columns: Vec<_> = cells.iter().zip(widths).map(wrapped).collect();
        let height = columns.iter().map(Vec::len).max().unwrap_or(0);

        let mut rows = vec![Line::default(); height];
        let mut left = 0;
        for ((column, width), alignment) in columns.into_iter().zip(widths).zip(&self.alignments) {
            for (row, part) in rows.iter_mut().zip(column) {
                let spare = width.saturating_sub(part.width());
                let start = match alignment {
                    Alignment::Right => left + spare,
                    Alignment::Center => left + spare / 2,
                    Alignment::Left | Alignment::None => left,
                };
                row.push_span(" ".repeat(start.saturating_sub(row.width())));
                row.extend(part.spans);
            }
            left += width + GAP;
        }
        rows
    }

    /// Each row as an item, with each cell after its column's heading.
    fn as_list(&self, width: u16) -> Vec<Line<'static>> {
        let Some((heading, body)) = self.cells.split_first() else { return Vec::new() };
        if body.is_empty() {
            return widgets::wrap(heading.iter().cloned(), width);
        }

        let mut lines = Vec::new();
        for row in body {
            for (at, (name, cell)) in heading.iter().zip(row).enumerate() {
                let mut line = Line::from(if at == 0 { "• " } else { "  " });
                if name.width() > 0 {
                    line.push_span(Span::styled(format!("{name}: "), DIM));
                }
                line.extend(cell.spans.iter().cloned());
                lines.push(line);
            }
        }
        widgets::wrap(lines, width)
    }
}

fn narrowest(cell: &Line) -> usize {
    let longest_word = cell.to_string().split(' ').map(UnicodeWidthStr::width).max();
    cell.width().min(SHORT).max(longest_word.unwrap_or(0))
}
