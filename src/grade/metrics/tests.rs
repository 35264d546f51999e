//! Tests of the metrics, and the runs and random numbers that other statistical tests use too.
//! `cargo test --lib grade:: -- --nocapture` prints the figures of the simulations.

use std::sync::Arc;

use rand::Rng;
use serde::Deserialize;
use serde_json::Value;

use super::interval::conformal_half_width;
use super::*;
use crate::dataset::{Material, Question, Split, Task};
use crate::grade::tests::{of_kind, rubric};
use crate::grade::{Grade, grade};
use crate::seed;

const FIFTHS: &str = "[[0, 1], [1, 2], [2, 3], [3, 4], [4, 5]]";

/// A rubric in value form.
pub fn valued(truth: &str, log: bool) -> Rubric {
    let base = of_kind(AnswerKind::Number { tolerance: 0.5, relative: false }, truth);
    Rubric { task: Arc::new(Task { log, ..(*base.task).clone() }), ..base }
}

/// A standard normal number, by Box and Muller's method.
pub fn normal(rng: &mut impl Rng) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

/// The share of the trials in which something holds.
pub fn share(trials: usize, mut holds: impl FnMut() -> bool) -> f64 {
    (0..trials).filter(|_| holds()).count() as f64 / trials as f64
}

/// Graded answers, the first about material 0, the next about material 1, and so on.
pub struct Run {
    pub answers: Vec<Graded>,
}

pub struct Graded {
    pub question: Question,
    pub grade: Option<Grade>,
}

impl Run {
    pub fn of(answers: impl IntoIterator<Item = (Rubric, String)>) -> Self {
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
                analogues: Vec::new(),
                neighbours: None,
            };
            Graded { question, grade: Some(grade) }
        };
        Self { answers: answers.into_iter().enumerate().map(graded).collect() }
    }

    /// A letter for each key and each reply; `-` is no answer.
    pub fn lettered(task: &str, keys: &str, replies: &str) -> Self {
        let asked = |key: u8| rubric(task, &(key - b'A').to_string(), FIFTHS);
        Self::of(keys.bytes().map(asked).zip(replies.chars().map(String::from)))
    }

    /// Replies to questions whose key is A.
    pub fn all_a(replies: &str) -> Self {
        Self::lettered("band_gap", &"A".repeat(replies.len()), replies)
    }

    /// Truths and replies in value form, each separated by spaces; `-` is no answer.
    pub fn of_values(truths: &str, replies: &str, log: bool) -> Self {
        let rubrics = truths.split(' ').map(|truth| valued(truth, log));
        Self::of(rubrics.zip(replies.split(' ').map(|reply| format!("Answer: {reply}"))))
    }

    pub fn scored(&self) -> Vec<Scored<'_>> {
        self.answers
            .iter()
            .map(|Graded { question, grade }| Scored { question, grade: grade.as_ref() })
            .collect()
    }
}

#[track_caller]
fn assert_near(found: Option<f64>, wanted: f64) {
    assert!((found.unwrap() - wanted).abs() < 1e-9, "{found:?} is not {wanted}");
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
    run.answers[4].grade = None;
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
    assert_near(baseline([">1", ">3", "6", "<2"].map(within_one)), 0.75);
    assert_near(baseline(["1", "100", "900", "1e5"].map(|truth| valued(truth, true))), 0.5);
}

#[test]
fn the_interval_is_the_binomial_one_and_repeats_do_not_narrow_it() {
    let run = Run::all_a(&"AE".repeat(50));
    let [low, high] = metrics(&run.scored()).accuracy_ci.unwrap();
    assert!((low - 0.4).abs() < 0.015 && (high - 0.6).abs() < 0.015, "{low} to {high}");
    assert_near(metrics(&run.scored().repeat(3)).accuracy_ci.map(|[low, _]| low), low);
    assert_eq!(metrics(&Run::all_a("A").scored()).accuracy_ci, Some([0.0, 1.0]));
}

#[test]
fn a_perfect_score_leaves_room_for_misses() {
    let [low, high] = metrics(&Run::all_a(&"A".repeat(15)).scored()).accuracy_ci.unwrap();
    assert!((low - 0.782).abs() < 0.001 && high == 1.0, "{low} to {high}");

    let truths = "1 2 3 4 5 6 7 8 9 10";
    let [low, high] = metrics(&Run::of_values(truths, truths, false).scored()).mae_ci.unwrap();
    assert!(low == 0.0 && high > 0.5, "{low} to {high}");
}

/// A case of `tests/fixtures/metrics/reference.jsonl`.
#[derive(Deserialize)]
struct Reference {
    kind: String,
    truths: Vec<String>,
    answers: Vec<String>,
    figures: serde_json::Map<String, Value>,
    constant: serde_json::Map<String, Value>,
}

#[test]
fn the_figures_agree_with_scikit_learn_and_scipy() {
    for line in include_str!("../../../tests/fixtures/metrics/reference.jsonl").lines() {
        let case: Reference = serde_json::from_str(line).unwrap();
        let asked = |truth: &String| match case.kind.as_str() {
            "linear" => valued(truth, false),
            "log" => valued(truth, true),
            task => rubric(task, truth, "null"),
        };
        let replies = case.answers.iter().map(|answer| format!("Answer: {answer}"));
        let run = Run::of(case.truths.iter().map(asked).zip(replies));
        let found = serde_json::json!(metrics(&run.scored()));

        let constant = &found["baselines"]["constant"];
        for (found, wanted) in [(&found, &case.figures), (constant, &case.constant)] {
            for (name, wanted) in wanted {
                match wanted.as_f64() {
                    Some(wanted) => assert_near(found[name].as_f64(), wanted),
                    None => assert_eq!(found.get(name), Some(&Value::Null), "{name}"),
                }
            }
        }
    }
}

#[test]
fn errors_need_one_task_in_value_form() {
    let values = Run::of_values("1 2 3", "1 2 4", true);
    let options = Run::lettered("band_gap", "AB", "AB");
    assert_eq!(metrics(&values.scored()).error_unit.as_deref(), Some("log units"));
    assert_eq!(metrics(&options.scored()).mae, None);
    assert_eq!(metrics(&[values.scored(), options.scored()].concat()).mae, None);
}

#[test]
fn a_bound_is_never_taken_as_exact() {
    let found = metrics(&Run::of_values("1 2 3 >10 >10", "2 3 4 500 8", false).scored());
    assert_near(found.mae, 1.0);
    assert_near(found.bias, 1.0);
    assert_near(found.r2, -0.5);
    assert_near(found.spearman, 1.0);

    // With the limits as truths the median would be 2, which is 4 from each exact truth.
    let found = metrics(&Run::of_values(">1 >1 >2 6 6", "1 1 1 1 1", false).scored());
    assert_near(found.baselines.constant.mae, 0.0);
}

#[test]
fn repeats_count_by_their_median() {
    let runs = ["1 9", "2 -", "90 7"].map(|replies| Run::of_values("1 5", replies, false));
    let scored: Vec<_> = runs.iter().flat_map(Run::scored).collect();
    let found = metrics(&scored);
    assert_eq!((found.mae, found.unanswered, found.charged), (Some(2.0), 1, 0));
    assert_eq!(Errors::of(&scored).unwrap().questions[0].spread, Some(89.0));
}

#[test]
fn no_answer_costs_the_range_of_the_truths_or_the_largest_error() {
    let errors = |truths, replies, log| -> Vec<f64> {
        let run = Run::of_values(truths, replies, log);
        Errors::of(&run.scored()).unwrap().questions.iter().map(|one| one.error).collect()
    };
    assert_eq!(errors("0 3 8 10", "1 - - 10", false), [1.0, 10.0, -10.0, 0.0]);
    assert_eq!(errors("0 3 10", "50 - 10", false), [50.0, 50.0, 0.0]);
    assert_eq!(errors("1 1000", "-4 1000", true), [3.0, 0.0]);
    assert_eq!(errors("0 0", "0 -", false), [0.0, 1.0]);
}

#[test]
fn leaving_any_question_unanswered_never_lowers_the_error() {
    let mut rng = seed::rng(0, &["unanswered"]);
    let truths = "0 1 2 4 4 7 >9 10";
    for _ in 0..12 {
        let mut replies: Vec<_> = (0..8).map(|_| rng.random_range(0..=10).to_string()).collect();
        let mut before = metrics(&Run::of_values(truths, &replies.join(" "), false).scored());
        for left in 1..=8 {
            replies[left * 3 % 8] = "-".into();
            let after = metrics(&Run::of_values(truths, &replies.join(" "), false).scored());

            assert!(after.mae >= before.mae && after.rmse >= before.rmse, "{replies:?}");
            assert!(after.r2 <= before.r2 && after.charged == left, "{replies:?}");
            before = after;
        }
    }
}

#[test]
fn no_answer_to_a_class_is_a_wrong_answer() {
    let figures = |replies: [&str; 4]| {
        let rubrics = ["Yes", "Yes", "No", "No"].map(|truth| rubric("metallic", truth, "null"));
        let found = metrics(&Run::of(rubrics.into_iter().zip(replies.map(String::from))).scored());
        (found.balanced_accuracy, found.mcc)
    };
    assert_eq!(figures(["Yes", "", "No", "No"]), figures(["Yes", "No", "No", "No"]));
    assert_eq!(figures(["", "", "", ""]), (Some(0.0), Some(-1.0)));
}

#[test]
fn absurd_answers_give_finite_figures() {
    let found = metrics(&Run::of_values("1 2 3", "1e300 -1e300 -", false).scored());
    let [low, high] = found.mae_ci.unwrap();
    let figures = [found.mae, found.rmse, found.bias, found.r2, Some(low), Some(high)];
    assert!(figures.iter().all(|figure| figure.unwrap().is_finite()), "{found:?}");
}

#[test]
fn the_interval_of_accuracy_covers_about_95_percent() {
    let mut rng = seed::rng(0, &["accuracy"]);
    for materials in [10, 15, 45, 200] {
        let mut coverage = |accuracy: f64, material: fn(f64, f64) -> Tally| {
            share(1000, || {
                let sample: Vec<_> =
                    (0..materials).map(|_| material(accuracy, rng.random())).collect();
                let [low, high] = interval::of_accuracy(&sample);
                (low..=high).contains(&accuracy)
            })
        };
        let right_or_wrong = |accuracy: f64, luck: f64| Tally::of(f64::from(luck < accuracy));
        let with_neighbours = |accuracy: f64, luck: f64| match luck - (accuracy - 0.12) {
            ..0.0 => Tally::of(1.0),
            ..0.3 => Tally::of(0.4),
            _ => Tally::of(0.0),
        };
        let ten_tasks = |accuracy: f64, luck: f64| Tally {
            n: 10,
            ..Tally::of(10.0 * (accuracy + 0.6 * (luck - 0.5)))
        };

        let mut found: Vec<_> =
            [0.05, 0.3, 0.5, 0.7, 0.9, 0.98].map(|truth| coverage(truth, right_or_wrong)).into();
        found.extend([0.2, 0.5, 0.8].map(|truth| coverage(truth, with_neighbours)));
        found.push(coverage(0.6, ten_tasks));

        let mean = mean(found.iter().copied()).unwrap();
        println!("accuracy, {materials} materials: mean {mean:.3} of {found:?}");
        assert!(found.iter().all(|&coverage| coverage > 0.9) && (0.94..0.975).contains(&mean));
    }
}

/// A kind of absolute error: its name, its mean, and how to draw one.
type Shape = (&'static str, f64, fn(&mut rand_chacha::ChaCha8Rng) -> f64);

const SHAPES: [Shape; 4] = [
    ("normal", 0.797_885, |rng| normal(rng).abs()),
    ("exponential", 1.0, |rng| -(1.0 - rng.random::<f64>()).ln()),
    ("log-normal", 1.648_721, |rng| normal(rng).exp()),
    ("blunders", 1.356_404, |rng| normal(rng).abs() * if rng.random_bool(0.1) { 8.0 } else { 1.0 }),
];

#[test]
fn the_interval_of_mae_covers_about_95_percent_of_skewed_errors() {
    let mut rng = seed::rng(0, &["mae"]);
    for (name, mae, draw) in SHAPES {
        let found = [10, 20, 45, 200].map(|materials| {
            share(1000, || {
                let errors: Vec<_> = (0..materials).map(|_| draw(&mut rng)).collect();
                let [low, high] = interval::of_mae(&errors, 0.0).unwrap();
                (low..=high).contains(&mae)
            })
        });

        println!("MAE, {name}: {found:?}");
        // Known to fall short: a small sample often holds none of the blunders.
        let least = if name == "blunders" { 0.86 } else { 0.94 };
        assert!(found.iter().all(|coverage| (least..0.99).contains(coverage)));
    }
}

#[test]
fn a_conformal_interval_holds_90_percent_of_new_errors() {
    assert_eq!(conformal_half_width(&[]), None);
    assert_eq!(conformal_half_width(&[1.0; 8]), None);
    assert_eq!(conformal_half_width(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, -9.0]), Some(9.0));

    let mut rng = seed::rng(0, &["conformal"]);
    for (name, _, draw) in SHAPES {
        let found = [9, 20, 45].map(|materials| {
            share(2000, || {
                let errors: Vec<_> = (0..materials).map(|_| draw(&mut rng)).collect();
                Some(draw(&mut rng)) <= conformal_half_width(&errors)
            })
        });
        println!("conformal, {name}: {found:?}");
        assert!(found.iter().all(|coverage| (0.88..0.935).contains(coverage)));
    }
}
