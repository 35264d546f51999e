//! Where a model's requests go and what they carry, from preset, config, environment and flags.

use std::num::NonZeroU32;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::{Map, Value, json};

use super::address::{Address, is_loopback};
use super::config::{Config, EndpointSettings, Seconds};
use super::http::Transport;
use super::price::Price;
use super::protocol::Kind;
use super::secrets::Secrets;
use super::services::Key;
use super::target::Target;
use super::variables::Variables;
use crate::error::{BadInput, bad_input};

const USUAL_STALL: Duration = Duration::from_secs(30);
const USUAL_RETRY_WAIT: Duration = Duration::from_millis(250);

/// How long to wait for a server, and how often to ask again.
#[derive(Debug, Clone, Copy)]
pub struct RetryPolicy {
    pub first_token: Duration,
    pub stall: Duration,
    pub retries: u32,
    pub retry_wait: Duration,
}

impl RetryPolicy {
    fn new(settings: &EndpointSettings, variables: Variables) -> Result<Self, BadInput> {
        let seconds = |variable: &str, configured: Option<Seconds>, usual: Duration| {
            let Some(text) = variables(variable) else {
                return Ok(configured.map_or(usual, |seconds| seconds.0));
            };
            let seconds = Seconds::try_from(text.parse().unwrap_or(f64::NAN));
            seconds.map(|seconds| seconds.0).map_err(|error| bad_input!("{variable}: {error}"))
        };

        let stall = seconds("CHEMPROMPT_STALL_TIMEOUT", settings.stall_timeout, USUAL_STALL)?;
        let first_token = settings.first_token_timeout;
        Ok(Self {
            first_token: seconds("CHEMPROMPT_FIRST_TOKEN_TIMEOUT", first_token, stall * 20)?,
            stall,
            retries: settings.retries.unwrap_or(10),
            retry_wait: seconds("CHEMPROMPT_RETRY_WAIT", settings.retry_wait, USUAL_RETRY_WAIT)?,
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
    pub policy: RetryPolicy,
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
        for url in transport.proxy_urls(variables) {
            secrets.add_url(&url);
        }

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
            policy: RetryPolicy::new(settings, variables)?,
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
        let address = self.address.to_string();
        let query = self.address.open_query();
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
