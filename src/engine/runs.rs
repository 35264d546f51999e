//! Finding, stopping and deleting stored runs, and overriding their grades.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Engine;
use crate::grade::{mean, metrics};
use crate::store::{Answer, Detail, Run, RunId, RunState, Session, scored};

impl Engine {
    pub fn run(&self, id: RunId) -> Result<Run> {
        self.store.run(id)
    }

    /// The batches of a session or of all, newest first.
    pub fn batches(&self, session: Option<&Session>) -> Result<Vec<Run>> {
        self.store.batches(session)
    }

    /// The newest batch of a session or of all; where there is none, the newest single question.
    pub fn latest_run(&self, session: Option<&Session>) -> Result<Run> {
        self.store.latest_run(session)
    }

    /// Like [`Self::latest_run`], but a prediction counts as a batch.
    pub fn latest_job(&self, session: Option<&Session>) -> Result<Run> {
        self.store.latest_job(session)
    }

    /// The session's newest run of any kind but an ablation.
    pub fn newest_run(&self, session: &Session) -> Result<RunId> {
        self.store.newest_run(session)
    }

    /// The batches and single questions that ask a task, in a session or in all, newest first.
    pub fn runs_of_task(&self, task: &str, session: Option<&Session>) -> Result<Vec<RunId>> {
        self.store.runs_of_task(task, session)
    }

    /// A run's answers in the order of asking, pending ones too.
    pub fn answers(&self, run: RunId, detail: Detail) -> Result<Vec<Answer>> {
        self.store.answers(run, detail)
    }

    /// One answer with its replies.
    pub fn answer(&self, id: i64) -> Result<Answer> {
        self.store.answer(id)
    }

    /// Works out and stores the MAE that lists show for a run, if it has one.
    pub(super) fn note_mae(&self, run: RunId) -> Result<()> {
        if !self.store.asks_one_value_task(run)? {
            return Ok(());
        }
        let answers = self.store.answers(run, Detail::Grades)?;
        let mut series = BTreeMap::<_, Vec<&Answer>>::new();
        for answer in &answers {
            series.entry((&answer.trial.strategy, answer.trial.model())).or_default().push(answer);
        }

        let maes = series.into_values().filter_map(|own| metrics(&scored(own)).mae);
        self.store.set_mae(run, mean(maes))
    }

    /// Asks whichever process works on the run to stop it in this state.
    pub fn stop_run(&self, run: RunId, state: RunState) -> Result<()> {
        self.store.ask_to_stop(run, state)
    }

    pub fn delete_run(&self, run: RunId) -> Result<()> {
        self.store.delete_run(run)
    }

    /// Puts the user's score and note on these replies to this question, throughout the session
    /// and for as long as its truth stays. `None` removes the override.
    pub fn override_grade(&self, answer: i64, grade: Option<(f64, &str)>) -> Result<()> {
        self.store.override_grade(answer, grade)
    }
}
