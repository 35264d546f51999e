//! What follows `local:`: a preset, a folder or a hub repository.

use std::fmt;
use std::path::{Path, PathBuf};

use super::files;
use super::hub::Repository;
use super::shape::Shape;
use crate::error::{BadInput, bad_input};

/// A size of the default model, for the first-run choice.
#[derive(Debug, Clone, Copy)]
pub struct Preset {
    /// What follows `local:`.
    pub name: &'static str,
    pub download_bytes: u64,
    /// The most that it takes, with the prefix cache full.
    pub memory_bytes: u64,
    repository: &'static str,
    /// Fixed, so that a preset names the same weights for everyone and for good.
    commit: &'static str,
}

/// The default first.
pub const PRESETS: [Preset; 3] = [
    Preset {
        name: "smollm2-1.7b",
        download_bytes: 3_422_777_952,
        memory_bytes: 3_400_000_000,
        repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        commit: "31b70e2e869a7173562077fd711b654946d38674",
    },
    Preset {
        name: "smollm2-360m",
        download_bytes: 723_674_912,
        memory_bytes: 1_200_000_000,
        repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
        commit: "a10cc1512eabd3dde888204e902eca88bddb4951",
    },
    Preset {
        name: "smollm2-135m",
        download_bytes: 269_060_552,
        memory_bytes: 650_000_000,
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        commit: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    },
];

/// Where a model comes from.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Folder { path: PathBuf, fingerprint: String },
    Hub(Repository),
}

impl Source {
    pub fn parse(name: &str) -> Result<Self, BadInput> {
        if let Some(preset) = PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name)) {
            let name = preset.repository.into();
            return Ok(Self::Hub(Repository { name, revision: preset.commit.into() }));
        }

        // A shell does not expand the tilde of `local:~/models`.
        let path = match (name.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => PathBuf::from(name),
        };
        if path.exists() {
            return Self::folder(&path).map_err(|error| bad_input!("local:{name}: {error:#}"));
        }
        Repository::parse(name).map(Self::Hub).ok_or_else(|| {
            let presets = PRESETS.map(|preset| preset.name).join(", ");
            bad_input!(
                "local:{name} is no embedded model; give one of {presets}, \
                 a model folder, or a Hugging Face repository as OWNER/NAME"
            )
        })
    }

    fn folder(path: &Path) -> anyhow::Result<Self> {
        anyhow::ensure!(
            path.is_dir(),
            "this is a file; give the folder that holds config.json and {}, \
             or serve a GGUF file with llama.cpp or Ollama",
            files::WEIGHTS
        );
        files::check_whole(path)?;
        Shape::read(path)?;
        Ok(Self::Folder { path: path.canonicalize()?, fingerprint: files::fingerprint(path)? })
    }

    pub fn identity(&self) -> String {
        match self {
            Self::Folder { fingerprint, .. } => format!("folder {fingerprint}"),
            Self::Hub(Repository { name, revision }) => format!("{name}@{revision}"),
        }
    }
}

impl Preset {
    pub(super) fn of(repository: &Repository) -> Option<Self> {
        PRESETS.into_iter().find(|preset| preset.repository == repository.name)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Folder { path, .. } => path.display().fmt(out),
            Self::Hub(repository) => repository.name.fmt(out),
        }
    }
}
