//! Properties of the five options.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::dataset::{AnswerKind, Choice, Letter, Options};

fn intervals(step: f64, min: Option<f64>) -> AnswerKind {
    AnswerKind::Intervals { step, min, max: None }
}

/// The keys for the first sixty draws, which every count of positions divides.
fn keys(kind: &AnswerKind, truth: f64) -> [usize; 5] {
    let mut times = [0; 5];
    for draw in 0..60 {
        times[Options::around(kind, truth, draw).unwrap().holding(truth).unwrap().index()] += 1;
    }
    times
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::with_cases(2000) })]

    /// Checked in whole thousandths, where no rounding can hide a slip.
    #[test]
    fn intervals_are_exact_multiples_around_the_truth(
        step in prop::sample::select(vec![1i64, 50, 100, 300, 500, 1000, 20_000]),
        multiple in -5000i64..5000,
        offset in -1i64..=1,
        draw: u64,
    ) {
        let number = |thousandths: i64| format!("{thousandths}e-3").parse::<f64>().unwrap();
        let truth = multiple * step + offset;
        let options = Options::around(&intervals(number(step), None), number(truth), draw).unwrap();
        prop_assert_eq!(options.0.iter().filter(|one| one.holds(number(truth))).count(), 1);
        let first = truth.div_euclid(step) - options.holding(number(truth)).unwrap().index() as i64;
        for (at, choice) in (first..).zip(options.0) {
            let expected = Choice::Interval(Some(number(at * step)), Some(number((at + 1) * step)));
            prop_assert_eq!(choice.label(), expected.label());
        }
    }

    #[test]
    fn values_stay_within_the_range(truth in 1u32..=230, draw: u64) {
        let kind = AnswerKind::Values { step: 15.0, min: Some(1.0), max: Some(230.0) };
        let options = Options::around(&kind, truth.into(), draw).unwrap();
        let key = options.holding(truth.into()).unwrap().index() as u32;
        prop_assert!(truth > 15 * key && truth + 15 * (4 - key) <= 230);
        let expected = [0, 1, 2, 3, 4].map(|at| Choice::Value((truth + 15 * at - 15 * key).into()));
        prop_assert_eq!(options.0, expected);
    }
}

#[test]
fn the_truth_falls_evenly_on_the_possible_positions() {
    assert_eq!(keys(&intervals(0.5, None), -3.2), [12; 5]);
    assert_eq!(keys(&intervals(0.5, Some(0.0)), 1.0), [20, 20, 20, 0, 0]);
    assert_eq!(keys(&intervals(0.5, Some(0.0)), 0.0), [60, 0, 0, 0, 0]);
    assert_eq!(keys(&intervals(20.0, Some(-273.15)), -259.0), [30, 30, 0, 0, 0]);
}

#[test]
fn an_impossible_truth_is_still_held() {
    assert_eq!(keys(&intervals(0.5, Some(0.0)), -0.2), [60, 0, 0, 0, 0]);
}

#[test]
fn decimal_values_carry_no_noise() {
    let kind = AnswerKind::Values { step: 0.1, min: None, max: None };
    let labels = Options::around(&kind, 0.3, 4).unwrap().0.map(Choice::label);
    assert_eq!(labels, ["-0.1", "0", "0.1", "0.2", "0.3"]);
}

#[test]
fn fixed_options_cover_every_number() {
    let kind = AnswerKind::Fixed { edges: [90.0, 100.0, 110.0, 120.0], min: None, max: None };
    let options = Options::around(&kind, 120.0, 3).unwrap();
    assert_eq!(options.holding(120.0), Some(Letter::E));
    assert_eq!(options.holding(90.0), Some(Letter::B));
    let labels = options.0.map(|choice| choice.label_in(Some("°")));
    assert_eq!(labels, ["below 90°", "90 to 100°", "100 to 110°", "110 to 120°", "120° or more"]);
}
