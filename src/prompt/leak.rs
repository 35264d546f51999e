//! Finding where a prompt gives an answer away.

use serde::Serialize;

use super::passage::{self, has_word};
use super::render::Prompt;
use super::section::Marker;
use crate::dataset::{AnswerKind, Question};
use crate::grade::{Mention, mention};

/// A place where the prompt gives away the answer to a question.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Leak {
    pub line: usize,
    pub material: String,
    pub why: String,
}

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.why)
    }
}

impl Prompt {
    /// Where the prompt's own text or a variable gives this question's truth. What
    /// `{{ question }}` states, such as givens and options, is no leak.
    pub fn leaks(&self, question: &Question) -> Vec<Leak> {
        if question.rubric.truth.is_none() {
            return Vec::new();
        }
        let (material, task) = (&question.material.name, question.task());
        let mut aliases = question.material.aliases();
        let formula = question.material.value("molecular_formula");
        aliases.extend(formula.filter(|formula| question.rubric.truth.as_deref() != Some(formula)));
        let mut leaks = Vec::new();
        let mut leak = |line, why| leaks.push(Leak { line, material: material.clone(), why });
        for (index, section) in self.sections().iter().enumerate() {
            let about_another = match &section.marker {
                Marker::Note => continue,
                Marker::Example(name) if aliases.iter().any(|a| a.eq_ignore_ascii_case(name)) => {
                    continue;
                }
                marker => marker.is_example(),
            };
            let lines: Vec<&str> = self.body(section).lines().collect();
            for variable in telling_variables(question) {
                if !about_another && self.uses(index, variable) {
                    let shows = |line: &&str| line.contains('{') && has_word(line, variable);
                    let line = section.line + 1 + lines.iter().position(shows).unwrap_or(0);
                    leak(line, format!("{{{{ {variable} }}}} gives away the {}", task.name));
                }
            }
            let reply =
                self.sections().get(index + 1).filter(|next| next.marker == Marker::Assistant);
            let reply = reply.map_or("", |next| self.body(next));
            // Most sections name no material, and this runs for hundreds of them on every key.
            if !aliases.iter().any(|alias| has_word(self.body(section), alias)) {
                continue;
            }
            if let Some(at) =
                (0..lines.len()).find(|&at| tells(&lines, at, reply, &aliases, question))
            {
                leak(section.line + 1 + at, format!("{material} appears with its {}", task.name));
            }
        }
        leaks
    }
}

fn telling_variables(question: &Question) -> impl Iterator<Item = &str> {
    let counterpart = match &question.task().answer {
        AnswerKind::List { counterpart, .. } => counterpart.as_deref(),
        _ => None,
    };
    let columns = [question.task().id.as_str()].into_iter().chain(counterpart);
    let hidden = columns.filter(|column| !question.inputs.iter().any(|input| input == column));
    ["truth", "answer", "letter"].into_iter().chain(hidden)
}

/// Whether a line names the material, and it, its record or the reply to it gives the truth.
fn tells(lines: &[&str], at: usize, reply: &str, aliases: &[&str], question: &Question) -> bool {
    if !aliases.iter().any(|alias| passage::names(lines[at], alias)) {
        return false;
    }

    let given = |text: &str| mention(&question.rubric, &passage::without(text, aliases));
    given(&passage::statement(lines, at)).is_some()
        || given(reply).is_some()
        || given(&passage::record(lines, at)) == Some(Mention::Outright)
}

#[cfg(test)]
mod tests;
