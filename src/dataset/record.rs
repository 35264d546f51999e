//! Reading the cells of one row into values.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::field::{Fault, Notation, Reading, split_bound};
use super::finding::{Check, Finding, Place, quoted};
use super::layout::Source;
use super::normalise::{is_unknown, key, tidy};
use super::table::{Cell, Row};
use super::task_file::{SPLIT, TaskFile};
use super::{Bound, Measured, Split};
use crate::error::BadInput;

/// The words of other tools for the rows that are tuned on, and for those that are held out.
const DEV_WORDS: [&str; 5] = ["train", "training", "val", "valid", "validation"];
const TEST_WORDS: [&str; 4] = ["testing", "holdout", "heldout", "external"];

/// What a row says.
pub(super) struct Record {
    /// By column id.
    pub values: BTreeMap<String, String>,
    pub split: Split,
}

/// What a relation column says of the number beside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Relation {
    Equal,
    Bound(Bound),
}

impl Relation {
    /// ChEMBL writes `'='`, so that spreadsheets see no formula.
    pub fn parse(cell: &str) -> Option<Self> {
        match cell.trim_matches(['\'', '"', ' ']) {
            "=" | "==" | "~" | "≈" => Some(Self::Equal),
            sign => match split_bound(sign)? {
                (bound, "") => Some(Self::Bound(bound)),
                _ => None,
            },
        }
    }
}

/// The split that a cell names, in our word or another tool's.
pub(super) fn split_named(cell: &str) -> Result<Split, BadInput> {
    match key(cell).as_str() {
        word if DEV_WORDS.contains(&word) => Ok(Split::Dev),
        word if TEST_WORDS.contains(&word) => Ok(Split::Test),
        word => word.parse(),
    }
}

/// Reads the rows of one table, and gathers what is worth telling.
pub(super) struct RowReader<'a> {
    file: &'a TaskFile,
    sources: &'a [Source<'a>],
    /// Columns, each with a remark on its cells that has been made.
    remarked: HashSet<(usize, String)>,
}

impl<'a> RowReader<'a> {
    pub fn new(file: &'a TaskFile, sources: &'a [Source<'a>]) -> Self {
        Self { file, sources, remarked: HashSet::new() }
    }

    pub fn read(
        &mut self,
        row: &Row,
        place: &Place,
        findings: &mut Vec<Finding>,
    ) -> Result<Record, BadInput> {
        let mut record = Record { values: BTreeMap::new(), split: Split::Dev };
        for source in self.sources {
            let value = self.value(row, source, place, findings)?;
            if source.field.id == SPLIT {
                record.split = self.split(value.as_deref(), source, place, findings)?;
            } else if let Some(value) = value {
                record.values.insert(source.field.id.to_owned(), value);
            }
        }
        Ok(record)
    }

    fn value(
        &mut self,
        row: &Row,
        source: &Source,
        place: &Place,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<String>, BadInput> {
        let Some(cell) = row.get(source.index) else { return Ok(None) };
        let column = || place.column(&source.header);
        let left_out = |fault: &Fault| format!("left unknown: {fault}");

        match qualified(cell, row, source) {
            Ok(Reading::Unknown) => {}
            Ok(Reading::Exact(value)) => return Ok(Some(value)),
            Ok(Reading::Adjusted(value, remark)) => {
                findings.extend(self.remark(source, place, remark));
                return Ok(Some(value));
            }
            Ok(Reading::Inexact(value, why)) => {
                findings.push(column().warning(Check::Inexact, why));
                return Ok(Some(value));
            }
            Ok(Reading::Bound(limit)) => {
                return Ok(self.bound(limit, cell, source, place, findings));
            }
            Err(fault @ Fault::Bound(_)) => {
                findings.push(column().warning(Check::Inexact, left_out(&fault)));
            }
            Err(fault @ Fault::Unit(_)) => {
                findings.push(column().warning(Check::Unit, left_out(&fault)));
            }
            Err(fault @ Fault::Unreadable(_)) => {
                findings.push(column().error(Check::Unreadable, left_out(&fault)));
            }
            Err(fault @ Fault::Ambiguous(_)) => {
                return Err(column().refuse(format!(
                    "{fault}. Save the file with decimal points and no thousands separators, or \
                     set decimal = \",\" or \".\" in a task file."
                )));
            }
        }
        Ok(None)
    }

    /// Only a task keeps a bound.
    fn bound(
        &mut self,
        limit: Measured,
        cell: &Cell,
        source: &Source,
        place: &Place,
        findings: &mut Vec<Finding>,
    ) -> Option<String> {
        let task = self.file.task(source.field.id);
        let written = quoted(&cell.text());
        let warning = |why: String| place.column(&source.header).warning(Check::Inexact, why);

        let finding = match task {
            Some(task) if task.is_value_form() => {
                let remark = "some values are bounds; an answer beyond one has no error";
                self.remark(source, place, remark.into())
            }
            Some(_) => {
                Some(warning(format!("{written} is a bound, so it is scored only in value form")))
            }
            None => Some(warning(format!("left unknown: {}", Fault::Bound(written)))),
        };
        findings.extend(finding);
        task.map(|_| limit.to_string())
    }

    /// Says once for a column what holds for many of its cells.
    fn remark(&mut self, source: &Source, place: &Place, remark: String) -> Option<Finding> {
        let is_new = self.remarked.insert((source.index, remark.clone()));
        is_new.then(|| Place { row: None, ..place.column(&source.header) }.note(remark))
    }

    fn split(
        &mut self,
        cell: Option<&str>,
        source: &Source,
        place: &Place,
        findings: &mut Vec<Finding>,
    ) -> Result<Split, BadInput> {
        let word = key(cell.unwrap_or_default());
        if word.is_empty() {
            findings.extend(self.remark(source, place, "rows without a split are dev".into()));
            return Ok(Split::Dev);
        }

        let split = split_named(&word).map_err(|why| place.column(&source.header).refuse(why))?;
        if split.to_string() != word {
            findings.extend(self.remark(source, place, format!("\"{word}\" is read as {split}")));
        }
        Ok(split)
    }
}

/// A cell, read with the unit and the relation that its row gives it.
fn qualified(cell: &Cell, row: &Row, source: &Source) -> Result<Reading, Fault> {
    let beside = |index: Option<usize>| {
        let text = tidy(&row.get(index?)?.text()).into_owned();
        (!is_unknown(&text) && text != "None").then_some(text)
    };
    let unit = beside(source.unit_column);
    let notation = match &unit {
        Some(_) => Cow::Owned(Notation { unit: unit.clone(), style: source.notation.style }),
        None => Cow::Borrowed(&source.notation),
    };

    let reading = match (source.field.read(cell, &notation), &unit) {
        (Ok(Reading::Unknown), _) => return Ok(Reading::Unknown),
        (Err(Fault::Unreadable(why)), Some(unit)) if source.field.converted(1.0, unit).is_err() => {
            return Err(Fault::Unit(why));
        }
        (reading, _) => reading?,
    };
    let needs_unit = source.unit_column.is_some() && source.field.unit.is_some();
    if needs_unit && notation.unit.is_none() && cell.is_bare_number() {
        return Err(Fault::Unit(format!("its row gives no unit for {}", quoted(&cell.text()))));
    }

    let Some(sign) = beside(source.relation_column) else { return Ok(reading) };
    match (Relation::parse(&sign), reading) {
        (Some(Relation::Equal), reading) | (Some(_), reading @ Reading::Bound(_)) => Ok(reading),
        (Some(Relation::Bound(bound)), reading) => {
            reading.bounded(bound).ok_or_else(|| Fault::Bound(quoted(&cell.text())))
        }
        (None, _) => Err(Fault::Unreadable(format!("{} is none of =, < and >", quoted(&sign)))),
    }
}
