//! Finding a question by parts of its material's and its task's names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::entry::{Entry, Pick, entries, pick, resolve};
use crate::engine::Setup;
use crate::text;
use crate::tui::action::moved;
use crate::tui::dialog::ranked;
use crate::tui::input::Input;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED};

const ALSO_KNOWN_BY: [&str; 6] =
    ["formula", "molecular_formula", "ec", "uniprot_id", "mp_id", "id"];

pub struct Filter {
    text: TextBox,
    /// Every material, with the text that it is found by.
    all: Vec<(Entry, String)>,
    found: Found,
    selected: usize,
    top: usize,
}

#[derive(Default)]
struct Found {
    /// The best first.
    entries: Vec<Entry>,
    /// By domain, the task that the last words name.
    tasks: BTreeMap<usize, (String, u32)>,
    score: u32,
}

impl Filter {
    pub fn new(setup: &Setup) -> Self {
        let names = |entry: Entry| {
            let (_, material) = resolve(entry, setup);
            let others = ALSO_KNOWN_BY.iter().filter_map(|column| material.value(column));
            (entry, others.fold(material.name.clone(), |names, other| names + " " + other))
        };
        let all = entries(setup).into_iter().map(names).collect();
        let mut filter =
            Self { text: TextBox::default(), all, found: Found::default(), selected: 0, top: 0 };
        filter.search(setup);
        filter
    }

    /// Tries each division of the words into a material and a task.
    fn search(&mut self, setup: &Setup) {
        let text = self.text.text();
        let words: Vec<&str> = text.split_whitespace().collect();
        let divisions = (0..=words.len())
            .map(|at| self.matching(&words[..at].join(" "), &words[at..].join(" "), setup));
        self.found = divisions
            .filter(|found| !found.entries.is_empty())
            .max_by_key(|found| found.score)
            .unwrap_or_default();
        self.selected = 0;
    }

    fn matching(&self, material: &str, task: &str, setup: &Setup) -> Found {
        let best_task = |(at, domain): (usize, &crate::dataset::Domain)| {
            let found = ranked(
                task,
                domain.tasks.iter().map(|task| format!("{} {}", task.label(), task.name)),
            );
            let (index, score) = found
                .into_iter()
                .min_by_key(|(index, score)| (Reverse(*score), domain.tasks[*index].id.len()))?;
            Some((
                at,
                (
                    if task.is_empty() { &setup.task } else { &domain.tasks[index].id }.clone(),
                    score,
                ),
            ))
        };
        let tasks: BTreeMap<_, _> =
            setup.workspace.dataset.domains.iter().enumerate().filter_map(best_task).collect();
        let possible: Vec<_> =
            self.all.iter().filter(|((domain, _), _)| tasks.contains_key(domain)).collect();
        let rank = |(index, score): (usize, u32)| {
            let entry = possible[index].0;
            let name = &resolve(entry, setup).1.name;
            // Without a material's name, the selected one stays.
            let tie =
                if material.is_empty() { usize::from(*name != setup.material) } else { name.len() };
            (!name.eq_ignore_ascii_case(material), Reverse(score + tasks[&entry.0].1), tie, entry)
        };
        let mut found: Vec<_> = ranked(material, possible.iter().map(|(_, names)| names))
            .into_iter()
            .map(rank)
            .collect();
        found.sort_unstable();
        let score = found
            .first()
            .map_or(0, |(inexact, Reverse(score), ..)| score + 100 * u32::from(!inexact));
        Found { entries: found.into_iter().map(|(.., entry)| entry).collect(), tasks, score }
    }

    fn pick(&self, at: usize, setup: &Setup) -> Option<Pick> {
        let entry = *self.found.entries.get(at)?;
        Some(pick(entry, &self.found.tasks.get(&entry.0)?.0, setup))
    }

    /// Gives the question that Enter chose.
    pub fn input(&mut self, input: Input, setup: &Setup) -> Option<Pick> {
        match if let Input::Key(key) = &input { key.code } else { KeyCode::Null } {
            KeyCode::Enter => return self.pick(self.selected, setup),
            KeyCode::Up => self.selected = self.selected.saturating_sub(1),
            KeyCode::Down => self.selected = moved(self.selected, 1, self.found.entries.len()),
            _ if self.text.input(input) => self.search(setup),
            _ => {}
        }
        None
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, setup: &Setup) -> Option<Position> {
        let [query, list] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let width = usize::from(list.width);
        let mut lines = Vec::new();
        for at in widgets::window(
            &mut self.top,
            self.selected,
            self.found.entries.len(),
            list.height.saturating_sub(1),
        ) {
            let Some(Pick { material, task }) = self.pick(at, setup) else { continue };
            let (pointer, style) =
                if at == self.selected { ('▸', SELECTED) } else { (' ', PLAIN) };
            lines.push(Line::styled(text::pad(&format!("{pointer} {material}"), width), style));
            lines.extend(
                (at == self.selected)
                    .then(|| Line::styled(text::fit(&format!("    {task}"), width), ACCENT)),
            );
        }
        lines.extend(lines.is_empty().then(|| Line::styled("nothing matches", DIM)));
        Paragraph::new(lines).render(list, buffer);
        self.text.draw_after(Span::styled("/ ", ACCENT), query, buffer)
    }
}
