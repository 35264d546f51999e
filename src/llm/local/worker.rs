//! The thread that owns a model: it fetches and loads it on demand, and sleeps when idle.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::chat::Chat;
use super::hub::{Hub, Repository};
use super::kernels::Cpu;
use super::network::Network;
use super::scheduler::{Scheduler, page_budget};
use super::sequence::Job;
use super::shape::Shape;
use super::source::Source;
use super::weights::Weights;
use crate::llm::types::{FailureKind, Stage};
use crate::llm::variables::process_variable;

/// Memory bandwidth runs out before this many cores do, and more only wait for each other.
const MOST_THREADS: usize = 16;

/// Answers jobs until the last handle to the model is dropped.
pub fn serve(source: &Source, hub: &Hub, jobs: &Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let waiting = Waiting { jobs, held: RefCell::new(vec![first]) };
        let loaded = load(source, hub, &waiting);
        let held = waiting.held.into_inner();
        match loaded {
            Ok((scheduler, threads)) => return run(scheduler, &threads, held, jobs),
            // The next job tries again, since the user may have mended the cause.
            Err(error) => {
                for job in &held {
                    job.fail(FailureKind::Fatal, format!("cannot load {source}: {error:#}"));
                }
            }
        }
    }
}

fn run(mut scheduler: Scheduler, threads: &ThreadPool, held: Vec<Job>, jobs: &Receiver<Job>) {
    for job in held {
        scheduler.admit(job);
    }
    loop {
        if scheduler.is_idle() {
            let Ok(job) = jobs.recv() else { return };
            scheduler.admit(job);
        }
        for job in jobs.try_iter() {
            scheduler.admit(job);
        }
        threads.install(|| scheduler.step());
    }
}

/// The jobs that wait for the model to load.
struct Waiting<'a> {
    jobs: &'a Receiver<Job>,
    held: RefCell<Vec<Job>>,
}

impl Waiting<'_> {
    /// Fails once every caller has left.
    fn check(&self) -> Result<()> {
        let mut held = self.held.borrow_mut();
        held.extend(self.jobs.try_iter());
        held.retain(Job::is_wanted);
        ensure!(!held.is_empty(), "cancelled");
        Ok(())
    }

    fn report(&self, stage: Stage, done: u64, total: u64) -> Result<()> {
        self.check()?;
        for job in self.held.borrow().iter() {
            job.progress(stage, done, total);
        }
        Ok(())
    }

    /// Returns once every caller has left, so that a silent server cannot hold the worker.
    async fn cancelled(&self) {
        while self.check().is_ok() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

fn load(source: &Source, hub: &Hub, waiting: &Waiting) -> Result<(Scheduler, ThreadPool)> {
    let cpu = kernels()?;
    let threads = threads()?;
    let folder = match source {
        Source::Folder { path, .. } => path.clone(),
        Source::Hub(repository) => match hub.cached(repository) {
            Some(folder) => folder,
            None => download(hub, repository, waiting)?,
        },
    };
    let mut progress = |done, total| waiting.report(Stage::Prepare, done as u64, total as u64);
    let (network, chat) = load_folder(&folder, &hub.prepared, cpu, &threads, &mut progress)?;
    let pages = page_budget(&network.shape);
    Ok((Scheduler::new(network, chat, pages), threads))
}

pub fn load_folder(
    folder: &Path,
    store: &Path,
    cpu: Cpu,
    threads: &ThreadPool,
    progress: super::weights::Progress,
) -> Result<(Network, Chat)> {
    let shape = Shape::read(folder)?;
    let chat = Chat::load(folder, shape.vocabulary)?;
    let weights = Weights::load(folder, &shape, store, cpu, threads, progress)?;
    Ok((Network { shape, weights, cpu }, chat))
}

fn download(hub: &Hub, repository: &Repository, waiting: &Waiting) -> Result<PathBuf> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let progress = |done, total| waiting.report(Stage::Download, done, total);
    runtime.block_on(async {
        tokio::select! {
            folder = hub.download(repository, &progress) => folder,
            () = waiting.cancelled() => Err(anyhow!("cancelled")),
        }
    })
}

fn kernels() -> Result<Cpu> {
    Cpu::choose(process_variable("CHEMPROMPT_KERNELS").as_deref())
}

fn threads() -> Result<ThreadPool> {
    let count = match process_variable("CHEMPROMPT_THREADS") {
        Some(text) => match text.trim().parse() {
            Ok(count @ 1..=1024) => count,
            _ => bail!("CHEMPROMPT_THREADS is \"{text}\"; give 1 to 1024"),
        },
        // This heeds the CPU affinity and a cgroup's quota.
        None => std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS),
    };
    Ok(ThreadPoolBuilder::new().num_threads(count).thread_name(|n| format!("model-{n}")).build()?)
}
