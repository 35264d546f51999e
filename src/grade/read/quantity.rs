//! Values, ranges and limits in a text, in the task's unit.

use std::ops::Range;

use super::cues::Cue;
use super::number;
use super::prose::{Kind, Prose};
use super::stance::{Candidate, Context};
use super::subject::{self, Subject};
use crate::chem::units::Unit;
use crate::dataset::{AnswerKind, Choice, Rubric};
use crate::grade::answer::{Amount, tidy};

/// What follows a number.
#[derive(Clone, Copy, PartialEq)]
enum Suffix {
    None,
    /// The task's unit, as the task spells it.
    Own,
    Unit(Unit),
}

/// A number with its unit.
#[derive(Clone, Copy)]
struct Term {
    value: f64,
    suffix: Suffix,
    end: usize,
}

struct Scanner<'a> {
    context: &'a Context<'a>,
    prose: &'a Prose,
    rubric: &'a Rubric,
    unit: Option<Unit>,
}

pub fn candidates(context: &Context, rubric: &Rubric) -> Vec<Candidate<Amount>> {
    let unit = rubric.task.unit.as_deref().and_then(Unit::parse);
    let scanner = Scanner { context, prose: context.prose, rubric, unit };
    let (mut found, mut at) = (Vec::new(), 0);
    while at < context.prose.len() {
        let Some(first) = scanner.term(at) else {
            at += 1;
            continue;
        };
        let second = scanner.range_end(at, first);
        let end = scanner.past_tolerance(second.unwrap_or(first));
        if let Some((amount, tokens)) = scanner.amount(at, first, second, end) {
            found.push(((amount, end.suffix != Suffix::None), tokens));
        }
        at = end.end;
    }
    context.drop_alternatives(&mut found, |a, b| a.0.differs(b.0, rubric));
    let weighed = |((amount, has_unit), tokens)| scanner.weigh(amount, has_unit, tokens);
    found.into_iter().filter_map(weighed).collect()
}

impl Scanner<'_> {
    fn term(&self, at: usize) -> Option<Term> {
        let prose = self.prose;
        if let Some(term) = self.fraction_of_pi(at) {
            return Some(term);
        }
        let value = match (prose.kind(at), prose.word(at)) {
            (Kind::Number(value), _) if !prose.is_bullet(at) => value,
            (Kind::Word, "no") if self.counts_property(at + 1) && self.is_count() => 0.0,
            (Kind::Word, "no") if self.is_absent(at + 1) => 0.0,
            (Kind::Word, "any") if self.counts_property(at + 1) && self.is_count() => {
                self.context.is_denied(at).then_some(0.0)?
            }
            (Kind::Word, "none") if self.is_count() && prose.word(at + 1) != "of" => 0.0,
            (Kind::Word, "single") if self.counts_property(at + 1) && self.is_count() => 1.0,
            (Kind::Word, word) if self.is_count() || word == "zero" => number::spelled(word)?,
            _ => return None,
        };
        let is_negated = matches!(prose.back(at, 1), "minus" | "negative")
            || (prose.back(at, 1) == "-" && matches!(prose.back(at, 2), "=" | "≈"));
        let value = if is_negated { -value.abs() } else { value };
        let (suffix, end) = self.suffix(at + 1);
        Some(Term { value, suffix, end })
    }

    /// An angle such as `π/2` or `2π/3 rad`, in radians whether it says so or not.
    fn fraction_of_pi(&self, at: usize) -> Option<Term> {
        let prose = self.prose;
        let (times, pi) = match prose.kind(at) {
            Kind::Number(times) => (times, at + 1),
            _ => (1.0, at),
        };
        let ("π", "/", Kind::Number(parts)) =
            (prose.word(pi), prose.word(pi + 1), prose.kind(pi + 2))
        else {
            return None;
        };
        let suffix = Suffix::Unit(Unit::parse("rad")?);
        Some(Term {
            value: times * std::f64::consts::PI / parts,
            suffix,
            end: self.suffix(pi + 3).1,
        })
    }

    fn is_count(&self) -> bool {
        self.unit.is_none()
            && matches!(
                self.rubric.task.answer,
                AnswerKind::Values { .. } | AnswerKind::Number { .. }
            )
    }

    /// The unit at a token, and the token after it.
    fn suffix(&self, at: usize) -> (Suffix, usize) {
        let prose = self.prose;
        let Some(token) = prose.tokens.get(at) else { return (Suffix::None, at) };
        let rest = &prose.plain.text[token.bytes.start..];
        let rest = &rest[..rest.floor_char_boundary(60)];
        let own =
            self.rubric.task.unit.as_deref().filter(|own| !own.is_empty() && rest.starts_with(own));
        let known = Unit::at_start(rest).map(|(unit, length)| (Suffix::Unit(unit), length));
        let longest = known.into_iter().chain(own.map(|own| (Suffix::Own, own.len())));
        let Some((suffix, length)) = longest.max_by_key(|(_, length)| *length) else {
            return (Suffix::None, at);
        };
        let end = token.bytes.start + length;
        match (at..prose.len()).find(|&next| prose.tokens[next].bytes.end >= end) {
            Some(last) if prose.tokens[last].bytes.end == end => (suffix, last + 1),
            _ => (Suffix::None, at),
        }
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
                self.term(link + 1).filter(|second| matches!(prose.word(second.end), ")" | "]"))?
            }
            word if word.starts_with('-') => {
                self.term(link).map(|second| Term { value: -second.value, ..second })?
            }
            _ => return None,
        };
        let is_difference =
            prose.word(link) != "to" && second.value < first.value && second.value >= 0.0;
        (!is_difference && self.convert(second.value, second.suffix).is_some()).then_some(second)
    }

    /// Passes `± 0.5`, after which the unit may stand.
    fn past_tolerance(&self, term: Term) -> Term {
        match (self.prose.word(term.end) == "±").then(|| self.term(term.end + 1)).flatten() {
            Some(margin) if term.suffix == Suffix::None => Term { value: term.value, ..margin },
            Some(margin) => Term { end: margin.end, ..term },
            None => term,
        }
    }

    fn convert(&self, value: f64, suffix: Suffix) -> Option<f64> {
        let Suffix::Unit(unit) = suffix else { return Some(value) };
        let task_unit = self.rubric.task.unit.as_deref()?;
        // Writers shorten "eV/atom" to "eV", and "°C" to "°" or "degrees".
        let numerator = || Unit::parse(task_unit.split('/').next()?);
        let converted = (self.unit.and_then(|own| unit.convert(value, own)))
            .or_else(|| unit.convert(value, numerator()?))
            .or_else(|| {
                (task_unit.starts_with('°') && Unit::parse("°") == Some(unit)).then_some(value)
            });
        converted.map(tidy).filter(|value| value.is_finite())
    }

    fn amount(
        &self,
        at: usize,
        first: Term,
        second: Option<Term>,
        end: Term,
    ) -> Option<(Amount, Range<usize>)> {
        let prose = self.prose;
        let suffix = if first.suffix == Suffix::None { end.suffix } else { first.suffix };
        let value = self.settle_comma(at, self.convert(first.value, suffix)?);
        if let Some(second) = second {
            let other = self.convert(second.value, end.suffix)?;
            return Some((Amount::Between(value.min(other), value.max(other)), at..end.end));
        }
        let leading = (prose.back(at, 2), prose.back(at, 1));
        let trailing = (prose.word(end.end), prose.word(end.end + 1));
        Some(match (leading, trailing) {
            ((_, "<" | "below" | "under"), _) => (Amount::Below(value), at - 1..end.end),
            (("less" | "lower" | "smaller", "than"), _) => (Amount::Below(value), at - 2..end.end),
            ((_, "≤"), _) => (Amount::Below(value), at - 1..end.end),
            (("\n", ">"), _) if !prose.glued(at) => (Amount::Exact(value), at..end.end),
            ((_, ">" | "≥" | "above" | "over" | "exceeds" | "exceeding"), _) => {
                (Amount::Above(value), at - 1..end.end)
            }
            (("more" | "greater" | "higher" | "larger", "than") | ("at", "least"), _) => {
                (Amount::Above(value), at - 2..end.end)
            }
            (_, ("or", "more" | "above" | "higher" | "greater")) => {
                (Amount::Above(value), at..end.end + 2)
            }
            _ => (Amount::Exact(value), at..end.end),
        })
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
        (at..at + 5).take_while(|&at| self.prose.word(at) == "-" || is_noun(self.prose, at))
    }

    fn counts_property(&self, at: usize) -> bool {
        self.named_from(at) == Some(Subject::Asked)
    }

    /// Whether the words after a `no` are a property that can be zero: `no band gap`.
    fn is_absent(&self, at: usize) -> bool {
        let is_asked = |last| self.context.names.named_by(self.prose, last) == Subject::Asked;
        self.rubric.task.answer.range().0 == Some(0.0)
            && self.noun_phrase(at).last().is_some_and(is_asked)
    }

    /// Whether the number is part of a name, a sum or a reference rather than a value.
    fn is_incidental(&self, tokens: &Range<usize>, has_unit: bool) -> bool {
        let (prose, at, end) = (self.prose, tokens.start, tokens.end);
        let (last, next) = (prose.back(at, 1), prose.word(end));
        let is_number = |at: usize| matches!(prose.kind(at), Kind::Number(_));
        let in_name = (prose.glued(at)
            && last == "-"
            && prose.glued(at - 1)
            && !is_number(at.wrapping_sub(2)))
            || (prose.glued(at) && prose.kind(at - 1) == Kind::Word)
            || (prose.glued(end) && (prose.kind(end) == Kind::Word || next == "+"))
            || (next == "-" && prose.glued(end) && !has_unit && !self.counts_property(end));
        let is_operator = |word: &str| matches!(word, "+" | "×" | "x" | "/" | "÷" | "^" | "·");
        let is_operand = is_operator(last)
            || (is_operator(next) && !(has_unit && prose.kind(end + 1) == Kind::Word))
            || (last == "-" && is_number(at.wrapping_sub(2)))
            || (next == "-" && is_number(end + 1) && !has_unit)
            || (last == "("
                && prose.glued(at)
                && is_number(at.wrapping_sub(2))
                && prose.glued(at - 1))
            || (next == "=" && !has_unit)
            || (next == ")" && matches!(prose.word(end + 1), "^" | "×" | "/" | "+"));
        let is_index = !has_unit && (prose.cues(at.wrapping_sub(1)).has(Cue::Index) || next == "%");
        // "Any of the 230 space groups" counts what there is to choose from.
        let is_all = self.rubric.task.answer.range().1.map(Kind::Number) == Some(prose.kind(at));
        let is_whole = !has_unit
            && (is_all || (last == "the" && matches!(prose.back(at, 2), "of" | "among")))
            && is_noun(prose, end);
        in_name || is_operand || is_index || is_whole
    }

    /// A length's place in `3.78 × 3.78 × 9.51 Å`.
    fn place_in_dimensions(&self, at: usize) -> Option<usize> {
        let prose = self.prose;
        let is_number = |at: usize| matches!(prose.kind(at), Kind::Number(_));
        let are_three = |first: usize| {
            (0..3).all(|place| is_number(first + 2 * place))
                && [1, 3].iter().all(|link| matches!(prose.word(first + link), "×" | "x"))
                && matches!(self.suffix(first + 5).0, Suffix::Own)
        };
        self.context.names.axis?;
        (0..3).find(|place| at.checked_sub(2 * place).is_some_and(are_three))
    }

    /// For `α, β, γ = 90, 122, 90`: whether this value is at the task's place in such a list.
    fn place_in_triple(&self, at: usize) -> Option<Subject> {
        let (prose, axis) = (self.prose, self.context.names.axis?);
        if let Some(place) = self.place_in_dimensions(at) {
            return Some(if place == axis { Subject::Asked } else { Subject::Other });
        }
        let symbol = prose.before(at).find(|&near| subject::axis_at(prose, near).is_some())?;
        let is_triple = subject::axis_at(prose, symbol) == Some(2)
            && prose.back(symbol, 1) == ","
            && subject::axis_at(prose, symbol.checked_sub(2)?) == Some(1);
        let is_number = |&at: &usize| matches!(prose.kind(at), Kind::Number(_));
        let place = (symbol..at).filter(is_number).count();
        let has_three = place + prose.after(&(at..at + 1)).filter(is_number).count() >= 2;
        (is_triple && has_three).then_some(if place == axis {
            Subject::Asked
        } else {
            Subject::Other
        })
    }

    /// Whether the amount is too vague to pick an option: a wide range, or a limit of a closed one.
    fn is_vague(&self, amount: Amount) -> bool {
        let Some(options) = self.rubric.options else { return false };
        let holder = options.holding(amount.point()).map(|letter| options.0[letter.index()]);
        match amount {
            Amount::Exact(_) => false,
            Amount::Between(low, high) => {
                let is_covered = |choice: &&Choice| match **choice {
                    Choice::Value(value) => low <= value && value <= high,
                    Choice::Interval(from, to) => {
                        from.is_some_and(|from| low <= from) && to.is_some_and(|to| to <= high)
                    }
                };
                options.0.iter().filter(is_covered).count() > 1
            }
            Amount::Below(_) => {
                let least = self.rubric.task.answer.range().0;
                !matches!(holder, Some(Choice::Interval(from, _)) if from.is_none() || from == least)
            }
            Amount::Above(_) => !matches!(holder, Some(Choice::Interval(_, None))),
        }
    }

    /// Whether a vague amount is true of more options than one.
    fn spans_options(&self, amount: Amount) -> bool {
        let holder = self.rubric.options.and_then(|options| options.holding(amount.point()));
        match (amount, holder.map(|letter| letter.index())) {
            (Amount::Below(_), place) => place.is_some_and(|place| place > 0),
            (Amount::Above(_), place) => place.is_some_and(|place| place < 4),
            _ => true,
        }
    }

    fn weigh(
        &self,
        amount: Amount,
        has_unit: bool,
        tokens: Range<usize>,
    ) -> Option<Candidate<Amount>> {
        let (context, prose, at) = (self.context, self.prose, tokens.start);
        let is_counted = !has_unit && self.counts_property(tokens.end);
        let is_announced = context.announced(at) == Some(Cue::Label);
        let is_ordinal = prose.back(at, 1) == "number" && prose.word(tokens.end) == "of";
        let counts_another =
            !has_unit && !is_counted && !is_announced && !is_ordinal && is_noun(prose, tokens.end);
        let may_go_on = context.cut_off && tokens.end == prose.len() && !has_unit;
        let is_vague = self.is_vague(amount);
        let is_near = matches!(prose.back(at, 1), "just" | "slightly" | "little" | "bit");
        let is_wide = is_vague && !is_near && self.spans_options(amount);
        if counts_another
            || may_go_on
            || is_wide
            || (context.is_denied(at) && prose.word(at) != "any")
            || (self.is_incidental(&tokens, has_unit) && self.place_in_dimensions(at).is_none())
        {
            return None;
        }
        let subject = match self.place_in_triple(at) {
            Some(subject) => subject,
            None if is_counted => Subject::Asked,
            None if has_unit && prose.tokens[at].itemised => {
                self.named_from(tokens.end).unwrap_or_else(|| context.subject(at))
            }
            None => context.subject(at),
        };
        let is_offered =
            self.rubric.options.is_some_and(|options| options.holding(amount.point()).is_some());
        let is_result = prose.cues(at.wrapping_sub(1)).any(&[Cue::Copula, Cue::Roughly])
            || (has_unit
                && prose.back(at, 1) == "to"
                && matches!(prose.back(at, 2), "up" | "down"));
        let evidence = [
            (has_unit, 1),
            (self.unit.is_some() && !has_unit, -2),
            (is_offered, 1),
            (self.rubric.options.is_some() && !is_offered, -1),
            (is_result, 1),
            (is_vague, -4),
        ];
        let own = evidence.iter().filter(|(found, _)| *found).map(|(_, weight)| weight).sum();
        context.candidate(amount, tokens, subject, own)
    }
}

/// Whether a token could be what a number before it counts.
pub fn is_noun(prose: &Prose, at: usize) -> bool {
    let function_words = [
        Cue::Copula,
        Cue::Filler,
        Cue::Joint,
        Cue::Subordinate,
        Cue::Turn,
        Cue::Conclusion,
        Cue::Roughly,
        Cue::Estimate,
        Cue::Condition,
        Cue::Approval,
        Cue::Option,
        Cue::Negation,
    ];
    let word = prose.word(at);
    prose.kind(at) == Kind::Word
        && (!prose.cues(at).any(&function_words) || word == "of")
        && !matches!(
            word,
            "at" | "for"
                | "by"
                | "as"
                | "on"
                | "or"
                | "per"
                | "from"
                | "under"
                | "according"
                | "seems"
        )
}
