//! Normalising the text of cells and headers, so that different spellings compare as equal.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::table::is_blank;

/// Ways to say that a value is not known, in any letter case.
const UNKNOWN: [&str; 13] =
    ["", "n/a", "#n/a", "n.a.", "n.d.", "nan", "null", "unknown", "no data", "-", "–", "—", "?"];

pub(super) fn is_unknown(text: &str) -> bool {
    // `Na` is sodium.
    text == "NA" || UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// On one line with single spaces, and with accents composed as keyboards type them.
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("  ");
    if is_plain {
        return Cow::Borrowed(text.trim());
    }
    let words: Vec<&str> = text.split(is_blank).filter(|word| !word.is_empty()).collect();
    Cow::Owned(words.join(" ").nfc().collect())
}

/// With the characters of a range, such as subscripts, replaced by their plain forms.
pub(super) fn folded(text: &str, range: std::ops::RangeInclusive<char>) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| std::iter::once(c).nfkc().next().filter(|_| range.contains(&c));
    text.chars().map(|c| plain(c).unwrap_or(c)).collect()
}

/// What is left of a name without letter case, spaces and punctuation.
pub(super) fn key(name: &str) -> String {
    if name.is_ascii() {
        return name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_lowercase())
            .collect();
    }
    name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether two texts differ at most in letter case.
pub(super) fn same_letters(one: &str, other: &str) -> bool {
    if one.is_ascii() && other.is_ascii() {
        return one.eq_ignore_ascii_case(other);
    }
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}
