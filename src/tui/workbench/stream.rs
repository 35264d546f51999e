//! The Stream pane: the experts' replies, side by side as space allows.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::engine::{Answer, Ballot};
use crate::grade::{Grade, Unanswered};
use crate::text;
use crate::tui::reply_view::ReplyView;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN};

const NARROWEST: u16 = 14;

#[derive(Default)]
pub struct Stream {
    pub experts: Vec<Expert>,
    /// How many rows above the end it shows.
    back: usize,
    current: usize,
    single: bool,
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

    fn heading(&self, width: usize, is_current: bool) -> Line<'static> {
        let read = text::fit(&self.grade.as_ref().map(reading).unwrap_or_default(), width / 2);
        let style =
            self.grade.as_ref().and_then(|grade| grade.score).map_or(PLAIN, widgets::score_style);
        let name = text::pad(
            self.name.as_deref().unwrap_or("reply"),
            width.saturating_sub(read.width() + usize::from(!read.is_empty())),
        );
        let name =
            if is_current { Span::styled(name, ACCENT.bold().underlined()) } else { name.bold() };
        Line::from(vec![name, " ".into(), Span::styled(read, style.bold())])
    }
}

impl Stream {
    /// Shows a stored answer, with the same expert in view as before.
    pub fn show(&mut self, answer: Option<&Answer>) {
        let expert = |ballot: &Ballot| {
            let grades = answer.and_then(|answer| answer.grades.as_ref());
            let mut grade =
                grades.and_then(|grades| grades.standing().experts.get(ballot.position)).cloned();
            grade.iter_mut().for_each(|grade| {
                grade.span = answer.and_then(|answer| answer.words_read(ballot.position))
            });
            Expert::replied(ballot.clone(), grade)
        };

        self.experts = answer.iter().flat_map(|answer| &answer.ballots).map(expert).collect();
        self.back = 0;
        self.turn(0);
    }

    pub fn scroll(&mut self, rows: isize) {
        self.back = self.back.saturating_add_signed(rows.saturating_neg());
    }

    pub fn turn(&mut self, by: isize) {
        self.current = crate::tui::action::moved(self.current, by, self.experts.len());
    }

    pub fn toggle(&mut self) {
        self.single ^= true;
    }

    /// The place and the text of the reply that keys act on.
    pub fn current(&self) -> Option<(usize, &str)> {
        Some((self.current, &self.experts.get(self.current)?.reply_view.reply.text))
    }

    fn title(&self, shown: &std::ops::Range<usize>) -> String {
        let replies = || self.experts.iter().map(|expert| &expert.reply_view);
        let tokens: u64 = replies().map(|reply_view| reply_view.reply.usage.completion).sum();
        let reasoning: u64 = replies().map(|reply_view| reply_view.reply.usage.reasoning).sum();
        let (cached, speed): (_, f64) =
            (replies().any(ReplyView::is_cached), replies().filter_map(ReplyView::speed).sum());
        let parts = [
            Some("Stream".to_owned()),
            (shown.len() < self.experts.len())
                .then(|| format!("← {} of {} →", self.current + 1, self.experts.len())),
            cached.then(|| "cached".to_owned()),
            (tokens > 0).then(|| text::count(tokens as usize, "token")),
            (reasoning > 0).then(|| format!("{reasoning} reasoning")),
            (speed > 0.0 && !cached).then(|| format!("{speed:.1} tok/s")),
            (self.back > 0).then(|| format!("↓ {}", self.back)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// Until there is a reply, it shows the question and the key that asks it.
    pub fn draw(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        focused: bool,
        question: Option<&str>,
        key: &str,
    ) {
        let fitting = if self.single {
            1
        } else {
            usize::from(area.width.saturating_sub(1) / (NARROWEST + 3)).max(1)
        };
        let first = (self.current + 1).saturating_sub(fitting);
        let shown = first..self.experts.len().min(first + fitting);
        let inner =
            widgets::pane("", focused).inner(area).inner(ratatui::layout::Margin::new(1, 0));
        let columns =
            Layout::horizontal(shown.clone().map(|_| Constraint::Fill(1))).spacing(3).split(inner);
        let height = usize::from(inner.height.saturating_sub(1));
        let lengths = self.experts[shown.clone()]
            .iter_mut()
            .zip(columns.iter())
            .map(|(expert, column)| expert.reply_view.rows(column.width).len());
        self.back = self.back.min(lengths.max().unwrap_or(0).saturating_sub(height));
        widgets::pane(&self.title(&shown), focused).render(area, buffer);
        if let Some(question) = question.filter(|_| shown.is_empty()) {
            let lines =
                [vec![Line::styled(format!("{key} asks:"), ACCENT)], widgets::lines(question, DIM)]
                    .concat();
            Paragraph::new(widgets::wrap(lines, inner.width)).render(inner, buffer);
        }
        for (at, column) in shown.clone().zip(columns.iter()) {
            let expert = &mut self.experts[at];
            let mut lines =
                vec![expert.heading(column.width.into(), focused && at == self.current)];
            let rows = expert.reply_view.rows(column.width);
            lines.extend(
                rows.iter()
                    .skip(rows.len().saturating_sub(height + self.back))
                    .take(height)
                    .cloned(),
            );
            Paragraph::new(lines).render(*column, buffer);
            if at > shown.start {
                Block::new()
                    .borders(Borders::LEFT)
                    .border_style(DIM)
                    .render(Rect { x: column.x - 2, width: 1, ..*column }, buffer);
            }
        }
    }
}
