//! Working through a stored run until it is done or stopped.

use std::cell::Cell;
use std::collections::HashMap;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::Engine;
use super::budget::Budget;
use super::call::{Account, Caller, Fault};
use super::judge::Judge;
use super::solver::SolverEvent;
use super::tool_round::MOST_ROUNDS;
use super::vote::{Vote, by_rule};
use crate::grade::Grade;
use crate::llm::{Delta, Urgency};
use crate::prompt::{Message, Prompt};
use crate::store::{Answer, Ballot, Conditions, Grades, Run, RunId, RunKind, RunState};

/// How often a run notes its time and looks whether another process wants it stopped.
const HEARTBEAT: Duration = Duration::from_millis(400);

/// Work on a stored run, which the user has agreed to: its start, or a resumption.
pub struct Work {
    /// As it stood before this work, with the limits that now hold.
    pub run: Run,
    /// Cancels at once.
    pub stop: CancellationToken,
    /// Shared with other work; without it, the run's own budget holds.
    pub(super) budget: Option<Arc<Budget>>,
    /// Pauses once this many of the run's questions have been asked.
    pub(super) until: Option<usize>,
}

impl Work {
    pub(super) fn new(run: Run) -> Self {
        Self { run, stop: CancellationToken::new(), budget: None, until: None }
    }

    /// The same work, to go on with elsewhere once it has been stopped here.
    pub fn successor(&self) -> Self {
        Self::new(self.run.clone())
    }

    fn account(&self, spent: f64) -> Account {
        let Run { id, kind, limits, .. } = self.run;
        let left = limits.budget.map(|dollars| (dollars - spent).max(0.0));
        Account {
            limits,
            budget: self.budget.clone().unwrap_or_else(|| Arc::new(Budget::new(left, None))),
            urgency: if kind == RunKind::Ask { Urgency::Interactive } else { Urgency::Batch },
            run: Some(id),
            session: Some(self.run.session.id),
        }
    }
}

/// What happens while a run is worked on.
#[derive(Debug, Clone)]
pub enum Event {
    /// An answer is begun, with one conversation for each of these experts.
    Asked {
        experts: Vec<Option<String>>,
    },
    Delta {
        position: usize,
        delta: Delta,
    },
    /// Outside batches: an expert's reply is whole and stored, and this is its grade by rule.
    Replied {
        ballot: Box<Ballot>,
        grade: Box<Grade>,
    },
    /// Outside batches: the expert is sent this in return, and will reply again.
    Responded {
        position: usize,
        response: Vec<Message>,
    },
    /// An answer is graded, or has failed, and is stored.
    Answered(Box<Answer>),
}

/// Receives events.
pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);

/// Who answers and who judges under one set of conditions.
struct Callers {
    conditions: Conditions,
    caller: Caller,
    judge: Option<Judge>,
}

/// What the answers of a run are asked with.
struct Worker<'a> {
    engine: &'a Engine,
    callers: Vec<Callers>,
    /// By the trial's id: its prompt, and the index of its callers.
    trials: HashMap<i64, (Prompt, usize)>,
    listener: Listener<'a>,
}

impl Engine {
    /// Asks what is pending or failed. How the run ended is in its state; `Err` means that it
    /// could not start or that the database failed.
    pub async fn work(&self, work: Work, listener: Listener<'_>) -> Result<Run> {
        let Run { id, limits, .. } = work.run;
        let beginning = self.blocking(move |engine| {
            let lock = engine.store.claim(id)?;
            engine.store.begin(id, limits)?;
            Ok(lock)
        });
        let _lock = beginning.await?;
        tracing::info!(run = id, label = work.run.label, ?limits, "run begins");

        let outcome = self.work_claimed(&work, listener).await;
        let (state, message) = match &outcome {
            Ok(state) => (*state, None),
            Err(fault @ Fault::OverBudget) => (RunState::OverBudget, Some(fault.to_string())),
            Err(fault) => (RunState::Failed, Some(format!("{fault:#}"))),
        };
        tracing::info!(run = id, %state, message, "run ends");

        let ending = self.blocking(move |engine| {
            let run = engine.end(id, state, message)?;
            // A run that got nowhere must not replace an earlier file with empty rows.
            if run.kind == RunKind::Predict
                && run.graded > 0
                && let Err(error) = engine.write_predictions(id)
            {
                engine.store.end(id, RunState::Failed, Some(&format!("{error:#}")))?;
                return Err(error);
            }
            Ok(run)
        });
        let ended = ending.await;
        if let Err(Fault::Other(error)) = outcome { Err(error) } else { ended }
    }

    /// Stores how a run ended: in this state, unless it has no question left.
    pub(super) fn end(&self, run: RunId, state: RunState, message: Option<String>) -> Result<Run> {
        self.note_mae(run)?;
        let now = self.store.run(run)?;
        let state = match (now.finished() == now.total, now.errors) {
            (true, 0) => RunState::Done,
            (true, _) => RunState::Incomplete,
            (false, _) => state,
        };
        self.store.end(run, state, message.as_deref())?;
        Ok(Run { state, message, ..now })
    }

    async fn work_claimed(&self, work: &Work, listener: Listener<'_>) -> Result<RunState, Fault> {
        let id = work.run.id;
        let read = self
            .blocking(move |engine| Ok((engine.store.run(id)?, engine.store.open_answers(id)?)));
        let (run, mut open) = read.await?;
        if let Some(until) = work.until {
            open.truncate(until.saturating_sub(run.graded));
        }
        let worker = Worker::new(self, &open, &work.account(run.spent), listener)?;

        let paused = Cell::new(false);
        let noted = Cell::new(Instant::now());
        let heartbeat = || {
            let seconds = noted.replace(Instant::now()).elapsed().as_secs_f64();
            self.blocking(move |engine| engine.store.heartbeat(id, seconds))
        };

        let asking = stream::iter(open)
            .take_while(|_| ready(!paused.get()))
            .map(Ok)
            .try_for_each_concurrent(worker.concurrency(), |answer| worker.answer(answer));

        let watching = async {
            let mut beats = 0;
            loop {
                sleep(HEARTBEAT).await;
                // The more answers there are, the longer this takes and the less it changes.
                beats += 1;
                if beats % (2 + run.total / 200) == 0 {
                    self.blocking(move |engine| engine.note_mae(id)).await?;
                }
                match heartbeat().await? {
                    // A pause lets what is in flight finish, since it is paid for.
                    Some(RunState::Paused) => paused.set(true),
                    Some(state) => return Ok(state),
                    None => {}
                }
            }
        };

        let has_paused = || paused.get() || work.until.is_some();
        let outcome = tokio::select! {
            biased;
            () = work.stop.cancelled() => Ok(RunState::Cancelled),
            wanted = watching => wanted,
            asked = asking => asked.map(|()| if has_paused() { RunState::Paused } else { RunState::Done }),
        };

        heartbeat().await?;
        outcome
    }
}

impl<'a> Worker<'a> {
    fn new(
        engine: &'a Engine,
        answers: &[Answer],
        account: &Account,
        listener: Listener<'a>,
    ) -> Result<Self> {
        let mut worker = Self { engine, callers: Vec::new(), trials: HashMap::new(), listener };
        for Answer { trial, .. } in answers {
            if !worker.trials.contains_key(&trial.id) {
                let callers = worker.callers_for(&trial.conditions, account)?;
                worker.trials.insert(trial.id, (Prompt::parse(&trial.prompt)?, callers));
            }
        }
        Ok(worker)
    }

    /// Trials that ask alike share their callers, and so their limit on requests in flight.
    fn callers_for(&mut self, conditions: &Conditions, account: &Account) -> Result<usize> {
        if let Some(known) =
            self.callers.iter().position(|one| one.conditions.asks_like(conditions))
        {
            return Ok(known);
        }
        self.callers.push(Callers {
            conditions: conditions.clone(),
            caller: self.engine.caller(&conditions.model, &conditions.params, account)?,
            judge: self.engine.judge(conditions, account)?,
        });
        Ok(self.callers.len() - 1)
    }

    fn concurrency(&self) -> usize {
        self.callers.iter().map(|callers| callers.caller.concurrency).sum::<usize>().max(1)
    }

    async fn answer(&self, mut answer: Answer) -> Result<(), Fault> {
        let outcome = self.solve(&mut answer).await;
        record_error(&mut answer, outcome)?;

        let saved = self.engine.blocking(move |engine| {
            for note in answer.ballots.iter().flat_map(|ballot| ballot.reply.notes()) {
                engine.store.add_note(answer.run, note)?;
            }
            let is_calling = answer.ballots.iter().any(|one| !one.reply.tool_calls.is_empty());
            if is_calling && answer.error.is_none() {
                let note =
                    format!("the model was stopped after {MOST_ROUNDS} rounds of tool calls");
                engine.store.add_note(answer.run, &note)?;
            }
            engine.store.save_grades([&mut answer])?;
            Ok(Box::new(answer))
        });
        (self.listener)(Event::Answered(saved.await?));
        Ok(())
    }

    /// Gets the replies that the answer still lacks, and grades them.
    async fn solve(&self, answer: &mut Answer) -> Result<(), Fault> {
        let Answer { id, trial, question, repeat, ballots, grades, .. } = answer;
        let (prompt, callers) = &self.trials[&trial.id];
        let Callers { caller, judge, .. } = &self.callers[*callers];
        let vote = Vote::new(prompt, trial, question, *repeat).map_err(anyhow::Error::from)?;

        let listener = self.listener;
        let is_watched = caller.account.urgency == Urgency::Interactive;
        let rubric = &question.rubric;
        listener(Event::Asked {
            experts: vote.requests.iter().map(|r| r.expert.clone()).collect(),
        });
        let on_event = |event: SolverEvent| match event {
            SolverEvent::Delta { position, delta } => listener(Event::Delta { position, delta }),
            SolverEvent::Replied(ballot) if is_watched => {
                listener(Event::Replied {
                    ballot: Box::new(ballot.clone()),
                    grade: Box::new(by_rule(rubric, &ballot.reply)),
                });
            }
            SolverEvent::Response { position, response } if is_watched => {
                listener(Event::Responded { position, response: response.to_vec() });
            }
            SolverEvent::Replied(_) | SolverEvent::Response { .. } => {}
        };

        let rule = caller.solve(&vote, ballots, Some(*id), &on_event).await?;
        let grades = grades.insert(Grades { rule, judge: None });
        if let Some(judge) = judge {
            grades.judge = judge.panel(rubric, ballots, &grades.rule).await?;
        }
        Ok(())
    }
}

/// Records a fault that concerns only this answer in it, and hands back any other.
pub(super) fn record_error(answer: &mut Answer, outcome: Result<(), Fault>) -> Result<(), Fault> {
    answer.error = match outcome {
        Err(fault) if fault.stops_the_run() => return Err(fault),
        outcome => outcome.err().map(|fault| fault.to_string()),
    };
    Ok(())
}
