//! Finding and keeping dialogues: built-in cases, files, saved cases and recordings.

use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Case, Dialogue, Source};
use crate::engine::Engine;
use crate::error::{BadInput, bad_input};
use crate::prompt::{Message, Role};
use crate::store::{Document, RunLock, Session};
use crate::text::{did_you_mean, is_unsafe};

const BUILT_IN: [(&str, &str); 3] = [
    ("macmillan", include_str!("../../../assets/cases/macmillan.toml")),
    ("paclitaxel", include_str!("../../../assets/cases/paclitaxel.toml")),
    ("licoo2", include_str!("../../../assets/cases/licoo2.toml")),
];

#[derive(Serialize, Deserialize)]
struct SavedCase {
    name: String,
    case: Case,
}

impl Document for SavedCase {
    const KIND: &'static str = "case";

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Document for Dialogue {
    const KIND: &'static str = "dialogue";

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Dialogue {
    pub(super) fn built_in() -> Result<Vec<Self>, BadInput> {
        let read =
            |(name, text)| Ok(Self::reference(name, Source::BuiltIn, Case::parse(text, name)?));
        BUILT_IN.into_iter().map(read).collect()
    }

    pub fn check_deletable(&self) -> Result<(), BadInput> {
        match self.source {
            Source::Saved | Source::Recorded => Ok(()),
            _ => Err(bad_input!("only saved cases and recorded dialogues can be deleted")),
        }
    }

    /// The reference of a case file, named after the file.
    pub fn of_file(path: &Path) -> Result<Self, BadInput> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self::reference(&name, Source::File, Case::read(path)?))
    }
}

impl Engine {
    /// The built-in and the saved cases, each followed by its recordings, then other recordings.
    pub fn dialogues(&self, session: &Session) -> Result<Vec<Dialogue>> {
        let mut all = Dialogue::built_in()?;
        let saved = self.store.documents::<SavedCase>(session)?.into_iter();
        all.extend(saved.map(|saved| Dialogue::reference(&saved.name, Source::Saved, saved.case)));
        all.extend(self.store.documents::<Dialogue>(session)?);

        let cases: Vec<String> = all.iter().map(|dialogue| dialogue.case_name.clone()).collect();
        all.sort_by_cached_key(|dialogue| {
            cases.iter().position(|case| *case == dialogue.case_name)
        });
        Ok(all)
    }

    /// The case or recording of this name, in any letter case; else the case file at this path.
    pub fn dialogue(&self, session: &Session, name: &str) -> Result<Dialogue> {
        let mut all = self.dialogues(session)?;
        if let Some(found) = all.iter().position(|known| is_same(&known.name, name)) {
            return Ok(all.swap_remove(found));
        }
        let path = Path::new(name);
        if path.exists() || path.extension().is_some() || name.contains('/') {
            return Ok(Dialogue::of_file(path)?);
        }
        let hint = did_you_mean(name, all.iter().map(|known| known.name.as_str()));
        bail!(bad_input!("no case is called \"{name}\".{hint} `chemprompt case list` names them"))
    }

    /// Stores the dialogue. A new one is named after its case, as in `macmillan-2`.
    pub(super) fn record(&self, session: &Session, dialogue: &mut Dialogue) -> Result<()> {
        // The claim lasts until the new name is stored.
        let _naming;
        if dialogue.name.is_empty() {
            _naming = self.claim_names(session)?;
            let prefix = format!("{}-", dialogue.case_name).to_lowercase();
            let number = |name: &String| name.to_lowercase().strip_prefix(&prefix)?.parse().ok();
            let last: u32 = self.names(session)?.iter().filter_map(number).max().unwrap_or(0);
            dialogue.name = format!("{}-{}", dialogue.case_name, u64::from(last) + 1);
        }
        self.store.save_document(session, dialogue)
    }

    /// Keeps the conversation as a new case, and gives that case's reference.
    pub fn save_case(&self, session: &Session, from: &Dialogue, name: &str) -> Result<Dialogue> {
        let name = name.trim();
        if name.is_empty() || name.contains(|c| is_unsafe(c) || "/\\.\n".contains(c)) {
            bail!(bad_input!("name the case with letters, digits and hyphens, such as my-case"));
        }

        let _naming = self.claim_names(session)?;
        if self.names(session)?.iter().any(|known| is_same(known, name)) {
            bail!(bad_input!("the name \"{name}\" is taken; choose another"));
        }
        let saved = SavedCase { name: name.to_owned(), case: from.to_case() };
        self.store.save_document(session, &saved)?;
        Ok(Dialogue::reference(name, Source::Saved, saved.case))
    }

    pub fn delete_dialogue(&self, session: &Session, dialogue: &Dialogue) -> Result<()> {
        let name = &dialogue.name;
        dialogue.check_deletable()?;
        if dialogue.source == Source::Saved {
            return self.store.delete_document::<SavedCase>(session, name);
        }
        let _claim = self.claim_dialogue(session, name)?;
        self.store.delete_document::<Dialogue>(session, name)
    }

    /// The conversation of one expert in a stored answer; by default of the vote's winner.
    pub fn dialogue_of_answer(&self, answer: i64, expert: Option<usize>) -> Result<Dialogue> {
        let requests = self.store.requests(answer)?;
        let answer = self.store.answer(answer)?;

        let winner = answer.grades.as_ref().map(|grades| grades.standing().vote.winner);
        let position = expert.or(winner).unwrap_or(0);
        let mut asked = answer.ballots.iter().zip(requests);
        let Some((ballot, mut messages)) = asked.find(|(ballot, _)| ballot.position == position)
        else {
            bail!(bad_input!("this answer has no reply from expert {}", position + 1));
        };

        messages.push(Message::new(Role::Assistant, &ballot.reply.text));
        let title = format!("{}: {}", answer.question.material.name, answer.question.task().name);
        Ok(Dialogue::of_answer(&title, answer.trial.model(), &messages))
    }

    pub(super) fn claim_dialogue(&self, session: &Session, name: &str) -> Result<RunLock> {
        let claim = self.store.claim_document::<Dialogue>(session, name)?;
        Ok(claim.ok_or_else(|| bad_input!("{name} is still running; wait for it or cancel it"))?)
    }

    fn names(&self, session: &Session) -> Result<Vec<String>> {
        let saved = self.store.documents::<SavedCase>(session)?.into_iter().map(|case| case.name);
        let recorded = self.store.documents::<Dialogue>(session)?.into_iter().map(|d| d.name);
        Ok(BUILT_IN
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .chain(saved)
            .chain(recorded)
            .collect())
    }

    /// Keeps two processes from choosing one name. All unnamed documents share this claim.
    fn claim_names(&self, session: &Session) -> Result<RunLock> {
        for _ in 0..50 {
            if let Some(claim) = self.store.claim_document::<Dialogue>(session, "")? {
                return Ok(claim);
            }
        }
        bail!("another chemprompt is holding the database; try again")
    }
}

fn is_same(one: &str, other: &str) -> bool {
    one.to_lowercase() == other.to_lowercase()
}
