//! The History view: the revisions of the selected prompt, each with its score and its diff.

mod rows;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::action::{
    Action, AppAction, HISTORY, Hint, HistoryAction, Move, WorkbenchAction, hint, moved,
};
use super::context::{Cx, to_cx};
use super::dialog::Form;
use super::inbox::Inbox;
use super::input::Input;
use super::request::{Request, ViewId};
use super::view::View;
use super::widgets::{self, DIM, PLAIN, Viewport};
use crate::engine::{Engine, PromptChoice, Revision, Setup};
use rows::{Entry, Row};

/// On a narrower screen, dates would push the verdicts out of sight.
const ROOM_FOR_DATES: u16 = 110;

#[derive(Default)]
pub struct History {
    /// Newest first.
    entries: Vec<Entry>,
    rows: Vec<Row>,
    /// The revision that is in the editor.
    current: Option<u32>,
    selected: usize,
    list: Viewport,
    whole: bool,
    reading: bool,
    text_top: usize,
    is_loading: bool,
    inbox: Inbox<Self>,
}

impl History {
    pub fn act(&mut self, action: HistoryAction, cx: &mut Cx) {
        match action {
            HistoryAction::Restore => self.restore(cx),
            HistoryAction::WholeText => self.whole ^= true,
            HistoryAction::Star => self.star(cx),
            HistoryAction::Name => self.name(cx),
        }
    }

    /// The selected prompt's revisions, with the cursor on the one in the editor.
    fn load(engine: &Engine, setup: &Setup) -> Result<Self> {
        let standing = engine.standing(setup)?;
        let entry = |revision: &Revision| Entry {
            revision: revision.clone(),
            overall: standing.overall(revision.number),
        };
        let entries: Vec<Entry> = standing.revisions.iter().rev().map(entry).collect();

        let dataset = &setup.workspace.dataset;
        let draft = engine.prompt(&setup.prompt_id(), dataset, &PromptChoice::Session)?;
        let in_editor = entries.iter().position(|entry| entry.revision.text == draft);
        let current = in_editor.map(|at| entries[at].revision.number);

        let rows = rows::folded(&entries, current);
        let selected = rows.iter().position(|row| Some(row) == in_editor.map(Row::One).as_ref());
        Ok(Self { entries, rows, current, selected: selected.unwrap_or(0), ..Self::default() })
    }

    /// `None` also on a row of several candidates.
    fn revision(&self) -> Option<&Revision> {
        match self.rows.get(self.selected)? {
            Row::One(at) => Some(&self.entries[*at].revision),
            Row::Candidates(_) => None,
        }
    }

    /// On a row of several candidates, it gives each a row.
    fn restore(&mut self, cx: &mut Cx) {
        if let Some(revision) = self.revision() {
            cx.say(format!("Restored r{}.", revision.number));
            cx.request(Request::Show(ViewId::Workbench));
            cx.request(Request::ReplacePrompt(revision.text.clone()));
        } else if let Some(row) = self.rows.get(self.selected) {
            let unfolded: Vec<Row> = row.entries().iter().copied().map(Row::One).collect();
            self.rows.splice(self.selected..=self.selected, unfolded);
        }
    }

    fn star(&self, cx: &mut Cx) {
        let Some(&Revision { number, starred, .. }) = self.revision() else { return };
        let id = cx.setup.prompt_id();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let revision = engine.star_revision(&id, number, !starred)?;
            Ok(inbox.update(move |history, _| history.replace(revision)))
        });
    }

    fn name(&self, cx: &mut Cx) {
        let Some(revision) = self.revision() else { return };
        let number = revision.number;
        let id = cx.setup.prompt_id();
        let inbox = self.inbox.clone();

        let submit = move |name: String| {
            let id = id.clone();
            let inbox = inbox.clone();
            Ok(to_cx(move |cx| {
                cx.query_first(move |engine| {
                    let revision = engine.name_revision(&id, number, &name)?;
                    Ok(inbox.update(move |history, _| history.replace(revision)))
                });
            }))
        };
        let title = format!("Name r{number}");
        cx.open(Form::single(&title, "Name", &revision.name, "such as halogen rule", submit));
    }

    fn replace(&mut self, revision: Revision) {
        let mut entries = self.entries.iter_mut();
        if let Some(entry) = entries.find(|entry| entry.revision.number == revision.number) {
            entry.revision = revision;
        }
    }

    fn step(&mut self, rows: isize) {
        if self.reading {
            self.text_top = self.text_top.saturating_add_signed(rows);
        } else {
            self.selected = moved(self.selected, rows, self.rows.len());
            self.text_top = 0;
        }
    }

    /// The title and the lines of the lower pane.
    fn text(&self, row: &Row) -> (String, Vec<Line<'static>>) {
        let Some(revision) = self.revision() else {
            let revisions = row.entries().iter().map(|&at| &self.entries[at].revision);
            let lines = revisions
                .flat_map(|one| widgets::lines(&format!("r{}  {}", one.number, one.note), PLAIN));
            return ("Candidates".to_owned(), lines.collect());
        };

        let mut known = self.entries.iter().map(|entry| &entry.revision);
        let parent = known.find(|known| Some(known.number) == revision.parent);
        let (mut title, lines) = match parent.filter(|_| !self.whole) {
            Some(parent) => (
                format!("r{} → {}", parent.number, revision.label()),
                widgets::diff(&parent.text, &revision.text),
            ),
            None => (revision.label(), widgets::lines(&revision.text, PLAIN)),
        };
        if !revision.note.is_empty() {
            title += &format!(" · {}", revision.note);
        }
        (title, lines)
    }
}

impl View for History {
    fn tab(&self) -> AppAction {
        AppAction::ShowHistory
    }

    fn scopes(&self) -> [&'static str; 2] {
        [HISTORY; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        if self.rows.is_empty() {
            return vec![hint(AppAction::ShowWorkbench), hint(AppAction::Variants)];
        }
        if self.revision().is_none() {
            return vec![Hint { label: "unfold", ..hint(HistoryAction::Restore) }];
        }
        vec![
            hint(HistoryAction::Restore),
            hint(AppAction::Variants),
            hint(HistoryAction::Star),
            hint(HistoryAction::Name),
            hint(HistoryAction::WholeText),
        ]
    }

    fn is_ready_for(&self, action: Action, _: &Cx) -> bool {
        !self.is_loading || matches!(action, Action::App(_))
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, _: &mut Cx) {
        if let Some(rows) = movement.rows() {
            self.step(rows);
        }
    }

    fn switch_pane(&mut self, _: isize, _: &mut Cx) {
        self.reading ^= true;
    }

    fn input(&mut self, input: Input, _: &mut Cx) {
        let Input::Mouse(mouse) = input else { return };
        self.reading = mouse.row >= self.list.area.bottom();
        match self.reading {
            true => self.step(widgets::wheel(mouse).unwrap_or(0)),
            false => {
                self.selected = self.list.selection_after(mouse, self.selected, self.rows.len())
            }
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        // With a new inbox, no earlier read arrives.
        *self = Self { is_loading: true, ..Self::default() };

        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.read(move |engine| {
            let loaded = Self::load(engine, &setup);
            inbox.update(|history, cx| {
                history.is_loading = false;
                match loaded {
                    Ok(loaded) => *history = loaded,
                    Err(error) => cx.complain(error),
                }
            })
        });
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let height = (self.rows.len() as u16).clamp(1, area.height / 3) + 2;
        let [above, below] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let Setup { task, split, .. } = &cx.setup;
        let title = format!("{HISTORY} · {task} · scores on {split} under today's conditions");
        self.list.area = widgets::framed(&title, !self.reading, above, buffer);
        let Some(row) = self.rows.get(self.selected) else {
            let run = cx.keymap.label(WorkbenchAction::Run);
            let hint = match self.is_loading {
                true => "Reading…".to_owned(),
                false => {
                    format!("No revision yet. Every run ({run}) of a changed prompt makes one.")
                }
            };
            Line::styled(hint, DIM).render(self.list.area, buffer);
            return None;
        };

        let (title, lines) = self.text(row);
        let inner = widgets::framed(&title, self.reading, below, buffer);
        widgets::scrolled(&widgets::wrap(lines, inner.width), &mut self.text_top, inner, buffer);

        let table = widgets::Table {
            heading: &[],
            length: self.rows.len(),
            selected: self.selected,
            top: self.list.top,
        };
        let with_date = area.width >= ROOM_FOR_DATES;
        let cells = |at| rows::cells(&self.rows[at], &self.entries, self.current, with_date);
        self.list = table.draw(cells, self.list.area, buffer);
        None
    }
}
