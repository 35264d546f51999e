//! The lower part of the Grading pane: how the prompt does on all materials, and what to do next.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::held_out;
use super::score_text::{cautions, mark_figure, unbreakable};
use super::state::Workbench;
use crate::dataset::Task;
use crate::engine::{Against, Mark, NextBatch, Overall};
use crate::grade::{Comparison, Verdict};
use crate::report::Headline;
use crate::text::{amount, duration, signed};
use crate::tui::action::WorkbenchAction;
use crate::tui::context::Cx;
use crate::tui::widgets::{self, DIM, WARN};

const REVISIONS_SHOWN: usize = 5;

pub fn lines(bench: &Workbench, cx: &Cx) -> Vec<Line<'static>> {
    let tuning = &bench.scores.tuning;
    let mut lines = Vec::new();
    if let Some(overall) = &tuning.overall {
        lines.push(score(overall, bench, cx));
        lines.extend(overall.against.as_ref().map(|against| comparison(against, overall)));
    }
    lines.extend(tuning.held_out.as_ref().map(held_out::line));
    let headline = tuning.overall.as_ref().and_then(|overall| Headline::of(&overall.metrics));
    if let Some(shortfall) = headline.and_then(Headline::shortfall) {
        lines.push(Line::from(vec![Span::styled("! ", WARN), shortfall.into()]));
    }

    // A small pane may show only the first. The footer also offers what got worse.
    let mut hints = [next_step(bench, cx), bench.weak_spot.line()];
    if tuning.trouble.got_worse {
        hints.reverse();
    }
    lines.extend(hints.into_iter().flatten());
    if let Some(question) = &bench.question {
        lines.extend(trail(&tuning.trail, question.task()));
    }
    lines
}

/// `r7 on all 90  MAE 0.74 (neighbours 0.81, constant 1.62)  2 errors`.
fn score(overall: &Overall, bench: &Workbench, cx: &Cx) -> Line<'static> {
    let Overall { revision, metrics, materials, .. } = overall;
    if let Some(mismatch) = &overall.mismatch {
        return Line::styled(format!("r{revision} has no score now: {mismatch}"), WARN);
    }

    let total = bench.scores.tuning.total;
    let on =
        if *materials < total { format!("{materials} of {total}") } else { format!("all {total}") };
    let mut line = Line::from(format!("r{revision} on {on}  ").dim());
    if let Some(headline) = Headline::of(metrics) {
        line.push_span(unbreakable(headline.text()).bold());
        if let Some(baselines) = headline.baselines() {
            // A row may end before the brackets, or after their comma.
            line.push_span(format!(" ({})", unbreakable(baselines).replace(",\u{a0}", ", ")));
        }
    }

    line.extend(cautions(overall));

    let batch = bench.scores.batch.as_ref();
    let left = batch.and_then(|batch| cx.active.get(&batch.run)?.run.seconds_left());
    line.extend(left.map(|left| format!("  {} left", duration(left)).dim()));
    line
}

fn comparison(against: &Against, overall: &Overall) -> Line<'static> {
    let (revision, by) = match against {
        Against::Paired { revision, comparison } => (revision, comparison),
        Against::Unpaired { revision, mismatch } => {
            let why = Span::styled(format!("no verdict: {mismatch}"), WARN);
            return Line::from(vec![format!("vs r{revision}  ").dim(), why]);
        }
    };
    let Comparison { n, difference, difference_ci: [low, high], verdict, .. } = by;

    let on = if *n < overall.materials { format!(" on {n}") } else { String::new() };
    let figures = match by.changed.is_empty() {
        true => "nothing changed; ".to_owned(),
        false => format!("{} [{}, {}] ", signed(*difference), signed(*low), signed(*high)),
    };
    let mut line = Line::from(vec![
        format!("vs r{revision}{on}  ").dim(),
        figures.into(),
        Span::styled(verdict.to_string(), widgets::verdict_style(*verdict).bold()),
    ]);
    if *verdict == Verdict::Noise {
        line.push_span(match by.detectable {
            Some(gain) => format!("; {n} can show a gain of {}", amount(gain)).dim(),
            None => format!("; {n} are too few to tell").dim(),
        });
    }
    line
}

/// The selected question's score, or error, under the latest revisions.
fn trail(trail: &[(u32, Mark)], task: &Task) -> Option<Line<'static>> {
    let mut line = Line::from("this question".dim());
    for (revision, mark) in &trail[trail.len().saturating_sub(REVISIONS_SHOWN)..] {
        line.push_span(format!("  r{revision}\u{a0}").dim());
        line.push_span(mark_figure(mark, task));
        if mark.leaky {
            line.push_span(Span::styled(" leaky", WARN));
        }
    }
    (!trail.is_empty()).then_some(line)
}

fn next_step(bench: &Workbench, cx: &Cx) -> Option<Line<'static>> {
    if !cx.active.is_empty() {
        return None;
    }
    let tuning = &bench.scores.tuning;
    let run_all = cx.keymap.label(WorkbenchAction::RunAll);
    let answered = tuning.overall.as_ref().map_or(0, |overall| overall.materials);
    let total = tuning.total;
    let has_result = total > 1 && (tuning.overall.is_some() || bench.answer().is_some());

    let hint = match bench.scores.next_for(&bench.editor.text()) {
        Some(NextBatch::Earlier { revision, .. }) => {
            return Some(Line::styled(
                format!("{run_all} again runs r{revision} to compare"),
                WARN,
            ));
        }
        _ if tuning.trouble.got_worse => {
            let key = cx.keymap.label(WorkbenchAction::NextWorse);
            format!("{key} steps through {} that got worse", tuning.trouble.materials.len())
        }
        Some(NextBatch::Draft { size }) if has_result && answered < size => {
            match (size < total, answered) {
                (true, 0) => format!("{run_all} runs it on a sample of {size}"),
                (true, _) => format!("{run_all} extends the sample to {size}"),
                (false, _) => format!("{run_all} runs it on all {total} materials"),
            }
        }
        Some(NextBatch::Draft { .. }) | None => return None,
    };
    Some(Line::styled(hint, DIM))
}
