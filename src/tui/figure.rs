//! A drawing on the screen: in pixels, in text, or in words where text would be unreadable.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph, Widget};

use super::action::{Action, Move};
use super::context::{Cx, Dialog, Outcome};
use super::input::Input;
use super::pixels::Pixels;
use super::widgets::{self, ACCENT, DIM, PLAIN};
use crate::chem::picture::{Charset, Drawing};
use crate::text;

#[derive(Clone)]
pub struct Figure {
    pub caption: String,
    pub drawing: Arc<Drawing>,
    /// Its text, and the size and advice that this was made for.
    rows: Vec<Line<'static>>,
    size: Size,
    advice: String,
}

impl Figure {
    pub fn new(caption: String, drawing: Drawing) -> Self {
        Self {
            caption,
            drawing: Arc::new(drawing),
            rows: Vec::new(),
            size: Size::ZERO,
            advice: String::new(),
        }
    }

    /// Its text. Where that could not be read: its formula and groups, then `advice`.
    pub fn rows(&mut self, size: Size, charset: Charset, advice: &str) -> &[Line<'static>] {
        if self.size != size || self.advice != advice {
            self.size = size;
            self.advice = advice.to_owned();
            self.rows = match self.drawing.summary_for(size.width, size.height, charset) {
                Some(summary) => in_words(summary, advice, size),
                None => widgets::picture(&self.drawing, size.into(), charset),
            };
        }
        &self.rows
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx, advice: &str) {
        if !cx.pixels.reserve(&self.drawing, area, buffer) {
            let rows = self.rows(area.as_size(), cx.charset, advice);
            Paragraph::new(rows.to_vec()).render(area, buffer);
        }
    }
}

/// What a figure says when it is too large for its pane.
pub fn advice(enlarge: impl Into<Action>, cx: &Cx) -> String {
    let action = enlarge.into();
    match cx.keymap.labels(action).replace(' ', " or ") {
        keys if keys.is_empty() => format!("{} draws it", cx.keymap.label(action)),
        keys => format!("{keys} draws it"),
    }
}

fn in_words(summary: &[String], advice: &str, size: Size) -> Vec<Line<'static>> {
    let advice = widgets::wrap(widgets::lines(advice, ACCENT), size.width);
    let paragraphs = summary.iter().enumerate().flat_map(|(index, paragraph)| {
        widgets::lines(paragraph, if index == 0 { PLAIN } else { DIM })
    });
    let mut rows = widgets::wrap(paragraphs, size.width);

    let room = usize::from(size.height).saturating_sub(advice.len());
    if rows.len() > room {
        rows.truncate(room);
        if let Some(last) = rows.last_mut() {
            let cut = text::fit(&format!("{} …", last.to_string().trim_end()), size.width.into());
            *last = Line::styled(cut, DIM);
        }
    }
    [rows, advice].concat()
}

/// Figures on the whole screen, one at a time.
pub struct Gallery {
    figures: Vec<Figure>,
    shown: usize,
    pixels: Pixels,
    charset: Charset,
}

impl Gallery {
    pub fn open(figures: Vec<Figure>, cx: &mut Cx) {
        if figures.is_empty() {
            return cx.say("There is no structure to draw here.");
        }
        cx.open(Self { figures, shown: 0, pixels: cx.pixels.clone(), charset: cx.charset });
    }
}

impl Dialog for Gallery {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        if self.figures.len() > 1 { vec![("← →", "other structures")] } else { Vec::new() }
    }

    fn is_typing(&self) -> bool {
        false
    }

    fn act(&mut self, action: Action) -> Option<Outcome> {
        let count = self.figures.len();
        match action {
            Action::Move(Move::Right | Move::Down) => self.shown = (self.shown + 1) % count,
            Action::Move(Move::Left | Move::Up) => self.shown = (self.shown + count - 1) % count,
            _ => return None,
        }
        Some(Outcome::Stay)
    }

    /// Any letter closes it, and so the one that opened it does.
    fn input(&mut self, input: Input) -> Outcome {
        match input {
            Input::Key(key) if matches!(key.code, KeyCode::Char(_) | KeyCode::Enter) => {
                Outcome::Close(None)
            }
            _ => Outcome::Stay,
        }
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        let place = match self.figures.len() {
            1 => String::new(),
            count => format!("{} of {count} · ", self.shown + 1),
        };
        let figure = &mut self.figures[self.shown];
        let title =
            text::fit(&format!("{place}{}", figure.caption), over.width.saturating_sub(4).into());

        Clear.render(over, buffer);
        let inner = widgets::framed(&title, true, over, buffer);
        if !self.pixels.reserve(&figure.drawing, inner, buffer) {
            let advice = "It is too large for this window. `chemprompt facts --svg` saves it.";
            let rows = figure.rows(inner.as_size(), self.charset, advice);
            Paragraph::new(rows.to_vec()).render(inner, buffer);
        }
        None
    }
}
