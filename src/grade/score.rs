//! What an answer scores, and why.

use std::collections::BTreeSet;

use super::answer::{Amount, Answer, tidy};
use super::glossary::Glossary;
use super::items::{self, Item};
use super::outcome::Grade;
use super::value;
use crate::chem::{Formula, Molecule, Variation};
use crate::dataset::{AnswerKind, Choice, Letter, Options, Rubric};
use crate::text;

/// What the option next to the right one earns.
const NEIGHBOUR: f64 = 0.4;

/// A score, where a rule can give one, and the reason.
struct Mark {
    score: Option<f64>,
    why: String,
}

impl Mark {
    fn new(score: f64, why: impl Into<String>) -> Self {
        Self { score: Some(score), why: why.into() }
    }

    fn unscored(why: impl Into<String>) -> Self {
        Self { score: None, why: why.into() }
    }
}

pub fn score(rubric: &Rubric, answer: &Answer) -> Grade {
    let (choice, extracted) = match answer {
        Answer::Letter(letter, _) => (Some(*letter), letter.to_string()),
        Answer::Amount(amount) | Answer::InOtherUnit(amount, _) if rubric.is_value_form() => {
            (None, value::number(*amount).to_string())
        }
        Answer::Amount(amount) | Answer::InOtherUnit(amount, _) => {
            (choice(rubric, *amount), amount.to_string())
        }
        Answer::List(items) => (None, names(items.iter(), " / ")),
        Answer::Class(said) | Answer::Formula(said) | Answer::Smiles(said) | Answer::Text(said) => {
            (None, said.clone())
        }
    };

    let Mark { score, mut why } = match rubric.truth.as_deref().map(str::trim) {
        Some(truth) => mark(rubric, answer, truth).unwrap_or_else(|| {
            Mark::unscored(format!("the truth \"{truth}\" does not fit this task"))
        }),
        None => Mark::unscored("there is no truth to score against"),
    };
    if let Answer::Letter(letter, Some(amount)) = *answer
        && self::choice(rubric, amount) != Some(letter)
    {
        why += &format!("; the letter wins over the reply's own {}", with_unit(rubric, amount));
    }
    if let Answer::InOtherUnit(_, unit) = answer {
        why += &format!("; the reply says {unit}, and the task names no unit");
    }

    let why = text::fit(&why, 240);
    Grade { unanswered: None, choice, extracted: Some(extracted), span: None, score, why }
}

fn choice(rubric: &Rubric, amount: Amount) -> Option<Letter> {
    rubric.options?.holding(amount.point())
}

fn with_unit(rubric: &Rubric, value: impl std::fmt::Display) -> String {
    match &rubric.task.unit {
        Some(unit) => format!("{value} {unit}"),
        None => value.to_string(),
    }
}

fn names<'a>(items: impl Iterator<Item = &'a Item>, separator: &str) -> String {
    items.map(|item| item.name.as_str()).collect::<Vec<_>>().join(separator)
}

/// `None` when the truth is not of the task's kind.
fn mark(rubric: &Rubric, answer: &Answer, truth: &str) -> Option<Mark> {
    Some(match answer {
        Answer::Letter(letter, _) => {
            let key = rubric.key()?;
            Mark::new(of_option(*letter, key), format!("{letter} is {}", placed(*letter, key)))
        }
        Answer::Amount(amount) | Answer::InOtherUnit(amount, _) if rubric.is_value_form() => {
            let (score, why) = value::mark(rubric, *amount)?;
            Mark::new(score, why)
        }
        Answer::Amount(amount) | Answer::InOtherUnit(amount, _) => {
            of_amount(rubric, *amount, truth.parse().ok()?)?
        }

        Answer::Class(class) if class.eq_ignore_ascii_case(truth) => {
            Mark::new(1.0, format!("{class} is right"))
        }
        Answer::Class(class) => Mark::new(0.0, format!("{class}, but the truth is {truth}")),
        Answer::Formula(said) => {
            of_formula(&Formula::parse(said).ok()?, &Formula::parse(truth).ok()?)
        }
        Answer::Smiles(said) => match Molecule::parse(said) {
            Ok(said) => of_variations(rubric, &said, &Molecule::parse(truth).ok()?),
            Err(fault) => Mark::new(0.0, format!("not a valid SMILES: {fault}")),
        },
        Answer::List(said) => of_lists(rubric, said, truth),
        Answer::Text(said) if items::letters(said) == items::letters(truth) => {
            Mark::new(1.0, "the same words as the truth")
        }
        Answer::Text(_) => Mark::unscored("only a judge can score free text"),
    })
}

fn of_distance(steps: f64) -> f64 {
    match tidy(steps.abs()) {
        0.0 => 1.0,
        ..=1.0 => NEIGHBOUR,
        _ => 0.0,
    }
}

pub fn of_option(letter: Letter, key: Letter) -> f64 {
    of_distance(letter.index().abs_diff(key.index()) as f64)
}

fn placed(letter: Letter, key: Letter) -> String {
    match letter.index().abs_diff(key.index()) {
        0 => "the right option".to_owned(),
        1 => format!("next to the right option, {key}"),
        steps => format!("{steps} options from the right one, {key}"),
    }
}

fn of_amount(rubric: &Rubric, amount: Amount, truth: f64) -> Option<Mark> {
    let value = amount.point();
    let said = with_unit(rubric, amount);
    if let Some((options, key)) = rubric.options.zip(rubric.key()) {
        return Some(match options.holding(value) {
            Some(letter) => Mark::new(
                of_option(letter, key),
                format!("{said} is {letter}, {}", placed(letter, key)),
            ),
            None if is_beside(&options, key, value) => Mark::new(
                NEIGHBOUR,
                format!("{said} lies between the right option, {key}, and its neighbour"),
            ),
            None => Mark::new(0.0, format!("{said} is in no option; the right one is {key}")),
        });
    }

    let steps = match rubric.task.answer {
        AnswerKind::Values { step, .. } => (value - truth) / step,
        AnswerKind::Intervals { step, .. } => {
            tidy(value / step).floor() - tidy(truth / step).floor()
        }
        AnswerKind::Fixed { edges, .. } => {
            let interval = |value: f64| edges.partition_point(|&edge| edge <= value) as f64;
            interval(value) - interval(truth)
        }
        _ => return None,
    };

    let score = of_distance(steps);
    let place = match score {
        1.0 => "agrees with",
        0.0 => "is more than a step from",
        _ => "is within a step of",
    };
    Some(Mark::new(score, format!("{said} {place} the truth, {}", with_unit(rubric, truth))))
}

/// Whether a value lies between the right option and one next to it.
fn is_beside(options: &Options, key: Letter, value: f64) -> bool {
    options.0.windows(2).enumerate().any(|(at, pair)| {
        (at == key.index() || at + 1 == key.index())
            && matches!(*pair, [Choice::Value(low), Choice::Value(high)] if low < value && value < high)
    })
}

fn of_formula(said: &Formula, truth: &Formula) -> Mark {
    let hill = said.hill();
    let true_hill = truth.hill();
    if !said.counts().keys().eq(truth.counts().keys()) {
        return Mark::new(0.2, format!("{hill} lacks or adds elements; the truth is {true_hill}"));
    }

    let mut hydrogens = 0.0;
    let mut others = 0.0;
    for ((element, count), true_count) in said.counts().iter().zip(truth.counts().values()) {
        let off_by = tidy((count - true_count).abs());
        if *element == "H" {
            hydrogens += off_by;
        } else {
            others += off_by;
        }
    }

    match (hydrogens, others) {
        (..1e-9, ..1e-9) => Mark::new(1.0, format!("{hill} is the right composition")),
        (..=2.0, ..1e-9) => Mark::new(0.8, format!("{hill} is {hydrogens} H from {true_hill}")),
        (..1e-9, ..=1.0) => Mark::new(0.8, format!("{hill} is one atom from {true_hill}")),
        _ => Mark::new(0.6, format!("{hill} has the elements of {true_hill} in other counts")),
    }
}

/// The better of the structures as written and of their parents, where the task allows those.
fn of_variations(rubric: &Rubric, said: &Molecule, truth: &Molecule) -> Mark {
    let as_written = of_molecule(said, truth);
    let ignored = match &rubric.task.answer {
        AnswerKind::Smiles { ignore } if !ignore.is_empty() && as_written.score < Some(1.0) => {
            ignore
        }
        _ => return as_written,
    };

    let parents = said.parent(ignored).zip(truth.parent(ignored));
    match parents.map(|(said, truth)| of_molecule(&said, &truth)) {
        Some(Mark { score, why }) if score > as_written.score => {
            let names = ignored.iter().map(|variation| match variation {
                Variation::Tautomers => "tautomers",
                Variation::Salts => "salts",
            });
            let names = names.collect::<Vec<_>>().join(" and ");
            Mark { score, why: format!("{why}, with {names} counted as one") }
        }
        _ => as_written,
    }
}

fn of_molecule(said: &Molecule, truth: &Molecule) -> Mark {
    let formula = said.formula().hill();
    let true_formula = truth.formula().hill();
    if said.canonical() == truth.canonical() {
        Mark::new(1.0, "the same structure")
    } else if said.canonical_flat() == truth.canonical_flat() {
        Mark::new(0.8, "only the stereochemistry differs")
    } else if formula == true_formula {
        Mark::new(0.4, format!("another structure with the right formula, {formula}"))
    } else {
        Mark::new(0.2, format!("another structure: {formula}, not {true_formula}"))
    }
}

fn of_lists(rubric: &Rubric, said: &[Item], truth: &str) -> Mark {
    let is_reaction = matches!(rubric.task.answer, AnswerKind::List { counterpart: Some(_), .. });
    let against =
        |truth: &str| of_list(said, &Glossary::of(&rubric.task).items(truth), !is_reaction);

    let own = against(truth);
    match rubric.counterpart.as_deref().map(against) {
        Some(Mark { score, why }) if score > own.score => {
            Mark { score, why: format!("read as the reaction's other side: {why}") }
        }
        _ => own,
    }
}

/// In a reaction NAD and NADH are two things, but as a cofactor they are one.
fn of_list(said: &[Item], truth: &[Item], is_cofactors: bool) -> Mark {
    let mut found = BTreeSet::new();
    let mut extra = Vec::new();
    for item in said {
        let same = truth.iter().position(|wanted| item.is_same(wanted));
        // "Zinc" also says "metal", and is no mistake where the truth says only that.
        let wider = (0..truth.len()).filter(|&at| item.is_a(&truth[at]));
        let matches: Vec<_> = same.into_iter().chain(wider).collect();
        let is_other_form =
            is_cofactors && truth.iter().any(|wanted| item.is_redox_form_of(wanted));
        if matches.is_empty() && !item.is_solvent() && !is_other_form {
            extra.push(item);
        }
        found.extend(matches);
    }

    let missing = (0..truth.len()).filter(|at| !found.contains(at)).map(|at| &truth[at]);
    let mut why = format!("{} of {}", found.len(), text::count(truth.len(), "true item"));
    for (label, listed) in
        [("missing", names(missing, ", ")), ("extra", names(extra.iter().copied(), ", "))]
    {
        if !listed.is_empty() {
            why += &format!("; {label} {}", text::fit(&listed, 80));
        }
    }

    if found.is_empty() {
        return Mark::new(0.0, why);
    }
    let fifths = (10 * found.len()) as f64 / (found.len() + extra.len() + truth.len()) as f64;
    Mark::new(fifths.round().max(1.0) / 5.0, why)
}
