//! A grid of terminal cells to draw lines and text on.
//!
//! Lines are measured in dots. A cell is 2 dots wide and 4 high, which makes a dot about square.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::point::{Point, point};
use super::{Charset, Ink, Run};
use crate::text;

/// Pictures stop growing at this many cells, whatever the terminal claims to have.
const MAX_SIZE: u16 = 500;
/// The bit of each dot in a braille character, by column and row.
const DOTS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];

/// A cell's row and column.
pub type Place = (i32, i32);

pub fn place_of(dot: Point) -> Place {
    ((dot.y.round() as i32).div_euclid(4), (dot.x.round() as i32).div_euclid(2))
}

pub fn centre_of((row, column): Place) -> Point {
    point(f64::from(column) * 2.0 + 0.5, f64::from(row) * 4.0 + 1.5)
}

enum Mark {
    Dots(u8),
    Stroke(char),
    /// One grapheme, or nothing in the cell that a wide one runs into.
    Text(String),
}

/// It has no edges: what is drawn is centred and cropped at the end.
pub struct Canvas {
    pub columns: i32,
    pub rows: i32,
    pub charset: Charset,
    marks: BTreeMap<Place, (Mark, Ink)>,
}

impl Canvas {
    pub fn new(width: u16, height: u16, charset: Charset) -> Self {
        let [columns, rows] = [width, height].map(|size| i32::from(size.min(MAX_SIZE)));
        Self { columns, rows, charset, marks: BTreeMap::new() }
    }

    /// The distance from the first dot to the last, with some cells kept free.
    pub fn room(&self, spare_columns: i32, spare_rows: i32) -> Point {
        let dots = |cells: i32, each: i32| f64::from((cells * each - 1).max(0));
        point(dots(self.columns - spare_columns, 2), dots(self.rows - spare_rows, 4))
    }

    /// The row below everything drawn so far, and the column in its middle.
    pub fn foot(&self) -> Place {
        let ((_, left), (bottom, right)) = self.corners();
        (bottom + 1, (left + right + 1).div_euclid(2))
    }

    fn corners(&self) -> (Place, Place) {
        let rows = || self.marks.keys().map(|(row, _)| *row);
        let columns = || self.marks.keys().map(|(_, column)| *column);
        (
            (rows().min().unwrap_or(0), columns().min().unwrap_or(0)),
            (rows().max().unwrap_or(-1), columns().max().unwrap_or(-1)),
        )
    }

    pub fn is_empty(&self, place: Place) -> bool {
        !self.marks.contains_key(&place)
    }

    pub fn has_text(&self, place: Place) -> bool {
        matches!(self.marks.get(&place), Some((Mark::Text(_), _)))
    }

    /// The text as this canvas would show it: one safe line, in its characters, cut to its width.
    pub fn spell(&self, words: &str) -> String {
        let width = self.columns as usize;
        match self.charset {
            Charset::Braille => text::fit(words, width),
            Charset::Ascii => text::fit(&ascii(words), width).replace('…', "~"),
        }
    }

    pub fn width_of(&self, words: &str) -> i32 {
        self.spell(words).graphemes(true).map(|grapheme| grapheme.width() as i32).sum()
    }

    /// Writes over any line. Lines drawn later keep out of these cells.
    pub fn write(&mut self, (row, mut column): Place, words: &str, ink: Ink) {
        for grapheme in self.spell(words).graphemes(true) {
            for part in 0..grapheme.width() {
                let shown = if part == 0 { grapheme } else { "" };
                self.marks.insert((row, column), (Mark::Text(shown.to_owned()), ink));
                column += 1;
            }
        }
    }

    pub fn write_centred(&mut self, (row, column): Place, words: &str, ink: Ink) {
        self.write((row, column - self.width_of(words) / 2), words, ink);
    }

    /// A solid line, or a dotted one in dim ink.
    pub fn line(&mut self, [from, to]: [Point; 2], ink: Ink) {
        match self.charset {
            Charset::Braille => self.dots(from.rounded(), to.rounded(), ink),
            Charset::Ascii => self.strokes(from, to, ink),
        }
    }

    fn dots(&mut self, from: Point, to: Point, ink: Ink) {
        let steps = (to.x - from.x).abs().max((to.y - from.y).abs()) as u32;
        for step in (0..=steps).step_by(if ink == Ink::Dim { 3 } else { 1 }) {
            // The nudge rounds halves one way on both sides of zero, so parallel lines stay parallel.
            let exact = from.towards(to, f64::from(step) / f64::from(steps.max(1)));
            let dot = (exact + point(1e-6, 1e-6)).rounded();
            let bit = DOTS[dot.x.rem_euclid(2.0) as usize][dot.y.rem_euclid(4.0) as usize];
            let cell = self.marks.entry(place_of(dot)).or_insert((Mark::Dots(0), ink));
            if let (Mark::Dots(bits), shown) = cell {
                *bits |= bit;
                if ink == Ink::Marked {
                    *shown = ink;
                }
            }
        }
    }

    /// One character for each row of a steep line, or for each column of a shallow one.
    fn strokes(&mut self, from: Point, to: Point, ink: Ink) {
        let along = to - from;
        let steep = along.y.abs() > along.x.abs();
        let (start, span, pitch) =
            if steep { (from.y, along.y, 4.0) } else { (from.x, along.x, 2.0) };

        // From here on, in cells.
        let start = (start + 0.5) / pitch - 0.5;
        let span = span / pitch;
        let low = start.min(start + span);
        let high = start.max(start + span);

        for cell in (low - 0.1).ceil() as i32..=(high + 0.1).floor() as i32 {
            let share = if span == 0.0 { 0.0 } else { (f64::from(cell) - start) / span };
            let dot = from + along * share;
            let stroke = match (steep, dot.y.round().rem_euclid(4.0) as u8) {
                (true, _) if ink == Ink::Dim => ':',
                _ if ink == Ink::Dim => '.',
                (true, _) if along.x.abs() * 4.0 < along.y.abs() => '|',
                (true, _) if along.x * along.y > 0.0 => '\\',
                (true, _) => '/',
                _ if along.y.abs() * 8.0 < along.x.abs() => '-',
                (false, 0) => '\'',
                (false, 3) => '.',
                (false, _) => '-',
            };

            let place = place_of(dot);
            let taken = self.marks.contains_key(&place) && (!steep || ink == Ink::Dim);
            if !taken {
                self.stroke(place, stroke, ink);
            }
        }
    }

    /// Puts one character of a line in a cell, unless text or a multiple bond is there.
    pub fn stroke(&mut self, place: Place, stroke: char, ink: Ink) {
        if !matches!(self.marks.get(&place), Some((Mark::Text(_) | Mark::Stroke('=' | '#'), _))) {
            self.marks.insert(place, (Mark::Stroke(stroke), ink));
        }
    }

    pub fn centred(self, width: u16, height: u16) -> Vec<Vec<Run>> {
        let ((top, left), (bottom, right)) = self.corners();
        let [width, height] = [width, height].map(i32::from);
        let top = top - (height - (bottom - top + 1)).max(0) / 2;
        let left = left - (width - (right - left + 1)) / 2;
        (top..=bottom.min(top + height - 1)).map(|row| self.row(row, left, left + width)).collect()
    }

    fn row(&self, row: i32, left: i32, right: i32) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        let mut next = left;
        for ((_, column), (mark, ink)) in self.marks.range((row, left)..(row, right)) {
            let shown = match mark {
                Mark::Dots(bits) => char::from_u32(0x2800 + u32::from(*bits)).into_iter().collect(),
                Mark::Stroke(stroke) => stroke.to_string(),
                Mark::Text(grapheme) => grapheme.clone(),
            };
            let end = column + shown.width() as i32;
            if *column < next || end > right {
                continue;
            }

            let mut text = " ".repeat((column - next) as usize);
            // A mark has a background, which must not fill the gap before it.
            if *ink == Ink::Marked && !text.is_empty() {
                runs.push(Run { text: std::mem::take(&mut text), ink: Ink::Line });
            }
            text += &shown;
            match runs.last_mut().filter(|run| run.ink == *ink) {
                Some(run) => run.text += &text,
                None => runs.push(Run { text, ink: *ink }),
            }
            next = end;
        }
        runs
    }
}

fn ascii(words: &str) -> String {
    let mut plain = String::new();
    for c in text::safe(words).nfkd() {
        match c {
            'α' => plain.push_str("alpha"),
            'β' => plain.push_str("beta"),
            'γ' => plain.push_str("gamma"),
            '→' => plain.push_str("->"),
            '↓' => plain.push('v'),
            '−' | '–' | '━' => plain.push('-'),
            '●' => plain.push('*'),
            '…' => plain.push('~'),
            '°' | '\u{300}'..='\u{36f}' => {}
            c => plain.push(if c.is_ascii() { c } else { '?' }),
        }
    }
    plain
}
