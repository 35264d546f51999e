//! What a set-up comes to: the hold-out, the first question and the task file.

use std::collections::HashMap;
use std::path::PathBuf;

use super::{Role, Setup, text};
use crate::dataset::finding::{self, listed, quoted};
use crate::dataset::hold_out::HoldOut;
use crate::dataset::profile::ColumnKind;
use crate::dataset::record::split_named;
use crate::dataset::rows::{Collected, Collector};
use crate::dataset::table::Row;
use crate::dataset::task_file::{SPLIT, TaskFile};
use crate::dataset::{HoldOutBy, Material, Question, Split};
use crate::error::{BadInput, bad_input};

/// How many rows a preview reads, and a hold-out's seed is chosen on.
const PREVIEWED: usize = 5_000;
/// With fewer rows than this, a hold-out would say nothing.
const FEWEST_HELD_OUT_FROM: usize = 10;

/// The first question, as the model will see it.
#[derive(Debug, Clone)]
pub struct Preview {
    pub question: Question,
    /// What is assumed, converted, combined or left out, a line each.
    pub notes: Vec<String>,
}

/// A task file, for the caller to write.
#[derive(Debug)]
pub struct Draft {
    pub path: PathBuf,
    pub text: String,
}

impl Setup {
    pub fn hold_out(&self) -> Option<HoldOutBy> {
        self.file.hold_out.map(|hold_out| hold_out.by)
    }

    /// The kinds of hold-out that the table allows, the fairest first.
    pub fn hold_out_choices(&self) -> Vec<HoldOutBy> {
        let all = [HoldOutBy::Scaffold, HoldOutBy::Random].into_iter();
        all.filter(|by| self.why_not_held_out(*by).is_none()).collect()
    }

    /// The hold-out to offer for a table that has no task file yet. It is not set.
    pub fn proposed_hold_out(&self) -> Option<HoldOutBy> {
        let is_large = self.rows() >= FEWEST_HELD_OUT_FROM;
        self.hold_out_choices().first().copied().filter(|_| is_large && self.is_new())
    }

    /// Sets about a fifth of the materials aside as the test split, or none.
    pub fn set_hold_out(&mut self, by: Option<HoldOutBy>) -> Result<(), BadInput> {
        let Some(by) = by else {
            self.file.hold_out = None;
            return Ok(());
        };
        if let Some(why) = self.why_not_held_out(by) {
            return Err(self.table.place.refuse(why));
        }

        // Another seed would move materials that were tuned on into the test split.
        let saved = self.saved.as_ref().and_then(|saved| saved.file.hold_out);
        let mut earlier = self.file.hold_out.into_iter().chain(saved);
        if let Some(earlier) = earlier.find(|hold_out| hold_out.by == by) {
            self.file.hold_out = Some(earlier);
            return Ok(());
        }

        let domain = self.read(PREVIEWED)?.domain;
        // A column that waits for its unit has no truths yet.
        let task = self.task().filter(|task| domain.unit_contradiction(&task.id).is_none());
        let is_asked = |material: &&Material| {
            material.split == Split::Dev && task.is_none_or(|task| material.truth(task).is_some())
        };
        let materials: Vec<&Material> =
            domain.materials.iter().map(|one| &**one).filter(is_asked).collect();
        self.file.hold_out = Some(HoldOut::fitted(by, self.seed, &domain.identity, &materials));
        Ok(())
    }

    fn why_not_held_out(&self, by: HoldOutBy) -> Option<&'static str> {
        let is_test = |index| {
            let mut cells = self.profile.cells(&self.table, index);
            cells.any(|cell| split_named(&cell.text()).is_ok_and(|split| split == Split::Test))
        };
        if self.column_of(SPLIT).is_some_and(is_test) {
            Some("it has a test split of its own, so it needs no hold-out.")
        } else if by == HoldOutBy::Scaffold && self.column_of("smiles").is_none() {
            Some("a hold-out by scaffold needs a column of SMILES. Hold out at random.")
        } else {
            None
        }
    }

    /// The answer's first question outside the test split, or what is still missing.
    pub fn preview(&self) -> Result<Preview, BadInput> {
        let (index, task) = self.answer.zip(self.task()).ok_or_else(|| self.what_is_missing())?;
        let header = quoted(&self.sample(index).header);
        if self.file.identity.is_empty() {
            return Err(self.what_is_missing());
        }
        self.file.validate().map_err(BadInput)?;

        let Collected { domain, findings, .. } = self.read(PREVIEWED)?;
        if let Some(why) = domain.unit_contradiction(&task.id) {
            return Err(bad_input!("{header} needs its unit: {why}."));
        }
        let is_held_out = |material: &Material| {
            material.split == Split::Test
                || self.file.hold_out.is_some_and(|rule| rule.takes(&domain.identity, material))
        };
        let known = || domain.materials.iter().filter(|material| material.truth(task).is_some());
        let first = known().find(|material| !is_held_out(material)).or(known().next());
        let first = first.ok_or_else(|| bad_input!("{header} has no value that can be scored."))?;

        let mut notes = finding::summary(&findings);
        notes.extend(self.hidden_conditions(index));
        Ok(Preview { question: domain.question(first, &task.clone().into(), 0), notes })
    }

    /// The task file. Of one that was there, all that was not changed stays as it was written.
    pub fn draft(&self) -> Result<Draft, BadInput> {
        if self.file.tasks.is_empty() || self.file.identity.is_empty() {
            return Err(self.table.place.refuse(self.what_is_missing()));
        }
        let refuse = |cause| self.table.place.refuse(format!("cannot draft from it: {cause}"));
        let text = text::of(&self.file, self.saved.as_ref()).map_err(refuse)?;
        TaskFile::parse(&text).map_err(refuse)?;
        Ok(Draft { path: self.path.clone(), text })
    }

    fn what_is_missing(&self) -> BadInput {
        if self.task().is_none() {
            let headers = listed(self.columns().iter().map(|column| quoted(&column.header)));
            return bad_input!("no column is the answer yet. Choose among {headers}.");
        }
        bad_input!("no column says what the material is. Make one the identity.")
    }

    /// The first rows, without the hold-out, which is slow to work out for all of them.
    fn read(&self, rows: usize) -> Result<Collected, BadInput> {
        let file = TaskFile { hold_out: None, ..self.file.clone() };
        let mut collector = Collector::new(&file);
        collector.add_first(&self.table, rows)?;
        Ok(collector.finish())
    }

    /// A note on the unused columns that differ wherever two rows give one question two answers.
    fn hidden_conditions(&self, answer: usize) -> Option<String> {
        let is_stated =
            |index: &usize| matches!(self.role(*index), Role::Identity | Role::Given | Role::Id);
        let stated: Vec<usize> = (0..self.ids.len()).filter(is_stated).collect();
        let could_matter = |index: &usize| {
            self.role(*index) == Role::Unused
                && matches!(self.sample(*index).kind, ColumnKind::Property | ColumnKind::Condition)
        };
        let mut suspects: Vec<usize> = (0..self.ids.len()).filter(could_matter).collect();

        let mut firsts: HashMap<Vec<_>, &Row> = HashMap::new();
        let mut has_conflict = false;
        let rows = self.profile.rows(&self.table).iter().take(PREVIEWED);
        for row in rows.filter(|row| row.get(answer).is_some()) {
            let question =
                stated.iter().map(|&index| row.get(index).map(|cell| cell.text())).collect();
            let first = *firsts.entry(question).or_insert(row);
            if first.get(answer) != row.get(answer) {
                has_conflict = true;
                suspects.retain(|&index| first.get(index) != row.get(index));
            }
        }

        if !has_conflict || suspects.is_empty() {
            return None;
        }
        let headers = listed(suspects.iter().map(|&index| quoted(&self.sample(index).header)));
        Some(format!(
            "note: rows that are taken for replicates differ in {headers}. If one is a condition, \
     make it a given"
        ))
    }
}
