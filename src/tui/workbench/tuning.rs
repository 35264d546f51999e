//! What the database knows of the selected prompt and question, kept fresh as answers arrive.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use super::editor::Editor;
use super::{Pane, Workbench};
use crate::engine::{Engine, Overall};
use crate::store::{Answer, PromptId, Revision, RunId};
use crate::tui::context::{Cx, Latest};
use crate::tui::effect::to;
use crate::tui::setup::Setup;

/// A batch may answer faster than its figures can be worked out.
const WHILE_ANSWERING: Duration = Duration::from_millis(200);

/// By question id: the latest score, and whether the prompt leaked it.
pub type Scores = HashMap<String, (f64, bool)>;

#[derive(Default)]
pub struct Tuning {
    pub scores: Scores,
    pub record: Record,
    answer: Option<Answer>,
    /// An answer to show in place of the latest.
    pub pinned: Option<i64>,
    /// The latest run on all materials, and the prompt that it runs.
    pub batch: Option<((PromptId, String), RunId)>,
    reading: Latest,
    waiting: Latest,
}

/// How the revision in the editor, or the one that it was edited from, has done.
#[derive(Default)]
pub struct Record {
    prompt: Option<PromptId>,
    revision: Option<Revision>,
    pub overall: Option<Overall>,
    /// How many materials of the split have a truth for the task.
    pub total: usize,
    /// An earlier revision that would have to be run for a comparison on all of them.
    rival: Option<Revision>,
    /// This question's score by revision, and whether it leaked.
    pub trail: Vec<(u32, f64, bool)>,
    /// The materials that got worse; where none did, those that were missed.
    pub worse: (Vec<String>, bool),
}

impl Tuning {
    pub fn revision(&self) -> Option<u32> {
        self.record.revision.as_ref().map(|revision| revision.number)
    }

    pub fn got_worse(&self) -> bool {
        self.record.worse.1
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
fn read(
    engine: &Engine,
    setup: &Setup,
    text: &str,
    base: Option<u32>,
    pinned: Option<i64>,
) -> Result<(Record, Scores, Option<Answer>)> {
    let (id, question) =
        (setup.prompt_id(), setup.question().map(|question| question.id).unwrap_or_default());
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
        .map(|(at, (score, leaky))| (at, score, leaky));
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
        worse: (worse, !fell.is_empty()),
        overall: Some(overall).filter(|overall| overall.metrics.n > 1),
    };
    // Running an earlier revision for comparison must not put its scores in the list.
    let mut scores = engine.store.latest_scores(setup.session.id, &setup.strategy, &setup.model)?;
    scores.extend(
        standing.answers_of(number).filter_map(|answer| {
            Some((answer.question.id.clone(), (answer.score()?, answer.leaky)))
        }),
    );
    Ok((record, scores, answer))
}

impl Workbench {
    /// The stored answer that shows.
    pub(super) fn answer(&self) -> Option<&Answer> {
        let is_asked = |answer: &&Answer| {
            self.question.as_ref().is_some_and(|question| question.id == answer.question.id)
        };
        self.tuning.answer.as_ref().filter(is_asked).filter(|_| self.live().is_none())
    }

    pub(super) fn show_answer(&mut self, answer: Option<Answer>) {
        if self.tuning.answer.as_ref().map(|shown| shown.id)
            != answer.as_ref().map(|answer| answer.id)
        {
            self.stream.show(answer.as_ref());
        }
        self.tuning.answer = answer;
    }

    /// A batch has stored an answer.
    pub fn answered(&mut self, cx: &mut Cx) {
        if self.tuning.waiting.begin() {
            cx.after(WHILE_ANSWERING, |bench: &mut Self, cx| {
                bench.tuning.waiting.end();
                bench.refresh(cx);
            });
        }
    }

    pub fn refresh(&mut self, cx: &mut Cx) {
        if !self.tuning.reading.begin() {
            return;
        }
        let (setup, text, pinned) = (cx.setup.clone(), self.editor.text(), self.tuning.pinned);
        let base =
            self.tuning.revision().filter(|_| self.tuning.record.prompt == Some(setup.prompt_id()));
        let work = move |engine: &Engine| {
            let found = read(engine, &setup, &text, base, pinned);
            Ok(to(move |bench: &mut Self, cx| {
                if bench.tuning.reading.end() {
                    return bench.refresh(cx);
                }
                match found {
                    Ok((record, scores, answer)) => {
                        (bench.tuning.record, bench.tuning.scores) = (record, scores);
                        bench.show_answer(answer);
                    }
                    Err(error) => cx.complain(error),
                }
            }))
        };
        // What the next key does may depend on these figures, but typing must not wait on a batch.
        if cx.active.is_empty() { cx.query_first(work) } else { cx.query(work) }
    }

    pub(super) fn next_worse(&mut self, cx: &mut Cx) {
        let (materials, fell) = &self.tuning.record.worse;
        let at = materials
            .iter()
            .position(|name| *name == cx.setup.material)
            .map_or(0, |at| (at + 1) % materials.len());
        let Some(material) = materials.get(at).cloned() else {
            return cx.say("Nothing got worse, and nothing was missed.");
        };
        cx.say(format!(
            "{material}: {} of {} that {}.",
            at + 1,
            materials.len(),
            if *fell { "got worse" } else { "were missed" }
        ));
        self.focus_on(Pane::Prompt);
        self.select(material, cx.setup.task.clone(), cx);
    }
}
