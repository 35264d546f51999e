//! Searching for a better prompt by reflective evolution, as GEPA does.

mod evolve;
mod examples;
mod search;

use anyhow::{Result, bail};

pub use evolve::Searching;
pub use search::{Outcome, Search};

use super::Engine;
use super::call::Account;
use super::consent::Prepared;
use super::estimate::{Estimate, Load};
use super::plan::form_of;
use super::prompts::PromptChoice;
use super::settings::{Choices, Settings};
use super::workspace::Workspace;
use crate::dataset::{Dataset, Split};
use crate::error::{BadInput, bad_input};
use crate::grade::Measure;
use crate::llm::Urgency;
use crate::prompt::{Marker, Prompt};
use crate::seed;
use crate::store::{Conditions, Limits, RunKind, Session};
use search::Parts;

pub const DEFAULT_REQUESTS: u64 = 400;
/// Training questions in one step.
const BATCH: usize = 5;
const FEWEST_QUESTIONS: usize = 3;
const MOST_VALIDATION: usize = 40;
const MOST_TRAINING: usize = 500;
const MOST_HELD_OUT: usize = 100;
/// Three rounds of calls and the answer. Allowing for every round would leave little to search with.
const TURNS_WITH_TOOLS: usize = 4;

/// What to search for.
#[derive(Debug, Clone)]
pub struct Goal {
    pub task: String,
    pub strategy: String,
    pub prompt: PromptChoice,
    pub settings: Settings,
    pub max_requests: Option<u64>,
}

/// The requests that are set aside for one expert's answer.
fn turns(prompt: &Prompt, conditions: &Conditions) -> usize {
    if conditions.direct || prompt.tools().is_empty() { 1 } else { TURNS_WITH_TOOLS }
}

/// The requests that are set aside for one question.
fn requests_each(prompt: &Prompt, conditions: &Conditions) -> usize {
    let experts =
        prompt.sections().iter().filter(|section| matches!(section.marker, Marker::Expert(_)));
    let asked = if conditions.quick || conditions.direct { 1 } else { experts.count().max(1) };
    asked * (turns(prompt, conditions) + usize::from(conditions.judge.is_some()))
}

/// Divides the task's materials. `questions` is how many the budget pays for: at most a third of
/// them go to the final comparison, and a tenth to scoring one candidate.
fn divide(dataset: &Dataset, task: &str, seed: u64, questions: usize) -> Result<Parts, BadInput> {
    let (domain, task) = dataset.task(task)?;
    let of = |split| {
        let known = domain.materials.iter().filter(|m| m.split == split && m.truth(task).is_some());
        let mut names: Vec<String> = known.map(|material| material.name.clone()).collect();
        names.sort_by_cached_key(|name| seed::number(seed, &["parts", name]));
        names
    };

    let mut training = of(Split::Dev);
    let mut held_out = of(Split::Test);
    let has_test = held_out.len() >= FEWEST_QUESTIONS;
    let known = training.len();
    let needed = FEWEST_QUESTIONS * if has_test { 2 } else { 3 };
    if known < needed {
        return Err(bad_input!(
            "a search needs {needed} dev materials with a truth, and {} has {known}",
            task.id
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
    /// Prepares a new search.
    pub fn prepare_search(&self, workspace: &Workspace, goal: Goal) -> Result<Prepared<Searching>> {
        let Goal { task, strategy, prompt, settings, max_requests } = goal;
        let Settings { conditions, reflector, limits, .. } = settings;
        let dataset = &workspace.dataset;
        let (_, task) = dataset.task(&task)?;
        let seed = conditions.params.seed;

        let text = self.prompt(&workspace.prompt_id(&task.id, &strategy), dataset, &prompt)?;
        let prompt =
            Prompt::parse(&text).map_err(|error| bad_input!("the starting prompt, {error}"))?;

        let each = requests_each(&prompt, &conditions);
        let max_requests = max_requests.or(limits.budget.is_none().then_some(DEFAULT_REQUESTS));
        let least = (4 * FEWEST_QUESTIONS + 2 * BATCH) * each + 1;
        if max_requests.is_some_and(|most| most < least as u64) {
            bail!(bad_input!(
                "one step and the final comparison take {least} requests; allow at least that many"
            ));
        }

        let questions = max_requests.map_or(usize::MAX, |most| most as usize / each);
        let parts = divide(dataset, &task.id, seed, questions)?;
        for name in parts.validation.iter().chain(&parts.held_out) {
            if let Some(leak) = prompt.leaks(&dataset.question(name, &task.id, seed)?).first() {
                bail!(bad_input!("the starting prompt leaks on {leak}. Remove that first"));
            }
        }

        let number = 1 + self.searches(&workspace.session, &task.id)?.len();
        let search = Search {
            name: format!("{}-{number}", task.id),
            task: task.id.clone(),
            strategy,
            conditions: Conditions { form: form_of(task), ..self.with_endpoints(&conditions)? },
            reflector,
            limits,
            metric: if task.is_value_form() { Measure::Mae } else { Measure::Accuracy },
            max_requests,
            requests: 0,
            dollars: 0.0,
            start: 0,
            parts,
            weak_spots: Vec::new(),
            candidates: Vec::new(),
            steps: Vec::new(),
            searched: false,
            conclusion: None,
        };
        self.prepare_searching(Searching { workspace: workspace.clone(), search, start: text })
    }

    /// Prepares to go on with a search. Of the flags, the address, the reflector and the limits
    /// count.
    pub fn prepare_search_resume(
        &self,
        workspace: &Workspace,
        mut search: Search,
        flags: &Choices,
        max_requests: Option<u64>,
    ) -> Result<Prepared<Searching>> {
        let address = Choices { base_url: flags.base_url.clone(), ..Choices::default() };
        search.conditions = self.continued(&search.conditions, &address)?;

        let reflector =
            flags.reflector.clone().or(search.reflector.as_ref().map(|model| model.name.clone()));
        search.reflector =
            reflector.map(|name| search.conditions.model.beside(&name, search.reflector.as_ref()));
        search.limits = flags.limits.over(search.limits);
        search.max_requests = max_requests.or(search.max_requests);

        let id = workspace.prompt_id(&search.task, &search.strategy);
        let start = self.store.revision(&id, search.start)?.text;
        let Workspace { session, source, .. } = workspace.clone();
        let workspace = self.workspace(session, source, search.conditions.form)?;
        self.prepare_searching(Searching { workspace, search, start })
    }

    /// The estimate is that of using every request that is left, each like the starting prompt's.
    fn prepare_searching(&self, searching: Searching) -> Result<Prepared<Searching>> {
        let Searching { workspace, search, start } = &searching;
        let Search { conditions, reflector, limits, .. } = search;

        let mut order =
            search.order(&workspace.dataset, start, &search.parts.validation, RunKind::Search)?;
        order.limits = Limits { no_cache: true, ..order.limits };
        let sample = self.prepare(workspace, &order)?.preview.estimate;

        let account = Account::new(*limits, Urgency::Batch);
        let caller = self.caller(&conditions.model, &conditions.params, &account)?;
        let left = match search.max_requests {
            Some(most) if search.conclusion.is_none() => {
                most.saturating_sub(search.requests) as usize
            }
            _ => 0,
        };
        let mut estimate =
            Estimate::of_questions(left / requests_each(&Prompt::parse(start)?, conditions));
        let bytes = left * sample.bytes_each();
        estimate.add_load(&caller, Load { requests: left, bytes, direct: conditions.direct })?;

        let models = [&conditions.model].into_iter().chain(&conditions.judge).chain(reflector);
        Ok(Prepared { preview: self.preview(estimate, models, *limits)?, work: searching })
    }

    /// A task's searches, oldest first.
    pub fn searches(&self, session: &Session, task: &str) -> Result<Vec<Search>> {
        let mut all = self.store.documents::<Search>(session)?;
        all.retain(|search| search.task == task);
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_material_that_cannot_be_scored_is_in_no_part() {
        let rows: String = (0..9).map(|n| format!("exact {n},{n}\nbound {n},>300\n")).collect();
        let folder = tempfile::tempdir().unwrap();
        let table = folder.path().join("t.csv");
        std::fs::write(&table, format!("name,mp (°C)\n{rows}")).unwrap();
        let dataset = Dataset::open(&table).unwrap();

        let parts = divide(&dataset, "melting_point", 0, usize::MAX).unwrap();
        let names = [parts.training, parts.validation, parts.held_out].concat();
        assert_eq!(names.len(), 9);
        assert!(names.iter().all(|name| name.starts_with("exact")), "{names:?}");
    }
}
