//! Text to read and scroll, perhaps with a decision at its end.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::frame::{inner_width, open_box};
use crate::tui::action::{Action, AppAction};
use crate::tui::context::{Dialog, Outcome, Update};
use crate::tui::input::Input;
use crate::tui::widgets;

const WIDTH: u16 = 110;

pub struct Pager {
    title: String,
    lines: Vec<Line<'static>>,
    /// The lines wrapped, and to what width.
    wrapped: (Vec<Line<'static>>, u16),
    top: usize,
    choices: Vec<(&'static str, &'static str, Update)>,
}

impl Pager {
    pub fn new(title: impl Into<String>, lines: Vec<Line<'static>>) -> Self {
        Self { title: title.into(), lines, wrapped: (Vec::new(), 0), top: 0, choices: Vec::new() }
    }

    /// Adds a letter that closes the pager with an update.
    pub fn choice(mut self, letter: &'static str, hint: &'static str, update: Update) -> Self {
        self.choices.push((letter, hint, update));
        self
    }
}

impl Dialog for Pager {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        self.choices
            .iter()
            .map(|(letter, hint, _)| (*letter, *hint))
            .chain([("↑↓ PgUp PgDn", "scroll")])
            .collect()
    }

    fn is_typing(&self) -> bool {
        false
    }

    fn act(&mut self, action: Action) -> Option<Outcome> {
        if action == AppAction::Help.into() {
            return Some(Outcome::Close(None));
        }

        let Action::Move(movement) = action else { return None };
        self.top = self.top.saturating_add_signed(movement.rows()?);
        Some(Outcome::Stay)
    }

    fn input(&mut self, input: Input) -> Outcome {
        match input {
            Input::Mouse(mouse) => {
                self.top = self.top.saturating_add_signed(widgets::wheel(mouse).unwrap_or(0) * 3)
            }
            Input::Key(key) => {
                match self.choices.iter().position(|(letter, ..)| *letter == key.code.to_string()) {
                    Some(chosen) => {
                        return Outcome::Close(Some(self.choices.swap_remove(chosen).2));
                    }
                    None if key.code == KeyCode::Char('q') => return Outcome::Close(None),
                    None => {}
                }
            }
            Input::Paste(_) => {}
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let width = inner_width(over, WIDTH);
        if self.wrapped.1 != width {
            self.wrapped = (widgets::wrap(self.lines.iter().cloned(), width), width);
        }
        let rows = &self.wrapped.0;
        let hidden = rows
            .len()
            .saturating_sub(self.top.saturating_add(over.height.saturating_sub(2).into()));
        let title = if hidden > 0 {
            format!("{} · ↓ {hidden} more", self.title)
        } else {
            self.title.clone()
        };
        let inner = open_box(&title, over, WIDTH, rows.len(), buffer);
        widgets::scrolled(rows, &mut self.top, inner, buffer);
        None
    }
}
