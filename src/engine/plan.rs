//! From what the user orders to a run that can be stored: prompts, leaks and the order of asking.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::{Budget, Caller, Engine, Origin, PromptChoice, answer};
use crate::dataset::{Dataset, Question};
use crate::error::{BadInput, bad_input};
use crate::llm::Urgency;
use crate::prompt::{Examples, Leak, Prompt, PromptError, Rendered};
use crate::seed;
use crate::store::{
    Answer, Detail, NewAnswer, NewRun, PromptId, RunId, RunKind, Session, Settings, Trial,
};
use crate::text::count;

/// Trials take turns in rounds of this many questions: long enough for prefix caches to pay, and
/// short enough that a run stopped early has seen every trial.
const ROUND: usize = 20;
const MOST_ANSWERS: usize = 2_000_000;

/// What to ask.
#[derive(Debug, Clone)]
pub struct Order {
    pub kind: RunKind,
    pub lanes: Vec<Lane>,
    pub repeats: u32,
    /// Asks for samples that the cache does not hold yet.
    pub fresh: bool,
    pub settings: Settings,
}

/// Questions under one strategy and model.
#[derive(Debug, Clone)]
pub struct Lane {
    pub strategy: String,
    pub model: String,
    pub prompt: PromptChoice,
    pub questions: Vec<Arc<Question>>,
}

/// A run that is known to render, and nothing of which is stored yet.
#[derive(Debug)]
pub struct Plan {
    pub run: NewRun,
    /// Each trial's prompt.
    pub prompts: Vec<(Prompt, Origin)>,
    pub leaks: Vec<Leak>,
}

impl Order {
    /// One sample of one lane.
    pub fn of(kind: RunKind, lane: Lane, settings: Settings) -> Self {
        Self { kind, lanes: vec![lane], repeats: 1, fresh: false, settings }
    }

    fn label(&self) -> String {
        let several = |names: BTreeSet<&str>, noun| match names.first() {
            Some(only) if names.len() == 1 => (*only).to_owned(),
            _ => count(names.len(), noun),
        };
        let questions = || self.lanes.iter().flat_map(|lane| &lane.questions);
        let splits: BTreeSet<String> = questions().map(|q| q.material.split.to_string()).collect();
        [
            several(questions().map(|question| question.task().id.as_str()).collect(), "task"),
            several(self.lanes.iter().map(|lane| lane.strategy.as_str()).collect(), "strategy"),
            several(self.lanes.iter().map(|lane| lane.model.as_str()).collect(), "model"),
            Vec::from_iter(splits).join("+"),
        ]
        .join(" · ")
    }
}

impl Lane {
    /// Every strategy with every model.
    pub fn cross(
        strategies: &[String],
        models: &[String],
        prompt: &PromptChoice,
        questions: Vec<Question>,
    ) -> Vec<Self> {
        let questions: Vec<_> = questions.into_iter().map(Arc::new).collect();
        let mut lanes: Vec<Self> = Vec::new();
        for model in models {
            for strategy in strategies {
                if !lanes.iter().any(|lane| lane.model == *model && lane.strategy == *strategy) {
                    let (strategy, model) = (strategy.clone(), model.clone());
                    lanes.push(Self {
                        strategy,
                        model,
                        prompt: prompt.clone(),
                        questions: questions.clone(),
                    });
                }
            }
        }
        lanes
    }

    fn blame(&self, task: &str, error: &PromptError) -> BadInput {
        match &self.prompt {
            PromptChoice::Text { name, .. } => bad_input!("{name}, {error}"),
            _ => bad_input!("the {} prompt of {task}, {error}", self.strategy),
        }
    }
}

impl Plan {
    /// What would be sent for one of the run's answers.
    pub fn requests(&self, answer: &NewAnswer) -> Result<Vec<Rendered>, PromptError> {
        let (prompt, trial) = (&self.prompts[answer.trial].0, &self.run.trials[answer.trial]);
        answer::requests(prompt, trial, &answer.question)
    }
}

impl Engine {
    /// Checks the order down to each rendered message, so that no run fails halfway on a template.
    pub fn plan(&self, session: &Session, dataset: &Dataset, order: &Order) -> Result<Plan> {
        let size = order.lanes.iter().map(|lane| lane.questions.len()).sum::<usize>()
            * order.repeats as usize;
        if size > MOST_ANSWERS {
            return Err(bad_input!(
                "{size} answers are too many for one run; the limit is {MOST_ANSWERS}"
            )
            .into());
        }
        let (kind, settings) = (order.kind, order.settings.clone());
        self.judge(&settings, Arc::new(Budget::new(settings.budget, None)), None)?;
        let run = NewRun {
            kind,
            label: order.label(),
            settings,
            trials: Vec::new(),
            answers: Vec::new(),
        };
        let mut plan = Plan { run, prompts: Vec::new(), leaks: Vec::new() };
        let mut turns = Vec::new();
        for lane in &order.lanes {
            let caller = self.dry_caller(&lane.model, &order.settings)?;
            for (task, questions) in shuffled_by_task(&lane.questions, order.settings.params.seed) {
                let id = PromptId::new(session, task, &lane.strategy);
                let trial = self.add_trial(&mut plan, &id, dataset, lane, &caller)?;
                for (rank, question) in questions.into_iter().enumerate() {
                    let leaks = plan.prompts[trial].0.leaks(question);
                    let mut first = NewAnswer {
                        trial,
                        question: question.clone(),
                        repeat: 0,
                        leaky: !leaks.is_empty(),
                    };
                    let requests =
                        plan.requests(&first).map_err(|error| lane.blame(task, &error))?;
                    while order.fresh
                        && caller.has_cached(&answer::call(&requests[0], question, first.repeat))?
                    {
                        first.repeat += 1;
                    }
                    for more in 0..order.repeats {
                        let answer = NewAnswer { repeat: first.repeat + more, ..first.clone() };
                        turns.push(((more, rank / ROUND, task, trial), answer));
                    }
                    plan.leaks.extend(leaks);
                }
            }
        }
        turns.sort_by_key(|(turn, _)| *turn);
        plan.run.answers = turns.into_iter().map(|(_, answer)| answer).collect();
        Ok(plan)
    }

    /// A caller that is only asked what it would do.
    pub(super) fn dry_caller(&self, model: &str, settings: &Settings) -> Result<Caller, BadInput> {
        let model = self.model(model, settings.base_url.as_deref())?;
        Caller::new(
            &self.store,
            model,
            settings,
            Urgency::Batch,
            Arc::new(Budget::new(settings.budget, None)),
        )
    }

    fn add_trial(
        &self,
        plan: &mut Plan,
        id: &PromptId,
        dataset: &Dataset,
        lane: &Lane,
        caller: &Caller,
    ) -> Result<usize> {
        let (text, origin) = self.prompt_text(id, dataset, &lane.prompt)?;
        let blame = |error| lane.blame(&id.task, &error);
        let prompt = Prompt::parse(&text).map_err(blame)?;
        plan.run.trials.push(Trial {
            task: id.task.clone(),
            strategy: id.strategy.clone(),
            model: caller.model.spec().to_owned(),
            revision: 0,
            prompt: text,
            examples: Examples::find(&prompt, dataset, &id.task).map_err(blame)?,
            tool_assisted: prompt.is_tool_assisted(),
            quick: plan.run.settings.quick,
        });
        plan.prompts.push((prompt, origin));
        Ok(plan.prompts.len() - 1)
    }

    /// Stores the planned run, with a revision of each of its prompts. Nothing is asked yet.
    pub fn submit(&self, session: &Session, plan: Plan) -> Result<RunId> {
        let mut run = plan.run;
        for trial in &mut run.trials {
            let id = PromptId::new(session, &trial.task, &trial.strategy);
            trial.revision = self.store.revise(&id, &trial.prompt, None, "")?;
        }
        if let [only] = &run.trials[..] {
            let strategy = format!(" · {} ·", only.strategy);
            run.label = run.label.replacen(
                &strategy,
                &format!(" · {} r{} ·", only.strategy, only.revision),
                1,
            );
        }
        self.store.create_run(session, &run)
    }

    /// The questions on which a run scored below 1, to be asked afresh with today's prompts.
    pub fn misses(&self, run: RunId) -> Result<Order> {
        let settings = self.store.run(run)?.settings;
        let mut missed: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        let answers = self.store.answers(run, Detail::Grades)?;
        for Answer { trial, question, .. } in
            answers.iter().filter(|a| a.score().is_some_and(|score| score < 1.0))
        {
            missed
                .entry((trial.strategy.clone(), trial.model.clone()))
                .or_default()
                .insert(&question.id, question.clone());
        }
        if missed.is_empty() {
            return Err(bad_input!("run {run} has no misses").into());
        }
        let lane = |((strategy, model), questions): (_, BTreeMap<_, _>)| Lane {
            strategy,
            model,
            prompt: PromptChoice::Session,
            questions: questions.into_values().collect(),
        };
        let lanes = missed.into_iter().map(lane).collect();
        Ok(Order { kind: RunKind::Batch, lanes, repeats: 1, fresh: true, settings })
    }
}

/// The order depends on the seed and the material alone, so that two runs stopped early overlap.
fn shuffled_by_task(questions: &[Arc<Question>], seed: u64) -> BTreeMap<&str, Vec<&Arc<Question>>> {
    let mut shuffled: Vec<_> = questions.iter().collect();
    shuffled.sort_by_cached_key(|question| seed::number(seed, &["order", &question.material.name]));
    let mut by_task: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for question in shuffled {
        by_task.entry(question.task().id.as_str()).or_default().push(question);
    }
    by_task
}
