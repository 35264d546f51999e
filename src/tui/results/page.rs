//! The pages of Results, and what each shows of a report.

use anyhow::Result;

use super::failures::Failures;
use crate::engine::Answer;
use crate::report::{
    Breakdown, Contents, Format, Grouping, HeatMap, Paired, Parity, Report, Series,
};
use crate::text::count;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Page {
    #[default]
    Chart,
    Table,
    HeatMap,
    Confusion,
    Parity,
    Compare,
    WeakSpots,
}

pub const PAGES: [(Page, &str); 7] = [
    (Page::Chart, "Chart"),
    (Page::Table, "Table"),
    (Page::HeatMap, "Heat map"),
    (Page::Confusion, "Confusion"),
    (Page::Parity, "Parity"),
    (Page::Compare, "Compare"),
    (Page::WeakSpots, "Weak spots"),
];

/// What a page shows, content out off the thread that draws.
#[derive(Default)]
pub enum Shown {
    Chart(Breakdown),
    Text(String),
    /// With the index of its series.
    HeatMap(usize, HeatMap),
    /// With its metrics in a line.
    Parity(Box<Parity>, String),
    Compare(Box<Paired>),
    Failures(Failures),
    #[default]
    Nothing,
}

/// A page's subjects by name, and what it shows for one of them.
pub struct Content {
    pub names: Vec<String>,
    pub shown: Shown,
}

impl Page {
    pub fn content(self, report: &Report, subject: usize) -> Result<Content> {
        Ok(match self {
            Self::Chart | Self::Table => {
                let groupings = report.groupings();
                let breakdown = report.breakdown(groupings.get(subject).unwrap_or(&Grouping::All));
                let shown = if self == Self::Chart {
                    Shown::Chart(breakdown)
                } else {
                    text(report, &Contents { breakdowns: vec![breakdown], ..Contents::default() })?
                };
                Content { names: groupings.iter().map(|by| report.title(by)).collect(), shown }
            }
            Self::HeatMap => heat_map(report, subject),
            Self::Confusion => confusion(report, subject)?,
            Self::Parity => parity(report, subject),
            Self::Compare => comparison(report, subject),
            Self::WeakSpots => {
                let failures = report.series.get(subject).map(Failures::of);
                let names = report.series.iter().map(|series| series.label.clone()).collect();
                Content { names, shown: failures.map_or(Shown::Nothing, Shown::Failures) }
            }
        })
    }
}

/// Every series with every later one.
pub fn pairs(report: &Report) -> impl Iterator<Item = (&Series, &Series)> {
    let series = report.series.iter().enumerate();
    series.flat_map(|(at, before)| report.series[at + 1..].iter().map(move |after| (before, after)))
}

/// Without the report's first line, which the pane's title holds.
fn text(report: &Report, contents: &Contents) -> Result<Shown> {
    let text = report.render(Format::Table, contents)?;
    let (_, rest) = text.split_once('\n').unwrap_or_default();
    Ok(Shown::Text(rest.into()))
}

fn heat_map(report: &Report, subject: usize) -> Content {
    let mut content = Content { names: Vec::new(), shown: Shown::Nothing };
    for (at, series) in report.series.iter().enumerate() {
        for map in series.heat_maps() {
            let is_shown = content.names.len() == subject;
            content.names.push(format!("{} · {}", series.label, map.domain));
            if is_shown {
                content.shown = Shown::HeatMap(at, map);
            }
        }
    }
    content
}

fn confusion(report: &Report, subject: usize) -> Result<Content> {
    let names: Vec<String> = report.closed_tasks().into_iter().map(str::to_owned).collect();
    let shown = match names.get(subject).cloned() {
        None => Shown::Text(
            "None of these tasks has options or classes. Parity plots answers that are values."
                .into(),
        ),
        confusion => text(report, &Contents { confusion, ..Contents::default() })?,
    };
    Ok(Content { names, shown })
}

fn parity(report: &Report, subject: usize) -> Content {
    let mut content = Content { names: Vec::new(), shown: Shown::Text(why_no_parity(report)) };
    for series in &report.series {
        for plot in series.parities() {
            let is_shown = content.names.len() == subject;
            content.names.push(format!("{} · {}", plot.task, series.label));
            if is_shown {
                let figures = series.errors_in_a_line(&plot.task);
                content.shown = Shown::Parity(plot.into(), figures);
            }
        }
    }
    content
}

fn why_no_parity(report: &Report) -> String {
    let values: Vec<&Answer> =
        report.answers().filter(|answer| answer.question.rubric.is_value_form()).collect();
    if values.is_empty() {
        return "None of these tasks was asked for its value. Settings has the form \"value\"."
            .into();
    }

    let how_many = |test: fn(&Answer) -> bool| values.iter().filter(|answer| test(answer)).count();
    let reasons = [
        (
            how_many(|one| one.grade().is_some_and(|grade| !grade.answered())),
            "had no readable value",
        ),
        (how_many(|one| one.error.is_some()), "failed"),
        (how_many(|one| one.is_pending()), "still to come"),
        (how_many(|one| one.question.rubric.truth.is_none()), "had no truth"),
    ];
    let mut text = format!("There is no point to plot among {}", count(values.len(), "reply"));
    for (n, reason) in reasons.into_iter().filter(|(n, _)| *n > 0) {
        text += &format!("; {n} {reason}");
    }
    text + ".\nThe heat map leads to each reply."
}

fn comparison(report: &Report, subject: usize) -> Content {
    let names = pairs(report).map(|(before, after)| format!("{} → {}", before.label, after.label));
    let shown = match pairs(report).nth(subject).map(|(before, after)| Paired::new(before, after)) {
        None => Shown::Text("Mark two runs with Space in the list to compare them.".into()),
        Some(Ok(paired)) => Shown::Compare(paired.into()),
        Some(Err(why)) => Shown::Text(format!("No comparison: {why}.")),
    };
    Content { names: names.collect(), shown }
}
