//! What the database knows of the selected prompt and question.

use std::collections::HashMap;

use anyhow::Result;

use super::editor::Editor;

use crate::engine::{Engine, Overall};
use crate::store::{Answer, PromptId, Revision, RunId};
use crate::tui::latest::Latest;
use crate::tui::setup::Setup;

/// By question id: the latest score, and whether the prompt leaked it.
pub type Scores = HashMap<String, (f64, bool)>;

#[derive(Default)]
pub struct Tuning {
    pub scores: Scores,
    pub record: Record,
    pub answer: Option<Answer>,
    /// An answer to show in place of the latest.
    pub pinned: Option<i64>,
    /// The latest run on all materials.
    pub batch: Option<Batch>,
    pub reading: Latest,
    pub waiting: Latest,
}

/// How the revision in the editor, or the one that it was edited from, has done.
#[derive(Default)]
pub struct Record {
    pub prompt: Option<PromptId>,
    revision: Option<Revision>,
    pub overall: Option<Overall>,
    /// How many materials of the split have a truth for the task.
    pub total: usize,
    /// An earlier revision that would have to be run for a comparison on all of them.
    rival: Option<Revision>,
    /// This question's scores, oldest revision first.
    pub trail: Vec<RevisionScore>,
    pub to_review: ToReview,
}

pub struct RevisionScore {
    pub revision: u32,
    pub score: f64,
    pub leaky: bool,
}

/// The materials that got worse; where none did, those that were missed.
#[derive(Default)]
pub struct ToReview {
    pub materials: Vec<String>,
    pub got_worse: bool,
}

/// A run on all materials, and the text that it runs.
pub struct Batch {
    pub prompt: PromptId,
    pub text: String,
    pub run: RunId,
}

/// What one read of the database found.
pub struct Reading {
    pub record: Record,
    pub scores: Scores,
    pub answer: Option<Answer>,
}

impl Tuning {
    pub fn revision(&self) -> Option<u32> {
        self.record.revision.as_ref().map(|revision| revision.number)
    }

    pub fn got_worse(&self) -> bool {
        self.record.to_review.got_worse
    }

    /// The revision to run next, once this text has been run on all.
    pub fn rival(&self, text: &str) -> Option<&Revision> {
        self.record
            .rival
            .as_ref()
            .filter(|_| self.record.revision.as_ref().is_some_and(|revision| revision.text == text))
    }

    /// ` · r7` or ` · edited`, for the editor's title.
    pub fn label(&self, editor: &Editor) -> String {
        let text = editor.text();
        match self.record.revision.as_ref().filter(|_| self.record.prompt.as_ref() == editor.id()) {
            Some(revision) if revision.text == text => format!(" · r{}", revision.number),
            None if editor.original.as_ref().is_none_or(|original| *original == text) => {
                String::new()
            }
            _ => " · edited".into(),
        }
    }
}

/// `base` is the revision that the text was last known to come from.
pub fn read(
    engine: &Engine,
    setup: &Setup,
    text: &str,
    base: Option<u32>,
    pinned: Option<i64>,
) -> Result<Reading> {
    let id = setup.prompt_id();
    let question = setup.question().map(|question| question.id).unwrap_or_default();
    let standing = engine.standing(&id, &setup.model, setup.split, setup.settings.quick)?;
    let revision =
        standing.revision_of(text).or_else(|| standing.revision(base.or(standing.last_run())?));
    let number = revision.map_or(0, |revision| revision.number);
    let overall = standing.overall(number);

    let of_task = setup.dataset.domains.iter().filter(|domain| domain.task(&setup.task).is_some());
    let total = of_task
        .flat_map(|domain| &domain.materials)
        .filter(|m| m.split == setup.split && m.value(&setup.task).is_some())
        .count();

    let compared = overall.against.as_ref().map_or(0, |(_, by)| by.n);
    let earlier = overall
        .against
        .as_ref()
        .map(|(earlier, _)| *earlier)
        .or_else(|| standing.earlier(number).last());
    let rival = earlier.filter(|earlier| {
        standing.answers_of(number).count() >= total
            && compared < total
            && standing.answers_of(*earlier).count() < total
    });

    let changes = overall.against.iter().flat_map(|(_, by)| &by.changed);
    let fell: Vec<&str> = changes
        .filter(|change| change.after < change.before)
        .map(|change| change.id.as_str())
        .collect();
    let is_listed = |answer: &&Answer| match fell.is_empty() {
        true => answer.score().is_some_and(|score| score < 1.0),
        false => fell.contains(&answer.question.id.as_str()),
    };
    let worse = standing
        .answers_of(number)
        .filter(is_listed)
        .map(|answer| answer.question.material.name.clone())
        .collect();

    let scored = standing
        .answers_to(&question)
        .filter_map(|answer| Some((answer.trial.revision, (answer.score()?, answer.leaky))));
    let trail = scored
        .collect::<std::collections::BTreeMap<_, _>>()
        .into_iter()
        .map(|(revision, (score, leaky))| RevisionScore { revision, score, leaky });

    let latest = standing
        .answers_to(&question)
        .max_by_key(|answer| (answer.trial.revision == number, answer.id));
    let answer =
        pinned.or(latest.map(|answer| answer.id)).map(|id| engine.store.answer(id)).transpose()?;

    let record = Record {
        prompt: Some(id),
        revision: revision.cloned(),
        total,
        rival: rival.and_then(|rival| standing.revision(rival)).cloned(),
        trail: trail.collect(),
        to_review: ToReview { materials: worse, got_worse: !fell.is_empty() },
        overall: Some(overall).filter(|overall| overall.metrics.n > 1),
    };

    // Running an earlier revision for comparison must not put its scores in the list.
    let mut scores = engine.store.latest_scores(setup.session.id, &setup.strategy, &setup.model)?;
    scores.extend(
        standing.answers_of(number).filter_map(|answer| {
            Some((answer.question.id.clone(), (answer.score()?, answer.leaky)))
        }),
    );
    Ok(Reading { record, scores, answer })
}
