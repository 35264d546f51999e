//! What the workbench shows of the selected prompt, and what running it on all materials means.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use super::Engine;
use super::ablate::Measured;
use super::held_out::HeldOut;
use super::order::Order;
use super::prompts::{Draft, PromptChoice};
use super::setup::Setup;
use super::standing::{Against, Overall, Standing};
use crate::dataset::{Selection, Split};
use crate::store::{Answer, Conditions, Revision};

/// A task with more materials than this is run on a seeded sample.
const MOST_AT_ONCE: usize = 300;
const FIRST_SAMPLE: usize = 100;

/// A score as lists show it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mark {
    pub score: f64,
    /// In value form: the answer minus the truth, where it was worked out.
    pub error: Option<f64>,
    pub leaky: bool,
}

/// The selected question's latest score under each revision.
type Trail = Vec<(u32, Mark)>;

/// How the revision in the editor, or the one that it was edited from, has done.
#[derive(Debug, Default)]
pub struct Tuning {
    pub revision: Option<Revision>,
    /// `None` until it has been run in a batch.
    pub overall: Option<Overall>,
    /// The fair test, beside the figures of the dev split.
    pub held_out: Option<HeldOut>,
    /// How many materials of the split have a truth for the task.
    pub total: usize,
    pub next: NextBatch,
    pub trail: Trail,
    pub trouble: Trouble,
    /// What the parts of this or an earlier text contribute.
    pub measured: Option<Measured>,
    /// The revision's answers that count.
    pub counted: Vec<Answer>,
    /// By question id, the latest score of every task under this strategy.
    pub marks: HashMap<String, Mark>,
    /// The selected question's latest answer, with its replies.
    pub answer: Option<Answer>,
}

/// What running the prompt on all materials does next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NextBatch {
    /// Runs the editor's text on this many materials: all, or a seeded sample.
    Draft { size: usize },
    /// Runs an earlier revision on as many, under today's conditions, for a comparison.
    Earlier { revision: u32, size: usize },
}

impl Default for NextBatch {
    fn default() -> Self {
        Self::Draft { size: 0 }
    }
}

/// The materials worth a look; in value form, the largest error first.
#[derive(Debug, Default)]
pub struct Trouble {
    pub materials: Vec<String>,
    /// They got worse than under the earlier revision. Otherwise none did, and these were missed.
    pub got_worse: bool,
}

impl Mark {
    fn of(answer: &Answer) -> Option<Self> {
        Some(Self { score: answer.score()?, error: answer.off_by(), leaky: answer.leaky })
    }
}

impl Setup {
    /// The selected task on a split, or on a seeded sample of it.
    pub(super) fn order_split(
        &self,
        split: Split,
        limit: Option<usize>,
        prompt: &PromptChoice,
    ) -> Result<Order> {
        let selection = Selection {
            tasks: vec![self.task.clone()],
            splits: vec![split],
            limit,
            ..Selection::default()
        };
        let strategies = [self.strategy.clone()];
        Order::batch(&self.workspace, &selection, &strategies, prompt, self.settings())
    }

    /// The selected question with the editor's text.
    pub fn order_question(&self, draft: Draft, quick: bool) -> Option<Order> {
        let mut settings = self.settings().clone();
        settings.conditions.quick |= quick && !settings.conditions.direct;
        Some(Order::question(
            self.question()?,
            &self.strategy,
            PromptChoice::Editor(draft),
            &settings,
        ))
    }
}

impl Standing {
    /// `overall` is that of the text's revision, if it has one.
    fn next_batch(&self, text: &str, overall: &Overall, total: usize) -> NextBatch {
        let answered = |revision: u32| self.answered(revision).len();
        let most = self.revisions.iter().map(|revision| answered(revision.number)).max();
        let size = match total {
            ..=MOST_AT_ONCE => total,
            _ => most.unwrap_or(0).max(FIRST_SAMPLE).min(total),
        };

        let run = self.revision_of(text).map(|revision| revision.number);
        let Some(number) = run.filter(|number| answered(*number) >= size) else {
            return NextBatch::Draft { size };
        };
        let compared = overall.against.as_ref().map(Against::revision);
        match compared.or_else(|| self.earlier(number).last()) {
            Some(revision) if answered(revision) < size => NextBatch::Earlier { revision, size },
            _ => NextBatch::Draft { size: (2 * size).min(total) },
        }
    }

    fn trouble(&self, overall: &Overall) -> Trouble {
        let fell: HashSet<&str> = match &overall.against {
            Some(Against::Paired { comparison, .. }) => {
                let changes = comparison.changed.iter();
                let losses = changes
                    .filter(|change| comparison.metric.gain(change.after - change.before) < 0.0);
                losses.map(|change| change.id.as_str()).collect()
            }
            Some(Against::Unpaired { .. }) | None => HashSet::new(),
        };
        let is_listed = |answer: &&Answer| match fell.is_empty() {
            true => answer.score().is_some_and(|score| score < 1.0),
            false => fell.contains(answer.question.id.as_str()),
        };

        let mut listed: Vec<_> =
            self.answers_of(overall.revision).iter().filter(is_listed).collect();
        listed.sort_by(|one, other| other.size_of_miss().total_cmp(&one.size_of_miss()));

        let mut materials: Vec<String> =
            listed.iter().map(|answer| answer.question.material.name.clone()).collect();
        materials.dedup();
        Trouble { materials, got_worse: !fell.is_empty() }
    }
}

/// Whether a stored answer is worth showing beside today's: one expert's does as well as all's.
fn is_alike(stored: &Conditions, today: &Conditions) -> bool {
    Conditions { quick: today.quick, ..stored.clone() }.differences(today).is_empty()
}

impl Engine {
    /// `pinned` is an answer to show in place of the latest.
    pub fn tuning(&self, setup: &Setup, draft: &Draft, pinned: Option<i64>) -> Result<Tuning> {
        let id = setup.prompt_id();
        let mut standings = self.standings(setup.standing_query())?;
        let standing = standings.take(setup.split);
        let conditions = &standing.conditions;

        let base = draft.base.or(self.store.last_revision_run(&id)?);
        let revision = standing.revision_of(&draft.text).or_else(|| standing.revision(base?));
        let number = revision.map_or(0, |revision| revision.number);
        let overall = standing.overall(number);

        let (trail, latest) = self.question_history(setup, conditions, number)?;
        let shown = pinned.or(latest);

        // Running an earlier revision for comparison must not put its scores in the list.
        let mut marks = self.marks(setup, conditions)?;
        let counted = standing.answers_of(number).iter();
        marks.extend(
            counted.filter_map(|answer| Some((answer.question.id.clone(), Mark::of(answer)?))),
        );

        let total = setup.total_in(setup.split);
        let has_figures = !standing.answers_of(number).is_empty() || overall.mismatch.is_some();
        Ok(Tuning {
            revision: revision.cloned(),
            held_out: match setup.split {
                Split::Test => None,
                _ => self.held_out(setup, &standings.take(Split::Test), number)?,
            },
            total,
            next: standing.next_batch(&draft.text, &overall, total),
            trail,
            trouble: standing.trouble(&overall),
            measured: self.measured(setup, conditions)?,
            counted: standing.answers_of(number).to_vec(),
            overall: has_figures.then_some(overall),
            marks,
            answer: shown.map(|id| self.store.answer(id)).transpose()?,
        })
    }

    /// The selected question's latest score under each revision, and the id of the answer to show:
    /// this revision's if it has one, and one under today's conditions if there is one.
    fn question_history(
        &self,
        setup: &Setup,
        conditions: &Conditions,
        revision: u32,
    ) -> Result<(Trail, Option<i64>)> {
        let Some(question) = setup.question() else { return Ok((Vec::new(), None)) };
        let mut answers = self.store.answers_to(&setup.prompt_id(), &question.id)?;
        answers.retain(|answer| {
            let stored = &answer.trial.conditions;
            stored.model.name == conditions.model.name && stored.form == conditions.form
        });

        let is_current = |answer: &&Answer| {
            is_alike(&answer.trial.conditions, conditions)
                && question.rubric.truth == answer.question.rubric.truth
        };
        let trail: BTreeMap<u32, Mark> = answers
            .iter()
            .filter(is_current)
            .filter_map(|answer| Some((answer.trial.revision, Mark::of(answer)?)))
            .collect();

        let latest = answers.iter().max_by_key(|answer| {
            (answer.trial.revision == revision, is_current(answer), answer.id)
        });
        Ok((trail.into_iter().collect(), latest.map(|answer| answer.id)))
    }

    /// The latest scores that were given under today's conditions and truths.
    fn marks(&self, setup: &Setup, conditions: &Conditions) -> Result<HashMap<String, Mark>> {
        let session = setup.workspace.session.id;
        let any_form = Conditions { form: setup.settings().conditions.form, ..conditions.clone() };
        let mut scores =
            self.store.latest_scores(session, &setup.strategy, &conditions.model.name)?;
        scores.retain(|score| is_alike(&score.conditions, &any_form));

        // A question's id is `domain/material/task`, and only the material can hold a slash.
        let mut by_material = HashMap::<_, Vec<_>>::new();
        for score in &scores {
            if let Some((domain, rest)) = score.question.split_once('/')
                && let Some((material, task)) = rest.rsplit_once('/')
            {
                by_material.entry((domain, material)).or_default().push((task, score));
            }
        }

        let mut marks = HashMap::new();
        if scores.is_empty() {
            return Ok(marks);
        }
        for (domain, material) in setup.materials() {
            for (task, score) in
                by_material.get(&(&*domain.id, &*material.name)).into_iter().flatten()
            {
                if material.value(task) == score.truth.as_deref() {
                    marks.insert(
                        score.question.clone(),
                        Mark { score: score.score, error: None, leaky: score.leaky },
                    );
                }
            }
        }
        Ok(marks)
    }

    /// The batch that [`NextBatch`] describes.
    pub fn order_all(&self, setup: &Setup, draft: Draft) -> Result<Order> {
        let standing = self.standing(setup)?;
        let total = setup.total_in(setup.split);
        let number = standing.revision_of(&draft.text).map_or(0, |revision| revision.number);
        let overall = standing.overall(number);

        let (prompt, size) = match standing.next_batch(&draft.text, &overall, total) {
            NextBatch::Draft { size } => (PromptChoice::Editor(draft), size),
            NextBatch::Earlier { revision, size } => {
                let text = self.store.revision(&setup.prompt_id(), revision)?.text;
                (PromptChoice::Text { name: format!("r{revision}"), text }, size)
            }
        };

        let mut order = setup.order_split(setup.split, (size < total).then_some(size), &prompt)?;
        if size < total {
            order.notes.push(format!("a seeded sample of {size} of the {total} materials"));
        }
        Ok(order)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::tests::engine_with;
    use crate::engine::{Choices, Opening};
    use crate::llm::Config;
    use crate::mock::Mock;

    #[tokio::test]
    async fn one_reading_of_the_answers_gives_the_figures_of_both_splits() {
        let mock = Mock::replying("Answer: A");
        let (_folder, engine) = engine_with(Config::default());
        let choices = Choices {
            models: vec!["vllm:m".into()],
            base_url: Some(mock.url()),
            ..Choices::default()
        };
        let (setup, _) = engine.open_setup(Opening { choices, ..Opening::default() }).unwrap();
        for (split, limit) in [(Split::Dev, 3), (Split::Test, 2)] {
            let order = setup.order_split(split, Some(limit), &PromptChoice::Session).unwrap();
            let plan = engine.prepare(&setup.workspace, &order).unwrap().agree();
            engine.work(engine.start(plan).unwrap(), &drop).await.unwrap();
        }

        let before = engine.store.reads_of_fair_answers();
        let tuning = engine.tuning(&setup, &Draft::default(), None).unwrap();
        assert_eq!(engine.store.reads_of_fair_answers() - before, 1);
        assert_eq!(tuning.overall.unwrap().materials, 3);
        assert_eq!(tuning.held_out.unwrap().overall.materials, 2);
    }
}
