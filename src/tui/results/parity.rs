//! The parity plot, with a list of its points that leads to their replies.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use crate::report::Parity;
use crate::text::{self, amount, signed};
use crate::tui::widgets::{self, ACCENT, DIM, PLAIN, SELECTED};

/// Where the plot's cells were drawn.
#[derive(Clone, Copy, Default)]
pub struct Drawn {
    pub grid: Rect,
}

impl Drawn {
    /// The point nearest to a click inside the plot.
    pub fn point_at(self, parity: &Parity, column: u16, row: u16) -> Option<usize> {
        if !self.grid.contains((column, row).into()) {
            return None;
        }

        let Rect { x, y, width, height } = self.grid;
        let distance = |at: &usize| {
            let (own_column, own_row) = parity.points[*at].cell(width.into(), height.into());
            (own_column + usize::from(x)).abs_diff(column.into())
                + 2 * (own_row + usize::from(y)).abs_diff(row.into())
        };
        (0..parity.points.len()).min_by_key(distance)
    }
}

/// `figures` is a line of the series' metrics.
pub fn draw(
    parity: &Parity,
    figures: &str,
    selected: usize,
    top: &mut usize,
    area: Rect,
    buffer: &mut Buffer,
) -> Drawn {
    let head = [widgets::lines(figures, PLAIN), widgets::lines(&parity.caption(), DIM)].concat();
    let head = widgets::wrap(head, area.width);
    let [above, below] =
        Layout::vertical([Constraint::Length(head.len() as u16), Constraint::Fill(1)]).areas(area);
    Paragraph::new(head).render(above, buffer);

    // Cells are about twice as high as wide.
    let plot_width = (below.height * 2 + 4).min(below.width / 2);
    let [plot, list] = Layout::horizontal([Constraint::Length(plot_width), Constraint::Fill(1)])
        .spacing(2)
        .areas(below);

    let cells = |at: usize| {
        let point = &parity.points[at];
        let room = usize::from(list.width).saturating_sub(26).max(8);
        vec![
            text::fit(&point.material, room),
            point.truth_text(),
            amount(point.answer),
            signed(point.error),
        ]
    };
    let table = widgets::Table {
        heading: &["material", "truth", "answer", "error"],
        length: parity.points.len(),
        selected,
        top: *top,
    };
    *top = table.draw(cells, list, buffer).top;

    draw_plot(parity, selected, plot, buffer)
}

fn draw_plot(parity: &Parity, selected: usize, area: Rect, buffer: &mut Buffer) -> Drawn {
    let height = area.height.saturating_sub(2);
    let side = parity.side(height.into());
    let indent = (side.first().map_or(0, |label| label.width()) as u16).min(area.width);
    let grid = Rect { x: area.x + indent, y: area.y, width: area.width - indent, height };

    let width = usize::from(grid.width);
    let height = usize::from(grid.height);
    let chosen = parity.points.get(selected).map(|point| point.cell(width, height));
    let mut lines = Vec::new();
    for (row, (label, marks)) in side.into_iter().zip(parity.grid(width, height)).enumerate() {
        let mut line = Line::from(Span::styled(label, DIM));
        line.extend(marks.into_iter().enumerate().map(|(column, mark)| match mark {
            _ if chosen == Some((column, row)) => Span::styled("◆", SELECTED),
            '·' => Span::styled("·", DIM),
            mark => Span::styled(mark.to_string(), ACCENT),
        }));
        lines.push(line);
    }
    lines.extend(parity.foot(width).map(|line| Line::styled(line, DIM)));

    Paragraph::new(lines).render(area, buffer);
    Drawn { grid }
}
