//! Finding a table's header row, and matching its cells to the columns of a domain.

use std::collections::HashMap;

use super::field::Field;
use super::label::Label;
use super::normalise::{folded, key, tidy};
use super::table::{Row, Table};
use crate::chem::units::Unit;

/// How many rows of titles and export details may stand above the header.
pub(super) const SEARCHED_ROWS: usize = 30;

/// A header cell that names a field.
#[derive(Debug, Clone)]
pub(super) struct Match {
    /// Of the cell in its row.
    pub index: usize,
    pub field: usize,
    /// Lower is closer. Within one kind of match: the id, then the name, then the aliases.
    pub rank: (Likeness, usize),
    /// What the header says besides the name, such as a unit.
    pub remarks: Vec<String>,
}

/// How a header cell names a field, the closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It is the header that the task file gives.
    Declared,
    Whole,
    WithRemarks,
}

/// The row that names the most fields.
#[derive(Debug, Default)]
pub(super) struct Header {
    /// Its index among the table's rows.
    pub row: usize,
    pub matches: Vec<Match>,
}

/// One of the names of a field.
#[derive(Clone, Copy)]
struct Name {
    field: usize,
    /// Its index among the field's names. Lower is closer.
    rank: usize,
}

/// The fields of a domain by every name that they go by.
pub(super) struct Matcher<'a> {
    fields: &'a [Field<'a>],
    /// By the key of the name.
    names: HashMap<String, Name>,
    /// The fields that declare a header, by its key.
    declared: HashMap<String, usize>,
}

impl<'a> Matcher<'a> {
    pub fn new(fields: &'a [Field<'a>]) -> Self {
        let mut names = HashMap::new();
        for (index, field) in fields.iter().enumerate() {
            for (rank, name) in field.names.iter().enumerate() {
                let new = Name { field: index, rank };
                let known = names.entry(key(name)).or_insert(new);
                if new.rank < known.rank {
                    *known = new;
                }
            }
        }
        names.remove("");

        let declaring = fields.iter().enumerate();
        let mut declared: HashMap<String, usize> =
            declaring.filter_map(|(index, field)| Some((key(field.header?), index))).collect();
        declared.remove("");
        Self { fields, names, declared }
    }

    pub fn header(&self, table: &Table) -> Header {
        let mut best = Header::default();
        for (row, cells) in table.rows.iter().take(SEARCHED_ROWS).enumerate() {
            let matches = self.matches(cells);
            if matches.len() > best.matches.len() {
                best = Header { row, matches };
            }
            if best.matches.len() * 2 > self.fields.len() {
                break;
            }
        }
        best
    }

    fn matches(&self, row: &Row) -> Vec<Match> {
        let mut matches = Vec::new();
        for (index, cell) in row.cells.iter().enumerate() {
            let text = cell.text();
            let header = tidy(&text);
            let by_name = || self.cell(index, &folded(&header, '！'..='～'));
            matches.extend(self.declared(index, &header).or_else(by_name));
        }
        matches
    }

    /// The field that declares this header. A unit in it counts if it converts to the field's.
    fn declared(&self, index: usize, header: &str) -> Option<Match> {
        let exact = self.fields.iter().position(|field| field.header == Some(header));
        let field = exact.or_else(|| self.declared.get(&key(header)).copied())?;

        let converts = |unit: &String| {
            Unit::parse(unit).is_some() && self.fields[field].converted(1.0, unit).is_ok()
        };
        let remarks = Label::of(header).unit.filter(converts).into_iter().collect();
        Some(Match {
            index,
            field,
            rank: (Likeness::Declared, usize::from(exact.is_none())),
            remarks,
        })
    }

    /// The field that a header names by its id, name or an alias.
    pub fn cell(&self, index: usize, header: &str) -> Option<Match> {
        // Takes remarks off the end until a name is left.
        let mut name = header;
        let mut remarks = Vec::new();
        let Name { field, rank } = loop {
            if let Some(found) = self.look_up(name) {
                break found;
            }
            let (shorter, remark) = without_remark(name).filter(|_| remarks.len() < 4)?;
            name = shorter;
            remarks.push(remark);
        };

        // A unit with no letters, as in `alpha (°)`, leaves no trace in the key.
        if let Some((_, remark)) = without_remark(name)
            && key(&remark).is_empty()
            && Unit::parse(&remark).is_some()
        {
            remarks.push(remark);
        }

        // `Substrate (mM)` holds concentrations, not substrates; `Substrate(s)` does.
        let is_amount = |remark: &String| remark != "s" && Unit::parse(remark).is_some();
        let fits = self.fields[field].kind.takes_numbers() || !remarks.iter().any(is_amount);
        let likeness = if name == header { Likeness::Whole } else { Likeness::WithRemarks };
        fits.then_some(Match { index, field, rank: (likeness, rank), remarks })
    }

    /// An exact spelling comes first, since punctuation alone tells `ion +` from `ion -`.
    fn look_up(&self, name: &str) -> Option<Name> {
        let exact = self.fields.iter().enumerate().filter_map(|(index, field)| {
            Some(Name { field: index, rank: field.names.iter().position(|own| *own == name)? })
        });
        exact.min_by_key(|found| found.rank).or_else(|| self.names.get(&key(name)).copied())
    }
}

/// A header without its last remark, and that remark: `mp (K)`, `mp / K`, `mp_K`, `mp in K`.
pub(super) fn without_remark(header: &str) -> Option<(&str, String)> {
    if header.ends_with([')', ']']) {
        let start = opening_bracket(header)?;
        return Some((header[..start].trim_end(), header[start + 1..header.len() - 1].to_owned()));
    }

    const GAPS: [char; 4] = [' ', '_', '/', ','];
    let mut near_end = header.match_indices(GAPS).filter(|(at, _)| header.len() - at < 24);
    near_end.find_map(|(at, _)| {
        let tail = header[at..].trim_start_matches(GAPS);
        let tail = tail.strip_prefix("in ").unwrap_or(tail).replace("_per_", "/").replace('_', "/");
        Unit::parse(&tail).map(|_| (header[..at].trim_end_matches(GAPS), tail))
    })
}

/// Where the bracket that ends the text was opened.
fn opening_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, c) in text.char_indices().rev() {
        match c {
            ')' | ']' => depth += 1,
            '(' | '[' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

/// The unit that a remark such as `in water, unit: mg/L` states, and its other parts.
pub(super) fn unit_in(remark: &str) -> (Option<&str>, Vec<&str>) {
    let mut unit = None;
    let mut others = Vec::new();
    for part in remark.split([',', ';']).map(str::trim).filter(|part| !part.is_empty()) {
        let labelled = part.split_once(':').filter(|(label, _)| key(label).starts_with("unit"));
        let bare = part.strip_prefix("in ").unwrap_or(part);
        match labelled {
            Some((_, stated)) => unit = Some(stated.trim()),
            None if looks_like_unit(bare) => unit = Some(bare),
            None => others.push(part),
        }
    }
    (unit, others)
}

/// The unit that a remark states, if it states one.
pub(super) fn stated_unit(remark: &str) -> Option<&str> {
    let (unit, _) = unit_in(remark);
    unit
}

/// Unknown units count too: ignoring `mol/L` or `log S` would give wrong truths.
fn looks_like_unit(text: &str) -> bool {
    const BARE: [&str; 8] = ["M", "mM", "µM", "μM", "uM", "nM", "ppm", "ppb"];
    let is_condition = text.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with("at ");
    let is_ratio = text.contains(['/', '%', '²', '³', '⁻']) && text.len() < 16 && !is_condition;
    Unit::parse(text).is_some() || is_ratio || text.starts_with("log") || BARE.contains(&text)
}
