//! A few labelled fields, checked before the form closes.

use std::fmt::Display;
use std::str::FromStr;

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Span;
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::frame::{inner_width, open_box, passage};
use crate::text;
use crate::tui::context::{Dialog, Outcome, Update};
use crate::tui::input::Input;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::{self, BAD, DIM, PLAIN};

const WIDTH: u16 = 74;

type Submit = Box<dyn Fn(&Fields) -> Result<Update, String>>;

struct Field {
    label: String,
    /// Shown while the field is empty.
    example: String,
    text: TextBox,
}

impl Field {
    /// `labels` is the width of the form's labels.
    fn draw(
        &self,
        labels: usize,
        is_current: bool,
        row: Rect,
        buffer: &mut Buffer,
    ) -> Option<Position> {
        let label = text::pad(&self.label, labels);
        let label = match is_current {
            true => Span::styled(format!("{label} › "), PLAIN.bold()),
            false => Span::styled(format!("{label}   "), PLAIN),
        };
        let widths = [Constraint::Length(label.width() as u16), Constraint::Fill(1)];
        let [left, value] = Layout::horizontal(widths).areas(row);
        label.render(left, buffer);

        let cursor = self.text.draw(value, buffer);
        if self.text.text().is_empty() {
            Span::styled(text::fit(&self.example, value.width.into()), DIM).render(value, buffer);
        }
        cursor
    }
}

/// Names one field of a form.
#[derive(Clone, Copy)]
pub struct FieldId(usize);

/// A form's fields. Each is read by the name that adding it gave.
#[derive(Default)]
pub struct Fields(Vec<Field>);

impl Fields {
    pub fn add(&mut self, label: &str, value: &str, example: &str) -> FieldId {
        self.0.push(Field {
            label: label.to_owned(),
            example: example.to_owned(),
            text: TextBox::field(value),
        });
        FieldId(self.0.len() - 1)
    }

    /// Without the spaces around it.
    pub fn text(&self, field: FieldId) -> String {
        self.0[field.0].text.text().trim().to_owned()
    }

    /// `None` for an empty field.
    pub fn optional(&self, field: FieldId) -> Option<String> {
        Some(self.text(field)).filter(|text| !text.is_empty())
    }

    /// A number within the range, or `None` for an empty field.
    pub fn number<T>(&self, field: FieldId, low: T, high: T) -> Result<Option<T>, String>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(text) = self.optional(field) else { return Ok(None) };
        match text.parse() {
            Ok(number) if low <= number && number <= high => Ok(Some(number)),
            _ => Err(format!("{} is a number from {low} to {high}", self.0[field.0].label)),
        }
    }

    /// Whether the field holds the word `yes`. An empty field means `no`.
    pub fn either(&self, field: FieldId, no: &str, yes: &str) -> Result<bool, String> {
        match self.text(field).to_lowercase() {
            text if text == yes || text == no || text.is_empty() => Ok(text == yes),
            _ => Err(format!("{} is \"{no}\" or \"{yes}\"", self.0[field.0].label)),
        }
    }
}

pub struct Form {
    title: String,
    intro: String,
    fields: Fields,
    current: usize,
    top: usize,
    error: String,
    submit: Submit,
}

impl Form {
    /// The error of `submit` is shown, and the form stays.
    pub fn new(
        title: &str,
        fields: Fields,
        submit: impl Fn(&Fields) -> Result<Update, String> + 'static,
    ) -> Self {
        Self {
            title: title.to_owned(),
            intro: String::new(),
            fields,
            current: 0,
            top: 0,
            error: String::new(),
            submit: Box::new(submit),
        }
    }

    /// A form of one field, whose text `submit` gets.
    pub fn single(
        title: &str,
        label: &str,
        value: &str,
        example: &str,
        submit: impl Fn(String) -> Result<Update, String> + 'static,
    ) -> Self {
        let mut fields = Fields::default();
        let only = fields.add(label, value, example);
        Self::new(title, fields, move |fields| submit(fields.text(only)))
    }

    /// Text above the fields.
    pub fn intro(self, text: impl Into<String>) -> Self {
        Self { intro: text.into(), ..self }
    }

    /// Starts with what was wrong the last time.
    pub fn error(self, text: impl Into<String>) -> Self {
        Self { error: text.into(), ..self }
    }
}

impl Dialog for Form {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        let mut hints = vec![("Enter", "done")];
        if self.fields.0.len() > 1 {
            hints.push(("Tab", "next field"));
        }
        hints
    }

    fn input(&mut self, input: Input) -> Outcome {
        let count = self.fields.0.len();
        let code = if let Input::Key(key) = &input { key.code } else { KeyCode::Null };
        match code {
            KeyCode::Tab | KeyCode::Down => self.current = (self.current + 1) % count,
            KeyCode::BackTab | KeyCode::Up => self.current = (self.current + count - 1) % count,
            KeyCode::Enter => match (self.submit)(&self.fields) {
                Ok(update) => return Outcome::Close(Some(update)),
                Err(error) => self.error = error,
            },
            _ => _ = self.fields.0[self.current].text.input(input),
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let intro = passage(&self.intro, DIM, inner_width(over, WIDTH));
        let error = passage(&self.error, BAD, inner_width(over, WIDTH));
        let all = &self.fields.0;
        let inner =
            open_box(&self.title, over, WIDTH, intro.len() + all.len() + error.len(), buffer);

        let heights = [
            Constraint::Max(intro.len() as u16),
            Constraint::Min(1),
            Constraint::Length(error.len() as u16),
        ];
        let [above, list, below] = Layout::vertical(heights).areas(inner);
        Paragraph::new(intro).render(above, buffer);
        Paragraph::new(error).render(below, buffer);

        let longest = all.iter().map(|field| field.label.width()).max().unwrap_or(0);
        let labels = longest.min(usize::from(inner.width / 2));
        let shown = widgets::window(&mut self.top, self.current, all.len(), list.height);
        let mut cursor = None;
        for (index, row) in shown.zip(list.rows()) {
            let is_current = index == self.current;
            let own = all[index].draw(labels, is_current, row, buffer);
            if is_current {
                cursor = own;
            }
        }
        cursor
    }
}
