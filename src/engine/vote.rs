//! The solver of a question: each expert calls tools and replies, the rules grade the replies, and
//! they vote.

use std::sync::Arc;

use super::call::Call;
use super::solver::{Ask, Solver, Step};
use super::tool_round::{MOST_ROUNDS, ToolRound};
use crate::dataset::{Question, Rubric};
use crate::grade::{self, Grade, Unanswered, without_thinking};
use crate::llm::{Finish, Reply};
use crate::prompt::{Message, Prompt, PromptError, Rendered, Role};
use crate::store::{Ballot, Conditions, OfferedTool, Panel, Trial, Turn};

const CLARIFY: &str = "Now give only your final answer, on one line that starts with \"Answer:\".";

/// One question, put to every expert of a prompt.
pub struct Vote<'a> {
    question: &'a Question,
    /// One for each expert.
    pub requests: Vec<Rendered>,
    tools: Vec<OfferedTool>,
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
        Ok(Self { question, requests, tools: trial.tools.clone(), repeat, clarify, direct })
    }

    /// The calls of the next step; none when the vote is done.
    pub fn calls(&self, transcript: &[Ballot]) -> Vec<Call> {
        self.asks(transcript).into_iter().map(|ask| ask.call).collect()
    }

    fn asks(&self, transcript: &[Ballot]) -> Vec<Ask> {
        let ask = |(position, request): (usize, &Rendered)| {
            let Some(ballot) = transcript.iter().find(|ballot| ballot.position == position) else {
                return Some(Ask::opening(position, self.call(request)));
            };
            self.tool_round(request, ballot).or_else(|| self.clarification(request, ballot))
        };
        self.requests.iter().enumerate().filter_map(ask).collect()
    }

    fn call(&self, request: &Rendered) -> Call {
        Call {
            messages: request.messages.clone(),
            tools: self.tools.clone(),
            subject: self.question.id.clone(),
            expert: request.expert.clone(),
            repeat: self.repeat,
            stop_at_answer: true,
            one_line: self.direct,
        }
    }

    /// The call with all that the conversation held before its latest reply.
    fn continued(&self, request: &Rendered, ballot: &Ballot) -> Call {
        let mut call = self.call(request);
        for turn in &ballot.earlier {
            let said = if has_results(turn) { turn.reply.with_calls() } else { said(&turn.reply) };
            call.messages.push(said);
            call.messages.extend_from_slice(&turn.response);
        }
        call
    }

    /// Has the reply's calls run. One round past the last tells the model to answer.
    fn tool_round(&self, request: &Rendered, ballot: &Ballot) -> Option<Ask> {
        let calls = ballot.reply.tool_calls.clone();
        let number = ballot.earlier.iter().filter(|turn| has_results(turn)).count();
        if calls.is_empty() || number > MOST_ROUNDS {
            return None;
        }

        let mut call = self.continued(request, ballot);
        call.messages.push(ballot.reply.with_calls());
        let round = ToolRound { calls, number, question: Arc::new(self.question.clone()) };
        Some(Ask { position: ballot.position, call, response: Vec::new(), tool_round: Some(round) })
    }

    /// Asks once for the answer line, after a reply that was unreadable or cut off.
    fn clarification(&self, request: &Rendered, ballot: &Ballot) -> Option<Ask> {
        if !self.clarify || !ballot.earlier.iter().all(has_results) {
            return None;
        }
        match by_rule(&self.question.rubric, &ballot.reply).unanswered? {
            Unanswered::Unreadable | Unanswered::CutOff => {}
            Unanswered::Declined => return None,
        }

        let response = Message::new(Role::User, CLARIFY);
        let mut call = self.continued(request, ballot);
        call.messages.extend([said(&ballot.reply), response.clone()]);
        Some(Ask { position: ballot.position, call, response: vec![response], tool_round: None })
    }
}

fn has_results(turn: &Turn) -> bool {
    turn.tool_calls().any(|(_, result)| result.is_some())
}

/// A reply's words as a turn. Servers reject an empty message, and a reply may be all thinking.
fn said(reply: &Reply) -> Message {
    let text = &reply.text;
    let words = [without_thinking(text).trim(), text.trim()];
    Message::new(Role::Assistant, words.into_iter().find(|words| !words.is_empty()).unwrap_or("…"))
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
        // A reply that waits for results had more to say.
        let is_cut_off = reply.finish.is_cut_off() || !reply.tool_calls.is_empty();
        return grade::grade(rubric, &reply.text, is_cut_off);
    }
    // What came before a filter cut a reply is not whole, so it is not read.
    let why = "declined, or blocked by a content filter".to_owned();
    Grade { unanswered: Some(Unanswered::Declined), why, ..grade::grade(rubric, "", false) }
}

/// The experts' grades by rule, and their vote.
pub fn by_rules(rubric: &Rubric, ballots: &[Ballot]) -> Panel {
    Panel::of(rubric, ballots.iter().map(|ballot| by_rule(rubric, &ballot.reply)).collect())
}
