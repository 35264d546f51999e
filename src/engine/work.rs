//! Working through a stored run until it is done or stopped, and grading one again.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Budget, Caller, Engine, Event, Fault, Judge, Listener, answer};
use crate::llm::Urgency;
use crate::prompt::Prompt;
use crate::store::{Answer, Detail, Run, RunId, RunKind, RunState, Settings};

/// How often a run notes its time and looks whether another process wants it stopped.
const HEARTBEAT: Duration = Duration::from_millis(400);

/// A stint of work on a run: its first, or a resumption.
pub struct Work {
    pub run: RunId,
    /// Passed here because the stored copy holds no password that an address may have.
    pub settings: Settings,
    /// Cancels at once.
    pub stop: CancellationToken,
    /// Shared with other work; without it, the settings' budget holds.
    pub budget: Option<Arc<Budget>>,
}

impl Work {
    pub fn new(run: RunId, settings: Settings) -> Self {
        Self { run, settings, stop: CancellationToken::new(), budget: None }
    }
}

/// What the answers of a run are asked with.
struct Crew<'a> {
    engine: &'a Engine,
    /// By model.
    callers: HashMap<String, Caller>,
    /// By text.
    prompts: HashMap<String, Prompt>,
    judge: Option<Judge>,
    on: Listener<'a>,
}

impl Engine {
    /// Asks what is pending or failed. How the run ended is in its state; `Err` means that it
    /// could not start or that the database failed.
    pub async fn work(&self, work: Work, on: Listener<'_>) -> Result<Run> {
        let run = self.store.run(work.run)?;
        let _lock = self.store.claim(run.id)?;
        self.store.begin(run.id, &work.settings)?;
        let outcome = self.work_claimed(&run, &work, on).await;
        let (state, message) = match &outcome {
            Ok(state) => (*state, None),
            Err(fault @ Fault::OverBudget) => (RunState::OverBudget, Some(fault.to_string())),
            Err(fault) => (RunState::Failed, Some(format!("{fault:#}"))),
        };
        let ended = self.end(run.id, state, message.as_deref());
        if let Err(Fault::Other(error)) = outcome { Err(error) } else { ended }
    }

    fn end(&self, run: RunId, state: RunState, message: Option<&str>) -> Result<Run> {
        let now = self.store.run(run)?;
        let state = match (now.finished() == now.total, now.errors) {
            (true, 0) => RunState::Done,
            (true, _) => RunState::Incomplete,
            (false, _) => state,
        };
        self.store.end(run, state, message)?;
        Ok(Run { state, message: message.map(str::to_owned), ..now })
    }

    async fn work_claimed(
        &self,
        run: &Run,
        work: &Work,
        on: Listener<'_>,
    ) -> Result<RunState, Fault> {
        let pending = self.store.pending_answers(run.id)?;
        let crew = self.crew(run, work, &pending, on)?;
        let width = crew.callers.values().map(|caller| caller.concurrency).sum::<usize>().max(1);
        let (paused, noted) = (Cell::new(false), Cell::new(Instant::now()));
        let heartbeat =
            || self.store.heartbeat(run.id, noted.replace(Instant::now()).elapsed().as_secs_f64());
        let asking = stream::iter(pending)
            .take_while(|_| ready(!paused.get()))
            .map(Ok)
            .try_for_each_concurrent(width, |answer| crew.answer(answer));
        let watching = async {
            loop {
                sleep(HEARTBEAT).await;
                match heartbeat()? {
                    // A pause lets what is in flight finish, since it is paid for.
                    Some(RunState::Paused) => paused.set(true),
                    Some(state) => return Ok(state),
                    None => {}
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            () = work.stop.cancelled() => Ok(RunState::Cancelled),
            wanted = watching => wanted,
            asked = asking => asked.map(|()| if paused.get() { RunState::Paused } else { RunState::Done }),
        };
        heartbeat()?;
        outcome
    }

    fn crew<'a>(
        &'a self,
        run: &Run,
        work: &Work,
        pending: &[Answer],
        on: Listener<'a>,
    ) -> Result<Crew<'a>> {
        let settings = &work.settings;
        let left = settings.budget.map(|dollars| (dollars - run.spent).max(0.0));
        let budget = work.budget.clone().unwrap_or_else(|| Arc::new(Budget::new(left, None)));
        let urgency = if run.kind == RunKind::Ask { Urgency::Interactive } else { Urgency::Batch };
        let (mut callers, mut prompts) = (HashMap::new(), HashMap::new());
        for Answer { trial, .. } in pending {
            if !callers.contains_key(&trial.model) {
                let model = self.model(&trial.model, settings.base_url.as_deref())?;
                let mut caller =
                    Caller::new(&self.store, model, settings, urgency, budget.clone())?;
                caller.run = Some(run.id);
                callers.insert(trial.model.clone(), caller);
            }
            if !prompts.contains_key(&trial.prompt) {
                prompts.insert(trial.prompt.clone(), Prompt::parse(&trial.prompt)?);
            }
        }
        let judge = self.judge(settings, budget, Some(run.id))?;
        Ok(Crew { engine: self, callers, prompts, judge, on })
    }

    /// Grades a run's stored replies again; the model that answered is not asked. Overrides stay,
    /// and so do a judge's earlier grades unless the settings name a judge now. Without
    /// one, the rule stands where a judge had failed.
    pub async fn rescore(&self, run: RunId, settings: &Settings) -> Result<(Run, Vec<Answer>)> {
        let before = self.store.run(run)?;
        let _lock = self.store.claim(run)?;
        let judge =
            self.judge(settings, Arc::new(Budget::new(settings.budget, None)), Some(run))?;
        let mut answers = self.store.answers(run, Detail::Replies)?;
        let regrade = async |answer: &mut Answer| {
            let (earlier, error) = (answer.grades.take(), answer.error.clone());
            let outcome = answer::grade(answer, judge.as_ref()).await;
            match (&judge, &mut answer.grades) {
                (None, Some(grades)) => {
                    grades.judge = earlier.as_ref().and_then(|earlier| earlier.judge.clone());
                    answer.error = None;
                }
                _ => answer::settle(answer, outcome)?,
            }
            Ok::<_, Fault>((answer.grades != earlier || answer.error != error).then_some(answer.id))
        };
        let graded = answers.iter_mut().filter(|answer| answer.grades.is_some());
        let width = judge.as_ref().map_or(1, Judge::concurrency);
        let changed: HashSet<_> =
            stream::iter(graded).map(regrade).buffer_unordered(width).try_collect().await?;
        self.store
            .save_grades(answers.iter_mut().filter(|answer| changed.contains(&Some(answer.id))))?;
        Ok((self.end(run, before.state, before.message.as_deref())?, answers))
    }
}

impl Crew<'_> {
    async fn answer(&self, mut answer: Answer) -> Result<(), Fault> {
        let (trial, question) = (answer.trial.clone(), answer.question.clone());
        let requests = answer::requests(&self.prompts[&trial.prompt], &trial, &question);
        let requests = requests.map_err(anyhow::Error::from)?;
        let mut outcome =
            answer::collect(&mut answer, &requests, &self.callers[&trial.model], self.on).await;
        if outcome.is_ok() {
            outcome = answer::grade(&mut answer, self.judge.as_ref()).await;
        }
        answer::settle(&mut answer, outcome)?;
        self.engine.store.save_grades([&mut answer])?;
        (self.on)(Event::Answered(Box::new(answer)));
        // Cached answers never wait, and would starve all other work on this thread.
        tokio::task::consume_budget().await;
        Ok(())
    }
}
