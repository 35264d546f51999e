//! The Hugging Face hub, and the cache that its other clients use too.

mod client;
mod download;
#[cfg(test)]
mod server;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::{files, template};

/// A model on the hub.
#[derive(Debug, Clone, PartialEq)]
pub struct Repository {
    /// `OWNER/NAME`.
    pub name: String,
    /// A branch, tag or commit.
    pub revision: String,
}

impl Repository {
    /// Reads `OWNER/NAME` or `OWNER/NAME@REVISION`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, revision) = text.split_once('@').unwrap_or((text, "main"));
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let valid =
            name.split('/').count() == 2 && name.split('/').chain(revision.split('/')).all(is_word);
        valid.then(|| Self { name: name.into(), revision: revision.into() })
    }

    fn folder_name(&self) -> String {
        format!("models--{}", self.name.replace('/', "--"))
    }
}

/// Where the hub and its cache are, by the standard variables.
#[derive(Clone, PartialEq)]
pub struct Hub {
    endpoint: String,
    cache: PathBuf,
    /// Where 8-bit weights are kept.
    pub prepared: PathBuf,
    token: Option<String>,
    offline: bool,
    /// How long a server may stay silent.
    timeout: Duration,
}

impl Hub {
    pub fn new(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let user = variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        let user = user.unwrap_or_default();
        let path = |name: &str| {
            let path = variable(name)?;
            Some(path.strip_prefix("~/").map_or(PathBuf::from(&path), |rest| user.join(rest)))
        };
        let is_on = |name| {
            let value = variable(name).unwrap_or_default().to_uppercase();
            ["1", "ON", "YES", "TRUE"].contains(&value.as_str())
        };

        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let cache = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
        let assets = path("HF_ASSETS_CACHE").unwrap_or_else(|| home.join("assets"));

        let token_file = path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"));
        let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(token_file).ok());
        let token = token.filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"));

        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        Self {
            endpoint: endpoint.trim_end_matches('/').into(),
            cache: cache.unwrap_or_else(|| home.join("hub")),
            prepared: assets.join("chemprompt"),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            offline: is_on("HF_HUB_OFFLINE"),
            timeout: Duration::from_secs(seconds.unwrap_or(60).into()),
        }
    }

    /// The model's folder, if all of it is in the cache. Another client may have fetched only
    /// some files, so one that a model can do without must be there or be known not to exist.
    pub fn cached(&self, repository: &Repository) -> Option<PathBuf> {
        let commit = self.cached_commit(repository);
        let folder = self.snapshot(repository, &commit);
        let is_settled = folder.join(files::GENERATION).exists()
            || self.absence_mark(repository, &commit, files::GENERATION).exists();
        let can_run = files::check_whole(&folder).is_ok() && template::is_in(&folder);
        (can_run && (is_settled || self.offline)).then_some(folder)
    }

    /// Whether no more than small files can be missing.
    pub fn has_weights(&self, repository: &Repository) -> bool {
        files::check_whole(&self.snapshot(repository, &self.cached_commit(repository))).is_ok()
    }

    fn cached_commit(&self, repository: &Repository) -> String {
        let reference = self.root(repository).join("refs").join(&repository.revision);
        fs::read_to_string(reference).as_deref().unwrap_or(&repository.revision).trim().to_owned()
    }

    fn snapshot(&self, repository: &Repository, commit: &str) -> PathBuf {
        self.root(repository).join("snapshots").join(commit)
    }

    /// The empty file by which the hub's clients note that a commit has no file of this name.
    fn absence_mark(&self, repository: &Repository, commit: &str, name: &str) -> PathBuf {
        self.root(repository).join(".no_exist").join(commit).join(name)
    }

    /// The file that the Python client locks while it downloads a blob.
    fn lock_file(&self, repository: &Repository, digest: &str) -> PathBuf {
        self.cache.join(".locks").join(repository.folder_name()).join(format!("{digest}.lock"))
    }

    /// How much an interrupted download has already fetched.
    pub fn unfinished_bytes(&self, repository: &Repository) -> u64 {
        let Ok(blobs) = self.root(repository).join("blobs").read_dir() else { return 0 };
        let unfinished = blobs.flatten().filter(|blob| files::is_unfinished(&blob.path()));
        unfinished.filter_map(|blob| Some(blob.metadata().ok()?.len())).max().unwrap_or(0)
    }

    fn root(&self, repository: &Repository) -> PathBuf {
        self.cache.join(repository.folder_name())
    }
}
