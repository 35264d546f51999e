//! Editing a text of several lines.

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::widgets::{Paragraph, Widget};

use super::frame::{open_box, passage};
use crate::tui::context::{Dialog, Outcome, Update};
use crate::tui::input::Input;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::BAD;

type Submit = Box<dyn Fn(&str) -> Result<Update, String>>;

pub struct Writer {
    title: String,
    text: TextBox,
    error: String,
    submit: Submit,
}

impl Writer {
    /// The error of `submit` is shown, and the text stays.
    pub fn new(
        title: String,
        text: &str,
        submit: impl Fn(&str) -> Result<Update, String> + 'static,
    ) -> Self {
        let mut text = TextBox::editor(text);
        text.go_to(usize::MAX, true);
        text.mark_syntax(None);
        Self { title, text, error: String::new(), submit: Box::new(submit) }
    }
}

impl Dialog for Writer {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        vec![("^R", "run")]
    }

    fn is_editing(&self) -> bool {
        true
    }

    fn input(&mut self, input: Input) -> Outcome {
        match input {
            Input::Key(key)
                if key.code == KeyCode::Char('r') && key.modifiers == KeyModifiers::CONTROL =>
            {
                match (self.submit)(&self.text.text()) {
                    Ok(update) => return Outcome::Close(Some(update)),
                    Err(error) => self.error = error,
                }
            }
            input => {
                self.text.input(input);
                self.text.mark_syntax(None);
            }
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let inner = open_box(&self.title, over, 100, 20, buffer);
        let error = passage(&self.error, BAD, inner.width);
        let [text, below] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(error.len() as u16)])
                .areas(inner);
        Paragraph::new(error).render(below, buffer);
        self.text.draw(text, buffer)
    }
}
