//! Values, ranges and limits in a text, in the task's unit.

use super::cues::Cue::*;
use super::number;
use super::prose::{Kind, Span};
use super::stance::{Candidate, total};
use super::subject::{Context, Subject::*};
use super::unit::{Suffix, TaskUnit};
use crate::chem::units::Unit;
use crate::dataset::{AnswerKind::*, Choice, Rubric};
use crate::grade::answer::{Amount, Amount::*, tidy};

#[derive(Clone, Copy)]
struct Term {
    value: f64,
    suffix: Suffix,
    unit_at: usize,
    end: usize,
}

/// An amount in the text.
#[derive(Clone)]
pub struct Found {
    pub amount: Amount,
    pub tokens: Span,
    /// Its unit, if that cannot be converted. The amount is then as written.
    pub other_unit: Option<String>,
    pub suffix: Suffix,
    /// In a cell's row of three, such as `3.78 × 3.78 × 9.51 Å`, whether it is the one asked for.
    is_own_axis: Option<bool>,
}

pub struct Scanner<'a> {
    text: &'a Context<'a>,
    rubric: &'a Rubric,
    pub unit: TaskUnit,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a Context, rubric: &'a Rubric) -> Self {
        Self { text, rubric, unit: TaskUnit::of(rubric.task.unit.as_deref()) }
    }

    /// Every amount that is not one of several alternatives, whatever it is about.
    pub fn amounts(&self) -> Vec<Found> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < self.text.len() {
            let amount = self.amount(at);
            at = amount.as_ref().map_or(at + 1, |amount| amount.tokens.end);
            found.extend(amount);
        }

        let in_row = |a: &Found, b: &Found| {
            a.tokens.end + 1 == b.tokens.start && self.text.is(a.tokens.end, ", × x")
        };
        let is_cell = |row: &&mut [Found]| row.len() == 3 && row[2].other_unit.is_none();
        for row in found.chunk_by_mut(in_row).filter(is_cell) {
            for (place, found) in row.iter_mut().enumerate() {
                found.is_own_axis = self.text.names.axis.map(|axis| axis % 3 == place);
            }
        }

        let mut found = found.into_iter().map(|found| (found.clone(), found.tokens)).collect();
        let differ = |a: &Found, b: &Found| {
            a.other_unit == b.other_unit && a.amount.differs(b.amount, self.rubric)
        };
        self.text.drop_alternatives(&mut found, differ);
        found.into_iter().map(|(amount, _)| amount).collect()
    }

    fn term(&self, at: usize) -> Option<Term> {
        let text = self.text;
        if let Some(term) = self.fraction(at) {
            return Some(term);
        }
        let counts = || self.is_count() && self.counts_property(at + 1);
        let value = match (text.kind(at), text.word(at)) {
            (Kind::Number(value), _) if !text.is_bullet(at) => value,
            (_, "no") if counts() || self.is_absent(at + 1) => 0.0,
            (_, "any") if counts() && text.is_denied(at) => 0.0,
            (_, "none" | "one") if text.is(at + 1, "of") => return None,
            (_, "none") if self.is_count() => 0.0,
            (_, "single") if counts() => 1.0,
            (Kind::Word, word) if self.is_count() || word == "zero" => number::spelled(word)?,
            _ => return None,
        };
        // "Twenty-one" is one number.
        let second = at + 1 + usize::from(text.is(at + 1, "-"));
        let ones = text.word(at).ends_with("ty").then(|| number::spelled(text.word(second)));
        let (value, last) = ones.flatten().map_or((value, at), |ones| (value + ones, second));

        let value = if text.follows(at, "minus negative") { -value.abs() } else { value };
        let term = self.with_unit(value, last + 1);
        self.with_trailer(at, term).or(Some(term))
    }

    fn with_unit(&self, value: f64, unit_at: usize) -> Term {
        let (suffix, end) = self.unit.suffix(self.text, unit_at);
        Term { value, suffix, unit_at, end }
    }

    /// An answer's power of ten or unit may stand below its box, or after "in units of".
    fn with_trailer(&self, at: usize, term: Term) -> Option<Term> {
        let text = self.text;
        if term.suffix != Suffix::None || !text.is_labelled(at) {
            return None;
        }
        let next = (term.end..term.end + 8).find(|&at| !text.is(at, "\n ( × in units of"))?;
        match text.kind(next) {
            Kind::Number(power) if text.word(next).starts_with("10^") => {
                let scaled = self.with_unit(tidy(term.value * power), next + 1);
                (scaled.value.is_normal() && !text.has(scaled.end, Copula)).then_some(scaled)
            }
            _ => Some(self.with_unit(term.value, next))
                .filter(|term| term.suffix != Suffix::None && text.is(term.end, "\n )")),
        }
    }

    /// An angle such as `2π/3`, or a fraction that is put forward as the answer and so is no sum.
    fn fraction(&self, at: usize) -> Option<Term> {
        let text = self.text;
        let is_angle = text.word(at + usize::from(text.is_number(at))) == "π";
        let (times, bar) = match text.kind(at) {
            Kind::Number(times) => (times, at + 1 + usize::from(is_angle)),
            _ => (is_angle.then_some(1.0)?, at + 1),
        };
        let ("/", Kind::Number(parts @ 1e-300..)) = (text.word(bar), text.kind(bar + 1)) else {
            return None;
        };

        let term = self.with_unit(times / parts, bar + 2);
        if is_angle {
            let suffix = Suffix::Unit(Unit::parse("rad")?);
            return Some(Term { value: term.value * std::f64::consts::PI, suffix, ..term });
        }
        let is_offered = text.announced(at).is_some() || (at, term.end) == (0, text.len());
        let is_whole = matches!(self.rubric.task.answer, Values { .. });
        (is_offered && !is_whole).then_some(term)
    }

    fn is_count(&self) -> bool {
        self.unit.written.is_empty()
            && matches!(self.rubric.task.answer, Values { .. } | Number { .. })
    }

    /// The second number of `1 to 2`, `1-2`, `between 1 and 2` or `[1, 2)`.
    fn range_end(&self, at: usize, first: Term) -> Option<Term> {
        let text = self.text;
        let link = first.end;
        let second = match text.word(link) {
            "-" | "to" | "~" | "bis" | "à" | "…" => {
                self.term(link + 1 + usize::from(text.is(link + 1, "<")))?
            }
            "and" if (1..=2).any(|steps| text.back(at, steps) == "between") => {
                self.term(link + 1)?
            }
            "," if text.follows(at, "[") => {
                self.term(link + 1).filter(|second| text.is(second.end, ") ]"))?
            }
            word if word.starts_with('-') => {
                self.term(link).map(|second| Term { value: -second.value, ..second })?
            }
            _ => return None,
        };
        let is_difference =
            !text.is(link, "to") && second.value < first.value && second.value >= 0.0;
        let converts = self.unit.convert(second.value, second.suffix).is_some();
        (!is_difference && (converts || first.suffix == Suffix::None)).then_some(second)
    }

    /// Passes `± 0.5`, after which the unit may stand.
    fn past_tolerance(&self, term: Term) -> Term {
        match (self.text.is(term.end, "±")).then(|| self.term(term.end + 1)).flatten() {
            Some(margin) if term.suffix == Suffix::None => Term { value: term.value, ..margin },
            Some(margin) => Term { end: margin.end, ..term },
            None => term,
        }
    }

    fn amount(&self, at: usize) -> Option<Found> {
        let text = self.text;
        let first = self.term(at)?;
        let second = self.range_end(at, first);
        let last = self.past_tolerance(second.unwrap_or(first));
        let Term { suffix, unit_at, end, .. } =
            if first.suffix == Suffix::None { last } else { first };
        let converted = self.unit.convert(first.value, suffix);
        let value = self.settle_comma(at, converted.unwrap_or(first.value));

        let lead = at.wrapping_sub(1 + usize::from(text.follows(at, "than")));
        let is_quoted = text.back(at, 2) == "\n" && text.is(lead, ">") && !text.glued(at);
        let rises = "> ≥ above over exceeds exceeding more greater higher larger least";
        let is_reversed = text.follows(lead, "no");
        let (amount, tokens) = if second.is_some() {
            let other = self.unit.convert(last.value, last.suffix).unwrap_or(last.value);
            (Between(value.min(other), value.max(other)), at..last.end)
        } else if text.is(lead, "< ≤ below under less lower smaller") {
            (if is_reversed { Above(value) } else { Below(value) }, lead..last.end)
        } else if text.is(lead, rises) && !is_quoted {
            (if is_reversed { Below(value) } else { Above(value) }, lead..last.end)
        } else if text.is(last.end, "or") && text.is(last.end + 1, "more above higher greater") {
            (Above(value), at..last.end + 2)
        } else {
            (Exact(value), at..last.end)
        };

        let is_other = converted.is_none() && unit_at < end;
        let other_unit = is_other.then(|| text.written(unit_at..end).to_owned());
        Some(Found { amount, tokens, other_unit, suffix, is_own_axis: None })
    }

    /// `1,261` has a decimal comma where only that reading lies among the options.
    fn settle_comma(&self, at: usize, value: f64) -> f64 {
        let is_ambiguous = self.text.word(at).contains(',') && !self.text.word(at).contains('.');
        let is_offered = |value| self.rubric.options.and_then(|all| all.holding(value)).is_some();
        let smaller = tidy(value / 1000.0);
        if is_ambiguous && !is_offered(value) && is_offered(smaller) { smaller } else { value }
    }

    fn noun_phrase(&self, at: usize) -> impl Iterator<Item = usize> {
        (at..at + 5).take_while(|&at| self.text.is(at, "-") || self.text.is_noun(at))
    }

    /// Whether the words from a token on name the property, as in `4 hydrogen bond donors`.
    fn counts_property(&self, at: usize) -> bool {
        self.text.first_named(self.noun_phrase(at)) == Some(Asked)
    }

    /// Whether a count is that of one part of the molecule: `the ester has 2 acceptors`.
    fn is_said_of_part(&self, at: usize) -> bool {
        let parts = "group groups ester amide ether amine hydroxyl carbonyl chain ring substituent";
        self.text.follows(at, "has have gives give adds add provides provide contains contain")
            && self.text.is(at.wrapping_sub(2), parts)
    }

    /// Whether the words after a `no` are a property that can be zero: `no band gap`.
    fn is_absent(&self, at: usize) -> bool {
        let is_asked = |last| self.text.names_property(last);
        self.rubric.task.answer.range().0 == Some(0.0)
            && self.noun_phrase(at).last().is_some_and(is_asked)
    }

    /// Whether the number is part of a name, a sum or a reference rather than a value.
    fn is_incidental(&self, tokens: &Span, has_unit: bool) -> bool {
        let text = self.text;
        let Span { start: at, end } = *tokens;
        let ends_name = text.glued(at) && text.follows(at, "-") && text.glued(at - 1);
        // "A 364-residue protein" counts, unlike "a six-carbon ring" or "a 1,2,4-triazole ring".
        let hyphen = if text.is(end, ",") && text.glued(end + 1) { end + 2 } else { end };
        let counts = text.is_number(at) && text.names_property(hyphen + 1);
        let is_locant = text.is(hyphen, "-") && !has_unit && !counts;
        let starts_name = text.glued(end) && (text.is_word(end) || is_locant);

        let is_operator = |near: usize| {
            let is_between = text.is_number(near.wrapping_sub(1)) && text.is_number(near + 1);
            let is_ratio = text.is(near, ":") && text.glued(near + 1);
            text.is(near, "+ × x / ÷ ^ · √ ln million")
                || (is_between && (text.is(near, "-") || is_ratio))
        };
        // A remark in brackets may stand between: `3 (from N) + 1`.
        let beyond = text.after(tokens).find(|&next| !text[next].bracketed && !text.is(next, ")"));
        let operates = |next| is_operator(next) && !(has_unit && text.is_word(next + 1));
        let is_operand = (at > 0 && is_operator(at - 1))
            || operates(end)
            || beyond.is_some_and(operates)
            || (!has_unit && text.is(end, "="));

        let is_index = text.follows_cue(at, Index) && !text.is_labelled(at - 1);
        // "Any of the 230 space groups" counts what there is to choose from.
        let is_all = self.rubric.task.answer.range().1.map(Kind::Number) == Some(text.kind(at));
        let is_reference = !has_unit && (is_index || is_all && text.is_noun(end));
        ends_name || starts_name || is_operand || is_reference
    }

    /// Whether the amount is true of several options: a wide range, or a limit in their midst.
    fn is_too_wide(&self, amount: Amount) -> bool {
        let Some(options) = self.rubric.options else { return false };
        let place = options.holding(amount.point()).map(|letter| letter.index());
        match amount {
            Exact(_) => false,
            Below(_) => place.is_some_and(|place| place > 0),
            Above(_) => place.is_some_and(|place| place < 4),
            Between(low, high) => {
                let covers = |end: Option<f64>| end.is_some_and(|end| (low..=high).contains(&end));
                let is_covered = |choice: &&Choice| match **choice {
                    Choice::Value(value) => covers(Some(value)),
                    Choice::Interval(from, to) => covers(from) && covers(to),
                };
                options.0.iter().filter(is_covered).count() > 1
            }
        }
    }

    /// The amount as a candidate, unless it is plainly no answer.
    pub fn weigh(&self, found: &Found) -> Option<Candidate<Found>> {
        let Found { amount, suffix, ref tokens, is_own_axis, .. } = *found;
        let has_unit = suffix != Suffix::None;
        let text = self.text;
        let at = tokens.start;
        let is_counted = !has_unit && self.counts_property(tokens.end);
        let subject = match is_own_axis {
            Some(true) => Asked,
            Some(false) => Other,
            None if is_counted => Asked,
            None => text.subject(at),
        };
        let is_asked = subject == Asked;

        let counts_another =
            !has_unit && !is_counted && text.is_noun(tokens.end) && !text.follows(at, "number");
        let is_near = text.follows(at, "just slightly little bit");
        if ((counts_another || subject == Other) && !text.is_labelled(at))
            || (text.cut_off && tokens.end == text.len() && !has_unit)
            || (text.is_denied(at) && !text.is(at, "any"))
            || (self.is_incidental(tokens, has_unit) && is_own_axis.is_none())
            || (self.is_too_wide(amount) && !is_near)
        {
            return None;
        }

        let is_offered = self.rubric.options.map(|all| all.holding(amount.point()).is_some());
        let is_limit = matches!(amount, Below(_) | Above(_));
        let wants_value = is_offered.is_some() || self.rubric.task.is_value_form();
        // "3 donors: two from the amine" goes on to the parts.
        let is_part = !has_unit && text.follows(at, ":") && text.is(tokens.end, "from in on");
        // "It is an oil at 25 °C" says under what conditions something holds.
        let is_condition = !is_asked
            && (text[at].in_clause.has(Copula) || text[at].bracketed)
            && text
                .before(at)
                .take(5)
                .any(|near| text.is(near, "at") && !text.follows_cue(near, Copula));
        let evidence = [
            (is_condition, -4),
            (is_counted && self.is_said_of_part(at), -4),
            (has_unit, 1),
            (is_part, -1),
            (matches!(self.unit.meaning, Suffix::Unit(_)) && !has_unit && amount != Exact(0.0), -2),
            (is_offered == Some(true), 1),
            (is_offered == Some(false), -1),
            (text.follows_cue(at, Copula | Roughly), 1),
            (is_limit && wants_value && (is_near || is_offered != Some(true)), -4),
        ];
        let weighed = text.candidate(found.clone(), tokens.clone(), is_asked, total(&evidence))?;

        // A value in another unit counts only as the last resort of an answer line, or as all there is.
        let is_all = text.sentences.len() == 1 && (is_asked || text.stands_alone(tokens));
        match found.other_unit {
            None => Some(weighed),
            Some(_) if weighed.labelled => Some(Candidate { weight: -20, ..weighed }),
            Some(_) => is_all.then_some(Candidate { weight: 0, ..weighed }),
        }
    }
}
