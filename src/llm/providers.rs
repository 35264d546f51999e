//! The services that work by name, with no config.

use super::Config;
use super::endpoint::{Endpoint, Target, process_variable};
use super::model::LOCAL;
use super::wire::Kind;
use crate::error::BadInput;

/// A service that chemprompt knows.
#[derive(Debug, Clone, Copy)]
pub(super) struct Service {
    pub name: &'static str,
    pub kind: Kind,
    /// None where each customer has their own.
    pub base_url: Option<&'static str>,
    /// The variable by which the service's own tools are pointed elsewhere, key and all.
    pub url_variable: Option<&'static str>,
    pub key: Key,
    pub concurrency: usize,
}

/// The variable that holds a service's key.
#[derive(Debug, Clone, Copy)]
pub(super) enum Key {
    Required(&'static str),
    Optional(&'static str),
    Unused,
}

/// What a configured endpoint starts from.
pub(super) const GENERIC: Service = Service {
    name: "",
    kind: Kind::OpenAi,
    base_url: None,
    url_variable: None,
    key: Key::Unused,
    concurrency: 8,
};

const fn service(name: &'static str, base_url: &'static str, key: Key) -> Service {
    Service { name, base_url: Some(base_url), key, ..GENERIC }
}

pub(super) const SERVICES: [Service; 10] = [
    Service {
        url_variable: Some("OPENAI_BASE_URL"),
        ..service("openai", "https://api.openai.com/v1", Key::Required("OPENAI_API_KEY"))
    },
    Service {
        kind: Kind::Anthropic,
        url_variable: Some("ANTHROPIC_BASE_URL"),
        ..service("anthropic", "https://api.anthropic.com/v1", Key::Required("ANTHROPIC_API_KEY"))
    },
    Service {
        name: "azure",
        kind: Kind::Azure,
        url_variable: Some("AZURE_OPENAI_ENDPOINT"),
        key: Key::Required("AZURE_OPENAI_API_KEY"),
        ..GENERIC
    },
    service(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        Key::Required("GEMINI_API_KEY"),
    ),
    service("openrouter", "https://openrouter.ai/api/v1", Key::Required("OPENROUTER_API_KEY")),
    service("deepseek", "https://api.deepseek.com/v1", Key::Required("DEEPSEEK_API_KEY")),
    Service {
        url_variable: Some("OLLAMA_HOST"),
        concurrency: 2,
        ..service("ollama", "http://localhost:11434/v1", Key::Unused)
    },
    Service {
        concurrency: 4,
        ..service("llamacpp", "http://localhost:8080/v1", Key::Optional("LLAMA_API_KEY"))
    },
    Service {
        concurrency: 32,
        ..service("vllm", "http://localhost:8000/v1", Key::Optional("VLLM_API_KEY"))
    },
    Service { concurrency: 2, ..service("lmstudio", "http://localhost:1234/v1", Key::Unused) },
];

/// A preset or configured endpoint, for pickers.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Provider {
    pub name: String,
    /// Without any password. Empty when the provider has no address yet.
    pub base_url: String,
    /// The variable that its key is read from.
    pub key_variable: Option<String>,
    /// The variable that must hold a key, when it is needed and not set.
    pub missing_key: Option<String>,
    /// Whether the config file names it.
    pub configured: bool,
}

impl Config {
    /// The providers that a model name can start with: configured endpoints, then presets.
    pub fn providers(&self) -> Vec<Provider> {
        let describe = |name: &str| {
            let target = Target::find(name, self, &process_variable).ok();
            let address = target.as_ref().and_then(|target| target.address.as_ref());
            Provider {
                name: name.to_owned(),
                base_url: address.map(ToString::to_string).unwrap_or_default(),
                missing_key: target.as_ref().and_then(|t| t.missing_key(&process_variable)),
                key_variable: target.and_then(|target| target.key_variable),
                configured: self.endpoint(name).is_some(),
            }
        };
        self.provider_names().map(describe).collect()
    }

    /// Finds what is wrong with a provider's name, address, key or settings, without connecting.
    pub fn check_provider(&self, name: &str, base_url: Option<&str>) -> Result<(), BadInput> {
        if name == LOCAL {
            return Ok(());
        }
        Endpoint::resolve(name, "", base_url, self, &process_variable).map(drop)
    }

    pub(super) fn provider_names(&self) -> impl Iterator<Item = &str> {
        let presets = SERVICES.iter().map(|service| service.name);
        let configured = self.endpoints.keys().map(|name| name.0.as_str());
        configured.chain(presets.filter(|name| self.endpoint(name).is_none()))
    }
}
