//! Messages to tokens, by the model's own chat template, and tokens back to text.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use tokenizers::normalizers::{Replace, Sequence};
use tokenizers::{NormalizerWrapper, Tokenizer};

use super::files::read_json;
use super::template::Template;
use crate::llm::types::Reasoning;
use crate::prompt::Message;

/// A noncharacter. It breaks up what a message spells like a special token, and the tokenizer
/// drops it once it has looked for those.
const BREAK: &str = "\u{FDD0}";

pub struct Chat {
    tokenizer: Tokenizer,
    pub template: Template,
    special: Vec<String>,
    ends: Vec<u32>,
}

/// The state of turning tokens into text, since a character may span several.
#[derive(Default)]
pub struct Detokenizer {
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

        let template = Template::load(folder)?;
        let mut ends: Vec<u32> = tokenizer.token_to_id(template.end_token()).into_iter().collect();
        for file in ["config.json", "generation_config.json"] {
            let ids = read_json(&folder.join(file)).unwrap_or_default()["eos_token_id"].clone();
            let ids = ids.as_array().map_or(std::slice::from_ref(&ids), Vec::as_slice);
            ends.extend(ids.iter().filter_map(Value::as_u64).map(|id| id as u32));
        }
        Ok(Self { tokenizer, template, special, ends })
    }

    /// The tokens that lead up to the assistant's reply.
    pub fn encode(&self, messages: &[Message], reasoning: Option<Reasoning>) -> Result<Vec<u32>> {
        let as_text = |message: &Message| {
            let content = self.break_up(&message.text());
            json!({"role": message.role.name(), "content": content})
        };
        let thinking = reasoning.map(|level| level != Reasoning::Off);
        let text = self.template.render(messages.iter().map(as_text).collect(), thinking)?;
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
    pub fn decode(&self, detokenizer: &mut Detokenizer, token: u32) -> Result<String> {
        let Detokenizer { tokens, prefix, index } = detokenizer;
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
