//! Where the data of the paper's authors comes from, and where it is kept.

use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::error::{BadInput, bad_input};

/// What `--data` calls it.
pub const NAME: &str = "paper";

/// The authors' data folder, at one commit.
pub const ADDRESS: &str = "https://raw.githubusercontent.com/harrylaucngd/prompt-eng-master/\
                           a3dfe6c826d60957a42cc221af90ec103fb5bb42/data";

/// Each file's name and SHA-256.
pub const FILES: [(&str, &str); 3] = [
    (
        "eval_dataset_small_molecule.csv",
        "a05d2bb35cd8d0468ca31af954638c1f9dfc4068d7ba6a803d12fc627c80afd0",
    ),
    ("eval_dataset_enzyme.csv", "d327253b02ea95889013e293db39eb98270108549961b03bbca5ad72012396bb"),
    (
        "eval_dataset_crystal_material.csv",
        "a33bcaaf57fb7c3cc631a9893ad282834dc6fee5fb1c6710f67371d7534e1493",
    ),
];

/// Its folder within the user's data folder, whether or not it has been fetched.
pub fn folder() -> Result<PathBuf, BadInput> {
    let base = etcetera::choose_base_strategy()
        .map_err(|error| bad_input!("cannot find your data folder: {error}. Set HOME."))?;
    Ok(base.data_dir().join("chemprompt").join(NAME))
}

/// Its folder, once all its files are there.
pub(super) fn fetched() -> Result<PathBuf, BadInput> {
    let folder = folder()?;
    if FILES.iter().all(|(name, _)| folder.join(name).is_file()) {
        return Ok(folder);
    }
    Err(bad_input!("the paper's data is not here yet. Run `chemprompt data fetch paper` first."))
}
