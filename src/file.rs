//! Paths, and the one function that writes a file for the user.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use crate::error::bad_input;

/// The files that this process reads, each with what it is to the user.
static PROTECTED: Mutex<Vec<(PathBuf, &str)>> = Mutex::new(Vec::new());

/// How [`write`] treats a file that is already there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    /// Replaces it, unless it is protected.
    Replace,
    /// Refuses to replace it.
    New,
    /// Like `New`, and only its owner can read the file.
    NewPrivate,
    /// Replaces it even if it is protected: the content is that file, edited.
    Edit,
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

/// Whether two paths lead to one file, or would once it is made.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => one.dev() == other.dev() && one.ino() == other.ino(),
        _ => resolved(one) == resolved(other),
    }
}

/// The absolute path with links followed, also of a file that does not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(absolute.parent()?.canonicalize().ok()?.join(path.file_name()?));
    absolute.canonicalize().ok().or_else(in_real_folder).unwrap_or(absolute)
}

/// Keeps [`write`] from replacing this file. `role` completes "PATH is …", as in "your data".
pub fn protect(path: &Path, role: &'static str) {
    let entry = (std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), role);
    let mut protected = PROTECTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !protected.contains(&entry) {
        protected.push(entry);
    }
}

/// Protects a database, and the files that SQLite keeps beside it.
pub fn protect_database(path: &Path) {
    for suffix in ["", "-wal", "-shm", "-journal"] {
        let mut name = resolved(path).into_os_string();
        name.push(suffix);
        protect(Path::new(&name), "the database");
    }
}

/// Says early whether [`write`] would refuse, so that no long work is done in vain.
pub fn check_writable(path: &Path, mode: Mode) -> Result<()> {
    let name = path.display();
    let protected = PROTECTED.lock().unwrap_or_else(PoisonError::into_inner);
    let role = protected.iter().find(|(known, _)| is_same_file(known, path));

    match (mode, role) {
        (Mode::Edit, _) => Ok(()),
        (_, Some((_, role))) => bail!(bad_input!("{name} is {role}; name another file")),
        (Mode::New | Mode::NewPrivate, None) if path.exists() => {
            bail!(bad_input!("{name} exists; choose another name or delete it"))
        }
        _ if path.is_dir() => bail!("cannot write {name}: it is a folder"),
        _ if !resolved(path).parent().is_some_and(Path::is_dir) => {
            bail!("cannot write {name}: its folder does not exist")
        }
        _ => Ok(()),
    }
}

/// Writes a file whole or not at all, and never over the database or one of this process's inputs.
pub fn write(path: &Path, content: impl AsRef<[u8]>, mode: Mode) -> Result<()> {
    check_writable(path, mode)?;
    write_whole(path, content.as_ref(), mode)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn write_whole(path: &Path, content: &[u8], mode: Mode) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A pipe or a device, such as /dev/stdout, must be written to and not replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return std::fs::write(path, content);
    }

    let path = resolved(path);
    let permissions = Permissions::from_mode(if mode == Mode::NewPrivate { 0o600 } else { 0o666 });
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file_mut().write_all(content)?;
    file.as_file().sync_all()?;

    match mode {
        Mode::Replace | Mode::Edit => file.persist(&path)?,
        Mode::New | Mode::NewPrivate => file.persist_noclobber(&path)?,
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_protected_file_is_refused_under_any_of_its_names() {
        let folder = tempfile::tempdir().unwrap();
        let [table, link, hard] = ["a.csv", "link.csv", "hard.csv"].map(|n| folder.path().join(n));
        std::fs::write(&table, "mine").unwrap();
        std::os::unix::fs::symlink(&table, &link).unwrap();
        std::fs::hard_link(&table, &hard).unwrap();
        protect(&table, "your data");

        for name in [&table, &link, &hard, &folder.path().join("./a.csv")] {
            let refusal = write(name, "other", Mode::Replace).unwrap_err().to_string();
            assert!(refusal.contains("is your data"), "{refusal}");
        }
        assert_eq!(std::fs::read_to_string(&table).unwrap(), "mine");

        write(&link, "edited", Mode::Edit).unwrap();
        assert_eq!(std::fs::read_to_string(&table).unwrap(), "edited");
        assert!(link.is_symlink());
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_a_new_one_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        write(&path, "first", Mode::NewPrivate).unwrap();
        assert!(write(&path, "second", Mode::New).is_err());

        write(&path, "third", Mode::Replace).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "third");
        assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o600);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
