//! The role of each column, as changes to the task file.

use std::fmt;
use std::sync::Arc;

use super::Setup;
use crate::dataset::normalise::key;
use crate::dataset::profile::{ColumnKind, Sample};
use crate::dataset::task_file::{Column, SPLIT};
use crate::dataset::{AnswerKind, HoldOutBy};

/// What a column is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The truths of a task.
    Answer,
    /// Says what the material is, in every question.
    Identity,
    /// Stated in the answer's question, such as a temperature.
    Given,
    /// Names a material and keeps rows apart. The model does not see it.
    Id,
    /// The answer's unit, row by row.
    Unit,
    /// Whether the answer is exact or a bound, row by row.
    Relation,
    Split,
    Unused,
}

impl Role {
    pub const ALL: [Self; 8] = [
        Self::Answer,
        Self::Identity,
        Self::Given,
        Self::Id,
        Self::Unit,
        Self::Relation,
        Self::Split,
        Self::Unused,
    ];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Setup {
    pub fn role(&self, index: usize) -> Role {
        let Some(id) = self.ids.get(index).and_then(Option::as_ref) else { return Role::Unused };
        let column = self.file.columns.iter().find(|column| column.id == *id);
        match column {
            _ if id == SPLIT => Role::Split,
            _ if self.task().is_some_and(|task| task.givens.contains(id)) => Role::Given,
            _ if self.file.task(id).is_some() => Role::Answer,
            None => Role::Identity,
            Some(column) if !column.unit_of.is_empty() => Role::Unit,
            Some(column) if !column.relation_of.is_empty() => Role::Relation,
            Some(column) if column.names_material => Role::Id,
            Some(_) => Role::Unused,
        }
    }

    /// Makes a column the answer that is edited. It takes the place of the one before, unless
    /// that was in the task file: such a task goes only when its column gets another role.
    pub fn choose_answer(&mut self, index: usize) {
        if self.answer == Some(index) || index >= self.ids.len() {
            return;
        }
        if self.ids[index].as_ref().is_some_and(|id| self.file.task(id).is_some()) {
            self.answer = Some(index);
            return;
        }

        let mut givens = Vec::new();
        if let Some(before) = self.answer.filter(|&before| !self.is_saved_task(before)) {
            givens.extend(self.chosen.iter().filter(|&&one| self.role(one) == Role::Given));
            self.chosen.remove(&before);
            self.release(before);
        }
        self.propose(Some(index));
        self.chosen.insert(index);
        for given in givens.into_iter().filter(|&given| given != index) {
            self.assign(given, Role::Given);
        }
    }

    /// Gives a column a role. A given, a unit and a relation belong to the answer that is edited.
    pub fn set_role(&mut self, index: usize, role: Role) {
        if role == Role::Answer {
            return self.choose_answer(index);
        }
        if index >= self.ids.len() {
            return;
        }
        self.chosen.insert(index);
        if self.role(index) == role {
            return;
        }

        self.assign(index, role);
        if role == Role::Unit {
            self.refresh_unit();
        }
    }

    /// Makes these columns the only ones with the role, and leaves the other roles as they are.
    pub fn set_only(&mut self, role: Role, columns: &[usize]) {
        for &index in columns {
            self.set_role(index, role);
        }
        for index in (0..self.ids.len()).filter(|index| !columns.contains(index)) {
            if self.role(index) == role {
                self.set_role(index, Role::Unused);
            }
        }
    }

    pub(super) fn is_given_to_another(&self, index: usize) -> bool {
        let Some(id) = self.ids[index].as_ref().filter(|id| self.file.task(id).is_none()) else {
            return false;
        };
        self.file.tasks.iter().any(|task| task.givens.contains(id))
    }

    fn is_saved_task(&self, index: usize) -> bool {
        let saved = self.saved.as_ref().zip(self.ids[index].as_ref());
        saved.is_some_and(|(saved, id)| saved.file.task(id).is_some())
    }

    pub(super) fn assign(&mut self, index: usize, role: Role) {
        let profile = Arc::clone(&self.profile);
        let sample = &profile.columns[index];
        match role {
            Role::Answer => self.choose_answer(index),
            Role::Identity => self.make_identity(sample),
            Role::Given => self.make_given(sample),
            Role::Id => self.make_id(sample),
            Role::Unit | Role::Relation => self.make_qualifier(sample, role),
            Role::Split => self.make_split(sample),
            Role::Unused if self.role(index) == Role::Given => self.withdraw_given(index),
            Role::Unused => self.release(index),
        }
    }

    fn make_id(&mut self, sample: &Sample) {
        self.release(sample.index);
        self.add_column(sample).names_material = true;
        if self.file.named_by.is_none() {
            self.file.named_by = self.ids[sample.index].clone();
        }
    }

    fn make_split(&mut self, sample: &Sample) {
        self.release(sample.index);
        if let Some(before) = self.column_of(SPLIT) {
            self.ids[before] = None;
        }
        self.ids[sample.index] = Some(SPLIT.into());
        self.file.split = Some(sample.header.clone()).filter(|header| key(header) != SPLIT);
    }

    fn make_identity(&mut self, sample: &Sample) {
        self.release(sample.index);
        let mut column = self.file.new_column(sample);
        let known = sample.kind.column().filter(|(id, _)| self.file.new_id(id) == *id);
        match known {
            Some((id, name)) => {
                column.id = id.into();
                column.name = name.into();
            }
            None => column.name = sample.label.name.clone(),
        }

        self.ids[sample.index] = Some(column.id.clone());
        self.file.identity.push(column);
    }

    /// Another task's column, or one that is already defined, stays what it is.
    fn make_given(&mut self, sample: &Sample) {
        let is_plain = |id: &String| {
            let column = self.file.value_columns().find(|column| column.id == *id);
            self.file.task(id).is_some() || column.is_some_and(|column| !column.names_material)
        };
        if self.answer == Some(sample.index)
            || !self.ids[sample.index].as_ref().is_some_and(is_plain)
        {
            self.release(sample.index);
            let id = self.add_column(sample).id.clone();
            if let Some(unit) = self.profile.clone().companion(sample.index, ColumnKind::Unit) {
                self.give_unit_column(&id, sample.index, unit);
            }
        }

        let id = self.ids[sample.index].clone();
        let is_worded_by_user = self.answer.is_some_and(|answer| self.is_saved_task(answer));
        if let Some((task, id)) = self.task_mut().zip(id) {
            task.givens.retain(|given| *given != id);
            task.givens.push(id);
            if !is_worded_by_user {
                task.drop_claims_about(sample);
            }
        }
    }

    /// A given whose unit stands in another column is stated in the commonest of its units.
    fn give_unit_column(&mut self, id: &str, index: usize, units: &Sample) {
        if self.ids[units.index].is_some() || self.chosen.contains(&units.index) {
            return;
        }
        let unit = self.commonest_unit(index, Some(units.index));
        if let Some(column) = self.file.columns.iter_mut().find(|column| column.id == id) {
            column.unit = unit;
        }
        self.add_column(units).unit_of.push(id.to_owned());
    }

    fn make_qualifier(&mut self, sample: &Sample, role: Role) {
        self.release(sample.index);
        let Some(task) = self.task().map(|task| task.id.clone()) else { return };
        if let Some(before) = self.qualifier(role) {
            self.release(before);
        }

        let column = self.add_column(sample);
        let owners = if role == Role::Unit { &mut column.unit_of } else { &mut column.relation_of };
        owners.push(task);
    }

    /// The unit column or the relation column of the answer.
    pub(super) fn qualifier(&self, role: Role) -> Option<usize> {
        let task = self.task()?;
        let column = self.file.columns.iter().find(|column| {
            let owners = if role == Role::Unit { &column.unit_of } else { &column.relation_of };
            owners.contains(&task.id)
        });
        self.column_of(&column?.id)
    }

    fn add_column(&mut self, sample: &Sample) -> &mut Column {
        let column = self.file.new_column(sample);
        self.ids[sample.index] = Some(column.id.clone());
        self.file.columns.push(column);
        let last = self.file.columns.len() - 1;
        &mut self.file.columns[last]
    }

    /// Stops stating a column in the answer's question. Other tasks keep it.
    fn withdraw_given(&mut self, index: usize) {
        let Some(id) = self.ids[index].clone() else { return };
        if let Some(task) = self.task_mut() {
            task.givens.retain(|given| *given != id);
        }
        if self.file.task(&id).is_none() && !self.is_given_to_another(index) {
            self.release(index);
        }
    }

    /// Takes a column out of the task file, with all that refers to it.
    pub(super) fn release(&mut self, index: usize) {
        let Some(id) = self.ids[index].take() else { return };
        if id == SPLIT {
            return self.forget_split();
        }
        if self.answer == Some(index) {
            self.answer = None;
        }

        let file = &mut self.file;
        file.identity.retain(|column| column.id != id);
        file.columns.retain(|column| column.id != id);
        file.tasks.retain(|task| task.id != id);
        file.traits.retain(|known| known.column != id);
        file.assumed_units.remove(&id);
        file.named_by.take_if(|naming| *naming == id);
        file.hold_out.take_if(|hold_out| id == "smiles" && hold_out.by == HoldOutBy::Scaffold);
        for task in file.tasks.iter_mut().map(Arc::make_mut) {
            task.givens.retain(|given| *given != id);
            if let AnswerKind::List { counterpart, .. } = &mut task.answer {
                counterpart.take_if(|other| *other == id);
            }
        }

        let mut orphans = Vec::new();
        for column in file.columns.iter_mut().filter(|column| column.is_qualifier()) {
            column.unit_of.retain(|owner| *owner != id);
            column.relation_of.retain(|owner| *owner != id);
            if !column.is_qualifier() {
                orphans.push(column.id.clone());
            }
        }
        for orphan in orphans {
            if let Some(orphan) = self.column_of(&orphan) {
                self.release(orphan);
            }
        }
    }

    pub(super) fn forget_split(&mut self) {
        let is_found = self.profile.columns.iter().any(|sample| key(&sample.label.name) == SPLIT);
        self.file.split = is_found.then(String::new);
    }
}
