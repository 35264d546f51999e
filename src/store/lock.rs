//! File locks beside the database. The system frees them when a process dies, however it dies.

use std::fs::{DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

/// While this lives, nothing else can work on the same run or search.
#[derive(Debug)]
pub struct RunLock {
    _file: File,
}

fn path_of(database: &Path, name: &str) -> PathBuf {
    let mut folder = database.as_os_str().to_owned();
    folder.push("-locks");
    PathBuf::from(folder).join(name)
}

fn create(database: &Path, name: &str) -> Result<File> {
    let path = path_of(database, name);
    let folder = path.parent().unwrap_or(&path);
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.and_then(|()| File::options().append(true).create(true).open(&path)).with_context(|| {
        format!("cannot write in {}; is the folder read-only or the disk full?", folder.display())
    })
}

/// Waits until no other process is creating or migrating the database.
pub fn for_setup(database: &Path) -> Result<File> {
    let file = create(database, "setup")?;
    file.lock().context("cannot lock the database; on Lustre, mount with the flock option")?;
    Ok(file)
}

/// The named lock, or `None` when another worker holds it.
pub fn take(database: &Path, name: &str) -> Result<Option<RunLock>> {
    let file = create(database, name)?;
    // A watcher holds the lock for an instant to see whether it is free.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(RunLock { _file: file })),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(error).context("cannot lock the run"),
        }
    }
    Ok(None)
}

pub fn is_held(database: &Path, name: &str) -> bool {
    File::open(path_of(database, name))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
