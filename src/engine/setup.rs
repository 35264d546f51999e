//! What the user works on in the TUI, and opening it where they left off.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Engine;
use super::prompts::PromptChoice;
use super::settings::{Choices, Settings};
use super::workspace::{Source, Workspace};
use crate::dataset::{Domain, Material, Question, Split};
use crate::error::bad_input;
use crate::prompt::DEFAULT_STRATEGY;
use crate::store::{PromptId, Session};

/// A first question that a small model can reason about and knowledge can change.
const FIRST_MATERIAL: &str = "paclitaxel";
const FIRST_TASK: &str = "hbond_donors";

/// The selected prompt and question, and how they are asked.
#[derive(Debug, Clone)]
pub struct Setup {
    pub workspace: Workspace,
    pub strategy: String,
    pub material: String,
    /// Where among its domain's materials it is looked for first, which spares a long search.
    pub likely_row: usize,
    pub task: String,
    pub split: Split,
    choices: Choices,
    settings: Settings,
}

/// What the command line asks for. It wins over where the user left off.
#[derive(Debug, Clone, Default)]
pub struct Opening {
    pub session: Option<String>,
    pub data: Option<PathBuf>,
    pub strategy: Option<String>,
    pub material: Option<String>,
    pub task: Option<String>,
    pub test_split: bool,
    /// Becomes the draft.
    pub prompt: Option<String>,
    pub choices: Choices,
}

/// Where the user left off. The database holds it in this shape.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedSetup {
    data: Option<PathBuf>,
    strategy: Option<String>,
    material: Option<String>,
    task: Option<String>,
    choices: Choices,
}

impl Setup {
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The answering model's name.
    pub fn model(&self) -> &str {
        &self.settings.conditions.model.name
    }

    pub fn seed(&self) -> u64 {
        self.settings.conditions.params.seed
    }

    /// The prompt in the editor.
    pub fn prompt_id(&self) -> PromptId {
        self.workspace.prompt_id(&self.task, &self.strategy)
    }

    /// The materials of the split.
    pub(super) fn materials(&self) -> impl Iterator<Item = (&Domain, &Arc<Material>)> {
        let domains =
            self.workspace.dataset.domains.iter().filter(|domain| !domain.tasks.is_empty());
        let all = domains.flat_map(|domain| domain.materials.iter().map(move |one| (domain, one)));
        all.filter(|(_, material)| material.split == self.split)
    }

    /// How many materials of a split can be scored on the task.
    pub fn total_in(&self, split: Split) -> usize {
        let in_domain = |domain: &Domain| {
            let task = domain.task(&self.task)?;
            let materials = domain.materials.iter();
            Some(materials.filter(|one| one.split == split && one.truth(task).is_some()).count())
        };
        self.workspace.dataset.domains.iter().filter_map(in_domain).sum()
    }

    /// `None` only where the split has no material.
    pub fn question(&self) -> Option<Question> {
        let domains = self.workspace.dataset.domains.iter();
        let likely = domains.filter_map(|one| Some((one, one.materials.get(self.likely_row)?)));
        let mut named = likely
            .chain(self.materials())
            .filter(|(_, material)| material.split == self.split && material.name == self.material);
        named.find_map(|(domain, material)| {
            Some(domain.question(material, domain.task(&self.task)?, self.seed()))
        })
    }

    /// Selects a later or an earlier material that has the task, and says whether there is one.
    pub fn step_material(&mut self, by: isize) -> bool {
        let with_task = self.materials().filter(|(domain, _)| domain.task(&self.task).is_some());
        let names: Vec<&String> = with_task.map(|(_, material)| &material.name).collect();
        let now = names.iter().position(|name| **name == self.material);
        let Some(&next) = now.and_then(|at| names.get(at.checked_add_signed(by)?)) else {
            return false;
        };
        self.material = next.clone();
        true
    }

    /// Selects a question that exists, as near as can be to the one that is named.
    pub fn settle(&mut self) {
        let misfit = |(domain, material): &(&Domain, &Arc<Material>)| {
            (material.name != self.material, domain.task(&self.task).is_none())
        };
        let Some((domain, material)) = self.materials().min_by_key(misfit) else { return };
        let known = domain.tasks.iter().find(|task| material.value(&task.id).is_some());
        let task = domain.task(&self.task).or(known).unwrap_or(&domain.tasks[0]).id.clone();

        self.material = material.name.clone();
        self.task = task;
    }
}

impl Engine {
    /// Opens a session where the user left it, and makes it the current one. What was remembered
    /// and no longer works is passed over; only what `opening` names can fail. It also gives notes
    /// for the user.
    pub fn open_setup(&self, opening: Opening) -> Result<(Setup, Vec<String>)> {
        let session = self.store.session(opening.session.as_deref())?;
        let saved: SavedSetup = self.store.place(&session)?.unwrap_or_default();
        let mut notes = Vec::new();

        let source = match &opening.data {
            Some(path) => Source::open(Some(path))?,
            None => Source::open(saved.data.as_deref()).or_else(|error| {
                notes.push(format!("Showing the built-in data, since yours did not open: {error}"));
                Source::open(None)
            })?,
        };

        let names_model = !opening.choices.models.is_empty();
        let (choices, settings) = self
            .merged(opening.choices.clone(), saved.choices)
            .or_else(|_| self.merged(opening.choices, Choices::default()))?;
        if names_model {
            self.model(&settings.conditions.model)?;
        }
        let workspace = self.workspace(session, source, settings.conditions.form)?;

        let names_material = opening.material.is_some();
        let (material, task) = match (opening.material, opening.task) {
            (None, None) => (
                saved.material.unwrap_or(FIRST_MATERIAL.into()),
                saved.task.unwrap_or(FIRST_TASK.into()),
            ),
            (material, task) => named_question(&workspace, material, task)?,
        };
        let names_strategy = opening.strategy.is_some();
        let mut setup = Setup {
            workspace,
            strategy: opening.strategy.or(saved.strategy).unwrap_or(DEFAULT_STRATEGY.into()),
            material: material.clone(),
            likely_row: 0,
            task,
            split: if opening.test_split { Split::Test } else { Split::Dev },
            choices,
            settings,
        };
        setup.settle();
        if names_material && setup.material != material {
            let Setup { material: shown, split, .. } = &setup;
            notes.push(format!("Showing {shown}, since {material} is not in the {split} split."));
        }

        if let Some(text) = opening.prompt {
            self.replace_draft(&setup.prompt_id(), &text)?;
        }
        let prompt =
            self.prompt_text(&setup.prompt_id(), &setup.workspace.dataset, &PromptChoice::Session);
        match prompt {
            Err(error) if names_strategy => return Err(error),
            Err(_) if setup.strategy != DEFAULT_STRATEGY => {
                let Setup { strategy, task, .. } = &setup;
                notes.push(format!(
                    "Showing {DEFAULT_STRATEGY}, since {task} has no {strategy} prompt."
                ));
                setup.strategy = DEFAULT_STRATEGY.into();
            }
            _ => {}
        }

        notes.extend(setup.workspace.source.dataset.notes.iter().cloned());

        // A full disk must not keep the user from what is already stored.
        let _ = self.store.switch_session(&setup.workspace.session);
        Ok((setup, notes))
    }

    fn merged(&self, flags: Choices, remembered: Choices) -> Result<(Choices, Settings)> {
        let choices = self.choose(flags, remembered)?;
        let settings = self.settings(&choices)?;
        Ok((choices, settings))
    }

    /// Goes to another session. One that was never opened keeps today's model and data.
    pub fn switch_setup(&self, now: &Setup, session: &Session) -> Result<(Setup, Vec<String>)> {
        let mut opening = Opening { session: Some(session.name.clone()), ..Opening::default() };
        let is_same = session.id == now.workspace.session.id;
        if is_same || self.store.place::<SavedSetup>(session)?.is_none() {
            opening.data.clone_from(&now.workspace.source.path);
            opening.choices = now.choices.clone();
        }
        self.open_setup(opening)
    }

    /// The setup with other choices.
    pub fn with_choices(&self, setup: Setup, choices: Choices) -> Result<Setup> {
        let (choices, settings) = self.merged(choices, Choices::default())?;
        let source = setup.workspace.source.clone();
        self.with_source(Setup { choices, settings, ..setup }, source)
    }

    /// The setup with this data, and with the session's own materials as they are now.
    pub fn with_source(&self, mut setup: Setup, source: Source) -> Result<Setup> {
        let session = setup.workspace.session.clone();
        setup.workspace = self.workspace(session, source, setup.settings.conditions.form)?;
        setup.settle();
        Ok(setup)
    }

    /// Remembers where the user is.
    pub fn save_place(&self, setup: &Setup) -> Result<()> {
        let saved = SavedSetup {
            data: setup.workspace.source.path.clone(),
            strategy: Some(setup.strategy.clone()),
            material: Some(setup.material.clone()),
            task: Some(setup.task.clone()),
            choices: setup.choices.clone(),
        };
        self.store.save_place(&setup.workspace.session, &saved)
    }
}

/// The material's name and the task's id; empty where none is given.
fn named_question(
    workspace: &Workspace,
    material: Option<String>,
    task: Option<String>,
) -> Result<(String, String)> {
    let dataset = &workspace.dataset;
    let task = match task {
        Some(name) => {
            let (_, task) = dataset.task(&name)?;
            task.id.clone()
        }
        None => String::new(),
    };
    let material = match material {
        Some(name) => {
            let found =
                dataset.domains.iter().find_map(|domain| domain.named(&name).first().copied());
            found.ok_or_else(|| bad_input!("there is no material \"{name}\""))?.name.clone()
        }
        None => String::new(),
    };
    Ok((material, task))
}
