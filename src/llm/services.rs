//! The services that work by name, with no config.

use super::protocol::Kind;

/// The provider that stands for the embedded engine.
pub const LOCAL: &str = "local";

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
