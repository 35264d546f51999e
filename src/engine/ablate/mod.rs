//! Measuring what each part of a prompt contributes, by asking with it and without it.

mod parts;
mod record;
mod rounds;

use std::sync::Arc;

use anyhow::Result;

pub use record::{Ablation, Contribution, Part, Placed};
pub use rounds::Ablating;

use super::Engine;
use super::consent::Prepared;
use super::prompts::PromptChoice;
use super::settings::Settings;
use super::setup::Setup;
use super::workspace::Workspace;
use crate::dataset::{Question, Selection, Split};
use crate::error::bad_input;
use crate::grade::Measure;
use crate::prompt::Prompt;
use crate::seed;
use crate::store::{Conditions, PromptId};
use crate::text::count;

/// A larger task is measured on a seeded sample, unless the user sets a limit.
const MOST_MATERIALS: usize = 300;

/// Which prompt to take apart.
#[derive(Debug, Clone)]
pub struct Subject {
    pub task: String,
    pub strategy: String,
    pub prompt: PromptChoice,
    pub settings: Settings,
    /// The most materials.
    pub limit: Option<usize>,
}

/// A prompt's latest ablation.
#[derive(Debug, Clone, PartialEq)]
pub struct Measured {
    pub ablation: Ablation,
    /// The conditions and the truths are still those that it was measured under.
    pub is_current: bool,
}

impl Engine {
    /// The estimate is that of trying every part on every material.
    pub fn prepare_ablation(
        &self,
        workspace: &Workspace,
        subject: Subject,
    ) -> Result<Prepared<Ablating>> {
        let Subject { task, strategy, prompt, settings, limit } = subject;
        let dataset = &workspace.dataset;
        let (_, task) = dataset.task(&task)?;
        let text = self.prompt(&workspace.prompt_id(&task.id, &strategy), dataset, &prompt)?;
        let prompt = Prompt::parse(&text).map_err(|error| bad_input!("the prompt, {error}"))?;

        let selection = Selection {
            tasks: vec![task.id.clone()],
            splits: vec![Split::Dev],
            limit: limit.or(Some(MOST_MATERIALS)),
            ..Selection::default()
        };
        let seed = settings.conditions.params.seed;
        let mut questions: Vec<Arc<Question>> =
            dataset.select(&selection, seed)?.into_iter().map(Arc::new).collect();
        questions.sort_by_cached_key(|one| seed::number(seed, &["order", &one.material.name]));

        let truth = |one: &Arc<Question>| (one.material.name.clone(), one.rubric.truth.clone());
        let is_value_form = task.is_value_form();
        let ablation = Ablation {
            task: task.id.clone(),
            strategy,
            text: text.clone(),
            conditions: settings.conditions,
            truths: questions.iter().map(truth).collect(),
            asked: 0,
            is_done: false,
            metric: if is_value_form { Measure::Mae } else { Measure::Accuracy },
            unit: task.error_unit().filter(|_| is_value_form).map(str::to_owned),
            parts: Vec::new(),
            requests: 0,
            dollars: 0.0,
            errors: 0,
        };
        let mut ablating =
            Ablating { workspace: workspace.clone(), ablation, questions, limits: settings.limits };

        let mut notes = self.add_parts(&mut ablating, &prompt)?;
        let Ablating { ablation, questions, .. } = &ablating;
        notes.push(format!(
            "{} on {}; a part that is settled early takes fewer requests",
            count(ablation.parts.len(), "part"),
            count(questions.len(), "dev material")
        ));

        let variants = ablation.parts.iter().map(|part| ablation.without(part));
        let order = ablating.order([text].into_iter().chain(variants), questions);
        let Prepared { mut preview, work: plan } = self.prepare(workspace, &order)?;
        notes.extend(plan.notes_on_tools());
        preview.notes = notes;
        preview.leaks = questions.iter().flat_map(|question| prompt.leaks(question)).collect();
        Ok(Prepared { preview, work: ablating })
    }

    /// Adds the parts that the prompt works without, and gives a note on each of the others.
    fn add_parts(&self, ablating: &mut Ablating, prompt: &Prompt) -> Result<Vec<String>> {
        let text = prompt.source();
        let first = &ablating.questions[..ablating.questions.len().min(1)];
        let plan = |text: String| self.plan(&ablating.workspace, &ablating.order([text], first));
        let whole = plan(text.to_owned())?.run.trials.pop();

        let mut found = Vec::new();
        let mut notes = Vec::new();
        for cut in parts::of(prompt) {
            let part = Part::unmeasured(text, &cut);
            match plan(parts::without(text, &[cut])) {
                Ok(_) => found.push(part),
                Err(_) => notes.push(format!("the prompt cannot do without line {}", part.line)),
            }
        }
        if found.is_empty() {
            let advice = "write lines under \"--- knowledge\", or add examples, experts or tools";
            return Err(bad_input!("the prompt has no part to leave out; {advice}").into());
        }

        // Planning fills in what the task and the prompt decide: the form and the pool.
        if let Some(trial) = whole {
            ablating.ablation.conditions = trial.conditions;
        }
        ablating.ablation.parts = found;
        Ok(notes)
    }

    /// The selected prompt's latest ablation.
    pub(super) fn measured(&self, setup: &Setup, today: &Conditions) -> Result<Option<Measured>> {
        let all = self.store.documents::<Ablation>(&setup.workspace.session)?;
        let is_own = |one: &Ablation| one.task == setup.task && one.strategy == setup.strategy;
        let Some(ablation) = all.into_iter().find(is_own) else { return Ok(None) };

        let domain = setup.workspace.dataset.task(&setup.task).ok().map(|(domain, _)| domain);
        let unchanged = domain.iter().flat_map(|domain| &domain.materials).filter(|material| {
            let then = ablation.truths.get(&material.name);
            then.is_some_and(|truth| truth.as_deref() == material.value(&setup.task))
        });
        let is_current = unchanged.count() == ablation.truths.len()
            && ablation.conditions.differences(today).is_empty();
        Ok(Some(Measured { ablation, is_current }))
    }

    /// Makes a revision of the text without the parts that hurt, and gives its number and text.
    /// A part that was edited since stays.
    pub fn drop_harmful(
        &self,
        id: &PromptId,
        ablation: &Ablation,
        text: &str,
    ) -> Result<(u32, String)> {
        let placed = ablation.placed_in(text).into_iter();
        let harmful =
            placed.filter(|one| one.part.verdict == Contribution::Hurts && !one.is_edited);
        let cuts: Vec<_> = harmful.map(|one| one.part.cut_from(one.row)).collect();
        if cuts.is_empty() {
            return Err(bad_input!("no part of this text is known to hurt").into());
        }

        let shorter = parts::without(text, &cuts);
        Prompt::parse(&shorter).map_err(|error| bad_input!("without those parts, {error}"))?;

        let parent = self.store.revise(id, text, None, "")?;
        let note = format!("without {} that hurt", count(cuts.len(), "part"));
        Ok((self.store.revise(id, &shorter, Some(parent), &note)?, shorter))
    }
}
