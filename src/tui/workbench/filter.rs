//! The Dataset pane's filter. A typed key shows at once, and its matches when they are found.

use std::sync::Arc;

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::entry::Pick;
use super::search::{Found, Index};
use crate::text;
use crate::tui::action::moved;
use crate::tui::context::Cx;
use crate::tui::inbox::Inbox;
use crate::tui::input::Input;
use crate::tui::latest::Latest;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED};

pub struct Filter {
    text: TextBox,
    index: Arc<Index>,
    found: Found,
    /// The text that `found` is for, once a search is back.
    found_for: Option<String>,
    searching: Latest,
    selected: usize,
    top: usize,
    /// The question that Enter chose.
    pub chosen: Option<Pick>,
    inbox: Inbox<Self>,
}

impl Filter {
    pub fn open(cx: &mut Cx) -> Self {
        let mut filter = Self {
            text: TextBox::default(),
            index: Arc::new(Index::new(cx.setup.clone())),
            found: Found::default(),
            found_for: None,
            searching: Latest::default(),
            selected: 0,
            top: 0,
            chosen: None,
            inbox: Inbox::default(),
        };
        filter.search(cx);
        filter
    }

    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn is_current(&self) -> bool {
        self.found_for == Some(self.text.text())
    }

    fn search(&mut self, cx: &mut Cx) {
        if !self.searching.begin() {
            return;
        }
        let text = self.text.text();
        let index = self.index.clone();
        let inbox = self.inbox.clone();
        cx.compute(move |_| {
            let found = index.search(&text);
            inbox.update(|filter, cx| {
                if !filter.is_current() {
                    filter.show(found, text);
                }
                if filter.searching.end() {
                    filter.search(cx);
                }
            })
        });
    }

    fn show(&mut self, found: Found, text: String) {
        self.found = found;
        self.found_for = Some(text);
        self.selected = 0;
    }

    pub fn input(&mut self, input: Input, cx: &mut Cx) {
        match &input {
            Input::Key(key) if key.code == KeyCode::Up => {
                self.on_matches(|filter| filter.step(-1), cx)
            }
            Input::Key(key) if key.code == KeyCode::Down => {
                self.on_matches(|filter| filter.step(1), cx)
            }
            Input::Key(key) if key.code == KeyCode::Enter => self.on_matches(Self::choose, cx),
            _ => {
                let has_changed = self.text.input(input);
                if has_changed {
                    self.search(cx);
                }
            }
        }
    }

    fn step(&mut self, rows: isize) {
        self.selected = moved(self.selected, rows, self.found.count());
    }

    fn choose(&mut self) {
        self.chosen = self.index.pick(&self.found, self.selected);
    }

    /// A key that was typed ahead is meant for the matches of the whole text, so it waits for them.
    fn on_matches(&mut self, act: fn(&mut Self), cx: &mut Cx) {
        if self.is_current() {
            return act(self);
        }

        let text = self.text.text();
        let index = self.index.clone();
        let inbox = self.inbox.clone();
        cx.query_first(move |_| {
            let found = index.search(&text);
            Ok(inbox.update(move |filter, _| {
                filter.show(found, text);
                act(filter);
            }))
        });
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) -> Option<Position> {
        let [query, list] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let width = usize::from(list.width);
        // The selected material's task takes a row.
        let height = list.height.saturating_sub(1);

        let mut lines = Vec::new();
        for at in widgets::window(&mut self.top, self.selected, self.found.count(), height) {
            let Some(Pick { material, task, .. }) = self.index.pick(&self.found, at) else {
                continue;
            };
            if at == self.selected {
                lines.push(Line::styled(text::pad(&format!("▸ {material}"), width), SELECTED));
                lines.push(Line::styled(text::fit(&format!("    {task}"), width), ACCENT));
            } else {
                lines.push(Line::styled(text::fit(&format!("  {material}"), width), PLAIN));
            }
        }
        if lines.is_empty() && self.found_for.is_some() {
            let advice = "Nothing matches. Type a part of a name, a formula or a task.";
            lines = widgets::wrap([Line::styled(advice, DIM)], list.width);
        }

        Paragraph::new(lines).render(list, buffer);
        self.text.draw_after(Span::styled("/ ", ACCENT), query, buffer)
    }
}
