//! The score of each material on each task, with a cursor that leads to the reply.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::report::HeatMap;
use crate::text;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED, WARN};

/// Room for a score with its marks.
const NARROWEST: usize = 4;
/// A task's name takes at most this many rows, of this width.
const HEADING_ROWS: usize = 3;
const WIDEST: usize = 24;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
}

/// A task's name over its column.
struct Heading {
    rows: Vec<String>,
    /// With the gap after it.
    width: usize,
}

impl Heading {
    fn of(task: &str, most_rows: usize) -> Self {
        let rows: Vec<_> = task.splitn(most_rows, '_').map(|row| text::fit(row, WIDEST)).collect();
        let widest = rows.iter().map(|row| row.width()).max().unwrap_or(0);
        Self { rows, width: widest.max(NARROWEST) + 1 }
    }
}

pub fn draw(map: &HeatMap, at: Cell, top: &mut Cell, area: Rect, buffer: &mut Buffer) {
    let [grid, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]).areas(area);
    let longest = map.materials.iter().map(|name| name.width()).max().unwrap_or(0);
    let most = if map.tasks.len() > 3 { area.width / 4 } else { area.width / 2 };
    let names = longest.min(most.into());
    let room = usize::from(area.width).saturating_sub(names + 1);

    let headings = headings(&map.tasks, room);
    let columns = columns(&headings, at.column, &mut top.column, room);
    let highlighted = |is_here: bool, usual| if is_here { ACCENT.bold() } else { usual };

    let mut lines = Vec::new();
    for row in 0..headings.iter().map(|heading| heading.rows.len()).max().unwrap_or(0) {
        let mut line = Line::from(" ".repeat(names + 1));
        for task in columns.clone() {
            let Heading { rows, width } = &headings[task];
            let words = text::pad(rows.get(row).map_or("", String::as_str), *width);
            line.push_span(Span::styled(words, highlighted(task == at.column, DIM)));
        }
        lines.push(line);
    }

    let height = grid.height.saturating_sub(lines.len() as u16);
    for material in widgets::window(&mut top.row, at.row, map.materials.len(), height) {
        let name = text::pad(&map.materials[material], names) + " ";
        let mut line = Line::from(Span::styled(name, highlighted(material == at.row, PLAIN)));
        for task in columns.clone() {
            let cell = map.cells[material][task].as_ref();
            let symbol = cell.map_or("·".into(), |cell| cell.symbol() + &cell.marks.letters());
            let style = match cell {
                _ if material == at.row && task == at.column => SELECTED,
                Some(cell) => cell.score.map_or(WARN, widgets::score_style),
                None => DIM,
            };
            line.push_span(Span::styled(text::pad(&symbol, headings[task].width - 1), style));
            line.push_span(" ");
        }
        lines.push(line);
    }
    Paragraph::new(lines).render(grid, buffer);

    let legend = Line::styled(HeatMap::LEGEND, DIM);
    Paragraph::new(vec![caption(map, at, &columns, area.width), legend]).render(below, buffer);
}

/// Each name on one row if all then fit, and otherwise a word a row.
fn headings(tasks: &[String], room: usize) -> Vec<Heading> {
    let in_rows = |most| tasks.iter().map(|task| Heading::of(task, most)).collect::<Vec<_>>();
    let whole = in_rows(1);
    if width(&whole) <= room { whole } else { in_rows(HEADING_ROWS) }
}

fn width(headings: &[Heading]) -> usize {
    headings.iter().map(|heading| heading.width).sum::<usize>().saturating_sub(1)
}

/// The columns to draw so that the selected one shows, moving `first` as little as can be.
fn columns(headings: &[Heading], selected: usize, first: &mut usize, room: usize) -> Range<usize> {
    *first = (*first).min(selected);
    while *first < selected && width(&headings[*first..=selected]) > room {
        *first += 1;
    }
    let last = (selected..headings.len()).rfind(|last| width(&headings[*first..=*last]) <= room);
    *first..last.unwrap_or(selected) + 1
}

/// What is under the cursor, and how many tasks are out of sight.
fn caption(map: &HeatMap, at: Cell, shown: &Range<usize>, width: u16) -> Line<'static> {
    let mut hidden = String::new();
    if shown.start > 0 {
        hidden += &format!("  ← {} more", shown.start);
    }
    if shown.end < map.tasks.len() {
        hidden += &format!("  {} more →", map.tasks.len() - shown.end);
    }

    let mut parts = vec![map.materials[at.row].as_str(), &map.tasks[at.column]];
    parts.extend(map.cells[at.row][at.column].iter().flat_map(|cell| cell.marks.names()));
    let here = text::pad(&parts.join(" · "), usize::from(width).saturating_sub(hidden.width()));
    Line::from(vec![Span::styled(here, ACCENT), hidden.into()])
}
