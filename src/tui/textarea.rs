//! tui-textarea as an editor of many lines, or a field of one.

use std::sync::LazyLock;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Span;
use ratatui::widgets::Widget;
use regex::Regex;
use tui_textarea::{CursorMove, CursorRenderMode, TextArea, WrapMode};

use super::input::Input;
use super::row_ends;
use super::widgets::{BAD, CODE, PLAIN, SELECTED, WARN};
use crate::prompt::marker_of;
use crate::text;

pub struct TextBox {
    area: TextArea<'static>,
    one_line: bool,
    /// The texts that were replaced whole, oldest first, each with its own undo history.
    replaced: Vec<TextArea<'static>>,
    undone: Vec<UndoneReplacement>,
}

struct UndoneReplacement {
    /// The text that it had replaced.
    before: Vec<String>,
    after: TextArea<'static>,
}

impl Default for TextBox {
    fn default() -> Self {
        Self::field("")
    }
}

impl TextBox {
    /// Wraps, and takes Enter as a new line.
    pub fn editor(text: &str) -> Self {
        let mut area = TextArea::from(text.split('\n'));
        area.set_wrap_mode(WrapMode::Word);
        area.set_cursor_render_mode(CursorRenderMode::Hidden);
        area.set_cursor_line_style(PLAIN);
        area.set_selection_style(SELECTED);
        area.set_search_style(WARN.reversed());
        area.set_max_histories(500);
        area.set_undo_coalescing(true);
        Self { area, one_line: false, replaced: Vec::new(), undone: Vec::new() }
    }

    /// One line, with the cursor at its end.
    pub fn field(text: &str) -> Self {
        let mut field = Self { one_line: true, ..Self::editor(&text.replace('\n', " ")) };
        field.area.set_wrap_mode(WrapMode::None);
        field.area.move_cursor(CursorMove::End);
        field
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn lines(&self) -> &[String] {
        self.area.lines()
    }

    /// Replaces all text as one step of undo. The library would make it two, with an empty text
    /// between them.
    pub fn replace(&mut self, text: &str) {
        let row = self.row();
        self.replaced.push(std::mem::replace(&mut self.area, Self::editor(text).area));
        self.undone.clear();

        self.go_to(row, true);
        self.scroll_back();
    }

    /// Shows as much as it can of what is above the cursor. The library only scrolls to follow the
    /// cursor, which leaves the box half empty when the text shrinks or the box grows.
    pub fn scroll_back(&mut self) {
        if self.area.is_selecting() {
            return;
        }
        let (row, column) = self.area.cursor();
        self.area.scroll((-i16::MAX, 0));
        let place = |at: usize| at.try_into().unwrap_or(u16::MAX);
        self.area.move_cursor(CursorMove::Jump(place(row), place(column)));
    }

    /// Moves to the start or the end of a line, counted from 0.
    pub fn go_to(&mut self, row: usize, end: bool) {
        self.area.move_cursor(CursorMove::Jump(row.try_into().unwrap_or(u16::MAX), 0));
        if end {
            let length = self.lines()[self.row()].chars().count();
            self.area.move_cursor(CursorMove::Jump(
                self.row() as u16,
                length.try_into().unwrap_or(u16::MAX),
            ));
        }
    }

    pub fn row(&self) -> usize {
        let (row, _) = self.area.cursor();
        row
    }

    /// Whether the text changed.
    pub fn input(&mut self, input: Input) -> bool {
        match input {
            Input::Key(key) => self.key(key),
            Input::Paste(pasted) if self.one_line => {
                self.area.insert_str(text::safe(pasted.trim()).replace('\n', " "))
            }
            Input::Paste(pasted) => self.area.insert_str(text::safe(&pasted)),
            Input::Mouse(mouse) => {
                if let Some(rows) = super::widgets::wheel(mouse).filter(|_| !self.one_line) {
                    self.area.scroll((rows as i16 * 2, 0));
                }
                false
            }
        }
    }

    fn key(&mut self, key: KeyEvent) -> bool {
        let control = key.modifiers == KeyModifiers::CONTROL;
        match key.code {
            KeyCode::Enter | KeyCode::Tab if self.one_line => false,
            KeyCode::Char('u') if control => self.area.delete_line_by_head(),
            KeyCode::Char('v') if control => self.area.paste(),
            KeyCode::Char('a' | 'e' | 'b' | 'f' | 'd' | 'k' | 'w' | 'x') if control => {
                self.area.input(key)
            }
            // The library's other Ctrl keys clash with ours.
            KeyCode::Char(_) if control => false,
            KeyCode::Home | KeyCode::End if control => {
                let end = key.code == KeyCode::End;
                self.go_to(if end { usize::MAX } else { 0 }, end);
                false
            }
            _ => self.area.input(key),
        }
    }

    pub fn undo(&mut self) -> bool {
        if self.area.undo() {
            return true;
        }

        let Some(before) = self.replaced.pop() else { return false };
        let after = std::mem::replace(&mut self.area, before);
        self.undone.push(UndoneReplacement { before: self.lines().to_vec(), after });
        true
    }

    pub fn redo(&mut self) -> bool {
        let Some(undone) = self.undone.pop_if(|undone| undone.before == self.area.lines()) else {
            return self.area.redo();
        };
        self.replaced.push(std::mem::replace(&mut self.area, undone.after));
        true
    }

    /// Marks the text wherever it stands, in any letter case, and moves to it; `next` skips a
    /// match at the cursor. Gives whether there is one.
    pub fn find(&mut self, text: &str, next: bool) -> bool {
        let pattern =
            if text.is_empty() { String::new() } else { format!("(?i){}", regex::escape(text)) };
        self.area.set_search_pattern(pattern).is_ok() && self.area.search_forward(!next)
    }

    /// Styles marker lines, template syntax, and the line of an error, counted from 1.
    pub fn mark_syntax(&mut self, error: Option<usize>) {
        static TEMPLATE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\{.*?\}\}|\{%.*?%\}").expect("a valid pattern"));

        let mut marks = Vec::new();
        for (row, line) in self.area.lines().iter().enumerate() {
            if error == Some(row + 1) {
                marks.push((row, 0..line.len(), BAD.underlined()));
            } else if marker_of(line).is_some() {
                marks.push((row, 0..line.len(), CODE.bold()));
            } else {
                marks.extend(
                    TEMPLATE.find_iter(line).map(|found| (row, found.range(), CODE.bold())),
                );
            }
        }

        self.area.clear_custom_highlight();
        for (row, bytes, style) in marks {
            self.area.custom_highlight(((row, bytes.start), (row, bytes.end)), style, 5);
        }
    }

    /// Draws a field to the right of its label, and gives the place of the cursor.
    pub fn draw_after(&self, label: Span, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let [left, field] =
            Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)])
                .areas(area);
        label.render(left, buffer);
        self.draw(field, buffer)
    }

    /// Draws each mark to the left of its line, counted from 0. Without marks there is no margin.
    pub fn draw_with_margin(
        &self,
        marks: &[(usize, Span)],
        area: Rect,
        buffer: &mut Buffer,
    ) -> Option<Position> {
        let widest = marks.iter().map(|(_, mark)| mark.width()).max().unwrap_or(0) as u16;
        let width = if widest > 0 { widest + 1 } else { 0 };
        let [margin, text] =
            Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(area);
        if text.is_empty() {
            return None;
        }
        let cursor = self.draw(text, buffer);

        // Rows below the text count as its last line, which must be marked only once.
        let mut previous = None;
        for row in margin.rows() {
            let place = self.area.cursor_at_position(Position::new(text.x, row.y));
            let mark = marks.iter().find(|(line, _)| place == Some((*line, 0)));
            if place != previous
                && let Some((_, mark)) = mark
            {
                mark.render(row, buffer);
            }
            previous = place;
        }
        cursor
    }

    /// Gives the place of the cursor.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        if area.is_empty() {
            return None;
        }
        self.area.render(area, buffer);
        let mut cursor = self.area.rendered_cursor_position();
        if !self.one_line {
            row_ends::mend(&self.area, area, buffer, &mut cursor);
        }
        cursor
    }
}
