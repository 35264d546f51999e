//! One answer: the experts' replies, their grades and the vote.

use futures_util::future::join_all;

use super::{Call, Caller, Event, Fault, Judge, Listener};
use crate::dataset::{Question, Rubric};
use crate::grade::{self, Grade};
use crate::llm::{Finish, Reply, Urgency};
use crate::prompt::{Prompt, PromptError, Rendered};
use crate::store::{Answer, Ballot, Grades, Panel, Seat, Trial};

/// The requests for a question: one for each expert, or only the first in a quick run.
pub fn requests(
    prompt: &Prompt,
    trial: &Trial,
    question: &Question,
) -> Result<Vec<Rendered>, PromptError> {
    let mut requests = prompt.render(question, &trial.examples)?;
    requests.truncate(if trial.quick { 1 } else { usize::MAX });
    Ok(requests)
}

pub fn call<'a>(request: &'a Rendered, question: &'a Question, repeat: u32) -> Call<'a> {
    let (messages, expert) = (request.messages.clone(), request.expert.as_deref());
    Call { messages, subject: &question.id, expert, repeat, stop_at_answer: true }
}

/// Gets the replies that the answer still lacks. Each is stored as it arrives, so one expert's
/// failure does not lose the others' work.
pub async fn collect(
    answer: &mut Answer,
    requests: &[Rendered],
    caller: &Caller,
    on: Listener<'_>,
) -> Result<(), Fault> {
    let (id, question) = (answer.id, &answer.question);
    on(Event::Asked { experts: requests.iter().map(|request| request.expert.clone()).collect() });
    let ask = async |position: usize, request: &Rendered| {
        if let Some(arrived) = answer.ballots.iter().find(|ballot| ballot.position == position) {
            return Ok(arrived.clone());
        }
        let seat = Seat { answer: id, position, expert: request.expert.as_deref() };
        let mut sink = |delta| on(Event::Delta { position, delta });
        let (reply, cached) =
            caller.reply(call(request, question, answer.repeat), Some(seat), &mut sink).await?;
        let ballot = Ballot { position, expert: request.expert.clone(), reply, cached };
        if caller.urgency == Urgency::Interactive {
            on(Event::Replied {
                ballot: ballot.clone(),
                grade: by_rule(&question.rubric, &ballot.reply),
            });
        }
        Ok(ballot)
    };
    let outcomes: Vec<Result<Ballot, Fault>> =
        join_all(requests.iter().enumerate().map(|(position, request)| ask(position, request)))
            .await;
    let mut faults = Vec::new();
    answer.ballots = outcomes
        .into_iter()
        .filter_map(|outcome| outcome.map_err(|f| faults.push(f)).ok())
        .collect();
    faults.into_iter().max_by_key(Fault::stops_the_run).map_or(Ok(()), Err)
}

fn by_rule(rubric: &Rubric, reply: &Reply) -> Grade {
    // What came before a filter cut a reply is not whole, so it is not read.
    let text = if reply.finish == Finish::Refusal { "" } else { &reply.text };
    let mut grade = grade::grade(rubric, text, reply.finish.is_cut_off());
    if reply.finish == Finish::Refusal {
        grade.unanswered = Some(grade::Unanswered::Declined);
    }
    grade
}

fn panel(rubric: &Rubric, experts: Vec<Grade>) -> Panel {
    Panel { vote: grade::vote(rubric, &experts), experts }
}

/// Grades an answer's replies by rule, and then by the judge if there is one.
pub async fn grade(answer: &mut Answer, judge: Option<&Judge>) -> Result<(), Fault> {
    let rubric = &answer.question.rubric;
    let rule =
        panel(rubric, answer.ballots.iter().map(|ballot| by_rule(rubric, &ballot.reply)).collect());
    let grades = answer.grades.insert(Grades { rule, judge: None });
    let Some(judge) = judge else { return Ok(()) };
    let replies = answer.ballots.iter().zip(&grades.rule.experts);
    let verdicts =
        join_all(replies.map(|(ballot, rule)| judge.grade(rubric, &ballot.reply.text, rule))).await;
    let verdicts: Vec<Option<Grade>> = verdicts.into_iter().collect::<Result<_, _>>()?;
    if verdicts.iter().any(Option::is_some) {
        let either = verdicts.into_iter().zip(&grades.rule.experts);
        let experts =
            either.map(|(verdict, rule)| verdict.unwrap_or_else(|| rule.clone())).collect();
        grades.judge = Some(panel(rubric, experts));
    }
    Ok(())
}

/// Records a fault that concerns only this answer in it, and hands back any other.
pub fn settle(answer: &mut Answer, outcome: Result<(), Fault>) -> Result<(), Fault> {
    answer.error = match outcome {
        Err(fault) if fault.stops_the_run() => return Err(fault),
        outcome => outcome.err().map(|fault| fault.to_string()),
    };
    Ok(())
}
