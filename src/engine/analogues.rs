//! Pools of measured materials, kept once they are built. All of it blocks, and may take seconds.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::Engine;
use super::models::locked;
use super::workspace::Workspace;
use crate::analogues::{self, NEIGHBOURS, Nearest, Pool};
use crate::dataset::{Dataset, Domain, Question, Task};
use crate::error::{BadInput, bad_input};
use crate::file;

/// The older pools are dropped once the kept ones are made of more rows than this.
const ROWS_KEPT: usize = 120_000;
/// A batch of many tasks uses each pool once, so only a few are worth their memory.
const POOLS_KEPT: usize = 4;

#[derive(Default)]
pub struct Pools {
    sources: Mutex<Option<Arc<Sources>>>,
    /// The latest last.
    built: Mutex<Vec<Arc<Built>>>,
}

/// A workspace's data with the further datasets. They are read again when the data is.
pub(super) struct Sources {
    dataset: Arc<Dataset>,
    paths: Vec<PathBuf>,
    further: Vec<Dataset>,
    /// By the ids of domain and task.
    editions: Mutex<HashMap<(String, String), String>>,
}

/// A pool that the first thread to want it builds, while the others wait.
struct Built {
    edition: String,
    rows: usize,
    pool: OnceLock<Result<Arc<Pool>, BadInput>>,
}

/// A task's pool, with the domain that words its materials.
pub(super) struct TaskPool<'a> {
    domain: &'a Domain,
    pub pool: Arc<Pool>,
    pub edition: String,
}

impl Sources {
    fn having(&self, task: &Task) -> Vec<&Dataset> {
        self.further.iter().filter(|dataset| analogues::has_task(dataset, task)).collect()
    }

    /// What was skipped or assumed in reading each further dataset, or that it lacks the task.
    pub fn warnings(&self, task: &Task) -> Vec<String> {
        let mut warnings = Vec::new();
        for (path, dataset) in self.paths.iter().zip(&self.further) {
            if analogues::has_task(dataset, task) {
                warnings.extend_from_slice(&dataset.notes);
            } else {
                let name = file::file_name(path);
                warnings.push(format!(
                    "warning: the pool {name} has no task {}, so it gives no analogues",
                    task.id
                ));
            }
        }
        warnings
    }

    /// About how many rows the task's pool is made of, without the shipped ones.
    fn rows(&self, domain: &Domain, task: &Task) -> usize {
        let further = self.having(task).into_iter().flat_map(|dataset| &dataset.domains);
        further.chain([domain]).map(|domain| domain.materials.len()).sum()
    }

    pub fn edition(&self, domain: &Domain, task: &Task) -> Result<String, BadInput> {
        let key = (domain.id.clone(), task.id.clone());
        if let Some(known) = locked(&self.editions).get(&key) {
            return Ok(known.clone());
        }
        let edition = analogues::edition(domain, task, &self.having(task))?;
        locked(&self.editions).insert(key, edition.clone());
        Ok(edition)
    }

    /// The domain and task that a question is of, if the data has them.
    fn home(&self, question: &Question) -> Option<(&Domain, &Arc<Task>)> {
        let domain = self.dataset.domain(&question.domain)?;
        Some((domain, domain.task(&question.task().id)?))
    }
}

impl TaskPool<'_> {
    /// The question with this many of its analogues, and with what its neighbours say.
    pub fn with_analogues(&self, question: &Question, count: usize) -> Question {
        let nearest = self.pool.nearest(&question.material, count.max(NEIGHBOURS));
        let shown = nearest.analogues.iter().take(count);
        Question {
            analogues: shown.map(|one| one.shown(self.domain, question.task())).collect(),
            neighbours: nearest.neighbours(question.task()),
            ..question.clone()
        }
    }
}

/// A material's analogues, with what to tell of their pool.
pub struct Similar {
    pub nearest: Nearest,
    /// How many rows the pool offers.
    pub rows: usize,
    pub warnings: Vec<String>,
}

impl Engine {
    /// Up to `count` analogues for a question, from the data and these further datasets.
    pub fn similar(
        &self,
        workspace: &Workspace,
        paths: &[PathBuf],
        question: &Question,
        count: usize,
    ) -> Result<Similar, BadInput> {
        let sources = self.pool_sources(workspace, paths)?;
        let task = question.task();
        let found = self.pool(&sources, question)?;
        let TaskPool { pool, .. } =
            found.ok_or_else(|| bad_input!("the data has no task \"{}\"", task.id))?;

        Ok(Similar {
            nearest: pool.nearest(&question.material, count),
            rows: pool.len(),
            warnings: sources.warnings(task),
        })
    }

    pub(super) fn pool_sources(
        &self,
        workspace: &Workspace,
        paths: &[PathBuf],
    ) -> Result<Arc<Sources>, BadInput> {
        let is_same = |known: &Arc<Sources>| {
            Arc::ptr_eq(&known.dataset, &workspace.dataset) && known.paths == paths
        };
        if let Some(known) = locked(&self.pools.sources).clone().filter(is_same) {
            return Ok(known);
        }

        let open = |path: &PathBuf| {
            file::protect(path, "your pool");
            workspace.dataset.open_further(path).map_err(|error| bad_input!("the pool: {error}"))
        };
        let sources = Arc::new(Sources {
            dataset: workspace.dataset.clone(),
            paths: paths.to_vec(),
            further: paths.iter().map(open).collect::<Result<_, _>>()?,
            editions: Mutex::default(),
        });
        *locked(&self.pools.sources) = Some(sources.clone());
        Ok(sources)
    }

    /// The pool of a question's task. `None` where the data does not have that task.
    pub(super) fn pool<'a>(
        &self,
        sources: &'a Sources,
        question: &Question,
    ) -> Result<Option<TaskPool<'a>>, BadInput> {
        let Some((domain, task)) = sources.home(question) else { return Ok(None) };
        let edition = sources.edition(domain, task)?;

        let built = self.pools.slot(&edition, sources.rows(domain, task));
        let build = || Pool::new(domain, task, &sources.having(task)).map(Arc::new);
        let pool = built.pool.get_or_init(build).clone()?;
        Ok(Some(TaskPool { domain, pool, edition }))
    }
}

impl Pools {
    fn slot(&self, edition: &str, rows: usize) -> Arc<Built> {
        let mut built = locked(&self.built);
        if let Some(known) = built.iter().find(|known| known.edition == edition) {
            return known.clone();
        }

        if built.len() == POOLS_KEPT {
            built.remove(0);
        }
        while !built.is_empty()
            && built.iter().map(|one| one.rows).sum::<usize>() + rows > ROWS_KEPT
        {
            built.remove(0);
        }
        let new = Arc::new(Built { edition: edition.to_owned(), rows, pool: OnceLock::new() });
        built.push(new.clone());
        new
    }
}
