//! Tests of pairing, and simulations of the verdict.

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::grade::metrics::tests::{Run, normal, share};
use crate::seed;

fn compared(before: &str, after: &str) -> Comparison {
    compare(&Run::all_a(before).scored(), &Run::all_a(after).scored()).unwrap()
}

fn with_counts(gains: usize, losses: usize, same: usize) -> Comparison {
    let before = ["E".repeat(gains), "A".repeat(losses + same)].concat();
    let after = ["A".repeat(gains), "E".repeat(losses), "A".repeat(same)].concat();
    compared(&before, &after)
}

const TRUTHS: &str = "1 2 3 4 5 6 7 8 9 10";

fn on_values(before: &str, after: &str) -> Comparison {
    let [before, after] = [before, after].map(|replies| Run::of_values(TRUTHS, replies, false));
    compare(&before.scored(), &after.scored()).unwrap()
}

#[test]
fn a_comparison_pairs_shared_questions_and_lists_the_largest_loss_first() {
    let found = compared("EAAAB", "ABEA");
    let changed: Vec<_> = found.changed.iter().map(|change| &change.id[..1]).collect();
    assert_eq!((found.n, found.difference, changed), (4, -0.15, vec!["2", "1", "0"]));
    assert_eq!((found.difference_ci, found.detectable), ([-1.0, 1.0], None));
    assert_eq!(compare(&Run::all_a("A").scored(), &Run::lettered("logp", "A", "A").scored()), None);
}

#[test]
fn a_question_whose_text_options_or_truth_changed_is_counted_and_left_out() {
    let before = Run::all_a("EEEE");
    let mut after = Run::all_a("AAAE");
    after.answers[0].question.text.push(' ');
    after.answers[1].question.rubric.truth = Some("0.5".into());
    after.answers[2].question.rubric.options = serde_json::from_str("[0, 1, 2, 3, 4]").unwrap();

    let found = compare(&before.scored(), &after.scored()).unwrap();
    assert_eq!((found.n, found.changed_questions, found.difference), (1, 3, 0.0));

    let old_and_new = [before.scored(), after.scored()].concat();
    let found = compare(&old_and_new, &after.scored()[..3]).unwrap();
    assert_eq!((found.n, found.changed_questions, found.difference), (3, 0, 0.0));
}

#[test]
fn seven_changed_materials_are_the_fewest_that_get_a_verdict() {
    assert_eq!(with_counts(6, 0, 14).verdict, Verdict::Noise);
    assert_eq!(with_counts(7, 0, 13).verdict, Verdict::Better);
    assert_eq!(with_counts(0, 7, 0).verdict.to_string(), "worse");
    assert_eq!(with_counts(0, 0, 20).detectable, Some(0.35));
}

#[test]
fn many_answers_about_one_material_are_one_piece_of_evidence() {
    let [mut before, mut after] = ["E", "A"].map(|reply| Run::all_a(&reply.repeat(30)));
    let only = before.answers[0].question.material.clone();
    for answer in before.answers.iter_mut().chain(&mut after.answers) {
        answer.question.material = only.clone();
    }
    assert_eq!(compare(&before.scored(), &after.scored()).unwrap().verdict, Verdict::Noise);
}

#[test]
fn the_interval_and_the_detectable_gain_agree_with_the_verdict() {
    for (gains, losses, same) in (1..24).flat_map(|n| [(n, 0, 0), (n, 1, 30), (5, n, 2)]) {
        let found = with_counts(gains, losses, same);
        let [low, high] = found.difference_ci;
        assert_eq!(found.verdict == Verdict::Better, low > 0.0, "{found:?}");
        assert_eq!(found.verdict == Verdict::Worse, high < 0.0, "{found:?}");
        assert!(low <= found.difference && found.difference <= high);

        let is_reached = found.detectable.is_some_and(|gain| found.difference.abs() >= gain);
        assert_eq!(found.verdict != Verdict::Noise, is_reached, "{found:?}");
    }
}

#[test]
fn many_comparisons_need_more_evidence() {
    let among = |wins: usize, comparisons| {
        let [before, after] = ["E", "A"].map(|reply| Run::all_a(&reply.repeat(wins)));
        compare_among(&before.scored(), &after.scored(), comparisons).unwrap().verdict
    };
    assert_eq!([among(8, 1), among(8, 10)], [Verdict::Better, Verdict::Noise]);
    assert_eq!(among(11, 10), Verdict::Better);
}

#[test]
fn values_are_compared_by_mae_and_lower_is_better() {
    let far = "4 5 6 7 8 9 10 11 12 15";
    let near = "2 3 4 5 6 7 8 9 10 11";
    let found = on_values(far, near);
    assert_eq!((found.metric, found.verdict), (Measure::Mae, Verdict::Better));
    assert_eq!((found.before, found.after), (3.2, 1.0));
    assert!(found.difference_ci[1] < 0.0);

    let found = on_values(near, far);
    assert_eq!((found.verdict, found.changed[0].after), (Verdict::Worse, 5.0));
    for replies in [near, TRUTHS] {
        let same = on_values(replies, replies);
        assert_eq!((same.verdict, same.changed.len()), (Verdict::Noise, 0));
    }
}

#[test]
fn no_answer_never_beats_an_answer_however_bad() {
    let found = on_values("1 2 3 4 5 6 7 8 900 10", "1 2 3 4 5 6 7 8 - 10");
    assert_eq!(found.difference, 0.0);
}

#[test]
fn a_blunder_on_both_sides_leaves_the_interval_as_it_is() {
    let interval = |last: &str| {
        let [before, after] = ["2 4 3 5 5 8 8 8 9", "1 3 5 4 6 6 9 9 9"];
        on_values(&format!("{before} {last}"), &format!("{after} {last}")).difference_ci
    };
    assert_eq!(interval("1e9"), interval("20"));
}

#[test]
fn further_repeats_on_one_side_are_no_gain() {
    let runs = ["5 6", "1 2", "1 2"].map(|replies| Run::of_values("1 2", replies, false));
    let thrice: Vec<_> = runs.iter().flat_map(Run::scored).collect();
    assert_eq!(compare(&runs[0].scored(), &thrice).unwrap().difference, 0.0);
}

fn evidence(materials: &[Difference], metric: Measure) -> Evidence<'_> {
    let unit = mean_size(materials).filter(|_| metric == Measure::Mae).unwrap_or(1.0);
    Evidence { materials, unit, level: LEVEL }
}

fn single(sum: f64) -> Difference {
    Difference { sum, questions: 1 }
}

fn right(rng: &mut ChaCha8Rng, chance: f64) -> f64 {
    f64::from(rng.random_bool(chance))
}

/// The share of runs that show a verdict at any look. `answers` gives a material's difference as
/// it stands after each of its answers. The materials take turns, as the tasks of a batch do.
fn ever_a_verdict(
    name: &str,
    metric: Measure,
    materials: usize,
    answers: impl Fn(&mut ChaCha8Rng) -> Vec<f64>,
) {
    let mut rng = seed::rng(0, &[name]);
    let found = share(500, || {
        let all: Vec<_> = (0..materials).map(|_| answers(&mut rng)).collect();
        let mut seen = vec![single(0.0); materials];
        for turn in 0..all[0].len() {
            for (at, sums) in all.iter().enumerate() {
                let has_changed = seen[at].sum != sums[turn];
                seen[at].sum = sums[turn];
                if has_changed && evidence(&seen, metric).direction().is_ne() {
                    return true;
                }
            }
        }
        false
    });

    println!("false verdicts, {name}, {materials} materials: {found}");
    assert!(found <= 0.06);
}

#[test]
fn equal_prompts_seldom_show_a_verdict_on_scores_at_any_look() {
    for materials in [45, 160] {
        ever_a_verdict("right or wrong", Measure::Accuracy, materials, |rng| {
            vec![right(rng, 0.5) - right(rng, 0.5)]
        });
    }
}

#[test]
fn equal_prompts_seldom_show_a_verdict_while_materials_are_partly_answered() {
    ever_a_verdict("four related tasks", Measure::Accuracy, 30, |rng| {
        let chances: [f64; 2] = rng.random();
        let mut sum = 0.0;
        let mut answer = |_| {
            sum += right(rng, chances[0]) - right(rng, chances[1]);
            sum
        };
        (0..4).map(&mut answer).collect()
    });
    ever_a_verdict("three repeats", Measure::Accuracy, 45, |rng| {
        let before = (0..3).map(|_| right(rng, 0.85)).sum::<f64>() / 3.0;
        let mut sum = 0.0;
        let mut answer = |repeats| {
            sum += right(rng, 0.85);
            sum / f64::from(repeats) - before
        };
        (1..=3).map(&mut answer).collect()
    });
}

#[test]
fn equal_prompts_seldom_show_a_verdict_on_errors_at_any_look() {
    ever_a_verdict("normal errors", Measure::Mae, 100, |rng| {
        vec![normal(rng).abs() - normal(rng).abs()]
    });
    ever_a_verdict("log-normal errors", Measure::Mae, 100, |rng| {
        vec![(1.5 * normal(rng)).exp() - (1.5 * normal(rng)).exp()]
    });
}

/// One material's difference: a tenth get worse, and so many better that the mean is `gain`.
fn score_difference(rng: &mut ChaCha8Rng, gain: f64) -> f64 {
    match rng.random::<f64>() {
        ..0.1 => -1.0,
        luck => f64::from(luck < 0.2 + gain),
    }
}

/// The same for errors with a mean of 1, where the first prompt's are larger by `gain`.
fn shifted_errors(rng: &mut ChaCha8Rng, gain: f64) -> f64 {
    shrunk_errors(rng, 0.0) + gain
}

/// The same where the second prompt's errors are smaller by the share `gain`.
fn shrunk_errors(rng: &mut ChaCha8Rng, gain: f64) -> f64 {
    (normal(rng).abs() - (1.0 - gain) * normal(rng).abs()) / 0.797_885
}

#[test]
fn the_detectable_gain_is_shown_about_half_the_time_and_the_interval_covers_it() {
    type Draw = fn(&mut ChaCha8Rng, f64) -> f64;
    // Errors that shrink also take noise away, so such a gain is shown more often than was said.
    let kinds: [(_, _, Draw, _); 3] = [
        ("scores", Measure::Accuracy, score_difference, 0.8),
        ("shifted errors", Measure::Mae, shifted_errors, 0.8),
        ("shrunk errors", Measure::Mae, shrunk_errors, 1.0),
    ];
    let mut rng = seed::rng(0, &["power"]);
    for (name, metric, draw, most) in kinds {
        for materials in [20, 45, 200] {
            let mut sample =
                |gain| -> Vec<_> { (0..materials).map(|_| single(draw(&mut rng, gain))).collect() };
            let said = (0..50).filter_map(|_| evidence(&sample(0.0), metric).detectable());
            let gain = mean(said).unwrap();

            let shown = share(300, || evidence(&sample(gain), metric).direction().is_gt());
            let covered = share(100, || {
                let [low, high] = evidence(&sample(gain), metric).interval(10.0);
                (low..=high).contains(&gain)
            });
            println!("{name}, {materials}: {gain:.2} shown in {shown:.2}, covered {covered}");
            assert!((0.35..=most).contains(&shown) && covered >= 0.95);
        }
    }
}
