//! Changing one part of a prompt file, and leaving the rest as it is.

use super::{Marker, Prompt, Section, marker_of};

/// Whether the text would be sent as it is written: it holds no marker and no template syntax.
pub fn is_plain(text: &str) -> bool {
    !has_marker(text) && !["{{", "{%", "{#"].iter().any(|opening| text.contains(opening))
}

pub fn has_marker(text: &str) -> bool {
    text.lines().any(|line| marker_of(line).is_some())
}

impl Prompt {
    /// The last section with this marker.
    pub fn section(&self, marker: &Marker) -> Option<&Section> {
        self.sections().iter().rfind(|section| section.marker == *marker)
    }

    /// The file with another body for a section. A missing one becomes the knowledge.
    pub fn with_body(&self, marker: &Marker, body: &str) -> String {
        let Some(section) = self.section(marker) else {
            let follows = |marker: &Marker| !matches!(marker, Marker::System | Marker::Note);
            return self.with_inserted(&format!("--- knowledge\n{}\n", body.trim()), follows);
        };
        let before = &self.source()[..section.body.start];
        let after = &self.source()[section.body.end..];
        format!("{}\n{}\n{after}", before.trim_end_matches('\n'), body.trim())
    }

    /// The file with more worked examples, each a material's name and a reply.
    pub fn with_examples(&self, examples: &[(&str, String)]) -> String {
        let written =
            examples.iter().map(|(name, reply)| format!("--- example: {name}\n{reply}\n"));
        self.with_inserted(&written.collect::<String>(), |marker| {
            matches!(marker, Marker::Similar(_) | Marker::Expert(_) | Marker::User)
        })
    }

    /// The file with sections put before the first whose marker `follows`, or else at its end.
    fn with_inserted(&self, sections: &str, follows: impl Fn(&Marker) -> bool) -> String {
        let source = self.source();
        match self.sections().iter().find(|section| follows(&section.marker)) {
            Some(Section { line: 0, .. }) => format!("{sections}--- user\n{source}"),
            Some(next) => {
                let at: usize =
                    source.split_inclusive('\n').take(next.line - 1).map(str::len).sum();
                format!("{}{sections}{}", &source[..at], &source[at..])
            }
            None => format!("{}\n{sections}", source.trim_end()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_knowledge(source: &str) -> String {
        Prompt::parse(source).unwrap().with_body(&Marker::Knowledge, "new")
    }

    #[test]
    fn knowledge_is_replaced_or_added_after_the_system_message() {
        assert_eq!(
            with_knowledge("{{ question }}\n"),
            "--- knowledge\nnew\n--- user\n{{ question }}\n"
        );
        assert_eq!(with_knowledge("--- knowledge"), "--- knowledge\nnew\n");
        assert_eq!(with_knowledge("--- system\na"), "--- system\na\n--- knowledge\nnew\n");
        assert_eq!(
            with_knowledge("--- knowledge\nold\n--- expert: b\nc\n"),
            "--- knowledge\nnew\n--- expert: b\nc\n"
        );
    }

    #[test]
    fn examples_go_before_the_experts() {
        let prompt = Prompt::parse("--- system\na\n--- expert: b\nc\n").unwrap();
        let longer = prompt.with_examples(&[("urea", "two".into())]);
        assert_eq!(longer, "--- system\na\n--- example: urea\ntwo\n--- expert: b\nc\n");
    }
}
