//! The flags that every command takes, and what they open.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use super::out;
use crate::dataset::{Dataset, Selection, Split};
use crate::engine::{Engine, PromptChoice, is_embedded};
use crate::error::bad_input;
use crate::grade::judge::Scope;
use crate::llm::{Config, DEFAULT_MODEL, Params, provider_of};
use crate::prompt::DEFAULT_STRATEGY;
use crate::store::{Run, RunId, Session, Settings, Store};
use crate::{file, text};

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
    /// The session, created if need be [default: the current one]
    #[arg(long, global = true, value_name = "NAME")]
    pub session: Option<String>,
    /// The model; `run` takes several [default: local:smollm2-1.7b]
    #[arg(long, global = true, env = "CHEMPROMPT_MODEL", value_name = "PROVIDER:NAME")]
    pub model: Vec<String>,
    /// The server's address, such as http://localhost:8000/v1
    #[arg(long, global = true, value_name = "URL")]
    pub base_url: Option<String>,
    /// A model that aligns unreadable replies and scores open answers
    #[arg(long, global = true, value_name = "MODEL")]
    pub judge: Option<String>,
    /// Send all alignment and all verbal tasks through the judge, as the paper did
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
    /// Your own data: a table, a task file, a folder of them, or `paper`
    #[arg(long, global = true, value_name = "PATH")]
    pub data: Option<PathBuf>,
    /// From 0 to 2 [default: the server's own; 0.7 for the embedded model]
    #[arg(long, global = true, value_name = "T", value_parser = |text: &str| number_within(text, 0.0, 2.0))]
    pub temperature: Option<f64>,
    /// The most tokens in a reply
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_tokens: Option<u32>,
    /// Seeds sampling, the order of a batch and the place of the truth among the options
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
    /// Which materials [default: dev, or where --material is]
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
        for (path, role) in inputs {
            if let Some(path) = path.as_ref().filter(|path| path.exists()) {
                file::protect(path, role);
            }
        }
    }

    pub fn store(&self) -> Result<Store> {
        Store::open(&self.db_path()?)
    }

    pub fn engine(&self) -> Result<Engine> {
        let config = self.config()?;
        Ok(Engine::new(self.store()?, config))
    }

    /// The session to work in.
    pub fn session(&self, store: &Store) -> Result<Session> {
        store.session(self.session.as_deref())
    }

    /// The session to look in, where one is named.
    pub fn named_session(&self, store: &Store) -> Result<Option<Session>> {
        self.session.as_deref().map(|name| store.existing_session(name)).transpose()
    }

    /// The run with this number, or else the latest.
    pub fn run(&self, store: &Store, id: Option<RunId>) -> Result<Run> {
        match id {
            Some(id) => store.run(id),
            None => store.latest_run(self.named_session(store)?.as_ref()),
        }
    }

    /// The dataset that `--data` names, with its notes told to the user; else the built-in one.
    pub fn dataset(&self) -> Result<Arc<Dataset>> {
        let Some(path) = &self.data else {
            return Ok(Arc::new(Dataset::built_in().clone()));
        };
        let dataset = Dataset::open(path)?;
        dataset.notes.iter().for_each(out::note);
        Ok(Arc::new(dataset))
    }

    /// The engine, the session to work in, and the dataset with that session's own materials.
    pub fn workplace(&self) -> Result<(Engine, Session, Arc<Dataset>)> {
        let (dataset, engine) = (self.dataset()?, self.engine()?);
        let session = self.session(&engine.store)?;
        let dataset = engine.with_own(&dataset, &session)?;
        Ok((engine, session, dataset))
    }

    pub fn models(&self, config: &Config) -> Result<Vec<String>> {
        let fallback = || vec![config.model.as_deref().unwrap_or(DEFAULT_MODEL).to_owned()];
        let models = if self.model.is_empty() { fallback() } else { self.model.clone() };
        let served = models
            .iter()
            .chain(&self.judge)
            .chain(&self.reflect_model)
            .any(|model| !is_embedded(model));
        if self.base_url.is_some() && !served {
            return Err(bad_input!(
                "--base-url needs a model of that server, as in --model openai:NAME"
            )
            .into());
        }
        Ok(models)
    }

    /// The models that the command line names, as against the environment.
    pub fn named_models(&self) -> &[String] {
        if std::env::var("CHEMPROMPT_MODEL").is_ok_and(|usual| self.model == [usual]) {
            &[]
        } else {
            &self.model
        }
    }

    /// The model, for a command that takes one.
    pub fn one_model(&self, config: &Config) -> Result<String> {
        only(self.models(config)?, "--model")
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
                Ok(crate::prompt::STRATEGIES.map(|(id, _)| id.to_owned()).to_vec())
            }
            ([_, _, ..], Some(_)) => {
                Err(bad_input!("--prompt stands for one strategy, not several").into())
            }
            (named, _) => Ok(named.to_vec()),
        }
    }

    /// The strategy, for a command that takes one.
    pub fn one_strategy(&self) -> Result<String> {
        only(self.strategies()?, "--strategy")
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

    /// How to ask these models, by the flags and then the config.
    pub fn settings(&self, config: &Config, models: &[String]) -> Result<Settings> {
        let judge = self.judge.clone().or_else(|| config.judge.clone());
        if self.judge_all && judge.is_none() {
            return Err(bad_input!("--judge-all needs a judge: add --judge MODEL").into());
        }
        // The address is the answering model's; the judge shares it only with the same provider.
        let mut served = models.iter().filter(|model| !is_embedded(model));
        let shared = judge
            .as_deref()
            .is_some_and(|judge| served.all(|model| provider_of(model) == provider_of(judge)));
        Ok(Settings {
            base_url: self.base_url.clone(),
            params: Params {
                temperature: self.temperature.or(config.temperature),
                max_tokens: self.max_tokens.or(config.max_tokens),
                reasoning: config.reasoning,
                seed: self.seed,
            },
            no_cache: self.no_cache,
            quick: self.quick,
            judge,
            judge_url: self.base_url.clone().filter(|_| shared),
            judge_scope: if self.judge_all { Scope::All } else { Scope::Needed },
            reflector: self.reflect_model.clone(),
            ..Settings::default()
        })
    }

    /// Asks before something large or lasting. Where nobody can be asked, it takes `--yes`.
    pub fn confirm(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        if !std::io::stdin().is_terminal() {
            return Err(bad_input!("{question} Add --yes to agree").into());
        }
        out::note(format!("{question} [y/N]"));
        let mut reply = String::new();
        std::io::stdin().read_line(&mut reply)?;
        anyhow::ensure!(reply.trim().to_lowercase().starts_with('y'), "nothing was done");
        Ok(())
    }

    /// Asks before an embedded model among these, or the judge, is downloaded.
    pub fn confirm_downloads(
        &self,
        engine: &Engine,
        models: &[String],
        settings: &Settings,
    ) -> Result<()> {
        for spec in models
            .iter()
            .chain(&settings.judge)
            .chain(&settings.reflector)
            .filter(|spec| is_embedded(spec))
        {
            if let Some(size) = engine.model(spec, None)?.download_size() {
                let size =
                    if size > 0 { format!(" ({})", text::bytes(size)) } else { String::new() };
                self.confirm(&format!("Download {spec}{size} from Hugging Face? `chemprompt models` lists other models."))?;
            }
        }
        Ok(())
    }
}

fn only(mut values: Vec<String>, flag: &str) -> Result<String> {
    let last = values.pop().filter(|_| values.is_empty());
    last.ok_or_else(|| {
        bad_input!("this command takes one {flag}; `chemprompt run` takes several").into()
    })
}
