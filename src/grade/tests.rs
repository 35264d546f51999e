//! Tests of the reader as a whole.

mod parts;
mod restyling;
mod values;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::dataset::{AnswerKind, Dataset, Question, Rubric, Split, Task};

const FIFTHS: &str = "[[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]]";

/// The rubric of a built-in task, with options in JSON.
pub fn rubric(task: &str, truth: &str, options: &str) -> Rubric {
    Rubric {
        task: Dataset::built_in().task(task).unwrap().1.clone(),
        truth: Some(truth.to_owned()),
        counterpart: None,
        options: serde_json::from_str(options).unwrap(),
    }
}

pub fn of_kind(answer: AnswerKind, truth: &str) -> Rubric {
    let base = rubric("logp", truth, "null");
    Rubric { task: Arc::new(Task { answer, ..(*base.task).clone() }), ..base }
}

/// A rubric for each way of reading.
fn every_kind() -> Vec<Rubric> {
    vec![
        rubric("lattice_b", "2.5", FIFTHS),
        rubric("hbond_donors", "2", "[0, 2, 4, 6, 8]"),
        rubric("metallic", "No", "null"),
        rubric("molecular_formula", "CH4", "null"),
        rubric("product", "ATP/urea", "null"),
        rubric("active_site", "H-57", "null"),
        of_kind(AnswerKind::Smiles { ignore: Vec::new() }, "CCO"),
        of_kind(AnswerKind::Text, "acylation"),
    ]
}

const PIECES: &str = "Answer|answer is|:|: | | | |\n|\n|.|,|, |(|)|[|]|-|- |−|/|=|**|$|\\|\\boxed{|}|\
    <think>|</think>|A|B|C) |a|b|β|1|2.5|1,000|1e999|10^|²|°|Å| eV| nm| to | or | and |not |no|Yes|\
    wait|if |products are|donors|His57|CH4|CCO|metallic|→|答案|é|\"|?|<|±|Question:|I can't|option ";

fn replies() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        20 => prop::sample::select(PIECES.split('|').collect::<Vec<_>>()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_reply_gets_a_coherent_grade(reply in replies(), cut_off: bool) {
        for rubric in every_kind() {
            let grade = grade(&rubric, &reply, cut_off);
            prop_assert_eq!(grade.answered(), grade.extracted.is_some());
            prop_assert_eq!(grade.answered(), grade.span.and_then(|span| reply.get(span)).is_some());
            prop_assert!(grade.score.is_none_or(|score| (0.0..=1.0).contains(&score)));
            prop_assert!(!grade.why.is_empty() && !grade.why.contains('\n'));
        }
    }

    #[test]
    fn a_number_reads_back_in_any_notation(digits in -99_999i32..99_999, power in -6i32..6, style in 0..4usize) {
        let value: f64 = format!("{digits}e{power}").parse().unwrap();
        let written = [
            format!("{value}"),
            format!("{value:e}").replace('-', "−"),
            format!("${digits} \\times 10^{{{power}}}$"),
            format!("**{value:.7}**").replace('.', ","),
        ];
        let grade = grade(&rubric("logp", "1", "null"), &format!("Answer: {}", written[style]), false);
        prop_assert_eq!(grade.extracted, Some(value.to_string()));
    }
}

/// A rule that looked at all the text for each token would look sixteen times as often.
#[test]
fn four_times_the_text_takes_four_times_the_looks_at_its_tokens() {
    let rubrics = every_kind();
    let patterns = [
        ("(", 3),
        ("1,", 0),
        ("Answer: B ", 1),
        ("not no, ", 2),
        ("product: [", 4),
        ("H1/", 5),
        ("C(", 6),
        ("\n", 4),
    ];
    for (pattern, kind) in patterns {
        let rubric = &rubrics[kind];
        let looks = |repeats: usize| {
            let reply =
                format!("{}\nAnswer: {}", pattern.repeat(repeats), rubric.truth.as_ref().unwrap());
            read::prose::LOOKS.set(0);
            assert_eq!(grade(rubric, &reply, false).score, Some(1.0), "{pattern}");
            read::prose::LOOKS.get()
        };

        let short = looks(700);
        let long = looks(2800);
        assert!(short >= 700 && long <= short * 9 / 2, "{pattern:?}: {short}, then {long}");
    }
}

#[test]
fn the_span_holds_the_words_that_were_read() {
    let reply = "Für H₂O: **1,00 g/cm³**.";
    let span = grade(&rubric("density", "1", "null"), reply, false).span.unwrap();
    assert_eq!(&reply[span], "1,00 g/cm³");
}

#[test]
fn an_unanswered_reply_keeps_its_reason() {
    let reason =
        |reply, cut_off| grade(&rubric("band_gap", "1", FIFTHS), reply, cut_off).unanswered;
    assert_eq!(reason("I don't know.", false), Some(Unanswered::Declined));
    assert_eq!(reason("Let me think", true), Some(Unanswered::CutOff));
    assert_eq!(reason("<think>It is 2 eV", false), Some(Unanswered::CutOff));
    assert_eq!(reason("Rather wide.", false), Some(Unanswered::Unreadable));
    assert_eq!(reason("Answer: B\nThis is because", true), None);
}

#[test]
fn a_letter_wins_over_its_value_and_the_conflict_is_named() {
    let grade = grade(&rubric("band_gap", "1", FIFTHS), "The gap is 3.5 eV.\nAnswer: B", false);
    assert_eq!(grade.why, "B is the right option; the letter wins over the reply's own 3.5 eV");
}

#[test]
fn without_a_truth_or_a_rule_a_reply_is_read_but_not_scored() {
    let read = grade(&Rubric { truth: None, ..rubric("band_gap", "", "null") }, "900 meV", false);
    assert_eq!((read.extracted.as_deref(), read.score), (Some("0.9"), None));
    let text = grade(&of_kind(AnswerKind::Text, "acylation"), "Answer: esterification", false);
    assert_eq!((text.answered(), text.score), (true, None));
}

#[test]
fn every_built_in_truth_earns_full_marks() {
    let everything =
        crate::dataset::Selection { splits: vec![Split::Dev, Split::Test], ..Default::default() };
    for Question { id, rubric, .. } in Dataset::built_in().select(&everything, 0).unwrap() {
        for truth in [rubric.truth.clone(), rubric.answer_text()] {
            let grade = grade(&rubric, &format!("Answer: {}", truth.unwrap()), false);
            assert_eq!(grade.score, Some(1.0), "{id}: {}", grade.why);
        }
    }
}
