//! From an order to a run that can be stored: prompts, leaks, cost and the order of asking.

mod analogues;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::Engine;
use super::call::{Account, Caller};
use super::consent::{Agreed, Prepared, Preview};
use super::estimate::Estimate;
use super::models::is_embedded;
use super::order::{Arm, Label, Order};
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
use crate::tools;

/// Trials take turns in rounds of this many questions: long enough for prefix caches to pay, and
/// short enough that a run stopped early has seen every trial.
const ROUND: usize = 20;
const MOST_ANSWERS: usize = 2_000_000;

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

/// A run asks its answers in the order of these fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueueKey<'a> {
    repeat: u32,
    round: usize,
    task: &'a str,
    trial: usize,
}

impl Arm {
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
    fn empty(workspace: &Workspace, order: &Order) -> Self {
        Self {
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
        }
    }

    fn vote<'a>(&self, answer: &'a NewAnswer) -> Result<Vote<'a>, PromptError> {
        let trial = &self.run.trials[answer.trial];
        Vote::new(&self.prompts[answer.trial].prompt, trial, &answer.question, answer.repeat)
    }

    /// Makes it the run that predicts for this table, from the file of this name.
    pub(super) fn predict_for(&mut self, sheet: Sheet, name: &str) {
        self.run.sheet = Some(sheet);
        self.label.materials = format!("predicts {name}");
    }

    /// The answers, grouped by the models and parameters that they are asked with.
    fn by_conditions(&self) -> Vec<(&Conditions, Vec<&NewAnswer>)> {
        let mut groups: Vec<(&Conditions, Vec<&NewAnswer>)> = Vec::new();
        for answer in &self.run.answers {
            let conditions = &self.run.trials[answer.trial].conditions;
            match groups.iter_mut().find(|(known, _)| known.asks_like(conditions)) {
                Some((_, answers)) => answers.push(answer),
                None => groups.push((conditions, vec![answer])),
            }
        }
        groups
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
        for (conditions, answers) in plan.by_conditions() {
            let caller = self.caller(&conditions.model, &conditions.params, &account)?;
            let votes = answers.into_iter().map(|answer| Ok(plan.vote(answer)?.calls(&[])));
            if estimate.add(&caller, votes)? {
                asked.push(&conditions.model);
            }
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
            && self.store.has_recent_reply(model).is_ok_and(|has_replied| !has_replied)
    }

    /// Checks the order down to each rendered message, so that no run fails halfway on a template.
    pub(super) fn plan(&self, workspace: &Workspace, order: &Order) -> Result<Plan> {
        let questions: usize = order.arms.iter().map(|arm| arm.questions.len()).sum();
        let size = questions * order.repeats as usize;
        if size > MOST_ANSWERS {
            let limit = format!("the limit is {MOST_ANSWERS}");
            return Err(bad_input!("{size} answers are too many for one run; {limit}").into());
        }

        let mut plan = Plan::empty(workspace, order);
        let account = Account::new(order.limits, Urgency::Batch);
        let mut queue = Vec::new();
        for arm in &order.arms {
            let conditions = &arm.conditions;
            self.judge(conditions, &account)?;
            let caller = self.caller(&conditions.model, &conditions.params, &account)?;

            for (task, questions) in shuffled_by_task(&arm.questions, conditions.params.seed) {
                let trial = self.add_trial(&mut plan, workspace, arm, questions[0].task())?;
                let questions = self.add_analogues(&mut plan, trial, workspace, &questions)?;
                for (rank, question) in questions.iter().enumerate() {
                    let leaks = plan.prompts[trial].prompt.leaks(question);
                    let leaky = !leaks.is_empty();
                    let mut first =
                        NewAnswer { trial, question: question.clone(), repeat: 0, leaky };

                    let vote = plan.vote(&first).map_err(|error| arm.blame(task, &error))?;
                    if order.fresh {
                        first.repeat = first_new_sample(vote, &caller)?;
                    }
                    for repeat in 0..order.repeats {
                        let answer = NewAnswer { repeat: first.repeat + repeat, ..first.clone() };
                        queue.push((QueueKey { repeat, round: rank / ROUND, task, trial }, answer));
                    }
                    plan.leaks.extend(leaks);
                }
            }
        }

        queue.sort_by_key(|(key, _)| *key);
        plan.run.answers = queue.into_iter().map(|(_, answer)| answer).collect();
        Ok(plan)
    }

    /// Adds the arm's trial on one task, and gives its index.
    fn add_trial(
        &self,
        plan: &mut Plan,
        workspace: &Workspace,
        arm: &Arm,
        task: &Task,
    ) -> Result<usize> {
        let id = workspace.prompt_id(&task.id, &arm.strategy);
        let (text, origin) = self.prompt_text(&id, &workspace.dataset, &arm.prompt)?;
        let blame = |error| arm.blame(&task.id, &error);
        let prompt = Prompt::parse(&text).map_err(blame)?;

        // A rerun keeps the form of its questions, whatever form the data is open in.
        let form = form_of(task);
        let in_form = form.map(|form| workspace.dataset.in_form(form));
        let dataset = in_form.as_ref().unwrap_or(&workspace.dataset);

        let tools = self.tools_offered(&prompt, &arm.conditions, blame)?;
        plan.run.trials.push(Trial {
            id: 0,
            task: id.task,
            strategy: id.strategy,
            revision: 0,
            prompt: text,
            examples: Examples::find(&prompt, dataset, &task.id).map_err(blame)?,
            tool_assisted: prompt.is_tool_assisted() || !tools.is_empty(),
            tools,
            conditions: Conditions { form, ..self.with_endpoints(&arm.conditions)? },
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
