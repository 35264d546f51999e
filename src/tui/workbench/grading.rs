//! The Grading pane: this answer's grade, and how the prompt does on all materials.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::overall;
use super::state::Workbench;
use super::stream::reading;
use crate::dataset::{Letter, Question, Rubric};
use crate::engine::Answer;
use crate::grade::Grade;
use crate::report::Marks;
use crate::text::{self, amount};
use crate::tui::action::{AppAction, WorkbenchAction};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, BAD, DIM, GOOD, PLAIN, WARN};

pub fn title(bench: &Workbench) -> String {
    let Some(answer) = bench.answer() else { return "Grading".into() };
    let conditions = &answer.trial.conditions;
    let revision = format!("r{}", answer.trial.revision);

    let mut parts = vec!["Grading", &revision];
    parts.extend(Marks::of([answer]).names());
    if conditions.quick {
        parts.push("one expert");
    }
    if conditions.direct {
        parts.push("direct");
    }
    if bench.scores.pinned.is_some() {
        parts.push(answer.trial.model());
    }
    parts.join(" · ")
}

/// How much the pane says of one answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Full,
    /// For a pane that is too small: without the lines that repeat another.
    Brief,
}

pub fn lines(bench: &Workbench, detail: Detail, cx: &Cx) -> Vec<Line<'static>> {
    let Some(question) = &bench.question else {
        return vec![Line::styled("Choose a material in Dataset to see its truth.", DIM)];
    };
    let answer = bench.answer();
    let run = cx.keymap.label(WorkbenchAction::Run);

    let graded_by = answer.map_or(&question.rubric, |answer| &answer.question.rubric);
    if bench.scores.pinned.is_none() && graded_by.truth != question.rubric.truth {
        let advice = format!("{run} grades it against the new truth");
        return vec![truth(&question.rubric, None, cx), Line::styled(advice, WARN)];
    }

    let mut lines = Vec::new();
    // The reason for a value's grade names the truth too.
    if detail == Detail::Full || !answer.is_some_and(is_plain_value) {
        lines.push(truth(graded_by, answer.and_then(Answer::grade), cx));
    }
    lines.extend(unit_warning(question, cx));

    let failure = match bench.live() {
        Some(live) => live.failure.as_ref(),
        None => answer.and_then(|answer| answer.error.as_ref()),
    };
    if let Some(failure) = failure {
        lines.extend(widgets::lines(&format!("✗ {failure}"), BAD));
    }

    let overall = overall::lines(bench, cx);
    match answer {
        Some(answer) if detail == Detail::Brief => lines.extend(brief_verdict(answer)),
        Some(answer) => lines.extend(verdict(answer)),
        None if overall.is_empty() && bench.live().is_none() && graded_by.truth.is_some() => {
            lines.push(Line::styled(format!("{run} asks the model and grades its answer"), DIM));
        }
        None => {}
    }
    lines.extend(overall);
    lines
}

/// Says so where the table does not state the unit of the truths.
fn unit_warning(question: &Question, cx: &Cx) -> Option<Line<'static>> {
    let domain = cx.setup.workspace.dataset.domain(&question.domain)?;
    let task = &question.task().id;
    let unit = text::fit(domain.assumed_unit(task)?, 20);
    let key = cx.keymap.label(AppAction::SetUpTable);
    let warning = match domain.unit_contradiction(task) {
        Some(_) => format!("not scored: its unit is unknown; {key} sets it"),
        None => format!("{unit} is assumed; {key} confirms or changes it"),
    };
    Some(Line::styled(warning, WARN))
}

/// The options with the chosen one in brackets and the true one ticked; without any, the truth.
fn truth(rubric: &Rubric, grade: Option<&Grade>, cx: &Cx) -> Line<'static> {
    let mut line = Line::default();
    let choices = rubric.options.iter().flat_map(|options| options.0);
    for (letter, choice) in Letter::ALL.into_iter().zip(choices) {
        let is_chosen = grade.is_some_and(|grade| grade.choice == Some(letter));
        // No-break spaces keep an option on one row.
        let mut text = format!("{letter} {}", choice.short()).replace(' ', "\u{a0}");
        let mut style = PLAIN;
        if is_chosen {
            text = format!("[{text}]");
            style = PLAIN.bold();
        }
        if rubric.key() == Some(letter) {
            text.push('✓');
            style = GOOD.bold();
        }
        line.extend([Span::styled(text, style), "  ".into()]);
    }

    match rubric.answer_text() {
        Some(truth) => {
            line.extend(["truth\u{a0}".dim(), text::fit(&text::tidy_numbers(&truth), 400).into()])
        }
        None => {
            let key = cx.keymap.label(WorkbenchAction::SetTruth);
            line.push_span(format!("no truth, so no grade; {key} in Dataset adds one").dim());
        }
    }
    line
}

/// Whether the rules alone have graded it.
fn is_by_rule(answer: &Answer) -> bool {
    answer.overridden.is_none()
        && answer.grades.as_ref().is_some_and(|grades| grades.judge.is_none())
}

fn is_plain_value(answer: &Answer) -> bool {
    is_by_rule(answer) && answer.off_by().is_some()
}

/// One line where that says it all: how far off a value is, or which option was chosen.
fn brief_verdict(answer: &Answer) -> Vec<Line<'static>> {
    let mut lines = verdict(answer);
    let has_chosen = answer.grade().is_some_and(|grade| grade.choice.is_some());
    if is_plain_value(answer) {
        return Vec::from_iter(lines.pop());
    }
    if is_by_rule(answer) && has_chosen {
        lines.truncate(1);
    }
    lines
}

/// What was read and its score, then each grader's reason.
pub fn verdict(answer: &Answer) -> Vec<Line<'static>> {
    let Some(summary) = summary(answer) else { return Vec::new() };
    let mut lines = vec![summary];
    lines.extend(reasons(answer));
    lines
}

/// `vote B (2 of 3)  score 1.0  experts B, B, C`.
fn summary(answer: &Answer) -> Option<Line<'static>> {
    let grade = answer.grade()?;
    let panel = answer.grades.as_ref()?.standing();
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
    Some(line)
}

fn reasons(answer: &Answer) -> Vec<Line<'static>> {
    let Some(grades) = &answer.grades else { return Vec::new() };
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
    graders.iter().map(why).collect()
}
