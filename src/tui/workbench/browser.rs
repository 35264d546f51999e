//! The Dataset pane: domains, their materials, and the tasks of the selected one.

use std::collections::HashMap;
use std::sync::Arc;

use crossterm::event::MouseEvent;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::entry::{Entry, Pick, entries, pick, resolve};
use super::filter::Filter;
use super::nearest::NearestList;
use super::overall::mark_figure;
use super::portrait::Portrait;
use crate::dataset::{Dataset, Question, Split, Task};
use crate::engine::{Mark, Setup};
use crate::text;
use crate::tui::action::{WorkbenchAction, moved};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED, WARN};

pub type Step = fn(&Browser, isize, &Setup) -> Option<Pick>;

#[derive(Default)]
pub struct Browser {
    /// What `entries` was made from.
    listed: Option<(Arc<Dataset>, Split)>,
    entries: Vec<Entry>,
    selected: usize,
    top: usize,
    list: Rect,
    pub filter: Option<Filter>,
    pub portrait: Portrait,
    pub nearest: NearestList,
}

impl Browser {
    /// Catches up with the dataset and the selected question.
    pub fn follow(&mut self, question: Option<&Question>, cx: &mut Cx) {
        let setup = &cx.setup;
        if !self.listed.as_ref().is_some_and(|(dataset, split)| {
            Arc::ptr_eq(dataset, &setup.workspace.dataset) && *split == setup.split
        }) {
            self.entries = entries(setup);
            self.filter = None;
            self.listed = Some((setup.workspace.dataset.clone(), setup.split));
        }
        let is_asked = |entry: &Entry| {
            question
                .is_some_and(|question| std::ptr::eq(resolve(*entry, setup).1, &*question.material))
        };
        self.selected = self.entries.iter().position(is_asked).unwrap_or(0);
        self.portrait.show(question.map(|question| question.material.clone()), cx);
        self.nearest.follow(question, cx);
    }

    /// The selected material's tasks, and the place of the selected one among them.
    fn tasks<'a>(&self, setup: &'a Setup) -> (&'a [Arc<Task>], usize) {
        let tasks = self
            .entries
            .get(self.selected)
            .map_or(&[][..], |entry| &resolve(*entry, setup).0.tasks);
        (tasks, tasks.iter().position(|task| task.id == setup.task).unwrap_or(0))
    }

    /// One row up or down, from the last task on into the next material.
    pub fn by_rows(&self, rows: isize, setup: &Setup) -> Option<Pick> {
        let (tasks, at) = self.tasks(setup);
        if let Some(task) = at.checked_add_signed(rows).and_then(|at| tasks.get(at)) {
            return Some(Pick { material: setup.material.clone(), task: task.id.clone() });
        }
        let entry = *self.entries.get(self.selected.checked_add_signed(rows)?)?;
        let tasks = &resolve(entry, setup).0.tasks;
        Some(pick(entry, &if rows < 0 { tasks.last() } else { tasks.first() }?.id, setup))
    }

    pub fn by_materials(&self, count: isize, setup: &Setup) -> Option<Pick> {
        Some(pick(
            *self.entries.get(moved(self.selected, count, self.entries.len()))?,
            &setup.task,
            setup,
        ))
    }

    pub fn by_domains(&self, _: isize, setup: &Setup) -> Option<Pick> {
        let (domain, _) = self.entries.get(self.selected)?;
        let next =
            self.entries.iter().find(|(other, _)| other > domain).or(self.entries.first())?;
        Some(pick(*next, &setup.task, setup))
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
        Some(pick(entry, task.map_or(&setup.task, |task| &task.id), setup))
    }

    fn line(&self, row: usize, scores: &HashMap<String, Mark>, cx: &Cx) -> Option<Line<'static>> {
        let (entry, task) = self.row(row, &cx.setup)?;
        let (domain, material) = resolve(entry, &cx.setup);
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

        let mark = scores.get(&format!("{}/{}/{id}", domain.id, material.name));
        let mark = mark.filter(|_| row != self.selected);
        let leaky = Span::styled(if mark.is_some_and(|mark| mark.leaky) { "L" } else { " " }, WARN);
        let figure = match mark {
            Some(mark) => mark_figure(mark),
            None if task.is_some() => widgets::score(None),
            None => Span::default(),
        };
        let room = usize::from(self.list.width).saturating_sub(1 + figure.width());
        Some(Line::from(vec![Span::styled(text::pad(&label, room), style), leaky, figure]))
    }

    pub fn draw(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        (focused, zoomed): (bool, bool),
        scores: &HashMap<String, Mark>,
        cx: &Cx,
    ) -> Option<Position> {
        let domain = self.entries.get(self.selected).map(|entry| &resolve(*entry, &cx.setup).0.id);
        let title = domain
            .filter(|_| self.filter.is_none())
            .map_or("Dataset".to_owned(), |domain| format!("Dataset · {domain}"));
        let inner = widgets::framed(widgets::pane(&title, focused), area, buffer);
        self.list = Rect::ZERO;
        if let Some(filter) = &mut self.filter {
            return filter.draw(inner, buffer);
        }
        let nearest = NearestList::height(inner.height);
        let picture = if zoomed {
            inner.height - nearest
        } else if inner.height < 14 {
            0
        } else {
            inner.height * 2 / 5
        };
        let heights =
            [Constraint::Fill(1), Constraint::Length(picture), Constraint::Length(nearest)];
        let [list, picture, nearest] = Layout::vertical(heights).areas(inner);
        self.nearest.draw(nearest, buffer);
        self.portrait.draw(picture, buffer, cx);
        self.list = list;
        let (tasks, at) = self.tasks(&cx.setup);
        // The material's own row shows too, where there is room.
        self.top = self.top.min(self.selected);
        let rows = widgets::window(
            &mut self.top,
            self.selected + 1 + at,
            self.entries.len() + tasks.len(),
            list.height,
        );
        let mut lines: Vec<Line> = rows.filter_map(|row| self.line(row, scores, cx)).collect();
        if self.entries.is_empty() {
            let key = cx.keymap.label(WorkbenchAction::SwitchSplit);
            let advice = format!("No {} material. {key} shows the other split.", cx.setup.split);
            lines = widgets::wrap([Line::styled(advice, DIM)], list.width);
        }
        Paragraph::new(lines).render(list, buffer);
        None
    }
}
