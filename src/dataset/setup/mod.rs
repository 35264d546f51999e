//! Setting a table up: what each column is for, and the task file that says so.
//!
//! Only [`Setup::open`] reads files, and nothing here writes one.

mod answer;
mod new_task;
mod outcome;
mod propose;
mod roles;
mod text;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use answer::Answer;
pub use outcome::{Draft, Preview};
pub use roles::Role;

use super::finding::{Place, listed, quoted};
use super::header::Matcher;
use super::label::slug;
use super::normalise::key;
use super::profile::{Profile, Sample};
use super::replicates::Rule;
use super::table::{Table, is_table};
use super::task_file::TaskFile;
use super::{beside, open};
use crate::error::BadInput;
use crate::file::{file_name, has_extension};
use crate::text::did_you_mean;

/// How many values of each column are shown.
const EXAMPLES: usize = 3;

/// A table, and the task file that is being made or changed for it.
#[derive(Debug, Clone)]
pub struct Setup {
    table: Arc<Table>,
    profile: Arc<Profile>,
    /// Where the task file belongs.
    path: PathBuf,
    saved: Option<Saved>,
    file: TaskFile,
    /// The id that each of the table's columns has in the task file.
    ids: Vec<Option<String>>,
    /// The column of the task that is being edited.
    answer: Option<usize>,
    /// The columns whose role the user chose, which proposals leave alone.
    chosen: BTreeSet<usize>,
    /// The columns in the order that they are shown in.
    order: Vec<usize>,
    seed: u64,
}

/// The task file that was there.
#[derive(Debug, Clone)]
struct Saved {
    text: String,
    file: TaskFile,
}

/// A column, for showing.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnView {
    /// Its place in the table, from 0, by which the other methods take it.
    pub index: usize,
    pub header: String,
    /// Its first few different values.
    pub examples: Vec<String>,
    pub role: Role,
}

impl Setup {
    /// Reads a table and its task file. Without one, it proposes roles and an answer.
    /// `path` is the table or the task file. The seed is for a hold-out.
    pub fn open(path: &Path, seed: u64) -> Result<Self, BadInput> {
        let (table_path, task_file) = if has_extension(path, &["toml"]) {
            let file = TaskFile::read(path)?;
            (beside::table_of(path, &file)?, Some((path.to_owned(), file)))
        } else {
            (path.to_owned(), beside::task_files_for(path)?.found.into_iter().next())
        };
        let sheet = task_file.as_ref().and_then(|(_, file)| file.sheet.as_deref());
        let mut tables = open::sheets(&table_path, sheet)?;
        let has_sheets = tables.len() > 1;

        let fit = |table: &Table| {
            let fields = task_file.as_ref().map(|(_, file)| file.fields()).unwrap_or_default();
            (Matcher::new(&fields).header(table).matches.len(), table.rows.len())
        };
        let best = (0..tables.len()).rev().max_by_key(|&index| fit(&tables[index]));
        let best = best.ok_or_else(|| Place::file(path.display()).refuse("the file is empty."))?;
        let table = tables.swap_remove(best);

        let mut setup = match task_file {
            Some((path, file)) => {
                let saved = Saved { text: TaskFile::text(&path)?, file };
                Self::of_saved(table, path, saved)
            }
            None => Self::of_table(table, &table_path, has_sheets),
        };
        if setup.rows() == 0 {
            return Err(setup.table.place.refuse("it has no rows below its header."));
        }
        setup.seed = seed;
        setup.order = setup.showing_order();
        Ok(setup)
    }

    /// Whether a path is a table that no task file belongs to. It does not read the table.
    pub fn is_needed(path: &Path) -> bool {
        path.is_file()
            && is_table(path)
            && beside::task_files_for(path).is_ok_and(|files| files.found.is_empty())
    }

    fn of_table(table: Table, table_path: &Path, has_sheets: bool) -> Self {
        let path = beside::task_file_path(table_path);
        let file = TaskFile {
            domain: slug(&path.file_stem().unwrap_or_default().to_string_lossy(), "domain"),
            table: Some(file_name(table_path)),
            sheet: table.sheet.clone().filter(|_| has_sheets),
            replicates: Rule::Median,
            skip_other_columns: true,
            ..TaskFile::default()
        };

        let profile = Profile::of(&table);
        let mut setup = Self::new(table, profile, path, file);
        setup.propose(setup.profile.answers().first().copied());
        setup
    }

    fn of_saved(table: Table, path: PathBuf, saved: Saved) -> Self {
        let fields = saved.file.fields();
        let mut header = Matcher::new(&fields).header(&table);
        header.matches.sort_by_key(|found| (found.field, found.rank));
        header.matches.dedup_by_key(|found| found.field);

        let profile = Profile::below(&table, header.row);
        let mut setup = Self::new(table, profile, path, saved.file.clone());
        for found in &header.matches {
            setup.ids[found.index] = Some(fields[found.field].id.to_owned());
            setup.chosen.insert(found.index);
        }
        setup.answer = saved.file.tasks.iter().find_map(|task| setup.column_of(&task.id));
        setup.saved = Some(saved);
        setup
    }

    fn new(table: Table, profile: Profile, path: PathBuf, file: TaskFile) -> Self {
        Self {
            ids: vec![None; profile.columns.len()],
            table: Arc::new(table),
            profile: Arc::new(profile),
            path,
            saved: None,
            file,
            answer: None,
            chosen: BTreeSet::new(),
            order: Vec::new(),
            seed: 0,
        }
    }

    /// The answer, the other columns in use, those that could be asked, and the rest.
    fn showing_order(&self) -> Vec<usize> {
        let answers = self.profile.answers();
        let mut order: Vec<usize> = (0..self.ids.len()).collect();
        order.retain(|&index| !self.sample(index).header.is_empty());
        order.sort_by_cached_key(|&index| {
            let rank = answers.iter().position(|&answer| answer == index).unwrap_or(usize::MAX);
            (Some(index) != self.answer, self.role(index) == Role::Unused, rank)
        });
        order
    }

    /// Where the task file belongs.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the table had no task file.
    pub fn is_new(&self) -> bool {
        self.saved.is_none()
    }

    /// The task file as it was read, if there was one.
    pub fn saved_text(&self) -> Option<&str> {
        self.saved.as_ref().map(|saved| saved.text.as_str())
    }

    /// How many rows lie below the header.
    pub fn rows(&self) -> usize {
        self.profile.rows(&self.table).len()
    }

    /// The columns that have a header, the proposed answer first. Editing keeps their order.
    pub fn columns(&self) -> Vec<ColumnView> {
        let view = |&index: &usize| {
            let Sample { header, texts, .. } = self.sample(index);
            let mut examples = Vec::new();
            for text in texts {
                if examples.len() < EXAMPLES && !examples.contains(text) {
                    examples.push(text.clone());
                }
            }
            ColumnView { index, header: header.clone(), examples, role: self.role(index) }
        };
        self.order.iter().map(view).collect()
    }

    /// The column that a user means by a header, by its name without the unit, by its id in the
    /// task file, or by its number from 1.
    pub fn column_named(&self, name: &str) -> Result<usize, BadInput> {
        let name = name.trim();
        let wanted = key(name);
        let rules: [&dyn Fn(&Sample) -> bool; 5] = [
            &|sample| sample.header == name,
            &|sample| !wanted.is_empty() && key(&sample.header) == wanted,
            &|sample| !wanted.is_empty() && key(&sample.label.name) == wanted,
            &|sample| self.ids[sample.index].as_deref() == Some(name),
            &|sample| name.parse() == Ok(sample.index + 1),
        ];

        let named = || self.profile.columns.iter().filter(|sample| !sample.header.is_empty());
        for rule in rules {
            match named().filter(|sample| rule(sample)).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(only.index),
                ref several => {
                    let headers = listed(several.iter().map(|sample| quoted(&sample.header)));
                    let cause = format!("{} fits several columns: {headers}.", quoted(name));
                    return Err(self.table.place.refuse(cause));
                }
            }
        }

        let near = did_you_mean(name, named().map(|sample| sample.header.as_str()));
        let headers = listed(named().map(|sample| quoted(&sample.header)));
        let cause =
            format!("there is no column {}.{near} The headers are {headers}.", quoted(name));
        Err(self.table.place.refuse(cause))
    }

    fn sample(&self, index: usize) -> &Sample {
        &self.profile.columns[index]
    }

    fn column_of(&self, id: &str) -> Option<usize> {
        self.ids.iter().position(|own| own.as_deref() == Some(id))
    }
}
