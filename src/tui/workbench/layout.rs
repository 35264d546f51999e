//! Where the four panes are. The one in focus gets the room.

use ratatui::layout::{Constraint, Layout, Rect, Size};

use super::state::{PANES, Pane};

/// Below this size only the focused pane shows.
const ALL_PANES: Size = Size::new(60, 15);
/// A frame with two rows of text.
const LOWEST: u16 = 4;

/// In the order of [`PANES`]. `grading_rows` says how many rows Grading's text takes at a width.
pub fn panes(
    area: Rect,
    focus: Pane,
    zoomed: bool,
    grading_rows: impl Fn(u16) -> usize,
) -> [Rect; 4] {
    if zoomed || area.width < ALL_PANES.width || area.height < ALL_PANES.height {
        return PANES.map(|pane| if pane == focus { area } else { Rect::ZERO });
    }
    let left = Constraint::Length((area.width * 7 / 20).clamp(22, 46));
    let [dataset, right] = Layout::horizontal([left, Constraint::Fill(1)]).areas(area);

    let height = area.height;
    let most_for_grading = match focus {
        Pane::Grading => height,
        Pane::Dataset | Pane::Prompt => height * 2 / 5 + 1,
        Pane::Stream => height / 4,
    };
    let wanted = u16::try_from(grading_rows(right.width - 4) + 2).unwrap_or(u16::MAX);
    let grading = wanted.min(most_for_grading).clamp(LOWEST, height - 2 * LOWEST);

    // The editor's height does not follow its text, so typing moves nothing else on the screen.
    let prompt = match focus {
        Pane::Prompt => height * 9 / 20,
        Pane::Dataset => height * 3 / 10,
        Pane::Stream | Pane::Grading => height / 5,
    };
    let prompt = prompt.clamp(LOWEST, height - grading - LOWEST);

    let heights = [Constraint::Length(prompt), Constraint::Fill(1), Constraint::Length(grading)];
    let [prompt, stream, grading] = Layout::vertical(heights).areas(right);
    [dataset, prompt, stream, grading]
}
