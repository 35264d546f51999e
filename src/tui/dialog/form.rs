//! A few labelled fields, checked before the form closes.

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Span;
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::{Dialog, Outcome, inner_width, open_box};
use crate::text;
use crate::tui::effect::Update;
use crate::tui::textarea::TextBox;
use crate::tui::view::Input;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, PLAIN};

const WIDTH: u16 = 74;

type Submit = Box<dyn Fn(&[String]) -> Result<Update, String>>;

struct Field {
    label: String,
    /// Shown while the field is empty.
    example: String,
    text: TextBox,
}

pub struct Form {
    title: String,
    intro: String,
    fields: Vec<Field>,
    current: usize,
    top: usize,
    error: String,
    submit: Submit,
}

impl Form {
    /// `submit` gets the trimmed fields in order. Its error is shown, and the form stays.
    pub fn new(
        title: &str,
        submit: impl Fn(&[String]) -> Result<Update, String> + 'static,
    ) -> Self {
        let (title, submit) = (title.to_owned(), Box::new(submit));
        Self {
            title,
            intro: String::new(),
            fields: Vec::new(),
            current: 0,
            top: 0,
            error: String::new(),
            submit,
        }
    }

    pub fn field(mut self, label: &str, value: &str, example: &str) -> Self {
        self.fields.push(Field {
            label: label.to_owned(),
            example: example.to_owned(),
            text: TextBox::field(value),
        });
        self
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
        let next = (self.fields.len() > 1).then_some(("Tab", "next field"));
        [("Enter", "done")].into_iter().chain(next).collect()
    }

    fn input(&mut self, input: Input) -> Outcome {
        let count = self.fields.len();
        let code = if let Input::Key(key) = &input { key.code } else { KeyCode::Null };
        match code {
            KeyCode::Tab | KeyCode::Down => self.current = (self.current + 1) % count,
            KeyCode::BackTab | KeyCode::Up => self.current = (self.current + count - 1) % count,
            KeyCode::Enter => {
                let values: Vec<String> =
                    self.fields.iter().map(|field| field.text.text().trim().to_owned()).collect();
                match (self.submit)(&values) {
                    Ok(update) => return Outcome::Close(Some(update)),
                    Err(error) => self.error = error,
                }
            }
            _ => _ = self.fields[self.current].text.input(input),
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let wrapped = |text: &str, style| {
            widgets::wrap(
                text.lines().flat_map(|line| widgets::lines(line, style)),
                inner_width(over, WIDTH),
            )
        };
        let (intro, error) = (wrapped(&self.intro, DIM), wrapped(&self.error, BAD));
        let inner = open_box(
            &self.title,
            over,
            WIDTH,
            intro.len() + self.fields.len() + error.len(),
            buffer,
        );
        let heights = [
            Constraint::Max(intro.len() as u16),
            Constraint::Min(1),
            Constraint::Length(error.len() as u16),
        ];
        let [above, fields, below] = Layout::vertical(heights).areas(inner);
        Paragraph::new(intro).render(above, buffer);
        Paragraph::new(error).render(below, buffer);
        let labels = self
            .fields
            .iter()
            .map(|field| field.label.width())
            .max()
            .unwrap_or(0)
            .min(usize::from(inner.width / 2));
        let mut cursor = None;
        for (index, row) in
            widgets::window(&mut self.top, self.current, self.fields.len(), fields.height)
                .zip(fields.rows())
        {
            let field = &self.fields[index];
            let [label, value] =
                Layout::horizontal([Constraint::Length(labels as u16 + 3), Constraint::Fill(1)])
                    .areas(row);
            let (pointer, style) =
                if index == self.current { ("›", ACCENT.bold()) } else { (" ", PLAIN) };
            Span::styled(format!("{} {pointer}", text::pad(&field.label, labels)), style)
                .render(label, buffer);
            cursor = field.text.draw(value, buffer).filter(|_| index == self.current).or(cursor);
            if field.text.text().is_empty() {
                Span::styled(text::fit(&field.example, value.width.into()), DIM)
                    .render(value, buffer);
            }
        }
        cursor
    }
}
