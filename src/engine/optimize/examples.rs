//! The move that turns training answers into worked examples.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::Question;
use crate::grade::without_thinking;
use crate::llm::Finish;
use crate::prompt::{Marker, Prompt, is_plain};
use crate::store::Answer;

const ADDED_AT_ONCE: usize = 3;
const MOST_EXAMPLES: usize = 12;
const LONGEST_REASONING: usize = 600;

/// The option or else the truth: what a model that ignores the question would have to guess.
fn class(question: &Question) -> Option<String> {
    question.rubric.key().map(|key| key.to_string()).or_else(|| question.rubric.truth.clone())
}

/// The reasoning of a right answer, up to its answer line, if it is fit to be an example.
fn reasoning(answer: &Answer) -> Option<&str> {
    let reply = &answer.winning_ballot()?.reply;
    let text = without_thinking(&reply.text);
    let text = text.rsplit_once("Answer:").map_or(text, |(before, _)| before);
    let text = text.trim_end_matches(['*', '#']).trim();

    let is_whole = reply.finish == Finish::Stop && text.len() <= LONGEST_REASONING;
    // A few words only repeat the answer, perhaps as a letter that another seed would move.
    let reasons = text.split_whitespace().count() > 5;
    (answer.score() == Some(1.0) && is_whole && reasons && is_plain(text)).then_some(text)
}

/// The prompt with one more example for each of the classes that are missed most, and how many.
/// A class that has no right answer with usable reasoning gets an example without reasoning.
pub fn add(prompt: &Prompt, seen: &[Answer]) -> Option<(String, usize)> {
    let named = prompt.sections().iter().filter_map(|section| match &section.marker {
        Marker::Example(name) => Some(name.as_str()),
        _ => None,
    });
    let used: BTreeSet<&str> = named.collect();

    let mut classes = BTreeMap::<_, Vec<&Answer>>::new();
    for answer in seen {
        if !used.contains(answer.question.material.name.as_str()) {
            classes.entry(class(&answer.question)).or_default().push(answer);
        }
    }
    let mut classes: Vec<_> = classes.into_values().collect();
    let missed =
        |answers: &[&Answer]| answers.iter().filter(|answer| answer.score() < Some(1.0)).count();
    classes.sort_by_key(|answers| Reverse(missed(answers)));

    let room = ADDED_AT_ONCE.min(MOST_EXAMPLES.saturating_sub(used.len()));
    let examples: Vec<_> = classes.iter().take(room).map(|answers| example(answers)).collect();
    (!examples.is_empty()).then(|| (prompt.with_examples(&examples), examples.len()))
}

/// The material and the reply of an example, from the answers of one class.
fn example<'a>(answers: &[&'a Answer]) -> (&'a str, String) {
    let reasoned = answers.iter().find_map(|&answer| Some((answer, reasoning(answer)?)));
    let (answer, reasoning) = reasoned.unwrap_or((answers[0], ""));
    let reply = format!("{reasoning}\nAnswer: {{{{ answer }}}}");
    (&answer.question.material.name, reply.trim().to_owned())
}
