//! The Results view: the analyses of some runs, a page each.

mod chart;
mod failures;
mod heat_map;
mod page;
mod parity;
mod reply;

use std::sync::Arc;

use anyhow::{Context, Result};
use clap::ValueEnum;
use crossterm::event::MouseEventKind;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::action::{Action, AppAction, Hint, Move, RESULTS, ResultsAction, hint, moved};
use super::batches;
use super::context::Cx;
use super::dialog::{Item, Picker};
use super::files::save_as;
use super::inbox::Inbox;
use super::input::Input;
use super::latest::Latest;
use super::request::{Request, ViewId};
use super::view::View;
use super::widgets::{self, DIM, PLAIN, SELECTED, WARN};
use crate::engine::{Choices, Detail, Engine, RunId};
use crate::error::bad_input;
use crate::report::{Contents, Format, Grouping, Metric, Report};
use heat_map::Cell;
use page::{Content, PAGES, Page, Shown, pairs};

#[derive(Default)]
pub struct Results {
    report: Option<Arc<Report>>,
    is_opening: bool,
    title: String,
    page: Page,
    metric: Metric,
    /// For each page, which of its subjects shows. Chart and table share the first.
    subjects: [usize; 6],
    /// The subjects of this page.
    names: Vec<String>,
    shown: Shown,
    working: Latest,
    /// A cursor, or how far a text is scrolled.
    at: Cell,
    top: Cell,
    plot: parity::Drawn,
    inbox: Inbox<Self>,
}

impl Results {
    pub fn act(&mut self, action: ResultsAction, cx: &mut Cx) {
        match action {
            ResultsAction::Metric => {
                let all = Metric::value_variants();
                let at = all.iter().position(|metric| *metric == self.metric).unwrap_or(0);
                self.metric = all[(at + 1) % all.len()];
            }
            ResultsAction::GroupBy | ResultsAction::Pick => {
                let item = |(at, name): (usize, &String)| {
                    Item::new(name, "", self.inbox.update(move |view, cx| view.choose(at, cx)))
                };
                cx.open(Picker::new("Show", self.names.iter().enumerate().map(item)));
            }
            ResultsAction::ShowReply => self.show_reply(cx),
            ResultsAction::RunAgain => self.run_again(cx),
            ResultsAction::ExportReport => self.export(cx),
        }
    }

    /// Whether no run has been opened yet.
    pub fn is_empty(&self) -> bool {
        self.report.is_none() && !self.is_opening
    }

    pub fn open(&mut self, runs: Vec<RunId>, cx: &mut Cx) {
        // With a new inbox, nothing that was asked for earlier runs arrives.
        let empty = Self { is_opening: true, title: RESULTS.into(), ..Self::default() };
        let earlier = std::mem::replace(self, empty).report;
        cx.request(Request::Show(ViewId::Results));

        let inbox = self.inbox.clone();
        cx.read(move |engine| {
            // Freeing a large report takes longer than a frame may.
            drop(earlier);
            let loaded = load(engine, &runs);
            inbox.update(|view, cx| {
                view.is_opening = false;
                match loaded {
                    Ok((report, title)) => view.show(report, title, cx),
                    Err(error) => {
                        cx.complain(error);
                        cx.request(Request::Show(ViewId::Runs));
                    }
                }
            })
        });
    }

    /// Starts on the page, metric and grouping that suit the report.
    fn show(&mut self, report: Report, title: String, cx: &mut Cx) {
        let has_values = report.answers().all(|answer| answer.question.rubric.is_value_form());
        let page = match report.runs.len() {
            2 => Page::Compare,
            _ if has_values => Page::Parity,
            _ => Page::Chart,
        };
        let by_task = report.groupings().iter().position(|by| *by == Grouping::Task);
        let grouping = if report.series.len() < 3 { by_task.unwrap_or(0) } else { 0 };

        self.report = Some(Arc::new(report));
        self.title = title;
        self.metric = if has_values { Metric::Mae } else { Metric::Accuracy };
        self.subjects[0] = grouping;
        self.turn_to(page, cx);
    }

    fn subject(&mut self) -> &mut usize {
        &mut self.subjects[(self.page as usize).saturating_sub(1)]
    }

    fn turn_to(&mut self, page: Page, cx: &mut Cx) {
        self.page = page;
        self.names.clear();
        self.shown = Shown::Nothing;
        self.at = Cell::default();
        self.top = Cell::default();

        let Some(report) = self.report.clone() else { return };
        if !self.working.begin() {
            return;
        }
        let subject = *self.subject();
        let inbox = self.inbox.clone();
        cx.read(move |_| {
            let content = page.content(&report, subject);
            inbox.update(|view, cx| view.receive(content, cx))
        });
    }

    fn receive(&mut self, content: Result<Content>, cx: &mut Cx) {
        if self.working.end() {
            return self.turn_to(self.page, cx);
        }
        match content {
            Ok(Content { names, shown }) => {
                self.names = names;
                self.shown = shown;
            }
            Err(error) => cx.complain(error),
        }
    }

    fn choose(&mut self, subject: usize, cx: &mut Cx) {
        *self.subject() = subject;
        self.turn_to(self.page, cx);
    }

    fn step(&mut self, rows: isize, columns: isize, cx: &mut Cx) {
        let (height, width) = match &self.shown {
            Shown::HeatMap(_, map) => (map.materials.len(), map.tasks.len()),
            _ if columns != 0 => {
                let subject = moved(*self.subject(), columns, self.names.len());
                return self.choose(subject, cx);
            }
            Shown::Compare(paired) => (paired.changed.len(), 1),
            Shown::Parity(plot, _) => (plot.points.len(), 1),
            Shown::Failures(failures) => (failures.rows(), 1),
            _ => (usize::MAX, 1),
        };
        self.at = Cell {
            row: moved(self.at.row, rows, height),
            column: moved(self.at.column, columns, width),
        };
    }

    fn show_reply(&self, cx: &mut Cx) {
        let answers = match (&self.shown, &self.report) {
            (Shown::HeatMap(series, map), Some(report)) => map.cells[self.at.row][self.at.column]
                .iter()
                .map(|cell| report.series[*series].answers[cell.answer].id)
                .collect(),
            (Shown::Compare(paired), _) => match paired.changed.get(self.at.row) {
                Some(changed) => changed.sides.iter().map(|side| side.answer.id).collect(),
                None => Vec::new(),
            },
            (Shown::Parity(plot, _), _) => {
                plot.points.get(self.at.row).map(|point| point.answers.clone()).unwrap_or_default()
            }
            (Shown::Failures(failures), _) => Vec::from_iter(failures.answer(self.at.row)),
            _ => Vec::new(),
        };
        reply::open(answers, cx);
    }

    /// Runs the compared pair's first prompt as its second was run.
    fn run_again(&mut self, cx: &mut Cx) {
        let subject = *self.subject();
        let Some(report) = self.report.clone().filter(|_| self.page == Page::Compare) else {
            return cx.complain("this works on the Compare page");
        };
        batches::launch(cx, move |engine| {
            let (before, after) =
                pairs(&report).nth(subject).context("there is no pair to compare")?;
            let run = engine.run(after.run)?;
            engine.order_again(&before.answers, &after.answers, &run, &Choices::default())
        });
    }

    /// The pages' names, the subject that shows, and the report's first warning.
    fn head(&mut self, report: &Report, width: u16) -> Vec<Line<'static>> {
        let tab = |(page, name): (Page, &str)| match page == self.page {
            true => Span::styled(format!("▸{name} "), SELECTED),
            false => Span::styled(format!(" {name} "), DIM),
        };
        let tabs: Line = PAGES.into_iter().map(tab).collect();

        let mut lines = Vec::new();
        let subject = *self.subject();
        if let Some(name) = self.names.get(subject) {
            let mut place = name.clone();
            if self.page == Page::Chart {
                place = format!("{} by {name}", self.metric.name());
            }
            if self.names.len() > 1 && self.page != Page::HeatMap {
                place += "  ←\u{a0}→";
            }
            lines.extend(widgets::lines(&place, PLAIN.bold()));
        }

        // A report in text holds its warnings already.
        if !matches!(self.shown, Shown::Text(_))
            && let Some(warning) = report.warnings().first()
        {
            lines.extend(widgets::lines(warning, WARN));
        }
        [vec![tabs], widgets::wrap(lines, width)].concat()
    }

    fn export(&mut self, cx: &mut Cx) {
        let Some(report) = self.report.clone() else { return };
        let subject = self.subjects[0];
        let name = format!("{}.html", report.name().replace(',', ""));
        let intro = "The ending decides the format: html, md, csv, json or txt.";

        save_as(cx, "Export the report", &name, intro, move |engine, path| {
            let format = Format::of_file(path).ok_or_else(|| bad_input!("{intro}"))?;
            let report = Report::load(engine, report.runs.clone(), format.detail())?;
            let breakdown =
                report.breakdown(report.groupings().get(subject).unwrap_or(&Grouping::All));
            report.render(format, &Contents { breakdowns: vec![breakdown], ..Contents::default() })
        });
    }
}

/// The report of these runs, and its title.
fn load(engine: &Engine, runs: &[RunId]) -> Result<(Report, String)> {
    let runs = runs.iter().map(|id| engine.run(*id)).collect::<Result<_>>()?;
    let mut report = Report::load(engine, runs, Detail::Grades)?;

    // A revision that was run later only to be compared with is still the earlier one.
    if report.series.iter().all(|series| series.strategy == report.series[0].strategy) {
        report
            .series
            .sort_by_key(|series| series.answers.iter().map(|answer| answer.trial.revision).max());
    }
    let title = format!("{} · {}", report.name(), report.subject());
    Ok((report, title))
}

impl View for Results {
    fn tab(&self) -> AppAction {
        AppAction::ShowRuns
    }

    fn scopes(&self) -> [&'static str; 2] {
        [RESULTS; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        let has_verdict = matches!(&self.shown, Shown::Compare(paired) if paired.verdict.is_some());
        let own: &[ResultsAction] = match self.page {
            Page::Chart => &[ResultsAction::GroupBy, ResultsAction::Metric],
            Page::Table => &[ResultsAction::GroupBy],
            Page::Confusion => &[ResultsAction::Pick],
            Page::Compare if self.names.is_empty() => &[],
            Page::Compare if !has_verdict => {
                &[ResultsAction::RunAgain, ResultsAction::ShowReply, ResultsAction::Pick]
            }
            Page::HeatMap | Page::Parity | Page::Compare | Page::WeakSpots => {
                &[ResultsAction::ShowReply, ResultsAction::Pick]
            }
        };

        let mut hints = vec![Hint { label: "page", ..hint(AppAction::NextPane) }];
        hints.extend(own.iter().copied().map(hint));
        hints.extend([hint(ResultsAction::ExportReport), hint(AppAction::ShowRuns)]);
        hints
    }

    fn is_ready_for(&self, action: Action, _: &Cx) -> bool {
        match action {
            Action::App(AppAction::NextPane | AppAction::PreviousPane) => !self.is_opening,
            Action::App(_) => true,
            _ => !self.is_opening && self.working == Latest::Idle,
        }
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, cx: &mut Cx) {
        match movement {
            Move::Left => self.step(0, -1, cx),
            Move::Right => self.step(0, 1, cx),
            Move::Open => {}
            Move::Up | Move::Down | Move::PageUp | Move::PageDown | Move::Top | Move::Bottom => {
                self.step(movement.rows().unwrap_or(0), 0, cx)
            }
        }
    }

    fn switch_pane(&mut self, step: isize, cx: &mut Cx) {
        let next = (self.page as isize + step).rem_euclid(PAGES.len() as isize);
        let (page, _) = PAGES[next as usize];
        self.turn_to(page, cx);
    }

    fn cancel(&mut self, cx: &mut Cx) {
        cx.request(Request::Show(ViewId::Runs));
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        let Input::Mouse(mouse) = input else { return };
        self.step(widgets::wheel(mouse).unwrap_or(0), 0, cx);

        if let (Shown::Parity(plot, _), MouseEventKind::Down(_)) = (&self.shown, mouse.kind) {
            self.at.row = self.plot.point_at(plot, mouse.column, mouse.row).unwrap_or(self.at.row);
        }
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, _: &Cx) -> Option<Position> {
        let inner = widgets::framed(&self.title, true, area, buffer);
        let Some(report) = self.report.clone() else {
            Line::styled("Reading…", DIM).render(inner, buffer);
            return None;
        };

        let head = self.head(&report, inner.width);
        let heights = [Constraint::Length(head.len() as u16), Constraint::Fill(1)];
        let [above, body] = Layout::vertical(heights).areas(inner);
        Paragraph::new(head).render(above, buffer);

        match &self.shown {
            Shown::Chart(breakdown) => {
                let rows = chart::lines(&report, breakdown, self.metric, body.width);
                widgets::scrolled(&rows, &mut self.at.row, body, buffer);
            }
            Shown::Text(text) => {
                let rows = widgets::wrap(widgets::lines(text, PLAIN), body.width);
                widgets::scrolled(&rows, &mut self.at.row, body, buffer);
            }
            Shown::HeatMap(_, map) => heat_map::draw(map, self.at, &mut self.top, body, buffer),
            Shown::Compare(paired) => {
                chart::draw_comparison(paired, self.at.row, &mut self.top.row, body, buffer)
            }
            Shown::Parity(plot, figures) => {
                self.plot =
                    parity::draw(plot, figures, self.at.row, &mut self.top.row, body, buffer);
            }
            Shown::Failures(failures) => failures.draw(self.at.row, body, buffer),
            Shown::Nothing if self.working != Latest::Idle => {
                Line::styled("Calculating…", DIM).render(body, buffer)
            }
            Shown::Nothing => {}
        }
        None
    }
}
