//! A dialogue as a Markdown document.

use super::{Dialogue, Turn, comparison};
use crate::text;

impl Dialogue {
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("# {}", inline(&self.case.title))];
        blocks.push(inline(&self.case.about));
        blocks.push(inline(&format!("{}: {}", self.name, self.summary())));
        blocks.extend(passage("System", &self.case.system));

        for (index, turn) in self.case.turns.iter().enumerate() {
            blocks.push(format!("## Turn {}", index + 1));
            blocks.extend(self.turn_blocks(index, turn));
        }

        let rows = comparison(&[self]);
        if !rows.is_empty() {
            let rows = rows
                .iter()
                .map(|(point, marks)| format!("| {} | {} |\n", inline(&point.name), marks[0]));
            let rows: String = rows.collect();
            let total = self.tally();
            blocks.push("## Checkpoints".into());
            blocks
                .push(format!("| Checkpoint | Score |\n|---|---|\n{rows}| **Total** | {total} |"));
        }

        blocks.retain(|block| !block.is_empty());
        text::safe(&blocks.join("\n\n")).into_owned() + "\n"
    }

    fn turn_blocks(&self, index: usize, turn: &Turn) -> Vec<String> {
        let outcome = self.outcomes.get(&index);
        let speaker = self.said(index).map_or("Reply".into(), |said| self.label(&said.by));
        let remark = outcome.map_or(Some("not asked"), |outcome| outcome.remark());
        let blocks = [
            passage("Knowledge", self.knowledge(turn)),
            passage("User", &turn.user),
            outcome.and_then(|outcome| passage(&speaker, outcome.text())),
            remark.map(|remark| format!("*{}*", inline(remark))),
            self.verdict(index).map(|verdict| format!("**Checkpoint** {}", inline(&verdict))),
        ];
        blocks.into_iter().flatten().collect()
    }
}

/// The text goes in a fence, since Markdown would read parts of a SMILES as links, and a reply
/// may hold HTML.
fn passage(speaker: &str, text: &str) -> Option<String> {
    let text = text::safe(text.trim());
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    (!text.is_empty()).then(|| format!("**{}**\n\n{fence}text\n{text}\n{fence}", inline(speaker)))
}

fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.replace('\n', " ").chars() {
        if "\\`*_[]<>|&#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
