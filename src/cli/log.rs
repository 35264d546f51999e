//! The log for bug reports, which `CHEMPROMPT_LOG=FILE` turns on.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Mutex;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::error::{BadInput, bad_input};
use crate::file::{self, Mode};

/// Appends this program's own events to the file. Those of libraries could hold headers and
/// addresses, and so keys.
pub fn start() -> Result<(), BadInput> {
    let Some(path) = std::env::var_os("CHEMPROMPT_LOG").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let path = PathBuf::from(path);
    file::check_writable(&path, Mode::Replace)
        .map_err(|error| bad_input!("CHEMPROMPT_LOG: {error}"))?;
    let log = File::options().append(true).create(true).mode(0o600).open(&path);
    let log = log
        .map_err(|error| bad_input!("CHEMPROMPT_LOG: cannot write {}: {error}", path.display()))?;

    let lines =
        tracing_subscriber::fmt::layer().with_writer(Mutex::new(log)).log_internal_errors(false);
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    tracing_subscriber::registry().with(lines).with(own).init();

    let previous = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!(%panic);
        previous(panic);
    }));
    Ok(())
}
