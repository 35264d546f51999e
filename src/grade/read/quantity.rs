//! Values, ranges and limits in a text, in the task's unit.

use std::ops::Range;

use super::cues::Cue::*;
use super::number;
use super::prose::{Kind, Prose};
use super::stance::{Candidate, Context, total};
use super::subject::Subject::*;
use super::unit::{Suffix, TaskUnit};
use crate::chem::units::Unit;
use crate::dataset::{AnswerKind, Choice, Rubric};
use crate::grade::answer::{Amount, Amount::*, tidy};

/// A number with its unit.
#[derive(Clone, Copy)]
struct Term {
    value: f64,
    suffix: Suffix,
    unit_at: usize,
    end: usize,
}

/// An amount as it stands in the text.
#[derive(Clone)]
pub struct Found {
    pub amount: Amount,
    pub tokens: Range<usize>,
    has_unit: bool,
    /// Its unit, if that cannot be converted. The amount is then as written.
    pub other_unit: Option<String>,
    /// How much of the task's unit one of its own is.
    pub scale: f64,
    /// In a cell's row of three, such as `3.78 × 3.78 × 9.51 Å`, whether it is the one asked for.
    is_own_axis: Option<bool>,
}

pub struct Scanner<'a> {
    context: &'a Context<'a>,
    prose: &'a Prose,
    rubric: &'a Rubric,
    unit: TaskUnit,
}

impl<'a> Scanner<'a> {
    pub fn new(context: &'a Context, rubric: &'a Rubric) -> Self {
        let unit = TaskUnit::of(rubric.task.unit.as_deref());
        Self { context, prose: context.prose, rubric, unit }
    }

    /// Every amount that is not one of several alternatives, whatever it is about.
    pub fn amounts(&self) -> Vec<Found> {
        let mut found = Vec::new();
        let mut at = 0;
        while at < self.prose.len() {
            let amount = self.amount(at);
            at = amount.as_ref().map_or(at + 1, |amount| amount.tokens.end);
            found.extend(amount);
        }

        let in_row = |a: &Found, b: &Found| {
            a.tokens.end + 1 == b.tokens.start && self.prose.is(a.tokens.end, ", × x")
        };
        let is_cell = |row: &&mut [Found]| row.len() == 3 && row[2].other_unit.is_none();
        for row in found.chunk_by_mut(in_row).filter(is_cell) {
            for (place, found) in row.iter_mut().enumerate() {
                found.is_own_axis = self.context.names.axis.map(|axis| axis % 3 == place);
            }
        }

        let mut found = found.into_iter().map(|found| (found.clone(), found.tokens)).collect();
        let differ = |a: &Found, b: &Found| {
            a.other_unit == b.other_unit && a.amount.differs(b.amount, self.rubric)
        };
        self.context.drop_alternatives(&mut found, differ);
        found.into_iter().map(|(amount, _)| amount).collect()
    }

    fn term(&self, at: usize) -> Option<Term> {
        let prose = self.prose;
        if let Some(term) = self.fraction(at) {
            return Some(term);
        }
        let counts = || self.is_count() && self.counts_property(at + 1);
        let joins = |at| prose.word(at) == "-" && prose.glued(at) && prose.glued(at + 1);
        let value = match (prose.kind(at), prose.word(at)) {
            (Kind::Number(value), _) if !prose.is_bullet(at) => value,
            (_, "no") if counts() || self.is_absent(at + 1) => 0.0,
            (_, "any") if counts() && self.context.is_denied(at) => 0.0,
            (_, "none") if self.is_count() && !prose.is(at + 1, "of") => 0.0,
            (_, "single") if counts() => 1.0,
            // Neither "six-membered" nor "twenty-one" holds a count of its own.
            (Kind::Word, _) if joins(at + 1) || joins(at.wrapping_sub(1)) => return None,
            (Kind::Word, word) if self.is_count() || word == "zero" => number::spelled(word)?,
            _ => return None,
        };
        let value = if prose.follows(at, "minus negative") { -value.abs() } else { value };
        let (suffix, end) = self.unit.suffix(prose, at + 1);
        Some(Term { value, suffix, unit_at: at + 1, end })
    }

    /// An angle such as `2π/3`, or a fraction that is put forward as the answer and so is no sum.
    fn fraction(&self, at: usize) -> Option<Term> {
        let prose = self.prose;
        let is_angle = prose.word(at + usize::from(prose.is_number(at))) == "π";
        let (times, bar) = match prose.kind(at) {
            Kind::Number(times) => (times, at + 1 + usize::from(is_angle)),
            _ => (is_angle.then_some(1.0)?, at + 1),
        };
        let ("/", Kind::Number(parts @ 1e-300..)) = (prose.word(bar), prose.kind(bar + 1)) else {
            return None;
        };

        let (suffix, end) = self.unit.suffix(prose, bar + 2);
        let term = Term { value: times / parts, suffix, unit_at: bar + 2, end };
        if is_angle {
            let suffix = Suffix::Unit(Unit::parse("rad")?);
            return Some(Term { value: term.value * std::f64::consts::PI, suffix, ..term });
        }
        let is_offered = self.context.announced(at).is_some() || (at, end) == (0, prose.len());
        let is_whole = matches!(self.rubric.task.answer, AnswerKind::Values { .. });
        (is_offered && !is_whole).then_some(term)
    }

    fn is_count(&self) -> bool {
        use AnswerKind::{Number, Values};
        self.unit.written.is_empty()
            && matches!(self.rubric.task.answer, Values { .. } | Number { .. })
    }

    /// The second number of `1 to 2`, `1-2`, `between 1 and 2` or `[1, 2)`.
    fn range_end(&self, at: usize, first: Term) -> Option<Term> {
        let prose = self.prose;
        let link = first.end;
        let second = match prose.word(link) {
            "-" | "to" | "~" | "bis" | "à" | "…" => {
                self.term(link + 1 + usize::from(prose.is(link + 1, "<")))?
            }
            "and" if (1..=2).any(|steps| prose.back(at, steps) == "between") => {
                self.term(link + 1)?
            }
            "," if prose.follows(at, "[") => {
                self.term(link + 1).filter(|second| prose.is(second.end, ") ]"))?
            }
            word if word.starts_with('-') => {
                self.term(link).map(|second| Term { value: -second.value, ..second })?
            }
            _ => return None,
        };
        let is_difference =
            !prose.is(link, "to") && second.value < first.value && second.value >= 0.0;
        let converts = self.unit.convert(second.value, second.suffix).is_some();
        (!is_difference && (converts || first.suffix == Suffix::None)).then_some(second)
    }

    /// Passes `± 0.5`, after which the unit may stand.
    fn past_tolerance(&self, term: Term) -> Term {
        match (self.prose.is(term.end, "±")).then(|| self.term(term.end + 1)).flatten() {
            Some(margin) if term.suffix == Suffix::None => Term { value: term.value, ..margin },
            Some(margin) => Term { end: margin.end, ..term },
            None => term,
        }
    }

    fn amount(&self, at: usize) -> Option<Found> {
        let prose = self.prose;
        let first = self.term(at)?;
        let second = self.range_end(at, first);
        let last = self.past_tolerance(second.unwrap_or(first));
        let Term { suffix, unit_at, end, .. } =
            if first.suffix == Suffix::None { last } else { first };
        let converted = self.unit.convert(first.value, suffix);
        let value = self.settle_comma(at, converted.unwrap_or(first.value));

        let lead = at.wrapping_sub(1 + usize::from(prose.follows(at, "than")));
        let is_quoted = prose.back(at, 2) == "\n" && prose.is(lead, ">") && !prose.glued(at);
        let rises = "> ≥ above over exceeds exceeding more greater higher larger least";
        let (amount, tokens) = if second.is_some() {
            let other = self.unit.convert(last.value, last.suffix).unwrap_or(last.value);
            (Between(value.min(other), value.max(other)), at..last.end)
        } else if prose.is(lead, "< ≤ below under less lower smaller") {
            (Below(value), lead..last.end)
        } else if prose.is(lead, rises) && !is_quoted {
            (Above(value), lead..last.end)
        } else if prose.is(last.end, "or") && prose.is(last.end + 1, "more above higher greater") {
            (Above(value), at..last.end + 2)
        } else {
            (Exact(value), at..last.end)
        };

        let is_other = converted.is_none() && unit_at < end;
        let next = self.unit.convert(first.value + 1.0, suffix);
        Some(Found {
            amount,
            tokens,
            has_unit: suffix != Suffix::None,
            other_unit: is_other.then(|| prose.written(unit_at..end).to_owned()),
            scale: next.zip(converted).map_or(1.0, |(next, own)| next - own),
            is_own_axis: None,
        })
    }

    /// `1,261` has a decimal comma where only that reading lies among the options.
    fn settle_comma(&self, at: usize, value: f64) -> f64 {
        let is_ambiguous = self.prose.word(at).contains(',') && !self.prose.word(at).contains('.');
        let is_offered = |value| self.rubric.options.and_then(|all| all.holding(value)).is_some();
        let smaller = tidy(value / 1000.0);
        if is_ambiguous && !is_offered(value) && is_offered(smaller) { smaller } else { value }
    }

    fn noun_phrase(&self, at: usize) -> impl Iterator<Item = usize> {
        (at..at + 5).take_while(|&at| self.prose.is(at, "-") || self.prose.is_noun(at))
    }

    /// Whether the words from a token on name the property, as in `4 hydrogen bond donors`.
    fn counts_property(&self, at: usize) -> bool {
        self.context.names.first_named(self.prose, self.noun_phrase(at)) == Some(Asked)
    }

    /// Whether the words after a `no` are a property that can be zero: `no band gap`.
    fn is_absent(&self, at: usize) -> bool {
        let is_asked = |last| self.context.names_property(last);
        self.rubric.task.answer.range().0 == Some(0.0)
            && self.noun_phrase(at).last().is_some_and(is_asked)
    }

    /// Whether the number is part of a name, a sum or a reference rather than a value.
    fn is_incidental(&self, &Found { ref tokens, has_unit, .. }: &Found) -> bool {
        let prose = self.prose;
        let Range { start: at, end } = *tokens;
        let ends_name = prose.glued(at) && prose.follows(at, "-") && prose.glued(at - 1);
        let is_locant = prose.is(end, "-") && !has_unit && !self.counts_property(end);
        let starts_name = prose.glued(end) && (prose.is_word(end) || is_locant);

        let is_operator = |near: usize| {
            let is_between = prose.is_number(near.wrapping_sub(1)) && prose.is_number(near + 1);
            prose.is(near, "+ × x / ÷ ^ · √") || (prose.is(near, "-") && is_between)
        };
        // A remark in brackets may stand between: `3 (from N) + 1`.
        let beyond =
            prose.after(tokens).find(|&next| !prose.tokens[next].bracketed && !prose.is(next, ")"));
        let operates = |next| is_operator(next) && !(has_unit && prose.is_word(next + 1));
        let is_operand = (at > 0 && is_operator(at - 1))
            || operates(end)
            || beyond.is_some_and(operates)
            || (!has_unit && prose.is(end, "="));

        let is_index = prose.follows_cue(at, Index) && !self.context.is_labelled(at - 1);
        // "Any of the 230 space groups" counts what there is to choose from.
        let is_all = self.rubric.task.answer.range().1.map(Kind::Number) == Some(prose.kind(at));
        let is_room = prose.follows(at, "(") && prose.back(at, 3) == "room";
        let is_reference = is_room || !has_unit && (is_index || is_all && prose.is_noun(end));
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
        let Found { amount, has_unit, ref tokens, is_own_axis, .. } = *found;
        let Self { context, prose, .. } = *self;
        let at = tokens.start;
        let is_counted = !has_unit && self.counts_property(tokens.end);
        let subject = match is_own_axis {
            Some(true) => Asked,
            Some(false) => Other,
            None if is_counted => Asked,
            None => context.subject(at),
        };
        let is_asked = subject == Asked;

        let counts_another =
            !has_unit && !is_counted && prose.is_noun(tokens.end) && !prose.follows(at, "number");
        let is_near = prose.follows(at, "just slightly little bit");
        if ((counts_another || subject == Other) && !context.is_labelled(at))
            || (context.cut_off && tokens.end == prose.len() && !has_unit)
            || (context.is_denied(at) && !prose.is(at, "any"))
            || (self.is_incidental(found) && is_own_axis.is_none())
            || (self.is_too_wide(amount) && !is_near)
        {
            return None;
        }

        let is_offered = self.rubric.options.map(|all| all.holding(amount.point()).is_some());
        let is_limit = matches!(amount, Below(_) | Above(_));
        let wants_value = is_offered.is_some() || self.rubric.task.is_value_form();
        // "3 donors: two from the amine" goes on to the parts.
        let is_part = !has_unit && prose.follows(at, ":") && prose.is(tokens.end, "from in on");
        let evidence = [
            (has_unit, 1),
            (is_part, -1),
            (matches!(self.unit.meaning, Suffix::Unit(_)) && !has_unit, -2),
            (is_offered == Some(true), 1),
            (is_offered == Some(false), -1),
            (prose.follows_cue(at, Copula | Roughly), 1),
            (is_limit && wants_value && (is_near || is_offered != Some(true)), -4),
        ];
        let weighed =
            context.candidate(found.clone(), tokens.clone(), is_asked, total(&evidence))?;

        // A value in another unit counts only as the last resort of an answer line, or as all there is.
        let is_all = prose.sentences.len() == 1 && (is_asked || context.stands_alone(tokens));
        match found.other_unit {
            None => Some(weighed),
            Some(_) if weighed.labelled => Some(Candidate { weight: -20, ..weighed }),
            Some(_) => is_all.then_some(Candidate { weight: 0, ..weighed }),
        }
    }
}
