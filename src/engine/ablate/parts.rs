//! The parts of a prompt that can be left out one at a time.

use std::ops::Range;

use crate::prompt::{Marker, NamedTool, Prompt, Section, without_tools};

/// The most lines that a template's `{% if %}` or `{% for %}` is followed over.
const LONGEST_BLOCK: usize = 40;

/// Where a part is.
#[derive(Debug, Clone, PartialEq)]
pub struct Cut {
    /// Counted from 0.
    pub rows: Range<usize>,
    /// The tool that it is, where its line holds more.
    pub tool: Option<String>,
}

impl From<Range<usize>> for Cut {
    fn from(rows: Range<usize>) -> Self {
        Self { rows, tool: None }
    }
}

/// Each knowledge line or paragraph, each tool, and each other section that adds something to the
/// system message and the question.
pub fn of(prompt: &Prompt) -> Vec<Cut> {
    let lines: Vec<&str> = prompt.source().lines().collect();
    let mut parts = Vec::new();
    for section in prompt.sections() {
        let body = body_lines(prompt, section);
        match section.marker {
            Marker::System | Marker::User | Marker::Assistant | Marker::Note | Marker::Tools => {}
            Marker::Knowledge => parts.extend(statements(&lines, body).into_iter().map(Cut::from)),
            _ => parts.push(Cut::from(section.line - 1..body.end)),
        }
    }

    for NamedTool { name, line } in prompt.tools() {
        let tool = Some(name).filter(|name| lines[line - 1].trim() != name);
        parts.push(Cut { rows: line - 1..line, tool });
    }
    parts.sort_by_key(|part| part.rows.start);
    parts
}

/// Without the blank lines at its end.
fn body_lines(prompt: &Prompt, section: &Section) -> Range<usize> {
    section.line..section.line + prompt.body(section).trim_end().lines().count()
}

/// A line is a statement, with the lines that go on with its sentence or end its template block.
fn statements(lines: &[&str], body: Range<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = body.start;
    while start < body.end {
        if lines[start].trim().is_empty() {
            start += 1;
            continue;
        }
        let is_whole = |end: &usize| {
            (*end == body.end || !goes_on(lines[end - 1], lines[*end]))
                && Prompt::parse(&lines[start..*end].join("\n")).is_ok()
        };
        let end = (start + 1..=body.end).take(LONGEST_BLOCK).find(is_whole).unwrap_or(body.end);
        found.push(start..end);
        start = end;
    }
    found
}

/// Whether a sentence was wrapped from the one line to the next.
fn goes_on(line: &str, next: &str) -> bool {
    const WRAPPED_AT: usize = 60;
    let is_open = !line.trim_end().ends_with(['.', '!', '?', '}']);
    let is_indented = next.starts_with([' ', '\t']) && !next.trim().is_empty();
    is_open && (is_indented || (line.len() >= WRAPPED_AT && next.starts_with(char::is_lowercase)))
}

/// The text without these parts.
pub fn without(text: &str, parts: &[Cut]) -> String {
    let mut kept = String::new();
    for (row, line) in text.split_inclusive('\n').enumerate() {
        let here = parts.iter().filter(|part| part.rows.contains(&row));
        let tools: Option<Vec<&str>> = here.map(|part| part.tool.as_deref()).collect();
        // A part that is no tool takes the whole line with it, which makes this `None`.
        match tools.as_deref() {
            None => {}
            Some([]) => kept += line,
            Some(tools) => kept += &format!("{}\n", without_tools(line, tools)),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_paragraphs_blocks_and_sections_are_parts() {
        let text = "--- system\nBe brief.\n--- knowledge\nOne.\npH is low\nlogP is high\n\n\
            A sentence that is long enough to have been wrapped by its writer at\nthe margin.\n\
            {% if question %}\nInside.\n{% endif %}\n\
            --- example: urea\nSo.\nAnswer: 1\n\n--- examples: 2\n--- note\nx\n--- expert: a\nb";
        let parts = of(&Prompt::parse(text).unwrap());
        assert_eq!(parts, [3..4, 4..5, 5..6, 7..9, 9..12, 12..15, 16..17, 19..21].map(Cut::from));
        assert_eq!(without("a\nb\nc\nd", &[0..1, 2..3].map(Cut::from)), "b\nd");
    }

    #[test]
    fn each_tool_is_a_part_also_where_it_shares_a_line() {
        let text = "--- tools: a\nb\nc, d\n";
        let parts = of(&Prompt::parse(text).unwrap());
        let shorter: Vec<String> = parts.into_iter().map(|part| without(text, &[part])).collect();
        assert_eq!(
            shorter,
            [
                "--- tools:\nb\nc, d\n",
                "--- tools: a\nc, d\n",
                "--- tools: a\nb\nd\n",
                "--- tools: a\nb\nc\n"
            ]
        );
    }
}
