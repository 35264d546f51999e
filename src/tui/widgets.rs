//! Styles and small pieces that views draw with.

mod list;
mod style;
mod wrap;

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Paragraph, Widget};
use similar::{ChangeTag, TextDiff};

use crate::chem::picture::{Charset, Drawing, Ink};
use crate::grade::Verdict;
use crate::text;
pub use list::{Table, Viewport, clicked_row, wheel, window};
pub use style::{ACCENT, BAD, BEHIND_DIALOG, CODE, DIM, GOOD, PLAIN, READ, SELECTED, WARN};
pub use wrap::{CONTINUED, hanging, quantity_before, wrap};

/// A titled frame. The focused one has a heavy border.
pub fn pane(title: &str, focused: bool) -> Block<'static> {
    let title = format!(" {} ", text::fit(title, 200));
    match focused {
        true => Block::bordered()
            .border_type(BorderType::Thick)
            .border_style(ACCENT)
            // Many palettes make bold cyan too pale for a light background.
            .title(title.bold().fg(Color::Reset)),
        false => Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(DIM)
            .title(title.not_dim()),
    }
}

/// What is inside a frame, with a margin of one column.
pub fn inside(area: Rect) -> Rect {
    area.inner(ratatui::layout::Margin::new(2, 1))
}

/// Draws the frame and gives its inside.
pub fn framed(title: &str, focused: bool, area: Rect, buffer: &mut Buffer) -> Rect {
    let inner = inside(area);
    pane(&text::fit(title, inner.width.into()), focused).render(area, buffer);
    inner
}

/// The frame with a remark at the right of its lower edge, unless that is empty.
pub fn footnote(block: Block<'static>, remark: &str) -> Block<'static> {
    if remark.is_empty() {
        return block;
    }
    block.title_bottom(Line::styled(format!(" {remark} "), DIM.fg(Color::Reset)).right_aligned())
}

/// A view that has nothing to show yet, and says what to do.
pub fn empty_view(title: &str, advice: &str, area: Rect, buffer: &mut Buffer) {
    let inner = framed(title, true, area, buffer);
    Paragraph::new(wrap(lines(advice, PLAIN), inner.width.min(90))).render(inner, buffer);
}

pub fn score_style(score: f64) -> Style {
    match score {
        1.0.. => GOOD,
        ..=0.0 => BAD,
        _ => WARN,
    }
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Better => GOOD,
        Verdict::Worse => BAD,
        Verdict::Noise => PLAIN,
    }
}

/// `1.0`, or a dot for none.
pub fn score(score: Option<f64>) -> Span<'static> {
    score.map_or("  ·".dim(), |score| Span::styled(format!("{score:.1}"), score_style(score)))
}

/// `▰▰▰▱▱`.
pub fn gauge(done: u64, total: u64, width: usize) -> String {
    let full = ((done as f64 / total.max(1) as f64 * width as f64) as usize).min(width);
    "▰".repeat(full) + &"▱".repeat(width - full)
}

/// Outside text as safe lines.
pub fn lines(text: &str, style: Style) -> Vec<Line<'static>> {
    marked_lines(text, style, None)
}

/// The same, with some of its bytes marked as read.
pub fn marked_lines(text: &str, style: Style, read: Option<&Range<usize>>) -> Vec<Line<'static>> {
    let read = read.filter(|read| text.get((*read).clone()).is_some()).cloned().unwrap_or(0..0);
    let parts =
        [(&text[..read.start], style), (&text[read.clone()], READ), (&text[read.end..], style)];

    let mut lines = vec![Line::default()];
    for (part, style) in parts {
        for (index, piece) in text::safe(part).split('\n').enumerate() {
            if index > 0 {
                lines.push(Line::default());
            }
            if let Some(line) = lines.last_mut() {
                line.push_span(Span::styled(piece.to_owned(), style));
            }
        }
    }
    lines
}

/// Draws wrapped lines from the row `top`, which is first kept within them.
pub fn scrolled(rows: &[Line<'static>], top: &mut usize, area: Rect, buffer: &mut Buffer) {
    *top = (*top).min(rows.len().saturating_sub(area.height.into()));
    let shown: Vec<Line> = rows.iter().skip(*top).take(area.height.into()).cloned().collect();
    Paragraph::new(shown).render(area, buffer);
}

/// The lines that changed, with `+` and `-`, among two lines of context.
pub fn diff(before: &str, after: &str) -> Vec<Line<'static>> {
    let ended = |text: &str| format!("{}\n", text.trim_end());
    let before = ended(before);
    let after = ended(after);
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_millis(50))
        .diff_lines(&before, &after);

    let mut shown = Vec::new();
    for group in diff.grouped_ops(2) {
        if !shown.is_empty() {
            shown.push(Line::styled("  …", DIM));
        }
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let (sign, style) = match change.tag() {
                ChangeTag::Delete => ('-', BAD),
                ChangeTag::Insert => ('+', GOOD),
                ChangeTag::Equal => (' ', DIM),
            };
            shown.extend(lines(&format!("{sign} {}", change.value().trim_end()), style));
        }
    }
    shown
}

pub fn picture(drawing: &Drawing, area: Rect, charset: Charset) -> Vec<Line<'static>> {
    let style = |ink| match ink {
        Ink::Line => PLAIN,
        Ink::Dim => DIM,
        Ink::Label => PLAIN.bold(),
        Ink::Oxygen => BAD.bold(),
        Ink::Nitrogen => PLAIN.light_blue().bold(),
        Ink::Sulfur => WARN.bold(),
        Ink::Marked => WARN.bold().reversed(),
        Ink::Halogen => GOOD.bold(),
        Ink::Other => PLAIN.magenta().bold(),
    };
    let rows = drawing.text(area.width, area.height, charset).into_iter();
    rows.map(|row| row.into_iter().map(|run| Span::styled(run.text, style(run.ink))).collect())
        .collect()
}
