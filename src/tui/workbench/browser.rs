//! The Dataset pane: domains, their materials, and the tasks of the selected one.

use std::collections::HashMap;
use std::sync::Arc;

use crossterm::event::MouseEvent;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::entry::{Entry, Pick, entries};
use super::filter::Filter;
use super::nearest::NearestList;
use super::picture::Picture;
use super::score_text::mark_figure;
use crate::dataset::{Dataset, Question, Split, Task};
use crate::engine::{Mark, Setup};
use crate::text;
use crate::tui::action::{WorkbenchAction, moved};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED, WARN};

#[derive(Default)]
pub struct Browser {
    listed: Option<Listed>,
    entries: Vec<Entry>,
    selected: usize,
    top: usize,
    list: Rect,
    pub filter: Option<Filter>,
    pub picture: Picture,
    pub nearest: NearestList,
}

/// What the entries were made from.
struct Listed {
    dataset: Arc<Dataset>,
    split: Split,
}

impl Browser {
    /// Catches up with the dataset and the selected question.
    pub fn follow(&mut self, question: Option<&Question>, cx: &mut Cx) {
        let setup = &cx.setup;
        let dataset = &setup.workspace.dataset;
        let is_current =
            |listed: &Listed| Arc::ptr_eq(&listed.dataset, dataset) && listed.split == setup.split;
        if !self.listed.as_ref().is_some_and(is_current) {
            self.entries = entries(setup);
            self.filter = None;
            self.listed = Some(Listed { dataset: dataset.clone(), split: setup.split });
        }

        let place = question.and_then(|question| {
            let is_asked =
                |entry: &Entry| std::ptr::eq(entry.material_in(setup), &*question.material);
            self.entries.iter().position(is_asked)
        });
        self.selected = place.unwrap_or(0);

        self.picture.show(question.map(|question| question.material.clone()), cx);
        self.nearest.follow(question, cx);
    }

    /// The selected material's tasks, and the place of the selected one among them.
    fn tasks<'a>(&self, setup: &'a Setup) -> (&'a [Arc<Task>], usize) {
        let tasks =
            self.entries.get(self.selected).map_or(&[][..], |entry| &entry.domain_in(setup).tasks);
        (tasks, tasks.iter().position(|task| task.id == setup.task).unwrap_or(0))
    }

    /// One row up or down, from the last task on into the next material.
    pub fn by_rows(&self, rows: isize, setup: &Setup) -> Option<Pick> {
        let (tasks, at) = self.tasks(setup);
        if let Some(task) = at.checked_add_signed(rows).and_then(|at| tasks.get(at)) {
            return Some(Pick {
                material: setup.material.clone(),
                task: task.id.clone(),
                row: None,
            });
        }

        let entry = self.entries.get(self.selected.checked_add_signed(rows)?)?;
        let tasks = &entry.domain_in(setup).tasks;
        let task = if rows < 0 { tasks.last()? } else { tasks.first()? };
        Some(entry.pick(&task.id, setup))
    }

    pub fn by_materials(&self, count: isize, setup: &Setup) -> Option<Pick> {
        let entry = self.entries.get(moved(self.selected, count, self.entries.len()))?;
        Some(entry.pick(&setup.task, setup))
    }

    /// The first material of the next domain, or of the first domain after the last.
    pub fn next_domain(&self, setup: &Setup) -> Option<Pick> {
        let domain = self.entries.get(self.selected)?.domain;
        let later = self.entries.iter().find(|entry| entry.domain > domain);
        Some(later.or(self.entries.first())?.pick(&setup.task, setup))
    }

    /// The entry of a row, and its task if it is one of the selected material's.
    fn row<'a>(&self, row: usize, setup: &'a Setup) -> Option<(Entry, Option<&'a Arc<Task>>)> {
        let (tasks, _) = self.tasks(setup);
        match row.checked_sub(self.selected + 1) {
            Some(task) if task < tasks.len() => {
                Some((self.entries[self.selected], tasks.get(task)))
            }
            Some(_) => Some((*self.entries.get(row - tasks.len())?, None)),
            None => Some((*self.entries.get(row)?, None)),
        }
    }

    pub fn clicked(&self, mouse: MouseEvent, setup: &Setup) -> Option<Pick> {
        let (entry, task) = self.row(self.top + widgets::clicked_row(mouse, self.list)?, setup)?;
        Some(entry.pick(task.map_or(&setup.task, |task| &task.id), setup))
    }

    fn line(&self, row: usize, marks: &HashMap<String, Mark>, cx: &Cx) -> Option<Line<'static>> {
        let (entry, task) = self.row(row, &cx.setup)?;
        let domain = entry.domain_in(&cx.setup);
        let material = entry.material_in(&cx.setup);
        let id = task.map_or(&cx.setup.task, |task| &task.id);
        let (label, style) = match task {
            Some(task) if task.id == cx.setup.task => (format!(" ▸ {}", task.label()), SELECTED),
            Some(task) => (
                format!("   {}", task.label()),
                if material.value(id).is_some() { PLAIN } else { DIM },
            ),
            None if cx.marked.contains(&material.name) => (format!("● {}", material.name), ACCENT),
            None if row == self.selected => (format!("▾ {}", material.name), PLAIN.bold()),
            None => (format!("  {}", material.name), PLAIN),
        };

        let mark = marks.get(&format!("{}/{}/{id}", domain.id, material.name));
        let mark = mark.filter(|_| row != self.selected);
        let leaky = Span::styled(if mark.is_some_and(|mark| mark.leaky) { "L" } else { " " }, WARN);
        let figure = match (mark, domain.task(id)) {
            (Some(mark), Some(task)) => mark_figure(mark, task),
            _ if task.is_some() => widgets::score(None),
            _ => Span::default(),
        };
        let room = usize::from(self.list.width).saturating_sub(1 + figure.width());
        Some(Line::from(vec![Span::styled(text::pad(&label, room), style), leaky, figure]))
    }

    pub fn title(&self, setup: &Setup) -> String {
        match self.entries.get(self.selected) {
            Some(entry) if self.filter.is_none() => {
                format!("Dataset · {}", entry.domain_in(setup).id)
            }
            _ => "Dataset".to_owned(),
        }
    }

    /// Draws the inside of the pane. Zoomed, the picture takes the list's room.
    pub fn draw(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        zoomed: bool,
        marks: &HashMap<String, Mark>,
        cx: &Cx,
    ) -> Option<Position> {
        if let Some(filter) = &mut self.filter {
            self.list = Rect::ZERO;
            return filter.draw(area, buffer);
        }

        let nearest = NearestList::height(area.height);
        let picture = match area.height {
            height if zoomed => height - nearest,
            ..14 => 0,
            height => height * 2 / 5,
        };
        let heights =
            [Constraint::Fill(1), Constraint::Length(picture), Constraint::Length(nearest)];
        let [list, picture, nearest] = Layout::vertical(heights).areas(area);

        self.list = list;
        self.draw_list(buffer, marks, cx);
        self.picture.draw(picture, buffer, cx);
        self.nearest.draw(nearest, buffer);
        None
    }

    fn draw_list(&mut self, buffer: &mut Buffer, marks: &HashMap<String, Mark>, cx: &Cx) {
        if self.entries.is_empty() {
            let key = cx.keymap.label(WorkbenchAction::SwitchSplit);
            let advice = format!("No {} material. {key} shows the other split.", cx.setup.split);
            let lines = widgets::wrap([Line::styled(advice, DIM)], self.list.width);
            return Paragraph::new(lines).render(self.list, buffer);
        }

        let (tasks, at) = self.tasks(&cx.setup);
        let cursor = self.selected + 1 + at;
        let length = self.entries.len() + tasks.len();
        // The material's own row shows too, where there is room.
        self.top = self.top.min(self.selected);
        let rows = widgets::window(&mut self.top, cursor, length, self.list.height);

        let lines: Vec<Line> = rows.filter_map(|row| self.line(row, marks, cx)).collect();
        Paragraph::new(lines).render(self.list, buffer);
    }
}
