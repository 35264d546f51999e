//! What a full-screen view is to the app.

use std::any::Any;

use crossterm::event::{KeyEvent, MouseEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::Action;
use super::context::Cx;

/// Input that is no action.
#[derive(Debug, Clone)]
pub enum Input {
    Key(KeyEvent),
    /// With line ends as `\n`.
    Paste(String),
    Mouse(MouseEvent),
}

/// A screen of its own. Its methods change state and queue effects on [`Cx`]; none does I/O.
pub trait View: Any {
    /// The tab that is lit while it shows.
    fn tab(&self) -> Action;

    /// Its rows of the action table.
    fn actions(&self) -> &'static [Action];

    /// The scopes whose keys work just now, besides the common ones: its pane's, then its own.
    fn scopes(&self) -> [&'static str; 2];

    /// What the footer offers just now, the most useful first.
    fn hints(&self, cx: &Cx) -> Vec<Action>;

    /// Whether plain characters are text just now, and go to [`View::input`].
    fn is_typing(&self) -> bool {
        false
    }

    /// Does the action, or gives `false` to leave it to the app. The view that shows is offered
    /// every action first, so it may take a common one such as `CANCEL`.
    fn act(&mut self, action: Action, cx: &mut Cx) -> bool;

    fn input(&mut self, _input: Input, _cx: &mut Cx) {}

    /// It is about to show, or the session, model, strategy or dataset changed while it shows.
    fn enter(&mut self, _cx: &mut Cx) {}

    /// Another view is about to show, or the program to end: save what is unsaved.
    fn leave(&mut self, _cx: &mut Cx) {}

    /// Gives the place of the text cursor, if it shows.
    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position>;
}
