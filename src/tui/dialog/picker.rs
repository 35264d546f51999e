//! Choosing one item by typing a part of it, or several by ticking them.

use crossterm::event::KeyCode;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::frame::{inner_width, open_box, passage};
use crate::text;
use crate::tui::action::moved;
use crate::tui::context::{Dialog, Outcome, Update};
use crate::tui::input::Input;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED};

const WIDTH: u16 = 74;

/// The indexes of the texts that match the query, with their scores, the best first.
pub fn ranked<T: AsRef<str>>(query: &str, texts: impl IntoIterator<Item = T>) -> Vec<(usize, u32)> {
    let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let mut matcher = Matcher::new(Config::DEFAULT);
    let mut scratch = Vec::new();
    let score = |(index, text): (usize, T)| {
        Some((index, pattern.score(Utf32Str::new(text.as_ref(), &mut scratch), &mut matcher)?))
    };

    let mut found: Vec<_> = texts.into_iter().enumerate().filter_map(score).collect();
    found.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    found
}

/// A filtered list with one row selected.
#[derive(Default)]
struct Menu {
    title: String,
    intro: String,
    /// Each row's label and detail.
    rows: Vec<(String, String)>,
    query: TextBox,
    takes_text: bool,
    shown: Vec<usize>,
    selected: usize,
    top: usize,
    list: Rect,
}

impl Menu {
    fn new(title: &str, rows: Vec<(String, String)>) -> Self {
        Self { title: title.to_owned(), shown: (0..rows.len()).collect(), rows, ..Self::default() }
    }

    /// Gives the row that Enter or a click chose.
    fn input(&mut self, input: Input) -> Option<usize> {
        let rows = match &input {
            Input::Key(key) => match key.code {
                KeyCode::Enter => return self.current(),
                KeyCode::Up | KeyCode::BackTab => -1,
                KeyCode::Down | KeyCode::Tab => 1,
                KeyCode::PageUp => -10,
                KeyCode::PageDown => 10,
                KeyCode::Home if self.query.text().is_empty() => isize::MIN,
                KeyCode::End if self.query.text().is_empty() => isize::MAX,
                _ => 0,
            },
            Input::Mouse(mouse) => match widgets::clicked_row(*mouse, self.list) {
                Some(row) => return self.shown.get(self.top + row).copied(),
                None => widgets::wheel(*mouse)?,
            },
            Input::Paste(_) => 0,
        };
        self.selected = moved(self.selected, rows, self.shown.len());

        if rows == 0 && self.query.input(input) {
            let texts = self.rows.iter().map(|(label, detail)| format!("{label} {detail}"));
            self.shown =
                ranked(&self.query.text(), texts).into_iter().map(|(index, _)| index).collect();
            self.selected = 0;
        }
        None
    }

    fn current(&self) -> Option<usize> {
        self.shown.get(self.selected).copied()
    }

    fn draw(
        &mut self,
        over: Rect,
        buffer: &mut Buffer,
        tick: impl Fn(usize) -> &'static str,
    ) -> Option<Position> {
        let intro = passage(&self.intro, PLAIN, inner_width(over, WIDTH));
        let height = intro.len() + 1 + self.rows.len().clamp(1, 20);
        let inner = open_box(&self.title, over, WIDTH, height, buffer);
        let heights =
            [Constraint::Max(intro.len() as u16), Constraint::Length(1), Constraint::Min(1)];
        let [above, query, list] = Layout::vertical(heights).areas(inner);
        Paragraph::new(intro).render(above, buffer);

        let width = usize::from(list.width);
        let labels = self.rows.iter().map(|(label, _)| label.width()).max().unwrap_or(0);
        let details = self.rows.iter().map(|(_, detail)| detail.width()).max().unwrap_or(0);
        let labels = labels.min(width.saturating_sub(4 + details.min(width / 4)));
        let row = |at: usize| {
            let (label, detail) = &self.rows[self.shown[at]];
            let (pointer, style) =
                if at == self.selected { ("▸", SELECTED) } else { (" ", PLAIN) };
            let label = format!("{pointer} {}{}  ", tick(self.shown[at]), text::pad(label, labels));
            let detail = text::pad(detail, width.saturating_sub(label.width()));
            Line::from(vec![
                label.into(),
                Span::styled(detail, if at == self.selected { PLAIN } else { DIM }),
            ])
            .style(style)
        };

        let mut rows: Vec<Line> =
            widgets::window(&mut self.top, self.selected, self.shown.len(), list.height)
                .map(row)
                .collect();
        if rows.is_empty() {
            let nothing =
                if self.takes_text { "  Enter takes it as typed" } else { "  nothing matches" };
            rows.push(Line::styled(nothing, DIM));
        }
        Paragraph::new(rows).render(list, buffer);
        self.list = list;
        self.query.draw_after(Span::styled("› ", ACCENT), query, buffer)
    }
}

/// One choice of a [`Picker`].
pub struct Item {
    label: String,
    detail: String,
    chosen: Update,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, chosen: Update) -> Self {
        Self { label: label.into(), detail: detail.into(), chosen }
    }
}

/// Makes the update of the item that is chosen.
pub struct Picker {
    menu: Menu,
    updates: Vec<Update>,
    otherwise: Option<Box<dyn FnOnce(String) -> Update + Send>>,
}

impl Picker {
    pub fn new(title: &str, items: impl IntoIterator<Item = Item>) -> Self {
        let (rows, updates) =
            items.into_iter().map(|item| ((item.label, item.detail), item.chosen)).unzip();
        Self { menu: Menu::new(title, rows), updates, otherwise: None }
    }

    /// A question whose first answer, so that a stray Enter is harmless, does nothing.
    pub fn confirm(question: &str, yes: &str, agreed: Update) -> Self {
        let items =
            [Item::new("No", "", Box::new(|_| ())), Item::new(format!("Yes, {yes}"), "", agreed)];
        Self::new("Are you sure?", items).intro(question)
    }

    /// Text above the list.
    pub fn intro(mut self, text: impl Into<String>) -> Self {
        self.menu.intro = text.into();
        self
    }

    /// What Enter does with typed text that matches no item.
    pub fn or_typed(mut self, then: impl FnOnce(String) -> Update + Send + 'static) -> Self {
        self.otherwise = Some(Box::new(then));
        self.menu.takes_text = true;
        self
    }

    /// Starts on the item with this label.
    pub fn on(mut self, label: &str) -> Self {
        self.menu.selected =
            self.menu.rows.iter().position(|(known, _)| known == label).unwrap_or(0);
        self
    }
}

impl Dialog for Picker {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        vec![("↑↓", "move"), ("Enter", "choose"), ("a-z", "filter")]
    }

    fn input(&mut self, input: Input) -> Outcome {
        let is_unmatched = self.menu.shown.is_empty()
            && matches!(&input, Input::Key(key) if key.code == KeyCode::Enter);
        if is_unmatched && let Some(then) = self.otherwise.take() {
            return Outcome::Close(Some(then(self.menu.query.text())));
        }

        match self.menu.input(input) {
            Some(row) => Outcome::Close(Some(self.updates.swap_remove(row))),
            None => Outcome::Stay,
        }
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        self.menu.draw(over, buffer, |_| "")
    }
}

/// Hands over the labels that are ticked.
pub struct Checklist {
    menu: Menu,
    ticked: Vec<bool>,
    done: Box<dyn Fn(Vec<String>) -> Update>,
}

impl Checklist {
    /// Rows are a label and a detail.
    pub fn new(
        title: &str,
        rows: Vec<(String, String)>,
        ticked: &[String],
        done: impl Fn(Vec<String>) -> Update + 'static,
    ) -> Self {
        let ticked = rows.iter().map(|(label, _)| ticked.contains(label)).collect();
        Self { menu: Menu::new(title, rows), ticked, done: Box::new(done) }
    }
}

impl Dialog for Checklist {
    fn hints(&self) -> Vec<(&'static str, &'static str)> {
        vec![("Space", "tick"), ("*", "all or none"), ("Enter", "done"), ("a-z", "filter")]
    }

    fn input(&mut self, input: Input) -> Outcome {
        let toggled = match &input {
            Input::Key(key) if key.code == KeyCode::Enter => {
                let ticked = self.menu.rows.iter().zip(&self.ticked).filter(|(_, ticked)| **ticked);
                let labels = ticked.map(|((label, _), _)| label.clone()).collect();
                return Outcome::Close(Some((self.done)(labels)));
            }
            Input::Key(key) if key.code == KeyCode::Char('*') => self.menu.shown.clone(),
            Input::Key(key) if key.code == KeyCode::Char(' ') => {
                Vec::from_iter(self.menu.current())
            }
            _ => Vec::from_iter(self.menu.input(input)),
        };

        let on = toggled.iter().any(|row| !self.ticked[*row]);
        for row in toggled {
            self.ticked[row] = on;
        }
        Outcome::Stay
    }

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position> {
        self.menu.draw(over, buffer, |row| if self.ticked[row] { "[x] " } else { "[ ] " })
    }
}
