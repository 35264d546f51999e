//! The editor's margin: what each part of the prompt was measured to contribute.

use ratatui::text::Span;

use crate::engine::ablate::{Contribution, Measured, Placed};
use crate::text::amount;
use crate::tui::widgets::{BAD, DIM, GOOD, PLAIN};

/// Each mark with its line, counted from 0.
pub fn marks(measured: &Measured, text: &str) -> Vec<(usize, Span<'static>)> {
    let placed = measured.ablation.placed_in(text);
    let tried = placed.iter().filter(|one| one.part.effect.is_some());
    tried.map(|one| (one.row, mark(one, measured.is_current))).collect()
}

/// `▲0.21`, `▼0.09` or `·`. A mark that no longer holds is hollow and dim, and has no size.
fn mark(Placed { part, is_edited, .. }: &Placed, is_current: bool) -> Span<'static> {
    let size = amount(part.effect.unwrap_or(0.0).abs());
    match (part.verdict, is_current && !is_edited) {
        (Contribution::Helps, true) => Span::styled(format!("▲{size}"), GOOD),
        (Contribution::Hurts, true) => Span::styled(format!("▼{size}"), BAD),
        (Contribution::Undecided, true) => Span::styled("·", PLAIN),
        (Contribution::Helps, false) => Span::styled("△", DIM),
        (Contribution::Hurts, false) => Span::styled("▽", DIM),
        (Contribution::Undecided, false) => Span::raw(""),
    }
}
