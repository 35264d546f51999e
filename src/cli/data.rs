//! The `data` command: check a dataset, draft its task file, or fetch the paper's.

mod init;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Exit, Shared, out};
use crate::dataset::{Dataset, Domain, Finding, Severity, Split, paper};
use crate::error::bad_input;
use crate::file::{self, Mode};
use crate::llm;
use crate::text::count;

/// Far above the size of any of the paper's files.
const MAX_DOWNLOAD: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Find wrong truths, duplicates and too easy tasks; exits with 1 if there are errors
    Check {
        /// A table, a task file, a folder of them, or `paper` [default: --data, else the built-in]
        path: Option<PathBuf>,
    },
    /// Draft a task file and starter prompts beside a table, or change one task of its task file
    Init(init::Args),
    /// Download the benchmark of the paper's authors, for `--data paper`
    Fetch {
        #[arg(value_parser = [paper::NAME])]
        name: String,
        /// The address of a folder that holds the same files
        #[arg(long, env = "CHEMPROMPT_PAPER_URL", value_name = "URL", hide_env_values = true)]
        from: Option<String>,
    },
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    match args.action {
        Action::Check { path } => return check(path.as_deref().or(shared.data.as_deref()), shared),
        Action::Init(args) => init::run(&args, shared)?,
        Action::Fetch { from, .. } => {
            let folder = paper::folder()?;
            let address = from.as_deref().unwrap_or(paper::ADDRESS);
            print_files(&fetch(address, &paper::FILES, &folder).await?, shared)?;
            out::note("Use them with --data paper.");
        }
    }
    Ok(Exit::Done)
}

fn check(path: Option<&Path>, shared: &Shared) -> Result<Exit> {
    let opened = path.map(Dataset::open).transpose()?;
    let dataset = opened.as_ref().unwrap_or_else(|| Dataset::built_in());
    let findings = dataset.check(shared.seed);
    let tally = |severity| findings.iter().filter(|one| one.severity == severity).count();
    let errors = tally(Severity::Error);
    let warnings = tally(Severity::Warning);
    let sizes: Vec<Size> = dataset.domains.iter().map(Size::of).collect();

    let printed = if shared.json {
        out::json(
            &json!({ "errors": errors, "warnings": warnings, "domains": sizes, "findings": findings }),
        )
    } else {
        let mut lines: Vec<String> = findings.iter().map(Finding::to_string).collect();
        lines.extend(sizes.iter().map(Size::line));
        lines.push(format!("{}, {}", count(errors, "error"), count(warnings, "warning")));
        out::line(lines.join("\n"))
    };

    // A reader that leaves early, such as `head`, must not turn errors into success.
    if errors > 0 {
        return Ok(Exit::Failed);
    }
    printed?;
    Ok(Exit::Done)
}

/// How much a domain holds.
#[derive(serde::Serialize)]
struct Size<'a> {
    id: &'a str,
    materials: usize,
    tasks: usize,
    /// The questions of each split that have a truth.
    dev: usize,
    test: usize,
}

impl<'a> Size<'a> {
    fn of(domain: &'a Domain) -> Self {
        let questions = |split| {
            let materials = domain.materials.iter().filter(|material| material.split == split);
            materials.flat_map(|one| domain.tasks.iter().filter_map(|task| one.truth(task))).count()
        };
        Self {
            id: &domain.id,
            materials: domain.materials.len(),
            tasks: domain.tasks.len(),
            dev: questions(Split::Dev),
            test: questions(Split::Test),
        }
    }

    fn line(&self) -> String {
        let Self { id, dev, test, .. } = self;
        let materials = count(self.materials, "material");
        let tasks = count(self.tasks, "task");
        format!("{id}: {materials}, {tasks}, {dev} dev and {test} test questions")
    }
}

/// The files that a command wrote, and those that were there already.
#[derive(Debug, Default, serde::Serialize)]
struct Files {
    written: Vec<String>,
    kept: Vec<String>,
}

impl Files {
    fn keep(&mut self, path: &Path) {
        self.kept.push(path.display().to_string());
    }

    fn create(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        let failure = || format!("cannot write {}", path.display());
        std::fs::create_dir_all(path.parent().unwrap_or(path)).with_context(failure)?;
        if path.exists() {
            self.keep(path);
        } else {
            file::write(path, content, Mode::New)?;
            self.written.push(path.display().to_string());
        }
        Ok(())
    }
}

fn print_files(files: &Files, shared: &Shared) -> std::io::Result<()> {
    if shared.json {
        return out::json(files);
    }
    for path in &files.written {
        out::line(format!("wrote {path}"))?;
    }
    for path in &files.kept {
        out::line(format!("kept {path}, which was there"))?;
    }
    Ok(())
}

/// Downloads the files, each given by name and SHA-256, from the address into the folder.
async fn fetch(address: &str, wanted: &[(&str, &str)], folder: &Path) -> Result<Files> {
    if !reqwest::Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(
            bad_input!("--from (CHEMPROMPT_PAPER_URL) is not an http or https address.").into()
        );
    }

    let client = llm::http_client(address).timeout(Duration::from_secs(60)).build()?;
    let mut files = Files::default();
    for (name, checksum) in wanted {
        let path = folder.join(name);
        if std::fs::read(&path).is_ok_and(|content| sha256(&content) == *checksum) {
            files.keep(&path);
            continue;
        }

        let url = format!("{}/{name}", address.trim_end_matches('/'));
        let advice = || format!("cannot download {name} (--from names another source)");
        let content = download(&client, &url).await.with_context(advice)?;
        let found = sha256(&content);
        ensure!(
            found == *checksum,
            "{name} has the checksum {found}, not {checksum}, so it was not saved."
        );

        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot write {}", path.display()))?;
        file::write(&path, &content, Mode::Edit)?;
        files.written.push(path.display().to_string());
    }
    Ok(files)
}

async fn download(client: &reqwest::Client, url: &str) -> Result<Vec<u8>> {
    // An address may hold a password.
    let hidden = |error: reqwest::Error| anyhow!(error.without_url());
    let mut response = client.get(url).send().await.map_err(hidden)?;
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(hidden)? {
        content.extend(chunk);
        ensure!(content.len() <= MAX_DOWNLOAD, "the server sends far more than the file holds");
    }
    Ok(content)
}

fn sha256(content: &[u8]) -> String {
    format!("{:x}", Sha256::digest(content))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Answers one request for each body, then closes its port.
    fn serve(bodies: Vec<Vec<u8>>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/data/", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for body in bodies {
                let (mut stream, _) = listener.accept().unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                assert_eq!(head[0], "GET /data/a.csv HTTP/1.1");
                let _ = stream.write_all(&[b"HTTP/1.0 200 OK\r\n\r\n", &body[..]].concat());
            }
        });
        address
    }

    #[tokio::test]
    async fn only_a_file_with_the_right_checksum_is_kept_and_it_is_fetched_once() {
        let content = b"name,logp\nurea,-2.11\n";
        let address = serve(vec![b"other".into(), vec![0; 2 * MAX_DOWNLOAD], content.into()]);
        let folder = tempfile::tempdir().unwrap();
        let checksum = sha256(content);
        let wanted = [("a.csv", checksum.as_str())];
        let path = folder.path().join("a.csv");
        std::fs::write(&path, "damaged").unwrap();

        for cause in ["has the checksum", "far more"] {
            let error = fetch(&address, &wanted, folder.path()).await.unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
            assert_eq!(std::fs::read(&path).unwrap(), b"damaged");
        }
        assert_eq!(fetch(&address, &wanted, folder.path()).await.unwrap().written.len(), 1);
        assert_eq!(std::fs::read(&path).unwrap(), content);
        assert_eq!(fetch(&address, &wanted, folder.path()).await.unwrap().kept.len(), 1);
    }
}
