//! Searching for a better prompt by reflective evolution, as GEPA does.

mod evolve;
mod examples;
mod search;

use anyhow::Result;

pub use evolve::Quest;
pub use search::{Outcome, Search};

use super::{Engine, PromptChoice};
use crate::dataset::{Dataset, Split};
use crate::error::{BadInput, bad_input};
use crate::prompt::{Marker, Prompt};
use crate::seed;
use crate::store::{PromptId, Session, Settings};
use search::Parts;

pub const DEFAULT_REQUESTS: u64 = 400;
/// Training questions in one step.
const BATCH: usize = 5;
const FEWEST_QUESTIONS: usize = 3;
const MOST_VALIDATION: usize = 40;
const MOST_TRAINING: usize = 500;
const MOST_HELD_OUT: usize = 100;

/// What to search for.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub task: String,
    pub strategy: String,
    pub model: String,
    pub prompt: PromptChoice,
    pub settings: Settings,
    pub max_requests: Option<u64>,
}

/// The most requests that one question takes.
fn requests_each(prompt: &Prompt, settings: &Settings) -> usize {
    let experts =
        prompt.sections().iter().filter(|section| matches!(section.marker, Marker::Expert(_)));
    let asked = if settings.quick { 1 } else { experts.count().max(1) };
    asked * (1 + usize::from(settings.judge.is_some()))
}

/// Divides the task's materials. `questions` is how many the budget pays for: at most a third of
/// them go to the final comparison, and a tenth to scoring one candidate.
fn divide(dataset: &Dataset, task: &str, seed: u64, questions: usize) -> Result<Parts, BadInput> {
    let (domain, _) = dataset.task(task)?;
    let of = |split| {
        let known = domain.materials.iter().filter(|m| m.split == split && m.value(task).is_some());
        let mut names: Vec<String> = known.map(|material| material.name.clone()).collect();
        names.sort_by_cached_key(|name| seed::number(seed, &["parts", name]));
        names
    };
    let (mut training, mut held_out) = (of(Split::Dev), of(Split::Test));
    let has_test = held_out.len() >= FEWEST_QUESTIONS;
    let (known, needed) = (training.len(), FEWEST_QUESTIONS * if has_test { 2 } else { 3 });
    if known < needed {
        return Err(bad_input!(
            "a search needs {needed} dev materials with a truth, and {task} has {known}"
        ));
    }
    if !has_test {
        held_out = training.split_off(known - (known / 3).min(MOST_HELD_OUT));
    }
    held_out.truncate((questions / 6).clamp(FEWEST_QUESTIONS, MOST_HELD_OUT));
    let size = (questions / 10).clamp(FEWEST_QUESTIONS, MOST_VALIDATION).min(training.len() / 2);
    let validation = training.drain(..size).collect();
    training.truncate(MOST_TRAINING);
    Ok(Parts {
        training,
        validation,
        held_out,
        held_out_split: if has_test { Split::Test } else { Split::Dev },
    })
}

impl Engine {
    /// Stores a new search. Nothing is asked yet.
    pub fn new_search(
        &self,
        session: &Session,
        dataset: &Dataset,
        wanted: Wanted,
    ) -> Result<Search> {
        let Wanted { task, strategy, model, prompt, settings, max_requests } = wanted;
        let task = dataset.task(&task)?.1.id.clone();
        let id = PromptId::new(session, &task, &strategy);
        let (text, _) = self.prompt_text(&id, dataset, &prompt)?;
        let prompt =
            Prompt::parse(&text).map_err(|error| bad_input!("the starting prompt, {error}"))?;
        self.dry_caller(&model, &settings)?;
        let each = requests_each(&prompt, &settings);
        let max_requests = max_requests.or(settings.budget.is_none().then_some(DEFAULT_REQUESTS));
        let least = (4 * FEWEST_QUESTIONS + 2 * BATCH) * each + 1;
        if max_requests.is_some_and(|most| most < least as u64) {
            return Err(bad_input!(
                "one step and the final comparison take {least} requests; allow at least that many"
            )
            .into());
        }
        let questions = max_requests.map_or(usize::MAX, |most| most as usize / each);
        let parts = divide(dataset, &task, settings.params.seed, questions)?;
        for name in parts.validation.iter().chain(&parts.held_out) {
            if let Some(leak) =
                prompt.leaks(&dataset.question(name, &task, settings.params.seed)?).first()
            {
                return Err(
                    bad_input!("the starting prompt leaks on {leak}. Remove that first").into()
                );
            }
        }
        let number = 1 + self.searches(session, &task)?.len();
        let search = Search {
            name: format!("{task}-{number}"),
            start: self.store.revise(&id, &text, None, "")?,
            task,
            strategy,
            model,
            settings,
            max_requests,
            requests: 0,
            dollars: 0.0,
            parts,
            candidates: Vec::new(),
            steps: Vec::new(),
            searched: false,
            conclusion: None,
        };
        self.save_search(session, &search)?;
        Ok(search)
    }

    /// A task's searches, oldest first.
    pub fn searches(&self, session: &Session, task: &str) -> Result<Vec<Search>> {
        let mut all = self.store.documents::<Search>(session)?;
        all.retain(|search| search.task == task);
        Ok(all)
    }

    fn save_search(&self, session: &Session, search: &Search) -> Result<()> {
        self.store.save_document(
            session,
            &Search { settings: search.settings.without_secrets(), ..search.clone() },
        )
    }
}
