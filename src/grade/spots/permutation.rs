//! How far the most extreme of many groups stands out by chance alone.
//!
//! The results are shuffled among the materials many times, and the strongest group of each
//! permutation is noted (Westfall and Young's max-T method). That holds for errors of any
//! distribution and for groups that overlap.

use rand::seq::SliceRandom;

use crate::grade::scored::mean;
use crate::seed;

/// The fewest materials in a group, and outside it.
pub const FEWEST: usize = 4;
/// A group must beat all but `MOST_ABOVE` of the permutations, which noise does 10 times in 400.
const PERMUTATIONS: usize = 400;
const MOST_ABOVE: usize = 9;
/// Sums of the same figures in another order differ by less than this.
const ROUNDING: f64 = 1e-9;

/// One figure of each material, with mean 0 and variance 1, or all 0 where they are equal.
pub struct Column {
    figures: Vec<f64>,
    is_two_sided: bool,
}

impl Column {
    /// Only a group with high figures stands out.
    pub fn one_sided(figures: Vec<f64>) -> Self {
        Self { figures: standardised(&clipped(&figures)), is_two_sided: false }
    }

    /// A group with high or low figures stands out. A missing figure is like the mean.
    pub fn two_sided(figures: Vec<Option<f64>>) -> Self {
        let known = clipped(&figures.iter().flatten().copied().collect::<Vec<_>>());
        let mut filled = vec![0.0; figures.len()];
        let known_at = (0..figures.len()).filter(|&at| figures[at].is_some());
        for (at, figure) in known_at.zip(standardised(&known)) {
            filled[at] = figure;
        }
        Self { figures: standardised(&filled), is_two_sided: true }
    }

    /// By how many standard errors the members lie above the others.
    pub fn departure(&self, members: &[usize]) -> f64 {
        departure(members.iter().map(|at| self.figures[*at]).sum(), members.len(), self.len())
    }

    pub fn strength(&self, members: &[usize]) -> f64 {
        self.sided(self.departure(members))
    }

    /// The strength among the materials that are not set aside.
    pub fn strength_without(&self, members: &[usize], is_aside: &[bool]) -> f64 {
        let left: Vec<usize> = (0..self.len()).filter(|at| !is_aside[*at]).collect();
        let figures = standardised(&left.iter().map(|at| self.figures[*at]).collect::<Vec<_>>());
        let members: Vec<_> = members.iter().filter_map(|at| left.binary_search(at).ok()).collect();
        Self { figures, ..*self }.strength(&members)
    }

    fn len(&self) -> usize {
        self.figures.len()
    }

    fn sided(&self, departure: f64) -> f64 {
        if self.is_two_sided { departure.abs() } else { departure }
    }
}

/// A sum of `size` standardised figures, drawn from `total`, in standard errors.
fn departure(sum: f64, size: usize, total: usize) -> f64 {
    let variance = (size * (total - size)) as f64 / (total as f64 - 1.0);
    if variance > 0.0 { sum / variance.sqrt() } else { 0.0 }
}

/// The largest 5% are cut down to the next, so that one extreme answer hides no group.
fn clipped(figures: &[f64]) -> Vec<f64> {
    let mut sizes: Vec<f64> = figures.iter().map(|figure| figure.abs()).collect();
    sizes.sort_by(|one, other| other.total_cmp(one));

    let limit = sizes.get((sizes.len() / 20).max(FEWEST - 1)).copied().filter(|size| *size > 0.0);
    let limit = limit.unwrap_or(f64::MAX);
    figures.iter().map(|figure| figure.clamp(-limit, limit)).collect()
}

fn standardised(figures: &[f64]) -> Vec<f64> {
    let centre = mean(figures.iter().copied()).unwrap_or(0.0);
    let squares = figures.iter().map(|figure| (figure - centre).powi(2));
    let spread = mean(squares).unwrap_or(0.0).sqrt();

    let is_flat = spread <= ROUNDING * centre.abs();
    figures.iter().map(|figure| if is_flat { 0.0 } else { (figure - centre) / spread }).collect()
}

/// The strength that a group must pass. It returns early once `strongest` is sure to fall short.
pub fn threshold(columns: &[&Column], groups: &[&[usize]], strongest: f64, searches: usize) -> f64 {
    let total = columns.first().map_or(0, |column| column.len());
    let mut rng = seed::rng(0, &["weak spots"]);
    let mut order: Vec<usize> = (0..total).collect();

    let mut maxima = Vec::new();
    let mut beaten = 0;
    for _ in 1..PERMUTATIONS * searches.max(1) {
        order.shuffle(&mut rng);
        let mut maximum = 0.0_f64;
        for column in columns {
            for members in groups {
                let sum = members.iter().map(|at| column.figures[order[*at]]).sum();
                maximum = maximum.max(column.sided(departure(sum, members.len(), total)));
            }
        }

        beaten += usize::from(maximum + ROUNDING >= strongest);
        if beaten > MOST_ABOVE {
            return f64::INFINITY;
        }
        maxima.push(maximum);
    }

    maxima.sort_by(|one, other| other.total_cmp(one));
    maxima[MOST_ABOVE] + ROUNDING
}
