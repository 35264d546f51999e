//! The box that a dialog is drawn in.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use crate::tui::widgets;

/// The width inside a dialog that would like to be this wide.
pub fn inner_width(over: Rect, wanted: u16) -> u16 {
    wanted.min(over.width.saturating_sub(4))
}

/// The rows of a text, and none for an empty one.
pub fn passage(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    widgets::wrap(text.lines().flat_map(|line| widgets::lines(line, style)), width)
}

/// Clears and frames a box near the top, and gives its inside.
pub fn open_box(title: &str, over: Rect, width: u16, height: usize, buffer: &mut Buffer) -> Rect {
    let width = inner_width(over, width) + 4;
    let height = (height + 2).min(over.height.into()) as u16;
    let y = over.y + (over.height - height).min(over.height / 8);
    let area = Rect { x: over.x + over.width.saturating_sub(width) / 2, y, width, height }
        .intersection(over);
    Clear.render(area, buffer);
    widgets::framed(title, true, area, buffer)
}
