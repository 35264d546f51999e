//! Reads a unit as a product of symbols with exponents.

use super::symbols::{self, AMOUNT, LENGTH, NUMBER, Spelling, TIME, lower};
use super::{Basis, Unit};
use crate::chem::tidy;

/// No unit is longer than this many characters, so reading takes constant time.
const MAX_LENGTH: usize = 64;
/// Alone, these are more often a word, an option or an element than a unit.
const NOT_IN_PROSE: [&str; 8] = ["d", "D", "S", "N", "W", "Ha", "AA", "second"];
/// These count as units only where no sentence or option goes on from them.
const DOUBTFUL: [&str; 5] = ["A", "C", "F", "u", "molar"];

/// Where the text comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    /// It is known to be a unit, as in a header, so its letter case may be wrong.
    Alone,
    Prose,
}

/// The longest unit at the start of the text, and its length in bytes.
pub fn read(text: &str, context: Context) -> Option<(Unit, usize)> {
    let mut chars = Vec::with_capacity(MAX_LENGTH);
    // For each of `chars`, the byte of the text after it.
    let mut ends = Vec::with_capacity(MAX_LENGTH);
    for (at, c) in text.char_indices().take(MAX_LENGTH) {
        if c == '\u{30a}' && chars.pop_if(|last| *last == 'A').is_some() {
            ends.pop();
            chars.push('Å');
        } else {
            plain(c, &mut chars);
        }
        ends.resize(chars.len(), at + c.len_utf8());
    }

    let reader = Reader { text: &chars, context };
    let start = reader.spaces(0);
    let (mut unit, mut end) = reader.first(start)?;
    let first_end = end;
    while let Some((product, next)) = reader.next(unit, end) {
        unit = product;
        end = next;
    }

    if context == Context::Prose && end == first_end && reader.is_no_unit(start, end) {
        return None;
    }
    Some((unit, ends[end - 1]))
}

/// Appends the one spelling that the reader knows for a character, or nothing for LaTeX's marks.
fn plain(c: char, out: &mut Vec<char>) {
    match c {
        '℃' => out.extend(['°', 'C']),
        '℉' => out.extend(['°', 'F']),
        'º' | '˚' | '∘' => out.push('°'),
        'μ' => out.push('µ'),
        'ℓ' => out.push('L'),
        '\u{212a}' => out.push('K'),
        '\u{212b}' => out.push('Å'),
        '−' | '–' | '‑' => out.push('-'),

        '⁻' => out.extend(['^', '-']),
        '¹' | '²' | '³' => {
            if !out.ends_with(&['^', '-']) {
                out.push('^');
            }
            out.push(match c {
                '¹' => '1',
                '²' => '2',
                _ => '3',
            });
        }

        '⋅' | '∙' | '•' | '*' => out.push('·'),
        '∕' | '⁄' => out.push('/'),
        '_' | '\t' | '\u{a0}' | '\u{2009}' | '\u{202f}' => out.push(' '),
        '{' | '\\' => {}
        c => out.push(c),
    }
}

/// A symbol raised to a power.
#[derive(Clone, Copy)]
struct Factor {
    unit: Unit,
    power: i8,
    end: usize,
}

/// How a factor is joined to what precedes it.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    First,
    Per,
    Times,
    /// A space, or nothing. Only a negative power shows that the unit goes on.
    Beside,
}

struct Reader<'a> {
    text: &'a [char],
    context: Context,
}

impl Reader<'_> {
    fn rest(&self, at: usize) -> &[char] {
        self.text.get(at..).unwrap_or_default()
    }

    fn spaces(&self, at: usize) -> usize {
        at + self.rest(at).iter().take_while(|c| **c == ' ').count()
    }

    /// The place after this word and the spaces that follow it.
    fn word(&self, at: usize, word: &str) -> Option<usize> {
        let found = self.rest(at).iter().take(word.len()).map(|c| lower(*c)).eq(word.chars());
        found.then(|| self.spaces(at + word.len()))
    }

    fn is_no_unit(&self, start: usize, end: usize) -> bool {
        let text: String = self.text[start..end].iter().collect();
        let goes_on = matches!(self.rest(end), [')' | ':' | '-' | '=', ..])
            || self.rest(self.spaces(end)).first().is_some_and(|c| c.is_alphanumeric());
        NOT_IN_PROSE.contains(&text.as_str()) || (goes_on && DOUBTFUL.contains(&text.as_str()))
    }

    fn first(&self, at: usize) -> Option<(Unit, usize)> {
        let one = Unit { dimension: NUMBER, scale: 1.0, offset: 0.0, basis: Basis::Unsaid };
        if self.context == Context::Alone && self.rest(at).starts_with(&['1', '/']) {
            return self.next(one, at + 1);
        }
        let at = at + usize::from(self.rest(at).starts_with(&['^', '°']));
        let factor = self.factor(at, Joint::First).filter(|f| f.unit.basis == Basis::Unsaid)?;
        Some((if factor.power == 1 { factor.unit } else { times(one, factor)? }, factor.end))
    }

    fn next(&self, unit: Unit, end: usize) -> Option<(Unit, usize)> {
        let at = self.spaces(end + usize::from(self.rest(end).starts_with(&['}'])));
        if let Some(at) = self.word(at, "/").or_else(|| self.word(at, "per ")) {
            return self.divide(unit, at);
        }
        let factor = match self.rest(at) {
            ['·', ..] => self.factor(self.spaces(at + 1), Joint::Times)?,
            ['.', ..] => self.factor(at + 1, Joint::Beside)?,
            _ => self.factor(at, Joint::Beside)?,
        };
        Some((times(unit, factor)?, factor.end))
    }

    /// Divides by `cm3`, `100 mL`, `mol·K` or `(mol K)`.
    fn divide(&self, mut unit: Unit, mut at: usize) -> Option<(Unit, usize)> {
        let bracketed = self.rest(at).starts_with(&['(']);
        at += usize::from(bracketed);
        for (digits, size) in [("1000", 1e3), ("100", 1e2), ("10", 1e1)] {
            if let Some(after) = self.word(at, digits) {
                unit.scale /= size;
                at = after;
                break;
            }
        }

        let mut factor = self.factor(at, Joint::Per)?;
        loop {
            // `g/cm-3` is a common slip for `g/cm3`.
            unit = times(unit, Factor { power: -factor.power.abs(), ..factor })?;
            let more = match self.rest(factor.end) {
                [')', ..] if bracketed => return Some((unit, factor.end + 1)),
                ['·', ..] => self.factor(factor.end + 1, Joint::Per),
                [' ', ..] if bracketed => self.factor(factor.end + 1, Joint::Per),
                _ => None,
            };
            match more {
                Some(more) => factor = more,
                None => return (!bracketed).then_some((unit, factor.end)),
            }
        }
    }

    fn factor(&self, at: usize, joint: Joint) -> Option<Factor> {
        let worded = [("cubic ", 3), ("square ", 2)]
            .into_iter()
            .find_map(|(word, power)| Some((self.word(at, word)?, power)));
        let (at, power) = worded.unwrap_or((at, 1));

        let spellings = symbols::starting_with(*self.text.get(at)?);
        let longest = |ignore_case: bool| {
            let mut found: Vec<_> = spellings
                .iter()
                .filter_map(|spelling| {
                    let end = self.spelt(at, spelling, ignore_case)?;
                    self.raised(Factor { unit: spelling.unit, power, end }, joint)
                })
                .collect();
            found.sort_by_key(|factor| factor.end);
            let best = found.pop()?;
            // Without letter case, `MM` could be millimetres or millimolar.
            let rival = found.iter().any(|other| other.end == best.end && other.unit != best.unit);
            (!(ignore_case && rival)).then_some(best)
        };

        let may_ignore_case =
            joint == Joint::Per || (self.context == Context::Alone && self.rest(at).len() > 1);
        let factor = longest(false).or_else(|| may_ignore_case.then(|| longest(true))?)?;
        (joint != Joint::Beside || factor.power < 0).then_some(factor)
    }

    /// Where the spelling ends, if it stands here.
    fn spelt(&self, mut at: usize, spelling: &Spelling, ignore_case: bool) -> Option<usize> {
        let any_case = spelling.is_name || (ignore_case && !spelling.text.starts_with(&['M', 'g']));
        for wanted in &spelling.text {
            match self.text.get(at) {
                Some(c) if c == wanted || (any_case && lower(*c) == lower(*wanted)) => at += 1,
                Some('·') if *wanted == ' ' => at += 1,
                _ if *wanted == ' ' => {}
                _ => return None,
            }
        }
        let plural = spelling.is_name && matches!(self.rest(at), ['s' | 'S', ..]);
        Some(at + usize::from(plural))
    }

    /// The factor with the exponent that follows it, provided that a word ends there.
    fn raised(&self, factor: Factor, joint: Joint) -> Option<Factor> {
        let is_length = factor.unit.dimension == LENGTH;
        // Without a caret, `1 eV-2 eV` is a range and `C2` a carbon.
        let bare = |power: i8| match joint {
            _ if power > 0 => is_length && power > 1,
            Joint::First => power == -1 && (is_length || factor.unit.dimension == TIME),
            Joint::Per => is_length && power == -3,
            Joint::Times | Joint::Beside => true,
        };

        let at = factor.end;
        let (power, end) = match self.rest(at) {
            ['^', '(', ..] => self
                .exponent(at + 2)
                .filter(|(_, end)| self.rest(*end).starts_with(&[')']))
                .map(|(power, end)| (power, end + 1))?,
            ['^', ..] => self.exponent(at + 1).map(|(power, end)| {
                (power, end + usize::from(self.rest(end).starts_with(&['}'])))
            })?,
            _ => (self.exponent(at).filter(|(power, _)| bare(*power)))
                .or_else(|| self.word(at, " cubed").map(|_| (3, at + " cubed".len())))
                .unwrap_or((factor.power, at)),
        };

        let within_word = match self.rest(end) {
            ['\'' | '’', next, ..] => next.is_alphabetic(),
            [next, ..] => next.is_alphanumeric() && end == at,
            [] => false,
        };
        // `gcm-3` and `gmol-1` run two symbols together.
        let runs_on = || joint == Joint::First && self.factor(end, Joint::Beside).is_some();
        (!within_word || runs_on()).then_some(Factor { power, end, ..factor })
    }

    fn exponent(&self, at: usize) -> Option<(i8, usize)> {
        let negative = self.rest(at).starts_with(&['-']);
        let at = at + usize::from(negative);
        match self.rest(at) {
            [_, '0'..='9', ..] | [_, '.' | ',', '0'..='9', ..] => None,
            [digit @ '1'..='3', ..] => {
                let size = (*digit as u8 - b'0') as i8;
                Some((if negative { -size } else { size }, at + 1))
            }
            _ => None,
        }
    }
}

/// The product, in which a temperature is a difference.
fn times(mut unit: Unit, Factor { unit: by, power, .. }: Factor) -> Option<Unit> {
    for (total, part) in unit.dimension.iter_mut().zip(by.dimension) {
        *total = total.checked_add(part * power)?;
    }
    unit.basis = match by.basis {
        Basis::Unsaid if by.dimension == AMOUNT && power < 0 && unit.basis == Basis::Unsaid => {
            Basis::Mole
        }
        Basis::Unsaid => unit.basis,
        basis if power < 0 => basis,
        _ => return None,
    };
    let scale = unit.scale * by.scale.powi(power.into());
    // Equal units must compare equal: 1 g/cm³ is 1 g/mL.
    let scale = if (tidy(scale) / scale - 1.0).abs() < 1e-14 { tidy(scale) } else { scale };
    Some(Unit { scale, offset: 0.0, ..unit })
}
