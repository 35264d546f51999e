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

use super::files;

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
    patience: Duration,
}

impl Hub {
    pub fn new(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let user = variable("HOME").map(PathBuf::from).or_else(std::env::home_dir);
        let user = user.unwrap_or_default();
        let path = |name: &str| {
            variable(name)
                .map(|path| path.strip_prefix("~/").map_or((&path).into(), |p| user.join(p)))
        };
        let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let cache = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
        let token_file = path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"));
        let token = variable("HF_TOKEN").or_else(|| fs::read_to_string(token_file).ok());
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_uppercase();
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse::<u32>().ok());
        Self {
            endpoint: endpoint.trim_end_matches('/').into(),
            cache: cache.unwrap_or_else(|| home.join("hub")),
            prepared: path("HF_ASSETS_CACHE")
                .unwrap_or_else(|| home.join("assets"))
                .join("chemprompt"),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            offline: ["1", "ON", "YES", "TRUE"].contains(&offline.as_str()),
            patience: Duration::from_secs(seconds.unwrap_or(60).into()),
        }
    }

    /// The model's folder, if all of it is in the cache.
    pub fn cached(&self, repository: &Repository) -> Option<PathBuf> {
        let root = self.root(repository);
        let commit = fs::read_to_string(root.join("refs").join(&repository.revision));
        let folder =
            root.join("snapshots").join(commit.as_deref().unwrap_or(&repository.revision).trim());
        files::check_whole(&folder).is_ok().then_some(folder)
    }

    /// How much an interrupted download has already fetched.
    pub fn unfinished_bytes(&self, repository: &Repository) -> u64 {
        let blobs = self.root(repository).join("blobs").read_dir().into_iter().flatten().flatten();
        let unfinished = blobs.filter(|blob| files::is_unfinished(&blob.path()));
        unfinished.filter_map(|blob| Some(blob.metadata().ok()?.len())).max().unwrap_or(0)
    }

    fn root(&self, repository: &Repository) -> PathBuf {
        self.cache.join(format!("models--{}", repository.name.replace('/', "--")))
    }
}
