//! Drafting a task file from a table.

mod guess;

use std::path::{Path, PathBuf};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::field::{is_unknown, key, tidy};
use super::finding::Place;
use super::header::{SEARCHED_ROWS, unit_in, without_remark};
use super::open::Fit;
use super::table::{Cell, Table};
use super::task_file::{Column, RESERVED, SPLIT, TaskFile};
use super::{AnswerKind, Task};
use crate::error::BadInput;
use crate::file::{file_name, has_extension};

/// Headers of columns that nobody wants questions about.
const REMARKS: [&str; 10] =
    ["note", "comment", "remark", "source", "ref", "reference", "doi", "url", "date", "citation"];
/// Headers of columns that number or label the rows.
const IDS: [&str; 7] = ["id", "no", "number", "index", "entry", "code", "inchikey"];

const PREAMBLE: &str = "\
# Drafted by `chemprompt data init`. Reword each question, check its kind of answer and its unit,
# and delete the tasks that you do not want. Then run `chemprompt data check` on this file.
#
# A task may state other columns in its question: givens = [\"column_id\"]. The kinds of answer:
#   { kind = \"intervals\", step = 0.5, min = 0 }    five adjacent intervals
#   { kind = \"values\", step = 1, min = 0 }         five values a step apart
#   { kind = \"fixed\", edges = [1, 10, 100, 1000] } the same five intervals for every material
#   { kind = \"number\", tolerance = 0.3 }           add relative = true for a share of the truth
#   { kind = \"class\", classes = [\"Yes\", \"No\"] }
#   { kind = \"formula\" }   { kind = \"smiles\" }   { kind = \"list\" }   { kind = \"text\" }
";

/// A first task file for a table.
#[derive(Debug)]
pub struct Draft {
    /// Where it belongs: beside the table, under the same name.
    pub path: PathBuf,
    pub text: String,
}

/// A column of the table, before it has a role.
struct Sample<'a> {
    index: usize,
    header: String,
    /// Those that are known.
    cells: Vec<&'a Cell>,
}

#[derive(Default)]
struct Roles {
    identity: Vec<Column>,
    columns: Vec<Column>,
    tasks: Vec<Task>,
}

impl Draft {
    /// How the error ends when a table fits no task, so that a draft would help.
    pub const ADVICE: &str = "Run `chemprompt data init` on the file to define tasks of your own.";

    pub fn of(path: &Path) -> Result<Self, BadInput> {
        let place = Place::file(path.display());
        if path.is_dir() || has_extension(path, &["toml"]) {
            return Err(place.refuse("give the table itself: a CSV, TSV, XLSX or JSON Lines file."));
        }
        let tables = Table::read(path)?;
        let largest = tables.iter().rev().max_by_key(|table| table.rows.len());
        let table = largest.ok_or_else(|| place.refuse("the file is empty."))?;
        let roles = Roles::of(table).map_err(|cause| table.place.refuse(cause))?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut text = format!("{PREAMBLE}\ndomain = \"{}\"\n", slug(&stem, "domain"));
        text += &format!("table = {}\n", toml::Value::from(file_name(path)));
        if let Some(sheet) = table.sheet.as_deref().filter(|_| tables.len() > 1) {
            text += &format!("sheet = {}\n", toml::Value::from(sheet));
        }
        text.extend(roles.identity.iter().map(|column| section("identity", column)));
        text.extend(roles.columns.iter().map(|column| section("columns", column)));
        text.extend(roles.tasks.iter().map(|task| section("tasks", task)));
        TaskFile::parse(&text)
            .map_err(|cause| place.refuse(format!("cannot draft from it: {cause}")))?;
        Ok(Self { path: path.with_extension("toml"), text })
    }
}

impl Roles {
    fn of(table: &Table) -> Result<Self, &'static str> {
        let fit = Fit::best_built_in(table);
        let header = if fit.identity > 0 { fit.header.row } else { header_row(table) };
        let mut samples = samples(table, header);
        if samples.is_empty() {
            return Err("it has no rows below its header.");
        }
        samples.retain(|sample| key(&sample.header) != SPLIT);
        let mut roles = Self::default();
        if fit.identity > 0 {
            roles.take_built_in(&fit, &mut samples);
        }
        if roles.identity.is_empty() {
            let naming = samples.iter().position(guess::are_names).unwrap_or(0);
            let sample = (naming < samples.len()).then(|| samples.remove(naming));
            roles.identity.extend(sample.map(|sample| roles.column(&sample)));
        }
        for sample in &samples {
            let word = key(&sample.header);
            let is_id = IDS.contains(&word.as_str());
            if is_id || word.is_empty() || REMARKS.contains(&word.trim_end_matches('s')) {
                roles.columns.push(Column { names_material: is_id, ..roles.column(sample) });
            } else {
                roles.tasks.push(roles.task(sample));
            }
        }
        if roles.tasks.is_empty() {
            return Err("it needs a column that names each material and another with a property.");
        }
        roles.drop_absent_givens();
        Ok(roles)
    }

    /// Takes over the built-in definitions of the columns that have one.
    fn take_built_in(&mut self, fit: &Fit, samples: &mut Vec<Sample>) {
        let file = fit.file;
        let fields = file.fields();
        let mut matches: Vec<_> = fit.header.matches.iter().collect();
        matches.sort_by_key(|found| (found.field, found.rank));
        matches.dedup_by_key(|found| found.field);
        // A name alone does not show that `length` is a protein's.
        let is_chemical = matches
            .iter()
            .any(|one| one.field < file.identity.len() && fields[one.field].id != "name");
        for found in matches {
            let Some(position) = samples.iter().position(|one| one.index == found.index) else {
                continue;
            };
            let (field, sample) = (&fields[found.field], &samples[position]);
            let own = |columns: &[Column]| {
                let known = columns.iter().find(|column| column.id == field.id)?.clone();
                let name = if is_chemical { known.name } else { sample.header.clone() };
                Some(Column { aliases: sample.aliases(&[field.id, &name]), name, ..known })
            };
            let task = file.tasks.iter().find(|task| task.id == field.id);
            if let Some(column) = own(&file.identity) {
                self.identity.push(column);
            } else if let Some(column) = own(&file.columns).filter(|_| is_chemical) {
                self.columns.push(column);
            } else if let Some(task) =
                task.filter(|_| is_chemical && guess::suits(field, found, sample))
            {
                self.tasks.push(Task::clone(task));
            } else {
                continue;
            }
            samples.remove(position);
        }
    }

    fn column(&self, sample: &Sample) -> Column {
        Column { id: self.new_id(&sample.header), name: sample.header.clone(), ..Column::default() }
    }

    fn task(&self, sample: &Sample) -> Task {
        let (answer, unit_of_cells) = guess::answer(&sample.cells);
        let (label, unit) =
            if answer.takes_numbers() { sample.label() } else { (&*sample.header, None) };
        let name = in_sentence(label);
        let question = match &answer {
            AnswerKind::Class { classes, .. } if classes[0] == "Yes" => {
                format!("{label}: yes or no?")
            }
            AnswerKind::List { .. } => format!("What are its {name}?"),
            _ => format!("What is its {name}?"),
        };
        let id = self.new_id(label);
        // Two columns may differ only in their units.
        let is_plain = id == slug(label, "column");
        Task {
            aliases: if is_plain { Vec::new() } else { vec![sample.header.clone()] },
            id,
            name,
            question: question.replace("?:", ":"),
            answer,
            unit: unit.or(unit_of_cells),
            ..Task::default()
        }
    }

    fn has(&self, id: &str) -> bool {
        self.identity.iter().chain(&self.columns).any(|column| column.id == id)
            || self.tasks.iter().any(|task| task.id == id)
    }

    fn new_id(&self, header: &str) -> String {
        let first = slug(header, "column");
        let mut ids = std::iter::once(first.clone()).chain((2..).map(|n| format!("{first}_{n}")));
        ids.find(|id| !self.has(id) && !RESERVED.contains(&id.as_str())).unwrap_or_default()
    }

    fn drop_absent_givens(&mut self) {
        let mut tasks = self.tasks.clone();
        for task in &mut tasks {
            task.givens.retain(|given| self.has(given));
            if let AnswerKind::List { counterpart, .. } = &mut task.answer {
                counterpart.take_if(|other| !self.has(other));
            }
        }
        self.tasks = tasks;
    }
}

impl Sample<'_> {
    /// The header, unless one of these names already matches it.
    fn aliases(&self, names: &[&str]) -> Vec<String> {
        let is_known = names.iter().any(|name| key(name) == key(&self.header));
        if is_known { Vec::new() } else { vec![self.header.clone()] }
    }

    /// The header without its unit, and the unit.
    fn label(&self) -> (&str, Option<String>) {
        let split = without_remark(&self.header).filter(|(label, _)| !label.is_empty());
        let with_unit =
            split.and_then(|(label, remark)| Some((label, Some(unit_in(&remark).0?.to_owned()))));
        with_unit.unwrap_or((&self.header, None))
    }
}

/// The first row that is about as full as any: titles and export details have few cells.
fn header_row(table: &Table) -> usize {
    let widths = || table.rows.iter().take(SEARCHED_ROWS).map(|row| row.filled().count());
    let widest = widths().max().unwrap_or(0);
    widths().position(|width| width * 3 >= widest * 2 && width >= widest.min(2)).unwrap_or(0)
}

/// The columns that have a header and a value.
fn samples(table: &Table, header: usize) -> Vec<Sample<'_>> {
    let rows = &table.rows[header + 1..];
    let sample = |(index, name): (usize, &Cell)| {
        let cells = rows.iter().filter_map(|row| row.get(index));
        let cells = cells.filter(|cell| !is_unknown(&cell.text())).collect();
        Sample { index, header: tidy(&name.text()).into_owned(), cells }
    };
    let all = table.rows[header].cells.iter().enumerate().map(sample);
    all.filter(|sample| !sample.header.is_empty() && !sample.cells.is_empty()).collect()
}

/// An id made from a name. `prefix` stands in for a name that does not start with a Latin letter.
fn slug(name: &str, prefix: &str) -> String {
    let plain: String = name.nfkd().filter(char::is_ascii).take(48).collect();
    let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut words: Vec<&str> = words.collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, prefix);
    }
    words.join("_").to_lowercase()
}

/// `Boiling_Point` as `boiling point`, while `pKa` and `IC50` keep their capitals.
fn in_sentence(header: &str) -> String {
    let word = |word: &str| {
        let is_ordinary = word.chars().count() > 2 && word.chars().skip(1).all(char::is_lowercase);
        if is_ordinary { word.to_lowercase() } else { word.to_owned() }
    };
    header.split([' ', '_']).map(word).collect::<Vec<_>>().join(" ")
}

/// One `[[title]]` of the task file, with nested tables written inline.
fn section(title: &str, entry: &impl Serialize) -> String {
    let table = toml::Table::try_from(entry).unwrap_or_default();
    let line = |(name, mut value): (String, toml::Value)| {
        if let Some(nested) = value.as_table_mut() {
            nested.retain(|_, value| value.as_table().is_none_or(|table| !table.is_empty()));
        }
        format!("{name} = {value}\n")
    };
    format!("\n[[{title}]]\n{}", table.into_iter().map(line).collect::<String>())
}
