//! Messages to tokens, by the model's own chat template, and tokens back to text.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind};
use serde_json::{Value, json};
use tokenizers::normalizers::{Replace, Sequence};
use tokenizers::{NormalizerWrapper, Tokenizer};

use super::files::read_json;
use crate::prompt::Message;

/// A noncharacter. It breaks up what a message spells like a special token, and the tokenizer
/// drops it once it has looked for those.
const BREAK: &str = "\u{FDD0}";
/// Bounds the work of a template, which is a stranger's program.
const FUEL: u64 = 10_000_000;

pub struct Chat {
    tokenizer: Tokenizer,
    templates: Environment<'static>,
    /// `bos_token` and the like, which templates use.
    named_tokens: Value,
    special: Vec<String>,
    ends: Vec<u32>,
}

/// The state of turning tokens into text, since a character may span several.
#[derive(Default)]
pub struct Speller {
    tokens: Vec<u32>,
    prefix: String,
    index: usize,
}

impl Chat {
    pub fn load(folder: &Path, vocabulary: usize) -> Result<Self> {
        let path = folder.join("tokenizer.json");
        let tokenizer = read_tokenizer(&path)
            .map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
        let added = tokenizer.get_added_tokens_decoder().into_values();
        let special = added.filter(|token| token.special).map(|token| token.content).collect();
        let largest = tokenizer.get_vocab(true).into_values().max().unwrap_or(0);
        ensure!(
            (largest as usize) < vocabulary,
            "{} has more tokens than the model",
            path.display()
        );

        let settings = read_json(&folder.join("tokenizer_config.json"))?;
        let named = |name| settings[name].as_str().or(settings[name]["content"].as_str());
        let (bos, eos) = (named("bos_token").unwrap_or(""), named("eos_token").unwrap_or(""));
        let mut ends: Vec<u32> = tokenizer.token_to_id(eos).into_iter().collect();
        for file in ["config.json", "generation_config.json"] {
            let ids = read_json(&folder.join(file)).unwrap_or_default()["eos_token_id"].clone();
            let ids = ids.as_array().map_or(std::slice::from_ref(&ids), Vec::as_slice);
            ends.extend(ids.iter().filter_map(Value::as_u64).map(|id| id as u32));
        }
        let templates = compile(template(folder, &settings)?)
            .with_context(|| format!("cannot read the chat template in {}", folder.display()))?;
        let named_tokens = json!({"bos_token": bos, "eos_token": eos});
        Ok(Self { tokenizer, templates, named_tokens, special, ends })
    }

    /// The tokens that lead up to the assistant's reply.
    pub fn encode(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let as_text = |message: &Message| json!({"role": message.role.name(), "content": self.break_up(&message.text())});
        let mut variables = self.named_tokens.clone();
        variables["messages"] = json!(messages.iter().map(as_text).collect::<Vec<_>>());
        variables["add_generation_prompt"] = true.into();
        let text = self.templates.get_template("chat")?.render(Serde(&variables));
        let text = text.context("the model's chat template does not take these messages")?;
        let encoding = self.tokenizer.encode_fast(text, false).map_err(|error| anyhow!(error))?;
        ensure!(!encoding.is_empty(), "the prompt is empty");
        Ok(encoding.get_ids().to_vec())
    }

    fn break_up(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for token in &self.special {
            if text.contains(token) {
                let characters: Vec<_> = token.chars().map(String::from).collect();
                text = text.replace(token, &characters.join(BREAK));
            }
        }
        text
    }

    /// Whether the model ends its turn with this token.
    pub fn ends(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }

    /// The text that one more token completes.
    pub fn spell(&self, speller: &mut Speller, token: u32) -> Result<String> {
        let Speller { tokens, prefix, index } = speller;
        let text = tokenizers::step_decode_stream(
            &self.tokenizer,
            vec![token],
            true,
            tokens,
            prefix,
            index,
        );
        Ok(text.map_err(|error| anyhow!(error))?.unwrap_or_default())
    }
}

fn read_tokenizer(path: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    tokenizer.with_padding(None).with_truncation(None)?;
    let mut steps: Vec<NormalizerWrapper> = vec![Replace::new(BREAK, "")?.into()];
    steps.extend(tokenizer.get_normalizer().cloned());
    tokenizer.with_normalizer(Some(Sequence::new(steps)))?;
    // Special tokens must be looked for while the breaks are still there.
    let added = tokenizer.get_added_tokens_decoder().into_values();
    let late = added.filter(|token| token.special && token.normalized);
    tokenizer.add_special_tokens(late.map(|token| token.normalized(false)))?;
    Ok(tokenizer)
}

fn template(folder: &Path, settings: &Value) -> Result<String> {
    if let Ok(text) = std::fs::read_to_string(folder.join("chat_template.jinja")) {
        return Ok(text);
    }
    let entry = &settings["chat_template"];
    let named = entry.as_array().and_then(|all| all.iter().find(|one| one["name"] == "default"));
    match named.map_or(entry, |named| &named["template"]).as_str() {
        Some(text) => Ok(text.into()),
        None => bail!("{} has no chat template; use an instruction-tuned model", folder.display()),
    }
}

/// Sets a template up as the `transformers` library does.
fn compile(template: String) -> Result<Environment<'static>> {
    let mut templates = Environment::new();
    templates.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    templates.set_fuel(Some(FUEL));
    templates.add_function("raise_exception", |message: String| -> Result<String, Error> {
        Err(Error::new(ErrorKind::InvalidOperation, message))
    });
    templates.set_unknown_method_callback(|_, value, method, arguments| {
        let arguments: Vec<_> = arguments.iter().map(minijinja::Value::as_str).collect();
        match (value.as_str(), method, arguments.as_slice()) {
            (Some(text), "strip", []) => Ok(text.trim().into()),
            (Some(text), "startswith", [Some(start)]) => Ok(text.starts_with(start).into()),
            (Some(text), "endswith", [Some(end)]) => Ok(text.ends_with(end).into()),
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    });
    templates.add_template_owned("chat", template)?;
    Ok(templates)
}
