//! The files of a model folder, and writing large files so that nobody sees half of one.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::file::file_name;

pub const WEIGHTS: &str = "model.safetensors";
/// Names the files of a model whose weights come in several.
pub const INDEX: &str = "model.safetensors.index.json";
pub const REQUIRED: [&str; 3] = ["config.json", "tokenizer_config.json", "tokenizer.json"];
/// Names further tokens that end a reply.
pub const GENERATION: &str = "generation_config.json";
pub const OPTIONAL: [&str; 3] = [GENERATION, "chat_template.jinja", INDEX];

const UNFINISHED: &str = ".incomplete";

pub fn read_json(path: &Path) -> Result<Value> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is not JSON", path.display()))
}

/// The names of the files that hold the weights. One file beats an index, which may be stale.
pub fn weight_names(folder: &Path) -> Result<Vec<String>> {
    let path = folder.join(INDEX);
    if folder.join(WEIGHTS).exists() || !path.exists() {
        return Ok(vec![WEIGHTS.into()]);
    }
    let index = read_json(&path)?;
    let names = index["weight_map"].as_object().into_iter().flat_map(|map| map.values());
    let names: BTreeSet<_> = names.filter_map(Value::as_str).collect();
    let is_plain = |name: &&str| Path::new(name).file_name().is_some_and(|file| file == *name);
    ensure!(
        !names.is_empty() && names.iter().all(is_plain),
        "{} must name weight files that lie beside it",
        path.display()
    );
    Ok(names.into_iter().map(String::from).collect())
}

/// Fails unless the folder has every file that a model needs.
pub fn check_whole(folder: &Path) -> Result<()> {
    for name in REQUIRED.map(String::from).into_iter().chain(weight_names(folder)?) {
        ensure!(folder.join(&name).is_file(), "{} has no {name}", folder.display());
    }
    Ok(())
}

/// A short name that changes when one of the model's files does.
pub fn fingerprint(folder: &Path) -> Result<String> {
    let mut parts = Vec::new();
    let names = REQUIRED.into_iter().chain(OPTIONAL).map(String::from).chain(weight_names(folder)?);
    for path in names.filter_map(|name| folder.join(name).canonicalize().ok()) {
        let file = path.metadata()?;
        let changed = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        parts.push(format!("{} {} {}", path.display(), file.len(), changed.as_nanos()));
    }
    Ok(format!("{:016x}", crate::seed::number(0, &[&parts.join("\n")])))
}

/// A file on its way to `target`, under a name that no other process uses. Safety rests on that
/// name, since locks can fail silently on a cluster; the lock only shows that the writer lives.
pub struct PartialFile {
    pub file: File,
    pub path: PathBuf,
    target: PathBuf,
}

impl PartialFile {
    /// Starts empty, and removes what earlier attempts left.
    pub fn create(target: &Path) -> Result<Self> {
        Self::open(target, abandoned(target), None)
    }

    /// Starts empty, and leaves the files of others alone.
    pub fn beside_others(target: &Path) -> Result<Self> {
        Self::open(target, Vec::new(), None)
    }

    /// Takes over the longest file that an earlier attempt left.
    pub fn resume(target: &Path) -> Result<Self> {
        let mut left = abandoned(target);
        left.sort_by_key(|path| path.metadata().map_or(0, |file| file.len()));
        let longest = left.pop();
        Self::open(target, left, longest)
    }

    fn open(target: &Path, useless: Vec<PathBuf>, start: Option<PathBuf>) -> Result<Self> {
        // Another process may be first to any of these files, which does no harm.
        for path in useless {
            fs::remove_file(path).ok();
        }

        let open = || -> Result<Self> {
            let folder = target.parent().context("it has no folder")?;
            fs::create_dir_all(folder)?;
            let mut names = tempfile::Builder::new();
            let prefix = prefix(target);
            let create = |path: &Path| File::create_new(path);
            let (_, path) =
                names.prefix(&prefix).suffix(UNFINISHED).make_in(folder, create)?.keep()?;
            if let Some(start) = &start {
                fs::rename(start, &path).ok();
            }

            let file = File::options().read(true).write(true).open(&path)?;
            file.try_lock().ok();
            Ok(Self { file, path, target: target.into() })
        };
        open()
            .with_context(|| format!("cannot write {}; HF_HOME moves the cache", target.display()))
    }

    pub fn finish(self) -> Result<()> {
        let moved = self.file.sync_all().and_then(|()| fs::rename(&self.path, &self.target));
        if self.target.exists() && !self.path.exists() {
            return Ok(());
        }
        moved.with_context(|| format!("cannot write {}", self.target.display()))
    }
}

fn prefix(target: &Path) -> String {
    format!("{}.", target.file_name().unwrap_or_default().display())
}

/// The unfinished files for `target` that nobody is writing.
fn abandoned(target: &Path) -> Vec<PathBuf> {
    let prefix = prefix(target);
    let Some(Ok(entries)) = target.parent().map(Path::read_dir) else { return Vec::new() };

    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| file_name(path).starts_with(&prefix) && is_unfinished(path));
    paths.retain(|path| is_idle(path).unwrap_or(false));
    paths
}

pub fn is_unfinished(path: &Path) -> bool {
    path.to_string_lossy().ends_with(UNFINISHED)
}

/// Whether another process holds this lock file.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn is_idle(path: &Path) -> Result<bool> {
    let file = File::options().write(true).open(path)?;
    Ok(match file.try_lock() {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(_)) => {
            file.metadata()?.modified()?.elapsed()? > Duration::from_secs(60)
        }
    })
}
