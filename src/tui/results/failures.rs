//! The Weak spots page: a series' weak spots over its worst answers, with one cursor for both.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use crate::report::{Miss, NO_SPOT, Series, Spot, WORST_LISTED};
use crate::tui::widgets::{DIM, Table};

pub struct Failures {
    spots: Vec<Spot>,
    misses: Vec<Miss>,
}

impl Failures {
    pub fn of(series: &Series) -> Self {
        Self { spots: series.weak_spots(&[]), misses: series.worst(WORST_LISTED) }
    }

    pub fn rows(&self) -> usize {
        self.spots.len() + self.misses.len()
    }

    /// The id of the answer behind a row.
    pub fn answer(&self, row: usize) -> Option<i64> {
        match row.checked_sub(self.spots.len()) {
            Some(miss) => Some(self.misses.get(miss)?.answer_id),
            None => self.spots[row].answer_id,
        }
    }

    pub fn draw(&self, row: usize, area: Rect, buffer: &mut Buffer) {
        let height = (self.spots.len() + 1).min(usize::from(area.height / 2)) as u16;
        let heights = [Constraint::Length(height), Constraint::Fill(1)];
        let [above, below] = Layout::vertical(heights).spacing(1).areas(area);
        let table = |heading, length, selected: Option<usize>| Table {
            heading,
            length,
            selected: selected.unwrap_or(Table::NO_ROW),
            top: 0,
        };

        if self.spots.is_empty() {
            Line::styled(NO_SPOT, DIM).render(above, buffer);
        } else {
            let selected = Some(row).filter(|row| *row < self.spots.len());
            let spots = table(&Spot::HEADING, self.spots.len(), selected);
            spots.draw(|at| self.spots[at].cells(), above, buffer);
        }
        if !self.misses.is_empty() {
            let selected = row.checked_sub(self.spots.len());
            let misses = table(&Miss::HEADING, self.misses.len(), selected);
            misses.draw(|at| self.misses[at].cells(), below, buffer);
        }
    }
}
