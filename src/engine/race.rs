//! Racing variants on all `dev` materials, so that a clear loser costs no more.
//!
//! Each variant has a batch of its own. They take turns on the same materials, and after each round
//! every one is compared with the leader.

use std::sync::Arc;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::Engine;
use super::budget::{Budget, Used};
use super::consent::{Agreed, Prepared};
use super::plan::Plan;
use super::variants::{Lineup, Variant};
use super::work::{Event, Work};
use crate::dataset::{Selection, Split};
use crate::error::bad_input;
use crate::grade::{self, Comparison, Metrics, Verdict};
use crate::store::{Answer, Detail, Run, RunId, RunKind, RunState, Sample, scored};
use crate::text::count;

/// Fewer materials than this seldom settle anything.
const SMALLEST_ROUND: usize = 12;

/// How many materials have been asked after the next round, which adds a quarter of those so far.
pub(super) fn end_of_round(asked: usize, total: usize) -> usize {
    (asked + SMALLEST_ROUND.max(asked / 4)).min(total)
}

/// A race that is about to begin.
pub struct Racing {
    labels: Vec<String>,
    plans: Vec<Plan>,
    materials: usize,
    dollars: Option<f64>,
}

/// How a race stands.
#[derive(Debug, Clone)]
pub struct Race {
    /// In the lineup's order.
    pub runners: Vec<Runner>,
    pub materials: usize,
    /// How many materials the variants that are still in have been asked about.
    pub asked: usize,
    /// The index of the best so far.
    pub leader: Option<usize>,
    pub requests: u64,
    pub dollars: f64,
}

/// One variant in a race.
#[derive(Debug, Clone)]
pub struct Runner {
    pub label: String,
    pub run: RunId,
    pub asked: usize,
    pub metrics: Metrics,
    /// The leader has none. A variant that is out keeps the one that put it out.
    pub behind: Option<Gap>,
}

/// The comparison of the leader, before, with a variant, after.
#[derive(Debug, Clone)]
pub struct Gap {
    pub leader: String,
    pub comparison: Comparison,
}

impl Runner {
    pub fn has_lost(&self) -> bool {
        self.behind.as_ref().is_some_and(|gap| gap.comparison.verdict == Verdict::Worse)
    }

    /// More is better.
    fn merit(&self) -> Option<f64> {
        self.metrics.mae.map(|mae| -mae).or(self.metrics.accuracy)
    }
}

impl Race {
    pub fn is_done(&self) -> bool {
        self.asked == self.materials
    }

    /// The leader, once every other variant has lost.
    pub fn winner(&self) -> Option<&Runner> {
        let left = self.runners.iter().filter(|runner| !runner.has_lost()).count();
        self.runners.get(self.leader?).filter(|_| left == 1)
    }

    /// A sentence on who is ahead.
    pub fn conclusion(&self) -> String {
        match (self.winner(), self.leader) {
            (Some(winner), _) => format!("{} wins.", winner.label),
            (None, Some(at)) => {
                format!("{} leads, but that could be noise.", self.runners[at].label)
            }
            (None, None) => "No round was finished.".to_owned(),
        }
    }

    /// Finds the leader of those that are still in, and compares the others with it.
    fn weigh(&mut self, answers: &[Vec<Answer>]) {
        let is_in = |at: &usize| !self.runners[*at].has_lost();
        let still_in: Vec<usize> = (0..self.runners.len()).filter(is_in).collect();
        for &at in &still_in {
            self.runners[at].asked = self.asked;
            self.runners[at].metrics = grade::metrics(&scored(&answers[at]));
        }

        // Of equals, `max_by` takes the last, which is then the first in the lineup.
        let merits = still_in.iter().rev().filter_map(|&at| Some((at, self.runners[at].merit()?)));
        self.leader = merits.max_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(at, _)| at);
        let Some(leader) = self.leader else { return };

        // Any variant may come to lead, so the level is shared among all pairs.
        let pairs = self.runners.len() * (self.runners.len() - 1) / 2;
        let best = scored(&answers[leader]);
        let label = self.runners[leader].label.clone();
        for at in still_in {
            let comparison = grade::compare_among(&best, &scored(&answers[at]), pairs);
            let gap = comparison.map(|comparison| Gap { leader: label.clone(), comparison });
            self.runners[at].behind = gap.filter(|_| at != leader);
        }
    }
}

/// Hears of the race as it stands, after each answer.
pub type Progress<'a> = &'a (dyn Fn(&Race) + Sync);

struct Rounds<'a> {
    engine: &'a Engine,
    race: Race,
    /// These two are in the runners' order.
    runs: Vec<Run>,
    answers: Vec<Vec<Answer>>,
    budget: Arc<Budget>,
    stop: &'a CancellationToken,
    on: Progress<'a>,
}

impl Engine {
    /// The estimate is that of asking every variant about every material.
    pub fn prepare_race(&self, lineup: &Lineup, limit: Option<usize>) -> Result<Prepared<Racing>> {
        let selection = Selection {
            tasks: vec![lineup.prompt.task.clone()],
            splits: vec![Split::Dev],
            limit,
            ..Selection::default()
        };
        let seed = lineup.settings.conditions.params.seed;
        let questions = lineup.workspace.dataset.select(&selection, seed)?;
        let questions: Vec<_> = questions.into_iter().map(Arc::new).collect();

        let Prepared { mut preview, work: plans } =
            self.prepare_each(lineup, &questions, RunKind::Batch, Sample::Fair)?;
        preview.notes.push(format!(
            "{} on {}; a clear loser takes fewer requests",
            count(plans.len(), "variant"),
            count(questions.len(), "dev material")
        ));

        let work = Racing {
            labels: lineup.variants().iter().map(Variant::label).collect(),
            plans,
            materials: questions.len(),
            dollars: lineup.settings.limits.budget,
        };
        Ok(Prepared { preview, work })
    }

    /// Goes on until the materials run out or it is stopped. The winner is asked about all of them.
    pub async fn race(
        &self,
        Agreed(racing): Agreed<Racing>,
        stop: &CancellationToken,
        on: Progress<'_>,
    ) -> Result<Race> {
        let Racing { labels, plans, materials, dollars } = racing;
        let works = self.blocking(move |engine| engine.start_each(Agreed(plans))).await?;
        let runs: Vec<Run> = works.into_iter().map(|work| work.run).collect();

        let runner = |(label, run): (String, &Run)| Runner {
            label,
            run: run.id,
            asked: 0,
            metrics: grade::metrics(&[]),
            behind: None,
        };
        let runners = labels.into_iter().zip(&runs).map(runner).collect();
        let mut rounds = Rounds {
            engine: self,
            race: Race { runners, materials, asked: 0, leader: None, requests: 0, dollars: 0.0 },
            answers: vec![Vec::new(); runs.len()],
            runs,
            budget: Arc::new(Budget::new(dollars, None)),
            stop,
            on,
        };

        while !rounds.race.is_done() && rounds.next().await? {}
        Ok(rounds.standing())
    }
}

impl Rounds<'_> {
    fn standing(&self) -> Race {
        let Used { dollars, requests } = self.budget.used();
        Race { requests, dollars, ..self.race.clone() }
    }

    /// Gives whether the round came to its end.
    async fn next(&mut self) -> Result<bool> {
        let end = end_of_round(self.race.asked, self.race.materials);
        let is_in = |at: &usize| !self.race.runners[*at].has_lost();
        let still_in: Vec<usize> = (0..self.runs.len()).filter(is_in).collect();
        for &at in &still_in {
            let Some(answers) = self.ask(at, end).await? else {
                return Ok(false);
            };
            self.answers[at] = answers;
        }

        self.race.asked = end;
        self.race.weigh(&self.answers);
        if self.race.leader.is_none() {
            return Err(bad_input!("no answer has a score; free text needs --judge").into());
        }

        for at in still_in {
            if self.race.runners[at].has_lost() && !self.race.is_done() {
                self.retire(at).await?;
            }
        }
        (self.on)(&self.standing());
        Ok(true)
    }

    /// Takes one variant to the round's end, and gives its answers. `None` when it was stopped.
    async fn ask(&self, at: usize, end: usize) -> Result<Option<Vec<Answer>>> {
        let work = Work {
            stop: self.stop.clone(),
            budget: Some(self.budget.clone()),
            until: Some(end),
            ..Work::new(self.runs[at].clone())
        };
        let listener = |event| {
            if matches!(event, Event::Answered(_)) {
                (self.on)(&self.standing());
            }
        };
        let ended = self.engine.work(work, &listener).await?;

        let run = ended.id;
        let reading = self.engine.blocking(move |engine| engine.store.answers(run, Detail::Grades));
        let answers = reading.await?;

        let label = &self.race.runners[at].label;
        match ended.state {
            RunState::Done | RunState::Incomplete | RunState::Paused if ended.graded > 0 => {
                // Paused by the user, it has not come as far as the others.
                Ok((ended.finished() == end).then_some(answers))
            }
            RunState::Running | RunState::Cancelled | RunState::Interrupted => Ok(None),
            RunState::Failed | RunState::OverBudget => bail!(ended.message.unwrap_or_default()),
            RunState::Done | RunState::Incomplete | RunState::Paused => {
                let cause = answers.into_iter().find_map(|answer| answer.error);
                match cause {
                    Some(cause) => bail!("{label}: {cause}"),
                    None => Ok(None),
                }
            }
        }
    }

    /// Leaves a loser's batch as one that can be resumed, with the reason.
    async fn retire(&self, at: usize) -> Result<()> {
        let Runner { run, asked, behind, .. } = self.race.runners[at].clone();
        let why = behind.map(|gap| format!("lost a race to {} after {asked}", gap.leader));
        let ending = self.engine.blocking(move |engine| engine.end(run, RunState::Cancelled, why));
        ending.await.map(drop)
    }
}
