//! What a full-screen view is to the app.

use super::action::{Action, AppAction, Hint, Move};
use super::context::Cx;
use super::input::Input;
use super::request::{Request, ViewId};

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

/// A screen of its own. Its methods change state and queue work on [`Cx`]; none does I/O.
/// Besides these, each view has an `act` that takes its own enum of actions.
pub trait View {
    /// The tab that is highlighted while it shows.
    fn tab(&self) -> AppAction;

    /// The scopes whose keys work just now, besides the common ones: its pane's, then its own.
    fn scopes(&self) -> [&'static str; 2];

    /// What the footer offers just now, the most useful first.
    fn hints(&self, cx: &Cx) -> Vec<Hint>;

    /// Whether plain characters are text just now, and go to [`View::input`].
    fn is_typing(&self) -> bool {
        false
    }

    /// Whether an editor of many lines has the focus.
    fn is_editing(&self) -> bool {
        false
    }

    /// False while the action needs what is still being read. It then waits, with the keys after it.
    fn is_ready_for(&self, _action: Action, _cx: &Cx) -> bool {
        true
    }

    /// Makes the changes that wait in its inboxes, and says whether there were any.
    fn deliver(&mut self, cx: &mut Cx) -> bool;

    fn navigate(&mut self, movement: Move, cx: &mut Cx);

    /// Goes to the next pane or page (1), or to the previous one (-1).
    fn switch_pane(&mut self, _step: isize, _cx: &mut Cx) {}

    /// Ends what is going on. By default it goes back to the workbench.
    fn cancel(&mut self, cx: &mut Cx) {
        cx.request(Request::Show(ViewId::Workbench));
    }

    fn input(&mut self, _input: Input, _cx: &mut Cx) {}

    /// It is about to show, or the session, model, strategy or dataset changed while it shows.
    fn enter(&mut self, _cx: &mut Cx) {}

    /// Another view is about to show, or the program to end: save what is unsaved.
    fn leave(&mut self, _cx: &mut Cx) {}

    /// Gives the place of the text cursor, if it shows.
    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position>;
}
