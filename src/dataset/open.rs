//! From a path to a dataset: which files count, and which domain each table belongs to.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::assumed::Assumption;
use super::beside::{self, TaskFiles, entries, is_task_file, missing, table_of};
use super::built_in::TASK_FILES;
use super::finding::{self, Check, Finding, Place, listed, quoted};
use super::header::{Header, Matcher};
use super::hold_out::HoldOutBy;
use super::profile::{ColumnKind, Profile};
use super::rows::{Collected, Collector};
use super::table::{EXTENSIONS, Table};
use super::task_file::TaskFile;
use super::{Dataset, Domain, paper};
use crate::error::BadInput;
use crate::file::{file_name, has_extension, is_same_file};
use crate::text::count;

/// How the error ends when a table fits no task.
const ADVICE: &str = "Run `chemprompt data init` on the file to define tasks of your own.";

impl Dataset {
    /// What `--data` names: a table, a task file, a folder of them, or `paper`.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let mut opener = Opener::default();
        if path.exists() {
            opener.file(path)?;
        } else if path == Path::new(paper::NAME) {
            opener.folder(&paper::fetched()?)?;
        } else {
            return Err(missing(path));
        }
        Ok(opener.finish())
    }

    /// What `--pool` names. A table with no task file of its own is read by this data's.
    pub fn open_further(&self, path: &Path) -> Result<Self, BadInput> {
        let is_bare_table = path.is_file()
            && !has_extension(path, &["toml"])
            && beside::task_files_for(path)?.found.is_empty();
        let Some(domain) = self.domains.first().filter(|_| is_bare_table) else {
            return Self::open(path);
        };
        if TASK_FILES.iter().any(|built_in| built_in.tasks == domain.file.tasks) {
            return Self::open(path);
        }

        // Held-out scaffolds must stay unseen in further rows too. A random share need not.
        let mut file = TaskFile::clone(&domain.file);
        file.hold_out = file.hold_out.filter(|hold_out| hold_out.by == HoldOutBy::Scaffold);
        file.sheet = None;

        let mut opener = Opener::default();
        opener.own_domain(path, &file, path)?;
        Ok(opener.finish())
    }
}

#[derive(Default)]
struct Opener {
    domains: Vec<Domain>,
    findings: Vec<Finding>,
    needs_setup: bool,
}

impl Opener {
    fn finish(self) -> Dataset {
        let Self { domains, findings, needs_setup } = self;
        Dataset { domains, notes: finding::summary(&findings), findings, needs_setup }
    }

    fn file(&mut self, path: &Path) -> Result<(), BadInput> {
        if has_extension(path, &["toml"]) && !path.is_dir() {
            let file = TaskFile::read(path)?;
            return self.own_domain(path, &file, &table_of(path, &file)?);
        }

        let TaskFiles { found, findings } = beside::task_files_for(path)?;
        self.findings.extend(findings);
        match found.as_slice() {
            [] if path.is_dir() => self.folder(path),
            [] => self.lone_table(path),
            found => found.iter().try_for_each(|(own, file)| self.own_domain(own, file, path)),
        }
    }

    /// A file that has no task file.
    fn lone_table(&mut self, path: &Path) -> Result<(), BadInput> {
        let tables = Table::read(path)?;
        let misses_much = tables.iter().all(|table| Fit::best_built_in(table).misses_much(table));
        self.built_in_domains(tables)?;

        let mut assumptions = self.domains.iter().flat_map(|domain| &domain.assumptions);
        self.needs_setup = misses_much || assumptions.any(Assumption::is_contradicted);
        Ok(())
    }

    fn folder(&mut self, folder: &Path) -> Result<(), BadInput> {
        let place = Place::file(folder.display());
        let entries = entries(folder).map_err(|e| place.refuse(format!("cannot read it: {e}")))?;
        let (task_files, mut rest): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|path| is_task_file(path));

        for table in self.own_domains(&task_files)? {
            rest.retain(|other| !is_same_file(other, &table) && !other.ends_with("prompts"));
        }
        self.built_in_domains(Table::read_among(folder, &mut rest)?)?;

        if self.domains.is_empty() {
            let kinds = listed(EXTENSIONS);
            return Err(place.refuse(format!("this folder holds no task file or table ({kinds}).")));
        }
        if !rest.is_empty() {
            let names = listed(rest.iter().map(|path| file_name(path)));
            self.findings
                .push(place.note(format!("skipped what is no table or task file: {names}")));
        }
        Ok(())
    }

    /// Adds the domains of a folder's task files, and gives their tables.
    fn own_domains(&mut self, task_files: &[PathBuf]) -> Result<Vec<PathBuf>, BadInput> {
        let mut tables = Vec::new();
        let mut faults = Vec::new();
        for path in task_files {
            match TaskFile::read(path) {
                Ok(file) => {
                    let table = table_of(path, &file)?;
                    self.own_domain(path, &file, &table)?;
                    tables.push(table);
                }
                Err(error) => faults.push((path, error)),
            }
        }

        for (path, error) in faults {
            let is_spare = |table: &PathBuf| {
                beside::mentions(path, table) && beside::task_file_path(table) != *path
            };
            if !tables.iter().any(is_spare) {
                return Err(error);
            }
            self.findings.push(beside::unreadable(path));
        }
        Ok(tables)
    }

    /// Adds the domain that the task file at `path` defines.
    fn own_domain(&mut self, path: &Path, file: &TaskFile, table: &Path) -> Result<(), BadInput> {
        let place = Place::file(path.display());
        let mut collector = Collector::new(file);
        let tables = sheets(table, file.sheet.as_deref())?;
        let fits: Vec<Fit> = tables.iter().map(|table| Fit::new(file, table)).collect();
        for (table, fit) in tables.iter().zip(&fits) {
            if fit.is_usable() {
                collector.add(table)?;
            } else if fits.iter().any(Fit::is_usable) {
                self.skip(table, &fit.what_is_missing(table));
            } else {
                let advice = format!("Add your headers to the aliases in {place}.");
                return Err(table
                    .place
                    .refuse(format!("{}. {advice}", fit.what_is_missing(table))));
            }
        }

        let Collected { mut domain, absent, findings } = collector.finish();
        self.findings.extend(findings);
        if !absent.is_empty() {
            let message = format!("no column, so no truths, for {}", listed(absent));
            self.findings.push(place.warning(Check::Skipped, message));
        }

        // A session may be taken up again from another working folder.
        let prompts = std::path::absolute(path.with_file_name("prompts")).ok();
        domain.prompts = prompts.filter(|folder| folder.is_dir());
        self.add(domain, &place)
    }

    /// Adds each built-in domain that some of the tables fit, with the tasks that they have.
    fn built_in_domains(&mut self, tables: Vec<Table>) -> Result<(), BadInput> {
        let fits: Vec<Fit> = tables.iter().map(Fit::best_built_in).collect();
        let has_data = !self.domains.is_empty() || fits.iter().any(Fit::is_usable);
        for (table, fit) in tables.iter().zip(&fits).filter(|(_, fit)| !fit.is_usable()) {
            let cause = format!("{}. {ADVICE}", fit.what_is_missing(table));
            if !has_data {
                return Err(table.place.refuse(cause));
            }
            self.skip(table, &cause);
        }

        for file in TASK_FILES.iter() {
            let is_own =
                |(_, fit): &(&Table, &Fit)| fit.is_usable() && fit.file.domain == file.domain;
            let own: Vec<&Table> =
                tables.iter().zip(&fits).filter(is_own).map(|(table, _)| table).collect();
            let Some(first) = own.first() else { continue };

            let file = file.adapted_to(&own);
            let mut collector = Collector::new(&file);
            for table in &own {
                collector.add(table)?;
            }

            let Collected { mut domain, absent, findings } = collector.finish();
            domain.tasks.retain(|task| !absent.contains(&task.id));
            self.findings.extend(findings);
            self.add(domain, &first.place)?;
        }
        Ok(())
    }

    fn add(&mut self, domain: Domain, place: &Place) -> Result<(), BadInput> {
        if self.domains.iter().any(|known| known.id == domain.id) {
            let cause = format!("another file here also gives the domain \"{}\".", domain.id);
            return Err(place.refuse(cause + " Rename one of the domains, or open just one file."));
        }
        self.domains.push(domain);
        Ok(())
    }

    fn skip(&mut self, table: &Table, why: &str) {
        self.findings.push(table.place.warning(Check::Skipped, format!("skipped: {why}")));
    }
}

/// How well a table's header suits a domain.
pub(super) struct Fit<'a> {
    pub file: &'a TaskFile,
    pub header: Header,
    pub identity: usize,
    tasks: usize,
}

impl<'a> Fit<'a> {
    fn new(file: &'a TaskFile, table: &Table) -> Self {
        let header = Matcher::new(&file.fields()).header(table);
        let within = |start: usize, length: usize| {
            header.matches.iter().filter(|one| (start..start + length).contains(&one.field)).count()
        };
        let identity = within(0, file.identity.len());
        let tasks = within(file.identity.len() + file.columns.len(), file.tasks.len());
        Self { file, header, identity, tasks }
    }

    /// Identity weighs double: a SMILES column says more than one called `class` or `length`.
    pub fn best_built_in(table: &Table) -> Self {
        let fits = TASK_FILES.iter().map(|file| Self::new(file, table));
        let best = fits.min_by_key(|fit| Reverse((fit.identity > 0, 2 * fit.identity + fit.tasks)));
        best.expect("there are built-in domains")
    }

    fn is_usable(&self) -> bool {
        self.identity > 0 && self.tasks > 0
    }

    /// Whether it leaves out the table's likeliest answer, or most of its measured numbers.
    fn misses_much(&self, table: &Table) -> bool {
        let is_read = |index: &usize| self.header.matches.iter().any(|one| one.index == *index);
        if self.header.matches.len() == table.rows[self.header.row].filled().count() {
            return false;
        }

        let profile = Profile::below(table, self.header.row);
        let measured = profile.of_kind(ColumnKind::Property).filter(|sample| sample.is_numerical);
        let (read, unread): (Vec<_>, Vec<_>) = measured.map(|one| one.index).partition(is_read);
        unread.len() > read.len() || profile.answers().first().is_some_and(|best| !is_read(best))
    }

    fn what_is_missing(&self, table: &Table) -> String {
        let found = table.rows[self.header.row].filled().map(|cell| quoted(&cell.text()));
        let (what, wanted) = if self.identity == 0 {
            ("identifies a material", listed(self.file.identity.iter().map(|column| &column.id)))
        } else {
            ("holds a known task", listed(self.file.tasks.iter().map(|task| &task.id)))
        };
        format!("no column {what} (such as {wanted}); the headers are {}", listed(found))
    }
}

/// The tables in a file, or only the sheet that a task file names.
pub(super) fn sheets(path: &Path, sheet: Option<&str>) -> Result<Vec<Table>, BadInput> {
    let mut tables = Table::read_with_sheet(path, sheet)?;
    let names: Vec<String> = tables.iter().filter_map(|table| table.sheet.clone()).collect();
    if let Some(sheet) = sheet.filter(|_| !names.is_empty()) {
        tables.retain(|table| table.sheet.as_deref() == Some(sheet));
        if tables.is_empty() {
            let all = count(names.len(), "sheet");
            let names = listed(&names);
            let cause = format!("it has no sheet {}, but {all} with data: {names}.", quoted(sheet));
            return Err(Place::file(path.display()).refuse(cause));
        }
    }
    Ok(tables)
}
