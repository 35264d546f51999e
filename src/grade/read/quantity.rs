//! Values, ranges and limits in a text, in the task's unit.

use std::ops::Range;

use super::cues::Cue::*;
use super::number;
use super::prose::{Kind, Prose};
use super::stance::{Candidate, Context, total};
use super::subject::{self, Subject};
use super::unit::{Suffix, TaskUnit};
use crate::chem::units::Unit;
use crate::dataset::{AnswerKind, Choice, Rubric};
use crate::grade::answer::{Amount, tidy};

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
        let (mut found, mut at) = (Vec::new(), 0);
        while at < self.prose.len() {
            let Some(first) = self.term(at) else {
                at += 1;
                continue;
            };
            let second = self.range_end(at, first);
            let last = self.past_tolerance(second.unwrap_or(first));
            let amount = self.amount(at, first, second.is_some(), last);
            found.push((amount, at..last.end));
            at = last.end;
        }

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
        let value = match (prose.kind(at), prose.word(at)) {
            (Kind::Number(value), _) if !prose.is_bullet(at) => value,
            (_, "no") if counts() || self.is_absent(at + 1) => 0.0,
            (_, "any") if counts() && self.context.is_denied(at) => 0.0,
            (_, "none") if self.is_count() && prose.word(at + 1) != "of" => 0.0,
            (_, "single") if counts() => 1.0,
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
        let (prose, link) = (self.prose, first.end);
        let second = match prose.word(link) {
            "-" | "to" | "~" | "bis" | "à" | "…" => {
                self.term(link + 1 + usize::from(prose.word(link + 1) == "<"))?
            }
            "and" if (1..=2).any(|steps| prose.back(at, steps) == "between") => {
                self.term(link + 1)?
            }
            "," if prose.back(at, 1) == "[" => {
                self.term(link + 1).filter(|second| prose.is(second.end, ") ]"))?
            }
            word if word.starts_with('-') => {
                self.term(link).map(|second| Term { value: -second.value, ..second })?
            }
            _ => return None,
        };
        let is_difference =
            prose.word(link) != "to" && second.value < first.value && second.value >= 0.0;
        let converts = self.unit.convert(second.value, second.suffix).is_some();
        (!is_difference && (converts || first.suffix == Suffix::None)).then_some(second)
    }

    /// Passes `± 0.5`, after which the unit may stand.
    fn past_tolerance(&self, term: Term) -> Term {
        match (self.prose.word(term.end) == "±").then(|| self.term(term.end + 1)).flatten() {
            Some(margin) if term.suffix == Suffix::None => Term { value: term.value, ..margin },
            Some(margin) => Term { end: margin.end, ..term },
            None => term,
        }
    }

    fn amount(&self, at: usize, first: Term, is_range: bool, last: Term) -> Found {
        let prose = self.prose;
        let suffix = if first.suffix == Suffix::None { last.suffix } else { first.suffix };
        let converted = self.unit.convert(first.value, suffix);
        let value = self.settle_comma(at, converted.unwrap_or(first.value));

        let (lead, than) = (at.wrapping_sub(1), usize::from(prose.back(at, 1) == "than"));
        let is_quoted = prose.back(at, 2) == "\n" && prose.word(lead) == ">" && !prose.glued(at);
        let leads = |words| prose.is(lead.wrapping_sub(than), words) && !is_quoted;
        let (amount, tokens) = if is_range {
            let other = self.unit.convert(last.value, last.suffix).unwrap_or(last.value);
            (Amount::Between(value.min(other), value.max(other)), at..last.end)
        } else if leads("< ≤ below under less lower smaller") {
            (Amount::Below(value), lead - than..last.end)
        } else if leads("> ≥ above over exceeds exceeding more greater higher larger least") {
            (Amount::Above(value), lead - than..last.end)
        } else if prose.word(last.end) == "or"
            && prose.is(last.end + 1, "more above higher greater")
        {
            (Amount::Above(value), at..last.end + 2)
        } else {
            (Amount::Exact(value), at..last.end)
        };

        let written = if first.suffix == Suffix::None { last } else { first };
        let is_other = converted.is_none() && written.unit_at < written.end;
        let next = self.unit.convert(first.value + 1.0, suffix);
        Found {
            amount,
            tokens,
            has_unit: suffix != Suffix::None,
            other_unit: is_other.then(|| prose.written(written.unit_at..written.end).to_owned()),
            scale: next.zip(converted).map_or(1.0, |(next, own)| next - own),
        }
    }

    /// `1,261` has a decimal comma where only that reading lies among the options.
    fn settle_comma(&self, at: usize, value: f64) -> f64 {
        let is_ambiguous = self.prose.word(at).contains(',') && !self.prose.word(at).contains('.');
        let is_offered =
            |value| self.rubric.options.is_some_and(|options| options.holding(value).is_some());
        let smaller = tidy(value / 1000.0);
        if is_ambiguous && !is_offered(value) && is_offered(smaller) { smaller } else { value }
    }

    /// The property that the words from a token on name, as in `4 hydrogen bond donors`.
    fn named_from(&self, at: usize) -> Option<Subject> {
        self.context.names.first_named(self.prose, self.noun_phrase(at))
    }

    fn noun_phrase(&self, at: usize) -> impl Iterator<Item = usize> {
        (at..at + 5).take_while(|&at| self.prose.word(at) == "-" || self.prose.is_noun(at))
    }

    fn counts_property(&self, at: usize) -> bool {
        self.named_from(at) == Some(Subject::Asked)
    }

    /// Whether the words after a `no` are a property that can be zero: `no band gap`.
    fn is_absent(&self, at: usize) -> bool {
        let is_asked = |last| self.context.names_property(last);
        self.rubric.task.answer.range().0 == Some(0.0)
            && self.noun_phrase(at).last().is_some_and(is_asked)
    }

    /// Whether the number is part of a name, a sum or a reference rather than a value.
    fn is_incidental(&self, tokens: &Range<usize>, has_unit: bool) -> bool {
        let (prose, at, end) = (self.prose, tokens.start, tokens.end);
        let (last, next) = (prose.back(at, 1), prose.word(end));
        let in_name = (prose.glued(at)
            && last == "-"
            && prose.glued(at - 1)
            && !prose.is_number(at.wrapping_sub(2)))
            || (prose.glued(at) && prose.is_word(at - 1))
            || (prose.glued(end) && (prose.is_word(end) || next == "+"))
            || (next == "-" && prose.glued(end) && !has_unit && !self.counts_property(end));
        let is_operator =
            |word: &str| matches!(word, "+" | "×" | "x" | "/" | "÷" | "^" | "·" | "√");
        let is_operand = is_operator(last)
            || (is_operator(next) && !(has_unit && prose.is_word(end + 1)))
            || (last == "-" && prose.is_number(at.wrapping_sub(2)))
            || (next == "-" && prose.is_number(end + 1) && !has_unit)
            || (last == "("
                && prose.glued(at)
                && prose.is_number(at.wrapping_sub(2))
                && prose.glued(at - 1))
            || (next == "=" && !has_unit)
            || (next == ")" && prose.is(end + 1, "^ × / +"));
        let is_index =
            !has_unit && prose.cues_before(at).has(Index) && !self.context.is_labelled(at - 1);
        // "Any of the 230 space groups" counts what there is to choose from.
        let is_all = self.rubric.task.answer.range().1.map(Kind::Number) == Some(prose.kind(at));
        let is_whole = !has_unit
            && (is_all || (last == "the" && matches!(prose.back(at, 2), "of" | "among")))
            && prose.is_noun(end);
        in_name || is_operand || is_index || is_whole
    }

    /// The place of a value in a row of three: `3.78 × 3.78 × 9.51 Å`, `α, β, γ = 90, 122, 90`.
    fn place_in_row(&self, at: usize) -> Option<usize> {
        let prose = self.prose;
        self.context.names.axis?;
        let are_lengths = |first: usize| {
            (0..3).all(|place| prose.is_number(first + 2 * place))
                && [1, 3].iter().all(|link| prose.is(first + link, "× x"))
                && self.unit.suffix(prose, first + 5).0 == Suffix::Own
        };
        let of_lengths = (0..3).find(|place| at.checked_sub(2 * place).is_some_and(are_lengths));

        of_lengths.or_else(|| {
            let symbol = prose.before(at).find(|&near| subject::axis_at(prose, near).is_some())?;
            let is_triple = subject::axis_at(prose, symbol) == Some(2)
                && prose.back(symbol, 1) == ","
                && subject::axis_at(prose, symbol.checked_sub(2)?) == Some(1);
            let is_number = |&at: &usize| prose.is_number(at);
            let place = (symbol..at).filter(is_number).count();
            let later = prose.after(&(at..at + 1)).filter(is_number).count();
            (is_triple && place + later >= 2).then_some(place)
        })
    }

    /// Whether the amount is too vague to be an answer: a range over several options, or a limit
    /// where a value or a closed option was asked for. `None` if it is true of several options.
    fn is_vague(&self, amount: Amount) -> Option<bool> {
        let is_limit = matches!(amount, Amount::Below(_) | Amount::Above(_));
        let Some(options) = self.rubric.options else {
            return Some(is_limit && self.rubric.task.is_value_form());
        };
        let place = options.holding(amount.point()).map(|letter| letter.index());
        let least = self.rubric.task.answer.range().0;

        match (amount, place.map(|place| options.0[place])) {
            (Amount::Between(low, high), _) => {
                let covers = |end: Option<f64>| end.is_some_and(|end| (low..=high).contains(&end));
                let is_covered = |choice: &&Choice| match **choice {
                    Choice::Value(value) => covers(Some(value)),
                    Choice::Interval(from, to) => covers(from) && covers(to),
                };
                (options.0.iter().filter(is_covered).count() < 2).then_some(false)
            }
            (Amount::Below(_), Some(Choice::Interval(from, _))) if from.or(least) == least => {
                Some(false)
            }
            (Amount::Above(_), Some(Choice::Interval(_, None))) | (Amount::Exact(_), _) => {
                Some(false)
            }
            (Amount::Below(_), _) => place.is_none_or(|place| place == 0).then_some(true),
            (Amount::Above(_), _) => place.is_none_or(|place| place == 4).then_some(true),
        }
    }

    /// The amount as a candidate, unless it is plainly no answer.
    pub fn weigh(&self, found: &Found) -> Option<Candidate<Found>> {
        let Found { amount, has_unit, ref tokens, .. } = *found;
        let (context, prose, at) = (self.context, self.prose, tokens.start);
        let place = self.place_in_row(at);
        let is_counted = !has_unit && self.counts_property(tokens.end);
        let is_announced = context.is_labelled(at);
        let is_ordinal = prose.back(at, 1) == "number" && prose.word(tokens.end) == "of";
        let counts_another =
            !has_unit && !is_counted && !is_announced && !is_ordinal && prose.is_noun(tokens.end);
        let may_go_on = context.cut_off && tokens.end == prose.len() && !has_unit;
        let is_near = prose.follows(at, "just slightly little bit");
        let is_vague = self.is_vague(amount).or(is_near.then_some(true))?;
        if counts_another
            || may_go_on
            || (context.is_denied(at) && prose.word(at) != "any")
            || (self.is_incidental(tokens, has_unit) && place.is_none())
        {
            return None;
        }

        let subject = match place {
            Some(_) if place == context.names.axis => Subject::Asked,
            Some(_) => Subject::Other,
            None if is_counted => Subject::Asked,
            None if has_unit && prose.tokens[at].itemised => {
                self.named_from(tokens.end).unwrap_or_else(|| context.subject(at))
            }
            None => context.subject(at),
        };
        let is_offered =
            self.rubric.options.is_some_and(|options| options.holding(amount.point()).is_some());
        let is_result = prose.cues_before(at).has(Copula | Roughly)
            || (has_unit
                && prose.back(at, 1) == "to"
                && matches!(prose.back(at, 2), "up" | "down"));
        let evidence = [
            (has_unit, 1),
            (matches!(self.unit.meaning, Suffix::Unit(_)) && !has_unit, -2),
            (is_offered, 1),
            (self.rubric.options.is_some() && !is_offered, -1),
            (is_result, 1),
            (is_vague, -4),
        ];
        let weighed =
            context.candidate(found.clone(), tokens.clone(), subject, total(&evidence))?;

        // A value in another unit counts only as the last resort of an answer line, or as all there is.
        match found.other_unit {
            None => Some(weighed),
            Some(_) if weighed.labelled => Some(Candidate { weight: -20, ..weighed }),
            Some(_) => (prose.sentences.len() == 1
                && (subject == Subject::Asked || context.stands_alone(tokens)))
            .then_some(Candidate { weight: 0, ..weighed }),
        }
    }
}
