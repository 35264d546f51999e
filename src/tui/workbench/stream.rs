//! The Stream pane: the experts' replies, side by side where they fit and otherwise as tabs.

use std::ops::Range;

use crossterm::event::MouseEvent;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Widget};

use super::tabs::{self, Tab};
use crate::dataset::Question;
use crate::engine::{Answer, Ballot};
use crate::grade::{Grade, Unanswered};
use crate::text;
use crate::tui::action::{WorkbenchAction, moved};
use crate::tui::context::Cx;
use crate::tui::dialog::Pager;
use crate::tui::reply_view::{Look, ReplyView};
use crate::tui::tool_lines::{self, ToolLine};
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN};

/// A narrower column cannot be read with ease.
const NARROWEST: usize = 32;
const GUTTER: u16 = 3;
const TITLE: &str = "Stream";

#[derive(Default)]
pub struct Stream {
    pub experts: Vec<Expert>,
    /// How far it is scrolled up from the end.
    rows_below: usize,
    current: usize,
    /// Whether the user wants tabs even where columns would fit.
    prefers_tabs: bool,
    has_room_for_columns: bool,
    /// Where each expert's tab or column was drawn.
    places: Vec<(usize, Rect)>,
    windows: Vec<Window>,
}

/// Where an expert's reply was drawn, and from which of its rows.
struct Window {
    expert: usize,
    area: Rect,
    top: usize,
}

#[derive(Default)]
pub struct Expert {
    name: Option<String>,
    pub reply_view: ReplyView,
    grade: Option<Grade>,
}

/// What a grade read, in a word or two.
pub fn reading(grade: &Grade) -> String {
    match grade.unanswered {
        Some(Unanswered::Declined) => "declined".into(),
        Some(Unanswered::CutOff) => "cut off".into(),
        Some(Unanswered::Unreadable) => "unreadable".into(),
        None => grade
            .choice
            .map(|letter| letter.to_string())
            .or(grade.extracted.clone())
            .unwrap_or_default(),
    }
}

impl Expert {
    pub fn asked(name: Option<String>) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn replied(ballot: Ballot, grade: Option<Grade>) -> Self {
        let read = grade.as_ref().and_then(|grade| grade.span.clone());
        Self { name: ballot.expert.clone(), reply_view: ReplyView::of_ballot(ballot, read), grade }
    }

    fn tab(&self) -> Tab<'_> {
        let score = self.grade.as_ref().and_then(|grade| grade.score);
        Tab {
            name: self.name.as_deref().unwrap_or("reply"),
            answer: self.grade.as_ref().map(reading).unwrap_or_default(),
            style: score.map_or(PLAIN, widgets::score_style),
        }
    }

    /// A column's first row: the name, and the answer at the right.
    fn heading(&self, width: usize, is_current: bool) -> Line<'static> {
        let tab = self.tab();
        let answer = Span::styled(text::fit(&tab.answer, width / 2), tab.style);
        let name = text::fit(tab.name, width.saturating_sub(answer.width() + 1));
        let name =
            if is_current { Span::styled(name, PLAIN.bold().underlined()) } else { name.bold() };
        let gap = " ".repeat(width.saturating_sub(name.width() + answer.width()));
        Line::from(vec![name, gap.into(), answer])
    }
}

impl Stream {
    /// Shows a stored answer, with the same expert in view as before.
    pub fn show(&mut self, answer: Option<&Answer>) {
        self.experts.clear();
        if let Some(answer) = answer {
            for ballot in &answer.ballots {
                let panel = answer.grades.as_ref().map(|grades| grades.standing());
                let grade = panel.and_then(|panel| panel.experts.get(ballot.position)).cloned();
                let span = answer.words_read(ballot.position);
                let grade = grade.map(|grade| Grade { span, ..grade });
                self.experts.push(Expert::replied(ballot.clone(), grade));
            }
        }
        self.rows_below = 0;
        self.turn(0);
    }

    pub fn scroll(&mut self, rows: isize) {
        self.rows_below = self.rows_below.saturating_add_signed(rows.saturating_neg());
    }

    pub fn turn(&mut self, by: isize) {
        if !self.experts.is_empty() {
            self.current = moved(self.current, by, self.experts.len());
        }
    }

    pub fn click(&mut self, mouse: MouseEvent, cx: &mut Cx) {
        let call_under = |window: &Window| {
            let row = window.top + widgets::clicked_row(mouse, window.area)?;
            self.experts.get(window.expert)?.reply_view.call_on(row)
        };
        if let Some(call) = self.windows.iter().find_map(call_under) {
            open(&[call], cx);
        }

        let is_under = |(_, place): &&(usize, Rect)| widgets::clicked_row(mouse, *place).is_some();
        if let Some((expert, _)) = self.places.iter().find(is_under) {
            self.current = *expert;
        }
    }

    /// The calls of tools in the reply that keys act on.
    pub fn calls(&self) -> Vec<&ToolLine> {
        self.experts.get(self.current).into_iter().flat_map(|one| one.reply_view.calls()).collect()
    }

    pub fn open_calls(&self, cx: &mut Cx) {
        match &self.calls()[..] {
            [] => cx.say("This reply calls no tool."),
            calls => open(calls, cx),
        }
    }

    pub fn toggle(&mut self) {
        self.prefers_tabs = !self.prefers_tabs;
    }

    pub fn has_room_for_columns(&self) -> bool {
        self.has_room_for_columns
    }

    /// The place and the text of the reply that keys act on.
    pub fn current(&self) -> Option<(usize, &str)> {
        Some((self.current, &self.experts.get(self.current)?.reply_view.reply.text))
    }

    /// Until there is a reply, it shows the question and the key that asks it.
    pub fn draw(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        focused: bool,
        question: Option<&Question>,
        cx: &Cx,
    ) {
        let inner = widgets::inside(area);
        let count = self.experts.len();
        let gutter = usize::from(GUTTER);
        self.has_room_for_columns =
            count > 1 && count * (NARROWEST + gutter) <= usize::from(inner.width) + gutter;
        self.places.clear();
        self.windows.clear();
        self.turn(0);

        if count == 0 {
            widgets::pane(TITLE, focused).render(area, buffer);
            let lines = placeholder(question, cx);
            return Paragraph::new(widgets::wrap(lines, inner.width)).render(inner, buffer);
        }

        let has_columns = self.has_room_for_columns && !self.prefers_tabs;
        let above = if has_columns {
            let replies = self.draw_headings(inner, buffer, focused);
            self.draw_replies(0..count, replies, buffer, cx)
        } else {
            self.draw_replies(self.current..self.current + 1, inner, buffer, cx)
        };

        let remark = text::fit(&self.remark(above, cx.shows_raw), inner.width.into());
        widgets::footnote(widgets::pane(TITLE, focused), &remark).render(area, buffer);
        if count > 1 && !has_columns {
            let title = TITLE.len() as u16 + 1;
            let width = (inner.width + 1).saturating_sub(title);
            let edge = Rect { x: inner.x + title, y: area.y, width, height: 1 };
            let all: Vec<Tab> = self.experts.iter().map(Expert::tab).collect();
            self.places = tabs::draw(&all, self.current, edge, buffer);
        }
    }

    /// Draws the columns' names and the rules between them, and gives the area below the names.
    fn draw_headings(&mut self, area: Rect, buffer: &mut Buffer, focused: bool) -> Rect {
        for (at, column) in columns(self.experts.len(), area).into_iter().enumerate() {
            let is_current = focused && at == self.current;
            self.experts[at].heading(column.width.into(), is_current).render(column, buffer);
            if at > 0 {
                let rule = Block::new().borders(Borders::LEFT).border_style(DIM);
                rule.render(Rect { x: column.x - 2, width: 1, ..column }, buffer);
            }
            self.places.push((at, column));
        }
        Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area }
    }

    /// Only the replies that show are laid out. Gives how many rows are above the first that shows.
    fn draw_replies(
        &mut self,
        shown: Range<usize>,
        area: Rect,
        buffer: &mut Buffer,
        cx: &Cx,
    ) -> usize {
        let height = usize::from(area.height);
        let columns = columns(shown.len(), area);
        let mut replies = Vec::new();
        for (expert, column) in self.experts[shown.clone()].iter_mut().zip(&columns) {
            let look = Look { width: column.width, is_raw: cx.shows_raw };
            replies.push(expert.reply_view.rows(look, cx.is_hurried));
        }

        let hidden =
            replies.iter().map(|rows| rows.len().saturating_sub(height)).max().unwrap_or(0);
        self.rows_below = self.rows_below.min(hidden);
        for ((rows, column), expert) in replies.into_iter().zip(columns).zip(shown) {
            let mut top = rows.len().saturating_sub(height + self.rows_below);
            widgets::scrolled(rows, &mut top, column, buffer);
            self.windows.push(Window { expert, area: column, top });
        }
        hidden - self.rows_below
    }

    /// `↑ 12 · cached · 310 tokens`.
    fn remark(&self, above: usize, is_raw: bool) -> String {
        let replies = || self.experts.iter().map(|expert| &expert.reply_view);
        let tokens: u64 = replies().map(|reply_view| reply_view.reply.usage.completion).sum();
        let reasoning: u64 = replies().map(|reply_view| reply_view.reply.usage.reasoning).sum();
        let speed: f64 = replies().filter_map(ReplyView::speed).sum();
        let cached = replies().any(ReplyView::is_cached);

        let mut parts = Vec::new();
        if above > 0 {
            parts.push(format!("↑ {above}"));
        }
        if self.rows_below > 0 {
            parts.push(format!("↓ {}", self.rows_below));
        }
        if is_raw {
            parts.push("raw".to_owned());
        }
        if cached {
            parts.push("cached".to_owned());
        }
        if tokens > 0 {
            parts.push(text::count(tokens as usize, "token"));
        }
        if reasoning > 0 {
            parts.push(format!("{reasoning} reasoning"));
        }
        if speed > 0.0 && !cached {
            parts.push(format!("{speed:.1} tok/s"));
        }
        parts.join(" · ")
    }
}

fn open(calls: &[&ToolLine], cx: &mut Cx) {
    cx.open(Pager::new(text::count(calls.len(), "tool call"), tool_lines::all_opened(calls)));
}

fn columns(count: usize, area: Rect) -> Vec<Rect> {
    Layout::horizontal(vec![Constraint::Fill(1); count]).spacing(GUTTER).split(area).to_vec()
}

fn placeholder(question: Option<&Question>, cx: &Cx) -> Vec<Line<'static>> {
    let Some(question) = question else {
        return vec![Line::styled("Choose a material in Dataset to ask about it.", DIM)];
    };
    let key = cx.keymap.label(WorkbenchAction::Run);
    let mut lines = vec![Line::styled(format!("{key} asks:"), ACCENT)];
    lines.extend(widgets::lines(&question.text, DIM));
    lines
}
