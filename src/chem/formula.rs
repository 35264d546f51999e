//! Chemical formulas, as chemists write them.

use std::collections::BTreeMap;

use super::{ParseError, element, tidy, trimmed};

type Counts = BTreeMap<&'static str, f64>;

const MAX_DEPTH: usize = 32;
const MAX_COUNT: f64 = 1e9;
const STATES: [&str; 5] = ["(s)", "(l)", "(g)", "(aq)", "(cr)"];
/// Before these, a full stop between digits starts an adduct (`CuSO4.5H2O`) and is no decimal point.
const ADDUCTS: [&str; 8] = ["H2O", "(H2O)", "D2O", "NH3", "HCl", "HBr", "H2SO4", "SiO2"];

/// A composition: how many atoms of each element. A charge is read but not kept.
#[derive(Debug, Clone, PartialEq)]
pub struct Formula(Counts);

impl Formula {
    /// Reads condensed formulas, brackets, hydrates, Unicode subscripts, fractional counts,
    /// isotopes (`D2O`, `[13C]H4`) and cage compounds (`La@C82`).
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let written: Vec<char> = text.trim_end().chars().collect();
        let plain: Vec<char> =
            without_charge(without_state(&written)).iter().copied().map(plain).collect();
        let mut reader = Reader { text: &plain, at: 0 };

        let mut counts = Counts::new();
        loop {
            reader.skip_spaces();
            let times = if counts.is_empty() && !plain.contains(&'·') {
                // `3CaO·SiO2` is a compound, but `2H2O` is an amount of one.
                1.0
            } else {
                reader.coefficient()?
            };
            add(&mut counts, reader.group(0)?, times, reader.at)?;
            match reader.peek() {
                None => return Ok(Self::of(counts)),
                Some('·' | '.') => reader.at += 1,
                Some('@') if reader.bond_goes_on() => reader.at += 1,
                Some(c) => return Err(reader.error(format!("unexpected {c:?}"))),
            }
        }
    }

    pub(super) fn of(mut counts: Counts) -> Self {
        for count in counts.values_mut() {
            *count = tidy(*count);
        }
        counts.retain(|_, count| *count > 0.0);
        Self(counts)
    }

    pub fn counts(&self) -> &BTreeMap<&'static str, f64> {
        &self.0
    }

    /// The same with every isotope counted as its element, as the formula of a SMILES is.
    pub fn without_isotopes(&self) -> Self {
        let mut counts = Counts::new();
        for (symbol, count) in &self.0 {
            *counts.entry(element::of_isotope(symbol)).or_default() += count;
        }
        Self::of(counts)
    }

    /// In g/mol.
    pub fn weight(&self) -> f64 {
        let weigh = |(symbol, count): (&&str, &f64)| Some(element::find(symbol)?.1 * count);
        tidy(self.0.iter().filter_map(weigh).sum())
    }

    /// In Hill order.
    pub fn hill(&self) -> String {
        let part = |(symbol, count): (&str, String)| match count.as_str() {
            "1" => symbol.to_owned(),
            count => format!("{symbol}{count}"),
        };
        self.ordered().map(part).collect()
    }

    /// Every element with its count, in Hill order: `C 9, H 8, O 4`.
    pub fn atom_counts(&self) -> String {
        let parts: Vec<_> = self.ordered().map(|(symbol, n)| format!("{symbol} {n}")).collect();
        parts.join(", ")
    }

    fn ordered(&self) -> impl Iterator<Item = (&'static str, String)> {
        let mut parts: Vec<_> = self.0.iter().collect();
        let has_carbon = self.0.keys().any(|symbol| element::of_isotope(symbol) == "C");
        parts.sort_by_key(|(symbol, _)| {
            let letters = symbol.trim_matches(|c: char| !c.is_ascii_alphabetic());
            (has_carbon && letters != "C", has_carbon && letters != "H", letters)
        });
        parts.into_iter().map(|(symbol, count)| (*symbol, trimmed(*count, 6)))
    }
}

/// One spelling for each digit, dot and sign. Characters keep their places, for errors.
fn plain(c: char) -> char {
    match c {
        '₀'..='₉' => char::from_digit(c as u32 - '₀' as u32, 10).unwrap_or(c),
        '•' | '∙' | '⋅' | '・' | '*' | '×' => '·',
        '−' | '–' => '-',
        '₍' => '(',
        '₎' => ')',
        c if c.is_whitespace() => ' ',
        c => c,
    }
}

fn starts_with(text: &[char], start: &str) -> bool {
    text.iter().copied().take(start.len()).eq(start.chars())
}

fn without_state(text: &[char]) -> &[char] {
    let cut = |state: &&str| {
        let (body, end) = text.split_at(text.len().checked_sub(state.len())?);
        starts_with(end, state).then_some(body)
    };
    STATES.iter().find_map(cut).unwrap_or(text)
}

/// Drops a final charge: `NH4+`, `Fe3+`, `SO4^2-`, `SO₄²⁻`, `SO4 2-`, `SO4-2`, `[Fe(CN)6]4-`.
fn without_charge(text: &[char]) -> &[char] {
    let is_sign = |c: &char| matches!(c, '+' | '-' | '−' | '–' | '⁺' | '⁻');
    let body = match text {
        [rest @ .., sign, '1'..='9' | '²' | '³' | '⁴'] if is_sign(sign) => rest,
        [rest @ .., '^', '{', sign, '}'] | [rest @ .., '(', sign, ')'] if is_sign(sign) => rest,
        [rest @ .., '^', '{', '1'..='9', sign, '}'] | [rest @ .., '(', '1'..='9', sign, ')']
            if is_sign(sign) =>
        {
            rest
        }
        [rest @ .., sign] if is_sign(sign) => without_charge_size(rest, *sign),
        _ => return text,
    };
    body.strip_suffix(&['^']).unwrap_or(body)
}

/// Drops what tells a charge's size before its last sign: more signs, or a digit.
fn without_charge_size(text: &[char], sign: char) -> &[char] {
    match text {
        [rest @ .., third, second] if *second == sign && *third == sign => rest,
        [rest @ .., second] if *second == sign => rest,
        [rest @ .., '¹' | '²' | '³' | '⁴'..='⁹'] => rest,
        [rest @ .., '1'..='9'] if sign != '⁺' && sign != '⁻' && ends_a_body(rest) => rest,
        _ => text,
    }
}

/// Whether a digit between this text and a sign is the charge, and not the last count.
fn ends_a_body(text: &[char]) -> bool {
    matches!(
        text,
        [.., '^' | ' ' | ']'] | ['A'..='Z'] | ['A'..='Z', 'a'..='z'] | [.., 'O', '3'..='8']
    )
}

fn add(total: &mut Counts, part: Counts, times: f64, at: usize) -> Result<(), ParseError> {
    for (symbol, count) in part {
        let sum = total.entry(symbol).or_default();
        *sum += count * times;
        if *sum > MAX_COUNT {
            return Err(ParseError::new(at.saturating_sub(1), "more than a billion atoms"));
        }
    }
    Ok(())
}

struct Reader<'a> {
    text: &'a [char],
    at: usize,
}

impl Reader<'_> {
    fn peek(&self) -> Option<char> {
        self.text.get(self.at).copied()
    }

    fn take(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.at += usize::from(found);
        found
    }

    fn error(&self, cause: impl Into<String>) -> ParseError {
        ParseError::new(self.at, cause)
    }

    fn skip_spaces(&mut self) {
        while self.take(' ') {}
    }

    /// Elements and brackets with their counts, up to a dot, a closing bracket or the end.
    fn group(&mut self, depth: usize) -> Result<Counts, ParseError> {
        let mut counts = Counts::new();
        loop {
            self.skip_spaces();
            let part = match self.peek() {
                Some('A'..='Z') => Counts::from([(self.element()?, 1.0)]),
                Some('(') => self.bracket(')', depth)?,
                Some('[') if self.run(self.at + 1, char::is_ascii_digit) > 0 => {
                    Counts::from([(self.isotope()?, 1.0)])
                }
                Some('[') => self.bracket(']', depth)?,
                Some('{') => self.bracket('}', depth)?,
                Some('-' | '=' | '≡')
                    if (depth > 0 || !counts.is_empty()) && self.bond_goes_on() =>
                {
                    self.at += 1;
                    continue;
                }
                _ if !counts.is_empty() => return Ok(counts),
                Some(c) => return Err(self.error(format!("expected an element, not {c:?}"))),
                None => return Err(self.error("expected an element")),
            };

            let times = self.count()?;
            add(&mut counts, part, times, self.at)?;
        }
    }

    /// Condensed formulas may draw their bonds: `CH2=CH-CHO`.
    fn bond_goes_on(&self) -> bool {
        self.text.get(self.at + 1).is_some_and(|c| c.is_ascii_uppercase() || *c == '(')
    }

    fn element(&mut self) -> Result<&'static str, ParseError> {
        let length = 1 + self.run(self.at + 1, char::is_ascii_lowercase).min(2);
        let symbol: String = self.text[self.at..self.at + length].iter().collect();
        let found = element::find(&symbol);
        let (symbol, _) = found.ok_or_else(|| self.error(format!("unknown element {symbol:?}")))?;
        self.at += length;
        Ok(symbol)
    }

    fn isotope(&mut self) -> Result<&'static str, ParseError> {
        let length = 2 + self.run(self.at + 1, char::is_ascii_alphanumeric).min(5);
        let symbol: String = self.text[self.at..].iter().take(length).collect();
        let found = element::find(&symbol);
        let (symbol, _) = found.ok_or_else(|| self.error(format!("unknown isotope {symbol:?}")))?;
        self.at += length;
        Ok(symbol)
    }

    fn bracket(&mut self, close: char, depth: usize) -> Result<Counts, ParseError> {
        if depth == MAX_DEPTH {
            return Err(self.error(format!("more than {MAX_DEPTH} nested brackets")));
        }
        let open = self.at;
        self.at += 1;
        let counts = self.group(depth + 1)?;
        match self.peek() {
            _ if self.take(close) => Ok(counts),
            Some(c) => Err(self.error(format!("expected {close:?}, not {c:?}"))),
            None => Err(ParseError::new(open, "unclosed bracket")),
        }
    }

    /// The count after an element or bracket, also as LaTeX writes it: `_{12}`.
    fn count(&mut self) -> Result<f64, ParseError> {
        let marked = self.take('_');
        let braced = marked && self.take('{');
        let count = self.number(true)?;
        if (marked && count.is_none()) || (braced && !self.take('}')) {
            return Err(self.error("unfinished count"));
        }
        Ok(count.unwrap_or(1.0))
    }

    /// How many of an adduct: `5`, `0.5`, `1/2` or `½`.
    fn coefficient(&mut self) -> Result<f64, ParseError> {
        let whole = self.number(false)?;
        if self.take('½') {
            return Ok(whole.unwrap_or(0.0) + 0.5);
        }
        match whole {
            Some(above) if self.take('/') => {
                Ok(above / self.number(false)?.ok_or_else(|| self.error("unfinished fraction"))?)
            }
            _ => Ok(whole.unwrap_or(1.0)),
        }
    }

    fn number(&mut self, adduct_may_follow: bool) -> Result<Option<f64>, ParseError> {
        let mut end = self.at + self.run(self.at, char::is_ascii_digit);
        if end == self.at {
            return Ok(None);
        }

        let is_zero = self.text[self.at..end] == ['0'];
        let decimals = self.run(end + 1, char::is_ascii_digit);
        if self.text.get(end) == Some(&'.')
            && decimals > 0
            && (is_zero || !adduct_may_follow || !self.adduct_at(end + 1))
        {
            end += 1 + decimals;
        }

        let digits: String = self.text[self.at..end].iter().collect();
        // `C02` is a mistyped `CO2`, not two carbons.
        let padded = digits.starts_with('0') && !is_zero;
        let number = digits.parse().ok().filter(|n| (1e-6..=MAX_COUNT).contains(n) && !padded);
        let number = number.ok_or_else(|| self.error("impossible count"))?;
        self.at = end;
        Ok(Some(number))
    }

    fn adduct_at(&self, start: usize) -> bool {
        let mut end = start + self.run(start, char::is_ascii_digit);
        if self.text[start..end] == ['0'] && self.text.get(end) == Some(&'.') {
            end += 1 + self.run(end + 1, char::is_ascii_digit);
        }
        end += self.run(end, |c| *c == ' ');
        ADDUCTS.iter().any(|adduct| starts_with(&self.text[end..], adduct))
    }

    /// How many characters from `start` on pass the test.
    fn run(&self, start: usize, test: impl Fn(&char) -> bool) -> usize {
        self.text.get(start..).unwrap_or_default().iter().take_while(|c| test(c)).count()
    }
}
