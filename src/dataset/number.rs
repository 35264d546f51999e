//! Numbers as people write them: decimal commas, grouped thousands and powers of ten.

use serde::Deserialize;

/// What stands between the whole part of a number and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub(super) enum Mark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// The decimal mark and the thousands separator that a column or a table is seen to use.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct NumberStyle {
    decimal_point: bool,
    decimal_comma: bool,
    thousands_point: bool,
}

/// A number as it is written, before `1,234` is known to be small or large.
#[derive(Debug, Clone, Copy)]
pub(super) struct Numeral<'a> {
    negative: bool,
    /// With their marks and grouping.
    digits: &'a str,
    exponent: Option<i32>,
}

/// Why a numeral has no value.
#[derive(Debug, PartialEq)]
pub(super) enum Unclear {
    /// Its one mark may be decimal or may group thousands.
    Ambiguous,
    Malformed,
}

impl Mark {
    fn char(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

impl NumberStyle {
    /// As a task file declares them.
    pub fn declared(mark: Mark) -> Self {
        let comma = mark == Mark::Comma;
        Self { decimal_point: !comma, decimal_comma: comma, thousands_point: comma }
    }

    pub fn learn(&mut self, numeral: Numeral) {
        match numeral.evident_mark() {
            Some(mark) if numeral.with_mark(mark).is_none() => {}
            Some(Mark::Point) => self.decimal_point = true,
            Some(Mark::Comma) => {
                self.decimal_comma = true;
                self.thousands_point |= numeral.digits.contains('.');
            }
            None => {}
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            decimal_point: self.decimal_point || other.decimal_point,
            decimal_comma: self.decimal_comma || other.decimal_comma,
            thousands_point: self.thousands_point || other.thousands_point,
        }
    }

    /// A column's own style, or its table's where it shows none.
    pub fn within(self, table: Self) -> Self {
        let own = if self == Self::default() { table } else { self };
        Self { thousands_point: table.thousands_point, ..own }
    }

    /// The decimal mark of a numeral such as `1,234` or `1.234`, whose only mark is `written`.
    fn settle(self, written: Mark) -> Option<Mark> {
        match (written, self.decimal_point, self.decimal_comma) {
            (_, true, false) | (Mark::Point, true, true) | (Mark::Point, false, false) => {
                Some(Mark::Point)
            }
            (Mark::Comma, false, true) => Some(Mark::Comma),
            // Those who write decimal commas also paste 1.234 from elsewhere.
            (Mark::Point, false, true) => self.thousands_point.then_some(Mark::Comma),
            (Mark::Comma, _, _) => None,
        }
    }
}

impl<'a> Numeral<'a> {
    /// The numeral that the text starts with, and the text after it.
    pub fn at_start(text: &'a str) -> Option<(Self, &'a str)> {
        let (negative, text) = sign(text);
        let bytes = text.as_bytes();
        let digits_at = |at: usize| bytes[at..].iter().take_while(|b| b.is_ascii_digit()).count();

        let mut end = digits_at(0);
        loop {
            match (bytes.get(end), bytes.get(end + 1).map(|_| digits_at(end + 1))) {
                (Some(b'.' | b','), Some(run @ 1..)) => end += 1 + run,
                (Some(b' ' | b'\''), Some(3)) if end > 0 => end += 4,
                _ => break,
            }
        }

        let (digits, rest) = text.split_at(end);
        let (exponent, rest) = power(rest).map_or((None, rest), |(n, rest)| (Some(n), rest));
        (end > 0).then_some((Self { negative, digits, exponent }, rest.trim_start()))
    }

    pub fn value(self, style: NumberStyle) -> Result<f64, Unclear> {
        let mark = match (self.evident_mark(), self.last_mark()) {
            (Some(mark), _) => mark,
            (None, Some(written)) => style.settle(written).ok_or(Unclear::Ambiguous)?,
            (None, None) => Mark::Point,
        };
        self.with_mark(mark).ok_or(Unclear::Malformed)
    }

    /// Whether only the style of other cells makes its one mark a thousands separator.
    pub fn is_taken_for_thousands(self, style: NumberStyle) -> bool {
        let written = self.last_mark().filter(|_| self.evident_mark().is_none());
        written.is_some_and(|written| style.settle(written) == Some(written.other()))
    }

    fn last_mark(self) -> Option<Mark> {
        let last = self.digits.bytes().rfind(|byte| b".,".contains(byte))?;
        Some(if last == b'.' { Mark::Point } else { Mark::Comma })
    }

    /// The decimal mark, where the numeral can be read only one way.
    fn evident_mark(self) -> Option<Mark> {
        let last = self.last_mark()?;
        let (whole, fraction) = self.digits.rsplit_once(last.char())?;
        if whole.contains(last.char()) {
            return Some(last.other());
        }
        let may_group = (1..=3).contains(&whole.len())
            && whole.bytes().all(|byte| byte.is_ascii_digit())
            && !whole.starts_with('0')
            && fraction.len() == 3
            && self.exponent.is_none();
        (!may_group).then_some(last)
    }

    /// The value if `mark` is the decimal mark, or `None` if it cannot be.
    fn with_mark(self, mark: Mark) -> Option<f64> {
        let size = match (mark, self.exponent, self.digits.parse()) {
            (Mark::Point, None, Ok(plain)) => plain,
            _ => self.size_without_grouping(mark)?,
        };
        Some(if self.negative { 0.0 - size } else { size }).filter(|value| value.is_finite())
    }

    fn size_without_grouping(self, mark: Mark) -> Option<f64> {
        let (whole, fraction) = self.digits.split_once(mark.char()).unwrap_or((self.digits, ""));
        let groups: Vec<&str> = whole.split([mark.other().char(), ' ', '\'']).collect();
        let first_fits = groups.len() == 1 || (1..=3).contains(&groups[0].len());
        if !first_fits || groups[1..].iter().any(|group| group.len() != 3) {
            return None;
        }

        let exponent = self.exponent.unwrap_or(0);
        format!("{}.{fraction}e{exponent}", groups.concat()).parse().ok()
    }
}

/// Whether the text starts with a minus, and the text after its sign.
fn sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−', '–', '⁻']) {
        Some(rest) => (true, rest.trim_start()),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// The exponent in `e-3`, `×10^-3` or `x 10⁻³`, and the text after it.
fn power(text: &str) -> Option<(i32, &str)> {
    let exponent = text.strip_prefix(['e', 'E']).or_else(|| {
        let ten = text.trim_start().strip_prefix(['×', 'x', '*', '·'])?.trim_start();
        let raised = ten.strip_prefix("10")?;
        // Without a caret, sign or superscript, `2 x 100` would be 2 × 10⁰.
        raised
            .strip_prefix('^')
            .or(raised.starts_with(|c: char| !c.is_ascii_digit()).then_some(raised))
    })?;

    let (negative, exponent) = sign(exponent);
    let digit =
        |c: char| c.to_digit(10).or("⁰¹²³⁴⁵⁶⁷⁸⁹".chars().position(|s| s == c).map(|d| d as u32));
    let rest = exponent.trim_start_matches(|c| digit(c).is_some());
    let digits: String = exponent.chars().map_while(|c| char::from_digit(digit(c)?, 10)).collect();
    let size: i32 = digits.parse().ok()?;
    Some((if negative { -size } else { size }, rest))
}

/// The value without the noise that arithmetic leaves past this many digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, neighbours: &[&str]) -> Result<f64, Unclear> {
        let mut style = NumberStyle::default();
        for cell in neighbours {
            let (numeral, _) = Numeral::at_start(cell).unwrap();
            style.learn(numeral);
        }
        let (numeral, rest) = Numeral::at_start(text).unwrap();
        assert_eq!(rest, "", "{text}");
        numeral.value(style)
    }

    #[test]
    fn numerals_with_one_reading_need_no_neighbours() {
        let cases = [
            ("4,76", 4.76),
            ("0,123", 0.123),
            (".5", 0.5),
            ("−24", -24.0),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1.000.000", 1e6),
            ("1 234,567", 1234.567),
            ("12'500", 12500.0),
            ("1,234E+03", 1234.0),
            ("1.2 × 10⁻³", 0.0012),
            ("1.2x10^3", 1200.0),
        ];
        for (text, value) in cases {
            assert_eq!(read(text, &[]), Ok(value), "{text}");
        }
        for text in ["1.1.1.42", "1,2,3", "1234,567,890", "1e999"] {
            assert_eq!(read(text, &[]), Err(Unclear::Malformed), "{text}");
        }
    }

    #[test]
    fn three_digits_after_a_mark_follow_the_neighbours_or_are_refused() {
        assert_eq!(read("1,234", &["2,5"]), Ok(1.234));
        assert_eq!(read("1,234", &["2.5"]), Ok(1234.0));
        assert_eq!(read("1,234", &["7"]), Err(Unclear::Ambiguous));
        assert_eq!(read("1,234", &["2,5", "2.5"]), Err(Unclear::Ambiguous));
        assert_eq!(read("1.234", &[]), Ok(1.234));
        assert_eq!(read("1.234", &["2,5"]), Err(Unclear::Ambiguous));
        assert_eq!(read("1.234", &["2.000,5"]), Ok(1234.0));
    }
}
