//! The user's config file: defaults, keys, named endpoints and MCP servers.

mod save;

use std::collections::BTreeMap;
use std::io;
use std::num::{NonZeroU8, NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::address::Address;
use super::price::{Price, some_not_negative};
use super::protocol::Kind;
use super::services::{Key, LOCAL, SERVICES};
use super::types::Reasoning;
use crate::chem::picture::Medium;
use crate::error::{BadInput, bad_input};
use crate::file;

/// The user's config file. Every field is optional.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub path: PathBuf,
    pub model: Option<String>,
    pub judge: Option<String>,
    #[serde(deserialize_with = "some_not_negative")]
    pub temperature: Option<f64>,
    #[serde(deserialize_with = "max_tokens")]
    pub max_tokens: Option<u32>,
    pub reasoning: Option<Reasoning>,
    pub pictures: Option<Medium>,
    /// `[keys]`: action name to the keys that trigger it.
    #[serde(deserialize_with = "keys")]
    pub keys: BTreeMap<String, Vec<String>>,
    pub endpoints: BTreeMap<EndpointName, EndpointSettings>,
    pub mcp_servers: BTreeMap<ServerName, McpServer>,
}

/// `[endpoints.NAME]`. Under a preset's name, it changes that preset.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of an endpoint's settings")]
pub struct EndpointSettings {
    pub kind: Option<Kind>,
    pub base_url: Option<Address>,
    pub key_variable: Option<Variable>,
    pub api_version: Option<String>,
    pub price: Option<Price>,
    pub concurrency: Option<NonZeroUsize>,
    pub requests_per_minute: Option<NonZeroU32>,
    pub context_size: Option<NonZeroU32>,
    pub connect_timeout: Option<Seconds>,
    pub first_token_timeout: Option<Seconds>,
    pub stall_timeout: Option<Seconds>,
    pub retries: Option<u32>,
    pub retry_wait: Option<Seconds>,
    pub ca_file: Option<PathBuf>,
    pub proxy: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub header_variables: BTreeMap<String, Variable>,
    pub params: Map<String, Value>,
    pub models: BTreeMap<String, ModelSettings>,
}

/// `[endpoints.NAME.models.MODEL]`: what differs for one model.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of a model's settings")]
pub struct ModelSettings {
    pub price: Option<Price>,
    pub context_size: Option<NonZeroU32>,
    pub params: Map<String, Value>,
}

/// `[mcp_servers.NAME]`: a program that offers tools on its standard input and output.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of an MCP server's settings")]
pub struct McpServer {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables of ours that it gets besides the usual few.
    #[serde(default)]
    pub pass_variables: Vec<Variable>,
    pub timeout: Option<Seconds>,
    pub start_timeout: Option<Seconds>,
    /// How many copies of it may run.
    pub concurrency: Option<NonZeroU8>,
}

/// What stands before the dot in the name of a server's tool.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ServerName(String);

impl TryFrom<String> for ServerName {
    type Error = BadInput;

    fn try_from(name: String) -> Result<Self, BadInput> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(bad_input!("an MCP server's name is made of letters, digits, - and _"));
        }
        Ok(Self(name))
    }
}

/// What stands before the colon in a model's name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct EndpointName(pub String);

impl TryFrom<String> for EndpointName {
    type Error = BadInput;

    fn try_from(name: String) -> Result<Self, BadInput> {
        let plain = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if !plain || name.is_empty() || name == LOCAL {
            return Err(bad_input!(
                "an endpoint's name is made of letters, digits, - and _, and is not \"{LOCAL}\""
            ));
        }
        Ok(Self(name))
    }
}

/// The name of an environment variable.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Variable(pub String);

impl TryFrom<String> for Variable {
    type Error = BadInput;

    /// The error does not quote the text, which may be a key pasted in by mistake.
    fn try_from(name: String) -> Result<Self, BadInput> {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let like_a_key = name.len() >= 32 && name.contains(|c: char| c.is_ascii_lowercase());
        if !plain || like_a_key || name.chars().next().is_none_or(|c| c.is_ascii_digit()) {
            return Err(bad_input!(
                "expected the name of an environment variable, such as LAB_API_KEY, not the key"
            ));
        }
        Ok(Self(name))
    }
}

/// A length of time.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = BadInput;

    fn try_from(seconds: f64) -> Result<Self, BadInput> {
        if !(seconds > 0.0 && seconds <= 86_400.0) {
            return Err(bad_input!("expected a number of seconds above 0 and up to 86400"));
        }
        Ok(Self(Duration::from_secs_f64(seconds)))
    }
}

fn max_tokens<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    NonZeroU32::deserialize(input).map(|tokens| Some(tokens.get()))
}

fn keys<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<String, Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a key, such as \"ctrl+r\", or a list of keys")]
    enum Keys {
        One(String),
        Several(Vec<String>),
    }
    let listed = |(action, keys)| match keys {
        Keys::One(key) => (action, vec![key]),
        Keys::Several(keys) => (action, keys),
    };
    Ok(BTreeMap::<String, Keys>::deserialize(input)?.into_iter().map(listed).collect())
}

impl Config {
    /// Reads the named file, or the one in the user's config folder. A file that is not there yet
    /// is an empty config, unless a flag named it: then the name is more likely a slip.
    pub fn load(named: Option<&Path>) -> Result<Self, BadInput> {
        let usual = || {
            let folders = etcetera::choose_base_strategy().ok()?;
            Some(folders.config_dir().join("chemprompt").join("config.toml"))
        };
        let path = named.map(Path::to_owned).or_else(usual).unwrap_or_default();

        let optional =
            named.is_none() || std::env::var_os("CHEMPROMPT_CONFIG") == Some((&path).into());
        let absent = [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
        match std::fs::read_to_string(&path) {
            Ok(text) => {
                file::protect(&path, "your config");
                Self::parse(&text, path)
            }
            Err(error) if optional && absent.contains(&error.kind()) => {
                Ok(Self { path, ..Self::default() })
            }
            Err(error) => Err(bad_input!("cannot read the config {}: {error}", path.display())),
        }
    }

    pub(super) fn parse(text: &str, path: PathBuf) -> Result<Self, BadInput> {
        match toml::from_str(text) {
            Ok(config) => Ok(Self { path, ..config }),
            Err(error) => Err(explain(&error, text, &path)),
        }
    }

    pub(super) fn endpoint(&self, name: &str) -> Option<&EndpointSettings> {
        self.endpoints.get(&EndpointName(name.to_owned()))
    }

    pub fn mcp_server(&self, name: &str) -> Option<&McpServer> {
        self.mcp_servers.get(&ServerName(name.to_owned()))
    }

    pub fn mcp_server_names(&self) -> impl Iterator<Item = &str> {
        self.mcp_servers.keys().map(|name| name.0.as_str())
    }

    /// Whether a preset or an endpoint takes its key or a header from this variable.
    pub fn is_key_variable(&self, name: &str) -> bool {
        let of_preset = SERVICES.iter().any(|service| match service.key {
            Key::Required(variable) | Key::Optional(variable) => variable == name,
            Key::Unused => false,
        });
        let mut configured = self.endpoints.values().flat_map(|endpoint| {
            endpoint.key_variable.iter().chain(endpoint.header_variables.values())
        });
        of_preset || configured.any(|variable| variable.0 == name)
    }

    pub(super) fn provider_names(&self) -> impl Iterator<Item = &str> {
        let presets = SERVICES.iter().map(|service| service.name);
        let configured = self.endpoints.keys().map(|name| name.0.as_str());
        configured.chain(presets.filter(|name| self.endpoint(name).is_none()))
    }
}

/// Where a path in the config leads: from the home folder after `~`, and else from the config's.
pub fn path_in_config(path: &Path, config_path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => config_path.parent().unwrap_or(Path::new("")).join(path),
    }
}

/// Names the line without quoting it, since it may hold a secret.
fn explain(error: &toml::de::Error, text: &str, path: &Path) -> BadInput {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let mut message = error.message().trim().replace("unknown field", "unknown setting");
    if let Some((start, rest)) = message.split_once("string \"")
        && let Some((_, end)) = rest.rsplit_once('"')
    {
        message = format!("{start}text{end}");
    }

    let mut quoted = message.split('`').skip(1).step_by(2);
    let advice = match quoted.next().filter(|_| message.starts_with("unknown")) {
        Some("key" | "api_key" | "token") => {
            " Keep the key in an environment variable, and name that in `key_variable`.".to_owned()
        }
        Some(unknown) => crate::text::did_you_mean(unknown, quoted),
        None => String::new(),
    };
    bad_input!("{}, line {line}: {message}.{advice}", path.display())
}
