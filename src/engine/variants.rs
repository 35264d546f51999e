//! Two to four revisions, strategies or models, to be asked the same questions.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::consent::{Agreed, Prepared};
use super::order::{Arm, Order};
use super::plan::Plan;
use super::prompts::PromptChoice;
use super::settings::Settings;
use super::setup::Setup;
use super::work::Work;
use super::workspace::Workspace;
use crate::dataset::Question;
use crate::error::{BadInput, bad_input};
use crate::prompt::STRATEGIES;
use crate::store::{Conditions, PromptId, Revision, RunKind, Sample};
use crate::text::did_you_mean;

const MOST_VARIANTS: usize = 4;

/// One change to the way a task is asked. All else stays as the lineup has it.
#[derive(Debug, Clone, PartialEq)]
pub enum Variant {
    /// No change: the session's draft.
    Draft,
    Revision(Revision),
    Strategy(String),
    Model(String),
}

impl Variant {
    pub fn label(&self) -> String {
        match self {
            Self::Draft => "draft".to_owned(),
            Self::Revision(revision) => revision.label(),
            Self::Strategy(name) | Self::Model(name) => name.clone(),
        }
    }
}

/// Variants of the prompt of one task and strategy.
#[derive(Debug, Clone)]
pub struct Lineup {
    pub(super) workspace: Workspace,
    pub(super) prompt: PromptId,
    pub(super) settings: Settings,
    variants: Vec<Variant>,
}

impl Lineup {
    pub fn new(
        workspace: Workspace,
        prompt: PromptId,
        settings: Settings,
        variants: Vec<Variant>,
    ) -> Result<Self, BadInput> {
        if !(2..=MOST_VARIANTS).contains(&variants.len()) {
            return Err(bad_input!("choose two to four variants, not {}", variants.len()));
        }
        let mut seen = HashSet::new();
        for label in variants.iter().map(Variant::label) {
            if !seen.insert(label.clone()) {
                return Err(bad_input!("{label} is chosen twice"));
            }
        }
        Ok(Self { workspace, prompt, settings, variants })
    }

    pub fn variants(&self) -> &[Variant] {
        &self.variants
    }

    fn arm(&self, variant: &Variant, questions: &[Arc<Question>]) -> Arm {
        let usual = Arm {
            strategy: self.prompt.strategy.clone(),
            prompt: PromptChoice::Session,
            conditions: self.settings.conditions.clone(),
            questions: questions.to_vec(),
        };
        match variant {
            Variant::Draft => usual,
            Variant::Revision(revision) => {
                let text = revision.text.clone();
                Arm { prompt: PromptChoice::Text { name: revision.label(), text }, ..usual }
            }
            Variant::Strategy(strategy) => Arm { strategy: strategy.clone(), ..usual },
            Variant::Model(name) => {
                let model = usual.conditions.model.beside(name, None);
                Arm { conditions: Conditions { model, ..usual.conditions }, ..usual }
            }
        }
    }
}

impl Engine {
    /// What can be set beside the selected prompt: that prompt first, then its starred and its other
    /// revisions, the other strategies, and the other models that have been asked.
    pub fn variants(&self, setup: &Setup) -> Result<Vec<Variant>> {
        let id = setup.prompt_id();
        let draft = self.prompt(&id, &setup.workspace.dataset, &PromptChoice::Session)?;

        let mut revisions = self.store.revisions(&id)?;
        revisions.reverse();
        revisions.sort_by_key(|one| (one.text != draft, !one.starred, one.is_candidate()));

        let mut variants = Vec::new();
        if revisions.first().is_none_or(|first| first.text != draft) {
            variants.push(Variant::Draft);
        }
        variants.extend(revisions.into_iter().map(Variant::Revision));

        let strategies = self.strategies_of(&setup.workspace, &id.task)?.into_iter();
        variants.extend(strategies.filter(|name| *name != id.strategy).map(Variant::Strategy));
        let models = self.store.models_asked()?.into_iter();
        variants.extend(models.filter(|name| name != setup.model()).map(Variant::Model));
        Ok(variants)
    }

    /// The variant that a word names: `draft`, `r3`, a revision's name, a strategy or a model.
    pub fn variant(&self, workspace: &Workspace, id: &PromptId, word: &str) -> Result<Variant> {
        if let Some(number) = word.strip_prefix('r').and_then(|digits| digits.parse().ok()) {
            return Ok(Variant::Revision(self.store.revision(id, number)?));
        }
        let revisions = self.store.revisions(id)?;
        if let Some(named) = revisions.iter().find(|one| one.name == word && !word.is_empty()) {
            return Ok(Variant::Revision(named.clone()));
        }

        let strategies = self.strategies_of(workspace, &id.task)?;
        if word == "draft" {
            Ok(Variant::Draft)
        } else if strategies.iter().any(|name| name == word) {
            Ok(Variant::Strategy(word.to_owned()))
        } else if word.contains(':') {
            Ok(Variant::Model(word.to_owned()))
        } else {
            let known = strategies.iter().chain(revisions.iter().map(|one| &one.name));
            let hint = did_you_mean(word, known.map(String::as_str));
            Err(bad_input!(
                "\"{word}\" is no variant.{hint} Give a revision (r3, or its name), \"draft\", \
                 a strategy, or a model as PROVIDER:NAME"
            )
            .into())
        }
    }

    fn strategies_of(&self, workspace: &Workspace, task: &str) -> Result<Vec<String>> {
        let built_in = STRATEGIES.iter().map(|(id, _)| (*id).to_owned());
        Ok(built_in.chain(self.own_strategies(&workspace.session, task)?).collect())
    }

    /// Plans one question for each variant.
    pub fn prepare_side_by_side(
        &self,
        lineup: &Lineup,
        question: Question,
    ) -> Result<Prepared<Vec<Plan>>> {
        self.prepare_each(lineup, &[Arc::new(question)], RunKind::Ask, Sample::Picked)
    }

    /// A run for each variant, under one preview of them all.
    pub(super) fn prepare_each(
        &self,
        lineup: &Lineup,
        questions: &[Arc<Question>],
        kind: RunKind,
        sample: Sample,
    ) -> Result<Prepared<Vec<Plan>>> {
        let Lineup { workspace, settings, variants, .. } = lineup;
        let order = |arms| Order::new(kind, sample, arms, settings.limits);
        let arms: Vec<Arm> = variants.iter().map(|one| lineup.arm(one, questions)).collect();

        let preview = self.prepare(workspace, &order(arms.clone()))?.preview;
        let plans = arms.into_iter().map(|arm| self.plan(workspace, &order(vec![arm])));
        Ok(Prepared { preview, work: plans.collect::<Result<_>>()? })
    }

    /// Stores each variant's run. Nothing is asked yet.
    pub fn start_each(&self, Agreed(plans): Agreed<Vec<Plan>>) -> Result<Vec<Work>> {
        plans.into_iter().map(|plan| self.start(Agreed(plan))).collect()
    }
}
