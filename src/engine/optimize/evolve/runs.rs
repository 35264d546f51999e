//! The runs of a search, and keeping its budget and its stored state up to date.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{Evolution, Halt, Phase};
use crate::engine::budget::{Budget, Used};
use crate::engine::consent::Prepared;
use crate::engine::optimize::Search;
use crate::engine::plan::Plan;
use crate::engine::work::{Event, Work};
use crate::llm::{Delta, Stage};
use crate::prompt::Prompt;
use crate::store::{Answer, Detail, PromptId, RunKind, RunState};

impl Evolution<'_> {
    /// Begins a phase that may use what is left, except these dollars and requests.
    pub(super) fn begin_phase(&mut self, reserved_dollars: f64, reserved_requests: u64) {
        self.search = self.current();
        let Search { dollars, requests, max_requests, limits, .. } = self.search;
        let left = Budget::new(
            limits.budget.map(|most| most - dollars - reserved_dollars),
            max_requests.map(|most| most.saturating_sub(requests + reserved_requests)),
        );
        self.phase =
            Phase { budget: Arc::new(left), dollars_before: dollars, requests_before: requests };
    }

    /// The search with what has been spent up to now.
    fn current(&self) -> Search {
        let Used { dollars, requests } = self.phase.budget.used();
        Search {
            dollars: self.phase.dollars_before + dollars,
            requests: self.phase.requests_before + requests,
            ..self.search.clone()
        }
    }

    /// The job that stores the search as it stands.
    fn saving(&self) -> impl FnOnce() -> Result<()> + Send + 'static {
        let store = self.engine.store.clone();
        let session = self.workspace.session.clone();
        let search = self.current();
        move || store.save_document(&session, &search)
    }

    pub(super) async fn report(&mut self, doing: &str) -> Result<()> {
        self.search = self.current();
        self.engine.background.wait(self.saving()).await?;
        (self.on)(&self.search, doing);
        Ok(())
    }

    pub(super) fn id(&self) -> PromptId {
        self.workspace.prompt_id(&self.search.task, &self.search.strategy)
    }

    pub(super) async fn prompt(&self, revision: u32) -> Result<Prompt> {
        let id = self.id();
        let revision =
            self.engine.blocking(move |engine| engine.store.revision(&id, revision)).await?;
        Ok(Prompt::parse(&revision.text)?)
    }

    pub(super) async fn prepare(
        &self,
        text: &str,
        materials: &[String],
        kind: RunKind,
    ) -> Result<Prepared<Plan>> {
        let workspace = self.workspace.clone();
        let order = self.search.order(&workspace.dataset, text, materials, kind)?;
        self.engine.blocking(move |engine| engine.prepare(&workspace, &order)).await
    }

    pub(super) async fn ask(
        &mut self,
        revision: u32,
        materials: &[String],
        kind: RunKind,
        purpose: &str,
    ) -> Result<Vec<Answer>, Halt> {
        let doing = format!("running r{revision} on {purpose}");
        self.report(&doing).await?;

        // The user has agreed to the search as a whole, whose budget bounds this run.
        let prompt = self.prompt(revision).await?;
        let plan = self.prepare(prompt.source(), materials, kind).await?.agree();
        let work = self.engine.blocking(move |engine| engine.start(plan)).await?;
        let work =
            Work { stop: self.stop.clone(), budget: Some(self.phase.budget.clone()), ..work };

        let listener = |event| match event {
            Event::Answered(_) => {
                // Saved at once, so that what was spent is known after a kill too.
                let saving = self.saving();
                self.engine.background.queue(move || drop(saving()));
                (self.on)(&self.current(), &doing);
            }
            Event::Delta { delta: Delta::Progress { stage, done, total }, .. }
                if stage != Stage::Read =>
            {
                (self.on)(&self.search, &stage.describe(done, total));
            }
            _ => {}
        };
        let ended = self.engine.work(work, &listener).await?;
        self.report(&doing).await?;

        let run = ended.id;
        let answers =
            self.engine.blocking(move |engine| engine.store.answers(run, Detail::Replies)).await?;
        match ended.state {
            RunState::OverBudget => Err(Halt::OverBudget),
            RunState::Done => Ok(answers),
            // A failed request is no miss, so scoring around it would mislead the search.
            RunState::Incomplete | RunState::Failed => {
                let cause =
                    ended.message.or_else(|| answers.into_iter().find_map(|answer| answer.error));
                Err(anyhow!(cause.unwrap_or_default()).into())
            }
            _ => Err(Halt::Stopped),
        }
    }
}
