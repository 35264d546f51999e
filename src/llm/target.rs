//! Which address a provider stands for, and which keys and headers may be sent to it.

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::address::{Address, is_loopback};
use super::config::{Config, EndpointSettings, Variable};
use super::protocol::Kind;
use super::secrets::{Secrets, is_secret_name};
use super::services::{GENERIC, Key, SERVICES, Service};
use super::variables::Variables;
use crate::error::{BadInput, bad_input};
use crate::text::did_you_mean;

/// A provider's address, with the key and settings that belong to that address.
pub struct Target {
    pub service: Service,
    pub settings: EndpointSettings,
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
        let mut target = Self {
            service,
            settings: EndpointSettings::default(),
            address,
            key_variable,
            key_required,
        };

        if let Some(settings) = settings {
            // A service with no address of its own, such as Azure, takes its key to the config's.
            target.address = target.address.or_else(|| settings.base_url.clone());
            if let Some(address) = &settings.base_url {
                target.move_to(address.clone());
            }
            if let Some(variable) = &settings.key_variable {
                target.key_variable = Some(variable.0.clone());
                target.key_required = true;
            }
            target.settings = settings.clone();
        }
        Ok(target)
    }

    /// Points at an address. If it is another one, keys, headers and prices stay behind.
    pub fn move_to(&mut self, address: Address) {
        if self.address.as_ref().is_some_and(|own| own.to_string() == address.to_string()) {
            if !address.is_bare() {
                self.address = Some(address);
            }
            return;
        }

        if is_loopback(address.url()) {
            self.settings.proxy = None;
        }
        self.address = Some(address);
        self.key_variable = None;
        self.key_required = false;
        self.settings.headers.clear();
        self.settings.header_variables.clear();
        self.settings.price = None;
        for model in self.settings.models.values_mut() {
            model.price = None;
        }
    }

    pub fn missing_key(&self, variables: Variables) -> Option<String> {
        self.key_variable.clone().filter(|name| self.key_required && variables(name).is_none())
    }

    pub fn headers(
        &self,
        kind: Kind,
        variables: Variables,
    ) -> Result<(HeaderMap, Secrets), BadInput> {
        let mut headers = HeaderMap::new();
        let mut secrets = Secrets::default();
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
        for (name, Variable(variable)) in &self.settings.header_variables {
            let value = variables(variable).ok_or_else(|| {
                bad_input!("set the variable {variable}, which the header {name} is read from")
            })?;
            add(name, &value, variable)?;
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
