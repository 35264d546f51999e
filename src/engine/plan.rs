//! From an order to a run that can be stored: prompts, leaks, cost and the order of asking.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::call::{Account, Caller};
use super::consent::{Agreed, Prepared, Preview};
use super::estimate::Estimate;
use super::models::is_embedded;
use super::order::{Label, Lane, Order};
use super::prompts::{Origin, PromptChoice};
use super::vote::Vote;
use super::work::Work;
use super::workspace::Workspace;
use crate::dataset::{Form, Question, Task};
use crate::error::{BadInput, bad_input};
use crate::llm::{EMBEDDED_HAS_NO_TOOLS, Urgency};
use crate::prompt::{Examples, Leak, Prompt, PromptError, Rendered};
use crate::seed;
use crate::store::{
    Conditions, NewAnswer, NewRun, OfferedTool, PromptId, RunKind, Session, Sheet, Trial,
};
use crate::tools::{self, BuiltIn};

/// Trials take turns in rounds of this many questions: long enough for prefix caches to pay, and
/// short enough that a run stopped early has seen every trial.
const ROUND: usize = 20;
const MOST_ANSWERS: usize = 2_000_000;
/// A batch's baseline compares at most this many pairs of materials, so that its start stays quick.
const BASELINE_COMPARISONS: usize = 25_000_000;

/// A run that is known to render, and nothing of which is stored yet.
#[derive(Debug)]
pub struct Plan {
    session: Session,
    label: Label,
    pub(super) run: NewRun,
    /// One for each of the run's trials.
    prompts: Vec<PlannedPrompt>,
    pub(super) leaks: Vec<Leak>,
    /// What the user should know of the analogues.
    pool_notes: BTreeSet<String>,
}

#[derive(Debug)]
struct PlannedPrompt {
    prompt: Prompt,
    origin: Origin,
}

impl Lane {
    fn blame(&self, task: &str, error: &PromptError) -> BadInput {
        match &self.prompt {
            PromptChoice::Text { name, .. } => bad_input!("{name}, {error}"),
            PromptChoice::Editor(_) => bad_input!("the prompt, {error}"),
            PromptChoice::Session | PromptChoice::Original => {
                bad_input!("the {} prompt of {task}, {error}", self.strategy)
            }
        }
    }
}

impl Plan {
    fn vote<'a>(&self, answer: &'a NewAnswer) -> Result<Vote<'a>, PromptError> {
        let trial = &self.run.trials[answer.trial];
        Vote::new(&self.prompts[answer.trial].prompt, trial, &answer.question, answer.repeat)
    }

    /// Makes it the run that predicts for this table, from the file of this name.
    pub(super) fn predict_for(&mut self, sheet: Sheet, name: &str) {
        self.run.sheet = Some(sheet);
        self.label.materials = format!("predicts {name}");
    }

    /// What would be sent for the first question.
    pub fn first_requests(&self) -> Result<Vec<Rendered>, PromptError> {
        self.run.answers.first().map_or(Ok(Vec::new()), |first| Ok(self.vote(first)?.requests))
    }

    /// The tools that those requests offer.
    pub fn first_tools(&self) -> &[OfferedTool] {
        self.run.answers.first().map_or(&[], |first| &self.run.trials[first.trial].tools)
    }

    /// The text of the first prompt.
    pub fn first_prompt(&self) -> &str {
        self.run.trials.first().map_or("", |trial| &trial.prompt)
    }

    /// Which drafts stand in for original prompts, and what is odd about any prompt.
    fn notes(&self) -> Vec<String> {
        let trials = self.run.trials.iter().zip(&self.prompts);
        let edited = trials.filter(|(_, planned)| planned.origin == Origin::Edited);
        let tasks: BTreeSet<&str> = edited.map(|(trial, _)| trial.task.as_str()).collect();

        let mut notes = Vec::new();
        if !tasks.is_empty() {
            let tasks = Vec::from_iter(tasks).join(", ");
            notes.push(format!(
                "using session {}'s edited prompt for {tasks}; --original ignores edits",
                self.session.name
            ));
        }
        let caution = self.prompts.iter().find_map(|planned| planned.prompt.caution());
        notes.extend(caution.map(|caution| format!("warning: {caution}")));
        notes.extend(self.notes_on_tools());
        notes.extend(self.pool_notes.iter().cloned());
        notes
    }

    pub(super) fn notes_on_tools(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let mut trials = self.run.trials.iter().zip(&self.prompts);
        if trials.any(|(trial, one)| trial.conditions.direct && !one.prompt.tools().is_empty()) {
            notes.push("warning: --direct makes one request, so no tool is offered".into());
        }
        if self.run.kind != RunKind::Ask && self.run.trials.iter().any(|one| !one.tools.is_empty())
        {
            notes.push("each round of tool calls is a request beyond the estimate".into());
        }
        notes
    }
}

/// The form that a task is asked in, if it has forms.
pub(super) fn form_of(task: &Task) -> Option<Form> {
    let form = if task.is_value_form() { Form::Value } else { Form::Options };
    task.is_numerical().then_some(form)
}

impl Engine {
    /// Plans the order, and works out what the user must know before it starts.
    pub fn prepare(&self, workspace: &Workspace, order: &Order) -> Result<Prepared<Plan>> {
        let plan = self.plan(workspace, order)?;
        let account = Account::new(order.limits, Urgency::Batch);

        let mut estimate = Estimate::of_questions(plan.run.answers.len());
        let mut asked = Vec::new();
        let mut groups: Vec<(&Conditions, Vec<&NewAnswer>)> = Vec::new();
        for answer in &plan.run.answers {
            let conditions = &plan.run.trials[answer.trial].conditions;
            match groups.iter_mut().find(|(known, _)| known.asks_like(conditions)) {
                Some((_, answers)) => answers.push(answer),
                None => groups.push((conditions, vec![answer])),
            }
        }
        for (conditions, answers) in groups {
            let caller = self.caller(&conditions.model, &conditions.params, &account)?;
            let votes = answers.into_iter().map(|answer| Ok(plan.vote(answer)?.calls(&[])));
            let sends = estimate.add(&caller, votes)?;
            asked.extend(sends.then_some(&conditions.model));
            asked.extend(&conditions.judge);
        }

        let mut preview: Preview = self.preview(estimate, asked, order.limits)?;
        preview.leaks.clone_from(&plan.leaks);
        preview.notes = [order.notes.clone(), plan.notes()].concat();
        let is_slow =
            |trial: &Trial| !trial.conditions.direct && self.is_first_embedded_run(trial.model());
        preview.offers_direct = plan.run.trials.first().is_some_and(is_slow);
        preview.notes.extend(self.note_on_looks(&workspace.dataset, order)?);
        Ok(Prepared { preview, work: plan })
    }

    /// Whether the model is embedded and has never replied, so that its pace would be a surprise.
    pub fn is_first_embedded_run(&self, model: &str) -> bool {
        is_embedded(model)
            && self.store.recent_replies(model).is_ok_and(|replies| replies.is_empty())
    }

    /// Checks the order down to each rendered message, so that no run fails halfway on a template.
    pub(super) fn plan(&self, workspace: &Workspace, order: &Order) -> Result<Plan> {
        let questions: usize = order.lanes.iter().map(|lane| lane.questions.len()).sum();
        let size = questions * order.repeats as usize;
        if size > MOST_ANSWERS {
            let limit = format!("the limit is {MOST_ANSWERS}");
            return Err(bad_input!("{size} answers are too many for one run; {limit}").into());
        }

        let mut plan = Plan {
            session: workspace.session.clone(),
            label: order.label(),
            run: NewRun {
                kind: order.kind,
                label: String::new(),
                sample: order.sample,
                data: workspace.source.name(),
                limits: order.limits,
                trials: Vec::new(),
                answers: Vec::new(),
                sheet: None,
            },
            prompts: Vec::new(),
            leaks: Vec::new(),
            pool_notes: BTreeSet::new(),
        };

        let account = Account::new(order.limits, Urgency::Batch);
        let mut turns = Vec::new();
        for lane in &order.lanes {
            let conditions = &lane.conditions;
            self.judge(conditions, &account)?;
            let caller = self.caller(&conditions.model, &conditions.params, &account)?;

            for (task, questions) in shuffled_by_task(&lane.questions, conditions.params.seed) {
                let trial = self.add_trial(&mut plan, workspace, lane, questions[0].task())?;
                let questions = self.add_analogues(&mut plan, trial, workspace, &questions)?;
                for (rank, question) in questions.iter().enumerate() {
                    let leaks = plan.prompts[trial].prompt.leaks(question);
                    let leaky = !leaks.is_empty();
                    let mut first =
                        NewAnswer { trial, question: question.clone(), repeat: 0, leaky };

                    let vote = plan.vote(&first).map_err(|error| lane.blame(task, &error))?;
                    if order.fresh {
                        first.repeat = first_new_sample(vote, &caller)?;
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

    /// Adds the lane's trial on one task, and gives its index.
    fn add_trial(
        &self,
        plan: &mut Plan,
        workspace: &Workspace,
        lane: &Lane,
        task: &Task,
    ) -> Result<usize> {
        let id = workspace.prompt_id(&task.id, &lane.strategy);
        let (text, origin) = self.prompt_text(&id, &workspace.dataset, &lane.prompt)?;
        let blame = |error| lane.blame(&task.id, &error);
        let prompt = Prompt::parse(&text).map_err(blame)?;

        // A rerun keeps the form of its questions, whatever form the data is open in.
        let form = form_of(task);
        let in_form = form.map(|form| workspace.dataset.in_form(form));
        let dataset = in_form.as_ref().unwrap_or(&workspace.dataset);

        let tools = self.tools_offered(&prompt, &lane.conditions, blame)?;
        plan.run.trials.push(Trial {
            id: 0,
            task: id.task,
            strategy: id.strategy,
            revision: 0,
            prompt: text,
            examples: Examples::find(&prompt, dataset, &task.id).map_err(blame)?,
            tool_assisted: prompt.is_tool_assisted() || !tools.is_empty(),
            tools,
            conditions: Conditions { form, ..self.with_endpoints(&lane.conditions)? },
        });
        plan.prompts.push(PlannedPrompt { prompt, origin });
        Ok(plan.prompts.len() - 1)
    }

    /// Starts the MCP servers that the prompt names, to learn of their tools.
    fn tools_offered(
        &self,
        prompt: &Prompt,
        conditions: &Conditions,
        blame: impl Fn(PromptError) -> BadInput,
    ) -> Result<Vec<OfferedTool>, BadInput> {
        let names = prompt.tools();
        if names.is_empty() || conditions.direct {
            return Ok(Vec::new());
        }
        if is_embedded(&conditions.model.name) {
            return Err(bad_input!("{EMBEDDED_HAS_NO_TOOLS}"));
        }
        tools::offer(&names, &self.config, &self.mcp_servers).map_err(blame)
    }

    /// A trial's questions with the analogues that its prompt shows, and with what their
    /// neighbours say. It notes the pool in the trial's conditions.
    fn add_analogues(
        &self,
        plan: &mut Plan,
        trial: usize,
        workspace: &Workspace,
        questions: &[&Arc<Question>],
    ) -> Result<Vec<Arc<Question>>> {
        let Trial { conditions, tools, .. } = &mut plan.run.trials[trial];
        let sources = self.pool_sources(workspace, &conditions.pool_paths)?;
        let task = questions[0].task();
        let mut asked: Vec<_> = questions.iter().map(|&question| question.clone()).collect();

        let in_prompt = plan.prompts[trial].prompt.analogues().map(|(count, _)| count);
        let by_tool =
            tools.contains(&BuiltIn::Similar.offered()).then_some(BuiltIn::MOST_ANALOGUES);
        let shown = in_prompt.max(by_tool);
        let earlier = conditions.pool.take();
        let is_rerun = asked.iter().any(|question| question.neighbours.is_some());
        let wants_neighbours = matches!(plan.run.kind, RunKind::Batch | RunKind::Predict);
        if shown.is_none() && (is_rerun || !wants_neighbours) {
            return Ok(asked);
        }

        let Some(pool) = self.pool(&sources, questions[0])? else {
            // A rerun without its data shows the analogues that it showed before.
            if shown.is_some() && earlier.is_none() {
                return Err(
                    bad_input!("the analogues for {} need its data; add --data", task.id).into()
                );
            }
            conditions.pool = shown.and(earlier);
            return Ok(asked);
        };
        plan.pool_notes.extend(sources.warnings(task));

        // The questions are in a random order, so the first of them are a fair sample.
        let searched = match (shown, plan.run.kind) {
            (None, RunKind::Batch) => BASELINE_COMPARISONS / pool.pool.len().max(1),
            _ => asked.len(),
        };
        for question in asked.iter_mut().take(searched) {
            *question = Arc::new(pool.with_analogues(question, shown.unwrap_or(0)));
        }

        if shown.is_some() {
            let edition = pool.edition;
            if let Some(earlier) = earlier.filter(|earlier| *earlier != edition) {
                plan.pool_notes
                    .insert(format!("the pool of {} was {earlier}, and is {edition}", task.id));
            }
            if asked.iter().all(|question| question.analogues.is_empty()) {
                let advice = "--pool adds measured materials";
                plan.pool_notes
                    .insert(format!("warning: no analogue was found for {}; {advice}", task.id));
            }
            conditions.pool = Some(edition);
        }
        Ok(asked)
    }

    /// Stores the run, with a revision of each of its prompts. Nothing is asked yet.
    pub fn start(&self, Agreed(plan): Agreed<Plan>) -> Result<Work> {
        let Plan { session, label, mut run, prompts, .. } = plan;

        for (trial, PlannedPrompt { origin, .. }) in run.trials.iter_mut().zip(prompts) {
            let id = PromptId::new(&session, &trial.task, &trial.strategy);
            let parent = match origin {
                Origin::Revision(parent) => Some(parent),
                // An edit needs something to be compared with, also if nothing was run before it.
                Origin::FirstEdit { original } => {
                    Some(self.store.revise(&id, &original, None, "the original")?)
                }
                Origin::Original | Origin::Edited | Origin::Given => None,
            };
            trial.revision = self.store.revise(&id, &trial.prompt, parent, "")?;
        }

        let only = run.trials.first().filter(|_| run.trials.len() == 1);
        run.label = label.text(only.map(|trial| trial.revision));
        let id = self.store.create_run(&session, &run)?;
        Ok(Work::new(self.store.run(id)?))
    }
}

/// The first repeat that the cache does not hold. Also a run that skips the cache starts there,
/// since its reply would take the place of the one that later runs count.
fn first_new_sample(mut vote: Vote, caller: &Caller) -> Result<u32> {
    while let Some(call) = vote.calls(&[]).first()
        && caller.is_cached(call)?
    {
        vote.repeat += 1;
    }
    Ok(vote.repeat)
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
