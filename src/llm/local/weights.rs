//! A model's weights: rounded to 8 bits once, kept on disk, and mapped from there.

use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use memmap2::{Mmap, MmapOptions};
use rayon::prelude::*;

use super::files::{self, PartialFile};
use super::kernels::{BLOCK, Cpu, Tile};
use super::shape::Shape;
use super::tensors::{Tensor, Tensors};

/// Changes whenever the layout of the file of tiles does.
const FORMAT: &str = "q8-v1";

/// A place in the file of tiles.
#[derive(Clone)]
pub struct Matrix {
    tiles: Range<usize>,
    /// Tiles in each panel.
    pub blocks: usize,
}

pub struct Layer {
    pub attention_norm: Vec<f32>,
    /// Queries, keys and values, one below the other.
    pub attention_in: Matrix,
    /// Empty if the model has none.
    pub attention_bias: Vec<f32>,
    pub attention_out: Matrix,
    pub feed_norm: Vec<f32>,
    /// Gates, and below them the values that they gate.
    pub feed_in: Matrix,
    pub feed_out: Matrix,
}

pub struct Weights {
    pub embedding: Matrix,
    pub layers: Vec<Layer>,
    pub norm: Vec<f32>,
    pub output: Matrix,
    map: Mmap,
}

/// Is called with the tensors done and the total, and stops the work by failing.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize) -> Result<()>;

impl Weights {
    /// Loads the model in `folder`, first writing its 8-bit form into `store` if need be.
    pub fn load(
        folder: &Path,
        shape: &Shape,
        store: &Path,
        cpu: Cpu,
        threads: &rayon::ThreadPool,
        progress: Progress,
    ) -> Result<Self> {
        let paths: Vec<_> = files::weight_names(folder)?.iter().map(|n| folder.join(n)).collect();
        let mut plan = Plan { source: Tensors::open(&paths)?, parts: Vec::new(), tiles: 0 };
        let table = |name: &str| [(format!("{name}.weight"), shape.vocabulary)];
        let embedding = plan.matrix(table("model.embed_tokens"), shape.width)?;
        let layers = (0..shape.layers).map(|n| plan.layer(shape, n)).collect::<Result<_>>()?;
        let norm = plan.vector("model.norm.weight", shape.width)?;
        let output = if shape.tied {
            embedding.clone()
        } else {
            plan.matrix(table("lm_head"), shape.width)?
        };

        let Plan { parts, tiles, source } = plan;
        drop(source);
        let path = store.join(format!("{}.{FORMAT}", files::fingerprint(folder)?));
        let bytes = (tiles * size_of::<Tile>()) as u64;
        if !path.metadata().is_ok_and(|file| file.len() == bytes) {
            let mut out = PartialFile::create(&path)?;
            for (done, part) in parts.iter().enumerate() {
                progress(done, parts.len())?;
                let tiles = threads.install(|| part.quantise(&paths, cpu))?;
                let written = out.file.write_all(bytemuck::cast_slice(&tiles));
                written.with_context(|| format!("cannot write {}", path.display()))?;
            }
            out.finish()?;
        }

        progress(parts.len(), parts.len())?;
        let map = map(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { embedding, layers, norm, output, map })
    }

    pub fn tiles(&self, matrix: &Matrix) -> &[Tile] {
        &bytemuck::cast_slice(&self.map)[matrix.tiles.clone()]
    }
}

fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the file is only ever replaced by renaming, never changed in place.
    unsafe { MmapOptions::new().populate().map(&std::fs::File::open(path)?) }
}

/// Lays the model's matrices out one after another, checking each against the shape.
struct Plan {
    source: Tensors,
    parts: Vec<Part>,
    tiles: usize,
}

/// One tensor of the source.
struct Part {
    name: String,
    rows: usize,
    columns: usize,
}

impl Plan {
    fn layer(&mut self, shape: &Shape, index: usize) -> Result<Layer> {
        let name = |part: &str, kind: &str| format!("model.layers.{index}.{part}.{kind}");
        let weight = |(part, rows): (&str, usize)| (name(part, "weight"), rows);
        let width = shape.width;
        let inner = shape.inner_width;
        let attention = [
            ("self_attn.q_proj", shape.query_width()),
            ("self_attn.k_proj", shape.key_width()),
            ("self_attn.v_proj", shape.key_width()),
        ];

        let mut attention_bias = Vec::new();
        if shape.biased {
            for (part, rows) in attention {
                attention_bias.extend(self.vector(&name(part, "bias"), rows)?);
            }
        }

        Ok(Layer {
            attention_norm: self.vector(&name("input_layernorm", "weight"), width)?,
            attention_in: self.matrix(attention.map(weight), width)?,
            attention_bias,
            attention_out: self
                .matrix([weight(("self_attn.o_proj", width))], shape.query_width())?,
            feed_norm: self.vector(&name("post_attention_layernorm", "weight"), width)?,
            feed_in: self
                .matrix([("mlp.gate_proj", inner), ("mlp.up_proj", inner)].map(weight), width)?,
            feed_out: self.matrix([weight(("mlp.down_proj", width))], inner)?,
        })
    }

    fn matrix<const N: usize>(
        &mut self,
        parts: [(String, usize); N],
        columns: usize,
    ) -> Result<Matrix> {
        let start = self.tiles;
        for (name, rows) in parts {
            self.check(&name, &[rows, columns])?;
            let part = Part { name, rows, columns };
            self.tiles += part.tiles();
            self.parts.push(part);
        }
        Ok(Matrix { tiles: start..self.tiles, blocks: columns / BLOCK })
    }

    fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        let tensor = self.check(name, &[length])?;
        Ok(tensor.float.read(tensor.bytes))
    }

    fn check(&self, name: &str, sizes: &[usize]) -> Result<Tensor<'_>> {
        let tensor = self.source.get(name)?;
        let found = tensor.sizes;
        ensure!(found == sizes, "{name} has the size {found:?}, but config.json implies {sizes:?}");
        Ok(tensor)
    }
}

impl Part {
    fn tiles(&self) -> usize {
        self.rows.div_ceil(BLOCK) * (self.columns / BLOCK)
    }

    /// Maps the source anew, so that no more than one tensor of it is ever in memory.
    fn quantise(&self, paths: &[PathBuf], cpu: Cpu) -> Result<Vec<Tile>> {
        let source = Tensors::open(paths)?;
        let Tensor { bytes, float, .. } = source.get(&self.name)?;

        let mut tiles = vec![Tile::zeroed(); self.tiles()];
        let rows = bytes.par_chunks(BLOCK * self.columns * float.bytes());
        let panels = tiles.par_chunks_mut(self.columns / BLOCK);
        rows.zip(panels).for_each(|(bytes, panel)| cpu.pack(&float.read(bytes), panel));
        Ok(tiles)
    }
}
