//! Asking in rounds, so that a part that is settled costs no more.
//!
//! The runs are of their own kind and make no revision. An ablation that was stopped is resumed
//! by starting it again: the rounds are the same, and the cache holds what was asked.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use tokio_util::sync::CancellationToken;

use super::parts;
use super::record::{Ablation, Contribution, Part};
use crate::dataset::Question;
use crate::engine::Engine;
use crate::engine::budget::{Budget, Used};
use crate::engine::consent::Agreed;
use crate::engine::order::{Arm, Order};
use crate::engine::prompts::PromptChoice;
use crate::engine::race::end_of_round;
use crate::engine::work::{Event, Work};
use crate::engine::workspace::Workspace;
use crate::error::bad_input;
use crate::grade::compare_among;
use crate::llm::{Delta, Stage};
use crate::store::{Answer, Detail, Document, Limits, RunKind, RunState, Sample, scored};

/// An ablation that is about to begin.
#[derive(Clone)]
pub struct Ablating {
    pub(super) workspace: Workspace,
    pub(super) ablation: Ablation,
    /// In the order of asking.
    pub(super) questions: Vec<Arc<Question>>,
    pub(super) limits: Limits,
}

/// Hears of the ablation as it stands, and of what it is doing.
pub type Progress<'a> = &'a (dyn Fn(&Ablation, &str) + Sync);

impl Ablating {
    pub(super) fn order(
        &self,
        texts: impl IntoIterator<Item = String>,
        questions: &[Arc<Question>],
    ) -> Order {
        let arm = |text| Arm {
            strategy: self.ablation.strategy.clone(),
            prompt: PromptChoice::Text { name: "the prompt".into(), text },
            conditions: self.ablation.conditions.clone(),
            questions: questions.to_vec(),
        };
        let arms = texts.into_iter().map(arm).collect();
        Order::new(RunKind::Ablation, Sample::Fair, arms, self.limits)
    }
}

impl Ablation {
    pub(super) fn without(&self, part: &Part) -> String {
        parts::without(&self.text, &[part.cut_from(part.line - 1)])
    }
}

struct Rounds<'a> {
    engine: &'a Engine,
    work: Ablating,
    budget: Arc<Budget>,
    /// Of the whole prompt and all its variants.
    answers: Vec<Answer>,
    stop: &'a CancellationToken,
    on: Progress<'a>,
}

impl Engine {
    /// Goes on until the ablation is done or stopped. Each round's findings are stored.
    pub async fn ablate(
        &self,
        Agreed(work): Agreed<Ablating>,
        stop: &CancellationToken,
        on: Progress<'_>,
    ) -> Result<Ablation> {
        let session = work.workspace.session.clone();
        let ablation = work.ablation.clone();
        let claiming = self.blocking(move |engine| {
            let known = engine.store.documents::<Ablation>(&session)?;
            if known.iter().all(|one| one.name() != ablation.name()) {
                engine.store.save_document(&session, &ablation)?;
            }
            let claim = engine.store.claim_document::<Ablation>(&session, &ablation.name())?;
            Ok(claim.ok_or_else(|| bad_input!("this prompt's parts are being measured already"))?)
        });
        let _claim = claiming.await?;

        let budget = Arc::new(Budget::new(work.limits.budget, None));
        let mut rounds = Rounds { engine: self, work, budget, answers: Vec::new(), stop, on };
        while !rounds.work.ablation.is_done && rounds.next().await? {}

        rounds.note_spending();
        Ok(rounds.work.ablation)
    }
}

impl Rounds<'_> {
    /// Gives whether the round came to its end.
    async fn next(&mut self) -> Result<bool> {
        let Ablating { ablation, questions, .. } = &self.work;
        let end = end_of_round(ablation.asked, questions.len());
        let open = ablation.parts.iter().filter(|part| part.verdict == Contribution::Undecided);
        let mut variants: Vec<String> = open.map(|part| ablation.without(part)).collect();
        variants.sort();
        variants.dedup();

        // The whole prompt goes first, since a variant without one expert reuses the others' replies.
        let round = &questions[ablation.asked..end];
        for texts in [vec![ablation.text.clone()], variants] {
            let Some(answers) = self.ask(self.work.order(texts, round)).await? else {
                return Ok(false);
            };
            self.answers.extend(answers);
        }

        self.work.ablation.asked = end;
        self.weigh()?;
        self.note_spending();

        let session = self.work.workspace.session.clone();
        let ablation = self.work.ablation.clone();
        self.engine.blocking(move |engine| engine.store.save_document(&session, &ablation)).await?;
        Ok(true)
    }

    /// Compares each open part's variant with the whole prompt, on all answers so far.
    fn weigh(&mut self) -> Result<()> {
        let ablation = &mut self.work.ablation;
        let answers = &self.answers;
        let results = |text: &str| scored(answers.iter().filter(|one| one.trial.prompt == text));
        if answers.iter().all(|answer| answer.score().is_none()) {
            let task = &ablation.task;
            return Err(
                bad_input!("no answer on {task} has a score; free text needs --judge").into()
            );
        }

        let whole = results(&ablation.text);
        let tested = ablation.parts.len();
        for at in 0..tested {
            let part = &ablation.parts[at];
            if part.verdict == Contribution::Undecided
                && let Some(found) =
                    compare_among(&results(&ablation.without(part)), &whole, tested)
            {
                ablation.metric = found.metric;
                ablation.parts[at].measure(&found);
            }
        }

        ablation.errors = answers.iter().filter(|answer| answer.error.is_some()).count();
        ablation.is_done = ablation.asked == self.work.questions.len()
            || ablation.count(Contribution::Undecided) == 0;
        Ok(())
    }

    fn note_spending(&mut self) {
        let Used { dollars, requests } = self.budget.used();
        self.work.ablation.dollars = dollars;
        self.work.ablation.requests = requests;
    }

    /// `None` when it was stopped. The user has agreed to the ablation as a whole.
    async fn ask(&self, order: Order) -> Result<Option<Vec<Answer>>> {
        let workspace = self.work.workspace.clone();
        let storing = self.engine.blocking(move |engine| {
            let mut run = engine.plan(&workspace, &order)?.run;
            run.label = order.label().text(None);
            engine.store.run(engine.store.create_run(&workspace.session, &run)?)
        });
        let budget = Some(self.budget.clone());
        let work = Work { stop: self.stop.clone(), budget, ..Work::new(storing.await?) };

        let ablation = &self.work.ablation;
        let tell = || {
            let requests = crate::text::count(self.budget.used().requests as usize, "request");
            let total = self.work.questions.len();
            (self.on)(ablation, &format!("{} of {total}, {requests}", ablation.asked));
        };
        let listener = |event| match event {
            Event::Answered(_) => tell(),
            Event::Delta { delta: Delta::Progress { stage, done, total }, .. }
                if stage != Stage::Read =>
            {
                (self.on)(ablation, &stage.describe(done, total));
            }
            _ => {}
        };
        tell();
        let ended = self.engine.work(work, &listener).await?;

        let run = ended.id;
        let answers =
            self.engine.blocking(move |engine| engine.store.answers(run, Detail::Grades)).await?;
        match ended.state {
            RunState::Done => Ok(Some(answers)),
            RunState::Incomplete if ended.graded > 0 => Ok(Some(answers)),
            RunState::Incomplete | RunState::Failed | RunState::OverBudget => {
                let cause = ended.message.or_else(|| answers.into_iter().find_map(|one| one.error));
                Err(anyhow!(cause.unwrap_or_default()))
            }
            RunState::Running | RunState::Paused | RunState::Cancelled | RunState::Interrupted => {
                Ok(None)
            }
        }
    }
}
