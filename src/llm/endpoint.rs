//! Where a model's requests go and what they carry, from preset, config, environment and flags.

use std::num::NonZeroU32;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value, json};

use super::address::{Address, is_loopback};
use super::config::{Config, Seconds, Settings};
use super::http::Transport;
use super::price::Price;
use super::protocol::Kind;
use super::secrets::{Secrets, is_secret_name};
use super::services::{GENERIC, Key, SERVICES, Service};
use super::variables::Variables;
use crate::error::{BadInput, bad_input};
use crate::text::did_you_mean;

/// A provider's address, with the key and settings that belong to that address.
pub struct Target {
    service: Service,
    settings: Settings,
    pub address: Option<Address>,
    pub key_variable: Option<String>,
    key_required: bool,
}

impl Target {
    pub fn find(provider: &str, config: &Config, variables: Variables) -> Result<Self, BadInput> {
        let service = SERVICES.into_iter().find(|service| service.name == provider);
        let settings = config.endpoint(provider);
        if service.is_none() && settings.is_none() {
            let guess = did_you_mean(provider, config.provider_names().chain(["local"]));
            return Err(bad_input!(
                "there is no provider \"{provider}\".{guess} `chemprompt models` lists them"
            ));
        }
        let service = service.unwrap_or(GENERIC);
        let address = usual_address(&service, variables)?;
        let is_own_server = address.as_ref().is_some_and(|address| is_loopback(address.url()));
        let (key_variable, key_required) = match service.key {
            Key::Required(variable) => (Some(variable.to_owned()), !is_own_server),
            Key::Optional(variable) => (Some(variable.to_owned()), false),
            Key::Unused => (None, false),
        };
        let mut target =
            Self { service, settings: Settings::default(), address, key_variable, key_required };
        if let Some(settings) = settings {
            // A service with no address of its own, such as Azure, takes its key to the config's.
            target.address = target.address.or_else(|| settings.base_url.clone());
            settings.base_url.iter().for_each(|address| target.move_to(address.clone()));
            if let Some(variable) = &settings.key_variable {
                (target.key_variable, target.key_required) = (Some(variable.0.clone()), true);
            }
            target.settings = settings.clone();
        }
        Ok(target)
    }

    /// Points at an address. If it is another one, keys, headers and prices stay behind.
    fn move_to(&mut self, address: Address) {
        if self.address.as_ref().is_some_and(|own| own.to_string() == address.to_string()) {
            if !address.is_bare() {
                self.address = Some(address);
            }
            return;
        }
        self.settings.proxy.take_if(|_| is_loopback(address.url()));
        (self.address, self.key_variable, self.key_required) = (Some(address), None, false);
        self.settings.headers.clear();
        self.settings.header_variables.clear();
        self.settings.price = None;
        self.settings.models.values_mut().for_each(|model| model.price = None);
    }

    pub fn missing_key(&self, variables: Variables) -> Option<String> {
        self.key_variable.clone().filter(|name| self.key_required && variables(name).is_none())
    }

    fn headers(&self, kind: Kind, variables: Variables) -> Result<(HeaderMap, Secrets), BadInput> {
        let (mut headers, mut secrets) = (HeaderMap::new(), Secrets::default());
        let mut add = |name: &str, value: &str, source: &str| {
            let name = HeaderName::try_from(name)
                .map_err(|_| bad_input!("\"{name}\" in the config cannot be a header's name"))?;
            let value = HeaderValue::try_from(value).ok().filter(|_| value.is_ascii());
            let mut value = value.ok_or_else(|| {
                bad_input!("{source} holds a line break or another character that cannot be sent")
            })?;
            value.set_sensitive(is_secret_name(name.as_str()));
            headers.insert(name, value);
            Ok::<_, BadInput>(())
        };
        if kind == Kind::Anthropic {
            add("anthropic-version", "2023-06-01", "")?;
        }
        if let Some(variable) = &self.key_variable
            && let Some(key) = variables(variable)
        {
            let (name, prefix) = kind.key_header();
            add(name, &format!("{prefix}{key}"), variable)?;
            secrets.add(&key);
        }
        for (name, value) in &self.settings.headers {
            add(name, value, &format!("the header {name}"))?;
            if is_secret_name(name) {
                secrets.add_header(value);
            }
        }
        for (name, variable) in &self.settings.header_variables {
            let value = variables(&variable.0).ok_or_else(|| {
                bad_input!("set the variable {}, which the header {name} is read from", variable.0)
            })?;
            add(name, &value, &variable.0)?;
            secrets.add_header(&value);
        }
        Ok((headers, secrets))
    }
}

/// The address that the service's own variable names, else its public one.
fn usual_address(service: &Service, variables: Variables) -> Result<Option<Address>, BadInput> {
    let named = service.url_variable.and_then(|name| Some((name, variables(name)?)));
    let Some((name, mut text)) = named else {
        return service.base_url.map(Address::parse).transpose();
    };
    if service.name == "ollama" && !text.contains("://") {
        let has_port = text.rsplit_once(':').is_some_and(|(_, end)| end.parse::<u16>().is_ok());
        text = format!("http://{text}{}", if has_port { "" } else { ":11434" });
    }
    if service.kind == Kind::Anthropic && !text.trim_end_matches('/').ends_with("/v1") {
        text = format!("{}/v1", text.trim_end_matches('/'));
    }
    Address::parse(&text).map(Some).map_err(|error| bad_input!("{name}: {error}"))
}

/// How long to wait for a server, and how often to ask again.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub first_token: Duration,
    pub stall: Duration,
    pub retries: u32,
    pub retry_wait: Duration,
}

impl Patience {
    fn new(settings: &Settings, variables: Variables) -> Result<Self, BadInput> {
        let seconds = |variable: &str, configured: Option<Seconds>, usual: Duration| {
            let Some(text) = variables(variable) else {
                return Ok(configured.map_or(usual, |seconds| seconds.0));
            };
            let seconds = Seconds::try_from(text.parse().unwrap_or(f64::NAN));
            seconds.map(|seconds| seconds.0).map_err(|error| bad_input!("{variable}: {error}"))
        };
        let (usual_stall, usual_wait) = (Duration::from_secs(30), Duration::from_millis(250));
        let stall = seconds("CHEMPROMPT_STALL_TIMEOUT", settings.stall_timeout, usual_stall)?;
        let first_token = settings.first_token_timeout;
        Ok(Self {
            first_token: seconds("CHEMPROMPT_FIRST_TOKEN_TIMEOUT", first_token, stall * 20)?,
            stall,
            retries: settings.retries.unwrap_or(10),
            retry_wait: seconds("CHEMPROMPT_RETRY_WAIT", settings.retry_wait, usual_wait)?,
        })
    }
}

/// One model on one server.
pub struct Endpoint {
    pub provider: String,
    pub model: String,
    pub kind: Kind,
    pub address: Address,
    pub api_version: Option<String>,
    /// The variable whose key is sent, if one is.
    pub key_variable: Option<String>,
    pub headers: HeaderMap,
    pub secrets: Secrets,
    pub params: Map<String, Value>,
    pub price: Option<Price>,
    pub concurrency: usize,
    pub requests_per_minute: Option<NonZeroU32>,
    pub context_size: Option<NonZeroU32>,
    pub patience: Patience,
    pub transport: Transport,
}

impl Endpoint {
    pub fn resolve(
        provider: &str,
        model: &str,
        base_url: Option<&str>,
        config: &Config,
        variables: Variables,
    ) -> Result<Self, BadInput> {
        let mut target = Target::find(provider, config, variables)?;
        if let Some(url) = base_url {
            target.move_to(Address::parse(url)?);
        }
        let Some(address) = target.address.clone() else {
            let variable = target.service.url_variable.map(|name| format!("{name}, or "));
            return Err(bad_input!(
                "{provider} has no address. Set {}base_url under [endpoints.{provider}] in {}",
                variable.unwrap_or_default(),
                config.path.display()
            ));
        };
        if let Some(variable) = target.missing_key(variables) {
            return Err(bad_input!(
                "{provider} needs a key: set the variable {variable}. A server of your own at \
                 --base-url needs none"
            ));
        }
        let settings = &target.settings;
        let kind = settings.kind.unwrap_or(target.service.kind);
        let (headers, mut secrets) = target.headers(kind, variables)?;
        secrets.add_url(address.url());
        let transport = Transport::new(settings, &config.path)?;
        transport.proxy_urls(variables).iter().for_each(|url| secrets.add_url(url));
        let own = settings.models.get(model).cloned().unwrap_or_default();
        // A loopback address can also be a proxy or a tunnel to a service that charges.
        let may_charge =
            matches!(target.service.key, Key::Required(_)) || settings.key_variable.is_some();
        let free = (is_loopback(address.url()) && !may_charge).then_some(Price::FREE);

        let params: Map<_, _> = settings.params.clone().into_iter().chain(own.params).collect();
        let mut price = own.price.or(settings.price);
        if kind == Kind::Anthropic {
            let keeps_an_hour = params.get("cache_control").is_some_and(|set| set["ttl"] == "1h");
            price = price.map(|price| price.at_anthropic(keeps_an_hour));
        }

        Ok(Self {
            provider: provider.to_owned(),
            model: model.to_owned(),
            api_version: settings.api_version.clone(),
            key_variable: target.key_variable.clone().filter(|name| variables(name).is_some()),
            params,
            price: price.or(free),
            concurrency: settings.concurrency.map_or(target.service.concurrency, usize::from),
            requests_per_minute: settings.requests_per_minute,
            context_size: own.context_size.or(settings.context_size),
            patience: Patience::new(settings, variables)?,
            kind,
            address,
            headers,
            secrets,
            transport,
        })
    }

    /// What decides a reply besides the request. Cache keys hold it, so its form must not change.
    pub fn identity(&self) -> String {
        let mut params = Value::Object(self.params.clone());
        params.sort_all_objects();
        let (address, query) = (self.address.to_string(), self.address.open_query());
        let identity = json!([self.kind, address, query, self.api_version, self.model, params]);
        self.secrets.scrub_reply(&identity.to_string())
    }

    /// The URL of a route such as `chat/completions`.
    pub fn route(&self, route: &str) -> Url {
        let mut url = self.address.route(route);
        if self.kind == Kind::Azure {
            let base = self.address.url().path();
            let root = base.split("/openai").next().unwrap_or_default().trim_end_matches("/v1");
            let versioned = url.query_pairs().any(|(name, _)| name == "api-version");
            let middle = match (versioned || self.api_version.is_some(), route) {
                (false, _) => "/v1".to_owned(),
                (true, "models") => String::new(),
                (true, _) => format!("/deployments/{}", self.model),
            };
            url.set_path(&format!("{}/openai{middle}/{route}", root.trim_end_matches('/')));
        }
        if let Some(version) = &self.api_version {
            url.query_pairs_mut().append_pair("api-version", version);
        }
        url
    }
}
