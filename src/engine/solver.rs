//! Solvers say what to ask next, and one loop asks it. So every step of every solver has the
//! cache, the budget, cancelling and resuming.

use futures_util::future::join_all;

use super::call::{Call, Caller, Fault};
use super::tool_round::{CallingExpert, ToolRound};
use crate::llm::Delta;
use crate::prompt::Message;
use crate::store::{Ballot, Owner, Slot, Turn};

/// A pure function from what has been replied so far to the next step.
pub trait Solver {
    type Outcome;

    /// `transcript` has a ballot for each conversation that has had a reply, ordered by position.
    fn next(&self, transcript: &[Ballot]) -> Step<Self::Outcome>;
}

pub enum Step<T> {
    /// Asks all of these at once, at most one in each conversation.
    Ask(Vec<Ask>),
    Done(T),
}

/// The next request of one conversation.
pub struct Ask {
    /// Which of the solver's conversations.
    pub position: usize,
    pub call: Call,
    /// The call's last messages, where they respond to the conversation's latest reply.
    pub response: Vec<Message>,
    /// Tools to run first. Their results are added to the call as its response.
    pub tool_round: Option<ToolRound>,
}

impl Ask {
    /// The request that opens a conversation.
    pub fn opening(position: usize, call: Call) -> Self {
        Self { position, call, response: Vec::new(), tool_round: None }
    }
}

/// What happens in a solver's conversations.
pub enum SolverEvent<'a> {
    /// The model is sent this in return for its reply.
    Response {
        position: usize,
        response: &'a [Message],
    },
    Delta {
        position: usize,
        delta: Delta,
    },
    /// A reply is whole and stored.
    Replied(&'a Ballot),
}

impl Caller {
    /// Takes the solver's steps to the end. With an `answer`, the transcript is stored as that
    /// answer's. Each reply is kept as it arrives, so one conversation's failure loses no other's.
    pub async fn solve<S: Solver>(
        &self,
        solver: &S,
        transcript: &mut Vec<Ballot>,
        answer: Option<i64>,
        listener: &(dyn Fn(SolverEvent) + Sync),
    ) -> Result<S::Outcome, Fault> {
        loop {
            let asks = match solver.next(transcript) {
                Step::Ask(asks) => asks,
                Step::Done(outcome) => return Ok(outcome),
            };

            let steps = asks.into_iter().map(|ask| self.ask(ask, transcript, answer, listener));
            let mut faults = Vec::new();
            for outcome in join_all(steps).await {
                match outcome {
                    Ok(ballot) => {
                        transcript.retain(|earlier| earlier.position != ballot.position);
                        transcript.push(ballot);
                    }
                    Err(fault) => faults.push(fault),
                }
            }
            transcript.sort_by_key(|ballot| ballot.position);

            if let Some(worst) = faults.into_iter().max_by_key(Fault::stops_the_run) {
                return Err(worst);
            }
        }
    }

    async fn ask(
        &self,
        Ask { position, mut call, mut response, tool_round }: Ask,
        transcript: &[Ballot],
        answer: Option<i64>,
        listener: &(dyn Fn(SolverEvent) + Sync),
    ) -> Result<Ballot, Fault> {
        if let Some(round) = tool_round {
            let caller = CallingExpert { answer, position };
            let results = self.engine.run_tools(&round, &call.tools, caller).await?;
            call.messages.push(results.clone());
            response.push(results);
        }

        let expert = call.expert.clone();
        let owner = match answer {
            Some(answer) => Owner::Answer(Slot {
                answer,
                position,
                expert: expert.clone(),
                response: response.clone(),
            }),
            None => self.account.session.map_or(Owner::Nobody, Owner::Session),
        };

        let mut earlier = Vec::new();
        if let Some(latest) = transcript.iter().find(|ballot| ballot.position == position) {
            listener(SolverEvent::Response { position, response: &response });
            earlier.clone_from(&latest.earlier);
            earlier.push(Turn { reply: latest.reply.clone(), cached: latest.cached, response });
        }

        let mut sink = |delta| listener(SolverEvent::Delta { position, delta });
        let (reply, cached) = self.reply(call, owner, &mut sink).await?;
        let ballot = Ballot { position, expert, reply, cached, earlier };
        listener(SolverEvent::Replied(&ballot));
        Ok(ballot)
    }
}
