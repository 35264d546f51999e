//! The `data` command: check a dataset, draft its task file, or fetch the paper's.

mod fetch;
mod init;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::{Exit, Shared, out};
use crate::dataset::{Dataset, Domain, Finding, Severity, Split, paper};
use crate::file::{self, Mode};
use crate::text::count;
use fetch::fetch;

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
        out::json(&json!({
            "errors": errors,
            "warnings": warnings,
            "domains": sizes,
            "findings": findings,
        }))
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
