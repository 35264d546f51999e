//! A paired test that stays valid however often it is looked at, and its interval.
//!
//! With equal prompts, a material's difference `d` is as likely to be `-d`. A gambler whose wealth
//! is multiplied by `1 + tanh(stake * d)` for each material then plays a fair game, so the chance
//! of ever holding 40 times the start is at most 1 in 40 (Ville's inequality). The wealth is an
//! e-value. It is a product, so the order of the materials does not matter.

use std::cmp::Ordering;
use std::f64::consts::LN_2;

/// Stakes, and the share of the wealth that is played at each. High stakes find a large gain in few
/// materials, and low ones a small gain in many. Most of it suits 20 to 200 materials.
const STAKES: [(f64, f64); 7] = [
    (0.03, 0.01),
    (0.06, 0.03),
    (0.125, 0.07),
    (0.25, 0.18),
    (0.5, 0.25),
    (1.0, 0.24),
    (2.0, 0.22),
];
/// Each halving of a search costs a pass over the materials.
const HALVINGS: usize = 12;

/// After minus before, added up over one material's questions.
#[derive(Debug, Clone, Copy, Default)]
pub struct Difference {
    pub sum: f64,
    pub questions: usize,
}

/// The gambler's wealth.
#[derive(Clone, Copy)]
struct Wealth {
    /// Its logarithm at each stake.
    logs: [f64; STAKES.len()],
}

impl Wealth {
    fn new() -> Self {
        Self { logs: STAKES.map(|(_, share)| share.ln()) }
    }

    /// Bets `times` on a rise, with this outcome.
    fn bet(&mut self, outcome: f64, times: f64) {
        if outcome == 0.0 {
            return;
        }
        for (wealth, (stake, _)) in self.logs.iter_mut().zip(STAKES) {
            // ln(1 + tanh x), in a form that does not overflow.
            let x = stake * outcome;
            *wealth += times * (LN_2 + 2.0 * x.min(0.0) - (-2.0 * x.abs()).exp().ln_1p());
        }
    }

    fn total(self) -> f64 {
        self.logs.iter().map(|wealth| wealth.exp()).sum()
    }
}

/// The test of one comparison.
pub struct Evidence<'a> {
    pub materials: &'a [Difference],
    /// The size of a difference that counts as a whole win. It must not depend on the signs.
    pub unit: f64,
    /// The chance of a false verdict, in either direction, that is allowed.
    pub level: f64,
}

impl Evidence<'_> {
    pub fn mean(&self) -> f64 {
        self.materials.iter().map(|material| material.sum).sum::<f64>() / self.questions()
    }

    /// Whether the true difference is shown to be above or below zero; `Equal` if neither.
    pub fn direction(&self) -> Ordering {
        let mean = self.mean();
        if self.rules_out(0.0, mean.signum()) { mean.total_cmp(&0.0) } else { Ordering::Equal }
    }

    /// The true differences within `±limit` that are not ruled out. It holds zero exactly when
    /// there is no direction.
    pub fn interval(&self, limit: f64) -> [f64; 2] {
        [self.end(1.0, limit), self.end(-1.0, limit)]
    }

    /// About the least mean difference that would get a verdict, with as much going the other way
    /// as now. `None` when there are too few materials for any.
    pub fn detectable(&self) -> Option<f64> {
        let win = mean_size(self.materials).unwrap_or(self.unit);
        let mut all_won = Wealth::new();
        all_won.bet((win / self.unit).max(1.0), self.materials.len() as f64);
        if !self.is_enough(all_won) {
            return None;
        }

        // What goes against the mean is noise, and as much noise is taken to go with it.
        let mean = self.mean();
        let mut noise = Wealth::new();
        for material in self.materials.iter().filter(|one| one.sum * mean.signum() < 0.0) {
            noise.bet(material.sum / self.unit, 1.0);
            noise.bet(-material.sum / self.unit, 1.0);
        }

        let is_shown = |wins: f64| {
            let mut wealth = noise;
            wealth.bet(win / self.unit, wins);
            self.is_enough(wealth)
        };
        let most = (0..64).map(|power| 2f64.powi(power)).find(|&wins| is_shown(wins))?;
        let wins = boundary(0.0, most, is_shown).ceil();

        let least = wins * win / self.questions();
        Some(if self.direction().is_eq() { least.max(mean.abs()) } else { least.min(mean.abs()) })
    }

    fn questions(&self) -> f64 {
        self.materials.iter().map(|material| material.questions).sum::<usize>() as f64
    }

    fn is_enough(&self, wealth: Wealth) -> bool {
        wealth.total() >= 2.0 / self.level
    }

    /// Whether the true difference is shown to be above (`side` 1) or below (-1) the supposed one.
    fn rules_out(&self, supposed: f64, side: f64) -> bool {
        let mut wealth = Wealth::new();
        for material in self.materials {
            let excess = material.sum - supposed * material.questions as f64;
            wealth.bet(side * excess / self.unit, 1.0);
        }
        self.is_enough(wealth)
    }

    /// The low (`side` 1) or the high (-1) end of the interval.
    fn end(&self, side: f64, limit: f64) -> f64 {
        let mean = self.mean();
        let is_possible = |supposed: f64| !self.rules_out(supposed, side);
        if !is_possible(0.0) {
            return boundary(0.0, mean, is_possible);
        }

        // Ever longer steps outwards, since the limit may be far beyond the end.
        let mut inside = if mean * side > 0.0 { 0.0 } else { mean };
        let mut step = self.unit / self.questions().sqrt();
        while side * inside > -limit {
            let outer = (inside - side * step).clamp(-limit, limit);
            if !is_possible(outer) {
                return boundary(outer, inside, is_possible);
            }
            inside = outer;
            step *= 2.0;
        }
        inside
    }
}

/// The mean size of the differences that are not zero.
pub fn mean_size(materials: &[Difference]) -> Option<f64> {
    let changed = materials.iter().filter(|material| material.sum != 0.0).count();
    let sizes: f64 = materials.iter().map(|material| material.sum.abs()).sum();
    (changed > 0).then(|| sizes / changed as f64)
}

/// A value just inside the range in which something holds, from one value outside and one inside.
fn boundary(mut outside: f64, mut inside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..HALVINGS {
        let middle = outside.midpoint(inside);
        if holds(middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    inside
}
