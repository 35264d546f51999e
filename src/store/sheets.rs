//! The table that a run predicts for, kept so that whichever process ends the run can write it.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Json, RunId, Store, execute, value};
use crate::dataset::Split;

/// The user's table, and all that its predictions need besides the answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<SheetRow>,
    /// Absolute. Without one, the table goes to whoever ends the run.
    pub output: Option<PathBuf>,
    pub calibration: Option<Calibration>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SheetRow {
    pub cells: Vec<SheetCell>,
    /// The id of its question, or why it has none.
    pub question: Result<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SheetCell {
    Number(f64),
    Text(String),
}

/// The measured errors that the intervals come from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// In the task's error unit.
    pub half_width: f64,
    pub materials: usize,
    pub split: Split,
}

pub(super) fn add(db: &Connection, run: RunId, sheet: &Sheet) -> Result<()> {
    execute(db, "INSERT INTO sheets VALUES (?, ?)", (run, Json(sheet))).map(drop)
}

impl Store {
    /// `None` for a run that does not predict.
    pub fn sheet(&self, run: RunId) -> Result<Option<Sheet>> {
        let sheet = self
            .read(|db| value::<Json<Sheet>>(db, "SELECT body FROM sheets WHERE run = ?", [run]))?;
        Ok(sheet.map(|json| json.0))
    }

    /// The file that a run writes its predictions to.
    pub fn output_of(&self, run: RunId) -> Result<Option<PathBuf>> {
        let sql = "SELECT body ->> 'output' FROM sheets WHERE run = ?";
        Ok(self.read(|db| value::<Option<String>>(db, sql, [run]))?.flatten().map(PathBuf::from))
    }
}
