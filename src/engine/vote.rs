//! The solver of a question: each expert replies, the rules grade the replies, and they vote.

use super::call::Call;
use super::solver::{Ask, Solver, Step};
use crate::dataset::{Question, Rubric};
use crate::grade::{self, Grade, Unanswered, split_thinking};
use crate::llm::{Finish, Reply};
use crate::prompt::{Message, Prompt, PromptError, Rendered, Role};
use crate::store::{Ballot, Conditions, Panel, Trial};

const CLARIFY: &str = "Now give only your final answer, on one line that starts with \"Answer:\".";

/// One question, put to every expert of a prompt.
pub struct Vote<'a> {
    question: &'a Question,
    /// One for each expert.
    pub requests: Vec<Rendered>,
    pub repeat: u32,
    clarify: bool,
    direct: bool,
}

impl<'a> Vote<'a> {
    pub fn new(
        prompt: &Prompt,
        trial: &Trial,
        question: &'a Question,
        repeat: u32,
    ) -> Result<Self, PromptError> {
        let Conditions { quick, clarify, direct, .. } = trial.conditions;
        let mut requests = match direct {
            true => prompt.render_direct(question, &trial.examples)?,
            false => prompt.render(question, &trial.examples)?,
        };
        if quick {
            requests.truncate(1);
        }
        Ok(Self { question, requests, repeat, clarify, direct })
    }

    /// The calls of the next step; none when the vote is done.
    pub fn calls(&self, transcript: &[Ballot]) -> Vec<Call> {
        self.asks(transcript).into_iter().map(|ask| ask.call).collect()
    }

    fn asks(&self, transcript: &[Ballot]) -> Vec<Ask> {
        let ask = |(position, request): (usize, &Rendered)| match transcript
            .iter()
            .find(|ballot| ballot.position == position)
        {
            None => Some(Ask::opening(position, self.call(request))),
            Some(ballot) => self.clarification(request, ballot),
        };
        self.requests.iter().enumerate().filter_map(ask).collect()
    }

    fn call(&self, request: &Rendered) -> Call {
        Call {
            messages: request.messages.clone(),
            subject: self.question.id.clone(),
            expert: request.expert.clone(),
            repeat: self.repeat,
            stop_at_answer: true,
            one_line: self.direct,
        }
    }

    /// Asks once for the answer line, after a reply that was unreadable or cut off.
    fn clarification(&self, request: &Rendered, ballot: &Ballot) -> Option<Ask> {
        if !self.clarify || !ballot.earlier.is_empty() {
            return None;
        }
        match by_rule(&self.question.rubric, &ballot.reply).unanswered? {
            Unanswered::Unreadable | Unanswered::CutOff => {}
            Unanswered::Declined => return None,
        }

        // Servers reject an empty message, and a reply may be all thinking.
        let text = &ballot.reply.text;
        let said = [text[split_thinking(text).1].trim(), text.trim(), "…"];
        let said = said.into_iter().find(|said| !said.is_empty())?;

        let response = Message::new(Role::User, CLARIFY);
        let mut call = self.call(request);
        call.messages.extend([Message::new(Role::Assistant, said), response.clone()]);
        Some(Ask { position: ballot.position, call, response: vec![response] })
    }
}

impl Solver for Vote<'_> {
    type Outcome = Panel;

    fn next(&self, transcript: &[Ballot]) -> Step<Panel> {
        let asks = self.asks(transcript);
        match asks.is_empty() {
            true => Step::Done(by_rules(&self.question.rubric, transcript)),
            false => Step::Ask(asks),
        }
    }
}

/// One reply's grade by rule.
pub fn by_rule(rubric: &Rubric, reply: &Reply) -> Grade {
    if reply.finish != Finish::Refusal {
        return grade::grade(rubric, &reply.text, reply.finish.is_cut_off());
    }
    // What came before a filter cut a reply is not whole, so it is not read.
    let why = "declined, or blocked by a content filter".to_owned();
    Grade { unanswered: Some(Unanswered::Declined), why, ..grade::grade(rubric, "", false) }
}

/// The experts' grades by rule, and their vote.
pub fn by_rules(rubric: &Rubric, ballots: &[Ballot]) -> Panel {
    Panel::of(rubric, ballots.iter().map(|ballot| by_rule(rubric, &ballot.reply)).collect())
}
