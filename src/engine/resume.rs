//! Going on with a run that was stopped, or that has errors.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::call::Account;
use super::consent::{Agreed, Prepared};
use super::estimate::Estimate;
use super::settings::Choices;
use super::vote::Vote;
use super::work::Work;
use crate::llm::{Urgency, provider_of};
use crate::prompt::Prompt;
use crate::store::{Answer, Conditions, Run, Trial};
use crate::tools;

/// The rest of a run.
pub struct Resumption {
    run: Run,
    /// The trials whose rest will be asked under other conditions.
    changed: Vec<(Arc<Trial>, Conditions)>,
}

impl Engine {
    /// Of the flags, only the address, the judge and the limits count.
    pub fn prepare_resume(&self, mut run: Run, flags: &Choices) -> Result<Prepared<Resumption>> {
        run.limits = flags.limits.over(run.limits);
        let account = Account::new(run.limits, Urgency::Batch);
        let open = self.store.open_answers(run.id)?;
        check_one_provider(&open, flags)?;

        let mut by_trial = BTreeMap::<i64, Vec<&Answer>>::new();
        for answer in &open {
            by_trial.entry(answer.trial.id).or_default().push(answer);
        }

        let mut estimate = Estimate::of_questions(open.len());
        let mut asked = Vec::new();
        let mut changed = Vec::new();
        let mut notes = Vec::new();
        for answers in by_trial.into_values() {
            let trial = &answers[0].trial;
            let conditions = self.with_endpoints(&self.continued(&trial.conditions, flags)?)?;
            self.judge(&conditions, &account)?;
            tools::check_servers(&trial.tools, &self.config)?;

            let prompt = Prompt::parse(&trial.prompt)?;
            let calls = |answer: &&Answer| {
                Ok(Vote::new(&prompt, trial, &answer.question, answer.repeat)?
                    .calls(&answer.ballots))
            };
            let caller = self.caller(&conditions.model, &conditions.params, &account)?;
            if estimate.add(&caller, answers.iter().map(calls))? {
                asked.push(conditions.model.clone());
            }
            asked.extend(conditions.judge.clone());

            for difference in trial.conditions.differences(&conditions) {
                let note = format!("the rest is asked under other conditions: {difference}");
                if run.graded > 0 && !notes.contains(&note) {
                    notes.push(note);
                }
            }
            if conditions != trial.conditions {
                changed.push((trial.clone(), conditions));
            }
        }

        let mut preview = self.preview(estimate, &asked, run.limits)?;
        preview.notes = notes;
        Ok(Prepared { preview, work: Resumption { run, changed } })
    }

    pub fn resume(&self, Agreed(Resumption { run, changed }): Agreed<Resumption>) -> Result<Work> {
        let _lock = self.store.claim(run.id)?;
        for (trial, conditions) in changed {
            self.store.continue_under(run.id, &trial, conditions)?;
        }
        Ok(Work::new(run))
    }
}

/// An address given for a run of several providers' models would send them all to one server.
pub(super) fn check_one_provider(answers: &[Answer], flags: &Choices) -> Result<()> {
    if flags.base_url.is_none() {
        return Ok(());
    }
    let mut models: Vec<&str> = answers.iter().map(|answer| answer.trial.model()).collect();
    models.sort_unstable();
    models.dedup_by_key(|model| provider_of(model).to_owned());

    let choices =
        Choices { models: models.into_iter().map(Into::into).collect(), ..Choices::default() };
    choices.provider_at_base_url()?;
    Ok(())
}
