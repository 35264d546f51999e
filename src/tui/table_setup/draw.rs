//! The set-up screen's three panes: the columns, the answer, and the first question.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::state::TableSetup;
use super::table::Table;
use crate::dataset::{Answer, HoldOutBy, Role};
use crate::file::file_name;
use crate::text::{self, count};
use crate::tui::action::{AppAction, TableAction, hint};
use crate::tui::context::Cx;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, GOOD, PLAIN, SELECTED, WARN};

/// The pointer, the longest role and a gap.
const ROLE_WIDTH: usize = 12;
/// Digits beyond these only hide the next value.
const NUMBER_WIDTH: usize = 7;

pub fn draw(view: &mut TableSetup, area: Rect, buffer: &mut Buffer, cx: &Cx) {
    let Some(table) = &view.table else {
        return widgets::empty_view("Set up a table", &view.placeholder, area, buffer);
    };

    let settings = settings(table, cx);
    let question = widgets::wrap(question(table), area.width.saturating_sub(4));
    let [above, middle, below] = match view.is_reading {
        true => [Rect::ZERO, Rect::ZERO, area],
        false => layout(area, table.columns.len(), settings.len(), question.len()),
    };

    let title = format!(
        "Set up {} · {} · {}",
        file_name(&table.path),
        count(table.setup.rows(), "row"),
        count(table.columns.len(), "column")
    );
    let list = widgets::framed(&title, true, above, buffer);
    let shown =
        widgets::window(&mut view.list.top, view.selected, table.columns.len(), list.height);
    view.list.area = list;
    Paragraph::new(columns(table, shown, view.selected, list.width.into())).render(list, buffer);

    let inner = widgets::framed(&answer_title(table), false, middle, buffer);
    Paragraph::new(settings).render(inner, buffer);

    let mut pane = widgets::pane(&question_title(table), view.is_reading);
    if !view.is_reading && question.len() + 2 > below.height.into() {
        let more = format!(" {} shows all ", cx.keymap.label(AppAction::NextPane));
        pane = pane.title_bottom(Line::styled(more, WARN.not_dim()).right_aligned());
    }
    pane.render(below, buffer);
    let inner = widgets::inside(below);
    widgets::scrolled(&question, &mut view.question_top, inner, buffer);
}

/// The question takes what it needs, as long as the columns keep a third of the screen.
fn layout(area: Rect, columns: usize, settings: usize, question: usize) -> [Rect; 3] {
    let height = usize::from(area.height);
    let least = (columns + 2).min((height / 3).max(3));
    let settings = (settings + 2).min(height.saturating_sub(least));
    let rest = height - settings;
    let columns = rest.saturating_sub(question + 2).clamp(least, columns + 2);

    let [columns, settings] = [columns, settings].map(|rows| Constraint::Length(rows as u16));
    Layout::vertical([columns, settings, Constraint::Fill(1)]).areas(area)
}

fn columns(
    table: &Table,
    shown: std::ops::Range<usize>,
    selected: usize,
    width: usize,
) -> Vec<Line<'static>> {
    let rest = width.saturating_sub(ROLE_WIDTH + 2);
    let longest = table.columns.iter().map(|column| column.header.width()).max().unwrap_or(0);
    let header_width = longest.min(rest * 2 / 3);

    let row = |row: usize| {
        let column = &table.columns[row];
        let pointer = if row == selected { '▸' } else { ' ' };
        let examples: Vec<String> = column.examples.iter().map(|text| example(text)).collect();
        let cells = [
            (text::pad(&format!("{pointer} {}", column.role), ROLE_WIDTH), role_style(column.role)),
            (text::pad(&column.header, header_width) + "  ", PLAIN),
            (text::pad(&examples.join(", "), rest - header_width), DIM),
        ];
        let span =
            |(text, style)| Span::styled(text, if row == selected { SELECTED } else { style });
        cells.into_iter().map(span).collect()
    };
    shown.map(row).collect()
}

/// A value, without the long tail that a computed number has.
fn example(value: &str) -> String {
    let is_decimal = value.parse::<f64>().is_ok() && !value.contains(['e', 'E']);
    let is_tiny = value.trim_start_matches('-').starts_with("0.00");
    match value.find('.') {
        Some(point) if is_decimal && !is_tiny && point < NUMBER_WIDTH - 2 => {
            text::fit(value, NUMBER_WIDTH)
        }
        _ => value.to_owned(),
    }
}

fn role_style(role: Role) -> Style {
    match role {
        Role::Answer => GOOD.bold(),
        Role::Identity | Role::Given => ACCENT,
        Role::Id | Role::Unit | Role::Relation | Role::Split => PLAIN,
        Role::Unused => DIM,
    }
}

fn answer_title(table: &Table) -> String {
    let index = table.setup.answer().map(|answer| answer.index);
    let column = table.columns.iter().find(|column| Some(column.index) == index);
    column.map_or("Answer".to_owned(), |column| format!("Answer · {}", column.header))
}

/// A line for each setting, with the key that changes it.
fn settings(table: &Table, cx: &Cx) -> Vec<Line<'static>> {
    let mut settings = Vec::new();
    if let Some(answer) = table.setup.answer() {
        settings.push((TableAction::Wording, Span::from(text::fit(&answer.question, 400))));
        if answer.is_numerical {
            settings.push((TableAction::Unit, unit(&answer)));
            settings.push((TableAction::Scale, scale(table, &answer).into()));
        }
    }
    settings.push((TableAction::HoldOut, hold_out(table).into()));

    let line = |(action, value): (TableAction, Span<'static>)| {
        let key = cx.keymap.short(action.into(), false).unwrap_or_default();
        let name = text::pad(hint(action).label, 10);
        Line::from(vec![format!("{key} ").bold(), name.dim(), value])
    };
    settings.into_iter().map(line).collect()
}

fn unit(answer: &Answer) -> Span<'static> {
    match answer.unit.as_deref().map(|unit| text::fit(unit, 60)) {
        Some(unit) if answer.is_unit_assumed => {
            Span::styled(format!("{unit} is assumed: the table states none. Is that right?"), WARN)
        }
        Some(unit) => unit.into(),
        None => "none".into(),
    }
}

fn scale(table: &Table, answer: &Answer) -> &'static str {
    if answer.log {
        "log: errors are differences of log10"
    } else if table.setup.holds_logarithms() {
        "the values are logarithms already"
    } else {
        "linear"
    }
}

fn hold_out(table: &Table) -> &'static str {
    match table.setup.hold_out() {
        Some(HoldOutBy::Scaffold) => "a fifth, by scaffold, is kept from tuning",
        Some(HoldOutBy::Random) => "a fifth, at random, is kept from tuning",
        None if table.hold_outs.is_empty() => "the table's own test split",
        None => "none",
    }
}

fn question_title(table: &Table) -> String {
    let preview = table.preview.as_ref().ok();
    let truth = preview.and_then(|preview| preview.question.rubric.answer_text());
    truth.map_or("First question".to_owned(), |truth| {
        format!("First question · truth {}", text::fit(&truth, 48))
    })
}

/// The question as the model will see it, and then what was assumed, combined or left out.
fn question(table: &Table) -> Vec<Line<'static>> {
    let preview = match &table.preview {
        Ok(preview) => preview,
        Err(error) => return widgets::lines(&format!("✗ {error}"), BAD),
    };
    let folder = table.path.parent().map(|folder| format!("note: {}/", folder.display()));
    let note = |note: &String| {
        let short = folder.as_ref().and_then(|folder| note.strip_prefix(folder));
        let short = short.or(note.strip_prefix("note: ")).unwrap_or(note);
        widgets::lines(&format!("• {short}"), WARN)
    };

    let mut lines = widgets::lines(&preview.question.text, PLAIN);
    lines.extend(preview.notes.iter().flat_map(note));
    lines
}
