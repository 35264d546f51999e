//! The loop of a search: pick a parent, try a child, and at the end compare with the start.

mod runs;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rand::Rng;
use rand::seq::SliceRandom;
use tokio_util::sync::CancellationToken;

use super::search::{Candidate, Conclusion, Outcome, Search, Step};
use super::{BATCH, examples, requests_each, turns};
use crate::engine::Engine;
use crate::engine::budget::Budget;
use crate::engine::call::{Account, Fault};
use crate::engine::consent::Agreed;
use crate::engine::reflect::Reflector;
use crate::engine::weak_spots;
use crate::engine::workspace::Workspace;
use crate::error::bad_input;
use crate::grade::{self, mean};
use crate::llm::Urgency;
use crate::prompt::{Marker, Prompt};
use crate::seed;
use crate::store::{Answer, PromptId, RunKind, scored};
use crate::text::count;

/// Ends a search that only a limit in dollars bounds, on a model that costs nothing.
const MOST_STEPS: usize = 200;
/// The best prompt may be much longer, and so cost more, than the start.
const FINAL_MARGIN: f64 = 4.0;

/// A search that is about to begin or go on.
pub struct Searching {
    pub(super) workspace: Workspace,
    pub search: Search,
    /// The text that it starts from.
    pub(super) start: String,
}

/// Is called with the current state of the search, and a line that says what it is doing.
pub type Progress<'a> = &'a (dyn Fn(&Search, &str) + Sync);

/// Why work ended early.
enum Halt {
    Stopped,
    OverBudget,
    Failed(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        let error = error.into();
        if matches!(error.downcast_ref(), Some(Fault::OverBudget)) {
            Self::OverBudget
        } else {
            Self::Failed(error)
        }
    }
}

/// A change to a parent prompt.
struct Mutation {
    /// What was changed, for the user.
    change: String,
    /// The new text, or why there is none.
    child: Result<String, String>,
}

struct Evolution<'a> {
    engine: &'a Engine,
    workspace: Workspace,
    stop: &'a CancellationToken,
    search: Search,
    on: Progress<'a>,
    phase: Phase,
    /// The training answers so far, from which examples are made.
    seen: Vec<Answer>,
}

/// What a phase of the search may use, and what was used before it.
struct Phase {
    budget: Arc<Budget>,
    dollars_before: f64,
    requests_before: u64,
}

impl Engine {
    /// Goes on with a search until it is concluded or stopped.
    pub async fn optimize(
        &self,
        Agreed(searching): Agreed<Searching>,
        stop: &CancellationToken,
        on: Progress<'_>,
    ) -> Result<Search> {
        let Searching { workspace, mut search, start } = searching;
        let session = workspace.session.clone();
        let claiming = self.blocking(move |engine| {
            if search.start == 0 {
                let id = PromptId::new(&session, &search.task, &search.strategy);
                search.start = engine.store.revise(&id, &start, None, "")?;
                engine.store.save_document(&session, &search)?;
            }
            let claim = engine.store.claim_document::<Search>(&session, &search.name)?;
            let claim =
                claim.ok_or_else(|| bad_input!("the search {} is already running", search.name))?;
            Ok((search, claim))
        });
        let (search, _claim) = claiming.await?;

        let phase = Phase {
            budget: Arc::default(),
            dollars_before: search.dollars,
            requests_before: search.requests,
        };
        let mut evolution =
            Evolution { engine: self, workspace, stop, search, on, phase, seen: Vec::new() };
        let outcome = evolution.run().await;
        evolution.report("").await?;
        match outcome {
            Ok(()) | Err(Halt::Stopped) => Ok(evolution.search),
            Err(Halt::OverBudget) => Err(anyhow!(
                "the budget does not cover the final comparison; resume with a larger one"
            )),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

impl Evolution<'_> {
    async fn run(&mut self) -> Result<(), Halt> {
        if !self.search.searched {
            match self.evolve().await {
                Err(Halt::OverBudget) if self.search.candidates.is_empty() => {
                    let cause = "the budget is too small to score the starting prompt";
                    return Err(anyhow!("{cause}; resume with a larger one").into());
                }
                Ok(()) | Err(Halt::OverBudget) => self.search.searched = true,
                halted => return halted,
            }
        }
        if self.search.conclusion.is_none() { self.conclude().await } else { Ok(()) }
    }

    async fn evolve(&mut self) -> Result<(), Halt> {
        let start = self.prompt(self.search.start).await?;
        let parts = self.search.parts.clone();
        let each = requests_each(&start, &self.search.conditions);
        // The final comparison is paid for first.
        let final_run = self.prepare(start.source(), &parts.held_out, RunKind::Batch).await?;
        let first_turns = final_run.preview.estimate.dollars.unwrap_or(0.0);
        let reserved_dollars =
            first_turns * turns(&start, &self.search.conditions) as f64 * FINAL_MARGIN;
        let reserved_requests = (2 * parts.held_out.len() * each) as u64;
        self.begin_phase(reserved_dollars, reserved_requests);

        if self.search.candidates.is_empty() {
            self.validate(self.search.start, None, "the start").await?;
        }

        let reflector = self.reflector()?;
        let most_in_a_step = ((2 * BATCH + parts.validation.len()) * each + 1) as u64;
        while self.search.steps.len() < MOST_STEPS
            && self.search.can_afford(most_in_a_step + reserved_requests)
            && self.search.can_improve()
        {
            let step = self.step(&reflector).await?;
            self.search.steps.push(step);
            self.report("").await?;
        }
        Ok(())
    }

    fn reflector(&self) -> Result<Reflector, Halt> {
        let Search { conditions, reflector, limits, weak_spots, .. } = &self.search;
        let account = Account {
            budget: self.phase.budget.clone(),
            session: Some(self.workspace.session.id),
            ..Account::new(*limits, Urgency::Batch)
        };
        let model = reflector.as_ref().unwrap_or(&conditions.model);
        Ok(self.engine.reflector(model, &conditions.params, &account, weak_spots.clone())?)
    }

    /// Runs a parent on a training batch, changes it, and tries the child on the same batch.
    async fn step(&mut self, reflector: &Reflector) -> Result<Step, Halt> {
        let number = self.search.steps.len();
        let mut rng = seed::rng(self.search.conditions.params.seed, &["step", &number.to_string()]);
        let parent = self.search.parent(&mut rng);
        let mut batch = self.search.parts.training.clone();
        batch.shuffle(&mut rng);
        batch.truncate(BATCH);

        let answers = self.ask(parent, &batch, RunKind::Search, "a training batch").await?;
        self.seen.extend(answers.iter().cloned());

        let Mutation { change, child } = self.mutate(reflector, parent, &answers, &mut rng).await?;
        let child = match child {
            Ok(child) => self.admit(child).await,
            rejected => rejected,
        };
        let outcome = match child {
            Err(why) => Outcome::Rejected { why },
            Ok(child) => {
                let parent_mean = mean(scores(&answers, &batch)).unwrap_or(0.0);
                self.try_child(&child, parent, &change, &batch, parent_mean).await?
            }
        };
        Ok(Step { parent, change, outcome })
    }

    /// Every second step adds examples if it can. The others have a section rewritten.
    async fn mutate(
        &mut self,
        reflector: &Reflector,
        parent: u32,
        answers: &[Answer],
        rng: &mut impl Rng,
    ) -> Result<Mutation, Halt> {
        let mut misses: Vec<&Answer> =
            answers.iter().filter(|answer| answer.score() < Some(1.0)).collect();
        misses.sort_by(|one, other| other.size_of_miss().total_cmp(&one.size_of_miss()));
        if misses.is_empty() {
            let child = Err("nothing in the batch was missed".to_owned());
            return Ok(Mutation { change: "no change".to_owned(), child });
        }

        let number = self.search.steps.len();
        let prompt = self.prompt(parent).await?;
        if number % 2 == 1
            && let Some((child, added)) = examples::add(&prompt, &self.seen)
        {
            let change = format!("added {}", count(added, "example"));
            return Ok(Mutation { change, child: Ok(child) });
        }

        let (marker, name) = section_to_rewrite(&prompt, rng);
        self.report(&format!("rewriting {name} of r{parent}")).await?;
        let mut sink = drop;
        let rewrite = reflector.rewrite(&prompt, &marker, &misses, number as u32, &mut sink);
        let child = match self.stop.run_until_cancelled(rewrite).await.ok_or(Halt::Stopped)? {
            Err(fault) if !fault.stops_the_run() => Err(fault.to_string()),
            child => child?,
        };
        Ok(Mutation { change: format!("rewrote {name}"), child })
    }

    /// The child, unless it breaks the template or leaks an answer that it will be scored on.
    async fn admit(&self, child: String) -> Result<String, String> {
        let scored = [&self.search.parts.validation[..], &self.search.parts.held_out].concat();
        let prepared = self.prepare(&child, &scored, RunKind::Search).await;
        let leaks = prepared.map_err(|error| format!("{error:#}"))?.preview.leaks;
        match leaks.first() {
            Some(leak) => Err(format!("it leaks on {leak}")),
            None => Ok(child),
        }
    }

    async fn try_child(
        &mut self,
        child: &str,
        parent: u32,
        change: &str,
        batch: &[String],
        old: f64,
    ) -> Result<Outcome, Halt> {
        let id = self.id();
        let text = child.to_owned();
        let note = format!("{}{change}", crate::store::Revision::BY_OPTIMISER);
        let revising = self
            .engine
            .blocking(move |engine| engine.store.revise(&id, &text, Some(parent), &note));
        let revision = revising.await?;
        if self.search.candidates.iter().any(|known| known.revision == revision) {
            return Ok(Outcome::Rejected { why: format!("it is r{revision} again") });
        }

        let answers = self.ask(revision, batch, RunKind::Search, "a training batch").await?;
        let new = mean(scores(&answers, batch)).unwrap_or(0.0);
        self.seen.extend(answers);
        if self.search.metric.gain(new - old) <= 1e-9 {
            return Ok(Outcome::NoBetter { revision, batch: [old, new] });
        }

        let validation = self.validate(revision, Some(parent), change).await?;
        Ok(Outcome::Kept { revision, batch: [old, new], validation })
    }

    async fn validate(
        &mut self,
        revision: u32,
        parent: Option<u32>,
        change: &str,
    ) -> Result<f64, Halt> {
        let materials = self.search.parts.validation.clone();
        let answers = self.ask(revision, &materials, RunKind::Search, "validation").await?;

        if answers.iter().all(|answer| answer.score().is_none()) {
            let task = &self.search.task;
            let error = bad_input!("no answer on {task} could be scored; free text needs --judge");
            return Err(error.into());
        }

        let scores = scores(&answers, &materials);
        let requests = self.search.requests;
        let validation = mean(scores.iter().copied()).unwrap_or(0.0);
        if parent.is_none() {
            self.search.weak_spots = self.weak_spots(answers).await?;
        }
        self.search.candidates.push(Candidate {
            revision,
            parent,
            change: change.to_owned(),
            scores,
            requests,
        });
        Ok(validation)
    }

    /// From the start's answers on validation, and those that its earlier batches left.
    async fn weak_spots(&self, mut answers: Vec<Answer>) -> Result<Vec<String>> {
        let workspace = self.workspace.clone();
        let parts = self.search.parts.clone();
        let search = move |engine: &Engine| {
            let Some(first) = answers.first() else { return Ok(Vec::new()) };
            let earlier = engine.dev_answers(&workspace, &first.trial)?;
            answers.extend(earlier.into_iter().filter(|answer| {
                let name = &answer.question.material.name;
                !parts.validation.contains(name) && !parts.held_out.contains(name)
            }));
            Ok(weak_spots::told(&answers))
        };
        self.engine.blocking(search).await
    }

    async fn conclude(&mut self) -> Result<(), Halt> {
        self.begin_phase(0.0, 0);
        let start = self.search.start;
        let materials = self.search.parts.held_out.clone();
        let revision = self.search.best().map_or(start, |best| best.revision);
        let old = self.ask(start, &materials, RunKind::Batch, "the final comparison").await?;
        let new = if revision == start {
            old.clone()
        } else {
            self.ask(revision, &materials, RunKind::Batch, "the final comparison").await?
        };

        let grade::Comparison { n, before, after, difference, difference_ci, verdict, .. } =
            grade::compare(&scored(&old), &scored(&new))
                .context("no final answer could be scored")?;
        let constant = grade::metrics(&scored(&new)).baselines.constant;
        let baseline = match self.search.metric {
            grade::Measure::Mae => constant.mae,
            grade::Measure::Accuracy => constant.accuracy,
        };

        self.search.conclusion = Some(Conclusion {
            revision,
            n,
            before,
            after,
            difference,
            difference_ci,
            verdict,
            baseline,
        });
        Ok(())
    }
}

/// The scores, or in value form the absolute errors, in the order of the materials.
fn scores(answers: &[Answer], materials: &[String]) -> Vec<f64> {
    let errors = grade::Errors::of(&scored(answers));
    let figure = |name: &String| match &errors {
        Some(errors) => {
            let own = errors.questions.iter().find(|one| one.question.material.name == *name);
            own.map(|one| one.error.abs())
        }
        None => answers.iter().find(|answer| answer.question.material.name == *name)?.score(),
    };
    materials.iter().map(|name| figure(name).unwrap_or(0.0)).collect()
}

/// Mostly the knowledge; now and then the system message or an expert's role.
fn section_to_rewrite(prompt: &Prompt, rng: &mut impl Rng) -> (Marker, String) {
    let others = prompt.sections().iter().filter_map(|section| match &section.marker {
        Marker::System => Some((Marker::System, "the system message".to_owned())),
        Marker::Expert(name) => Some((section.marker.clone(), format!("the role of the {name}"))),
        _ => None,
    });
    let mut others: Vec<_> = others.collect();
    others.shuffle(rng);
    match others.pop() {
        Some(other) if rng.random_ratio(1, 3) => other,
        _ => (Marker::Knowledge, "the knowledge".into()),
    }
}
