//! A dialogue as text on standard output, whole or as it arrives.

use std::collections::HashSet;
use std::io;

use crate::chem::picture::Charset;
use crate::cli::progress::Preparation;
use crate::cli::{facts, out};
use crate::engine::dialogue::{Dialogue, Illustration, Outcome, Speaker, TalkEvent};
use crate::llm::Delta;

pub struct Transcript {
    pictures: bool,
    /// The canonical SMILES of what has been drawn, so that each structure is drawn once.
    drawn: HashSet<String>,
    has_heading: bool,
    /// The part of the current reply that is printed.
    streamed: String,
}

/// Shows live dialogues; without a transcript, only the model's preparation and what failed.
pub struct Follower {
    transcript: Option<Transcript>,
    preparation: Preparation,
    /// Whether any turn got no reply.
    pub has_gaps: bool,
}

impl Follower {
    pub fn new(prints: bool, pictures: bool) -> Self {
        let transcript = prints.then(|| Transcript::new(pictures));
        Self { transcript, preparation: Preparation::default(), has_gaps: false }
    }

    pub fn show(&mut self, dialogue: &Dialogue, event: TalkEvent) {
        match &event {
            TalkEvent::Delta(Delta::Progress { stage, done, total }) => {
                return self.preparation.show(*stage, *done, *total);
            }
            TalkEvent::Delta(Delta::Retry { cause, .. }) => {
                out::note(format!("\n{cause}; asking again"))
            }
            _ => self.preparation.clear(),
        }

        let has_gap = matches!(event, TalkEvent::Over { is_whole: false });
        if let Some(transcript) = &mut self.transcript {
            // A closed pipe is no reason to leave the dialogue unfinished.
            let _ = transcript.show(dialogue, event);
        }
        if has_gap {
            explain_gaps(dialogue);
            self.has_gaps = true;
        }
    }
}

fn print_total(dialogue: &Dialogue) -> io::Result<()> {
    let tally = dialogue.tally();
    let score = if tally.graded > 0 { format!(": score {tally}") } else { String::new() };
    out::line(format!("\n{} ({}){score}", dialogue.name, dialogue.summary()))
}

impl Transcript {
    pub fn new(pictures: bool) -> Self {
        Self { pictures, drawn: HashSet::new(), has_heading: false, streamed: String::new() }
    }

    pub fn replay(mut self, dialogue: &Dialogue) -> io::Result<()> {
        for turn in 0..dialogue.case.turns.len() {
            self.question(dialogue, turn)?;
            if let Some(said) = dialogue.said(turn) {
                out::line(format!("[{}]", dialogue.label(&said.by)))?;
            }
            self.ending(dialogue, turn)?;
        }
        print_total(dialogue)
    }

    fn show(&mut self, dialogue: &Dialogue, event: TalkEvent) -> io::Result<()> {
        match event {
            TalkEvent::Asked { turn, model } => {
                self.question(dialogue, turn)?;
                out::line(format!("[{model}]"))
            }
            TalkEvent::Delta(Delta::Text(text)) => {
                self.streamed += &text;
                out::write(&text)
            }
            TalkEvent::Delta(Delta::Retry { .. }) => {
                self.streamed.clear();
                Ok(())
            }
            TalkEvent::Delta(_) => Ok(()),
            TalkEvent::Ended { turn } => self.ending(dialogue, turn),
            TalkEvent::Begun { .. } => {
                *self = Self::new(self.pictures);
                Ok(())
            }
            TalkEvent::Over { .. } => print_total(dialogue),
        }
    }

    fn question(&mut self, dialogue: &Dialogue, turn: usize) -> io::Result<()> {
        let case = &dialogue.case;
        let script = &case.turns[turn];
        if !self.has_heading {
            self.has_heading = true;
            out::line(&case.title)?;
            passage("system", if turn == 0 { &case.system } else { "" })?;
        }
        out::line(format!("\n── turn {} of {}", turn + 1, case.turns.len()))?;
        passage("knowledge", dialogue.knowledge(script))?;
        passage("user", &script.user)
    }

    /// What is left of the reply, its grade, the reference beside it, and new structures.
    fn ending(&mut self, dialogue: &Dialogue, turn: usize) -> io::Result<()> {
        let Some(outcome) = dialogue.outcomes.get(&turn) else { return out::line("(not asked)") };
        let streamed = std::mem::take(&mut self.streamed);
        let rest = outcome.text().strip_prefix(&streamed).unwrap_or_default();
        out::write(rest)?;
        if !(streamed + rest).ends_with('\n') {
            out::line("")?;
        }

        let said = dialogue.said(turn);
        if let Some(remark) = outcome.remark() {
            out::line(format!("({remark})"))?;
        }
        if said.is_some_and(|said| said.cached) {
            out::line("(cached)")?;
        }
        if said.is_some_and(|said| said.by != Speaker::Reference) {
            passage(&dialogue.label(&Speaker::Reference), &dialogue.case.turns[turn].reference)?;
        }
        if let Some(verdict) = dialogue.verdict(turn) {
            out::line(format!("[checkpoint] {verdict}"))?;
        }
        if self.pictures { self.draw(dialogue, turn) } else { Ok(()) }
    }

    fn draw(&mut self, dialogue: &Dialogue, turn: usize) -> io::Result<()> {
        for Illustration { caption, drawing } in dialogue.illustrations(turn, &mut self.drawn) {
            out::line(format!("[structure] {caption}"))?;
            facts::print_picture(&drawing, Charset::detect())?;
        }
        Ok(())
    }
}

fn passage(speaker: &str, text: &str) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { out::line(format!("[{speaker}]\n{text}")) }
}

fn explain_gaps(dialogue: &Dialogue) {
    for (turn, outcome) in &dialogue.outcomes {
        if let Outcome::Failed { error } = outcome {
            out::note(format!("error: turn {}: {error}", turn + 1));
        }
    }
    if !dialogue.open_turns().is_empty() {
        out::note(format!("continue with: chemprompt case replay {} --resume", dialogue.name));
    }
}
