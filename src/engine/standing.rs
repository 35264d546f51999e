//! How each revision of a prompt has done, and whether a change is a real gain.
//!
//! An answer counts only if it comes from a fair batch, its question is in the open data with
//! today's wording and truth, and its conditions are today's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use anyhow::Result;

use super::Engine;
use super::plan::form_of;
use super::setup::Setup;
use super::truths::CurrentData;
use super::workspace::Workspace;
use crate::dataset::Split;
use crate::grade::{self, Comparison, Metrics};
use crate::store::{Answer, Conditions, Difference, Revision, scored};
use crate::text::count;

/// A prompt's revisions with their answers.
#[derive(Debug, Default)]
pub struct Standing {
    /// Oldest first.
    pub revisions: Vec<Revision>,
    /// The conditions that an answer must have to count.
    pub(super) conditions: Conditions,
    /// By revision, the answers that count.
    counted: BTreeMap<u32, Vec<Answer>>,
    /// By revision and question id, why an answer about the open data does not count.
    uncounted: BTreeMap<u32, HashMap<String, Vec<Difference>>>,
}

/// A prompt's standing on every split, from one reading of its answers.
pub(super) struct Standings {
    revisions: Vec<Revision>,
    conditions: Conditions,
    /// These have their answers, and get the rest when they are taken.
    by_split: HashMap<Split, Standing>,
}

impl Standings {
    /// Moves one split's answers out.
    pub fn take(&mut self, split: Split) -> Standing {
        Standing {
            revisions: self.revisions.clone(),
            conditions: self.conditions.clone(),
            ..self.by_split.remove(&split).unwrap_or_default()
        }
    }
}

/// One revision over all the materials that it has been asked about.
#[derive(Debug, Clone)]
pub struct Overall {
    pub revision: u32,
    pub metrics: Metrics,
    /// How many materials have a score.
    pub materials: usize,
    pub leaky: usize,
    /// Where it has no score: why what it was run on does not count.
    pub mismatch: Option<Mismatch>,
    /// Against the nearest earlier revision that was run on enough of the same questions.
    pub against: Option<Against>,
}

#[derive(Debug, Clone)]
pub enum Against {
    Paired { revision: u32, comparison: Comparison },
    Unpaired { revision: u32, mismatch: Mismatch },
}

/// How the answers of a revision differ from what would be asked today.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mismatch {
    pub differences: Vec<Difference>,
    /// How many questions have another wording or truth, under the same conditions.
    pub changed: usize,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.differences.iter().map(ToString::to_string).collect();
        if self.changed > 0 {
            parts.push(format!("{} changed in the data", count(self.changed, "question")));
        }
        f.write_str(&parts.join(", "))
    }
}

impl Against {
    pub fn revision(&self) -> u32 {
        match self {
            Self::Paired { revision, .. } | Self::Unpaired { revision, .. } => *revision,
        }
    }
}

/// Which answers are meant: those of one prompt, under these conditions.
#[derive(Clone, Copy)]
pub(super) struct StandingQuery<'a> {
    pub workspace: &'a Workspace,
    pub task: &'a str,
    pub strategy: &'a str,
    pub conditions: &'a Conditions,
}

impl Setup {
    pub(super) fn standing_query(&self) -> StandingQuery<'_> {
        let Self { workspace, task, strategy, .. } = self;
        StandingQuery { workspace, task, strategy, conditions: &self.settings().conditions }
    }
}

impl Engine {
    /// The conditions that the task would be asked under now.
    fn conditions_of(&self, query: StandingQuery) -> Conditions {
        let chosen = query.conditions;
        // A model that cannot be opened today may still have scores to show.
        let conditions = self.with_endpoints(chosen).unwrap_or_else(|_| chosen.clone());
        let task = query.workspace.dataset.task(query.task).ok();
        let pool = task.and_then(|(domain, task)| {
            let sources = self.pool_sources(query.workspace, &chosen.pool_paths).ok()?;
            sources.edition(domain, task).ok()
        });
        Conditions { form: task.and_then(|(_, task)| form_of(task)), pool, ..conditions }
    }

    pub fn standing(&self, setup: &Setup) -> Result<Standing> {
        Ok(self.standings(setup.standing_query())?.take(setup.split))
    }

    pub(super) fn standings(&self, query: StandingQuery) -> Result<Standings> {
        let id = query.workspace.prompt_id(query.task, query.strategy);
        let answers = self.store.fair_answers(&id)?;
        let conditions = self.conditions_of(query);
        let today = CurrentData::new(&query.workspace.dataset, &answers);

        let mut differences = HashMap::new();
        let mut questions = HashMap::new();
        let mut latest = BTreeMap::new();
        let mut by_split = HashMap::<Split, Standing>::new();
        for answer in &answers {
            let Answer { trial, question, .. } = answer;
            let key = (&question.id, question.task().form);
            let now = questions
                .entry(key)
                .or_insert_with(|| today.question(question, conditions.params.seed));
            let Some(now) = now else { continue };
            let split = now.material.split;

            let differences = differences
                .entry(trial.id)
                .or_insert_with(|| trial.conditions.differences(&conditions));
            if !differences.is_empty() || !grade::same_question(question, now) {
                let standing = by_split.entry(split).or_default();
                let uncounted = standing.uncounted.entry(trial.revision).or_default();
                uncounted.insert(question.id.clone(), differences.clone());
                continue;
            }
            let key = (trial.revision, &question.id, answer.repeat);
            let (_, kept) = latest.entry(key).or_insert((split, answer));
            if answer.error.is_none() {
                *kept = answer;
            }
        }

        for ((revision, ..), (split, answer)) in latest {
            let standing = by_split.entry(split).or_default();
            standing.counted.entry(revision).or_default().push(answer.clone());
        }
        Ok(Standings { revisions: self.store.revisions(&id)?, conditions, by_split })
    }
}

impl Standing {
    pub fn revision(&self, number: u32) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.number == number)
    }

    pub fn revision_of(&self, text: &str) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.text == text)
    }

    /// A revision's answers that count, errors too.
    pub fn answers_of(&self, revision: u32) -> &[Answer] {
        self.counted.get(&revision).map_or(&[], Vec::as_slice)
    }

    /// The ids of the questions that a revision has a graded answer to.
    pub(super) fn answered(&self, revision: u32) -> HashSet<&str> {
        let graded = self.answers_of(revision).iter().filter(|answer| answer.error.is_none());
        graded.map(|answer| answer.question.id.as_str()).collect()
    }

    pub fn overall(&self, revision: u32) -> Overall {
        let answers = self.answers_of(revision);
        let answered = self.answered(revision);
        let is_unscored = answers.is_empty() && self.uncounted.contains_key(&revision);
        Overall {
            revision,
            metrics: grade::metrics(&scored(answers)),
            materials: answered.len(),
            leaky: answers.iter().filter(|answer| answer.leaky).count(),
            mismatch: is_unscored.then(|| self.mismatch(revision, |_| true)),
            against: self
                .earlier(revision)
                .find_map(|earlier| self.against(earlier, revision, &answered)),
        }
    }

    fn against(&self, earlier: u32, revision: u32, asked: &HashSet<&str>) -> Option<Against> {
        // A revision tried on a material or two says little about one that was run on all.
        let enough = (asked.len() / 4).clamp(3, 10);

        let answered = self.answered(earlier);
        if answered.intersection(asked).count() >= enough {
            let [before, after] = [earlier, revision].map(|number| scored(self.answers_of(number)));
            let comparison = grade::compare(&before, &after)?;
            return Some(Against::Paired { revision: earlier, comparison });
        }

        let is_shared = |id: &str| asked.contains(id) && !answered.contains(id);
        let shared = self.uncounted.get(&earlier)?.keys().filter(|id| is_shared(id)).count();
        (shared >= enough).then(|| Against::Unpaired {
            revision: earlier,
            mismatch: self.mismatch(earlier, is_shared),
        })
    }

    fn mismatch(&self, revision: u32, is_meant: impl Fn(&str) -> bool) -> Mismatch {
        let uncounted = self.uncounted.get(&revision).into_iter().flatten();
        let mut mismatch = Mismatch::default();
        for (_, differences) in uncounted.filter(|(id, _)| is_meant(id)) {
            mismatch.changed += usize::from(differences.is_empty());
            for difference in differences {
                if !mismatch.differences.contains(difference) {
                    mismatch.differences.push(difference.clone());
                }
            }
        }
        mismatch.differences.sort_by_cached_key(ToString::to_string);
        mismatch
    }

    /// The revision's ancestors, then the other older ones, the nearest first.
    pub(super) fn earlier(&self, revision: u32) -> impl Iterator<Item = u32> {
        let parent = |number: &u32| self.revision(*number)?.parent.filter(|parent| parent < number);
        std::iter::successors(parent(&revision), parent).chain((1..revision).rev())
    }
}
