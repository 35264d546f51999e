//! What reading or checking a dataset turns up, and where.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::error::BadInput;
use crate::text;

/// How many findings of one kind and column are shown on opening a dataset.
const MOST_SHOWN: usize = 3;

/// How much a finding matters, the worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// A truth is wrong or unreadable, or a measurement would mislead.
    Error,
    /// Something was left out, or deserves a look.
    Warning,
    /// How the file was read.
    Note,
}

/// What a finding is about. Scripts rely on these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Reading,
    Skipped,
    Unreadable,
    Inexact,
    Unit,
    Duplicate,
    SplitOverlap,
    Impossible,
    Formula,
    Weight,
    HydrogenBonds,
    EcClass,
    Stability,
    Metallicity,
    DirectGap,
    Ordering,
    Density,
    ConstantAnswer,
}

/// A file, and within it a row as a spreadsheet counts them and a column.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Place {
    pub file: Arc<str>,
    pub row: Option<usize>,
    pub column: Option<String>,
}

/// One thing to tell the user about a dataset.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub check: Check,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

impl Place {
    pub(super) fn file(name: impl fmt::Display) -> Self {
        Self { file: name.to_string().into(), row: None, column: None }
    }

    pub(super) fn row(&self, row: usize) -> Self {
        Self { row: Some(row), ..self.clone() }
    }

    pub(super) fn column(&self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self.clone() }
    }

    pub(super) fn error(&self, check: Check, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Error, check, place: self.clone(), message: message.into() }
    }

    pub(super) fn warning(&self, check: Check, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Warning, ..self.error(check, message) }
    }

    pub(super) fn note(&self, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Note, ..self.error(Check::Reading, message) }
    }

    /// An error that stops the reading.
    pub(super) fn refuse(&self, cause: impl fmt::Display) -> BadInput {
        BadInput(format!("{self}: {cause}"))
    }

    /// This place as a message about another refers to it: without the file, if that is the same.
    pub(super) fn seen_from(&self, other: &Self) -> String {
        match self.row {
            Some(row) if self.file == other.file => format!("row {row}"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(row) = self.row {
            write!(f, ", row {row}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", quoted(column))?;
        }
        Ok(())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        write!(f, "{severity}: {}: {}", self.place, self.message)
    }
}

/// A user's text in quotes, short enough for a message.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text::fit(text, 60))
}

/// The first forty, joined by commas.
pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(40).map(|name| name.as_ref().to_owned()).collect();
    first.join(", ") + if names.next().is_some() { ", …" } else { "" }
}

/// The findings of reading as lines for the user, with repeats counted instead of listed.
pub(super) fn summary(findings: &[Finding]) -> Vec<String> {
    let mut seen = HashMap::new();
    let mut lines = Vec::new();
    for Finding { check, place, message, .. } in findings {
        if place.row.is_some() {
            let times = seen.entry((check, &place.file, &place.column)).or_insert(0);
            *times += 1;
            if *times > MOST_SHOWN {
                continue;
            }
        }
        // The command goes on, so none of these is an error to it.
        lines.push(format!("note: {place}: {message}"));
    }

    let more = findings.len() - lines.len();
    if more > 0 {
        lines.push(format!("note: {more} more like these; `chemprompt data check` lists them"));
    }
    lines
}
