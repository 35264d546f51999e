//! Text that is styled, and not yet fitted to a width.

use ratatui::text::Line;

use super::table::Table;
use crate::tui::widgets;

#[derive(Clone)]
pub enum Block {
    Line(Line<'static>),
    Table(Table),
}

impl From<Line<'static>> for Block {
    fn from(line: Line<'static>) -> Self {
        Self::Line(line)
    }
}

pub fn lay_out(blocks: Vec<Block>, width: u16) -> Vec<Line<'static>> {
    let rows = |block| match block {
        Block::Line(line) => widgets::wrap([line], width),
        Block::Table(table) => table.rows(width),
    };
    blocks.into_iter().flat_map(rows).collect()
}
