//! Bars of a metric, and the comparison of two series.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::grade::Metrics;
use crate::report::{Bar, Breakdown, Marks, Metric, Paired, Report};
use crate::text;
use crate::tui::widgets::{self, DIM, PLAIN, WARN};

const COLOURS: [Color; 6] =
    [Color::Cyan, Color::Magenta, Color::Blue, Color::Yellow, Color::Green, Color::Red];
/// Room for `0.71 [0.58, 0.83] n 1280 LT`.
const FIGURES: usize = 29;
const NEIGHBOURS: &str = "  neighbours";

pub fn lines(
    report: &Report,
    breakdown: &Breakdown,
    metric: Metric,
    width: u16,
) -> Vec<Line<'static>> {
    let several = report.series.len() > 1;
    let names: Vec<String> = match several {
        true => report.series.iter().map(|series| format!("  {}", series.label)).collect(),
        false => breakdown.groups.iter().map(|group| group.title()).collect(),
    };
    let labels = names
        .iter()
        .map(|name| name.width())
        .fold(NEIGHBOURS.len(), usize::max)
        .min(usize::from(width / 3));
    let bars = usize::from(width).saturating_sub(labels + 1 + FIGURES).clamp(5, 60);
    let baseline = if matches!(metric, Metric::Accuracy | Metric::Mae) {
        " [95% interval]; │ marks the best constant answer"
    } else {
        ""
    };
    let mut lines =
        widgets::wrap([Line::styled(format!("{}{baseline}", metric.meaning()), DIM)], width);
    let full = breakdown.full_bar(metric);
    for (row, group) in breakdown.groups.iter().enumerate() {
        lines.extend(several.then(|| Line::from(text::fit(&group.title(), width.into()).bold())));
        for (series, figures) in group
            .figures
            .iter()
            .enumerate()
            .filter_map(|(at, figures)| Some((at, figures.as_ref()?)))
        {
            let bar = metric.bar(&figures.metrics);
            let mut line =
                Line::from(text::pad(&names[if several { series } else { row }], labels) + " ");
            let style = |cell| {
                if cell == '·' {
                    DIM
                } else if "│┃".contains(cell) {
                    PLAIN
                } else {
                    PLAIN.fg(COLOURS[series % COLOURS.len()])
                }
            };
            line.extend(
                bar.scaled(full)
                    .drawn(bars)
                    .into_iter()
                    .map(|cell| Span::styled(cell.to_string(), style(cell))),
            );
            let interval = bar
                .interval
                .map(|[low, high]| format!(" [{low:.2}, {high:.2}]"))
                .unwrap_or_default();
            line.push_span(bar.value.map_or("    -".into(), |value| format!(" {value:.2}")));
            line.extend([
                format!("{interval} n {} ", figures.metrics.n).dim(),
                Span::styled(figures.marks.letters(), WARN),
            ]);
            lines.push(line);
        }

        let metrics = || group.figures.iter().flatten().map(|figures| &figures.metrics);
        let is_unbeaten = metrics().all(|own| own.baselines.neighbours.beaten != Some(true));
        let mut baselines: Vec<_> = metrics().filter_map(|own| neighbours(metric, own)).collect();
        baselines.dedup();
        for value in baselines {
            let bar = Bar { value: Some(value), interval: None, baseline: None };
            let cells = String::from_iter(bar.scaled(full).drawn(bars));
            let name = text::pad(NEIGHBOURS, labels);
            let mut line = Line::from(format!("{name} {cells} {value:.2}").dim());
            line.extend(is_unbeaten.then(|| Span::styled(" no model, and not beaten", WARN)));
            lines.push(line);
        }
    }
    lines.extend(
        Marks::of(report.answers()).legend().into_iter().map(|line| Line::styled(line, WARN)),
    );
    lines
}

fn neighbours(metric: Metric, metrics: &Metrics) -> Option<f64> {
    let figures = &metrics.baselines.neighbours.figures;
    match metric {
        Metric::Accuracy => figures.accuracy,
        Metric::Mae => figures.mae,
        _ => None,
    }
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
    *top = table.draw(cells, list, buffer).0;
}
