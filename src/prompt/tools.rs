//! The names under `--- tools`.

use super::{Marker, Prompt, marker_of};

/// A tool or a server that a prompt names.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedTool {
    pub name: String,
    /// Counted from 1.
    pub line: usize,
}

impl Prompt {
    /// What its `--- tools` sections name, in order.
    pub fn tools(&self) -> Vec<NamedTool> {
        let mut named = Vec::new();
        for section in self.sections().iter().filter(|section| section.marker == Marker::Tools) {
            let marker = self.source().lines().nth(section.line - 1);
            let lines = marker.into_iter().chain(self.body(section).lines());
            for (line, text) in (section.line..).zip(lines) {
                named.extend(tool_names(text).map(|name| NamedTool { name: name.into(), line }));
            }
        }
        named
    }
}

/// The marker that the line starts with, if any, and the list after it.
fn split(line: &str) -> (&str, &str) {
    if marker_of(line).is_none() {
        return ("", line);
    }
    line.split_at(line.find(':').map_or(line.len(), |colon| colon + 1))
}

/// The names on one line of the section, which commas or spaces divide.
pub fn tool_names(line: &str) -> impl Iterator<Item = &str> {
    let (_, list) = split(line);
    let words = list.split(|c: char| c == ',' || c.is_whitespace());
    words.filter(|word| !word.is_empty())
}

/// One line of the section without these names.
pub fn without_tools(line: &str, names: &[&str]) -> String {
    let kept: Vec<&str> = tool_names(line).filter(|name| !names.contains(name)).collect();
    let (marker, _) = split(line);
    format!("{marker} {}", kept.join(", ")).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stand_on_the_marker_or_below_it() {
        let source = "--- tools: a, b\nlab.c\n\nd e,f\n--- user\ng {{ question }}\n--- tools";
        let named = Prompt::parse(source).unwrap().tools();
        let found: Vec<_> = named.iter().map(|tool| (tool.name.as_str(), tool.line)).collect();
        assert_eq!(found, [("a", 1), ("b", 1), ("lab.c", 2), ("d", 4), ("e", 4), ("f", 4)]);
    }

    #[test]
    fn a_name_is_taken_out_of_its_line() {
        assert_eq!(without_tools("--- tools: a, b", &["a"]), "--- tools: b");
        assert_eq!(without_tools("--- tools: a", &["a"]), "--- tools:");
        assert_eq!(without_tools("a ab,c", &["a"]), "ab, c");
    }
}
