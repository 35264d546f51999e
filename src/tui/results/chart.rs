//! Bars of a metric, and the comparison of two series.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::report::{Bar, Breakdown, Figures, Group, Marks, Metric, Paired, Report};
use crate::text::{self, amount};
use crate::tui::widgets::{self, DIM, PLAIN, WARN};

const COLOURS: [Color; 6] =
    [Color::Cyan, Color::Magenta, Color::Blue, Color::Yellow, Color::Green, Color::Red];
const NEIGHBOURS: &str = "  neighbours";
const NOT_BEATEN: &str = " not beaten";
const SHORTEST_BAR: usize = 10;
const LONGEST_BAR: usize = 60;

enum Row {
    /// Over the bars of a group's series.
    Heading(String),
    Bar {
        label: String,
        bar: Bar,
        style: Style,
        figures: Line<'static>,
    },
}

/// The figures always show whole. The labels come next, and the bars take what is left.
pub fn lines(
    report: &Report,
    breakdown: &Breakdown,
    metric: Metric,
    width: u16,
) -> Vec<Line<'static>> {
    let rows = rows(report, breakdown, metric);
    let mut labels = 0;
    let mut room = usize::from(width);
    for row in &rows {
        if let Row::Bar { label, figures, .. } = row {
            labels = labels.max(label.width());
            room = room.min(usize::from(width).saturating_sub(figures.width() + 1));
        }
    }
    let labels = labels.min(room.saturating_sub(SHORTEST_BAR).max(room / 2));
    let cells = (room - labels).min(LONGEST_BAR);

    let mut meaning = metric.meaning().to_owned();
    if matches!(metric, Metric::Accuracy | Metric::Mae) {
        meaning += " [95% interval]; │ marks the best constant answer";
    }
    let mut lines = widgets::wrap([Line::styled(meaning, DIM)], width);

    let full = breakdown.full_bar(metric);
    for row in rows {
        match row {
            Row::Heading(title) => lines.push(text::fit(&title, width.into()).bold().into()),
            Row::Bar { label, bar, style, figures } => {
                let mut line = Line::from(text::pad(&label, labels) + " ");
                line.extend(bar.scaled(full).drawn(cells).into_iter().map(|cell| match cell {
                    '·' => "·".dim(),
                    '│' | '┃' => cell.to_string().into(),
                    _ => Span::styled(cell.to_string(), style),
                }));
                line.extend(figures.spans);
                lines.push(line);
            }
        }
    }

    let legend = Marks::of(report.answers()).legend().into_iter();
    lines.extend(widgets::wrap(legend.map(|line| Line::styled(line, WARN)), width));
    let calls = report.tool_use().into_iter().flat_map(|line| widgets::lines(&line, DIM));
    lines.extend(widgets::wrap(calls, width));
    lines
}

fn rows(report: &Report, breakdown: &Breakdown, metric: Metric) -> Vec<Row> {
    let has_several = report.series.len() > 1;
    let mut rows = Vec::new();
    for group in &breakdown.groups {
        if has_several {
            rows.push(Row::Heading(group.title()));
        }
        for (at, (series, figures)) in report.series.iter().zip(&group.figures).enumerate() {
            let Some(Figures { metrics, marks, .. }) = figures else { continue };
            let bar = metric.bar(metrics);
            let value = bar.value.map_or("   -".into(), |value| figure(metric, value));
            let interval = bar.interval.map(|ends| ends.map(|end| figure(metric, end)).join(", "));
            let interval = interval.map(|ends| format!(" [{ends}]"));

            let mut figures = Line::from(format!(" {value}"));
            figures.push_span(format!("{} n {} ", interval.unwrap_or_default(), metrics.n).dim());
            figures.push_span(Span::styled(marks.letters(), WARN));
            let label = if has_several { format!("  {}", series.label) } else { group.title() };
            rows.push(Row::Bar {
                label,
                bar,
                style: PLAIN.fg(COLOURS[at % COLOURS.len()]),
                figures,
            });
        }
        rows.extend(neighbours(group, metric));
    }
    rows
}

/// An error has the task's unit, and so any size.
fn figure(metric: Metric, value: f64) -> String {
    if metric == Metric::Mae { amount(value) } else { format!("{value:.2}") }
}

/// What the nearest measured materials score with no model: a row for each different figure.
fn neighbours(group: &Group, metric: Metric) -> Vec<Row> {
    let all = || group.figures.iter().flatten().map(|own| &own.metrics.baselines.neighbours);
    let is_beaten = all().any(|baseline| baseline.beaten == Some(true));

    let mut values = Vec::new();
    for baseline in all() {
        let value = match metric {
            Metric::Accuracy => baseline.figures.accuracy,
            Metric::Mae => baseline.figures.mae,
            Metric::Capability | Metric::F1 | Metric::HallucinationDrop => None,
        };
        values.extend(value.map(|value| (value, baseline.n)));
    }
    values.dedup();

    let row = |(value, n)| {
        let mut figures = Line::from(format!(" {} n {n}", figure(metric, value)).dim());
        if !is_beaten {
            figures.push_span(Span::styled(NOT_BEATEN, WARN));
        }
        let bar = Bar { value: Some(value), interval: None, baseline: None };
        Row::Bar { label: NEIGHBOURS.into(), bar, style: DIM, figures }
    };
    values.into_iter().map(row).collect()
}

pub fn draw_comparison(
    paired: &Paired,
    selected: usize,
    top: &mut usize,
    area: Rect,
    buffer: &mut Buffer,
) {
    let mut head = widgets::lines(paired.sides_text().trim_end(), PLAIN);
    let style = paired.verdict.map_or(WARN, widgets::verdict_style);
    head.extend(widgets::wrap([Line::styled(paired.conclusion(), style.bold())], area.width));
    head.extend(widgets::wrap(
        paired.notes().into_iter().map(|note| Line::styled(note, WARN)),
        area.width,
    ));

    let [above, list] =
        Layout::vertical([Constraint::Length(head.len() as u16 + 1), Constraint::Fill(1)])
            .areas(area);
    Paragraph::new(head).render(above, buffer);

    let cells = |at: usize| {
        let one = &paired.changed[at];
        let before = one.change.before;
        let after = one.change.after;
        vec![
            text::fit(&one.material, 28),
            one.task.clone(),
            format!("{:+.2}", after - before),
            one.sides[0].describe(before),
            one.sides[1].describe(after),
        ]
    };
    let table = widgets::Table {
        heading: &["material", "task", "change", "before", "after"],
        length: paired.changed.len(),
        selected,
        top: *top,
    };
    *top = table.draw(cells, list, buffer).top;
}
