//! Merging the config, what a session remembers and the flags into the settings that hold.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Engine;
use super::models::is_embedded;
use crate::chem::picture::Medium;
use crate::dataset::Form;
use crate::error::{BadInput, bad_input};
use crate::grade::judge::Scope;
use crate::llm::{Config, DEFAULT_MODEL, Params, Reasoning, provider_of};
use crate::store::{Conditions, Limits, ModelRef};

/// What the user has chosen, by flags or in the TUI. What is left open comes from the layer below.
/// A session remembers them in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub models: Vec<String>,
    /// An address as the user gave it, which is not yet known to be one provider's.
    #[serde(skip)]
    pub base_url: Option<String>,
    /// By provider, without passwords. All models of a provider are asked at its address.
    pub addresses: BTreeMap<String, String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u32>,
    pub reasoning: Option<Reasoning>,
    #[serde(skip)]
    pub seed: Option<u64>,
    pub quick: bool,
    pub direct: bool,
    /// Further measured materials, for analogues.
    pub pools: Vec<PathBuf>,
    pub form: Option<Form>,
    pub clarify: bool,
    pub judge: Option<String>,
    pub judge_all: bool,
    pub reflector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pictures: Option<Medium>,
    #[serde(skip)]
    pub limits: Limits,
}

/// How to ask, with nothing left open.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settings {
    /// Those of the first model. A form of `None` leaves each task its own.
    pub conditions: Conditions,
    /// Every model that answers, the first too.
    pub models: Vec<ModelRef>,
    /// The model that rewrites prompts, where it is not the answering one.
    pub reflector: Option<ModelRef>,
    pub limits: Limits,
}

impl Choices {
    /// A direct question has no options unless they are chosen: they would double what is read.
    pub fn asked_form(&self) -> Option<Form> {
        self.form.or(self.direct.then_some(Form::Value))
    }

    fn of_config(config: &Config) -> Self {
        Self {
            models: vec![config.model.as_deref().unwrap_or(DEFAULT_MODEL).to_owned()],
            temperature: config.temperature,
            max_tokens: config.max_tokens,
            reasoning: config.reasoning,
            judge: config.judge.clone(),
            ..Self::default()
        }
    }

    fn over(self, below: Self) -> Self {
        let mut addresses = below.addresses;
        // A model that is named anew does not inherit the address of the one before it.
        for model in self.models.iter().chain(&self.judge).chain(&self.reflector) {
            if !self.models.is_empty() || below.models.iter().all(|m| !same_provider(m, model)) {
                addresses.remove(provider_of(model));
            }
        }
        addresses.extend(self.addresses);

        Self {
            models: if self.models.is_empty() { below.models } else { self.models },
            base_url: self.base_url,
            addresses,
            temperature: self.temperature.or(below.temperature),
            max_tokens: self.max_tokens.or(below.max_tokens),
            reasoning: self.reasoning.or(below.reasoning),
            seed: self.seed.or(below.seed),
            quick: self.quick || below.quick,
            direct: self.direct || below.direct,
            pools: if self.pools.is_empty() { below.pools } else { self.pools },
            form: self.form.or(below.form),
            clarify: self.clarify || below.clarify,
            judge_all: self.judge_all || (self.judge.is_none() && below.judge_all),
            judge: self.judge.or(below.judge),
            reflector: self.reflector.or(below.reflector),
            pictures: self.pictures.or(below.pictures),
            limits: self.limits.over(below.limits),
        }
    }

    /// The one rule for `--base-url`: it is the address of the answering models' provider, or,
    /// where they are all embedded, of the judge's or else the reflector's.
    pub(super) fn provider_at_base_url(&self) -> Result<Option<&str>, BadInput> {
        let mut served = self.models.iter().filter(|model| !is_embedded(model));
        let first = served.next();

        if let Some(one) = first
            && let Some(other) = served.find(|model| !same_provider(one, model))
        {
            return Err(bad_input!(
                "--base-url is one server, but {one} and {other} are of two providers. \
                 Give each provider its address in the config file"
            ));
        }
        let mut helpers = self.judge.iter().chain(&self.reflector);
        Ok(first.or(helpers.find(|model| !is_embedded(model))).map(|model| provider_of(model)))
    }

    pub(super) fn model_ref(&self, name: &str) -> ModelRef {
        ModelRef::new(name, self.addresses.get(provider_of(name)).cloned())
    }

    pub(super) fn judge_scope(&self) -> Scope {
        if self.judge_all { Scope::All } else { Scope::Needed }
    }
}

fn same_provider(one: &str, other: &str) -> bool {
    provider_of(one) == provider_of(other)
}

impl Limits {
    pub(super) fn over(self, below: Self) -> Self {
        Self {
            no_cache: self.no_cache || below.no_cache,
            concurrency: self.concurrency.or(below.concurrency),
            budget: self.budget.or(below.budget),
        }
    }
}

impl Engine {
    /// Flags over what is remembered, as the choices to remember next.
    pub fn choose(&self, flags: Choices, remembered: Choices) -> Result<Choices, BadInput> {
        let mut choices = flags.over(remembered);
        // A session may be taken up again from another working folder.
        for path in &mut choices.pools {
            *path = path.canonicalize().unwrap_or_else(|_| path.clone());
        }
        if let Some(url) = choices.base_url.take() {
            let whole = choices.clone().over(Choices::of_config(&self.config));
            let provider = whole.provider_at_base_url()?.ok_or_else(|| {
                bad_input!("--base-url needs a model of that server, as in --model openai:NAME")
            })?;
            choices.addresses.insert(provider.to_owned(), self.public_address(&url));
        }
        Ok(choices)
    }

    /// The settings that hold: the choices over the config over the defaults.
    pub fn settings(&self, choices: &Choices) -> Result<Settings, BadInput> {
        let all = self.choose(choices.clone(), Choices::default())?;
        let all = all.over(Choices::of_config(&self.config));
        if all.judge_all && all.judge.is_none() {
            return Err(bad_input!("--judge-all needs a judge: add --judge MODEL"));
        }

        let mut models: Vec<ModelRef> = Vec::new();
        for model in all.models.iter().map(|name| all.model_ref(name)) {
            if !models.contains(&model) {
                models.push(model);
            }
        }
        let conditions = Conditions {
            model: models.first().cloned().unwrap_or_default(),
            params: Params {
                temperature: all.temperature,
                max_tokens: all.max_tokens,
                seed: all.seed.unwrap_or(0),
                reasoning: if all.direct { Some(Reasoning::Off) } else { all.reasoning },
            },
            quick: all.quick && !all.direct,
            direct: all.direct,
            pool_paths: all.pools.clone(),
            pool: None,
            form: all.asked_form(),
            clarify: all.clarify,
            judge: all.judge.as_deref().map(|name| all.model_ref(name)),
            judge_scope: all.judge_scope(),
            lost: None,
        };
        let reflector = all.reflector.as_deref().map(|name| all.model_ref(name));
        Ok(Settings { conditions, models, reflector, limits: all.limits })
    }

    /// What the TUI's pictures are made of.
    pub fn medium(&self, choices: &Choices) -> Medium {
        choices.pictures.or(self.config.pictures).unwrap_or_default()
    }

    /// The settings for grading alone. No model answers, so an address can only be the judge's.
    pub fn grading_settings(&self, choices: &Choices) -> Result<Settings, BadInput> {
        let judge = choices.judge.as_ref().or(self.config.judge.as_ref());
        let has_server = judge.is_some_and(|judge| !is_embedded(judge));
        let mut choices = choices.clone();

        choices.models = vec![DEFAULT_MODEL.to_owned()];
        choices.base_url = choices.base_url.filter(|_| has_server);
        self.settings(&choices)
    }

    /// Stored conditions with what may change when work goes on: the address and the judge.
    pub(super) fn continued(
        &self,
        stored: &Conditions,
        flags: &Choices,
    ) -> Result<Conditions, BadInput> {
        let models = stored.judge.iter().chain([&stored.model]);
        let addresses = models
            .filter_map(|model| Some((provider_of(&model.name).into(), model.address.clone()?)));
        let mut choices = Choices {
            models: vec![stored.model.name.clone()],
            addresses: addresses.collect(),
            judge: flags.judge.clone().or(stored.judge.as_ref().map(|judge| judge.name.clone())),
            ..Choices::default()
        };
        let provider = choices.provider_at_base_url()?;
        if let Some(url) = &flags.base_url
            && let Some(provider) = provider
        {
            choices.addresses.insert(provider.to_owned(), self.public_address(url));
        }

        Ok(Conditions {
            model: choices.model_ref(&stored.model.name),
            judge: choices.judge.as_deref().map(|name| choices.model_ref(name)),
            judge_scope: if flags.judge.is_some() {
                flags.judge_scope()
            } else {
                stored.judge_scope
            },
            lost: None,
            ..stored.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::tests::engine_with;

    const LAB: &str = "http://localhost:1/v1";

    fn flags(models: &[&str], judge: Option<&str>) -> Choices {
        Choices {
            models: models.iter().map(|&model| model.to_owned()).collect(),
            judge: judge.map(str::to_owned),
            base_url: Some(LAB.into()),
            ..Choices::default()
        }
    }

    #[test]
    fn flags_beat_the_session_which_beats_the_config() {
        let config = Config { temperature: Some(0.1), max_tokens: Some(7), ..Config::default() };
        let (_folder, engine) = engine_with(config);
        let session = Choices { temperature: Some(0.5), ..Choices::default() };
        let params = |flags: Choices| {
            let choices = engine.choose(flags, session.clone()).unwrap();
            let params = engine.settings(&choices).unwrap().conditions.params;
            (params.temperature, params.max_tokens)
        };

        assert_eq!(params(Choices::default()), (Some(0.5), Some(7)));
        let flags = Choices { temperature: Some(0.9), ..Choices::default() };
        assert_eq!(params(flags), (Some(0.9), Some(7)));
    }

    #[test]
    fn an_address_belongs_to_one_provider() {
        let (_folder, engine) = engine_with(Config::default());
        let addresses = |models: &[&str], judge| {
            let conditions = engine.settings(&flags(models, Some(judge))).unwrap().conditions;
            [conditions.model.address.is_some(), conditions.judge.unwrap().address.is_some()]
        };

        assert_eq!(addresses(&["openai:a"], "openai:b"), [true, true]);
        assert_eq!(addresses(&["openai:a"], "anthropic:b"), [true, false]);
        assert_eq!(addresses(&["local:a"], "anthropic:b"), [false, true]);
        let two = engine.settings(&flags(&["openai:a", "ollama:b"], None)).unwrap_err();
        assert!(two.0.contains("two providers"), "{two}");
    }

    #[test]
    fn a_resumed_run_keeps_another_providers_judge_from_its_address() {
        let (_folder, engine) = engine_with(Config::default());
        let stored = engine.settings(&flags(&["openai:a"], None)).unwrap().conditions;

        let resumed = engine.continued(&stored, &flags(&[], Some("anthropic:x"))).unwrap();
        assert_eq!(resumed.model.address.as_deref(), Some(LAB));
        assert_eq!(resumed.judge.unwrap().address, None);
    }

    #[test]
    fn a_model_that_is_named_anew_inherits_no_address() {
        let (_folder, engine) = engine_with(Config::default());
        let session = engine.choose(flags(&["openai:a"], None), Choices::default()).unwrap();
        let address = |flags: Choices| {
            let choices = engine.choose(flags, session.clone()).unwrap();
            engine.settings(&choices).unwrap().conditions.model.address
        };

        assert_eq!(address(Choices { base_url: None, ..flags(&["openai:b"], None) }), None);
        let judged = Choices { base_url: None, ..flags(&[], Some("openai:b")) };
        assert_eq!(address(judged).as_deref(), Some(LAB));
    }
}
