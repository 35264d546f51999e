//! A tiny model with random weights and a token for each byte, for tests.

use std::collections::HashMap;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use rand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use super::chat::Chat;
use super::kernels::Cpu;
use super::network::Network;
use super::{files, worker};
use crate::llm::{Params, Request, Urgency};
use crate::prompt::{Message, Role};

pub const START: u32 = 256;
pub const END: u32 = 257;
const TEMPLATE: &str = "{% for m in messages %}\n<|s|>{{ m.role[0] + m.content.strip() + eos_token }}\
    {% endfor %}\n{% if add_generation_prompt %}<|s|>a{% endif %}";

pub fn config(kind: &str) -> Value {
    json!({"model_type": kind, "num_hidden_layers": 2, "hidden_size": 64, "intermediate_size": 32,
        "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 258, "rope_theta": 1000,
        "max_position_embeddings": 256, "rms_norm_eps": 1e-5, "tie_word_embeddings": kind == "llama"})
}

/// A Llama model has tied embeddings and one file; a Qwen2 model has neither, and has biases.
pub fn folder(kind: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write =
        |name, json: Value| std::fs::write(folder.path().join(name), json.to_string()).unwrap();
    write("config.json", config(kind));
    write("tokenizer.json", tokenizer());
    write("tokenizer_config.json", json!({"chat_template": TEMPLATE, "eos_token": "<|e|>"}));

    let mut shards: HashMap<&str, HashMap<String, Tensor>> = HashMap::new();
    let mut index = json!({});
    for (name, sizes) in tensors(kind) {
        let file = match kind {
            "llama" => files::WEIGHTS,
            _ if name.contains("layers.0") => "first.safetensors",
            _ => "second.safetensors",
        };
        index[&name] = file.into();
        shards.entry(file).or_default().insert(name.clone(), random(&name, &sizes));
    }

    for (file, tensors) in &shards {
        candle_core::safetensors::save(tensors, folder.path().join(file)).unwrap();
    }
    if shards.len() > 1 {
        write(files::INDEX, json!({"weight_map": index}));
    }
    folder
}

fn tensors(kind: &str) -> Vec<(String, Vec<usize>)> {
    let mut all = vec![
        ("model.embed_tokens.weight".into(), vec![258, 64]),
        ("model.norm.weight".into(), vec![64]),
    ];
    if kind == "qwen2" {
        all.push(("lm_head.weight".into(), vec![258, 64]));
    }

    for layer in ["model.layers.0", "model.layers.1"] {
        for (part, rows) in [("q", 64), ("k", 32), ("v", 32), ("o", 64)] {
            let name = format!("{layer}.self_attn.{part}_proj");
            all.push((format!("{name}.weight"), vec![rows, 64]));
            if kind == "qwen2" && part != "o" {
                all.push((format!("{name}.bias"), vec![rows]));
            }
        }
        for (part, sizes) in [("gate", [32, 64]), ("up", [32, 64]), ("down", [64, 32])] {
            all.push((format!("{layer}.mlp.{part}_proj.weight"), sizes.into()));
        }
        for part in ["input", "post_attention"] {
            all.push((format!("{layer}.{part}_layernorm.weight"), vec![64]));
        }
    }
    all
}

fn random(name: &str, sizes: &[usize]) -> Tensor {
    let mut random = crate::seed::rng(0, &[name]);
    let centre = if name.contains("norm") { 1.0_f32 } else { 0.0 };
    let numbers =
        (0..sizes.iter().product()).map(|_: usize| centre + random.random_range(-0.25..0.25));
    let tensor = Tensor::from_vec(numbers.collect(), sizes, &Device::Cpu);
    tensor.unwrap().to_dtype(DType::BF16).unwrap()
}

fn tokenizer() -> Value {
    let mut alphabet: Vec<char> = ByteLevel::alphabet().into_iter().collect();
    alphabet.sort_unstable();
    let vocabulary: HashMap<String, usize> =
        alphabet.into_iter().map(String::from).zip(0..).collect();
    let special = |id: u32, content| {
        json!({"id": id, "content": content, "special": true, "normalized": id == END,
            "single_word": false, "lstrip": false, "rstrip": false})
    };
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false});
    json!({"added_tokens": [special(START, "<|s|>"), special(END, "<|e|>")],
        "pre_tokenizer": bytes, "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []}})
}

pub fn load(folder: &Path, store: &Path) -> anyhow::Result<(Network, Chat)> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    worker::load_folder(folder, store, Cpu::choose(None)?, &threads, &mut |_, _| Ok(()))
}

/// A batch request for a short reply.
pub fn request(text: &str) -> Request {
    Request {
        messages: vec![Message::new(Role::User, text)],
        params: Params { max_tokens: Some(8), ..Params::default() },
        tools: Vec::new(),
        urgency: Urgency::Batch,
        stop_at_answer: false,
        one_line: false,
    }
}
