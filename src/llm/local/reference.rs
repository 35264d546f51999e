//! The same network unquantised, in candle's own operations, to hold the engine against.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use candle_core::{D, DType, Device, Result, Tensor};

use super::hub::Hub;
use super::kv_cache::{KvCache, common_prefix};
use super::network::{Chunk, Network};
use super::shape::Shape;
use super::source::Source;
use super::{files, fixture};
use crate::llm::variables::process_variable;
use crate::prompt::{Message, Role};

struct Reference {
    shape: Shape,
    tensors: HashMap<String, Tensor>,
}

/// Keys and values by layer, each as heads, tokens and dimensions.
type Past = HashMap<usize, (Tensor, Tensor)>;

impl Reference {
    fn load(folder: &Path) -> anyhow::Result<Self> {
        let mut tensors = HashMap::new();
        for file in files::weight_names(folder)? {
            for (name, tensor) in candle_core::safetensors::load(folder.join(file), &Device::Cpu)? {
                tensors.insert(name, tensor.to_dtype(DType::F32)?);
            }
        }
        Ok(Self { shape: Shape::read(folder)?, tensors })
    }

    /// The logits of the token after each sequence's new ones.
    fn read(&self, pasts: &mut [Past], tokens: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let ids = Tensor::new(tokens.concat(), &Device::Cpu)?;
        let mut x = self.tensors["model.embed_tokens.weight"].index_select(&ids, 0)?;
        let ends: Vec<usize> = (1..=tokens.len()).map(|n| tokens[..n].concat().len()).collect();

        for layer in 0..self.shape.layers {
            let linear = |x: &Tensor, part| self.linear(x, &format!("model.layers.{layer}.{part}"));
            let norm = |x: &Tensor, part| self.norm(x, &format!("model.layers.{layer}.{part}"));
            let h = norm(&x, "input_layernorm")?;
            let qkv = ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"];
            let qkv = qkv.map(|part| linear(&h, part)).into_iter().collect::<Result<Vec<_>>>()?;
            let mut attended = Vec::new();
            for ((past, new), end) in pasts.iter_mut().zip(tokens).zip(&ends) {
                let heads = |part: usize| {
                    let own = qkv[part].narrow(0, end - new.len(), new.len())?;
                    own.reshape((new.len(), (), self.shape.head_width))?
                        .transpose(0, 1)?
                        .contiguous()
                };
                attended.push(self.attend(past, layer, [heads(0)?, heads(1)?, heads(2)?])?);
            }

            x = (x + linear(&Tensor::cat(&attended, 0)?, "self_attn.o_proj")?)?;
            let h = norm(&x, "post_attention_layernorm")?;
            let gated = (linear(&h, "mlp.gate_proj")?.silu()? * linear(&h, "mlp.up_proj")?)?;
            x = (x + linear(&gated, "mlp.down_proj")?)?;
        }

        let last = Tensor::from_iter(ends.iter().map(|&end| end as u32 - 1), &Device::Cpu)?;
        let output = if self.shape.tied { "model.embed_tokens" } else { "lm_head" };
        self.linear(&self.norm(&x.index_select(&last, 0)?, "model.norm")?, output)?.to_vec2()
    }

    fn attend(&self, past: &mut Past, layer: usize, [q, k, mut v]: [Tensor; 3]) -> Result<Tensor> {
        let new = q.dim(1)?;
        let old = past.get(&layer).map_or(Ok(0), |(k, _)| k.dim(1))?;
        let q = self.rotate(&q, old)?;
        let mut k = self.rotate(&k, old)?;
        if let Some((keys, values)) = past.get(&layer) {
            k = Tensor::cat(&[keys, &k], 1)?;
            v = Tensor::cat(&[values, &v], 1)?;
        }
        past.insert(layer, (k.clone(), v.clone()));

        let group = self.shape.heads / self.shape.key_heads;
        let owner =
            Tensor::from_iter((0..self.shape.heads).map(|h| (h / group) as u32), &Device::Cpu)?;
        let k = k.index_select(&owner, 0)?;
        let v = v.index_select(&owner, 0)?;

        let visible = Tensor::tril2(old + new, DType::F32, &Device::Cpu)?.narrow(0, old, new)?;
        let scores = (q.matmul(&k.t()?)? / (self.shape.head_width as f64).sqrt())?;
        let scores = scores.broadcast_add(&visible.log()?)?;

        let weights = scores.broadcast_sub(&scores.max_keepdim(D::Minus1)?)?.exp()?;
        let weights = weights.broadcast_div(&weights.sum_keepdim(D::Minus1)?)?;
        weights.matmul(&v)?.transpose(0, 1)?.reshape((new, ()))
    }

    fn rotate(&self, x: &Tensor, start: usize) -> Result<Tensor> {
        let positions = Tensor::arange(start as f32, (start + x.dim(1)?) as f32, &Device::Cpu)?;
        let frequencies = Tensor::new(self.shape.frequencies.repeat(2), &Device::Cpu)?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&frequencies.unsqueeze(0)?)?;
        let halves = x.chunk(2, 2)?;
        let turned = Tensor::cat(&[&halves[1].neg()?, &halves[0]], 2)?;
        (x.broadcast_mul(&angles.cos()?)? + turned.broadcast_mul(&angles.sin()?)?)?.contiguous()
    }

    fn linear(&self, x: &Tensor, name: &str) -> Result<Tensor> {
        let product = x.matmul(&self.tensors[&format!("{name}.weight")].t()?)?;
        let bias = self.tensors.get(&format!("{name}.bias"));
        bias.map_or(Ok(product.clone()), |bias| product.broadcast_add(bias))
    }

    fn norm(&self, x: &Tensor, name: &str) -> Result<Tensor> {
        let size = (x.sqr()?.mean_keepdim(D::Minus1)? + f64::from(self.shape.epsilon))?.sqrt()?;
        x.broadcast_div(&size)?.broadcast_mul(&self.tensors[&format!("{name}.weight")])
    }
}

fn engine_read(network: &Network, caches: &mut [KvCache], tokens: &[Vec<u32>]) -> Vec<Vec<f32>> {
    let chunks =
        caches.iter_mut().zip(tokens).map(|(cache, tokens)| Chunk { cache, tokens, predict: true });
    network.forward(&mut chunks.collect::<Vec<_>>())
}

#[test]
fn both_architectures_score_as_unquantised_arithmetic_does() {
    for kind in ["llama", "qwen2"] {
        let folder = fixture::folder(kind);
        let (network, _) = fixture::load(folder.path(), folder.path()).unwrap();
        let reference = Reference::load(folder.path()).unwrap();
        let mut caches = vec![KvCache::default(); 2];
        let mut pasts = vec![Past::new(); 2];
        for tokens in [[(100..170).collect(), vec![7, 257, 9]], [vec![5], vec![6]]] {
            let exact = reference.read(&mut pasts, &tokens).unwrap();
            for (logits, exact) in engine_read(&network, &mut caches, &tokens).iter().zip(exact) {
                let error: f32 = logits.iter().zip(&exact).map(|(a, b)| (a - b).powi(2)).sum();
                let relative = (error / exact.iter().map(|x| x * x).sum::<f32>()).sqrt();
                assert!(relative < 0.03, "{kind}: {relative}");
            }
        }
    }
}

const QUESTIONS: [&str; 16] = [
    "What is the molecular formula of ethanol?",
    "What is the molecular formula of aspirin?",
    "What is the molecular weight of benzene, in g/mol?",
    "What is the molecular weight of glucose, in g/mol?",
    "What is the melting point of naphthalene, in °C?",
    "What is the density of chloroform, in g/cm³?",
    "How many hydrogen-bond donors has glycerol, OCC(O)CO?",
    "Is ibuprofen an approved drug, yes or no?",
    "To which of the seven enzyme classes does trypsin, EC 3.4.21.4, belong?",
    "Which metal is the cofactor of carbonic anhydrase?",
    "What is the substrate of urease?",
    "How many amino acids has hen egg-white lysozyme?",
    "What is the band gap of silicon, in eV?",
    "What is the crystal system of rutile?",
    "Has gallium arsenide a direct band gap, yes or no?",
    "What is the oxidation state of cobalt in LiCoO2?",
];
const REPLY_TOKENS: usize = 36;

fn conversation(question: &str) -> [Message; 4] {
    [
        (Role::System, "Reason in one sentence. End with a line \"Answer: \" and the value."),
        (Role::User, "What is the molecular weight of water, in g/mol?"),
        (Role::Assistant, "H2O weighs 2 x 1 + 16.\nAnswer: 18"),
        (Role::User, question),
    ]
    .map(|(role, text)| Message::new(role, text))
}

fn best(logits: &[f32]) -> u32 {
    (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap() as u32
}

/// The likeliest token at each step, by prompt. `follow` gives the tokens to go on with instead.
fn greedy(
    prompts: &[Vec<u32>],
    follow: Option<&[Vec<u32>]>,
    mut read: impl FnMut(&[Vec<u32>]) -> Vec<Vec<f32>>,
) -> Vec<Vec<u32>> {
    let mut next = prompts.to_vec();
    let mut replies = vec![Vec::new(); prompts.len()];
    for step in 0..REPLY_TOKENS {
        for (reply, logits) in replies.iter_mut().zip(read(&next)) {
            reply.push(best(&logits));
        }
        next = follow.unwrap_or(&replies).iter().map(|reply| vec![reply[step]]).collect();
    }
    replies
}

/// The model's folder, after downloading it if need be.
fn model_folder(hub: &Hub, name: &str) -> PathBuf {
    match Source::parse(name).unwrap() {
        Source::Folder { path, .. } => path,
        Source::Hub(repository) => hub.cached(&repository).unwrap_or_else(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(hub.download(&repository, &|_, _| Ok(()))).unwrap()
        }),
    }
}

/// The rest of a reply's answer line.
fn answer(reply: &str) -> Option<&str> {
    let (_, rest) = reply.split_once("Answer:")?;
    rest.lines().next()
}

/// Compares the model that `CHEMPROMPT_CHECK_MODEL` names, and prints the figures of the manual.
#[test]
#[ignore = "downloads a real model, and needs --release"]
fn quantising_keeps_the_answers() {
    let hub = Hub::new(&process_variable);
    let name = process_variable("CHEMPROMPT_CHECK_MODEL").unwrap_or("smollm2-135m".into());
    let folder = model_folder(&hub, &name);
    let (network, chat) = fixture::load(&folder, &hub.prepared).unwrap();

    let prompts = QUESTIONS.map(|question| chat.encode(&conversation(question), None).unwrap());
    let shared = prompts.iter().map(|prompt| common_prefix(prompt, &prompts[0])).min().unwrap();
    let opening = [prompts[0][..shared].to_vec()];
    let prompts = prompts.map(|prompt| prompt[shared..].to_vec());

    let reference = Reference::load(&folder).unwrap();
    let mut past = [Past::new()];
    let mut cache = [KvCache::default()];
    reference.read(&mut past, &opening).unwrap();
    engine_read(&network, &mut cache, &opening);

    let mut pasts = vec![past[0].clone(); prompts.len()];
    let exact = greedy(&prompts, None, |tokens| reference.read(&mut pasts, tokens).unwrap());
    let [guided, free] = [Some(&exact[..]), None].map(|follow| {
        let mut caches = vec![cache[0].clone(); prompts.len()];
        greedy(&prompts, follow, |tokens| engine_read(&network, &mut caches, tokens))
    });

    let text = |tokens: &[u32]| -> String {
        let mut detokenizer = Default::default();
        let reply = tokens.iter().take_while(|&&token| !chat.ends(token));
        reply.map(|&token| chat.decode(&mut detokenizer, token).unwrap()).collect()
    };

    let mut same_tokens = 0;
    let mut tokens = 0;
    let mut replies = 0;
    let mut answers = 0;
    let mut answered = 0;
    for ((exact, guided), free) in exact.iter().zip(guided).zip(free) {
        let length =
            exact.iter().position(|&token| chat.ends(token)).map_or(exact.len(), |at| at + 1);
        same_tokens += exact[..length].iter().zip(guided).filter(|&(&a, b)| a == b).count();
        tokens += length;
        let exact = text(exact);
        let free = text(&free);
        replies += usize::from(exact == free);
        answered += usize::from(answer(&exact).is_some());
        answers += usize::from(answer(&exact).is_some() && answer(&exact) == answer(&free));
        println!("f32:   {exact:?}\n8-bit: {free:?}");
    }

    println!(
        "{name}: same top token {same_tokens}/{tokens}, reply {replies}/{}, answer {answers}/{answered}",
        prompts.len()
    );
    assert!(same_tokens * 100 >= tokens * 93);
}
