//! Opening the model that a reference names, and keeping passwords out of the references.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Engine;
use crate::error::BadInput;
use crate::llm::{LOCAL, Model, provider_of};
use crate::seed;
use crate::store::{Conditions, ModelRef};

/// What this process knows of models, shared by all its work.
#[derive(Default)]
pub(super) struct Models {
    /// By name and whole address, so that all work shares their connections and limits.
    opened: HashMap<(String, Option<String>), Model>,
    /// The addresses that were given with a password or key, by their public form.
    pub whole_addresses: HashMap<String, String>,
}

impl Models {
    /// The same addresses, with every model to be opened anew.
    pub fn unopened(&self) -> Self {
        Self { opened: HashMap::new(), whole_addresses: self.whole_addresses.clone() }
    }
}

pub fn is_embedded(name: &str) -> bool {
    provider_of(name) == LOCAL
}

pub(super) fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address without any password, or key in its query.
pub fn without_secrets(address: &str) -> String {
    let with_scheme = if address.contains("://") { "" } else { "http://" };
    let parsed = reqwest::Url::parse(&format!("{with_scheme}{address}"));
    let Some(mut url) = parsed.ok().filter(|_| address.contains(['@', '?'])) else {
        return address.to_owned();
    };

    let _ = url.set_username("");
    let _ = url.set_password(None);
    let version = url.query_pairs().find(|(name, _)| name == "api-version");
    url.set_query(version.map(|(name, value)| format!("{name}={value}")).as_deref());
    url.into()
}

impl Engine {
    /// The form of an address that may be shown and stored. This process still asks at the whole.
    pub fn public_address(&self, address: &str) -> String {
        let public = without_secrets(address);
        if public != address {
            locked(&self.models).whole_addresses.insert(public.clone(), address.to_owned());
        }
        public
    }

    /// The address with the password that it was given with.
    pub fn whole_address(&self, public: &str) -> String {
        locked(&self.models).whole_addresses.get(public).map_or(public, String::as_str).to_owned()
    }

    /// Quick: it neither connects nor loads anything.
    pub fn model(&self, model: &ModelRef) -> Result<Model, BadInput> {
        let address = model.address.as_deref().map(|public| self.whole_address(public));
        let key = (model.name.clone(), address.clone());

        let mut models = locked(&self.models);
        if let Some(opened) = models.opened.get(&key) {
            return Ok(opened.clone());
        }
        let opened = Model::open(&model.name, address.as_deref(), &self.config)?;
        Ok(models.opened.entry(key).or_insert(opened).clone())
    }

    /// The reference with the endpoint that it leads to today.
    pub(super) fn with_endpoint(&self, reference: &ModelRef) -> Result<ModelRef, BadInput> {
        let model = self.model(reference)?;
        let endpoint = Some(format!("{:016x}", seed::number(0, &[model.identity()])));
        Ok(ModelRef { name: model.spec().to_owned(), endpoint, ..reference.clone() })
    }

    pub(super) fn with_endpoints(&self, conditions: &Conditions) -> Result<Conditions, BadInput> {
        Ok(Conditions {
            model: self.with_endpoint(&conditions.model)?,
            judge: conditions.judge.as_ref().map(|judge| self.with_endpoint(judge)).transpose()?,
            ..conditions.clone()
        })
    }
}
