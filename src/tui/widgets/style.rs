//! Colours come from the terminal's own palette, and each has a symbol or word beside it.

use ratatui::style::{Color, Modifier, Style};

pub const PLAIN: Style = Style::new();
pub const DIM: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARN: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const SELECTED: Style = Style::new().reversed();
/// Code in a reply, and markers and variables in a prompt.
pub const CODE: Style = Style::new().fg(Color::Magenta);
/// Mutes the view, so that only the dialog looks in focus.
pub const BEHIND_DIALOG: Style =
    DIM.fg(Color::Reset).remove_modifier(Modifier::BOLD.union(Modifier::REVERSED));
/// The words that the grader read.
pub const READ: Style = Style::new().bold().underlined();
