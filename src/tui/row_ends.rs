//! Mends the editor's rows once they are drawn. Its library breaks a row at any punctuation, also
//! within a SMILES or after a minus sign, and offers no way to change that.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use tui_textarea::TextArea;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::widgets::{CONTINUED, DIM, quantity_before};

/// Moves the start of a broken quantity down to its rest, and marks what stays broken.
pub fn mend(editor: &TextArea, area: Rect, buffer: &mut Buffer, cursor: &mut Option<Position>) {
    // From the bottom up, so that a row has given up its own end before it takes another's.
    for row in area.rows().rev() {
        // Asking the library where a row ends is slow.
        if has_room_for_next_word(row, area, buffer) {
            continue;
        }
        let place = |x: u16| editor.cursor_at_position(Position::new(x, row.y));
        let Some((number, last)) = place(row.right() - 1) else { continue };
        let line = &editor.lines()[number];
        let Some((row_end, _)) = line.char_indices().nth(last + 1) else { continue };

        let quantity = quantity_before(line, row_end);
        let is_in_word = |c: &char| !c.is_whitespace() && c.width() == Some(1);
        let breaks_word = line.chars().skip(last).take(2).filter(is_in_word).count() == 2;
        if quantity.is_empty() && !breaks_word {
            continue;
        }

        let first = last + 1 - quantity.chars().count();
        let start = (row.x..row.right()).find(|x| place(*x) == Some((number, first)));
        let cells = start.map(|x| Rect::new(x, row.y, quantity.width() as u16, 1));
        match cells.filter(|cells| fits_below(*cells, area, buffer)) {
            Some(cells) => move_down(cells, area, buffer, cursor),
            None => mark_continued(row, buffer),
        }
    }
}

/// Such a row ends because its line does.
fn has_room_for_next_word(row: Rect, area: Rect, buffer: &Buffer) -> bool {
    if row.bottom() == area.bottom() {
        return false;
    }
    let is_blank = |x: &u16| buffer[(*x, row.y + 1)].symbol() == " ";
    let word =
        (row.x..row.right()).skip_while(is_blank).take_while(|x| !is_blank(x)).count() as u16;
    // The word may be a wide character, and needs a space before it and the cursor's cell after it.
    text_end(row, buffer) + word + 3 < row.right()
}

/// The first cell after a row's text.
fn text_end(row: Rect, buffer: &Buffer) -> u16 {
    let last = (row.x..row.right()).rfind(|x| buffer[(*x, row.y)].symbol() != " ");
    last.map_or(row.x, |x| x + buffer[(x, row.y)].symbol().width() as u16)
}

/// The library keeps the last cell of a row free for the cursor, so a sign always fits.
fn fits_below(cells: Rect, area: Rect, buffer: &Buffer) -> bool {
    let below = Rect { y: cells.y + 1, height: 1, ..area };
    cells.right() <= area.right()
        && below.y < area.bottom()
        && text_end(below, buffer) + cells.width <= area.right()
}

fn move_down(cells: Rect, area: Rect, buffer: &mut Buffer, cursor: &mut Option<Position>) {
    let below = cells.y + 1;
    for x in (area.x + cells.width..area.right()).rev() {
        buffer[(x, below)] = buffer[(x - cells.width, below)].clone();
    }
    for offset in 0..cells.width {
        buffer[(area.x + offset, below)] = std::mem::take(&mut buffer[(cells.x + offset, cells.y)]);
    }

    match cursor {
        Some(at) if at.y == below => at.x = (at.x + cells.width).min(area.right() - 1),
        Some(at) if cells.contains(*at) => *at = Position::new(area.x + at.x - cells.x, below),
        _ => {}
    }
}

fn mark_continued(row: Rect, buffer: &mut Buffer) {
    let end = text_end(row, buffer);
    if end < row.right() {
        buffer[(end, row.y)].set_symbol(CONTINUED).set_style(DIM);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::textarea::TextBox;

    const TEXT: &str = "On a ring: OH −0.7, NH2 -1.2, COOH −0.3 and amide −1.5 at about 25 °C";

    fn drawn(editor: &TextBox, width: u16) -> (Vec<String>, Option<Position>) {
        let area = Rect::new(0, 0, width, 12);
        let mut buffer = Buffer::empty(area);
        let cursor = editor.draw(area, &mut buffer);
        let text = |row: Rect| row.positions().map(|at| buffer[at].symbol()).collect::<String>();
        (area.rows().map(|row| text(row).trim_end().to_owned()).collect(), cursor)
    }

    #[test]
    fn signs_and_units_stay_with_their_numbers_at_every_width() {
        for width in 14..80 {
            let (rows, _) = drawn(&TextBox::editor(TEXT), width);
            for row in &rows {
                assert!(!row.trim_end_matches(CONTINUED).ends_with(['−', '-']), "{rows:#?}");
                assert!(!row.starts_with("°C"), "{rows:#?}");
            }
            let shown = rows.concat().replace([' ', '↩'], "");
            assert_eq!(shown, TEXT.replace(' ', ""), "{rows:#?}");
        }
    }

    #[test]
    fn the_cursor_follows_the_text_that_moved() {
        let mut editor = TextBox::editor("COOH gives −0.3");
        editor.go_to(0, true);
        let (rows, cursor) = drawn(&editor, 14);
        assert_eq!(rows[..2], ["COOH gives", "−0.3"]);
        assert_eq!(cursor, Some(Position::new(4, 1)));
    }
}
