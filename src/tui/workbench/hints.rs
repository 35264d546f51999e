//! The keys that matter in the workbench just now, the most useful first.

use super::state::{LiveRun, Pane, Workbench};
use crate::engine::Answer;
use crate::tui::action::{Action, AppAction, Hint, Move, WorkbenchAction, hint};
use crate::tui::context::Cx;

pub fn offered(bench: &Workbench, cx: &Cx) -> Vec<Hint> {
    if bench.browser.filter.is_some() {
        return vec![labelled(Move::Open, "choose"), labelled(AppAction::Cancel, "close")];
    }

    let is_asking = bench.live.as_ref().is_some_and(LiveRun::is_running);
    let is_busy = is_asking
        || bench.suggesting.is_some()
        || bench.measuring.is_some()
        || !cx.active.is_empty();
    let mut hints = Vec::new();
    if bench.zoomed && !is_asking {
        hints.push(labelled(AppAction::Cancel, "all panes"));
    } else if is_busy {
        hints.push(hint(AppAction::Cancel));
    }

    let of_pane = match bench.focus {
        Pane::Dataset => in_dataset(bench),
        Pane::Prompt => in_prompt(bench),
        Pane::Stream => in_stream(bench, cx),
        Pane::Grading => in_grading(bench),
    };
    hints.extend(of_pane.into_iter().flatten());
    hints
}

fn in_dataset(bench: &Workbench) -> Vec<Option<Hint>> {
    vec![
        always(WorkbenchAction::Run),
        always(WorkbenchAction::RunAll),
        when(bench.scores.tuning.trouble.got_worse, WorkbenchAction::NextWorse),
        when(bench.weak_spot.spot().is_some(), WorkbenchAction::NextWeak),
        always(AppAction::NextPane),
        always(WorkbenchAction::Filter),
        always(WorkbenchAction::Zoom),
        always(AppAction::Model),
        always(AppAction::Strategy),
    ]
}

fn in_prompt(bench: &Workbench) -> Vec<Option<Hint>> {
    let tuning = &bench.scores.tuning;
    let is_miss = bench.answer().and_then(Answer::score).is_some_and(|score| score < 1.0);
    vec![
        always(WorkbenchAction::Run),
        always(WorkbenchAction::RunAll),
        when(bench.has_harmful_part(), WorkbenchAction::DropHarmful),
        when(tuning.trouble.got_worse, WorkbenchAction::NextWorse),
        when(tuning.overall.is_some(), WorkbenchAction::Ablate),
        when(bench.weak_spot.spot().is_some(), WorkbenchAction::NextWeak),
        when(is_miss, WorkbenchAction::Suggest),
        always(AppAction::NextPane),
        always(WorkbenchAction::Preview),
    ]
}

fn in_stream(bench: &Workbench, cx: &Cx) -> Vec<Option<Hint>> {
    let stream = bench.stream();
    if stream.experts.is_empty() {
        return vec![always(WorkbenchAction::Run), always(AppAction::NextPane)];
    }
    vec![
        (stream.experts.len() > 1).then(|| labelled(Move::Right, "expert")),
        when(!stream.calls().is_empty(), WorkbenchAction::OpenCalls),
        Some(labelled(AppAction::Raw, if cx.shows_raw { "formatted" } else { "raw" })),
        always(WorkbenchAction::Copy),
        when(!bench.zoomed, WorkbenchAction::Zoom),
        always(AppAction::NextPane),
        when(stream.has_room_for_columns(), WorkbenchAction::OneExpert),
        always(WorkbenchAction::FollowUp),
    ]
}

fn in_grading(bench: &Workbench) -> Vec<Option<Hint>> {
    let tuning = &bench.scores.tuning;
    let is_measured = tuning.overall.is_some();
    vec![
        when(bench.answer().is_none() && !is_measured, WorkbenchAction::Run),
        when(!is_measured, WorkbenchAction::RunAll),
        when(is_measured, WorkbenchAction::Predict),
        when(is_measured, WorkbenchAction::RunHeldOut),
        when(bench.weak_spot.spot().is_some(), WorkbenchAction::NextWeak),
        when(tuning.trouble.got_worse, WorkbenchAction::NextWorse),
        when(bench.answer().is_some(), WorkbenchAction::Override),
        always(AppAction::NextPane),
    ]
}

fn always(action: impl Into<Action>) -> Option<Hint> {
    Some(hint(action))
}

fn when(is_useful: bool, action: impl Into<Action>) -> Option<Hint> {
    is_useful.then(|| hint(action))
}

fn labelled(action: impl Into<Action>, label: &'static str) -> Hint {
    Hint { label, ..hint(action) }
}
