//! The score of each material on each task, with a cursor that leads to the reply.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::report::HeatMap;
use crate::text;
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED, WARN};

const NARROWEST: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
}

pub fn draw(
    map: &HeatMap,
    Cell { row, column }: Cell,
    top: &mut Cell,
    area: Rect,
    buffer: &mut Buffer,
) {
    let [grid, below] = Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]).areas(area);
    let names = usize::from(area.width / 4).min(34);
    let room = usize::from(area.width) - names - 1;
    let width = (room / map.tasks.len().max(1)).clamp(NARROWEST, 19);
    let columns = widgets::window(&mut top.column, column, map.tasks.len(), (room / width) as u16);
    let lit = |is_here: bool, usual| if is_here { ACCENT.bold() } else { usual };
    let heading = |at: usize| {
        Span::styled(
            text::pad(&shortened(&map.tasks[at], width - 1), width),
            lit(at == column, DIM),
        )
    };
    let mut lines: Vec<Line> = vec![
        std::iter::once(" ".repeat(names + 1).into()).chain(columns.clone().map(heading)).collect(),
    ];
    for material in
        widgets::window(&mut top.row, row, map.materials.len(), grid.height.saturating_sub(1))
    {
        let tile = |task: usize| {
            let cell = map.cells[material][task].as_ref();
            let style = cell.map_or(DIM, |cell| cell.score.map_or(WARN, widgets::score_style));
            let symbol = cell.map_or("·".into(), |cell| cell.symbol() + &cell.marks.letters());
            Span::styled(
                text::pad(&symbol, width),
                if (material, task) == (row, column) { SELECTED } else { style },
            )
        };
        let name = Span::styled(
            text::pad(&map.materials[material], names) + " ",
            lit(material == row, PLAIN),
        );
        lines.push(std::iter::once(name).chain(columns.clone().map(tile)).collect());
    }
    Paragraph::new(lines).render(grid, buffer);
    let marks = map.cells[row][column].iter().flat_map(|cell| cell.marks.names());
    let here = [map.materials[row].as_str(), &map.tasks[column]]
        .into_iter()
        .chain(marks)
        .collect::<Vec<_>>()
        .join(" · ");
    Paragraph::new(vec![
        Line::styled(text::fit(&here, area.width.into()), ACCENT),
        Line::styled(HeatMap::LEGEND, DIM),
    ])
    .render(below, buffer);
}

/// Keeps the start of the last word, which is what tells sibling tasks apart.
fn shortened(id: &str, width: usize) -> String {
    match id.rsplit_once('_').filter(|_| id.chars().count() > width) {
        Some((first, last)) => first.chars().take(1).chain(last.chars()).take(width).collect(),
        None => id.chars().take(width).collect(),
    }
}
