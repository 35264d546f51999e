//! The loop of a search: pick a parent, try a child, and at the end compare with the start.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rand::Rng;
use rand::seq::SliceRandom;
use tokio_util::sync::CancellationToken;

use super::search::{Candidate, Conclusion, Outcome, Search, Step, mean};
use super::{BATCH, examples, requests_each};
use crate::engine::Engine;
use crate::engine::budget::Budget;
use crate::engine::call::{Account, Fault};
use crate::engine::consent::{Agreed, Prepared};
use crate::engine::plan::Plan;
use crate::engine::reflect::Reflector;
use crate::engine::weak_spots;
use crate::engine::work::{Event, Work};
use crate::engine::workspace::Workspace;
use crate::error::bad_input;
use crate::llm::{Delta, Stage, Urgency};
use crate::prompt::{Marker, Prompt};
use crate::store::{Answer, Detail, PromptId, RunKind, RunState, scored};
use crate::{grade, seed};

/// Ends a search that only a limit in dollars bounds, on a model that costs nothing.
const MOST_STEPS: usize = 200;
/// The best prompt may be a good deal longer, and so dearer, than the start.
const FINAL_MARGIN: f64 = 4.0;

/// A search that is about to begin or go on.
pub struct Searching {
    pub(super) workspace: Workspace,
    pub search: Search,
    /// The text that it starts from.
    pub(super) start: String,
}

/// Hears of the search as it stands, and of what it is doing.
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
        evolution.note("").await?;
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
                    return Err(anyhow!("the budget is too small to score the starting prompt; resume with a larger one").into());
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
        let last =
            self.prepare(start.source(), &parts.held_out, RunKind::Batch).await?.preview.estimate;
        let kept = (2 * parts.held_out.len() * each) as u64;
        self.allow(last.dollars.unwrap_or(0.0) * FINAL_MARGIN, kept);
        if self.search.candidates.is_empty() {
            self.validate(self.search.start, None, "the start").await?;
        }

        let Search { conditions, reflector, limits, .. } = &self.search;
        let account = Account {
            budget: self.phase.budget.clone(),
            session: Some(self.workspace.session.id),
            ..Account::new(*limits, Urgency::Batch)
        };
        let model = reflector.as_ref().unwrap_or(&conditions.model);
        let spots = self.search.weak_spots.clone();
        let reflector = self.engine.reflector(model, &conditions.params, &account, spots)?;

        let dearest = ((2 * BATCH + parts.validation.len()) * each + 1) as u64;
        while self.search.steps.len() < MOST_STEPS
            && self
                .search
                .max_requests
                .is_none_or(|most| self.search.requests + dearest + kept <= most)
            && self.search.can_improve()
        {
            let step = self.step(&reflector).await?;
            self.search.steps.push(step);
            self.note("").await?;
        }
        Ok(())
    }

    async fn step(&mut self, reflector: &Reflector) -> Result<Step, Halt> {
        let number = self.search.steps.len();
        let mut rng = seed::rng(self.search.conditions.params.seed, &["step", &number.to_string()]);
        let (parent, mut batch) =
            (self.search.parent(&mut rng), self.search.parts.training.clone());
        batch.shuffle(&mut rng);
        batch.truncate(BATCH);
        let prompt = self.prompt(parent).await?;
        let answers = self.ask(parent, &batch, RunKind::Search, "a training batch").await?;
        self.seen.extend(answers.iter().cloned());
        let mut misses: Vec<&Answer> =
            answers.iter().filter(|answer| answer.score() < Some(1.0)).collect();
        misses.sort_by(|one, other| other.size_of_miss().total_cmp(&one.size_of_miss()));
        let with_examples = examples::add(&prompt, &self.seen).filter(|_| number % 2 == 1);
        let (change, child) = match with_examples {
            _ if misses.is_empty() => {
                ("no change".to_owned(), Err("nothing in the batch was missed".to_owned()))
            }
            Some((child, added)) => {
                (format!("added {}", crate::text::count(added, "example")), Ok(child))
            }
            None => {
                let (marker, name) = section_to_rewrite(&prompt, &mut rng);
                self.note(&format!("rewriting {name} of r{parent}")).await?;
                let mut sink = drop;
                let rewrite =
                    reflector.rewrite(&prompt, &marker, &misses, number as u32, &mut sink);
                let child =
                    match self.stop.run_until_cancelled(rewrite).await.ok_or(Halt::Stopped)? {
                        Err(fault) if !fault.stops_the_run() => Err(fault.to_string()),
                        child => child?,
                    };
                (format!("rewrote {name}"), child)
            }
        };
        let child = match child {
            Ok(child) => self.admit(child).await,
            rejected => rejected,
        };
        let outcome = match child {
            Err(why) => Outcome::Rejected { why },
            Ok(child) => {
                self.try_child(&child, parent, &change, &batch, mean(&scores(&answers, &batch)))
                    .await?
            }
        };
        Ok(Step { parent, change, outcome })
    }

    /// The child, unless it breaks the template or leaks an answer that it will be scored on.
    async fn admit(&self, child: String) -> Result<String, String> {
        let scored = [&self.search.parts.validation[..], &self.search.parts.held_out].concat();
        let prepared = self.prepare(&child, &scored, RunKind::Search).await;
        let leaks = prepared.map_err(|error| format!("{error:#}"))?.preview.leaks;
        leaks.first().map_or(Ok(child), |leak| Err(format!("it leaks on {leak}")))
    }

    async fn try_child(
        &mut self,
        child: &str,
        parent: u32,
        change: &str,
        batch: &[String],
        old: f64,
    ) -> Result<Outcome, Halt> {
        let (id, text, note) = (self.id(), child.to_owned(), format!("optimiser: {change}"));
        let revising = self
            .engine
            .blocking(move |engine| engine.store.revise(&id, &text, Some(parent), &note));
        let revision = revising.await?;
        if self.search.candidates.iter().any(|known| known.revision == revision) {
            return Ok(Outcome::Rejected { why: format!("it is r{revision} again") });
        }
        let answers = self.ask(revision, batch, RunKind::Search, "a training batch").await?;
        let batch = [old, mean(&scores(&answers, batch))];
        self.seen.extend(answers);
        if self.search.metric.gain(batch[1] - batch[0]) <= 1e-9 {
            return Ok(Outcome::NoBetter { revision, batch });
        }
        Ok(Outcome::Kept {
            revision,
            batch,
            validation: self.validate(revision, Some(parent), change).await?,
        })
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
            return Err(bad_input!(
                "no answer on {} could be scored; free text needs --judge",
                self.search.task
            )
            .into());
        }
        let (scores, requests) = (scores(&answers, &materials), self.search.requests);
        let validation = mean(&scores);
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
        self.allow(0.0, 0);
        let (start, materials) = (self.search.start, self.search.parts.held_out.clone());
        let revision = self.search.best().map_or(start, |best| best.revision);
        let old = self.ask(start, &materials, RunKind::Batch, "the final comparison").await?;
        let new = match revision == start {
            true => old.clone(),
            false => self.ask(revision, &materials, RunKind::Batch, "the final comparison").await?,
        };
        let grade::Comparison { n, before, after, difference, difference_ci, verdict, .. } =
            grade::compare(&scored(&old), &scored(&new))
                .context("no final answer could be scored")?;
        let constant = grade::metrics(&scored(&new)).baselines.constant;
        let baseline = if self.search.metric == grade::Measure::Mae {
            constant.mae
        } else {
            constant.accuracy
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

    /// Begins a phase that may use what is left, but for these dollars and requests.
    fn allow(&mut self, kept_dollars: f64, kept_requests: u64) {
        self.search = self.current();
        let Search { dollars, requests, max_requests, limits, .. } = self.search;
        let left = Budget::new(
            limits.budget.map(|most| most - dollars - kept_dollars),
            max_requests.map(|most| most.saturating_sub(requests + kept_requests)),
        );
        self.phase =
            Phase { budget: Arc::new(left), dollars_before: dollars, requests_before: requests };
    }

    /// The search with what has been spent up to now.
    fn current(&self) -> Search {
        let (dollars, requests) = self.phase.budget.used();
        Search {
            dollars: self.phase.dollars_before + dollars,
            requests: self.phase.requests_before + requests,
            ..self.search.clone()
        }
    }

    /// The job that stores the search as it stands.
    fn saving(&self) -> impl FnOnce() -> Result<()> + Send + 'static {
        let (store, session) = (self.engine.store.clone(), self.workspace.session.clone());
        let search = self.current();
        move || store.save_document(&session, &search)
    }

    async fn note(&mut self, doing: &str) -> Result<()> {
        self.search = self.current();
        self.engine.background.wait(self.saving()).await?;
        (self.on)(&self.search, doing);
        Ok(())
    }

    fn id(&self) -> PromptId {
        self.workspace.prompt_id(&self.search.task, &self.search.strategy)
    }

    async fn prompt(&self, revision: u32) -> Result<Prompt> {
        let id = self.id();
        let revision =
            self.engine.blocking(move |engine| engine.store.revision(&id, revision)).await?;
        Ok(Prompt::parse(&revision.text)?)
    }

    async fn prepare(
        &self,
        text: &str,
        materials: &[String],
        kind: RunKind,
    ) -> Result<Prepared<Plan>> {
        let workspace = self.workspace.clone();
        let order = self.search.order(&workspace.dataset, text, materials, kind)?;
        self.engine.blocking(move |engine| engine.prepare(&workspace, &order)).await
    }

    async fn ask(
        &mut self,
        revision: u32,
        materials: &[String],
        kind: RunKind,
        purpose: &str,
    ) -> Result<Vec<Answer>, Halt> {
        let doing = format!("running r{revision} on {purpose}");
        self.note(&doing).await?;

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
        self.note(&doing).await?;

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
    others
        .pop()
        .filter(|_| rng.random_ratio(1, 3))
        .unwrap_or((Marker::Knowledge, "the knowledge".into()))
}
