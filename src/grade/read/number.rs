//! Numbers as people and models write them.

use std::sync::LazyLock;

use regex::Regex;

use crate::grade::answer::tidy;

const PATTERN: &str = r"(?x) ^(?<number>
    (?: (?<grouped> [1-9][0-9]{0,2} ([,\ ][0-9]{3})+ (\.[0-9]+)? )     # 1,202.6
      | (?<decimal> [0-9]+ \.[0-9]{3} (\ [0-9]{3})+                    # 0.000 123
                  | [0-9]+ ([.,][0-9]+)? | \.[0-9]+ ) )                # 1.32, 1,32 or .5
    (?: (?: [eE] | \^ | \ *[×·⋅xX]? \ *\(?10\^\ * )                    # e, ^ or × 10^
        (?<power> ([-+]\ ?)?[0-9]+ | \([-+]?[0-9]+\) ) )?
    ) (?: [^0-9] | $ )";

/// The unsigned number that the text starts with, and its length in bytes.
/// It is NaN if too large or too small to hold.
pub fn at_start(text: &str) -> Option<(f64, usize)> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(PATTERN).expect("a valid pattern"));
    let found = NUMBER.captures(text)?;
    let digits = found.name("grouped").or(found.name("decimal"))?;
    let comma = if found.name("grouped").is_some() { "" } else { "." };
    let value: f64 = digits.as_str().replace(' ', "").replace(',', comma).parse().ok()?;

    let power = found.name("power").map_or("0", |power| power.as_str());
    let scale = 10f64.powf(power.replace(['(', ')', ' '], "").parse().ok()?);
    let scaled = match text[digits.end()..].starts_with('^') {
        true if value == 10.0 => scale,
        true => return Some((value, digits.end())),
        false => value * scale,
    };
    let is_held = scaled.is_normal() || value == 0.0;
    Some((if is_held { tidy(scaled) } else { f64::NAN }, found["number"].len()))
}

pub fn spelled(word: &str) -> Option<f64> {
    let words = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                 fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty \
                 sixty seventy eighty ninety";
    let place = words.split(' ').position(|known| known == word)? as f64;
    Some(if place < 20.0 { place } else { 10.0 * (place - 18.0) })
}
