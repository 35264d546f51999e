//! Reading a model's tensors from its safetensors files.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};

/// The file begins with the length of its header, in this many bytes.
const LENGTH_BYTES: usize = 8;

/// Some files, mapped. Their pages stay in memory until this is dropped.
pub struct Tensors {
    files: Vec<Mmap>,
    locations: HashMap<String, Location>,
}

struct Location {
    file: usize,
    bytes: Range<usize>,
    sizes: Vec<usize>,
    kind: Dtype,
}

/// A tensor's numbers as they are stored.
pub struct Tensor<'a> {
    pub sizes: &'a [usize],
    pub bytes: &'a [u8],
    pub float: Float,
}

#[derive(Clone, Copy)]
pub enum Float {
    Bf16,
    F16,
    F32,
}

impl Tensors {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::map(paths).context("the weights are damaged; delete them and fetch them again")
    }

    fn map(paths: &[PathBuf]) -> Result<Self> {
        let mut tensors = Self { files: Vec::new(), locations: HashMap::new() };
        for (file, path) in paths.iter().enumerate() {
            // SAFETY: the files are only read, and a model's files do not change while it is loaded.
            let map = unsafe { Mmap::map(&File::open(path)?) }?;
            let (header, metadata) = SafeTensors::read_metadata(&map)?;

            let start = LENGTH_BYTES + header;
            for (name, info) in metadata.tensors() {
                let (from, to) = info.data_offsets;
                let bytes = start + from..start + to;
                tensors.locations.insert(
                    name,
                    Location { file, bytes, sizes: info.shape.clone(), kind: info.dtype },
                );
            }
            tensors.files.push(map);
        }
        Ok(tensors)
    }

    pub fn get(&self, name: &str) -> Result<Tensor<'_>> {
        let location =
            self.locations.get(name).with_context(|| format!("the weights lack {name}"))?;
        let float = match location.kind {
            Dtype::BF16 => Float::Bf16,
            Dtype::F16 => Float::F16,
            Dtype::F32 => Float::F32,
            other => bail!("{name} holds {other:?} numbers; use the model's unquantised weights"),
        };
        Ok(Tensor {
            sizes: &location.sizes,
            bytes: &self.files[location.file][location.bytes.clone()],
            float,
        })
    }
}

impl Float {
    pub fn bytes(self) -> usize {
        match self {
            Self::Bf16 | Self::F16 => 2,
            Self::F32 => 4,
        }
    }

    pub fn read(self, bytes: &[u8]) -> Vec<f32> {
        let pairs = bytes.as_chunks().0.iter();
        match self {
            Self::Bf16 => pairs.map(|pair| bf16::from_le_bytes(*pair).to_f32()).collect(),
            Self::F16 => pairs.map(|pair| f16::from_le_bytes(*pair).to_f32()).collect(),
            Self::F32 => bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
        }
    }
}
