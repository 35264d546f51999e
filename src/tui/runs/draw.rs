//! The list of runs, and the selected one's progress.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::state::Runs;
use crate::engine::{Run, RunState};
use crate::text::{self, count, dollars, duration};
use crate::tui::action::{RUNS, RunsAction, WorkbenchAction};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, PLAIN, WARN};

pub fn draw(view: &mut Runs, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let current = |run: &Run| match cx.active.get(&run.id) {
        Some(active) => Run { mae: run.mae, ..active.run.clone() },
        None => run.clone(),
    };
    let Some(run) = view.runs.get(view.selected).map(current) else {
        let new = cx.keymap.label(RunsAction::NewBatch);
        let all = cx.keymap.label(WorkbenchAction::RunAll);
        let sample = cx.keymap.label(RunsAction::Sample);
        let hint = format!(
            "No batch yet.\n\n{new} builds one.\n{all} runs the workbench's prompt on every material.\n{sample} opens a sample session of real runs."
        );
        let inner = widgets::framed(widgets::pane(RUNS, true), area, buffer);
        return Paragraph::new(widgets::wrap(widgets::lines(&hint, PLAIN), inner.width))
            .render(inner, buffer);
    };
    let details = widgets::wrap(details(&run), area.width - 4);
    let [above, below] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Max(details.len().min(usize::from(area.height / 3)) as u16 + 2),
    ])
    .areas(area);
    let inner = widgets::framed(
        widgets::pane(&format!("Run {} · {}", run.id, text::moment(run.created)), false),
        below,
        buffer,
    );
    Paragraph::new(details).render(inner, buffer);
    let cells = |at: usize| {
        let run = current(&view.runs[at]);

        vec![
            format!("{}{}", if view.marked.contains(&run.id) { "● " } else { "" }, run.id),
            run.state.to_string().replace('_', " "),
            format!("{}/{}", run.finished(), run.total),
            run.score(),
            run.label,
        ]
    };
    let inner = widgets::framed(widgets::pane(RUNS, true), above, buffer);
    view.list = widgets::Table {
        heading: &["run", "state", "done", "score", "what"],
        length: view.runs.len(),
        selected: view.selected,
        top: view.list.0,
    }
    .draw(cells, inner, buffer);
}

fn details(run: &Run) -> Vec<Line<'static>> {
    let speed = |speed: f64| {
        if speed >= 1.0 {
            format!("{speed:.1} a second")
        } else {
            format!("{:.1} a minute", speed * 60.0)
        }
    };
    let figures = [
        Some(format!("{} of {}", run.finished(), run.total)),
        Some(duration(run.seconds)),
        run.speed().map(speed),
        run.seconds_left()
            .filter(|_| run.state == RunState::Running)
            .map(|left| format!("{} left", duration(left))),
        (run.spent > 0.0).then(|| {
            dollars(run.spent)
                + &run
                    .limits
                    .budget
                    .map(|most| format!(" of {}", dollars(most)))
                    .unwrap_or_default()
        }),
    ];
    let gauge = ratatui::text::Span::styled(
        widgets::gauge(run.finished() as u64, run.total as u64, 20),
        ACCENT,
    );
    let mut lines = widgets::lines(&run.label, DIM);
    lines.push(Line::from(vec![
        gauge,
        format!("  {}", figures.into_iter().flatten().collect::<Vec<_>>().join(" · ")).into(),
    ]));
    lines.extend((run.errors > 0).then(|| {
        Line::styled(
            format!("{}; the heat map of its results shows each", count(run.errors, "error")),
            WARN,
        )
    }));
    lines.extend(run.notes.iter().flat_map(|note| widgets::lines(note, WARN)));
    lines.extend(run.message.iter().flat_map(|why| widgets::lines(&format!("✗ {why}"), BAD)));
    lines
}
