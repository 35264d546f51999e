//! The paired comparison of two sets of results.

use std::collections::BTreeMap;

use rand::Rng;
use serde::Serialize;

use super::metrics::{Scored, Tally, material};
use crate::dataset::Question;
use crate::seed;

/// Up to this many changed materials, every pattern of signs is tried.
const EXACT: usize = 13;
const PATTERNS: usize = 1 << EXACT;
/// How many patterns make 2.5%.
const TAIL: usize = PATTERNS / 40;
/// The same less three standard errors, so that the luck of a sample of patterns decides nothing.
const SAMPLED_TAIL: usize = TAIL - 3 * TAIL.isqrt();

/// What a paired difference amounts to. Displays as `better`, `worse` or `could be noise`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Noise,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Noise => "could be noise",
        })
    }
}

/// A question whose mean score over its repeats differs between two runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub id: String,
    pub before: f64,
    pub after: f64,
}

/// Two sets of results compared on the questions that both scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub n: usize,
    pub before: f64,
    pub after: f64,
    pub difference: f64,
    pub difference_ci: [f64; 2],
    pub verdict: Verdict,
    /// The largest loss first.
    pub changed: Vec<Change>,
}

/// Pairs results by question id. `None` when they share no scored question.
pub fn compare(before: &[Scored], after: &[Scored]) -> Option<Comparison> {
    let after = by_question(after);
    let (mut all_before, mut all_after) = (Tally::default(), Tally::default());
    let (mut gains, mut changed) = (BTreeMap::<_, Tally>::new(), Vec::new());
    for (id, (question, old)) in by_question(before) {
        let Some((_, new)) = after.get(id) else { continue };
        let (before, after) = (old.mean()?, new.mean()?);
        let (old, new) = (Tally::of(before), Tally::of(after));
        all_before += old;
        all_after += new;
        let gain = Tally { millionths: new.millionths - old.millionths, n: 1 };
        *gains.entry(material(question)).or_default() += gain;
        if gain.millionths != 0 {
            changed.push((gain.millionths, Change { id: id.to_owned(), before, after }));
        }
    }
    changed.sort_by_key(|(gain, _)| *gain);
    let difference = gains.values().copied().sum::<Tally>().mean()?;
    let [low, high] = sign_flip_interval(gains.into_values().collect());
    Some(Comparison {
        n: all_before.n,
        before: all_before.mean()?,
        after: all_after.mean()?,
        difference,
        difference_ci: [low, high],
        verdict: match (low > 0.0, high < 0.0) {
            (true, _) => Verdict::Better,
            (_, true) => Verdict::Worse,
            _ => Verdict::Noise,
        },
        changed: changed.into_iter().map(|(_, change)| change).collect(),
    })
}

fn by_question<'a>(results: &[Scored<'a>]) -> BTreeMap<&'a str, (&'a Question, Tally)> {
    let mut questions = BTreeMap::new();
    for &Scored { question, grade } in results {
        if let Some(score) = grade.and_then(|grade| grade.score) {
            let (_, tally) = questions.entry(&*question.id).or_insert((question, Tally::default()));
            *tally += Tally::of(score);
        }
    }
    questions
}

/// The differences that a two-sided sign-flip test over materials does not reject at 5%.
///
/// Flipping a subset moves the total up exactly when the subset's mean lies below the difference
/// under test, so the limits are quantiles of the subsets' means (Hartigan's typical values).
fn sign_flip_interval(mut gains: Vec<Tally>) -> [f64; 2] {
    // Only the materials that changed bear on the verdict, so they get the exhaustive patterns.
    gains.sort_by_key(|gain| gain.millionths == 0);
    let is_exact = gains.get(EXACT).is_none_or(|gain| gain.millionths == 0);
    let (listed, sampled) = gains.split_at(gains.len().min(EXACT));
    let mut rng = seed::rng(0, &["sign flips"]);
    let subset = |gains: &[Tally], bits: u64| -> Tally {
        gains.iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 == 1).map(|(gain, _)| *gain).sum()
    };
    let mut mean_of = |pattern: usize| {
        let mut sum = subset(listed, pattern as u64);
        sampled.chunks(64).for_each(|gains| sum += subset(gains, rng.random()));
        sum.mean()
    };
    let mut means: Vec<_> = (0..PATTERNS).filter_map(&mut mean_of).collect();
    means.sort_unstable_by(f64::total_cmp);
    // The empty subset is the outcome that was observed, which counts in both tails.
    let tail = if is_exact { TAIL } else { SAMPLED_TAIL };
    match tail.checked_sub(PATTERNS - means.len()) {
        Some(beyond) => [means[beyond], means[means.len() - 1 - beyond]],
        None => [-1.0, 1.0],
    }
}
