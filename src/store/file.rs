//! Opening the database file safely, and saying what is wrong with it.

use std::fs::{DirBuilder, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use rusqlite_migration::{M, Migrations};

use super::sql::value;
use super::{lock, upgrade};

/// The format that this release writes.
const FORMAT: i64 = 3;
/// "ChPr", which tells our files from other SQLite databases.
const APPLICATION_ID: i64 = 0x4368_5072;
const ELSEWHERE: &str = "or choose another file with --db";

/// One step for each format. Released steps never change.
fn migrations() -> Migrations<'static> {
    Migrations::new(vec![
        M::up(include_str!("001.sql")),
        M::up_with_hook(include_str!("002.sql"), upgrade::to_format_2),
        M::up(include_str!("003.sql")),
    ])
}

/// The connection, and the file's real path.
pub fn open(path: &Path) -> Result<(Connection, PathBuf)> {
    let real = create_private(path).map_err(|error| {
        anyhow!("cannot write the database {}: {error}. Fix that, {ELSEWHERE}", path.display())
    })?;
    let connection = connect(&real).map_err(|error| explain(error, path))?;
    Ok((connection, real))
}

/// A connection that writes nothing, not even a lock. An older format is migrated in memory.
pub fn open_read_only(path: &Path) -> Result<Connection> {
    let path = path.canonicalize()?;
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    let has_log = Path::new(&log).metadata().is_ok_and(|log| log.len() > 0);

    let name = percent_encoding::percent_encode(
        path.as_os_str().as_encoded_bytes(),
        percent_encoding::NON_ALPHANUMERIC,
    );
    let access = if has_log { "vfs=unix-none" } else { "immutable=1" };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let mut db = Connection::open_with_flags(format!("file:{name}?{access}"), flags)?;
    // SQLite then keeps the log's index in memory, and needs no file for it.
    db.pragma_update(None, "locking_mode", "EXCLUSIVE")?;

    if format_of(&db, &path)? < FORMAT {
        let mut copy = Connection::open_in_memory()?;
        rusqlite::backup::Backup::new(&db, &mut copy)?.step(-1)?;
        migrations().to_latest(&mut copy)?;
        db = copy;
    }
    db.pragma_update(None, "query_only", true)?;
    Ok(db)
}

fn create_private(path: &Path) -> std::io::Result<PathBuf> {
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    // Closing any handle on a file drops this process's SQLite locks, so only a new one is opened.
    match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => path.canonicalize(),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(30))?;
    db.set_prepared_statement_cache_capacity(64);
    // Otherwise SQLite plans some statements anew for every value that is bound to them.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;

    let (journal, synchronous) = journal_for(is_local(path));
    db.pragma_update(None, "synchronous", synchronous)?;

    let current: Option<String> = value(&db, "PRAGMA journal_mode", [])?;
    if format_of(&db, path)? < FORMAT || current.as_deref() != Some(journal) {
        let _alone = lock::for_setup(path)?;
        db.pragma_update(None, "application_id", APPLICATION_ID)?;
        db.pragma_update(None, "journal_mode", journal)?;
        migrations().to_latest(&mut db)?;
    }
    db.pragma_update(None, "foreign_keys", true)?;
    Ok(db)
}

/// The file's format version, if this release may touch it.
fn format_of(db: &Connection, path: &Path) -> Result<i64> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let (owner, format, tables): (i64, i64, i64) = db.query_row(sql, [], |row| row.try_into())?;
    let path = path.display();
    if owner != APPLICATION_ID && (tables > 0 || format != 0) {
        bail!("{path} is not a chemprompt database, and was left as it is. Move it, {ELSEWHERE}");
    }
    if format > FORMAT {
        bail!(
            "{path} was written by a newer chemprompt (format {format}; this one reads up to {}), \
             and was left as it is. Upgrade chemprompt, {ELSEWHERE}",
            FORMAT
        );
    }
    Ok(format)
}

/// A write-ahead log needs shared memory, which network file systems cannot give.
fn journal_for(local: bool) -> (&'static str, &'static str) {
    match std::env::var("CHEMPROMPT_JOURNAL").as_deref() {
        Ok("delete") => ("delete", "FULL"),
        _ if !local => ("delete", "FULL"),
        _ => ("wal", "NORMAL"),
    }
}

#[cfg(target_os = "linux")]
fn is_local(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|found| is_local_type(found.f_type as u32))
}

/// ext, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. Anything unknown may be remote.
#[cfg(target_os = "linux")]
fn is_local_type(magic: u32) -> bool {
    const LOCAL: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x0102_1994,
        0x794C_7630,
        0x2FC1_2FC1,
        0xF2F5_2010,
        0xCA45_1A4E,
    ];
    LOCAL.contains(&magic)
}

#[cfg(not(target_os = "linux"))]
fn is_local(_path: &Path) -> bool {
    false
}

/// Turns SQLite's error into what happened and what to do. Other errors pass through.
pub fn explain(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let Some(cause) = error.chain().find_map(|cause| cause.downcast_ref::<rusqlite::Error>())
    else {
        return error;
    };
    if cause.sqlite_extended_error_code() == Some(rusqlite::ffi::SQLITE_CONSTRAINT_FOREIGNKEY) {
        return anyhow!("another chemprompt has deleted this session or run; choose another");
    }

    let advice = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => "the disk is full. Free some space",
        Some(ErrorCode::SystemIoFailure) => {
            "the disk failed a read or write. Check space and quota"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "it or its folder is read-only, or it is no file. Fix that"
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            "it is corrupt or no database, and was left as it is. Restore a backup"
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "another program keeps it locked. Close that program"
        }
        _ => return anyhow!("cannot use the database {}: {cause}", path.display()),
    };
    anyhow!("cannot use the database {}: {advice}, {ELSEWHERE}", path.display())
}

pub fn check(db: &Connection) -> Result<String> {
    let verdict: String = value(db, "PRAGMA quick_check(1)", [])?.context("no verdict")?;
    if verdict != "ok" {
        bail!("the database is corrupt ({verdict}). Restore a backup, {ELSEWHERE}");
    }
    let journal: String = value(db, "PRAGMA journal_mode", [])?.unwrap_or_default();
    let replies: i64 = value(db, "SELECT count(*) FROM replies", [])?.unwrap_or_default();
    Ok(format!("sound, format {FORMAT}, journal {journal}, {replies} replies"))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_get_a_rollback_journal() {
        let (nfs, lustre, gpfs, fuse) = (0x6969, 0x0BD0_0BD0, 0x4750_4653, 0x6573_5546);
        for magic in [nfs, lustre, gpfs, fuse] {
            assert_eq!(journal_for(is_local_type(magic)), ("delete", "FULL"));
        }
        assert!(is_local_type(0xEF53));
    }
}
