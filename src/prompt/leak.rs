//! Finding where a prompt gives an answer away.

use serde::Serialize;

use super::{Marker, Prompt};
use crate::chem::Formula;
use crate::chem::units::Unit;
use crate::dataset::{AnswerKind, Question, Rubric};

const NUMBER_WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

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
                marker => matches!(marker, Marker::Example(_) | Marker::Examples(_)),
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
            let tells = |at: &usize| {
                aliases.iter().any(|alias| has_word(lines[*at], alias))
                    && states_truth(
                        &without(&passage(&lines[*at..], reply), &aliases),
                        &question.rubric,
                    )
            };
            if let Some(at) = (0..lines.len()).find(tells) {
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

/// What is said of a material named on the first line: that line and the next, any later
/// `Answer:` line of the paragraph, and the reply to the turn.
fn passage(lines: &[&str], reply: &str) -> String {
    let paragraph = lines.iter().take(12).take_while(|line| !line.trim().is_empty());
    let answer = paragraph.skip(2).find(|line| has_word(line, "answer"));
    let near: Vec<&str> = lines.iter().take(2).chain(answer).copied().collect();
    format!("{}\n{reply}", near.join("\n"))
}

/// Where the word stands on its own. Formulas, symbols and SMILES must match in letter case.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_name =
        word.len() > 3 && word.chars().skip(1).all(|c| !c.is_uppercase() || word.contains(' '));
    let (haystack, needle) = match is_name || !word.contains(char::is_uppercase) {
        true => (text.to_ascii_lowercase(), word.to_ascii_lowercase()),
        false => (text.to_owned(), word.to_owned()),
    };
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let alone = |at: &usize| {
        let before = &text[..*at];
        let prefixed = before.strip_suffix('-').is_some_and(|stem| stem.ends_with(joins));
        !before.ends_with(joins) && !prefixed && !text[at + word.len()..].starts_with(joins)
    };
    haystack.match_indices(&needle).map(|(at, _)| at).find(alone).filter(|_| !word.is_empty())
}

fn has_word(text: &str, word: &str) -> bool {
    find_word(text, word).is_some()
}

/// The text without the material's names, which often hold digits or its substrate.
fn without(text: &str, aliases: &[&str]) -> String {
    let mut text = text.to_owned();
    for alias in aliases {
        for _ in 0..8 {
            let Some(at) = find_word(&text, alias) else { break };
            text.replace_range(at..at + alias.len(), " ");
        }
    }
    text
}

fn states_truth(text: &str, rubric: &Rubric) -> bool {
    let Some(truth) = rubric.truth.as_deref() else { return false };
    match &rubric.task.answer {
        AnswerKind::Class { synonyms, .. } => {
            let mut words = synonyms.get(truth).into_iter().flatten();
            let plain = truth.to_lowercase();
            has_word(text, truth)
                || has_word(
                    text,
                    truth.strip_suffix("s").filter(|_| truth.len() > 3).unwrap_or(truth),
                )
                || [": ", "answer is "].iter().any(|lead| text.contains(&format!("{lead}{plain}")))
                || words.any(|word| has_word(text, word))
        }
        AnswerKind::Formula => Formula::parse(truth).is_ok_and(|truth| {
            let mut tokens = text.split(|c: char| !c.is_alphanumeric());
            tokens.any(|token| Formula::parse(token).is_ok_and(|found| found == truth))
        }),
        AnswerKind::List { .. } => {
            let items: Vec<&str> = truth.split('/').collect();
            items.iter().filter(|item| has_word(text, item.trim())).count() * 2 >= items.len()
        }
        AnswerKind::Smiles | AnswerKind::Text => has_word(text, truth),
        _ => {
            let unit = rubric.task.unit.as_deref().and_then(Unit::parse);
            let is_stated = |value| {
                states_number(text, value)
                    || unit.is_some_and(|unit| states_converted(text, value, unit))
            };
            truth.parse().is_ok_and(is_stated) || states_key(text, rubric)
        }
    }
}

/// Whether the text holds the value, in full or rounded to three digits or more.
fn states_number(text: &str, value: f64) -> bool {
    let matches = |token: &str| {
        let token = token.trim_end_matches(char::is_alphabetic).trim_end_matches('.');
        let Ok(written) = token.parse::<f64>() else { return false };
        let decimals = token.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let digits = token.trim_start_matches(['-', '0', '.']).replace('.', "").len();
        let slack = if digits >= 3 { 0.5 * 0.1f64.powi(decimals as i32) } else { 0.0 };
        (written - value).abs() <= slack + 1e-9
    };
    let in_words = (0..).zip(NUMBER_WORDS).find(|(n, _)| f64::from(*n) == value);
    let text = text.replace('−', "-");
    text.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)).any(matches)
        || in_words.is_some_and(|(_, word)| has_word(&text, word))
}

/// Whether the text holds the value in another unit, such as 408 K for 135 °C.
fn states_converted(text: &str, value: f64, unit: Unit) -> bool {
    let in_number = |c: char| c.is_ascii_digit() || ".-−".contains(c);
    let ends = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at + 1);
    ends.filter(|end| !text[*end..].starts_with(in_number)).any(|end| {
        let number = &text[text[..end].trim_end_matches(in_number).len()..end];
        let converted =
            Unit::at_start(&text[end..]).and_then(|(other, _)| unit.convert(value, other));
        converted.is_some_and(|value| states_number(number, value))
    })
}

fn states_key(text: &str, rubric: &Rubric) -> bool {
    let Some(key) = rubric.key() else { return false };
    let text = text.replace(['*', '(', '"'], "");
    let leads = ["nswer: ", "nswer is ", "nswer ", "ption ", "hoose "];
    let after = leads.iter().flat_map(|lead| text.split(lead).skip(1));
    after
        .filter_map(|rest| rest.strip_prefix(&key.to_string()))
        .any(|rest| !rest.starts_with(char::is_alphanumeric))
}
