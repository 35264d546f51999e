//! The move that turns training answers into worked examples.

use std::collections::{BTreeMap, BTreeSet};

use crate::dataset::Question;
use crate::grade::split_thinking;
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
    let text = &reply.text[split_thinking(&reply.text).1];
    let text = text
        .rsplit_once("Answer:")
        .map_or(text, |(before, _)| before)
        .trim_end_matches(['*', '#'])
        .trim();
    let is_whole = reply.finish == Finish::Stop && text.len() <= LONGEST_REASONING;
    // A few words are the answer over again, perhaps as a letter that another seed would move.
    let reasons = text.split_whitespace().count() > 5;
    (answer.score() == Some(1.0) && is_whole && reasons && is_plain(text)).then_some(text)
}

/// The prompt with one more example for each of the classes that are missed most, and how many.
/// A class that was never reasoned out rightly gets its answer alone.
pub fn add(prompt: &Prompt, seen: &[Answer]) -> Option<(String, usize)> {
    let named = prompt.sections().iter().filter_map(|section| match &section.marker {
        Marker::Example(name) => Some(name.as_str()),
        _ => None,
    });
    let used: BTreeSet<&str> = named.collect();
    let mut classes = BTreeMap::<_, Vec<&Answer>>::new();
    for answer in
        seen.iter().filter(|answer| !used.contains(answer.question.material.name.as_str()))
    {
        classes.entry(class(&answer.question)).or_default().push(answer);
    }
    let mut classes: Vec<_> = classes.into_values().collect();
    let missed =
        |answers: &Vec<&Answer>| answers.iter().filter(|answer| answer.score() < Some(1.0)).count();
    classes.sort_by_key(|answers| std::cmp::Reverse(missed(answers)));
    let examples: Vec<(&str, String)> = classes
        .iter()
        .take(ADDED_AT_ONCE.min(MOST_EXAMPLES.saturating_sub(used.len())))
        .map(|answers| {
            let reasoned = answers.iter().find_map(|answer| Some((answer, reasoning(answer)?)));
            let (answer, reasoning) = reasoned.unwrap_or((&answers[0], ""));
            (
                answer.question.material.name.as_str(),
                format!("{reasoning}\nAnswer: {{{{ answer }}}}").trim().to_owned(),
            )
        })
        .collect();
    (!examples.is_empty()).then(|| (prompt.with_examples(&examples), examples.len()))
}
