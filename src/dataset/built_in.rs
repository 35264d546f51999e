//! The benchmark compiled into the binary, read as any user's files are.

use std::sync::LazyLock;

use super::Dataset;
use super::finding::Place;
use super::rows::{Collected, Collector};
use super::table::Table;
use super::task_file::TaskFile;

macro_rules! domain {
    ($id:literal) => {
        (
            include_str!(concat!("../../data/", $id, ".toml")),
            include_str!(concat!("../../data/", $id, ".csv")),
        )
    };
}

/// Each domain's task file and table.
const FILES: [(&str, &str); 3] = [domain!("molecule"), domain!("enzyme"), domain!("crystal")];

pub(super) static TASK_FILES: LazyLock<[TaskFile; 3]> = LazyLock::new(|| {
    FILES.map(|(text, _)| TaskFile::parse(text).expect("the built-in task files are tested"))
});

impl Dataset {
    /// The benchmark compiled into the binary; read once.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Dataset> = LazyLock::new(|| {
            let mut domains = Vec::new();
            let mut findings = Vec::new();
            // Every start waits for this, so the tables are read side by side.
            std::thread::scope(|scope| {
                let tables = TASK_FILES.iter().zip(FILES);
                let readers: Vec<_> =
                    tables.map(|(file, (_, text))| scope.spawn(move || read(file, text))).collect();
                for reader in readers {
                    let collected = reader.join().expect("the built-in tables are tested");
                    domains.push(collected.domain);
                    findings.extend(collected.findings);
                }
            });
            Dataset { domains, notes: Vec::new(), findings, needs_setup: false }
        });
        &BUILT_IN
    }
}

fn read(file: &TaskFile, text: &str) -> Collected {
    let place = Place::file(format_args!("built-in {}.csv", file.domain));

    let mut collector = Collector::new(file);
    Table::from_bytes(place, text.as_bytes())
        .and_then(|table| collector.add(&table))
        .expect("the built-in tables are tested");
    collector.finish()
}
