//! From a path to a dataset: which files count, and which domain each table belongs to.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::built_in::TASK_FILES;
use super::finding::{self, Check, Finding, Place, listed, quoted};
use super::header::{Header, Matcher};
use super::rows::{Collected, Collector};
use super::table::{EXTENSIONS, Table};
use super::task_file::TaskFile;
use super::{Dataset, Domain, paper};
use crate::error::BadInput;
use crate::file::{file_name, has_extension, is_same_file};
use crate::text::{count, did_you_mean};

impl Dataset {
    /// What `--data` names: a table, a task file, a folder of them, or `paper`.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let mut opener = Opener::default();
        if path.is_dir() {
            opener.folder(path)?;
        } else if path.exists() {
            opener.file(path)?;
        } else if path == Path::new(paper::NAME) {
            opener.folder(&paper::fetched()?)?;
        } else {
            return Err(missing(path));
        }
        let Opener { domains, findings } = opener;
        Ok(Self { domains, notes: finding::summary(&findings), findings })
    }
}

#[derive(Default)]
struct Opener {
    domains: Vec<Domain>,
    findings: Vec<Finding>,
}

impl Opener {
    fn file(&mut self, path: &Path) -> Result<(), BadInput> {
        if has_extension(path, &["toml"]) {
            let file = TaskFile::read(path)?;
            return self.own_domain(path, &file, &table_of(path, &file)?);
        }
        let beside = task_files_for(path)?;
        for (own, file) in &beside {
            self.own_domain(own, file, path)?;
        }
        if beside.is_empty() { self.built_in_domains(Table::read(path)?) } else { Ok(()) }
    }

    fn folder(&mut self, folder: &Path) -> Result<(), BadInput> {
        let place = Place::file(folder.display());
        let entries = entries(folder).map_err(|e| place.refuse(format!("cannot read it: {e}")))?;
        let (task_files, mut rest): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|path| is_task_file(path));
        for path in task_files {
            let file = TaskFile::read(&path)?;
            let table = table_of(&path, &file)?;
            self.own_domain(&path, &file, &table)?;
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
                self.skip(table, &fit.lack(table));
            } else {
                let advice = format!("Add your headers to the aliases in {place}.");
                return Err(table.place.refuse(format!("{}. {advice}", fit.lack(table))));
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
            let cause = format!("{}. {}", fit.lack(table), super::Draft::ADVICE);
            if !has_data {
                return Err(table.place.refuse(cause));
            }
            self.skip(table, &cause);
        }
        for file in TASK_FILES.iter() {
            let is_own =
                |(_, fit): &(&Table, &Fit)| fit.is_usable() && fit.file.domain == file.domain;
            let own: Vec<&Table> =
                tables.iter().zip(&fits).filter(is_own).map(|one| one.0).collect();
            let Some(first) = own.first() else { continue };
            let mut collector = Collector::new(file);
            own.iter().try_for_each(|table| collector.add(table))?;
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

    fn lack(&self, table: &Table) -> String {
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
fn sheets(path: &Path, sheet: Option<&str>) -> Result<Vec<Table>, BadInput> {
    let mut tables = Table::read_with_sheet(path, sheet)?;
    let names: Vec<String> = tables.iter().filter_map(|table| table.sheet.clone()).collect();
    if let Some(sheet) = sheet.filter(|_| !names.is_empty()) {
        tables.retain(|table| table.sheet.as_deref() == Some(sheet));
        if tables.is_empty() {
            let (all, names) = (count(names.len(), "sheet"), listed(&names));
            let cause = format!("it has no sheet {}, but {all} with data: {names}.", quoted(sheet));
            return Err(Place::file(path.display()).refuse(cause));
        }
    }
    Ok(tables)
}

/// The table that the task file at `path` names, or else the one with its own name.
fn table_of(path: &Path, file: &TaskFile) -> Result<PathBuf, BadInput> {
    let place = Place::file(path.display());
    let Some(table) = &file.table else {
        let mut namesakes = EXTENSIONS.iter().map(|extension| path.with_extension(extension));
        let found = namesakes.find(|table| table.is_file());
        return found.ok_or_else(|| place.refuse("it names no table. Add table = \"FILE.csv\"."));
    };
    let table = path.parent().unwrap_or(path).join(table);
    if table.exists() { Ok(table) } else { Err(place.refuse(missing(&table))) }
}

/// The task files beside a table that name it, or else the one with the table's own name.
fn task_files_for(table: &Path) -> Result<Vec<(PathBuf, TaskFile)>, BadInput> {
    let (mut naming, mut namesake) = (Vec::new(), Vec::new());
    for path in siblings(table).into_iter().filter(|path| is_task_file(path)) {
        let is_namesake = path.file_stem() == table.file_stem();
        match TaskFile::read(&path) {
            Ok(file) if table_of(&path, &file).is_ok_and(|own| is_same_file(&own, table)) => {
                naming.push((path, file));
            }
            Ok(file) if is_namesake => namesake.push((path, file)),
            Err(error) if is_namesake || mentions(&path, table) => return Err(error),
            _ => {}
        }
    }
    Ok(if naming.is_empty() { namesake } else { naming })
}

/// Whether a task file that cannot be parsed has the table's name in it.
fn mentions(task_file: &Path, table: &Path) -> bool {
    std::fs::read_to_string(task_file).is_ok_and(|text| text.contains(&file_name(table)))
}

fn missing(path: &Path) -> BadInput {
    let names: Vec<String> = siblings(path).iter().map(|path| file_name(path)).collect();
    let near = did_you_mean(&file_name(path), names.iter().map(String::as_str));
    Place::file(path.display()).refuse(format!("there is no such file or folder.{near}"))
}

/// What a folder holds, by name, without hidden files and the lock files of open workbooks.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let listing = if folder.as_os_str().is_empty() { Path::new(".") } else { folder }.read_dir()?;
    let mut paths: Vec<PathBuf> =
        listing.flatten().map(|one| folder.join(one.file_name())).collect();
    paths.retain(|path| !file_name(path).starts_with(['.', '~']));
    paths.sort();
    Ok(paths)
}

fn siblings(path: &Path) -> Vec<PathBuf> {
    path.parent().and_then(|folder| entries(folder).ok()).unwrap_or_default()
}

fn is_task_file(path: &Path) -> bool {
    has_extension(path, &["toml"]) && path.is_file() && TaskFile::is_at(path)
}
