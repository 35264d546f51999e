//! A search's candidates, its chart and its steps.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::symbols::Marker;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType, Widget};

use crate::chem::picture::Charset;
use crate::engine::optimize::{Outcome, Search};
use crate::grade::Measure;
use crate::text::amount;
use crate::tui::action::OPTIMIZE;
use crate::tui::widgets::{self, ACCENT, DIM, GOOD, PLAIN};

pub fn candidates(
    search: &Search,
    selected: usize,
    top: &mut usize,
    area: Rect,
    buffer: &mut Buffer,
) {
    let cells = |at: usize| {
        let one = &search.candidates[at];
        vec![
            format!("r{}", one.revision),
            one.parent.map(|parent| format!("r{parent}")).unwrap_or_default(),
            format!("{:.2}", one.mean()),
            one.scores.len().to_string(),
            one.change.clone(),
        ]
    };
    let table = widgets::Table {
        heading: &["", "from", search.figure_name(), "n", "change"],
        length: search.candidates.len(),
        selected,
        top: *top,
    };

    let inner = widgets::framed(&format!("{OPTIMIZE} · {}", search.task), true, area, buffer);
    *top = table.draw(cells, inner, buffer).top;
}

/// Each candidate's validation score, and the best so far, against the requests used.
pub fn chart(search: &Search, area: Rect, buffer: &mut Buffer, charset: Charset) {
    let points: Vec<(f64, f64)> =
        search.candidates.iter().map(|one| (one.requests as f64, one.mean())).collect();
    let mut best: Vec<(f64, f64)> = Vec::new();
    for &(requests, figure) in &points {
        let so_far = best.last().map_or(figure, |(_, best)| *best);
        let now = if search.metric.gain(figure - so_far) > 0.0 { figure } else { so_far };
        best.extend([(requests, so_far), (requests, now)]);
    }
    best.extend(best.last().map(|&(_, figure)| (search.requests as f64, figure)));

    let top = match search.metric {
        Measure::Accuracy => 1.0,
        Measure::Mae => points.iter().map(|(_, figure)| *figure).fold(f64::MIN_POSITIVE, f64::max),
    };
    let levels = [0.0, top / 2.0, top].map(amount);
    let most = search.max_requests.unwrap_or(search.requests).max(1);

    let fine = if charset == Charset::Braille { Marker::Braille } else { Marker::Dot };
    let line = Dataset::default()
        .graph_type(GraphType::Line)
        .marker(fine)
        .style(ACCENT)
        .data(if points.is_empty() { &[] } else { &best });
    let dots = Dataset::default().marker(Marker::Dot).style(GOOD).data(&points);
    let ends = [0, most].map(|requests| requests.to_string());
    let chart = Chart::new(vec![line, dots])
        .x_axis(
            Axis::default().bounds([0.0, most as f64]).labels(ends).title("requests").style(DIM),
        )
        .y_axis(Axis::default().bounds([0.0, top]).labels(levels).style(DIM));

    chart.render(
        widgets::framed(&format!("Validation {}", search.figure_name()), false, area, buffer),
        buffer,
    );
}

/// The latest steps, and then the verdict or what a running search is `doing`.
pub fn steps(search: &Search, doing: Option<&str>, area: Rect, buffer: &mut Buffer) {
    let mut lines = Vec::new();
    for step in &search.steps {
        let style = if matches!(step.outcome, Outcome::Kept { .. }) { GOOD } else { DIM };
        lines.extend(widgets::lines(&step.to_string(), style));
    }
    let state = doing.map_or("stopped".into(), |doing| format!("{doing}…"));
    lines.extend(widgets::lines(&search.verdict().unwrap_or(state), PLAIN.bold()));

    let inner = widgets::framed(&format!("Steps · {}", search.spending()), false, area, buffer);
    let rows = widgets::wrap(lines, inner.width);
    widgets::scrolled(&rows, &mut rows.len(), inner, buffer);
}
