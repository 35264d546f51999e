//! A model's architecture, read from its `config.json`.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::files::read_json;
use super::kernels::BLOCK;

/// The sizes and constants of a Llama or Qwen2 model.
#[derive(Debug, Clone)]
pub struct Shape {
    pub layers: usize,
    pub width: usize,
    pub inner_width: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_width: usize,
    pub vocabulary: usize,
    pub context: usize,
    pub epsilon: f32,
    /// Whether the embedding is also the output layer.
    pub tied: bool,
    /// Whether queries, keys and values have a bias.
    pub biased: bool,
    /// Radians per position, for each pair of a head's numbers.
    pub frequencies: Vec<f32>,
}

#[derive(Deserialize)]
struct Config {
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    #[serde(default)]
    tie_word_embeddings: bool,
}

impl Shape {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        Self::parse(&read_json(&path)?).with_context(|| path.display().to_string())
    }

    fn parse(json: &Value) -> Result<Self> {
        check_supported(json)?;
        let config = Config::deserialize(json)?;
        let heads = config.num_attention_heads;
        let key_heads = config.num_key_value_heads.unwrap_or(heads);
        let head_width = config.head_dim.unwrap_or(config.hidden_size / heads.max(1));
        let width = config.hidden_size;
        let inner_width = config.intermediate_size;

        let counts = [config.num_hidden_layers, heads, key_heads, head_width];
        ensure!(
            counts.iter().all(|count| (1..=1024).contains(count))
                && [width, inner_width, config.vocab_size].iter().all(|n| (1..1 << 24).contains(n))
                && heads.is_multiple_of(key_heads)
                && head_width.is_multiple_of(2),
            "its sizes describe no possible model"
        );
        ensure!(
            [width, inner_width, key_heads * head_width].iter().all(|n| n.is_multiple_of(BLOCK)),
            "the embedded engine needs layer widths that are multiples of {BLOCK}"
        );

        Ok(Self {
            layers: config.num_hidden_layers,
            width,
            inner_width,
            heads,
            key_heads,
            head_width,
            vocabulary: config.vocab_size,
            context: config.max_position_embeddings,
            epsilon: config.rms_norm_eps,
            tied: config.tie_word_embeddings,
            biased: json["model_type"] == "qwen2",
            frequencies: frequencies(json, head_width)?,
        })
    }

    /// The numbers in one token's queries.
    pub fn query_width(&self) -> usize {
        self.heads * self.head_width
    }

    /// The numbers in one token's keys, and in its values.
    pub fn key_width(&self) -> usize {
        self.key_heads * self.head_width
    }
}

fn check_supported(json: &Value) -> Result<()> {
    const ADVICE: &str = "serve it with llama.cpp, Ollama or vLLM instead";
    let kind = &json["model_type"];
    ensure!(
        kind == "llama" || kind == "qwen2",
        "the embedded engine runs the model types \"llama\" and \"qwen2\", not {kind}; {ADVICE}"
    );
    for feature in ["attention_bias", "mlp_bias", "use_sliding_window", "quantization_config"] {
        let unused = matches!(json[feature], Value::Null | Value::Bool(false));
        ensure!(unused, "the embedded engine does not support {feature}; {ADVICE}");
    }
    let activation = json["hidden_act"].as_str().unwrap_or("silu");
    ensure!(activation == "silu", "the embedded engine does not support {activation}; {ADVICE}");
    Ok(())
}

fn frequencies(json: &Value, head_width: usize) -> Result<Vec<f32>> {
    let rope = json.get("rope_parameters").unwrap_or(&json["rope_scaling"]);
    let number = |name: &str| {
        let number = rope[name].as_f64().or(json[name].as_f64());
        number.map(|number| number as f32).with_context(|| format!("{name} is missing"))
    };
    let theta = number("rope_theta").unwrap_or(10_000.0);
    let plain = (0..head_width / 2).map(|pair| theta.powf(-2.0 * pair as f32 / head_width as f32));

    match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
        "default" => Ok(plain.collect()),
        "llama3" => {
            let low = number("low_freq_factor")?;
            let high = number("high_freq_factor")?;
            let factor = number("factor")?;
            let trained = number("original_max_position_embeddings")?;
            let stretch = |frequency: f32| {
                let kept = ((trained * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                frequency * (kept + (1.0 - kept) / factor)
            };
            Ok(plain.map(stretch).collect())
        }
        other => bail!("the embedded engine does not support the rope scaling \"{other}\""),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::fixture;
    use super::*;

    fn with(key: &str, value: Value) -> Result<Shape> {
        let mut config = fixture::config("llama");
        config[key] = value;
        Shape::parse(&config)
    }

    #[test]
    fn what_cannot_be_run_is_refused_by_name() {
        for (key, value, saying) in [
            ("model_type", json!("gpt2"), "not \"gpt2\""),
            ("attention_bias", json!(true), "attention_bias"),
            ("quantization_config", json!({"bits": 4}), "quantization_config"),
            ("rope_scaling", json!({"type": "yarn"}), "yarn"),
            ("num_attention_heads", json!(0), "no possible model"),
            ("intermediate_size", json!(100), "multiples of 32"),
        ] {
            let error = with(key, value).unwrap_err().to_string();
            assert!(error.contains(saying), "{error}");
        }
    }

    #[test]
    fn llama3_scaling_slows_only_the_long_waves() {
        let plain = with("rope_scaling", Value::Null).unwrap().frequencies;
        let scaling = json!({"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
            "high_freq_factor": 4, "original_max_position_embeddings": 512});
        let scaled = with("rope_scaling", scaling).unwrap().frequencies;
        assert_eq!(scaled[0], plain[0]);
        assert_eq!(*scaled.last().unwrap(), plain.last().unwrap() / 8.0);
    }
}
