//! The Grading pane: this answer's grade, and how the prompt does on all materials.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::overall;
use super::state::Workbench;
use super::stream::reading;
use crate::dataset::{Choice, Letter, Question, Rubric};
use crate::engine::Answer;
use crate::grade::Grade;
use crate::report::Marks;
use crate::text::{self, amount};
use crate::tui::action::{AppAction, WorkbenchAction};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, BAD, GOOD, PLAIN, WARN};

pub fn title(bench: &Workbench) -> String {
    let Some(answer) = bench.answer() else { return "Grading".into() };
    let model = bench.figures.pinned.map(|_| answer.trial.model());
    let marks = Marks::of([answer])
        .names()
        .into_iter()
        .chain(answer.trial.conditions.quick.then_some("one expert"))
        .chain(answer.trial.conditions.direct.then_some("direct"))
        .chain(model);
    marks.fold(format!("Grading · r{}", answer.trial.revision), |title, mark| {
        format!("{title} · {mark}")
    })
}

pub fn lines(bench: &Workbench, cx: &Cx) -> Vec<Line<'static>> {
    let Some(question) = &bench.question else { return Vec::new() };
    let answer = bench.answer();
    if bench.figures.pinned.is_none()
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
    lines.extend(doubt_about_unit(question, cx));
    let failure = bench
        .live()
        .and_then(|live| live.failure.as_ref())
        .or(answer.and_then(|answer| answer.error.as_ref()));
    lines.extend(
        failure.into_iter().flat_map(|failure| widgets::lines(&format!("✗ {failure}"), BAD)),
    );
    lines.extend(answer.into_iter().flat_map(verdict));
    lines.extend(overall::lines(bench, cx));
    lines
}

/// Says so where the table does not state the unit of the truths.
fn doubt_about_unit(question: &Question, cx: &Cx) -> Option<Line<'static>> {
    let domain = cx.setup.workspace.dataset.domain(&question.domain)?;
    let task = &question.task().id;
    let unit = text::fit(domain.assumed_unit(task)?, 20);
    let key = cx.keymap.label(AppAction::SetUpTable);
    let doubt = match domain.unit_contradiction(task) {
        Some(_) => format!("not scored: its unit is unknown; {key} sets it"),
        None => format!("{unit} is assumed; {key} confirms or changes it"),
    };
    Some(Line::styled(doubt, WARN))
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
        _ if panel.vote.median.is_some() => Line::from(vec!["median ".dim(), read.bold()]),
        experts => Line::from(vec![
            "vote ".dim(),
            read.bold(),
            format!(" ({} of {experts})", panel.vote.agreeing).into(),
        ]),
    };
    if let Some(spread) = panel.vote.spread {
        line.extend(["  spread\u{a0}".dim(), amount(spread).into()]);
    }
    if answer.off_by().is_none() || answer.overridden.is_some() {
        line.extend(["  score ".dim(), widgets::score(grade.score).bold()]);
    }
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
        1 if answer.off_by().is_some() => Line::styled(
            text::fit(&grade.why, 400),
            grade.score.map_or(PLAIN, widgets::score_style),
        ),
        1 => Line::from(text::fit(&grade.why, 400)),
        _ => Line::from(vec![
            format!("{name} ").dim(),
            widgets::score(grade.score),
            format!(" {}", text::fit(&grade.why, 400)).into(),
        ]),
    };
    std::iter::once(line).chain(graders.iter().map(why)).collect()
}
