//! Putting replies before a model that judges them.

use anyhow::{Context, Result};
use futures_util::future::join_all;

use super::Engine;
use super::call::{Account, Call, Caller, Fault};
use super::consent::{Agreed, Prepared};
use super::estimate::Estimate;
use super::settings::Settings;
use super::solver::{Ask, Solver, Step};
use crate::dataset::Rubric;
use crate::error::BadInput;
use crate::grade::Grade;
use crate::grade::judge::{JudgePrompt, Scope, judge_prompt};
use crate::llm::{Failure, FailureKind, Finish, Params, Urgency};
use crate::store::{Ballot, Conditions, Panel};

/// A model that grades, and how much it is asked to.
pub struct Judge {
    pub(super) caller: Caller,
    scope: Scope,
}

/// The solver of one reply's grade.
struct Judgement<'a> {
    rubric: &'a Rubric,
    prompt: JudgePrompt,
}

impl Judgement<'_> {
    fn call(&self, repeat: u32) -> Call {
        let messages = self.prompt.messages.clone();
        Call { messages, subject: "judge".into(), repeat, ..Call::default() }
    }
}

impl Solver for Judgement<'_> {
    type Outcome = Result<Grade, Failure>;

    fn next(&self, transcript: &[Ballot]) -> Step<Self::Outcome> {
        let Some(latest) = transcript.first() else {
            return Step::Ask(vec![Ask::opening(0, self.call(0))]);
        };
        match self.prompt.verdict(self.rubric, &latest.reply.text) {
            Ok(grade) => Step::Done(Ok(grade)),
            // A cached verdict that could not be read must not stand for ever.
            Err(_) if latest.cached => {
                Step::Ask(vec![Ask::opening(0, self.call(latest.earlier.len() as u32 + 1))])
            }
            Err(why) => {
                let message = format!("the judge's verdict cannot be read: {why}");
                Step::Done(Err(Failure { kind: FailureKind::Request, message }))
            }
        }
    }
}

impl Engine {
    /// The judge that the conditions name, if any.
    pub(super) fn judge(
        &self,
        conditions: &Conditions,
        account: &Account,
    ) -> Result<Option<Judge>, BadInput> {
        let Some(model) = &conditions.judge else { return Ok(None) };
        let account = Account { urgency: Urgency::Batch, ..account.clone() };
        let params = Params {
            temperature: Some(0.0),
            reasoning: conditions.params.reasoning,
            ..Params::default()
        };

        let mut caller = self.caller(model, &params, &account)?;
        caller.raise_cap(conditions.params.max_tokens);
        Ok(Some(Judge { caller, scope: conditions.judge_scope }))
    }

    /// Prepares the judge for replies that were made elsewhere.
    pub fn prepare_judge(&self, settings: &Settings) -> Result<Prepared<Judge>> {
        let Settings { conditions, limits, .. } = settings;
        let judge = self.judge(conditions, &Account::new(*limits, Urgency::Batch))?;
        Ok(Prepared {
            preview: self.preview(Estimate::default(), &conditions.judge, *limits)?,
            work: judge.context("no judge is named")?,
        })
    }
}

impl Agreed<Judge> {
    /// The judge's grade, or `None` when the rule's is enough. An unreadable verdict is a fault.
    pub async fn grade(
        &self,
        rubric: &Rubric,
        reply: &str,
        by_rule: &Grade,
    ) -> Result<Option<Grade>, Fault> {
        self.0.grade(rubric, reply, by_rule).await
    }
}

impl Judge {
    fn judgement<'a>(
        &self,
        rubric: &'a Rubric,
        reply: &str,
        by_rule: &Grade,
    ) -> Option<Judgement<'a>> {
        Some(Judgement { rubric, prompt: judge_prompt(rubric, reply, by_rule, self.scope)? })
    }

    /// The first requests that these replies would take.
    pub(super) fn calls(&self, rubric: &Rubric, ballots: &[Ballot], rule: &Panel) -> Vec<Call> {
        let replies = ballots.iter().zip(&rule.experts);
        let judgements =
            replies.filter_map(|(ballot, grade)| self.judgement(rubric, &ballot.reply.text, grade));
        judgements.map(|judgement| judgement.call(0)).collect()
    }

    async fn grade(
        &self,
        rubric: &Rubric,
        reply: &str,
        by_rule: &Grade,
    ) -> Result<Option<Grade>, Fault> {
        let Some(judgement) = self.judgement(rubric, reply, by_rule) else { return Ok(None) };
        Ok(Some(self.caller.solve(&judgement, &mut Vec::new(), None, &|_| ()).await??))
    }

    /// The vote on the judge's grades, or `None` when the rules' are all enough.
    pub(super) async fn panel(
        &self,
        rubric: &Rubric,
        ballots: &[Ballot],
        rule: &Panel,
    ) -> Result<Option<Panel>, Fault> {
        let replies = ballots.iter().zip(&rule.experts);
        let verdicts = replies.map(async |(ballot, grade)| match ballot.reply.finish {
            Finish::Refusal => Ok(None),
            _ => self.grade(rubric, &ballot.reply.text, grade).await,
        });
        let verdicts: Vec<Option<Grade>> =
            join_all(verdicts).await.into_iter().collect::<Result<_, _>>()?;
        if verdicts.iter().all(Option::is_none) {
            return Ok(None);
        }

        let either = verdicts.into_iter().zip(&rule.experts);
        let experts = either.map(|(verdict, by_rule)| verdict.unwrap_or_else(|| by_rule.clone()));
        Ok(Some(Panel::of(rubric, experts.collect())))
    }
}
