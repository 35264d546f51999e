//! The flags that every command takes, and what they open.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use super::out;
use crate::dataset::{Dataset, Form, Selection, Split};
use crate::engine::{
    Choices, Engine, Limits, PromptChoice, Run, RunId, Session, Settings, Source, Workspace,
};
use crate::error::bad_input;
use crate::file;
use crate::llm::{Config, Reasoning};
use crate::prompt::DEFAULT_STRATEGY;

/// Flags for every command.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The database file [default: in your data folder]
    #[arg(long, global = true, env = "CHEMPROMPT_DB", value_name = "PATH")]
    pub db: Option<PathBuf>,
    /// The config file [default: in your config folder]
    #[arg(long, global = true, env = "CHEMPROMPT_CONFIG", value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// The session, created if it is new [default: the current one]
    #[arg(long, global = true, value_name = "NAME")]
    pub session: Option<String>,
    /// The model; `run` takes several [default: local:smollm2-1.7b]
    #[arg(long, global = true, env = "CHEMPROMPT_MODEL", value_name = "PROVIDER:NAME")]
    pub model: Vec<String>,
    /// The server's address, such as http://localhost:8000/v1
    #[arg(long, global = true, value_name = "URL")]
    pub base_url: Option<String>,
    /// A model that reads the replies which the rules cannot, and scores free-text answers
    #[arg(long, global = true, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Let the judge read every reply and score every verbal task, as the paper did
    #[arg(long, global = true)]
    pub judge_all: bool,
    /// The model that rewrites prompts in `suggest` and `optimize` [default: the answering one]
    #[arg(long, global = true, value_name = "MODEL")]
    pub reflect_model: Option<String>,
    /// The strategy; `run` takes several, or `all` [default: domain-knowledge]
    #[arg(long, global = true, value_name = "ID", value_delimiter = ',')]
    pub strategy: Vec<String>,
    /// A prompt file, in place of the strategy's prompt
    #[arg(long, global = true, value_name = "FILE")]
    pub prompt: Option<PathBuf>,
    /// Use the strategy's original prompt, not the session's draft
    #[arg(long, global = true, conflicts_with = "prompt")]
    pub original: bool,
    /// Ask only the first expert
    #[arg(long, global = true)]
    pub quick: bool,
    /// Ask for the answer alone: one request, with no reasoning, experts or options
    #[arg(long, global = true, conflicts_with = "reasoning")]
    pub direct: bool,
    /// More measured materials to take analogues from; they are never scored. Can be repeated
    #[arg(long, global = true, value_name = "PATH")]
    pub pool: Vec<PathBuf>,
    /// After an unreadable or cut-off reply, ask once more for the answer line
    #[arg(long, global = true)]
    pub clarify: bool,
    /// Ask numerical tasks with five `options`, or for the `value` itself [default: the task's own]
    #[arg(long, global = true, value_name = "FORM")]
    pub form: Option<Form>,
    /// Your own data: a table, a task file, a folder of them, or `paper`
    #[arg(long, global = true, value_name = "PATH")]
    pub data: Option<PathBuf>,
    /// From 0 to 2 [default: the server's own; 0.7 for the embedded model]
    #[arg(long, global = true, value_name = "T", value_parser = |text: &str| number_within(text, 0.0, 2.0))]
    pub temperature: Option<f64>,
    /// The most tokens in a reply
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_tokens: Option<u32>,
    /// How much a model may think first: off, low, medium or high [default: its own]
    #[arg(long, global = true, value_name = "LEVEL")]
    pub reasoning: Option<Reasoning>,
    /// The seed for sampling, the order of a batch and the position of the right option
    #[arg(long, global = true, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Ask the model even where the cache has the reply
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Do not ask before downloading, spending or deleting
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub select: Selectors,
}

/// Flags that choose questions.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Selecting questions")]
pub struct Selectors {
    /// Only this domain; can be repeated
    #[arg(long, global = true, value_name = "ID", value_delimiter = ',')]
    pub domain: Vec<String>,
    /// Only this task; can be repeated
    #[arg(long, global = true, value_name = "ID", value_delimiter = ',')]
    pub task: Vec<String>,
    /// Only this material, by name, id or formula; can be repeated
    #[arg(long, global = true, value_name = "NAME")]
    pub material: Vec<String>,
    /// The split to use [default: dev, or that of --material]
    #[arg(long, global = true, value_parser = ["dev", "test", "all"])]
    pub split: Vec<String>,
    /// A seeded sample of at most this many questions
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
}

impl Selectors {
    /// Whether any was given.
    pub fn narrows(&self) -> bool {
        self.limit.is_some()
            || [&self.domain, &self.task, &self.material, &self.split]
                .iter()
                .any(|names| !names.is_empty())
    }

    pub fn selection(&self) -> Selection {
        let wanted = |split: &Split| {
            self.split.iter().any(|name| name == "all" || *name == split.to_string())
        };
        Selection {
            domains: self.domain.clone(),
            tasks: self.task.clone(),
            materials: self.material.clone(),
            splits: [Split::Dev, Split::Test].into_iter().filter(wanted).collect(),
            limit: self.limit.map(|limit| limit as usize),
        }
    }
}

/// Parses a flag's number.
pub fn number_within(text: &str, low: f64, high: f64) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (low..=high).contains(number));
    number.ok_or_else(|| format!("give a number from {low} to {high}"))
}

impl Shared {
    pub fn config(&self) -> Result<Config> {
        Ok(Config::load(self.config.as_deref())?)
    }

    pub fn db_path(&self) -> Result<PathBuf> {
        if let Some(path) = &self.db {
            return Ok(path.clone());
        }
        let folders = etcetera::choose_base_strategy()
            .context("no home folder; name a database with --db")?;
        Ok(folders.data_dir().join("chemprompt/chemprompt.db"))
    }

    /// Keeps every command from writing over what the flags name, whether it reads that or not.
    pub fn protect_inputs(&self) {
        if let Ok(database) = self.db_path() {
            file::protect_database(&database);
        }
        let inputs = [
            (&self.data, "your data"),
            (&self.prompt, "your prompt"),
            (&self.config, "your config"),
        ];
        for path in &self.pool {
            file::protect(path, "your pool");
        }
        for (path, role) in inputs {
            if let Some(path) = path.as_ref().filter(|path| path.exists()) {
                file::protect(path, role);
            }
        }
    }

    pub fn engine(&self) -> Result<Engine> {
        let config = self.config()?;
        Engine::open(&self.db_path()?, config)
    }

    /// An engine for a command that asks no model. It also opens on a read-only or full disk.
    pub fn reading_engine(&self) -> Result<Engine> {
        Engine::open_to_read(&self.db_path()?, Config::default())
    }

    /// The session to work in. Where none is named and there is a choice, it says which.
    pub fn session(&self, engine: &Engine) -> Result<Session> {
        let session = engine.session(self.session.as_deref())?;
        if self.session.is_none() && engine.sessions()?.len() > 1 {
            out::note(format!("in session {}; --session names another", session.name));
        }
        Ok(session)
    }

    /// The session to look in, where one is named.
    pub fn named_session(&self, engine: &Engine) -> Result<Option<Session>> {
        self.session.as_deref().map(|name| engine.existing_session(name)).transpose()
    }

    /// The run with this number, or else the latest.
    pub fn run(&self, engine: &Engine, id: Option<RunId>) -> Result<Run> {
        match id {
            Some(id) => engine.run(id),
            None => engine.latest_run(self.named_session(engine)?.as_ref()),
        }
    }

    /// The run with this number, or else the latest batch or prediction.
    pub fn job(&self, engine: &Engine, id: Option<RunId>) -> Result<Run> {
        match id {
            Some(id) => engine.run(id),
            None => engine.latest_job(self.named_session(engine)?.as_ref()),
        }
    }

    /// The data that `--data` names, with its notes told to the user; else the built-in data.
    fn source(&self) -> Result<Source> {
        let source = Source::open(self.data.as_deref())?;
        source.dataset.notes.iter().for_each(out::note);
        Ok(source)
    }

    /// The data without any session's own materials.
    pub fn dataset(&self) -> Result<Arc<Dataset>> {
        Ok(self.source()?.in_form(self.form))
    }

    /// The engine, and the session with its data.
    pub fn engine_and_workspace(&self) -> Result<(Engine, Workspace)> {
        // Bad data makes no database.
        let source = self.source()?;
        let engine = self.engine()?;
        let form = self.choices().asked_form();
        let workspace = engine.workspace(self.session(&engine)?, source, form)?;
        Ok((engine, workspace))
    }

    /// The data in the run's own session, unless another is named.
    pub fn workspace_of(&self, engine: &Engine, run: &Run) -> Result<Workspace> {
        let session = match &self.session {
            Some(name) => engine.session(Some(name))?,
            None => run.session.clone(),
        };
        engine.workspace(session, self.source()?, None)
    }

    /// Whether a run's answers are to be held against this data's truths.
    pub fn holds_truths(&self, workspace: &Workspace, run: &Run) -> bool {
        self.data.is_some() || workspace.source.is_that_of(run)
    }

    /// What the flags choose.
    pub fn choices(&self) -> Choices {
        Choices {
            models: self.model.clone(),
            base_url: self.base_url.clone(),
            addresses: Default::default(),
            temperature: self.temperature,
            max_tokens: self.max_tokens,
            reasoning: self.reasoning,
            seed: Some(self.seed),
            quick: self.quick,
            direct: self.direct,
            pools: self.pool.clone(),
            form: self.form,
            clarify: self.clarify,
            judge: self.judge.clone(),
            judge_all: self.judge_all,
            reflector: self.reflect_model.clone(),
            pictures: None,
            limits: Limits { no_cache: self.no_cache, ..Limits::default() },
        }
    }

    /// The choices of a command that takes one model.
    pub fn one_model(&self) -> Result<Choices> {
        if !self.model.is_empty() {
            only(&self.model, "--model")?;
        }
        Ok(self.choices())
    }

    /// The settings of a command that takes one model.
    pub fn settings(&self, engine: &Engine) -> Result<Settings> {
        Ok(engine.settings(&self.one_model()?)?)
    }

    /// The models that the command line names, as against the environment.
    pub fn named_models(&self) -> &[String] {
        if std::env::var("CHEMPROMPT_MODEL").is_ok_and(|usual| self.model == [usual]) {
            &[]
        } else {
            &self.model
        }
    }

    /// A prompt file without `--strategy` is a strategy of its own, named after the file.
    pub fn strategies(&self) -> Result<Vec<String>> {
        let stem = self
            .prompt
            .as_deref()
            .and_then(|path| path.file_stem())
            .map(|stem| stem.to_string_lossy());
        match (&self.strategy[..], stem) {
            ([], Some(stem)) => Ok(vec![stem.into_owned()]),
            ([], None) => Ok(vec![DEFAULT_STRATEGY.to_owned()]),
            ([all], None) if all == "all" => {
                Ok(crate::prompt::all_strategies().map(str::to_owned).collect())
            }
            ([_, _, ..], Some(_)) => {
                Err(bad_input!("--prompt stands for one strategy, not several").into())
            }
            (named, _) => Ok(named.to_vec()),
        }
    }

    /// The task, for a command that takes one: the one named, or else the data's only one.
    pub fn one_task(&self, dataset: &Dataset, command: &str) -> Result<String> {
        let tasks: Vec<_> = dataset.domains.iter().flat_map(|domain| &domain.tasks).collect();
        match (&self.select.task[..], &tasks[..]) {
            ([named], _) => Ok(named.clone()),
            ([], [only]) => Ok(only.id.clone()),
            _ => Err(bad_input!("name one task, as in `chemprompt {command} --task logp`").into()),
        }
    }

    /// The strategy, for a command that takes one.
    pub fn one_strategy(&self) -> Result<String> {
        only(&self.strategies()?, "--strategy")
    }

    pub fn prompt_choice(&self) -> Result<PromptChoice> {
        Ok(match &self.prompt {
            Some(path) => PromptChoice::Text {
                name: path.display().to_string(),
                text: Engine::read_prompt(path)?,
            },
            None if self.original => PromptChoice::Original,
            None => PromptChoice::Session,
        })
    }
}

/// The flags that limit a run.
#[derive(Debug, Clone, Copy, clap::Args)]
pub struct LimitFlags {
    /// How many requests to send at the same time [default: what suits the model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    concurrency: Option<u16>,
    /// Stop before the cost exceeds this many dollars
    #[arg(long, value_name = "USD", value_parser = |text: &str| number_within(text, 0.0, 1e6))]
    budget: Option<f64>,
}

impl LimitFlags {
    pub fn added_to(self, mut choices: Choices) -> Choices {
        choices.limits.concurrency = self.concurrency.map(usize::from);
        choices.limits.budget = self.budget;
        choices
    }
}

fn only(values: &[String], flag: &str) -> Result<String> {
    match values {
        [value] => Ok(value.clone()),
        _ => {
            Err(bad_input!("this command takes one {flag}; `chemprompt run` takes several").into())
        }
    }
}
