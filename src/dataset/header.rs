//! Finding a table's header row, and matching its cells to the columns of a domain.

use std::collections::HashMap;

use super::field::{Field, folded, key, tidy};
use super::label::Label;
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

/// The fields of a domain by every name that they go by.
pub(super) struct Matcher<'a> {
    fields: &'a [Field<'a>],
    /// A field and the name's rank.
    names: HashMap<String, (usize, usize)>,
    /// The fields that declare a header, by its key.
    declared: HashMap<String, usize>,
}

impl<'a> Matcher<'a> {
    pub fn new(fields: &'a [Field<'a>]) -> Self {
        let mut names = HashMap::new();
        for (index, field) in fields.iter().enumerate() {
            for (rank, name) in field.names.iter().enumerate() {
                let known = names.entry(key(name)).or_insert((index, rank));
                if rank < known.1 {
                    *known = (index, rank);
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
        let cells = row.cells.iter().enumerate();
        cells
            .filter_map(|(index, cell)| {
                let text = cell.text();
                let header = tidy(&text);
                self.declared(index, &header)
                    .or_else(|| self.cell(index, &folded(&header, '！'..='～')))
            })
            .collect()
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
        let (mut name, mut remarks) = (header, Vec::new());
        loop {
            // Punctuation alone can tell two columns apart, as in `ion +` and `ion -`.
            let exact = self.fields.iter().enumerate().filter_map(|(index, field)| {
                Some((index, field.names.iter().position(|own| *own == name)?))
            });
            let exact = exact.min_by_key(|(_, rank)| *rank);
            if let Some((field, rank)) = exact.or_else(|| self.names.get(&key(name)).copied()) {
                // A unit with no letters, as in `alpha (°)`, leaves no trace in the key.
                let is_sign =
                    |remark: &String| key(remark).is_empty() && Unit::parse(remark).is_some();
                remarks.extend(without_remark(name).map(|(_, remark)| remark).filter(is_sign));

                // `Substrate (mM)` holds concentrations, not substrates; `Substrate(s)` does.
                let is_amount = |remark: &String| remark != "s" && Unit::parse(remark).is_some();
                let fits =
                    self.fields[field].kind.takes_numbers() || !remarks.iter().any(is_amount);
                let likeness = if name == header { Likeness::Whole } else { Likeness::WithRemarks };
                return fits.then_some(Match { index, field, rank: (likeness, rank), remarks });
            }
            let (shorter, remark) = without_remark(name).filter(|_| remarks.len() < 4)?;
            name = shorter;
            remarks.push(remark);
        }
    }
}

/// A header without its last remark, and that remark: `mp (K)`, `mp / K`, `mp_K`, `mp in K`.
pub(super) fn without_remark(header: &str) -> Option<(&str, String)> {
    if header.ends_with([')', ']']) {
        let mut depth = 0;
        let opens = |&(_, c): &(usize, char)| {
            depth += i32::from(")]".contains(c)) - i32::from("([".contains(c));
            depth == 0
        };
        let (start, _) = header.char_indices().rev().find(opens)?;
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

/// The unit that a remark such as `in water, unit: mg/L` states, and its other parts.
pub(super) fn unit_in(remark: &str) -> (Option<&str>, Vec<&str>) {
    let (mut unit, mut others) = (None, Vec::new());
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

/// Unknown units count too: ignoring `mol/L` or `log S` would give wrong truths.
fn looks_like_unit(text: &str) -> bool {
    const BARE: [&str; 8] = ["M", "mM", "µM", "μM", "uM", "nM", "ppm", "ppb"];
    let is_condition = text.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with("at ");
    let is_ratio = text.contains(['/', '%', '²', '³', '⁻']) && text.len() < 16 && !is_condition;
    Unit::parse(text).is_some() || is_ratio || text.starts_with("log") || BARE.contains(&text)
}
