//! The `models` command: what can follow `--model`.

use anyhow::Result;
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::json;

use super::{Exit, Shared, out};
use crate::llm::{self, Config, LOCAL, Model, Preset, Provider};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// List the models that this provider's server offers
    provider: Option<String>,
}

/// A size of the embedded model.
#[derive(Serialize)]
struct Embedded {
    model: String,
    download_bytes: u64,
    memory_bytes: u64,
    downloaded: bool,
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let config = shared.config()?;
    let at_base_url = shared.base_url.as_ref().map(|_| provider_at_base_url(shared));
    let named = args.provider.as_deref().map(llm::provider_of);
    match named.or(at_base_url) {
        Some(provider) => list_offered(provider, &config, shared).await?,
        None => list_all(&config, shared.json)?,
    }
    Ok(Exit::Done)
}

/// The provider whose API the server at `--base-url` is taken to speak.
pub fn provider_at_base_url(shared: &Shared) -> &str {
    let mut providers = shared.model.iter().filter_map(|spec| Some(spec.split_once(':')?.0));
    providers.find(|&provider| provider != LOCAL).unwrap_or("openai")
}

async fn list_offered(provider: &str, config: &Config, shared: &Shared) -> Result<()> {
    let base_url = shared.base_url.as_deref();
    config.check_provider(provider, base_url)?;
    let names = llm::list_models(config, provider, base_url).await?;
    let models: Vec<_> = names.iter().map(|name| format!("{provider}:{name}")).collect();
    if shared.json {
        return Ok(out::json(&json!({"provider": provider, "models": models}))?);
    }
    if models.is_empty() {
        out::note(format!("{provider} offers no models yet."));
    }
    Ok(models.iter().try_for_each(|model| out::line(text::fit(model, 200)))?)
}

fn list_all(config: &Config, as_json: bool) -> Result<()> {
    let describe = |preset: Preset| {
        let Preset { name, download_bytes, memory_bytes } = preset;
        let model = format!("{LOCAL}:{name}");
        let downloaded = Model::open(&model, None, config)?.download_size().is_none();
        Ok(Embedded { model, download_bytes, memory_bytes, downloaded })
    };
    let embedded: Vec<_> = llm::presets().into_iter().map(describe).collect::<Result<_>>()?;
    let providers = config.providers();
    let default = config.model.as_deref().unwrap_or(llm::DEFAULT_MODEL);

    if as_json {
        let listing = json!({"default": default, "embedded": embedded, "providers": providers});
        return Ok(out::json(&listing)?);
    }
    if !embedded.is_empty() {
        out::line(table(["Embedded model", "Download", "Memory", "State"], &embedded, size_row))?;
    }
    out::line(table(["Provider", "Address", "Key"], &providers, provider_row))?;
    out::line(format!("The default is {default}. Choose another with --model PROVIDER:NAME."))?;
    Ok(out::line("`chemprompt models PROVIDER` lists the names that a provider offers.")?)
}

fn size_row(size: &Embedded) -> [String; 4] {
    let bytes = |bytes| DecimalBytes(bytes).to_string();
    let state = if size.downloaded { "downloaded" } else { "not downloaded" };
    [size.model.clone(), bytes(size.download_bytes), bytes(size.memory_bytes), state.into()]
}

fn provider_row(provider: &Provider) -> [String; 3] {
    let address = if provider.base_url.is_empty() { "(not set)" } else { &provider.base_url };
    let key = match (&provider.missing_key, &provider.key_variable) {
        (Some(variable), _) => format!("needs {variable}"),
        (None, Some(variable)) => format!("from {variable}"),
        (None, None) => "none".into(),
    };
    [provider.name.clone(), address.into(), key]
}

fn table<T, const N: usize>(head: [&str; N], items: &[T], row: fn(&T) -> [String; N]) -> String {
    let mut rows = vec![head.map(String::from).to_vec()];
    rows.extend(items.iter().map(|item| row(item).to_vec()));
    text::columns(&rows)
}
