//! The roles and tasks that are proposed where the user has not chosen.

use std::sync::Arc;

use super::{Role, Setup};
use crate::dataset::Task;
use crate::dataset::profile::ColumnKind;
use crate::dataset::task_file::SPLIT;

impl Setup {
    /// Adds a task for every further column that looks like a measured property.
    pub fn ask_all(&mut self) {
        let first = self.answer;
        for index in self.profile.all_answers() {
            if self.ids[index].is_none() && !self.chosen.contains(&index) {
                self.add_task(index);
                self.propose_scale();
            }
        }
        self.answer = first.or(self.answer);

        let ids = &self.ids;
        self.file.tasks.sort_by_key(|task| ids.iter().position(|id| id.as_ref() == Some(&task.id)));
    }

    /// Gives the role that suits this answer to every column whose role the user did not choose.
    pub(super) fn propose(&mut self, answer: Option<usize>) {
        let profile = Arc::clone(&self.profile);
        let is_open =
            |setup: &Self, index: usize| !setup.chosen.contains(&index) && Some(index) != answer;
        let identity = profile.identity(answer);
        if let Some(answer) = answer {
            self.release(answer);
        }

        if self.is_new() {
            for index in 0..self.ids.len() {
                if is_open(self, index) {
                    self.release(index);
                }
            }
            let ids = profile.of_kind(ColumnKind::Id).map(|sample| (sample.index, Role::Id));
            let splits =
                profile.of_kind(ColumnKind::Split).map(|sample| (sample.index, Role::Split));
            let identity = identity.iter().map(|&index| (index, Role::Identity));
            for (index, role) in identity.chain(ids).chain(splits) {
                if is_open(self, index) && self.ids[index].is_none() {
                    self.assign(index, role);
                }
            }
            // A column called `split` is read unless the task file says otherwise.
            if self.column_of(SPLIT).is_none() {
                self.forget_split();
            }
        }

        if let Some(answer) = answer {
            self.add_task(answer);
            self.propose_scale();
        }
    }

    /// Adds the task of a column, with the columns that qualify it, and makes it the answer.
    fn add_task(&mut self, index: usize) {
        let profile = Arc::clone(&self.profile);
        let task = self.new_task(index);
        self.ids[index] = Some(task.id.clone());
        self.file.tasks.push(Arc::new(task));
        self.answer = Some(index);

        for sample in &profile.columns {
            let role = match (sample.kind, sample.owner == Some(index)) {
                (ColumnKind::Unit, true) => Role::Unit,
                (ColumnKind::Relation, true) => Role::Relation,
                (ColumnKind::Type, true) if profile.varies(&self.table, sample.index) => {
                    Role::Given
                }
                (ColumnKind::Condition, _) => Role::Given,
                (ColumnKind::Structure, _) if self.task().is_some_and(Task::is_numerical) => {
                    Role::Given
                }
                _ => continue,
            };
            let is_free = self.ids[sample.index].is_none() && !self.chosen.contains(&sample.index);
            if is_free || (role == Role::Given && self.is_given_to_another(sample.index)) {
                self.assign(sample.index, role);
            }
        }
        self.refresh_unit();
    }
}
