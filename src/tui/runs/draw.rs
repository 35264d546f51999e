//! The list of runs, and the selected one's progress.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::state::Runs;
use crate::engine::{Run, RunState};
use crate::text::{self, count, dollars, duration};
use crate::tui::action::{RUNS, RunsAction, WorkbenchAction};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, WARN};

pub fn draw(view: &mut Runs, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let current = |run: &Run| match cx.active.get(&run.id) {
        Some(active) => Run { mae: run.mae, ..active.run.clone() },
        None => run.clone(),
    };
    let Some(run) = view.runs.get(view.selected).map(current) else {
        let new = cx.keymap.label(RunsAction::NewBatch);
        let all = cx.keymap.label(WorkbenchAction::RunAll);
        let sample = cx.keymap.label(RunsAction::Sample);
        let advice = format!(
            "No batch yet.\n\n{new} builds one.\n{all} runs the workbench's prompt on every \
             material.\n{sample} opens a sample session of real runs."
        );
        return widgets::empty_view(RUNS, &advice, area, buffer);
    };

    let details = widgets::wrap(details(&run), area.width - 4);
    let height = details.len().min(usize::from(area.height / 3)) as u16 + 2;
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Max(height)]).areas(area);
    let title = format!("Run {} · {}", run.id, text::moment(run.created));
    let inner = widgets::framed(&title, false, below, buffer);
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
    let table = widgets::Table {
        heading: &["run", "state", "done", "score", "what"],
        length: view.runs.len(),
        selected: view.selected,
        top: view.list.top,
    };
    let inner = widgets::framed(RUNS, true, above, buffer);
    view.list = table.draw(cells, inner, buffer);
}

fn details(run: &Run) -> Vec<Line<'static>> {
    let gauge = widgets::gauge(run.finished() as u64, run.total as u64, 20);
    let mut lines = widgets::lines(&run.label, DIM);
    lines.push(Line::from(vec![Span::styled(gauge, ACCENT), "  ".into(), progress(run).into()]));

    if run.errors > 0 {
        let errors = count(run.errors, "error");
        lines.push(Line::styled(format!("{errors}; the heat map of its results shows each"), WARN));
    }
    lines.extend(run.notes.iter().flat_map(|note| widgets::lines(note, WARN)));
    if let Some(why) = &run.message {
        lines.extend(widgets::lines(&format!("✗ {why}"), BAD));
    }
    lines
}

/// `24 of 40 · 8 s · 3.0 a second · 6 s left · $0.12 of $1.00`.
fn progress(run: &Run) -> String {
    let mut parts = vec![format!("{} of {}", run.finished(), run.total), duration(run.seconds)];
    match run.speed() {
        Some(speed @ 1.0..) => parts.push(format!("{speed:.1} a second")),
        Some(speed) => parts.push(format!("{:.1} a minute", speed * 60.0)),
        None => {}
    }
    if run.state == RunState::Running {
        parts.extend(run.seconds_left().map(|left| format!("{} left", duration(left))));
    }
    if run.spent > 0.0 {
        let budget = run.limits.budget.map(|most| format!(" of {}", dollars(most)));
        parts.push(dollars(run.spent) + &budget.unwrap_or_default());
    }
    parts.join(" · ")
}
