//! The Results view: the analyses of some runs, a page each.

mod chart;
mod heat_map;
mod reply;

use std::sync::Arc;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::action::{self, Action, actions, moved, rows_moved};
use super::context::Cx;
use super::dialog::{Item, Picker};
use super::effect::to;
use super::files::save_as;
use super::runs::Runs;
use super::view::{Input, View};
use super::widgets::{self, DIM, PLAIN, SELECTED, WARN};
use crate::error::bad_input;
use crate::report::{Breakdown, Contents, Format, Grouping, HeatMap, Metric, Paired, Report};
use crate::store::{Detail, RunId};

const SCOPE: &str = "Results";

actions! {
    SCOPE => {
        GROUP_BY: "group-by", "b", "group by", "Group by task, domain, output type, paradigm or a trait";
        METRIC: "metric", "v", "metric", "Chart the next metric";
        PICK: "pick", "t", "choose", "Choose this page's task, map or pair";
        SHOW_REPLY: "show-reply", "enter", "reply", "Show the reply behind this score";
        EXPORT_REPORT: "export-report", "x", "export", "Export the report as HTML, Markdown, CSV, JSON or text";
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Chart,
    Table,
    HeatMap,
    Confusion,
    Compare,
}

const PAGES: [(Page, &str); 5] = [
    (Page::Chart, "Chart"),
    (Page::Table, "Table"),
    (Page::HeatMap, "Heat map"),
    (Page::Confusion, "Confusion"),
    (Page::Compare, "Compare"),
];

/// What a page shows, worked out off the thread that draws.
#[derive(Default)]
enum Shown {
    Chart(Breakdown),
    Text(String),
    /// With the index of its series.
    HeatMap(usize, HeatMap),
    Compare(Box<Paired>),
    #[default]
    Nothing,
}

#[derive(Default)]
pub struct Results {
    report: Option<Arc<Report>>,
    page: Page,
    metric: usize,
    /// For each page, which of its subjects shows. Chart and table share the first.
    subjects: [usize; 4],
    /// The subjects of this page.
    names: Vec<String>,
    shown: Shown,
    /// Row and column: a cursor, or how far a text is scrolled.
    at: (usize, usize),
    top: (usize, usize),
}

/// A page's subjects by name, and what it shows for one of them.
fn work_out(report: &Report, page: Page, subject: usize) -> Result<(Vec<String>, Shown)> {
    // The pane's title already holds the report's first line.
    let text = |contents| {
        report
            .render(Format::Table, &contents)
            .map(|text| Shown::Text(text.split_once('\n').unwrap_or_default().1.into()))
    };
    let series = || report.series.iter().enumerate();
    Ok(match page {
        Page::Chart | Page::Table => {
            let groupings = report.groupings();
            let breakdown = report.breakdown(groupings.get(subject).unwrap_or(&Grouping::All));
            let shown = if page == Page::Chart {
                Shown::Chart(breakdown)
            } else {
                text(Contents { breakdowns: vec![breakdown], ..Contents::default() })?
            };
            (groupings.iter().map(|by| report.title(by)).collect(), shown)
        }
        Page::HeatMap => {
            let maps: Vec<_> = series()
                .flat_map(|(at, series)| series.heat_maps().into_iter().map(move |map| (at, map)))
                .collect();
            let names = maps
                .iter()
                .map(|(at, map)| format!("{} · {}", report.series[*at].label, map.domain))
                .collect();
            (
                names,
                maps.into_iter()
                    .nth(subject)
                    .map_or(Shown::Nothing, |(at, map)| Shown::HeatMap(at, map)),
            )
        }
        Page::Confusion => {
            let tasks: Vec<String> = report.closed_tasks().into_iter().map(str::to_owned).collect();
            let shown = tasks
                .get(subject)
                .map(|task| text(Contents { confusion: Some(task.clone()), ..Contents::default() }))
                .transpose()?;
            (
                tasks,
                shown.unwrap_or(Shown::Text("None of these tasks has options or classes.".into())),
            )
        }
        Page::Compare => {
            let pairs: Vec<_> = series()
                .flat_map(|(at, before)| {
                    report.series[at + 1..].iter().map(move |after| (before, after))
                })
                .collect();
            let shown = match pairs.get(subject) {
                None => Shown::Text("Mark two runs with Space in the list to compare them.".into()),
                Some((before, after)) => Paired::new(before, after)
                    .map_or(Shown::Text("These two share no scored question.".into()), |paired| {
                        Shown::Compare(paired.into())
                    }),
            };
            (
                pairs
                    .iter()
                    .map(|(before, after)| format!("{} → {}", before.label, after.label))
                    .collect(),
                shown,
            )
        }
    })
}

impl Results {
    pub fn open(runs: Vec<RunId>, cx: &mut Cx) {
        cx.query_first(move |engine| {
            let runs = runs.iter().map(|id| engine.store.run(*id)).collect::<Result<_>>()?;
            let mut report = Report::load(&engine.store, runs, Detail::Grades)?;
            // A revision that was run later only to be compared with is still the earlier one.
            if report.series.iter().all(|series| series.strategy == report.series[0].strategy) {
                report.series.sort_by_key(|series| {
                    series.answers.iter().map(|answer| answer.trial.revision).max()
                });
            }
            let report = Arc::new(report);
            Ok(to(|view: &mut Self, cx| {
                let page = if report.runs.len() == 2 { Page::Compare } else { Page::Chart };
                let by_task = report
                    .groupings()
                    .iter()
                    .position(|by| *by == Grouping::Task)
                    .filter(|_| report.series.len() < 3);
                *view = Self {
                    report: Some(report),
                    page,
                    subjects: [by_task.unwrap_or(0), 0, 0, 0],
                    ..Self::default()
                };
                view.turn_to(page, cx);
                cx.show::<Self>();
            }))
        });
    }

    fn subject(&mut self) -> &mut usize {
        &mut self.subjects[(self.page as usize).saturating_sub(1)]
    }

    fn turn_to(&mut self, page: Page, cx: &mut Cx) {
        self.page = page;
        let (Some(report), subject) = (self.report.clone(), *self.subject()) else { return };
        cx.query_first(move |_| {
            let (names, shown) = work_out(&report, page, subject)?;
            Ok(to(|view: &mut Self, _| {
                (view.names, view.shown, view.at, view.top) = (names, shown, (0, 0), (0, 0))
            }))
        });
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
            _ => (usize::MAX, 1),
        };
        self.at = (moved(self.at.0, rows, height), moved(self.at.1, columns, width));
    }

    fn show_reply(&self, cx: &mut Cx) {
        let answers = match (&self.shown, &self.report) {
            (Shown::HeatMap(series, map), Some(report)) => map.cells[self.at.0][self.at.1]
                .iter()
                .map(|cell| report.series[*series].answers[cell.answer].id)
                .collect(),
            (Shown::Compare(paired), _) => paired
                .changed
                .get(self.at.0)
                .iter()
                .flat_map(|one| &one.sides)
                .map(|side| side.answer.id)
                .collect(),
            _ => Vec::new(),
        };
        reply::open(answers, cx);
    }

    fn export(&mut self, cx: &mut Cx) {
        let (Some(report), subject) = (self.report.clone(), self.subjects[0]) else { return };
        let intro = "The ending decides the format: html, md, csv, json or txt.";
        save_as(
            cx,
            "Export the report",
            &format!("{}.html", report.name().replace(',', "")),
            intro,
            move |engine, path| {
                let format = Format::of_file(path).ok_or_else(|| bad_input!("{intro}"))?;
                let report = Report::load(&engine.store, report.runs.clone(), format.detail())?;
                let breakdowns = vec![
                    report.breakdown(report.groupings().get(subject).unwrap_or(&Grouping::All)),
                ];
                report.render(format, &Contents { breakdowns, ..Contents::default() })
            },
        );
    }
}

impl View for Results {
    fn tab(&self) -> Action {
        action::SHOW_RUNS
    }

    fn actions(&self) -> &'static [Action] {
        ACTIONS
    }

    fn scopes(&self) -> [&'static str; 2] {
        [SCOPE; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Action> {
        let own: &[Action] = match self.page {
            Page::Chart => &[GROUP_BY, METRIC],
            Page::Table => &[GROUP_BY],
            Page::Confusion => &[PICK],
            Page::HeatMap | Page::Compare => &[SHOW_REPLY, PICK],
        };
        [&[Action { hint: "page", ..action::NEXT_PANE }], own, &[EXPORT_REPORT, action::SHOW_RUNS]]
            .concat()
    }

    fn act(&mut self, action: Action, cx: &mut Cx) -> bool {
        match action {
            action::CANCEL => cx.show::<Runs>(),
            action::NEXT_PANE => self.turn_to(PAGES[(self.page as usize + 1) % PAGES.len()].0, cx),
            action::PREVIOUS_PANE => {
                self.turn_to(PAGES[(self.page as usize + PAGES.len() - 1) % PAGES.len()].0, cx)
            }
            action::LEFT => self.step(0, -1, cx),
            action::RIGHT => self.step(0, 1, cx),
            METRIC => self.metric = (self.metric + 1) % Metric::ALL.len(),
            GROUP_BY | PICK => {
                let item = |(at, name): (usize, &String)| {
                    Item::new(name, "", to(move |view: &mut Self, cx| view.choose(at, cx)))
                };
                cx.open(Picker::new("Show", self.names.iter().enumerate().map(item)));
            }
            SHOW_REPLY => self.show_reply(cx),
            EXPORT_REPORT => self.export(cx),
            _ => return rows_moved(action).map(|rows| self.step(rows, 0, cx)).is_some(),
        }
        true
    }

    fn input(&mut self, input: Input, cx: &mut Cx) {
        if let Input::Mouse(mouse) = input {
            self.step(widgets::wheel(mouse).unwrap_or(0), 0, cx);
        }
    }

    fn enter(&mut self, cx: &mut Cx) {
        if self.report.is_none() {
            cx.show::<Runs>();
        }
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, _: &Cx) -> Option<Position> {
        let report = self.report.clone()?;
        let inner = widgets::framed(
            widgets::pane(&format!("{} · {}", report.name(), report.subject()), true),
            area,
            buffer,
        );
        let mut head = vec![
            PAGES
                .iter()
                .map(|(page, name)| {
                    Span::styled(
                        format!(" {name} "),
                        if *page == self.page { SELECTED } else { DIM },
                    )
                })
                .collect::<Line>(),
        ];
        let (subject, metric) = (*self.subject(), Metric::ALL[self.metric]);
        let about =
            if self.page == Page::Chart { format!("{} by ", metric.name()) } else { String::new() };
        let turns = self.names.len() > 1 && self.page != Page::HeatMap;
        let place = self
            .names
            .get(subject)
            .map(|name| format!("{about}{name}{}", if turns { "  ← →" } else { "" }));
        head.extend(place.iter().flat_map(|place| widgets::lines(place, PLAIN.bold())));
        head.extend(
            report
                .warnings()
                .iter()
                .take(1)
                .filter(|_| !matches!(self.shown, Shown::Text(_)))
                .map(|warning| Line::styled(warning.clone(), WARN)),
        );
        let [above, body] =
            Layout::vertical([Constraint::Length(head.len() as u16), Constraint::Fill(1)])
                .areas(inner);
        Paragraph::new(head).render(above, buffer);
        match &self.shown {
            Shown::Chart(breakdown) => widgets::scrolled(
                &chart::lines(&report, breakdown, metric, body.width),
                &mut self.at.0,
                body,
                buffer,
            ),
            Shown::Text(text) => widgets::scrolled(
                &widgets::wrap(widgets::lines(text, PLAIN), body.width),
                &mut self.at.0,
                body,
                buffer,
            ),
            Shown::HeatMap(_, map) => heat_map::draw(map, self.at, &mut self.top, body, buffer),
            Shown::Compare(paired) => {
                chart::draw_comparison(paired, self.at.0, &mut self.top.0, body, buffer)
            }
            Shown::Nothing => {}
        }
        None
    }
}
