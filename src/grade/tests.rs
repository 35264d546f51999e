//! Tests of the reader as a whole, and of the metrics over its grades.

mod parts;
mod restyling;
mod values;

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::dataset::{AnswerKind, Dataset, Material, Question, Rubric, Split, Task};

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

fn of_kind(answer: AnswerKind, truth: &str) -> Rubric {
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

/// Graded answers, the first about material 0, the next about material 1, and so on.
struct Run(Vec<(Question, Option<Grade>)>);

impl Run {
    fn of(answers: impl IntoIterator<Item = (Rubric, String)>) -> Self {
        let graded = |(at, (rubric, reply)): (usize, (Rubric, String))| {
            let grade = grade(&rubric, &reply, false);
            let material = Material { name: at.to_string(), split: Split::Dev, values: [].into() };
            let question = Question {
                id: format!("{at}/{}", rubric.task.id),
                domain: String::new(),
                material: Arc::new(material),
                rubric,
                text: String::new(),
                inputs: Vec::new(),
                traits: [].into(),
            };
            (question, Some(grade))
        };
        Self(answers.into_iter().enumerate().map(graded).collect())
    }

    /// A letter for each key and each reply; `-` is no answer.
    fn lettered(task: &str, keys: &str, replies: &str) -> Self {
        let asked = |key: u8| rubric(task, &(key - b'A').to_string(), FIFTHS);
        Self::of(keys.bytes().map(asked).zip(replies.chars().map(String::from)))
    }

    /// Replies to questions whose key is A.
    fn all_a(replies: &str) -> Self {
        Self::lettered("band_gap", &"A".repeat(replies.len()), replies)
    }

    fn scored(&self) -> Vec<Scored<'_>> {
        self.0.iter().map(|(question, grade)| Scored { question, grade: grade.as_ref() }).collect()
    }
}

#[track_caller]
fn assert_near(found: Option<f64>, wanted: f64) {
    assert!((found.unwrap() - wanted).abs() < 1e-12, "{found:?} is not {wanted}");
}

/// The values are from `sklearn.metrics.f1_score(average="macro")` over the letters that occur.
#[test]
fn f1_agrees_with_scikit_learn() {
    for (keys, replies, f1) in [
        ("AABBCCDDEE", "ABBBC-DEEA", 0.6266666666666667),
        ("AAABBC", "AAABBC", 1.0),
        ("AAAB", "ACC-", 0.16666666666666666),
        ("BBCCCD", "--CBCD", 0.6),
    ] {
        assert_near(metrics(&Run::lettered("band_gap", keys, replies).scored()).f1, f1);
    }
    let tasks = [Run::lettered("band_gap", "BBCCCD", "--CBCD"), Run::lettered("logp", "A", "A")];
    assert_near(metrics(&[tasks[0].scored(), tasks[1].scored()].concat()).f1, 0.8);
}

#[test]
fn errors_are_counted_apart_and_order_does_not_matter() {
    let mut run = Run::lettered("band_gap", "AABCE", "AB-EE");
    run.0[4].1 = None;
    let mut scored = run.scored();
    let found = metrics(&scored);
    assert_eq!((found.n, found.errors, found.capability), (4, 1, Some(0.75)));
    assert_near(found.accuracy, 0.35);
    assert_near(found.hallucination_drop, 1.0 - 0.35 / 0.75);
    assert_near(found.baseline, 0.6);
    scored.reverse();
    assert_eq!(metrics(&scored), found);
    assert_eq!(metrics(&Run::all_a("--").scored()).hallucination_drop, None);
    assert_eq!(metrics(&[]).accuracy, None);
}

#[test]
fn the_baseline_is_the_best_constant_answer_of_any_kind() {
    let baseline = |rubrics: [Rubric; 4]| {
        metrics(&Run::of(rubrics.map(|rubric| (rubric, String::new()))).scored()).baseline
    };
    assert_near(
        baseline(["No", "Yes", "No", "No"].map(|truth| rubric("metallic", truth, "null"))),
        0.75,
    );
    assert_near(baseline(["ATP"; 4].map(|truth| rubric("ligand", truth, "null"))), 0.0);
    let within_one = |truth| of_kind(AnswerKind::Number { tolerance: 1.0, relative: false }, truth);
    assert_near(baseline(["1", "3", "6", "9"].map(within_one)), 0.5);
}

#[test]
fn the_interval_is_the_binomial_one_and_repeats_do_not_narrow_it() {
    let run = Run::all_a(&"AE".repeat(50));
    let [low, high] = metrics(&run.scored()).accuracy_ci.unwrap();
    assert!((low - 0.4).abs() < 0.015 && (high - 0.6).abs() < 0.015, "{low} to {high}");
    assert_eq!(metrics(&run.scored().repeat(3)).accuracy_ci, Some([low, high]));
    assert_eq!(metrics(&Run::all_a("A").scored()).accuracy_ci, Some([0.0, 1.0]));
}

fn compared(before: &str, after: &str) -> Comparison {
    compare(&Run::all_a(before).scored(), &Run::all_a(after).scored()).unwrap()
}

#[test]
fn the_verdict_never_outruns_the_exact_sign_test() {
    for (gains, losses, same) in
        (0..20).flat_map(|gains| [(gains, 0, 0), (gains, 1, 30), (gains, 5, 2)]).skip(1)
    {
        let before = ["E".repeat(gains), "A".repeat(losses + same)].concat();
        let after = ["A".repeat(gains), "E".repeat(losses), "A".repeat(same)].concat();
        let n = gains + losses;
        let ways = |k: usize| (0..k).map(|at| (n - at) as f64 / (at + 1) as f64).product::<f64>();
        let p = 2.0 * (0..=gains.min(losses)).map(ways).sum::<f64>() / 2f64.powi(n as i32);
        let Comparison { verdict, difference, difference_ci: [low, high], .. } =
            compared(&before, &after);
        assert!(verdict == Verdict::Noise || p <= 0.05, "{gains} to {losses}");
        assert!(verdict != Verdict::Noise || p > 0.035, "{gains} to {losses}");
        assert_eq!(verdict == Verdict::Noise, low <= 0.0 && 0.0 <= high);
        assert!(low <= difference && difference <= high);
    }
}

#[test]
fn a_comparison_pairs_shared_questions_and_lists_the_largest_loss_first() {
    let found = compared("EAAAB", "ABEA");
    let changed: Vec<_> = found.changed.iter().map(|change| &change.id[..1]).collect();
    assert_eq!((found.n, found.difference, changed), (4, -0.15, vec!["2", "1", "0"]));
    assert_eq!(compared("AAAAAA", "EEEEEE").verdict.to_string(), "worse");
    assert_eq!(compare(&Run::all_a("A").scored(), &Run::lettered("logp", "A", "A").scored()), None);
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
