//! Showing what work will take, and asking before anything large or lasting.

use std::io::IsTerminal;

use anyhow::Result;

use super::out;
use super::shared::Shared;
use crate::engine::{Agreed, Prepared, Preview};
use crate::error::bad_input;
use crate::text::dollars;

const LEAKS_SHOWN: usize = 5;

/// Prints the preview's notes and leaks.
pub fn warn(preview: &Preview) {
    preview.notes.iter().for_each(out::note);

    let mut leaks: Vec<String> =
        preview.leaks.iter().map(|leak| format!("warning: leak on {leak}")).collect();
    leaks.dedup();
    leaks.iter().take(LEAKS_SHOWN).for_each(out::note);
    if leaks.len() > LEAKS_SHOWN {
        out::note(format!("warning: and {} more", leaks.len() - LEAKS_SHOWN));
    }
}

impl Shared {
    /// Where nobody can be asked, it takes `--yes`.
    pub fn confirm(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        if !std::io::stdin().is_terminal() {
            return Err(bad_input!("{question} Add --yes to agree").into());
        }

        out::note(format!("{question} [y/N]"));
        let mut reply = String::new();
        std::io::stdin().read_line(&mut reply)?;
        anyhow::ensure!(reply.trim().to_lowercase().starts_with('y'), "nothing was done");
        Ok(())
    }

    /// The only way in which a command starts work that asks a model.
    pub fn consent<T>(&self, prepared: Prepared<T>) -> Result<Agreed<T>> {
        let preview = &prepared.preview;
        warn(preview);
        if preview.offers_direct {
            out::note(
                "the embedded model reasons slowly; --direct asks for the answer alone, in seconds",
            );
        }

        for download in &preview.downloads {
            let others = "`chemprompt models` lists other models.";
            self.confirm(&format!("Download {download} from Hugging Face? {others}"))?;
        }
        // A script has nobody to ask, and limits what it spends with --budget.
        if std::io::stdin().is_terminal()
            && let Some(cost) = preview.dear()
        {
            self.confirm(&format!("Spend about {}?", dollars(cost)))?;
        }
        Ok(prepared.agree())
    }
}
