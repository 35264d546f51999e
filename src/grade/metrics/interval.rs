//! Intervals of a single run. docs/metrics.md gives the coverage that the tests measure.

use crate::grade::scored::Tally;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The 95% interval of the accuracy, from each material's scores.
///
/// It is Wilson's, for as many right-or-wrong answers as would be equally precise.
pub fn of_accuracy(materials: &[Tally]) -> [f64; 2] {
    let total: Tally = materials.iter().copied().sum();
    let Some(accuracy) = total.mean().filter(|_| materials.len() > 1) else { return [0.0, 1.0] };

    // Kish's count, which is lower where some materials have more answers than others.
    let weight = |material: &Tally| (material.n as f64 / total.n as f64).powi(2);
    let count = 1.0 / materials.iter().map(weight).sum::<f64>();

    // Half a material that is right and half a one that is wrong keep the variance above zero.
    let mut variance = (accuracy.powi(2) + (1.0 - accuracy).powi(2)) / 2.0;
    let mut saved_by_part_scores = 0.0;
    for material in materials {
        let score = material.mean().unwrap_or(accuracy);
        variance += count * count * weight(material) * (score - accuracy).powi(2);
        saved_by_part_scores += count * count * weight(material) * score * (1.0 - score);
    }
    let [low, high] = wilson(accuracy, count * (1.0 + saved_by_part_scores / variance));

    let unseen = unseen_share(count);
    let low = low.min(accuracy * (1.0 - unseen));
    let high = high.max(accuracy + unseen * (1.0 - accuracy));
    [low.max(0.0), high.min(1.0)]
}

fn wilson(share: f64, count: f64) -> [f64; 2] {
    let centre = count * share + Z * Z / 2.0;
    let margin = Z * (count * share * (1.0 - share) + Z * Z / 4.0).sqrt();
    [centre - margin, centre + margin].map(|end| end / (count + Z * Z))
}

/// The share of all materials that a sample of this size misses 2.5% of the time.
fn unseen_share(count: f64) -> f64 {
    1.0 - 0.025_f64.powf(1.0 / count)
}

/// The 95% interval of the mean of absolute errors, one for each material. `None` below three.
///
/// It is Student's interval of the mean's logarithm. A small sample tends to miss the rare large
/// errors, so the high end leaves room for two more of the largest. If there was no error at all,
/// the materials that were not seen are allowed the error of the `constant` answer.
pub fn of_mae(errors: &[f64], constant: f64) -> Option<[f64; 2]> {
    if errors.len() < 3 {
        return None;
    }
    let count = errors.len() as f64;
    let mean = errors.iter().sum::<f64>() / count;
    if mean == 0.0 {
        return Some([0.0, unseen_share(count) * constant]);
    }

    let squares: f64 = errors.iter().map(|error| (error / mean - 1.0).powi(2)).sum();
    let factor = (student(count - 1.0) * (squares / (count - 1.0) / count).sqrt()).exp();
    let largest = errors.iter().copied().fold(0.0, f64::max);
    Some([mean / factor, mean * factor + 2.0 * largest / count])
}

/// Student's quantile for `Z`, by Fisher's series (Abramowitz and Stegun, 26.7.5).
fn student(freedom: f64) -> f64 {
    let first = (Z.powi(3) + Z) / 4.0;
    let second = (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0;
    let third = (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z) / 384.0;
    Z + first / freedom + second / freedom.powi(2) + third / freedom.powi(3)
}

/// The half-width of a 90% split-conformal interval around a new prediction, on the scale of
/// these errors, whose signs are ignored. `None` with fewer than nine.
pub fn conformal_half_width(errors: &[f64]) -> Option<f64> {
    let mut sizes: Vec<_> = errors.iter().map(|error| error.abs()).collect();
    sizes.sort_unstable_by(f64::total_cmp);

    let rank = (9 * (sizes.len() + 1)).div_ceil(10);
    sizes.get(rank - 1).copied()
}
