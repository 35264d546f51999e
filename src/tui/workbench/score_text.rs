//! How scores are written, where several panes or lines show them.

use ratatui::text::Span;

use crate::dataset::Task;
use crate::engine::{Mark, Overall};
use crate::text::{count, signed};
use crate::tui::widgets::{self, WARN};

/// Keeps a label on one row with its figure.
pub fn unbreakable(text: String) -> String {
    text.replace(' ', "\u{a0}")
}

/// `  2 errors  1 unanswered  3 leaky`, without those that are none.
pub fn cautions(Overall { metrics, leaky, .. }: &Overall) -> Vec<Span<'static>> {
    let mut texts = Vec::new();
    if metrics.errors > 0 {
        texts.push(count(metrics.errors, "error"));
    }
    if metrics.charged > 0 {
        texts.push(format!("{} unanswered", metrics.charged));
    }
    if *leaky > 0 {
        texts.push(format!("{leaky} leaky"));
    }
    texts.into_iter().map(|text| Span::styled(format!("  {}", unbreakable(text)), WARN)).collect()
}

/// How far off a value is, and the score of any other answer. Where a value's error is not known,
/// its score would be taken for one, so a sign says whether it was right.
pub fn mark_figure(mark: &Mark, task: &Task) -> Span<'static> {
    let style = widgets::score_style(mark.score);
    match mark.error {
        Some(error) => Span::styled(signed(error), style),
        None if task.is_value_form() => {
            Span::styled(if mark.score < 1.0 { "✗" } else { "✓" }, style)
        }
        None => widgets::score(Some(mark.score)),
    }
}
