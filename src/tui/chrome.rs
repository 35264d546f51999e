//! What surrounds every view: the header, the notice and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::action::{AppAction, Hint, hint};
use super::context::Cx;
use super::view::View;
use super::widgets::{self, ACCENT, BAD, WARN};
use crate::dataset::Split;
use crate::text;

const MIN_WIDTH: u16 = 30;
const MIN_HEIGHT: u16 = 8;
/// The footer offers no more of a view's keys than this, however wide it is.
const MOST_HINTS: usize = 7;
const TABS: [(&str, AppAction); 5] = [
    ("Workbench", AppAction::ShowWorkbench),
    ("Runs", AppAction::ShowRuns),
    ("Cases", AppAction::ShowCases),
    ("History", AppAction::ShowHistory),
    ("Optimise", AppAction::ShowOptimize),
];

/// What is left for the view and the footer, and where the tabs are.
pub struct Frame {
    pub body: Rect,
    pub footer: Rect,
    pub tabs: Vec<(Rect, AppAction)>,
}

/// `None` when the terminal is too small for a view.
pub fn draw(buffer: &mut Buffer, view: &dyn View, cx: &Cx) -> Option<Frame> {
    let area = buffer.area;
    if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
        let message = Line::from(format!("chemprompt needs {MIN_WIDTH}×{MIN_HEIGHT}"));
        Paragraph::new(widgets::wrap([message], area.width)).render(area, buffer);
        return None;
    }

    let notice = cx.notice.iter().flat_map(|notice| {
        let (mark, style) = if notice.is_error { ("✗ ", BAD) } else { ("", ACCENT) };
        widgets::lines(&format!("{mark}{}", notice.text), style)
    });
    let notice = widgets::wrap(notice, area.width - 2);
    let notice_height = notice.len().min(usize::from(area.height / 4)) as u16;

    let rows = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(notice_height),
        Constraint::Length(1),
    ];
    let [header, body, note, footer] = Layout::vertical(rows).areas(area);
    Paragraph::new(notice).render(Rect { x: 1, width: note.width - 1, ..note }, buffer);
    Some(Frame { body, footer, tabs: draw_header(header, buffer, view.tab(), cx) })
}

fn draw_header(
    area: Rect,
    buffer: &mut Buffer,
    current: AppAction,
    cx: &Cx,
) -> Vec<(Rect, AppAction)> {
    let setup = &cx.setup;
    let mut left = Line::from(" chemprompt ".bold());
    if setup.split == Split::Test {
        left.push_span(Span::styled(" TEST ", WARN.reversed()));
    }
    left.push_span(format!(
        " {} · {}{} · {}",
        text::fit(&setup.workspace.session.name, 24),
        setup.strategy,
        if setup.choices().direct { " · direct" } else { "" },
        setup.model()
    ));

    let progress = cx
        .active
        .values()
        .next_back()
        .map(|active| format!(" {} ", active.summary()))
        .unwrap_or_default();
    let progress = Span::styled(progress, ACCENT);

    let label = |(name, tab): (&str, AppAction)| {
        let label = format!(" {} {name} ", cx.keymap.short(tab.into(), true).unwrap_or_default());
        (if tab == current { label.reversed() } else { label.dim() }, tab)
    };
    let mut tabs = TABS.map(label).to_vec();
    let tabs_width: usize = tabs.iter().map(|(label, _)| label.width()).sum();
    if left.width() + progress.width() + tabs_width > area.width.into() {
        let [first, last] = [TABS[0], TABS[4]]
            .map(|(_, tab)| cx.keymap.short(tab.into(), true).unwrap_or_default());
        let all = format!(" {first}-{last} views ").dim();
        tabs.clear();
        if left.width() + progress.width() + all.width() <= area.width.into() {
            tabs.push((all, AppAction::Help));
        }
    }

    left.render(area, buffer);
    let mut right = area.right();
    let mut place = |span: Span| {
        let width = (span.width() as u16).min(right);
        right -= width;
        let spot = Rect { x: right, width, ..area };
        span.render(spot, buffer);
        spot
    };
    let mut spots = Vec::new();
    for (label, tab) in tabs.into_iter().rev() {
        spots.push((place(label), tab));
    }
    place(progress);
    spots
}

/// The view's first hints that fit, and at the right the keys that lead to all others. Hints
/// may depend on the view's layout, so this is drawn after it.
pub fn draw_footer(area: Rect, buffer: &mut Buffer, view: &dyn View, cx: &Cx) {
    let pair = |key: &str, label: &str| {
        Line::from(vec![format!(" {key}").bold(), format!(" {label} ").dim()])
    };
    let of_action = |hint: Hint| {
        let key = cx.keymap.short(hint.action, view.is_typing())?;
        Some(pair(&key, hint.label))
    };

    let offered: Vec<Line>;
    let fixed: Line;
    if let Some(dialog) = &cx.dialog {
        offered = dialog.hints().into_iter().map(|(key, label)| pair(key, label)).collect();
        fixed = pair("Esc", "close");
    } else {
        offered = view.hints(cx).into_iter().filter_map(of_action).take(MOST_HINTS).collect();
        let always = [AppAction::Palette, AppAction::Help, AppAction::Quit].map(hint);
        fixed = always.into_iter().filter_map(of_action).flatten().collect();
    }

    let mut line = Line::default();
    for pair in offered {
        if line.width() + pair.width() + fixed.width() <= area.width.into() {
            line.extend(pair);
        }
    }
    line.render(area, buffer);
    fixed.right_aligned().render(area, buffer);
}
