//! What there is to draw of a turn.

use std::collections::HashSet;

use super::checkpoint::Kind;
use super::{Dialogue, GradedReply, Speaker};
use crate::chem::picture::Drawing;
use crate::chem::{Molecule, Reaction, mentioned_smiles};

/// Keeps a reply that is full of SMILES from filling the screen with pictures.
const PICTURES_A_TURN: usize = 3;

/// A picture, and what stands over it.
pub struct Illustration {
    pub caption: String,
    pub drawing: Drawing,
}

impl Dialogue {
    /// A model's SMILES answer beside the truth, then the reactions and the other molecules that
    /// the turn mentions. `drawn` has the canonical SMILES to leave out, and gains those of these.
    pub fn illustrations(&self, turn: usize, drawn: &mut HashSet<String>) -> Vec<Illustration> {
        let mut found = Vec::new();
        if let Some([answer, truth]) = self.answer_and_truth(turn) {
            drawn.extend([answer.canonical(), truth.canonical()]);
            let caption = "the answer beside the truth".to_owned();
            found.push(Illustration { caption, drawing: Drawing::of_answer(&answer, &truth) });
        }

        let words = self.words_of(turn);
        for reaction in Reaction::mentioned(&words).take(PICTURES_A_TURN - found.len()) {
            drawn.extend(reaction.molecules().map(Molecule::canonical));
            let drawing = Drawing::of_reaction(&reaction);
            found.push(Illustration { caption: reaction.equation(), drawing });
        }

        let apart = words.split_inclusive(char::is_whitespace).filter(|w| !Reaction::is_meant(w));
        for smiles in mentioned_smiles(&apart.collect::<String>()) {
            if found.len() == PICTURES_A_TURN {
                break;
            }
            let Ok(molecule) = Molecule::parse(&smiles) else { continue };
            if !drawn.insert(molecule.canonical()) {
                continue;
            }
            let caption = format!("{}  {smiles}", molecule.charged_formula());
            found.push(Illustration { caption, drawing: Drawing::of_molecule(&molecule) });
        }
        found
    }

    /// The SMILES that a turn mentions: in the reply, the question, then the knowledge.
    pub fn structures(&self, turn: usize) -> Vec<String> {
        mentioned_smiles(&self.words_of(turn))
    }

    fn words_of(&self, turn: usize) -> String {
        let Some(script) = self.case.turns.get(turn) else { return String::new() };
        let reply = self.said(turn).map_or("", GradedReply::spoken);
        [reply, &script.user, self.knowledge(script)].join("\n")
    }

    fn answer_and_truth(&self, turn: usize) -> Option<[Molecule; 2]> {
        let checkpoint = self.case.turns.get(turn)?.checkpoint.as_ref()?;
        let said = self.said(turn)?;
        if checkpoint.kind != Kind::Smiles || said.by == Speaker::Reference {
            return None;
        }

        let answer = said.grade.as_ref()?.extracted.as_ref()?;
        Some([Molecule::parse(answer).ok()?, Molecule::parse(&checkpoint.truth).ok()?])
    }
}
