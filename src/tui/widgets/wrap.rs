//! Breaking lines into rows without changing what they say.

use std::ops::Range;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::chem::units::Unit;

/// Ends a row whose last word goes on in the next row, so that one SMILES is not read as two.
pub const CONTINUED: &str = "↩";
/// What stays with the number or symbol after it.
const SIGNS: [&str; 12] = ["-", "−", "–", "+", "±", "~", "≈", "<", ">", "≤", "≥", "×"];
/// What the further rows of a line are indented past.
const MARKERS: [&str; 8] = ["•", "▏", "-", "+", "*", "»", "✗", "!"];
/// No unit has more words, or more bytes.
const UNIT_WORDS: usize = 5;
const UNIT_BYTES: usize = 48;

/// Breaks lines by display width. The further rows of a list's item stand under its text.
pub fn wrap<'a>(lines: impl IntoIterator<Item = Line<'a>>, width: u16) -> Vec<Line<'static>> {
    let rows = |line: Line| hanging(&line, width, indent(&line.to_string()));
    lines.into_iter().flat_map(rows).collect()
}

/// Breaks one line, and indents all its rows but the first.
pub fn hanging(line: &Line, width: u16, indent: usize) -> Vec<Line<'static>> {
    let width = usize::from(width.max(2));
    let indent = if indent * 2 > width { 0 } else { indent };
    let text = line.to_string();

    let mut rows = Vec::new();
    let mut start = 0;
    loop {
        let margin = if rows.is_empty() { 0 } else { indent };
        let earliest = start.max(fitting(&text, indent));
        let cut = cut(&text, start, earliest, width - margin);

        let mut row = Line::default().style(line.style);
        if margin > 0 {
            row.push_span(" ".repeat(margin));
        }
        row.extend(slice(line, start..cut.end));
        if cut.is_within_word {
            row.push_span(CONTINUED.dim());
        }
        rows.push(row);

        start = text.len() - text[cut.end..].trim_start_matches(' ').len();
        if start == text.len() {
            return rows;
        }
    }
}

struct Cut {
    end: usize,
    is_within_word: bool,
}

/// Where the row that begins at `start` ends. Spaces up to `earliest` are part of its indent.
fn cut(text: &str, start: usize, earliest: usize, room: usize) -> Cut {
    let limit = start + fitting(&text[start..], room);
    if text[limit..].bytes().all(|byte| byte == b' ') {
        return Cut { end: limit, is_within_word: false };
    }

    let bytes = text.as_bytes();
    let mut spaces =
        (earliest + 1..=limit).rev().filter(|at| bytes[*at] == b' ' && bytes[at - 1] != b' ');
    let free = spaces.clone().find(|at| !is_within_quantity(text, *at));
    if let Some(end) = free.or_else(|| spaces.next()) {
        return Cut { end, is_within_word: false };
    }

    // Scripts of wide characters have no spaces, and may break anywhere.
    let first_width = |at: usize| text[at..].graphemes(true).next().unwrap_or_default().width();
    if limit > start && first_width(limit) > 1 {
        return Cut { end: limit, is_within_word: false };
    }
    let first = text[start..].graphemes(true).next().map_or(0, str::len);
    Cut { end: start + fitting(&text[start..], room - 1).max(first), is_within_word: true }
}

/// How many of the text's bytes fit into this many cells.
fn fitting(text: &str, room: usize) -> usize {
    // The byte after the last that fits is looked at too, since it might be an accent.
    if text.bytes().take(room + 1).all(|byte| (b' '..=b'~').contains(&byte)) {
        return room.min(text.len());
    }

    let mut used = 0;
    for (at, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > room {
            return at;
        }
    }
    text.len()
}

/// The part of a quantity that a break at this byte would leave behind, such as its sign.
pub fn quantity_before(text: &str, at: usize) -> &str {
    let word_start = text[..at].rfind(' ').map_or(0, |space| space + 1);
    let is_free = |space: &usize| !is_within_quantity(text, *space);
    let mut spaces = text[..at].rmatch_indices(' ').map(|(space, _)| space);
    let start = spaces.find(is_free).map_or(0, |space| space + 1);

    let sign = text[..at].char_indices().next_back().filter(|(place, last)| {
        SIGNS.contains(&last.to_string().as_str())
            && !text[..*place].ends_with(char::is_alphanumeric)
            && text[at..].starts_with(|c: char| c.is_ascii_digit())
    });
    match sign {
        Some((place, _)) => &text[place..at],
        None if start < word_start => &text[start..at],
        None => "",
    }
}

/// Whether the space at this byte is between a sign and its number, or a number and its unit's end.
fn is_within_quantity(text: &str, space: usize) -> bool {
    let words_before = text[..space].rsplit(' ');
    let last = words_before.clone().next().unwrap_or_default().trim_start_matches(['(', '[']);
    if SIGNS.contains(&last) || last == "log" {
        return true;
    }

    let mut end = space;
    for word in words_before.take(UNIT_WORDS) {
        if is_number(word) {
            return unit_is_longer(&text[end..], space - end);
        }
        end = end.saturating_sub(word.len() + 1);
    }
    false
}

/// `-5.2`, `(10⁻³` and `pKa=4.8`, but not `cm⁻³` or `H2`.
fn is_number(word: &str) -> bool {
    let value = word.rsplit(['=', ':']).next().unwrap_or(word);
    let value = value.trim_start_matches(|c: char| !c.is_alphanumeric());
    value.starts_with(|c: char| c.is_ascii_digit()) && value.ends_with(char::is_numeric)
}

/// Whether the unit after a number, with the space before it, has more than so many bytes. Users
/// have units of their own, so any word counts as one.
fn unit_is_longer(after: &str, bytes: usize) -> bool {
    let after = &after[..after.floor_char_boundary(UNIT_BYTES)];
    let name = after.strip_prefix(" log").filter(|rest| rest.starts_with(' ')).unwrap_or(after);
    let word = name.split(' ').nth(1).unwrap_or_default();
    let is_word = word.starts_with(|c: char| c.is_alphabetic() || "°℃%×".contains(c));

    let first_word = if is_word { 1 + word.len() } else { 0 };
    let is_longer = |length: usize| after.len() - name.len() + length > bytes;
    is_longer(first_word) || Unit::at_start(name).is_some_and(|(_, length)| is_longer(length))
}

/// The width of the spaces and the list markers that the text starts with.
fn indent(text: &str) -> usize {
    let is_ordinal = |word: &str| {
        word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok())
    };
    let leads = |word: &&str| word.is_empty() || MARKERS.contains(word) || is_ordinal(word);
    text.split(' ').take_while(leads).map(|word| word.width() + 1).sum()
}

/// The spans that hold these bytes of the line.
fn slice(line: &Line, bytes: Range<usize>) -> Vec<Span<'static>> {
    let mut spans = Vec::new();
    let mut offset = 0;
    for span in &line.spans {
        let from = bytes.start.saturating_sub(offset);
        let to = bytes.end.saturating_sub(offset).min(span.content.len());
        if from < to {
            spans.push(Span::styled(span.content[from..to].to_owned(), span.style));
        }
        offset += span.content.len();
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str, width: u16) -> Vec<String> {
        wrap([Line::from(text)], width).iter().map(Line::to_string).collect()
    }

    #[test]
    fn wrapping_counts_cells_and_splits_only_long_words() {
        assert_eq!(rows("ab 水水水水 abcdefgh", 6), ["ab", "水水水", "水", "abcde↩", "fgh"]);
    }

    #[test]
    fn a_quantity_stays_on_one_row_at_every_width() {
        let quantities = [
            "- 5.2",
            "- log P",
            "−0.77 log mol/L",
            "4.25 g cm⁻³",
            "6.6 × 10⁻³⁴ J",
            "25 °C",
            "3 widgets",
        ];
        for quantity in quantities {
            for width in 16..50 {
                let rows = rows(&format!("So the value that we find is {quantity}, or so."), width);
                assert!(rows.iter().any(|row| row.contains(quantity)), "{rows:?}");
            }
        }
    }

    #[test]
    fn a_change_of_style_is_no_place_to_break() {
        let line = Line::from(vec!["it is -".into(), "5.2".bold()]);
        let rows = wrap([line], 8);
        assert_eq!(rows[1].spans, ["-".into(), "5.2".bold()]);
    }

    #[test]
    fn a_broken_smiles_says_that_it_goes_on() {
        let rows = rows("It is CC(=O)Oc1ccccc1C(=O)O here", 12);
        assert_eq!(rows, ["It is", "CC(=O)Oc1cc↩", "ccc1C(=O)O", "here"]);
    }

    #[test]
    fn an_item_hangs_under_its_text() {
        assert_eq!(rows("  1. one two three", 12), ["  1. one two", "     three"]);
    }
}
