//! The History view: the revisions of the selected prompt, each with its score and its diff.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::action::{AppAction, HISTORY, Hint, HistoryAction, Move, WorkbenchAction, hint, moved};
use super::context::Cx;
use super::inbox::Inbox;
use super::input::Input;
use super::request::{Request, ViewId};
use super::view::View;
use super::widgets::{self, DIM, PLAIN};
use crate::engine::Revision;
use crate::engine::{Against, Overall, PromptChoice, Setup};
use crate::report::Headline;
use crate::text;

#[derive(Default)]
pub struct History {
    /// Newest first.
    rows: Vec<(Revision, Overall)>,
    /// The revision that is in the editor.
    current: Option<u32>,
    selected: usize,
    list: (usize, Rect),
    whole: bool,
    reading: bool,
    text_top: usize,
    inbox: Inbox<Self>,
}

impl History {
    pub fn act(&mut self, action: HistoryAction, cx: &mut Cx) {
        match action {
            HistoryAction::Restore => self.restore(cx),
            HistoryAction::WholeText => self.whole ^= true,
        }
    }

    fn restore(&self, cx: &mut Cx) {
        let Some((revision, _)) = self.rows.get(self.selected) else { return };
        cx.say(format!("Restored r{}.", revision.number));
        cx.request(Request::Show(ViewId::Workbench));
        cx.request(Request::ReplacePrompt(revision.text.clone()));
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
    fn text(&self, revision: &Revision) -> (String, Vec<Line<'static>>) {
        let parent = self
            .rows
            .iter()
            .map(|(known, _)| known)
            .find(|known| Some(known.number) == revision.parent);
        match parent.filter(|_| !self.whole) {
            Some(parent) => (
                format!("r{} → r{}", parent.number, revision.number),
                widgets::diff(&parent.text, &revision.text),
            ),
            None => (format!("r{}", revision.number), widgets::lines(&revision.text, PLAIN)),
        }
    }
}

fn cells((revision, overall): &(Revision, Overall), current: Option<u32>) -> Vec<String> {
    let against = overall.against.as_ref().map(|against| match against {
        Against::Paired { revision, comparison } => {
            format!(
                "{} vs r{revision}, {}",
                text::signed(comparison.difference),
                comparison.verdict
            )
        }
        Against::Unpaired { revision, mismatch } => {
            format!("no verdict vs r{revision}: {mismatch}")
        }
    });
    vec![
        format!(
            "r{}{}",
            revision.number,
            if current == Some(revision.number) { " now" } else { "" }
        ),
        text::moment(revision.made()),
        score(overall),
        against.or(overall.mismatch.as_ref().map(ToString::to_string)).unwrap_or_default(),
        revision.note.clone(),
    ]
}

fn score(overall: &Overall) -> String {
    let mut score = match Headline::of(&overall.metrics) {
        Some(headline) => format!("{} on {}", headline.text(), overall.materials),
        None => "no score here".to_owned(),
    };
    if overall.metrics.errors > 0 {
        score += &format!(", {}", text::count(overall.metrics.errors, "error"));
    }
    if overall.metrics.charged > 0 {
        score += &format!(", {} unanswered", overall.metrics.charged);
    }
    if overall.leaky > 0 {
        score += " leaky";
    }
    score
}

impl View for History {
    fn tab(&self) -> AppAction {
        AppAction::ShowHistory
    }

    fn scopes(&self) -> [&'static str; 2] {
        [HISTORY; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        vec![
            hint(HistoryAction::Restore),
            hint(HistoryAction::WholeText),
            hint(AppAction::NextPane),
            hint(AppAction::ShowWorkbench),
        ]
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
        self.reading = mouse.row >= self.list.1.bottom();
        match self.reading {
            true => self.step(widgets::wheel(mouse).unwrap_or(0)),
            false => {
                self.selected = widgets::pointed(mouse, self.list, self.selected, self.rows.len())
            }
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |engine| {
            let standing = engine.standing(&setup)?;
            let rows = standing
                .revisions
                .iter()
                .rev()
                .map(|revision| (revision.clone(), standing.overall(revision.number)));
            let rows: Vec<_> = rows.collect();
            let draft = engine.prompt(
                &setup.prompt_id(),
                &setup.workspace.dataset,
                &PromptChoice::Session,
            )?;
            let selected = rows.iter().position(|(revision, _)| revision.text == draft);
            let current = selected.map(|at| rows[at].0.number);
            let selected = selected.unwrap_or(0);

            Ok(inbox.update(move |history, _| {
                *history = Self {
                    rows,
                    current,
                    selected,
                    inbox: history.inbox.clone(),
                    ..Self::default()
                }
            }))
        });
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        let height = (self.rows.len() as u16).clamp(1, area.height / 3) + 2;
        let [above, below] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        let Setup { task, split, .. } = &cx.setup;
        let title = format!("{HISTORY} · {task} · scores on {split} under today's conditions");
        self.list.1 = widgets::framed(widgets::pane(&title, !self.reading), above, buffer);
        let Some((revision, _)) = self.rows.get(self.selected) else {
            let hint = format!(
                "No revision yet. Every run ({}) of a changed prompt makes one.",
                cx.keymap.label(WorkbenchAction::Run)
            );
            Line::styled(hint, DIM).render(self.list.1, buffer);
            return None;
        };
        let (mut title, lines) = self.text(revision);
        title.extend((!revision.note.is_empty()).then(|| format!(" · {}", revision.note)));
        let inner = widgets::framed(widgets::pane(&title, self.reading), below, buffer);
        widgets::scrolled(&widgets::wrap(lines, inner.width), &mut self.text_top, inner, buffer);
        let table = widgets::Table {
            heading: &[],
            length: self.rows.len(),
            selected: self.selected,
            top: self.list.0,
        };
        self.list = table.draw(|at| cells(&self.rows[at], self.current), self.list.1, buffer);
        None
    }
}
