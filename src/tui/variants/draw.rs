//! The standing of the variants above, and their replies below.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::widgets::{Paragraph, Widget};

use super::{Chosen, Reply, Variants};
use crate::engine::Answer;
use crate::report::race::{place, score};
use crate::text::{self, count, signed};
use crate::tui::action::VariantsAction;
use crate::tui::context::Cx;
use crate::tui::reply_view::Look;
use crate::tui::widgets;
use crate::tui::workbench::reading;

/// Where replies would be narrower than this, they stand in two rows.
const NARROWEST: u16 = 36;
/// A longer name leaves no room for the figures beside it.
const LONGEST_LABEL: usize = 24;

pub fn draw(view: &mut Variants, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let Some(chosen) = &view.chosen else { return };
    let labels: Vec<String> = chosen.lineup.variants().iter().map(|one| one.label()).collect();
    let heights = [Constraint::Length(labels.len() as u16 + 2), Constraint::Fill(1)];
    let [above, below] = Layout::vertical(heights).areas(area);

    let inner = widgets::framed(&title(view, chosen), false, above, buffer);
    let table =
        widgets::Table { heading: &[], length: labels.len(), selected: view.selected, top: 0 };
    table.draw(|at| cells(view, &labels[at], at, cx), inner, buffer);

    let mut most_hidden = 0;
    let places = grid(below, labels.len());
    for (at, (reply, place)) in view.replies.iter_mut().zip(places).enumerate() {
        let title = reply_title(&labels[at], reply);
        let inner = widgets::framed(&title, at == view.selected, place, buffer);
        let rows =
            reply.view.rows(Look { width: inner.width, is_raw: cx.shows_raw }, cx.is_hurried);
        let hidden = rows.len().saturating_sub(inner.height.into());
        most_hidden = most_hidden.max(hidden);
        Paragraph::new(rows[hidden.saturating_sub(view.scrolled_up)..].to_vec())
            .render(inner, buffer);
    }
    view.scrolled_up = view.scrolled_up.min(most_hidden);
}

/// `logp · aspirin, truth 1.19`, and during a race how far it has come.
fn title(view: &Variants, Chosen { setup, .. }: &Chosen) -> String {
    let mut title = format!("Variants · {} · {}", setup.task, setup.material);
    let mut answers = view.replies.iter().filter_map(|reply| reply.answer.as_ref());
    if let Some(truth) = answers.find_map(|answer| answer.question.rubric.answer_text()) {
        title += &format!(", truth {}", text::tidy_numbers(&truth));
    }
    if let Some(race) = view.race.as_ref().filter(|_| view.racing.is_some()) {
        let requests = count(race.requests as usize, "request");
        title =
            format!("Racing · {} · {} of {}, {requests}", setup.task, race.asked, race.materials);
    }
    title
}

fn cells(view: &Variants, label: &str, at: usize, cx: &Cx) -> Vec<String> {
    let label = text::fit(label, LONGEST_LABEL);
    match &view.race {
        Some(race) => vec![label, score(&race.runners[at]), place(race, at)],
        None if at == 0 && view.racing.is_none() => {
            let key = cx.keymap.label(VariantsAction::Race);
            vec![label, format!("{key} races them on all materials")]
        }
        None => vec![label],
    }
}

fn reply_title(label: &str, reply: &Reply) -> String {
    let label = text::fit(label, LONGEST_LABEL);
    match reply.answer.as_ref().and_then(result) {
        Some(result) => format!("{label} · {result}"),
        None => label,
    }
}

/// `-5.2, off by +0.47`, or `B, score 0.4`.
fn result(answer: &Answer) -> Option<String> {
    let read = text::fit(&reading(answer.grade()?), 16);
    Some(match (answer.off_by(), answer.score()) {
        (Some(error), _) => format!("{read}, off by {}", signed(error)),
        (None, Some(score)) => format!("{read}, score {score:.1}"),
        (None, None) => read,
    })
}

fn grid(area: Rect, count: usize) -> Vec<Rect> {
    let columns = if area.width / count as u16 >= NARROWEST { count } else { 2 };
    let rows = Layout::vertical(vec![Constraint::Fill(1); count.div_ceil(columns)]).split(area);
    let across = Layout::horizontal(vec![Constraint::Fill(1); columns]);
    rows.iter().flat_map(|row| across.split(*row).to_vec()).collect()
}
