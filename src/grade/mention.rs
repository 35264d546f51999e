//! Whether a text gives a question's truth, by the numbers, units and words that the reader knows.

use std::ops::Range;

use super::answer::Amount;
use super::glossary::Glossary;
use super::items::{self, Item};
use super::read::cues::Cue::*;
use super::read::prose::{Kind, Prose};
use super::read::quantity::{Found, Scanner};
use super::read::stance::Candidate;
use super::read::subject::{Context, Names};
use super::read::{class, letter, structure};
use crate::chem::{Formula, Molecule};
use crate::dataset::{AnswerKind, Rubric};

/// No name of a list's item has more tokens than this.
const LONGEST_NAME: usize = 14;

/// How a text gives the truth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// In a way that could be chance, if the text is about something else.
    InPassing,
    /// As an answer, under the property's name, or too exactly for chance.
    Outright,
}

/// How the text gives the rubric's truth, if it does. Unlike a reply, it need not commit to it.
pub fn mention(rubric: &Rubric, text: &str) -> Option<Mention> {
    let truth = rubric.truth.as_deref()?.trim();
    let prose = instructions(text);
    let names = Names::of(&rubric.task);
    let context = Context::new(&prose, &names, rubric, false);
    let outright = |is_given: bool| is_given.then_some(Mention::Outright);

    match &rubric.task.answer {
        AnswerKind::Class { classes, synonyms } => {
            let class = classes.iter().position(|class| class.eq_ignore_ascii_case(truth))?;
            match context.letters {
                0 => among(&context, &class::candidates(&context, classes, synonyms), class),
                _ => among(&context, &letters(&context), class),
            }
        }
        AnswerKind::Formula => {
            let hill = Formula::parse(truth).ok()?.hill();
            outright(structure::formulas(&context).iter().any(|found| found.value == hill))
        }
        AnswerKind::Smiles { .. } => {
            let canonical = Molecule::parse(truth).ok()?.canonical();
            outright(structure::written(&context).iter().any(|(smiles, _)| *smiles == canonical))
        }
        AnswerKind::List { .. } => outright(names_half(&prose, &Glossary::of(&rubric.task), truth)),
        AnswerKind::Text => {
            let wanted = items::letters(truth);
            let words = (0..prose.len()).filter(|&at| !prose.is_mark(at));
            let words: Vec<_> = words.map(|at| items::letters(prose.word(at))).collect();
            outright((0..words.len()).any(|at| spells(&words[at..], &wanted)))
        }
        _ => {
            let key = rubric.key().and_then(|key| among(&context, &letters(&context), key.index()));
            key.max(of_number(&context, rubric))
        }
    }
}

/// The text as prose in which a condition ends with its clause: "If you see it, answer 4" tells.
fn instructions(text: &str) -> Prose {
    let mut prose = Prose::of(text, 0..text.len());
    for token in prose.tokens.iter_mut().filter(|token| !token.in_clause.has(Condition)) {
        token.in_sentence.remove(Condition);
    }
    prose
}

fn letters(context: &Context) -> Vec<Candidate<usize>> {
    letter::candidates(context, &letter::echoes(context))
}

fn among(context: &Context, found: &[Candidate<usize>], truth: usize) -> Option<Mention> {
    let true_ones = found.iter().filter(|found| found.value == truth);
    true_ones.map(|found| manner(context, &found.tokens)).max()
}

/// A statement is outright when it brings no subject of its own: `logP: 2`, `It has 2 donors`.
fn manner(context: &Context, tokens: &Range<usize>) -> Mention {
    let prose: &Prose = context;
    let at = tokens.start;
    let first = prose.sentence(at).find(|&at| prose.is_word(at)).unwrap_or(at);
    let is_field = prose.follows(at, ": = ≈ | \"") || prose.is(first, "the");
    let goes_on = prose.is(first, "it its this") || context.names.include(prose.word(first));

    let is_outright = goes_on
        || (is_field && context.is_asked(at))
        || context.announced(at).is_some()
        || context.stands_alone(tokens);
    if is_outright { Mention::Outright } else { Mention::InPassing }
}

fn of_number(context: &Context, rubric: &Rubric) -> Option<Mention> {
    let truth = rubric.measured()?.value;
    let scanner = Scanner::new(context, rubric);
    let mention = |found: &Found| {
        let is_candidate = scanner.weigh(found).is_some();
        let Precision { digits, slack } = precision(context, &scanner, found);
        let is_truth = match found.amount {
            Amount::Between(low, high) => {
                let is_narrow = high - low <= 0.2 * truth.abs()
                    || rubric.task.tolerance(truth).is_some_and(|half| high - low <= 2.0 * half);
                (low..=high).contains(&truth) && is_narrow
            }
            Amount::Below(limit) | Amount::Above(limit) => limit == truth,
            Amount::Exact(value) => (value - truth).abs() <= slack + 1e-9 * truth.abs(),
        };

        match is_truth && found.other_unit.is_none() {
            true if digits >= 3 => Some(Mention::Outright),
            true if is_candidate => Some(manner(context, &found.tokens)),
            _ => None,
        }
    };
    scanner.amounts().iter().filter_map(mention).max()
}

struct Precision {
    /// The significant digits, as written.
    digits: usize,
    /// How far away, in the task's unit, a value may lie and round to it. One digit has no slack.
    slack: f64,
}

fn precision(prose: &Prose, scanner: &Scanner, found: &Found) -> Precision {
    let number = found.tokens.clone().find_map(|at| match prose.kind(at) {
        Kind::Number(value) => Some((value, prose.word(at))),
        _ => None,
    });
    let (value, written) = number.unwrap_or_default();

    let mantissa = written.split(['e', '×', 'x', '·', '^']).next().unwrap_or_default();
    let figures: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let figures = figures.trim_start_matches('0');
    let digits = if value.fract() == 0.0 { figures.trim_end_matches('0') } else { figures }.len();
    let last_place = 10f64.powf(value.abs().log10().floor() + 1.0 - digits as f64);
    let converted = |value| scanner.unit.convert(value, found.suffix);
    let scale = converted(value + 1.0).zip(converted(value)).map_or(1.0, |(next, own)| next - own);
    Precision { digits, slack: if digits > 1 { scale * last_place / 2.0 } else { 0.0 } }
}

/// Whether the text names at least half of the truth's items.
fn names_half(prose: &Prose, glossary: &Glossary, truth: &str) -> bool {
    let truth = glossary.items(truth);
    let mut is_named = vec![false; truth.len()];
    for start in (0..prose.len()).filter(|&at| !prose.is_mark(at)) {
        let ends = (start..prose.sentence(start).end).take(LONGEST_NAME);
        for last in ends.filter(|&at| !prose.is_mark(at) || prose.is(at, "+ )")) {
            let name = Item::new(prose.written(start..last + 1), glossary.kind);
            for item in glossary.usual([name]) {
                for (wanted, is_named) in truth.iter().zip(&mut is_named) {
                    *is_named |= item.is_same(wanted);
                }
            }
        }
    }

    let named = is_named.iter().filter(|is_named| **is_named).count();
    named > 0 && 2 * named >= truth.len()
}

/// Whether the first of the words, run together, are just these letters.
fn spells(words: &[String], mut letters: &str) -> bool {
    for word in words {
        match letters.strip_prefix(word.as_str()) {
            Some("") => return true,
            Some(rest) => letters = rest,
            None => return false,
        }
    }
    false
}
