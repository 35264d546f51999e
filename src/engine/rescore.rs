//! Grading a run's stored replies again. The model that answered is not asked.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Engine;
use super::call::{Account, Fault};
use super::consent::{Agreed, Prepared};
use super::estimate::Estimate;
use super::judge::Judge;
use super::settings::Settings;
use super::truths::Truths;
use super::vote::by_rules;
use super::work::record_error;
use super::workspace::Workspace;
use crate::llm::Urgency;
use crate::store::{Answer, Conditions, Detail, Run, RunLock};

/// A run's answers, graded by rule and not stored yet.
pub struct Rescoring {
    run: Run,
    answers: Vec<Answer>,
    /// The ids of the answers whose grades, and whose questions, are not the stored ones.
    regraded: HashSet<i64>,
    requestioned: HashSet<i64>,
    /// With the conditions that name it.
    judge: Option<(Judge, Conditions)>,
    _lock: RunLock,
}

impl Engine {
    /// Overrides stay, and so do a judge's earlier grades unless the settings name a judge now.
    /// With `truths`, the replies are graded against that data as it is today.
    pub fn prepare_rescore(
        &self,
        run: Run,
        truths: Option<&Workspace>,
        settings: &Settings,
    ) -> Result<Prepared<Rescoring>> {
        let lock = self.store.claim(run.id)?;
        let mut answers = self.store.answers(run.id, Detail::Replies)?;
        let truths = truths.map(|workspace| Truths::of(&workspace.dataset, &answers));

        let mut regraded = HashSet::new();
        let mut requestioned = HashSet::new();
        for answer in &mut answers {
            if truths.as_ref().is_some_and(|truths| truths.apply(answer)) {
                requestioned.insert(answer.id);
            }
            if grade_by_rule(answer)
                || (requestioned.contains(&answer.id) && answer.grades.is_some())
            {
                regraded.insert(answer.id);
            }
        }

        let account = Account {
            run: Some(run.id),
            session: Some(run.session.id),
            ..Account::new(settings.limits, Urgency::Batch)
        };
        let judge = self.judge(&settings.conditions, &account)?;
        let mut estimate = Estimate::of_questions(run.graded);
        if let Some(judge) = &judge {
            let calls = answers.iter().filter_map(|answer| {
                let rule = &answer.grades.as_ref()?.rule;
                Some(Ok(judge.calls(&answer.question.rubric, &answer.ballots, rule)))
            });
            estimate.add(&judge.caller, calls)?;
        }

        let asked = settings.conditions.judge.iter().filter(|_| estimate.requests > 0);
        let mut preview = self.preview(estimate.clone(), asked, settings.limits)?;
        preview.notes = truths.map(|truths| truths.summary()).unwrap_or_default();

        let judge = judge.map(|judge| (judge, settings.conditions.clone()));
        Ok(Prepared {
            preview,
            work: Rescoring { run, answers, regraded, requestioned, judge, _lock: lock },
        })
    }

    /// Asks the judge, if any, and stores the grades.
    pub async fn rescore(
        &self,
        Agreed(mut rescoring): Agreed<Rescoring>,
    ) -> Result<(Run, Vec<Answer>)> {
        if let Some((judge, _)) = &rescoring.judge {
            let graded = rescoring.answers.iter_mut().filter(|answer| answer.grades.is_some());
            let judging = stream::iter(graded).map(|answer| grade_by_judge(answer, judge));
            let judged: Vec<i64> =
                judging.buffer_unordered(judge.caller.concurrency).try_collect().await?;
            rescoring.regraded.extend(judged);
        }
        self.blocking(move |engine| engine.save_rescoring(rescoring)).await
    }

    fn save_rescoring(&self, rescoring: Rescoring) -> Result<(Run, Vec<Answer>)> {
        let Rescoring { run, mut answers, regraded, requestioned, judge, _lock } = rescoring;
        self.store
            .save_questions(answers.iter().filter(|answer| requestioned.contains(&answer.id)))?;
        self.store
            .save_grades(answers.iter_mut().filter(|answer| regraded.contains(&answer.id)))?;

        if let Some((_, named)) = judge {
            let judge = named.judge.as_ref().map(|judge| self.with_endpoint(judge)).transpose()?;
            let trials: BTreeMap<i64, _> = answers.iter().map(|a| (a.trial.id, &a.trial)).collect();
            for (id, trial) in trials {
                let conditions = Conditions {
                    judge: judge.clone(),
                    judge_scope: named.judge_scope,
                    lost: trial.conditions.lost.clone().filter(|lost| lost != "judge"),
                    ..trial.conditions.clone()
                };
                self.store.set_conditions(id, &conditions)?;
            }
        }
        Ok((self.end(run.id, run.state, run.message)?, answers))
    }
}

/// Says whether that changed anything. Where a judge had failed, the rule's grade now stands.
fn grade_by_rule(answer: &mut Answer) -> bool {
    let Some(grades) = &mut answer.grades else { return false };
    let rule = by_rules(&answer.question.rubric, &answer.ballots);

    let changed = rule != grades.rule || answer.error.is_some();
    grades.rule = rule;
    answer.error = None;
    changed
}

async fn grade_by_judge(answer: &mut Answer, judge: &Judge) -> Result<i64, Fault> {
    let mut outcome = Ok(());
    if let Some(grades) = &mut answer.grades {
        grades.judge = None;
        match judge.panel(&answer.question.rubric, &answer.ballots, &grades.rule).await {
            Ok(panel) => grades.judge = panel,
            Err(fault) => outcome = Err(fault),
        }
    }
    record_error(answer, outcome)?;
    Ok(answer.id)
}
