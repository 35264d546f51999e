//! Boxes over a view that take all keys until they close.

mod form;
mod pager;
mod picker;
mod writer;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::widgets::{Clear, Widget};

pub use form::Form;
pub use pager::Pager;
pub use picker::{Checklist, Item, Picker, ranked};
pub use writer::Writer;

use super::action::Action;
use super::effect::Update;
use super::view::Input;
use super::widgets;

pub enum Outcome {
    Stay,
    Close(Option<Update>),
}

/// The app closes any dialog on `CANCEL`.
pub trait Dialog {
    /// Keys and what they do, for the footer.
    fn hints(&self) -> Vec<(&'static str, &'static str)>;

    fn is_typing(&self) -> bool {
        true
    }

    /// `None` passes the action's key on to [`Dialog::input`].
    fn act(&mut self, _action: Action) -> Option<Outcome> {
        None
    }

    fn input(&mut self, input: Input) -> Outcome;

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position>;
}

/// The width inside a dialog that would like to be this wide.
fn inner_width(over: Rect, wanted: u16) -> u16 {
    wanted.min(over.width.saturating_sub(4))
}

/// Clears and frames a box near the top, and gives its inside.
fn open_box(title: &str, over: Rect, width: u16, height: usize, buffer: &mut Buffer) -> Rect {
    let width = inner_width(over, width) + 4;
    let height = (height + 2).min(over.height.into()) as u16;
    let y = over.y + (over.height - height).min(over.height / 8);
    let area = Rect { x: over.x + over.width.saturating_sub(width) / 2, y, width, height }
        .intersection(over);
    Clear.render(area, buffer);
    widgets::framed(widgets::pane(title, true), area, buffer)
}
