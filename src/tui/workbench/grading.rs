//! The Grading pane: this answer's grade, and how the prompt does on all materials.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::state::Workbench;
use super::stream::reading;
use super::tuning::RevisionScore;
use crate::dataset::{Choice, Letter, Rubric};
use crate::grade::Grade;
use crate::report::Marks;
use crate::store::Answer;
use crate::text::{self, duration};
use crate::tui::action::WorkbenchAction;
use crate::tui::context::Cx;
use crate::tui::widgets::{self, BAD, DIM, GOOD, PLAIN, WARN};

const REVISIONS_SHOWN: usize = 5;

pub fn title(bench: &Workbench) -> String {
    let Some(answer) = bench.answer() else { return "Grading".into() };
    let model = bench.tuning.pinned.map(|_| answer.trial.model.as_str());
    let marks = Marks::of([answer])
        .names()
        .into_iter()
        .chain(answer.trial.quick.then_some("one expert"))
        .chain(model);
    marks.fold(format!("Grading · r{}", answer.trial.revision), |title, mark| {
        format!("{title} · {mark}")
    })
}

pub fn lines(bench: &Workbench, cx: &Cx) -> Vec<Line<'static>> {
    let Some(question) = &bench.question else { return Vec::new() };
    let answer = bench.answer();
    if bench.tuning.pinned.is_none()
        && answer.is_some_and(|answer| answer.question.rubric.truth != question.rubric.truth)
    {
        let advice =
            format!("{} grades it against the new truth", cx.keymap.label(WorkbenchAction::Run));
        return vec![truth(&question.rubric, None, cx), Line::styled(advice, WARN)];
    }
    let mut lines = vec![truth(
        answer.map_or(&question.rubric, |answer| &answer.question.rubric),
        answer.and_then(Answer::grade),
        cx,
    )];
    let failure = bench
        .live()
        .and_then(|live| live.failure.as_ref())
        .or(answer.and_then(|answer| answer.error.as_ref()));
    lines.extend(
        failure.into_iter().flat_map(|failure| widgets::lines(&format!("✗ {failure}"), BAD)),
    );
    lines.extend(answer.into_iter().flat_map(verdict));
    lines.extend(overall(bench, cx));
    let trail = &bench.tuning.record.trail;
    if !trail.is_empty() {
        let shown = trail[trail.len().saturating_sub(REVISIONS_SHOWN)..].iter().flat_map(
            |RevisionScore { revision, score, leaky }| {
                [
                    format!("  r{revision}\u{a0}").dim(),
                    widgets::score(Some(*score)),
                    Span::styled(if *leaky { " leaky" } else { "" }, WARN),
                ]
            },
        );
        lines.push(std::iter::once("this question".dim()).chain(shown).collect());
    }
    lines.extend(next_step(bench, cx));
    lines
}

fn next_step(bench: &Workbench, cx: &Cx) -> Option<Line<'static>> {
    let record = &bench.tuning.record;
    let key = |action: WorkbenchAction| cx.keymap.label(action);
    let is_untried = record.overall.is_none() && bench.answer().is_some() && record.total > 1;
    let hint = match bench.tuning.rival(&bench.editor.text()) {
        _ if !cx.active.is_empty() => return None,
        Some(rival) => {
            return Some(Line::styled(
                format!("{} again runs r{} to compare", key(WorkbenchAction::RunAll), rival.number),
                WARN,
            ));
        }
        None if is_untried => {
            format!("{} runs it on all {} materials", key(WorkbenchAction::RunAll), record.total)
        }
        None if record.to_review.got_worse => {
            format!(
                "{} steps through {} that got worse",
                key(WorkbenchAction::NextWorse),
                record.to_review.materials.len()
            )
        }
        None => return None,
    };
    Some(Line::styled(hint, DIM))
}

/// The options with the chosen one in brackets and the true one ticked; without any, the truth.
fn truth(rubric: &Rubric, grade: Option<&Grade>, cx: &Cx) -> Line<'static> {
    let option = |(letter, choice): (Letter, Choice)| {
        let chosen = grade.is_some_and(|grade| grade.choice == Some(letter));
        let is_key = rubric.key() == Some(letter);
        // No-break spaces keep an option on one row.
        let text = format!("{letter} {}", choice.short()).replace(' ', "\u{a0}");
        let text =
            if chosen { format!("[{text}]") } else { text } + if is_key { "✓" } else { "" };
        [
            Span::styled(
                text,
                if is_key {
                    GOOD.bold()
                } else if chosen {
                    PLAIN.bold()
                } else {
                    PLAIN
                },
            ),
            "  ".into(),
        ]
    };
    let mut line: Line = rubric
        .options
        .iter()
        .flat_map(|options| Letter::ALL.into_iter().zip(options.0))
        .flat_map(option)
        .collect();
    match rubric.answer_text() {
        Some(truth) => line.extend(["truth\u{a0}".dim(), text::fit(&truth, 400).into()]),
        None => line.push_span(
            format!(
                "no truth, so no grade; {} in Dataset adds one",
                cx.keymap.label(WorkbenchAction::SetTruth)
            )
            .dim(),
        ),
    }
    line
}

pub fn verdict(answer: &Answer) -> Vec<Line<'static>> {
    let (Some(grades), Some(grade)) = (&answer.grades, answer.grade()) else { return Vec::new() };
    let panel = grades.standing();
    let read = text::fit(&panel.grade().map(reading).unwrap_or_default(), 60);
    let mut line = match panel.experts.len() {
        1 => Line::from(vec!["answer ".dim(), read.bold()]),
        _ if panel.vote.agreeing == 0 => Line::from("no expert answered".bold()),
        experts => Line::from(vec![
            "vote ".dim(),
            read.bold(),
            format!(" ({} of {experts})", panel.vote.agreeing).into(),
        ]),
    };
    line.extend(["  score ".dim(), widgets::score(grade.score).bold()]);
    if panel.experts.iter().any(|grade| reading(grade) != reading(&panel.experts[0])) {
        let each: Vec<String> =
            panel.experts.iter().map(|grade| text::fit(&reading(grade), 12)).collect();
        line.extend(["  experts ".dim(), each.join(", ").into()]);
    }
    let graders = [
        ("rule", grades.rule.grade()),
        ("judge", grades.judge.as_ref().and_then(|judge| judge.grade())),
        ("yours", answer.overridden.as_ref()),
    ];
    let graders: Vec<_> =
        graders.into_iter().filter_map(|(name, grade)| Some((name, grade?))).collect();
    let why = |(name, grade): &(&str, &Grade)| match graders.len() {
        1 => Line::from(text::fit(&grade.why, 400)),
        _ => Line::from(vec![
            format!("{name} ").dim(),
            widgets::score(grade.score),
            format!(" {}", text::fit(&grade.why, 400)).into(),
        ]),
    };
    std::iter::once(line).chain(graders.iter().map(why)).collect()
}

fn overall(bench: &Workbench, cx: &Cx) -> Vec<Line<'static>> {
    let record = &bench.tuning.record;
    let Some(overall) = &record.overall else { return Vec::new() };
    let n = overall.metrics.n;
    let figure = |value: Option<f64>| format!("{:.2}", value.unwrap_or(0.0));
    let count =
        if n < record.total { format!("{n} of {}", record.total) } else { format!("all {n}") };
    let mut line = Line::from(vec![
        format!("r{} on {count}  ", overall.revision).dim(),
        figure(overall.metrics.accuracy).bold(),
    ]);
    line.push_span(format!(" (baseline {})", figure(overall.metrics.baseline)));
    line.extend(
        (overall.leaky > 0).then(|| Span::styled(format!("  {} leaky", overall.leaky), WARN)),
    );
    let left =
        bench.tuning.batch.as_ref().and_then(|batch| cx.active.get(&batch.run)?.run.seconds_left());
    line.extend(left.map(|left| format!("  {} left", duration(left)).dim()));
    let mut lines = vec![line];
    if let Some((earlier, by)) = &overall.against {
        let ([low, high], on) =
            (by.difference_ci, if by.n < n { format!(" on {}", by.n) } else { String::new() });
        let style = widgets::verdict_style(by.verdict);
        let figures = match by.changed.is_empty() {
            true => "no score changed; ".to_owned(),
            false => format!("{:+.2} [{low:+.2}, {high:+.2}] ", by.difference),
        };
        lines.push(Line::from(vec![
            format!("vs r{earlier}{on}  ").dim(),
            figures.into(),
            Span::styled(by.verdict.to_string(), style.bold()),
        ]));
    }
    lines
}
