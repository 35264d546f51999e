//! The wording with which a prompt asks for the answer alone.

use super::{Message, Role};
use crate::dataset::Task;

/// A sentence that starts with one of these asks for reasoning.
const OPENINGS: [&str; 8] = [
    "reason ",
    "reason,",
    "think carefully",
    "think first",
    "think it through",
    "explain your",
    "justify your",
    "show your",
];
/// So does one that holds any of these.
const PHRASES: [&str; 3] = ["step by step", "step-by-step", "a few short steps"];

/// Asks for the answer line alone. `form` is what follows `Answer:`.
pub fn instruction(form: &str) -> String {
    format!("Reply with only one line: \"Answer: \" followed by {form}.")
}

/// Once a turn has asked for a value in full, the later ones ask by the task's name: `logP?`.
/// Other questions stay whole, since a name such as `stability` does not ask for Yes or No.
pub fn shorten_repeats(messages: &mut [Message], task: &Task) {
    let short = format!("{}?", task.name);
    if !task.is_value_form() || short.len() >= task.question.len() {
        return;
    }

    let asks = |message: &&mut Message| {
        message.role == Role::User && message.text().lines().any(|line| line == task.question)
    };
    for message in messages.iter_mut().filter(asks).skip(1) {
        let text = message.text();
        let lines = text.lines().map(|line| if line == task.question { &short } else { line });
        *message = Message::new(Role::User, lines.collect::<Vec<_>>().join("\n"));
    }
}

/// The text without its sentences that ask for reasoning. The question within it stays whole.
pub fn without_reasoning(text: &str, question: &str) -> String {
    let kept = |part: &str| sentences(part).filter(|one| !asks_to_reason(one)).collect::<String>();
    let parts: Vec<String> = text.split(question).map(kept).collect();
    parts.join(question).trim().to_owned()
}

/// Each sentence with the space before it, and each line break on its own.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let stops = [". ", "! ", "? "].into_iter().filter_map(|stop| Some(rest.find(stop)? + 1));
        let line_end = rest.find('\n').map(|at| at.max(1));
        let (sentence, after) = rest.split_at(stops.chain(line_end).min().unwrap_or(rest.len()));
        rest = after;
        Some(sentence).filter(|sentence| !sentence.is_empty())
    })
}

fn asks_to_reason(sentence: &str) -> bool {
    let sentence = sentence.trim().to_lowercase();
    OPENINGS.iter().any(|opening| sentence.starts_with(opening))
        || PHRASES.iter().any(|phrase| sentence.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_sentences_that_ask_for_reasoning_go() {
        let question = "What does it do step by step?";
        for (text, left) in [
            ("A chemist. Reason briefly, and finish.\nAdd 0.5.", "A chemist.\nAdd 0.5."),
            ("Let's think step by step. Use facts.", "Use facts."),
            ("What does it do step by step?\n\nShow your work.", question),
            (
                "The reason is polarity. Think of γ as 90°.",
                "The reason is polarity. Think of γ as 90°.",
            ),
        ] {
            assert_eq!(without_reasoning(text, question), left);
        }
    }
}
