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
    has_several_tasks: bool,
}

impl Failures {
    pub fn of(series: &Series) -> Self {
        let tasks = || series.answers.iter().map(|answer| &answer.trial.task);
        let first = tasks().next();
        Self {
            spots: series.weak_spots(&[]),
            misses: series.worst(WORST_LISTED),
            has_several_tasks: tasks().any(|task| Some(task) != first),
        }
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

        if self.spots.is_empty() {
            Line::styled(NO_SPOT, DIM).render(above, buffer);
        } else {
            let selected = Some(row).filter(|row| *row < self.spots.len());
            let heading = self.useful(&Spot::HEADING, Spot::HEADING.to_vec());
            let cells = |at: usize| self.useful(&Spot::HEADING, self.spots[at].cells());
            table(&heading, self.spots.len(), selected).draw(cells, above, buffer);
        }
        if self.misses.is_empty() {
            Line::styled("No answer is wrong.", DIM).render(below, buffer);
        } else {
            let selected = row.checked_sub(self.spots.len());
            let heading = self.useful(&Miss::HEADING, Miss::HEADING.to_vec());
            let cells = |at: usize| self.useful(&Miss::HEADING, self.misses[at].cells());
            table(&heading, self.misses.len(), selected).draw(cells, below, buffer);
        }
    }

    /// A row without its task, where there is only one.
    fn useful<T>(&self, heading: &[&str], row: Vec<T>) -> Vec<T> {
        let is_useful = |(_, name): &(T, &&str)| self.has_several_tasks || **name != "task";
        row.into_iter().zip(heading).filter(is_useful).map(|(cell, _)| cell).collect()
    }
}

fn table<'a>(heading: &'a [&'a str], length: usize, selected: Option<usize>) -> Table<'a> {
    Table { heading, length, selected: selected.unwrap_or(Table::NO_ROW), top: 0 }
}
