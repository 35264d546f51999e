//! Tables for a terminal, Markdown and spreadsheets. In each, outside text stays text.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::text;

const SCREEN: usize = 80;

/// `0.512`, or a dash for what is undefined.
pub fn figure(value: Option<f64>) -> String {
    value.map_or_else(|| "–".to_owned(), |value| format!("{value:.3}"))
}

/// A header and rows. A column with nothing in it is left out, and one of counts is set right.
pub struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// How one column is set in a terminal.
struct Layout {
    at: usize,
    width: usize,
    is_right: bool,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// A row of one cell is a heading, which may run across the columns.
    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().map(|cell| text::fit(&cell, usize::MAX)).collect());
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &String> {
        self.rows.iter().filter(|row| row.len() > 1).filter_map(move |row| row.get(column))
    }

    fn filled_columns(&self) -> Vec<usize> {
        (0..self.header.len()).filter(|&at| self.column(at).any(|cell| !cell.is_empty())).collect()
    }

    pub fn text(&self) -> String {
        let header: Vec<_> = self.header.iter().map(|name| text::fit(name, usize::MAX)).collect();
        let layout = |at: usize| {
            let width = self.column(at).chain([&header[at]]).map(|cell| cell.width()).max();
            let is_count = |cell: &String| cell.chars().all(|c| c.is_ascii_digit() || c == '·');
            Layout {
                at,
                width: width.unwrap_or(0),
                is_right: at > 0 && self.column(at).all(is_count),
            }
        };
        let columns: Vec<Layout> = self.filled_columns().into_iter().map(layout).collect();

        // Columns close up only where that makes the table fit, in a pane of the TUI too.
        let width = |gap: usize| columns.iter().map(|column| column.width + gap).sum::<usize>();
        let gap = if width(2) > SCREEN - 2 && width(1) <= SCREEN + 1 { " " } else { "  " };

        let line = |row: &Vec<String>| {
            let cell = |&Layout { at, width, is_right }: &Layout| match is_right {
                true => " ".repeat(width - row[at].width()) + &row[at],
                false => text::pad(&row[at], width),
            };
            let line = match &row[..] {
                [heading] => heading.clone(),
                _ => columns.iter().map(cell).collect::<Vec<_>>().join(gap),
            };
            format!("{}\n", line.trim_end())
        };
        [&header].into_iter().chain(&self.rows).map(line).collect()
    }

    pub fn markdown(&self) -> String {
        let columns = self.filled_columns();
        let line = |row: &Vec<String>| {
            let cell = |&at: &usize| markdown(row.get(at).map_or("", String::as_str));
            format!("| {} |\n", columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
        };
        let rows: String = self.rows.iter().map(line).collect();
        format!("{}|{}\n{rows}", line(&self.header), "---|".repeat(columns.len()))
    }
}

/// The text on one line, in which Markdown finds no markup, HTML, link or formula.
pub fn markdown(text: &str) -> String {
    let chars: Vec<char> = text::fit(text, usize::MAX).chars().collect();
    let mut out = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let is_word = |at: Option<usize>| {
            at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric())
        };
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            // Inside a word, as in a task's id, it is no emphasis.
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => {
                out.extend(['\\', c])
            }
            ':' if chars.get(at + 1) == Some(&'/') => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

/// These fields of each record, under a header.
pub fn csv(fields: &[&str], records: impl IntoIterator<Item = Value>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields)?;
    for record in records {
        writer.write_record(fields.iter().map(|field| match &record[field] {
            Value::Null => String::new(),
            Value::String(text) => text::spreadsheet_cell(text),
            other => text::spreadsheet_cell(&other.to_string()),
        }))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// One line of JSON, with the controls escaped that JSON allows raw.
pub fn json_line(value: &impl Serialize) -> Result<String> {
    let line = serde_json::to_string(value)?;
    let unsafe_ones = super::distinct(line.chars().filter(|c| text::is_unsafe(*c)));
    let escape = |line: String, c: char| line.replace(c, &format!("\\u{:04x}", u32::from(c)));
    Ok(unsafe_ones.into_iter().fold(line, escape) + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_quoted_and_negative_numbers_are_not() {
        for formula in ["=1+1", "+1", "-1+1", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "-inf", "＝A1"]
        {
            assert!(text::spreadsheet_cell(formula).starts_with('\''), "{formula:?}");
        }
        for plain in ["-1.5", "-2e-3", "0.4", "a=b", ""] {
            assert_eq!(text::spreadsheet_cell(plain), plain);
        }
    }

    #[test]
    fn markdown_reads_back_as_the_same_text() {
        use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
        let hostile = r"# *a* _b_ c_d `e` ![f](g) <i>&amp; ~~h~~ $x$ | \ http://x.example";
        let (escaped, mut read) = (markdown(hostile), String::new());
        for event in Parser::new_ext(&escaped, Options::all()) {
            match event {
                Event::Text(text) => read.push_str(&text),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                markup => panic!("{markup:?}"),
            }
        }
        assert_eq!(read, hostile);
    }

    #[test]
    fn empty_columns_go_and_counts_are_set_right() {
        let mut table = Table::new(["name", "n", "errors"]);
        table.push(["a heading wider than the table".into()]);
        table.push(["水\n\u{1b}".into(), "7".into(), String::new()]);
        table.push(["b".into(), "120".into(), String::new()]);
        assert_eq!(
            table.text(),
            "name    n\na heading wider than the table\n水 ␛    7\nb     120\n"
        );
    }
}
