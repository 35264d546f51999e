//! Making one dialogue from another: a fresh run, a fork, a follow-up question, a new case.

use std::collections::BTreeMap;

use super::{Case, Dialogue, Fork, GradedReply, Source, Speaker, Turn};
use crate::error::{BadInput, bad_input};
use crate::prompt::{Message, Role};
use crate::text::count;

impl Dialogue {
    /// The conversation of a graded answer, ready for a follow-up question. The last message is
    /// the model's reply; earlier replies are the prompt's examples.
    pub fn of_answer(title: &str, model: &str, messages: &[Message]) -> Self {
        let mut case = Case { title: title.to_owned(), ..Case::default() };
        let mut outcomes = BTreeMap::new();
        for (position, message) in messages.iter().enumerate() {
            let text = message.in_words().trim().to_owned();
            match (message.role, case.turns.last()) {
                (Role::System, _) => case.system = [case.system, text].join("\n\n").trim().into(),
                (Role::User, _) => case.turns.push(Turn { user: text, ..Turn::default() }),
                (Role::Assistant, Some(turn)) => {
                    let is_last = position + 1 == messages.len();
                    let by = if is_last { Speaker::Model(model.into()) } else { Speaker::Prompt };
                    outcomes.insert(case.turns.len() - 1, GradedReply::written(by, &text, turn));
                }
                (Role::Assistant, None) => {}
            }
        }

        let fork = Some(Fork { parent: title.to_owned(), turn: case.turns.len() });
        let blank = Self::reference("follow-up", Source::Recorded, case);
        Self { name: String::new(), outcomes, fork, ..blank }
    }

    /// The same turns with no replies.
    pub fn afresh(&self, with_knowledge: bool) -> Self {
        Self { with_knowledge, fork: None, outcomes: BTreeMap::new(), ..self.branch(0) }
    }

    /// Two fresh runs, with the knowledge and without it.
    pub fn with_and_without(&self) -> Result<[Self; 2], BadInput> {
        if self.case.turns.iter().all(|turn| turn.knowledge.is_empty()) {
            return Err(bad_input!("{} has no knowledge to leave out", self.case_name));
        }
        Ok([true, false].map(|with_knowledge| self.afresh(with_knowledge)))
    }

    /// A branch that keeps the replies before a turn and gives that turn these texts. Another
    /// question puts the checkpoints from there on in doubt.
    pub fn fork(
        &self,
        turn: usize,
        knowledge: Option<&str>,
        user: Option<&str>,
    ) -> Result<Self, BadInput> {
        let mut branch = self.branch(turn);
        let Some(script) = branch.case.turns.get_mut(turn) else {
            let turns = count(self.case.turns.len(), "turn");
            return Err(bad_input!("there is no turn {}: {} has {turns}", turn + 1, self.name));
        };
        if let Some(knowledge) = knowledge {
            script.knowledge = knowledge.trim().to_owned();
        }
        if let Some(user) = user {
            script.user = user.trim().to_owned();
        }

        script.check().map_err(|cause| bad_input!("turn {}: {cause}", turn + 1))?;
        if !self.with_knowledge && knowledge.is_some_and(|text| !text.trim().is_empty()) {
            return Err(bad_input!("{} runs without knowledge; edit the question", self.name));
        }

        if !script.asks_the_same(&self.case.turns[turn]) {
            branch.doubt_from(turn);
        }
        Ok(branch)
    }

    /// The dialogue with one more turn, and that turn's index. A reference is branched, so that
    /// it stays as it is.
    pub fn follow_up(&self, question: &str) -> Result<(Self, usize), BadInput> {
        if question.trim().is_empty() {
            return Err(bad_input!("the follow-up question is empty"));
        }
        let turn = self.case.turns.len();
        let mut longer = if self.is_reference() { self.branch(turn) } else { self.clone() };
        longer.case.turns.push(Turn { user: question.trim().to_owned(), ..Turn::default() });
        Ok((longer, turn))
    }

    /// The conversation as a case whose reference is what was replied here.
    pub fn to_case(&self) -> Case {
        let mut case = self.case.clone();
        if self.is_reference() {
            return case;
        }

        let mut labels = Vec::new();
        for (index, turn) in case.turns.iter_mut().enumerate() {
            turn.knowledge = self.knowledge(turn).to_owned();
            turn.reference = self.said(index).map_or("", GradedReply::spoken).to_owned();

            let Some(said) = self.said(index) else { continue };
            let label = match &said.by {
                Speaker::Reference => self.case.reference_label.clone(),
                Speaker::Prompt => "examples of a prompt".to_owned(),
                Speaker::Model(model) => format!("recorded from {model}"),
            };
            if !label.is_empty() && !labels.contains(&label) {
                labels.push(label);
            }
        }

        case.turns.retain(|turn| turn.check().is_ok());
        Case { reference_label: labels.join(", then "), ..case }
    }

    fn branch(&self, turn: usize) -> Self {
        let mut branch = self.clone();
        branch.outcomes.retain(|index, _| *index < turn);
        let fork = Some(Fork { parent: std::mem::take(&mut branch.name), turn });
        Self { source: Source::Recorded, fork, ..branch }
    }
}
