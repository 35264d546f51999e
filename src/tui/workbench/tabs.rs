//! The experts as tabs in the Stream pane's upper edge, each with its answer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::text::fit;
use crate::tui::widgets::SELECTED;

/// Takes the border's colour off what is drawn over it.
const OVER_BORDER: Style = Style::new().fg(Color::Reset).remove_modifier(Modifier::DIM);
const LONGEST_ANSWER: usize = 12;
/// A name that would be cut shorter gives way to the expert's number.
const SHORTEST_NAME: usize = 7;

pub struct Tab<'a> {
    pub name: &'a str,
    pub answer: String,
    /// The answer's.
    pub style: Style,
}

/// Draws as many tabs around the current one as fit, and gives the place of each.
pub fn draw(tabs: &[Tab], current: usize, area: Rect, buffer: &mut Buffer) -> Vec<(usize, Rect)> {
    let labels = labels(tabs, current, area.width.into());
    let fits = |labels: &[Line]| width(labels) <= area.width.into();
    let first = (0..current).find(|first| fits(&labels[*first..=current])).unwrap_or(current);
    let last = (current..tabs.len()).rfind(|last| fits(&labels[first..=*last])).unwrap_or(current);

    let mut places = Vec::new();
    let mut x = area.x;
    for (at, label) in labels.iter().enumerate().take(last + 1).skip(first) {
        let place = Rect { x, width: label.width() as u16, ..area }.intersection(area);
        label.render(place, buffer);
        places.push((at, place));
        x = place.right() + 1;
    }
    places
}

/// With all names if they fit. Otherwise only the current tab has one, in the room that is left.
fn labels(tabs: &[Tab], current: usize, room: usize) -> Vec<Line<'static>> {
    let label = |at: usize, name: &str| {
        let Tab { answer, style, .. } = &tabs[at];
        let answer = fit(answer, LONGEST_ANSWER);
        let colon = if answer.is_empty() { "" } else { ": " };
        if at == current {
            let text = format!("▸{name}{colon}{answer} ");
            return Line::styled(text, OVER_BORDER.patch(SELECTED));
        }
        let spans = [format!(" {name}{colon}").into(), Span::styled(answer, *style), " ".into()];
        Line::from(spans.to_vec()).style(OVER_BORDER)
    };

    let named: Vec<_> = (0..tabs.len()).map(|at| label(at, &fit(tabs[at].name, room))).collect();
    if width(&named) <= room {
        return named;
    }

    let mut numbered: Vec<_> = (0..tabs.len()).map(|at| label(at, &(at + 1).to_string())).collect();
    match room.checked_sub(width(&numbered)) {
        Some(spare) if spare >= SHORTEST_NAME => {
            numbered[current] = label(current, &fit(tabs[current].name, spare + 1));
        }
        Some(_) => {}
        None => numbered[current] = label(current, &format!("{} of {}", current + 1, tabs.len())),
    }
    numbered
}

/// With one cell of the border between two tabs.
fn width(labels: &[Line]) -> usize {
    labels.iter().map(|label| label.width() + 1).sum::<usize>().saturating_sub(1)
}
