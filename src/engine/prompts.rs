//! Which text a task and strategy stand for, and keeping drafts and revisions.

use std::path::Path;

use anyhow::Result;

use super::Engine;
use super::models::locked;
use crate::dataset::Dataset;
use crate::error::{BadInput, bad_input};
use crate::prompt::{self, STRATEGIES};
use crate::store::{PromptId, Revision, Session};
use crate::text::did_you_mean;

/// Where to take a prompt from.
#[derive(Debug, Clone, PartialEq)]
pub enum PromptChoice {
    /// The session's draft, if it has one.
    Session,
    /// The strategy's own file, whatever the session holds.
    Original,
    /// This text; errors call it by this name.
    Text {
        name: String,
        text: String,
    },
    Editor(Draft),
}

/// The editor's text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub text: String,
    /// The revision that it was last known to come from.
    pub base: Option<u32>,
}

/// Where a prompt came from.
#[derive(Debug, Clone, PartialEq)]
pub enum Origin {
    Original,
    /// The session's draft, which differs from the original.
    Edited,
    Given,
    /// The editor, where it was edited from this revision.
    Revision(u32),
    /// The editor, where it was edited from the original before anything was run.
    FirstEdit {
        original: String,
    },
}

impl Engine {
    pub fn prompt(
        &self,
        id: &PromptId,
        dataset: &Dataset,
        choice: &PromptChoice,
    ) -> Result<String> {
        let (text, _) = self.prompt_text(id, dataset, choice)?;
        Ok(text)
    }

    pub(super) fn prompt_text(
        &self,
        id: &PromptId,
        dataset: &Dataset,
        choice: &PromptChoice,
    ) -> Result<(String, Origin)> {
        match choice {
            PromptChoice::Text { text, .. } => return Ok((text.clone(), Origin::Given)),
            PromptChoice::Editor(Draft { text, base }) => {
                let original = original(dataset, &id.task, &id.strategy).ok().flatten();
                let origin = match (base, original) {
                    (Some(base), _) => Origin::Revision(*base),
                    (None, Some(original)) if original != *text => Origin::FirstEdit { original },
                    (None, _) => Origin::Given,
                };
                return Ok((text.clone(), origin));
            }
            PromptChoice::Session | PromptChoice::Original => {}
        }

        let original = original(dataset, &id.task, &id.strategy)?;
        let draft = if *choice == PromptChoice::Session { self.store.draft(id)? } else { None };
        match (draft, original) {
            (Some(draft), original) if Some(&draft) != original.as_ref() => {
                Ok((draft, Origin::Edited))
            }
            (_, Some(original)) => Ok((original, Origin::Original)),
            // A prompt file that was once run is a strategy of its own in that session.
            _ => match self.store.revisions(id)?.pop() {
                Some(latest) => Ok((latest.text, Origin::Edited)),
                None => Err(unknown_strategy(&id.strategy).into()),
            },
        }
    }

    /// The session's prompt, for an editor that will save it with [`Self::save_draft`].
    pub fn open_draft(&self, id: &PromptId, dataset: &Dataset) -> Result<String> {
        let text = self.prompt(id, dataset, &PromptChoice::Session)?;
        locked(&self.seen_drafts).insert(id.clone(), text.clone());
        Ok(text)
    }

    /// Saves an editor's text. If another process has changed the draft meanwhile, its text is
    /// kept as a revision, whose number is given.
    pub fn save_draft(&self, id: &PromptId, text: &str) -> Result<Option<u32>> {
        let seen = locked(&self.seen_drafts).get(id).cloned();
        let kept = self.store.save_draft(id, text, seen.as_deref(), "a draft written elsewhere")?;
        locked(&self.seen_drafts).insert(id.clone(), text.to_owned());
        Ok(kept)
    }

    /// Puts another text in the draft's place, and keeps the old one as a revision.
    pub fn replace_draft(&self, id: &PromptId, text: &str) -> Result<()> {
        self.store.save_draft(id, text, None, "a draft that was replaced")?;
        locked(&self.seen_drafts).insert(id.clone(), text.to_owned());
        Ok(())
    }

    /// Oldest first.
    pub fn revisions(&self, id: &PromptId) -> Result<Vec<Revision>> {
        self.store.revisions(id)
    }

    pub fn revision(&self, id: &PromptId, number: u32) -> Result<Revision> {
        self.store.revision(id, number)
    }

    pub fn star_revision(&self, id: &PromptId, number: u32, starred: bool) -> Result<Revision> {
        let revision = Revision { starred, ..self.store.revision(id, number)? };
        self.store.mark_revision(id, &revision)?;
        Ok(revision)
    }

    /// An empty name removes the one that it has.
    pub fn name_revision(&self, id: &PromptId, number: u32, name: &str) -> Result<Revision> {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let has_name = |other: &Revision| other.name == name && other.number != number;
        if let Some(other) = self.store.revisions(id)?.into_iter().find(has_name)
            && !name.is_empty()
        {
            return Err(bad_input!("r{} is called \"{name}\" already", other.number).into());
        }

        let revision = Revision { name, ..self.store.revision(id, number)? };
        self.store.mark_revision(id, &revision)?;
        Ok(revision)
    }

    /// The strategies that came from prompt files and have a revision for the task.
    pub fn own_strategies(&self, session: &Session, task: &str) -> Result<Vec<String>> {
        let mut used = self.store.strategies_used(session, task)?;
        used.retain(|name| STRATEGIES.iter().all(|(id, _)| id != name));
        Ok(used)
    }

    /// Reads a prompt file as editors save it: with a byte-order mark, in UTF-16, with CRLF.
    pub fn read_prompt(path: &Path) -> Result<String, BadInput> {
        let place = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| bad_input!("cannot read {place}: {error}"))?;
        crate::file::protect(path, "your prompt");
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
            (text, ..) => {
                let line = text.lines().position(|line| line.contains('\u{fffd}')).unwrap_or(0) + 1;
                Err(bad_input!("{place}, line {line}: this is not UTF-8; save the file as UTF-8"))
            }
        }
    }
}

/// The file beside a user's task file, else the built-in one.
fn original(dataset: &Dataset, task: &str, strategy: &str) -> Result<Option<String>, BadInput> {
    let domain = dataset.task(task).ok().map(|(domain, _)| domain);
    if let Some(folder) = domain.and_then(|domain| domain.prompts.as_ref()) {
        let paths = [format!("{strategy}/{task}.prompt"), format!("{strategy}.prompt")]
            .map(|name| folder.join(name));
        if let Some(path) = paths.iter().find(|path| path.is_file()) {
            return Engine::read_prompt(path).map(Some);
        }
    }
    // A user's task may share its id with a built-in one and mean something else.
    let same = |known: &_| domain.is_some_and(|domain| domain.id == *known);
    let is_built_in = Dataset::built_in().task(task).is_ok_and(|(known, _)| same(&known.id));
    Ok(prompt::built_in(strategy, is_built_in.then_some(task)))
}

fn unknown_strategy(strategy: &str) -> BadInput {
    let known = STRATEGIES.map(|(id, _)| id);
    let hint = did_you_mean(strategy, known);
    bad_input!("there is no strategy \"{strategy}\".{hint} The strategies are {}", known.join(", "))
}
