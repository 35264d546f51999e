//! A table's set-up with all that the screen shows of it. Making one is slow on a large table.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::dataset::{ColumnView, Draft, HoldOutBy, Preview, Role, Setup};
use crate::error::{BadInput, bad_input};
use crate::file::{self, Mode};

#[derive(Clone)]
pub struct Table {
    /// What the user opened: the table, or its task file.
    pub path: PathBuf,
    pub setup: Setup,
    pub columns: Vec<ColumnView>,
    pub hold_outs: Vec<HoldOutBy>,
    /// The first question, or what is still missing.
    pub preview: Result<Preview, BadInput>,
}

impl Table {
    /// A new set-up gets the proposed hold-out. A saved one starts on `task`, if it has that.
    pub fn open(path: &Path, task: &str, seed: u64) -> Result<Self, BadInput> {
        let mut setup = Setup::open(path, seed)?;
        if let Some(by) = setup.proposed_hold_out() {
            // Where the rows cannot be read yet, the preview says why.
            drop(setup.set_hold_out(Some(by)));
        }
        if let Ok(column) = setup.column_named(task)
            && setup.role(column) == Role::Answer
        {
            setup.choose_answer(column);
        }
        Ok(Self::of(path.to_owned(), setup))
    }

    fn of(path: PathBuf, setup: Setup) -> Self {
        Self {
            path,
            columns: setup.columns(),
            hold_outs: setup.hold_out_choices(),
            preview: setup.preview(),
            setup,
        }
    }

    pub fn changed(
        mut self,
        change: impl FnOnce(&mut Setup) -> Result<(), BadInput>,
    ) -> Result<Self, BadInput> {
        change(&mut self.setup)?;
        Ok(Self::of(self.path, self.setup))
    }

    /// Writes the task file, and says whether that changed anything.
    pub fn save(&self) -> Result<bool> {
        let Draft { path, text } = self.setup.draft()?;
        match self.setup.saved_text() {
            None => file::write(&path, text, Mode::New)?,
            Some(saved) if saved == text => return Ok(false),
            Some(saved) if std::fs::read_to_string(&path).is_ok_and(|now| now != saved) => {
                let name = path.display();
                return Err(bad_input!("{name} was changed meanwhile. Open it again.").into());
            }
            Some(_) => file::write(&path, text, Mode::Edit)?,
        }
        Ok(true)
    }
}
