//! Fetches a model into the cache, resuming and verifying each file.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use reqwest::StatusCode;
use serde_json::json;
use sha2::Digest;

use super::client::{RateLimited, Remote, Transient};
use super::{Hub, Repository};
use crate::llm::local::files::{self, PartialFile};
use crate::llm::local::shape::Shape;
use crate::llm::local::template::Template;

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(200);
/// The hub counts requests in windows of five minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// Is called with the bytes done and the total, and stops the work by failing.
pub type Progress<'a> = &'a dyn Fn(u64, u64) -> Result<()>;

impl Hub {
    /// Fetches what the cache lacks of a model, and returns its folder.
    pub async fn download(
        &self,
        repository: &Repository,
        progress: Progress<'_>,
    ) -> Result<PathBuf> {
        ensure!(
            !self.offline,
            "it is not in {} and HF_HUB_OFFLINE is set; unset that to download it",
            self.cache.display()
        );

        let commit = self.require(repository, files::REQUIRED[0]).await?.commit;
        // Every file comes from one commit, even if the branch moves meanwhile.
        let fixed = Repository { name: repository.name.clone(), revision: commit.clone() };
        let root = self.root(repository);
        let folder = self.snapshot(repository, &commit);
        for name in files::REQUIRED {
            self.fetch(&fixed, &self.require(&fixed, name).await?, &|_| Ok(())).await?;
            // Refuse a model that cannot be run before its weights are fetched.
            Shape::read(&folder)?;
        }

        let single = retry(async || self.describe(&fixed, files::WEIGHTS).await).await?;
        for name in files::OPTIONAL {
            if name != files::INDEX || single.is_none() {
                self.fetch_if_there(&fixed, name).await?;
            }
        }
        let template = Template::load(&folder)?;
        template.render(json!([{"role": "user", "content": "Hello"}]), None)?;

        self.fetch_weights(&fixed, &folder, single, progress).await?;
        if repository.revision != commit {
            let mut reference = PartialFile::create(&root.join("refs").join(&repository.revision))?;
            reference.file.write_all(commit.as_bytes())?;
            reference.finish()?;
        }
        Ok(folder)
    }

    async fn fetch_if_there(&self, repository: &Repository, name: &str) -> Result<()> {
        match retry(async || self.describe(repository, name).await).await? {
            Some(remote) => self.fetch(repository, &remote, &|_| Ok(())).await,
            None => {
                let mark = self.absence_mark(repository, &repository.revision, name);
                PartialFile::create(&mark)?.finish()
            }
        }
    }

    /// Fetches the single file of weights, or else those that the index names.
    async fn fetch_weights(
        &self,
        repository: &Repository,
        folder: &Path,
        single: Option<Remote>,
        progress: Progress<'_>,
    ) -> Result<()> {
        let mut remotes = Vec::from_iter(single);
        if remotes.is_empty() {
            for name in files::weight_names(folder)? {
                remotes.push(self.require(repository, &name).await?);
            }
        }

        let total = remotes.iter().fold(0_u64, |total, remote| total.saturating_add(remote.size));
        let mut before = 0;
        for remote in &remotes {
            self.fetch(repository, remote, &|done| progress(before + done, total)).await?;
            before += remote.size;
        }
        progress(total, total)
    }

    async fn require(&self, repository: &Repository, name: &str) -> Result<Remote> {
        let remote = retry(async || self.describe(repository, name).await).await?;
        remote.with_context(|| {
            format!(
                "the hub has no {name} for it; check the name, and that it is in safetensors form"
            )
        })
    }

    async fn fetch(
        &self,
        repository: &Repository,
        remote: &Remote,
        progress: &dyn Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let root = self.root(repository);
        let blob = root.join("blobs").join(&remote.digest);
        if !blob.metadata().is_ok_and(|blob| blob.len() == remote.size) {
            let mut out = if files::is_locked(&self.lock_file(repository, &remote.digest)) {
                PartialFile::beside_others(&blob)?
            } else {
                PartialFile::resume(&blob)?
            };
            retry(async || self.receive(repository, remote, &mut out.file, progress).await).await?;
            if digest(&mut out.file, remote)? != remote.digest {
                fs::remove_file(&out.path)?;
                bail!(
                    "{} arrived damaged (wrong checksum) and was discarded; try again",
                    remote.name
                );
            }
            out.finish()?;
        }

        let link = root.join("snapshots").join(&repository.revision).join(&remote.name);
        place(&blob, &link, &remote.digest)
            .with_context(|| format!("cannot write {}", link.display()))
    }

    /// Adds what the file lacks.
    async fn receive(
        &self,
        repository: &Repository,
        remote: &Remote,
        file: &mut File,
        progress: &dyn Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let mut done = file.seek(SeekFrom::End(0))?;
        if done >= remote.size {
            return Ok(());
        }

        let mut response = self.get(repository, &remote.name, done).await?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            file.set_len(0)?;
            done = file.seek(SeekFrom::Start(0))?;
        }
        progress(done)?;

        let mut reported = Instant::now();
        while done <= remote.size
            && let Some(chunk) = response.chunk().await.map_err(Transient::from)?
        {
            file.write_all(&chunk).with_context(|| {
                format!("cannot write to {}; HF_HOME moves the cache", self.cache.display())
            })?;
            done += chunk.len() as u64;
            if reported.elapsed() >= REPORT_EVERY {
                progress(done.min(remote.size))?;
                reported = Instant::now();
            }
        }

        ensure!(done >= remote.size, Transient(format!("{} was cut short", remote.name)));
        Ok(())
    }
}

async fn retry<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let mut failures = 0;
    loop {
        let error = match attempt().await {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        failures += 1;
        let backoff = FIRST_WAIT * 3_u32.pow(failures - 1);

        if let Some(&RateLimited(wait)) = error.downcast_ref() {
            ensure!(
                failures < ATTEMPTS && wait <= LONGEST_WAIT,
                "{error}; try again then, or set HF_TOKEN, which raises the limit"
            );
            tokio::time::sleep(wait + backoff).await;
        } else if error.is::<Transient>() {
            ensure!(
                failures < ATTEMPTS,
                "the download failed ({error}); check the network, HTTPS_PROXY and \
                 HF_ENDPOINT, and try again to resume it"
            );
            tokio::time::sleep(backoff).await;
        } else {
            return Err(error);
        }
    }
}

/// The digest of what is on disk, of the kind that the hub gave.
fn digest(file: &mut File, remote: &Remote) -> io::Result<String> {
    fn hash(mut hasher: impl Digest + Write, file: &mut File) -> io::Result<String> {
        file.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(1 << 20, file), &mut hasher)?;
        Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }
    match remote.digest.len() {
        64 => hash(sha2::Sha256::new(), file),
        _ => hash(sha1::Sha1::new_with_prefix(format!("blob {}\0", remote.size)), file),
    }
}

/// Makes a blob appear in a snapshot, by moving it where there are no symbolic links.
fn place(blob: &Path, link: &Path, digest: &str) -> io::Result<()> {
    if let Some(folder) = link.parent() {
        fs::create_dir_all(folder)?;
    }
    if link.exists() {
        return Ok(());
    }
    match std::os::unix::fs::symlink(Path::new("../../blobs").join(digest), link) {
        Err(_) if !link.exists() => fs::rename(blob, link),
        _ => Ok(()),
    }
}
