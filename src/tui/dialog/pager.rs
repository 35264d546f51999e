//! Text to read and scroll, perhaps with a decision at its end.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::frame::{inner_width, open_box};
use crate::tui::action::{Action, AppAction};
use crate::tui::context::{Dialog, Outcome, Update};
use crate::tui::input::Input;
use crate::tui::reply_view::Look;
use crate::tui::widgets;

const WIDTH: u16 = 110;

pub struct Pager {
    title: String,
    lay_out: Box<dyn Fn(Look) -> Vec<Line<'static>> + Send>,
    /// `None` if it holds no reply.
    is_raw: Option<bool>,
    rows: Vec<Line<'static>>,
    /// What the rows were made for.
    look: Option<Look>,
    top: usize,
    choices: Vec<Choice>,
}

/// A letter that closes the pager with an update.
struct Choice {
    letter: &'static str,
    hint: &'static str,
    update: Update,
}

impl Pager {
    pub fn new(title: impl Into<String>, lines: Vec<Line<'static>>) -> Self {
        Self::laid_out(title, move |look| widgets::wrap(lines.iter().cloned(), look.width))
    }

    /// For text that makes its own rows.
    pub fn laid_out(
        title: impl Into<String>,
        lay_out: impl Fn(Look) -> Vec<Line<'static>> + Send + 'static,
    ) -> Self {
        Self {
            title: title.into(),
            lay_out: Box::new(lay_out),
            is_raw: None,
            rows: Vec::new(),
            look: None,
            top: 0,
            choices: Vec::new(),
        }
    }

    /// Whether it starts with its replies as raw text.
    pub fn raw(self, is_raw: bool) -> Self {
        Self { is_raw: Some(is_raw), ..self }
    }

    /// Adds a letter that closes the pager with an update.
    pub fn choice(mut self, letter: &'static str, hint: &'static str, update: Update) -> Self {
        self.choices.push(Choice { letter, hint, update });
        self
    }
}

impl Dialog for Pager {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let mut hints: Vec<_> =
            self.choices.iter().map(|choice| (choice.letter, choice.hint)).collect();
        hints.extend(self.is_raw.map(|is_raw| ("R", if is_raw { "formatted" } else { "raw" })));
        hints.push(("↑↓", "scroll"));
        hints
    }

    fn is_typing(&self) -> bool {
        false
    }

    fn act(&mut self, action: Action) -> Option<Outcome> {
        if action == AppAction::Help.into() {
            return Some(Outcome::Close(None));
        }
        if action == AppAction::Raw.into() {
            self.is_raw = self.is_raw.map(|is_raw| !is_raw);
            return Some(Outcome::Stay);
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
                let pressed = key.code.to_string();
                if let Some(at) = self.choices.iter().position(|choice| choice.letter == pressed) {
                    return Outcome::Close(Some(self.choices.swap_remove(at).update));
                }
                if key.code == KeyCode::Char('q') {
                    return Outcome::Close(None);
                }
            }
            Input::Paste(_) => {}
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let look = Look { width: inner_width(over, WIDTH), is_raw: self.is_raw == Some(true) };
        if self.look != Some(look) {
            self.rows = (self.lay_out)(look);
            self.look = Some(look);
        }

        let rows = &self.rows;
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
