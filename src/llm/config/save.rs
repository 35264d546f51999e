//! Writing an endpoint to the user's config file.

use std::io;

use anyhow::Context;
use toml_edit::{DocumentMut, Item, TableLike};

use super::{Config, EndpointName, Variable};
use crate::file::{self, Mode};
use crate::llm::address::Address;

impl Config {
    /// Adds an endpoint or changes its address and key's variable, here and in the file, whose
    /// other content and comments stay.
    pub fn save_endpoint(
        &mut self,
        name: &str,
        base_url: &str,
        key_variable: Option<&str>,
    ) -> anyhow::Result<()> {
        EndpointName::try_from(name.to_owned())?;
        Address::parse(base_url)?;
        let key_variable = key_variable.map(str::trim).filter(|variable| !variable.is_empty());
        if let Some(variable) = key_variable {
            Variable::try_from(variable.to_owned())?;
        }

        let failed = || format!("cannot save the config {}", self.path.display());
        let text = match std::fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text.with_context(failed)?,
        };
        Self::parse(&text, self.path.clone())?;

        let mut document: DocumentMut = text.parse()?;
        let endpoints = subtable(document.as_table_mut(), "endpoints");
        let endpoint = endpoints.and_then(|all| subtable(all, name)).with_context(failed)?;
        set(endpoint, "base_url", Some(base_url.trim()));
        set(endpoint, "key_variable", key_variable);

        let text = document.to_string();
        let saved = Self::parse(&text, self.path.clone())?;

        if let Some(folder) = self.path.parent() {
            std::fs::create_dir_all(folder).with_context(failed)?;
        }
        let mode = if self.path.exists() { Mode::Edit } else { Mode::NewPrivate };
        file::write(&self.path, text, mode)?;
        self.endpoints = saved.endpoints;
        Ok(())
    }
}

fn subtable<'a>(parent: &'a mut dyn TableLike, name: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(name) {
        let mut table = toml_edit::Table::new();
        table.set_implicit(true);
        parent.insert(name, Item::Table(table));
    }
    parent.get_mut(name)?.as_table_like_mut()
}

/// Sets or removes a value, keeping the comments around it.
fn set(table: &mut dyn TableLike, key: &str, text: Option<&str>) {
    match (text, table.get_mut(key).and_then(Item::as_value_mut)) {
        (Some(text), Some(value)) => {
            let comments = value.decor().clone();
            *value = text.into();
            *value.decor_mut() = comments;
        }
        (Some(text), None) => _ = table.insert(key, toml_edit::value(text)),
        (None, _) => _ = table.remove(key),
    }
}
