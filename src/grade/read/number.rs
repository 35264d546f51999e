//! Numbers as people and models write them.

use crate::grade::answer::tidy;

/// The unsigned number that the text starts with, and its length in bytes.
pub fn at_start(text: &str) -> Option<(f64, usize)> {
    let (value, length) = decimal(text)?;
    let rest = &text[length..];
    let (value, length) = match rest.strip_prefix('^').and_then(exponent) {
        Some((power, used)) if value == 10.0 => (10f64.powi(power), length + 1 + used),
        _ => match scale(rest) {
            Some((power, used)) => (value * 10f64.powi(power), length + used),
            None => (value, length),
        },
    };
    Some((tidy(value), length))
}

/// The number that a word spells.
pub fn spelled(word: &str) -> Option<f64> {
    let words = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                 fourteen fifteen sixteen seventeen eighteen nineteen twenty";
    words.split(' ').position(|known| known == word).map(|value| value as f64)
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// A comma or space groups thousands where it can. Any other comma is a decimal point.
fn decimal(text: &str) -> Option<(f64, usize)> {
    let whole = digits(text);
    let mut end = whole;
    if (1..=3).contains(&whole) && !text.starts_with('0') {
        while text[end..].strip_prefix([',', ' ']).is_some_and(|rest| digits(rest) == 3) {
            end += 4;
        }
    }
    let mut written = text[..end].replace([',', ' '], "");
    let points: &[char] = if end == whole && whole > 0 { &['.', ','] } else { &['.'] };
    if let Some(rest) = text[end..].strip_prefix(points).filter(|rest| digits(rest) > 0) {
        written = format!("{written}.{}", &rest[..digits(rest)]);
        end += 1 + digits(rest);
    }
    Some((written.parse().ok()?, end))
}

/// `e-3` or `× 10^-3`, perhaps without its sign of multiplication.
fn scale(text: &str) -> Option<(i32, usize)> {
    let factor = text.trim_start_matches([' ', '\n']);
    let is_times =
        factor.starts_with(['×', '·', '⋅']) || !text[..text.len() - factor.len()].contains('\n');
    let factor = factor.trim_start_matches([' ', '×', 'x', 'X', '·', '⋅']);
    let of_ten = factor.strip_prefix("10^").or(factor.strip_prefix("(10^")).filter(|_| is_times);
    let power =
        text.strip_prefix(['e', 'E']).or(of_ten.map(|power| power.trim_start_matches(' ')))?;
    exponent(power).map(|(value, used)| (value, text.len() - power.len() + used))
}

fn exponent(text: &str) -> Option<(i32, usize)> {
    let inner = text.strip_prefix('(').unwrap_or(text);
    let sign = usize::from(inner.starts_with(['-', '+']));
    let end = sign + digits(&inner[sign..]);
    let brackets =
        if inner.len() < text.len() { 1 + usize::from(inner[end..].starts_with(')')) } else { 0 };
    Some((inner[..end].parse().ok()?, end + brackets))
}
