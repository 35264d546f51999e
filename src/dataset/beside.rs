//! Which task files belong to a table, and which table to a task file.

use std::path::{Path, PathBuf};

use super::finding::{Check, Finding, Place};
use super::table::EXTENSIONS;
use super::task_file::TaskFile;
use crate::error::BadInput;
use crate::file::{file_name, has_extension, is_same_file};
use crate::text::did_you_mean;

/// The task files of a table.
#[derive(Default)]
pub(super) struct TaskFiles {
    /// The one with the table's own name comes first.
    pub found: Vec<(PathBuf, TaskFile)>,
    /// About the spare copies that were passed over.
    pub findings: Vec<Finding>,
}

/// Where a table's task file goes: beside it, under its name.
pub(super) fn task_file_path(table: &Path) -> PathBuf {
    match table {
        _ if table.is_dir() => table.with_file_name(file_name(table) + ".toml"),
        _ if has_extension(table, &["gz"]) => table.with_extension("").with_extension("toml"),
        _ => table.with_extension("toml"),
    }
}

/// The table that the task file at `path` names, or else the one with its own name.
pub(super) fn table_of(path: &Path, file: &TaskFile) -> Result<PathBuf, BadInput> {
    let place = Place::file(path.display());
    let Some(table) = &file.table else {
        let endings = EXTENSIONS.iter().flat_map(|one| [one.to_string(), format!("{one}.gz")]);
        let found = endings.map(|ending| path.with_extension(ending)).find(|table| table.is_file());
        return found.ok_or_else(|| place.refuse("it names no table. Add table = \"FILE.csv\"."));
    };
    let table = path.parent().unwrap_or(path).join(table);
    if table.exists() { Ok(table) } else { Err(place.refuse(missing(&table))) }
}

/// The task files in a table's folder that name it, or else the one with the table's own name.
pub(super) fn task_files_for(table: &Path) -> Result<TaskFiles, BadInput> {
    let own_path = task_file_path(table);
    let mut paths: Vec<PathBuf> =
        siblings(table).into_iter().filter(|path| is_task_file(path)).collect();
    let is_namesake = |path: &Path| path.file_stem() == own_path.file_stem();
    paths.sort_by_key(|path| !is_namesake(path));

    let mut found: Vec<(PathBuf, TaskFile)> = Vec::new();
    let mut findings = Vec::new();
    let mut namesake = None;
    let mut faults = Vec::new();
    for path in paths {
        match TaskFile::read(&path) {
            Ok(file) if table_of(&path, &file).is_ok_and(|own| is_same_file(&own, table)) => {
                match found.iter().find(|(_, known)| known.domain == file.domain) {
                    Some((first, _)) if is_namesake(first) => {
                        let why = format!("skipped: {} gives the same domain", file_name(first));
                        findings.push(Place::file(path.display()).warning(Check::Skipped, why));
                    }
                    _ => found.push((path, file)),
                }
            }
            Ok(file) if is_namesake(&path) && !table.is_dir() => namesake = Some((path, file)),
            Err(error) if is_namesake(&path) => return Err(error),
            Err(error) if mentions(&path, table) => faults.push((path, error)),
            _ => {}
        }
    }

    if found.is_empty() {
        found.extend(namesake);
    }
    for (path, error) in faults {
        if found.is_empty() {
            return Err(error);
        }
        findings.push(unreadable(&path));
    }
    Ok(TaskFiles { found, findings })
}

/// The warning about a faulty task file whose table also has a valid one.
pub(super) fn unreadable(task_file: &Path) -> Finding {
    let why = "skipped: this task file has a fault, which `chemprompt data check` on it shows";
    Place::file(task_file.display()).warning(Check::Skipped, why)
}

/// Whether a task file that cannot be parsed has the table's name in it.
pub(super) fn mentions(task_file: &Path, table: &Path) -> bool {
    let name = file_name(table);
    let name = if table.is_dir() { format!("table = \"{name}\"") } else { name };
    std::fs::read_to_string(task_file).is_ok_and(|text| text.contains(&name))
}

pub(super) fn missing(path: &Path) -> BadInput {
    let names: Vec<String> = siblings(path).iter().map(|path| file_name(path)).collect();
    let near = did_you_mean(&file_name(path), names.iter().map(String::as_str));
    Place::file(path.display()).refuse(format!("there is no such file or folder.{near}"))
}

/// What a folder holds, by name, without hidden files and the lock files of open workbooks.
pub(super) fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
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

pub(super) fn is_task_file(path: &Path) -> bool {
    has_extension(path, &["toml"]) && path.is_file() && TaskFile::is_at(path)
}
