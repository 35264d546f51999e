//! What to ask: one question, a batch, a run's misses, or a run under other conditions.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::prompts::PromptChoice;
use super::resume::check_one_provider;
use super::settings::{Choices, Settings};
use super::truths::Truths;
use super::workspace::Workspace;
use crate::dataset::{Question, Selection};
use crate::error::bad_input;
use crate::store::{Answer, Conditions, Detail, Limits, Run, RunKind, Sample};
use crate::text::count;

/// What to ask.
#[derive(Debug, Clone)]
pub struct Order {
    pub(super) kind: RunKind,
    pub(super) sample: Sample,
    pub(super) arms: Vec<Arm>,
    pub(super) limits: Limits,
    /// For the user, before it starts.
    pub(super) notes: Vec<String>,
    pub repeats: u32,
    /// Asks for samples that the cache does not hold yet.
    pub fresh: bool,
}

/// Questions under one strategy and one set of conditions.
#[derive(Debug, Clone)]
pub(super) struct Arm {
    pub strategy: String,
    pub prompt: PromptChoice,
    pub conditions: Conditions,
    pub questions: Vec<Arc<Question>>,
}

impl Order {
    pub(super) fn new(kind: RunKind, sample: Sample, arms: Vec<Arm>, limits: Limits) -> Self {
        Self { kind, sample, arms, limits, notes: Vec::new(), repeats: 1, fresh: false }
    }

    /// One question, to the first of the models.
    pub fn question(
        question: Question,
        strategy: &str,
        prompt: PromptChoice,
        settings: &Settings,
    ) -> Self {
        let arm = Arm {
            strategy: strategy.to_owned(),
            prompt,
            conditions: settings.conditions.clone(),
            questions: vec![Arc::new(question)],
        };
        Self::new(RunKind::Ask, Sample::Picked, vec![arm], settings.limits)
    }

    /// The selected questions, under every strategy with every model.
    pub fn batch(
        workspace: &Workspace,
        selection: &Selection,
        strategies: &[String],
        prompt: &PromptChoice,
        settings: &Settings,
    ) -> Result<Self> {
        let questions = workspace.dataset.select(selection, settings.conditions.params.seed)?;
        let questions: Vec<_> = questions.into_iter().map(Arc::new).collect();

        let mut arms = Vec::new();
        for model in &settings.models {
            let mut seen = BTreeSet::new();
            for strategy in strategies {
                if !seen.insert(strategy) {
                    continue;
                }
                arms.push(Arm {
                    strategy: strategy.clone(),
                    prompt: prompt.clone(),
                    conditions: Conditions { model: model.clone(), ..settings.conditions.clone() },
                    questions: questions.clone(),
                });
            }
        }

        let sample = if selection.materials.is_empty() { Sample::Fair } else { Sample::Picked };
        Ok(Self::new(RunKind::Batch, sample, arms, settings.limits))
    }

    pub(super) fn label(&self) -> Label {
        let several = |names: BTreeSet<&str>, noun| match names.first() {
            Some(only) if names.len() == 1 => (*only).to_owned(),
            _ => count(names.len(), noun),
        };
        let arms = || self.arms.iter();
        let questions = || arms().flat_map(|arm| &arm.questions);

        let splits: BTreeSet<String> = questions().map(|q| q.material.split.to_string()).collect();
        Label {
            tasks: several(questions().map(|q| q.task().id.as_str()).collect(), "task"),
            strategies: several(arms().map(|arm| arm.strategy.as_str()).collect(), "strategy"),
            models: several(arms().map(|arm| &*arm.conditions.model.name).collect(), "model"),
            materials: match self.sample {
                Sample::Misses => "misses".to_owned(),
                Sample::Fair | Sample::Picked => Vec::from_iter(splits).join("+"),
            },
        }
    }
}

/// What a run is called in lists: `logp · zero-shot r2 · openai:gpt-4o · dev`.
#[derive(Debug)]
pub(super) struct Label {
    tasks: String,
    strategies: String,
    models: String,
    pub materials: String,
}

impl Label {
    /// With the revision of the run's prompt, if it has only one.
    pub fn text(&self, revision: Option<u32>) -> String {
        let Self { tasks, strategies, models, materials } = self;
        let revision = revision.map(|number| format!(" r{number}")).unwrap_or_default();
        format!("{tasks} · {strategies}{revision} · {models} · {materials}")
    }
}

/// An arm for each trial of these answers, with each question once.
fn arms_of<'a>(
    answers: impl IntoIterator<Item = &'a Answer>,
    mut arm: impl FnMut(&Answer) -> Result<Arm>,
) -> Result<Vec<Arm>> {
    let mut arms = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for answer in answers {
        let trial = answer.trial.id;
        let arm = match arms.entry(trial) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(arm(answer)?),
        };
        if seen.insert((trial, &answer.question.id)) {
            arm.questions.push(answer.question.clone());
        }
    }
    Ok(arms.into_values().collect())
}

impl Engine {
    /// The questions on which a run scored below 1, to be asked afresh under that run's
    /// conditions. With `truths`, they are the misses by today's truths, as they are asked today.
    pub fn order_misses(
        &self,
        run: &Run,
        truths: Option<&Workspace>,
        prompt: &PromptChoice,
        flags: &Choices,
    ) -> Result<Order> {
        let mut answers = self.store.answers(run.id, Detail::Replies)?;
        check_one_provider(&answers, flags)?;

        let mut notes = Vec::new();
        if let Some(workspace) = truths {
            let truths = Truths::of(&workspace.dataset, &answers);
            notes.extend(truths.summary());
            answers =
                answers.into_iter().filter_map(|answer| truths.to_ask_again(answer)).collect();
        }
        answers.retain(|answer| answer.score().is_some_and(|score| score < 1.0));
        if answers.is_empty() {
            notes.insert(0, format!("run {} has no misses", run.id));
            return Err(bad_input!("{}", notes.join("; ")).into());
        }

        let arms = arms_of(&answers, |Answer { trial, .. }| {
            Ok(Arm {
                strategy: trial.strategy.clone(),
                prompt: prompt.clone(),
                conditions: self.continued(&trial.conditions, flags)?,
                questions: Vec::new(),
            })
        })?;
        notes.push("a rerun of misses enters no revision's score and gets no verdict".into());

        let limits = flags.limits.over(run.limits);
        Ok(Order { fresh: true, notes, ..Order::new(RunKind::Batch, Sample::Misses, arms, limits) })
    }

    /// The prompts of `before` on the questions of `after` and under its conditions, so that the
    /// two can be paired. `run` is that of `after`.
    pub fn order_again(
        &self,
        before: &[Answer],
        after: &[Answer],
        run: &Run,
        flags: &Choices,
    ) -> Result<Order> {
        let prompts: BTreeMap<&str, _> =
            before.iter().map(|a| (&*a.trial.task, &a.trial)).collect();
        let shared = after.iter().filter(|answer| prompts.contains_key(&*answer.trial.task));

        let arms = arms_of(shared, |Answer { trial, .. }| {
            let older = prompts[&*trial.task];
            let name = format!("r{} of {}", older.revision, older.task);
            Ok(Arm {
                strategy: older.strategy.clone(),
                prompt: PromptChoice::Text { name, text: older.prompt.clone() },
                conditions: self.continued(&trial.conditions, flags)?,
                questions: Vec::new(),
            })
        })?;
        if arms.is_empty() {
            return Err(bad_input!("the two runs share no task").into());
        }

        let repeats = after.iter().map(|answer| answer.repeat + 1).max().unwrap_or(1);
        let limits = flags.limits.over(run.limits);
        Ok(Order { repeats, ..Order::new(RunKind::Batch, run.sample, arms, limits) })
    }
}
