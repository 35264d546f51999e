//! Numbers as people and models write them.

use std::sync::LazyLock;

use regex::Regex;

use crate::grade::answer::tidy;

const PATTERN: &str = r"(?x) ^(?<number>
    (?: (?<grouped> [1-9][0-9]{0,2} ([,\ ][0-9]{3})+ (\.[0-9]+)? )     # 1,202.6
      | (?<decimal> [0-9]+ ([.,][0-9]+)? | \.[0-9]+ ) )                # 1.32, 1,32 or .5
    (?: (?: [eE] | \^ | ([\ \n]*[×·⋅] | \ *[xX]?) \ *\(?10\^\ * )      # e, ^ or × 10^
        (?<power> [-+]?[0-9]+ | \([-+]?[0-9]+\) )
        (?: [\ ×]+ 10\^ (?<second> [-+]?[0-9]+ ) )? )?
    ) (?: [^0-9] | $ )";

/// The unsigned number that the text starts with, and its length in bytes.
pub fn at_start(text: &str) -> Option<(f64, usize)> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(PATTERN).expect("a valid pattern"));
    let found = NUMBER.captures(text)?;
    let digits = found.name("grouped").or(found.name("decimal"))?;
    let comma = if found.name("grouped").is_some() { "" } else { "." };
    let value: f64 = digits.as_str().replace(' ', "").replace(',', comma).parse().ok()?;

    let power = |name| found.name(name)?.as_str().trim_matches(['(', ')']).parse().ok();
    let scale = 10f64.powf(["power", "second"].into_iter().filter_map::<f64, _>(power).sum());
    match text[digits.end()..].starts_with('^') {
        true if value == 10.0 => Some((tidy(scale), found["number"].len())),
        true => Some((value, digits.end())),
        false => Some((tidy(value * scale), found["number"].len())),
    }
}

/// The number that a word spells.
pub fn spelled(word: &str) -> Option<f64> {
    let words = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                 fourteen fifteen sixteen seventeen eighteen nineteen twenty";
    words.split(' ').position(|known| known == word).map(|value| value as f64)
}
