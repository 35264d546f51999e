//! Markdown as styled lines and tables. Line breaks and list numbers stay as written.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::block::Block;
use super::latex::typeset;
use super::mask::{Formula, Masked, mask};
use super::table::Table;
use crate::text;
use crate::tui::widgets::{CODE, DIM, READ};

/// `read` is the bytes of the source to mark as read by the grader.
pub fn render(source: &str, style: Style, read: Option<Range<usize>>) -> Vec<Block> {
    let Masked { text, formulas } = mask(source);
    let is_whole = |read: &Range<usize>| source.get(read.clone()).is_some();
    let mut writer = Writer {
        source,
        masked: &text,
        formulas: &formulas,
        read: read.filter(is_whole).unwrap_or(0..0),
        styles: vec![style],
        ..Writer::default()
    };

    for (event, bytes) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
        if bytes.start >= writer.skipped_to {
            writer.event(event, bytes);
        }
    }
    writer.end_line();
    writer.blocks
}

#[derive(Default)]
struct Writer<'a> {
    source: &'a str,
    masked: &'a str,
    /// Those that are still to come.
    formulas: &'a [Formula],
    read: Range<usize>,
    blocks: Vec<Block>,
    /// The line, or the table's cell, that is being written.
    line: Option<Line<'static>>,
    table: Option<Table>,
    /// The innermost last.
    styles: Vec<Style>,
    margins: Vec<Margin>,
    is_in_fence: bool,
    /// The end of the source that has been shown.
    written_to: usize,
    /// The end of a table that was shown as written.
    skipped_to: usize,
}

/// What a list's item or a quotation puts before its lines.
struct Margin {
    /// Before the first, until that is written.
    first: Option<Span<'static>>,
    further: Span<'static>,
}

impl Writer<'_> {
    fn event(&mut self, event: Event, bytes: Range<usize>) {
        let written = self.source.get(bytes.clone()).unwrap_or_default();
        match event {
            Event::Start(tag) => self.start(tag, bytes),
            Event::End(tag) => self.end(tag, bytes),
            Event::Text(_) if self.is_in_fence => self.copy(bytes, CODE),
            Event::Text(entity) if is_entity(written) => {
                self.write(&entity, bytes.start, Style::new());
            }
            Event::Code(_) => {
                let ticks = written.len() - written.trim_start_matches('`').len();
                self.copy(bytes.start + ticks..bytes.end.saturating_sub(ticks), CODE);
            }
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.end_line();
                self.write("───", bytes.start, DIM);
                self.end_line();
            }
            _ => self.prose(bytes),
        }
    }

    fn start(&mut self, tag: Tag, bytes: Range<usize>) {
        let style = self.style();
        self.styles.push(match tag {
            Tag::Emphasis => style.italic(),
            Tag::Strong | Tag::Heading { .. } | Tag::TableHead => style.bold(),
            _ => style,
        });
        if !matches!(tag, Tag::Emphasis | Tag::Strong) {
            self.end_line();
        }

        match tag {
            Tag::Item => self.margins.push(self.item_margin(bytes)),
            Tag::BlockQuote(_) => {
                self.margins.push(Margin { first: None, further: Span::styled("▏ ", DIM) });
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(_)) => self.is_in_fence = true,
            Tag::Table(alignments) if self.has_surplus_cells(&bytes, alignments.len()) => {
                self.styles.pop();
                self.skipped_to = bytes.end;
                self.prose(bytes);
            }
            Tag::Table(alignments) => {
                self.keep_blank_line(bytes.start);
                self.table = Some(Table { alignments, cells: Vec::new() });
            }
            Tag::TableHead | Tag::TableRow => {
                if let Some(table) = &mut self.table {
                    table.cells.push(Vec::new());
                }
            }
            Tag::TableCell => self.line = Some(Line::default()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, bytes: Range<usize>) {
        self.styles.pop();
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => return,
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                // A reply of only "4." is a list with one empty item.
                if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
                    self.write("", bytes.start, Style::new());
                }
                self.margins.pop();
            }
            TagEnd::CodeBlock => self.is_in_fence = false,
            TagEnd::Table => self.blocks.extend(self.table.take().map(Block::Table)),
            _ => {}
        }
        self.end_line();
    }

    /// The parser drops the cells that a row has more than the heading.
    fn has_surplus_cells(&self, table: &Range<usize>, columns: usize) -> bool {
        let cells = |row: &str| row.replace("\\|", "").trim().trim_matches('|').split('|').count();
        self.masked[table.clone()].lines().any(|row| cells(row) > columns)
    }

    /// A dash before a number may be its sign, so it does not become a bullet.
    fn item_margin(&self, item: Range<usize>) -> Margin {
        let written = self.source.get(item.clone()).unwrap_or_default();
        let mut words = written.split_whitespace();
        let marker = words.next().unwrap_or_default();
        let is_word_next = words.next().is_some_and(|word| {
            marker == "*" || !word.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        });
        let marker = if matches!(marker, "-" | "*") && is_word_next { "•" } else { marker };

        let style = if self.read.contains(&item.start) { READ } else { self.style() };
        let first = Span::styled(format!("{} ", text::safe(marker)), style);
        Margin { further: Span::raw(" ".repeat(first.width())), first: Some(first) }
    }

    /// Shows the source's text, with its formulas typeset.
    fn prose(&mut self, bytes: Range<usize>) {
        let mut at = bytes.start.max(self.written_to);
        while let Some((formula, later)) = self.formulas.split_first()
            && formula.whole.start < bytes.end
        {
            self.formulas = later;
            if formula.whole.start < at {
                continue;
            }

            self.copy(at..formula.whole.start, Style::new());
            // The blank line before a formula is sought from its delimiter.
            self.write("", formula.whole.start, Style::new());
            for glyph in typeset(self.source, formula) {
                let style = if glyph.is_bold { Style::new().bold() } else { Style::new() };
                self.written_to = glyph.at;
                self.write(glyph.character.encode_utf8(&mut [0; 4]), glyph.at, style);
            }
            at = formula.whole.end;
            self.written_to = at;
        }
        self.copy(at..bytes.end, Style::new());
    }

    /// Shows the source's text as it is.
    fn copy(&mut self, bytes: Range<usize>, style: Style) {
        if bytes.is_empty() {
            return;
        }
        let [from, to] =
            [self.read.start, self.read.end].map(|at| at.clamp(bytes.start, bytes.end));
        for part in [bytes.start..from, from..to, to..bytes.end] {
            if let Some(text) = self.source.get(part.clone()).filter(|text| !text.is_empty()) {
                self.write(text, part.start, style);
                self.written_to = part.end;
            }
        }
    }

    /// Adds text that comes from this byte of the source.
    fn write(&mut self, text: &str, at: usize, style: Style) {
        let mut style = self.style().patch(style);
        if self.read.contains(&at) {
            style = style.patch(READ);
        }

        let text = text::safe(text);
        let text = if self.table.is_some() { text.replace('\n', " ").into() } else { text };
        self.begin_line(at);
        for piece in text.split_inclusive('\n') {
            let words = piece.trim_end_matches('\n');
            let line = self.begin_line(at);
            match line.spans.last_mut().filter(|last| last.style == style) {
                Some(last) => last.content.to_mut().push_str(words),
                None => line.push_span(Span::styled(words.to_owned(), style)),
            }
            if words.len() < piece.len() {
                self.end_line();
            }
        }
    }

    fn begin_line(&mut self, at: usize) -> &mut Line<'static> {
        if self.line.is_none() {
            self.keep_blank_line(at);
        }
        let margin = |margin: &mut Margin| margin.first.take().unwrap_or(margin.further.clone());
        self.line.get_or_insert_with(|| self.margins.iter_mut().map(margin).collect())
    }

    /// Adds a blank line if the source has one between what was shown last and this byte.
    fn keep_blank_line(&mut self, at: usize) {
        let gap = self.source.get(self.written_to..at).unwrap_or_default();
        let is_blank = |line: &str| line.ends_with('\n') && line.trim().is_empty();
        if !self.blocks.is_empty() && gap.split_inclusive('\n').skip(1).any(is_blank) {
            self.blocks.push(Line::default().into());
        }
        self.written_to = self.written_to.max(at);
    }

    fn end_line(&mut self) {
        let Some(line) = self.line.take() else { return };
        match self.table.as_mut().and_then(|table| table.cells.last_mut()) {
            Some(row) => row.push(line),
            None => self.blocks.push(line.into()),
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }
}

/// `&deg;` or `&#176;`.
fn is_entity(text: &str) -> bool {
    let name = text.strip_prefix('&').and_then(|rest| rest.strip_suffix(';'));
    name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '#'))
}
