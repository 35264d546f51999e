//! An answer as the JSON that scripts rely on.

use serde_json::{Value, json};

use super::transcript::in_words;
use crate::engine::{Answer, Ballot};
use crate::grade::Grade;

pub fn as_json(answer: &Answer) -> Value {
    let grade = answer.grade().cloned().unwrap_or_default();
    let grades = answer.grades.as_ref();
    let replies = answer.ballots.iter().map(|ballot| {
        reply(ballot, grades.and_then(|grades| grades.standing().experts.get(ballot.position)))
    });

    json!({
        "material": answer.question.material.name,
        "task": answer.trial.task,
        "strategy": answer.trial.strategy,
        "model": answer.trial.model(),
        "truth": answer.question.rubric.truth,
        "answered": grade.answered(),
        "choice": grade.choice,
        "extracted": grade.extracted,
        "score": grade.score,
        "replies": replies.collect::<Vec<_>>(),
        "id": answer.question.id,
        "run": answer.run,
        "revision": answer.trial.revision,
        "key": answer.question.rubric.key(),
        "why": grade.why,
        "off_by": answer.off_by(),
        "spread": grades.and_then(|grades| grades.standing().vote.spread),
        "unanswered": grade.unanswered,
        "rule_score": grades.and_then(|grades| grades.rule.grade()?.score),
        "judge_score": grades.and_then(|grades| grades.judge.as_ref()?.grade()?.score),
        "overridden": answer.overridden.is_some(),
        "leaky": answer.leaky,
        "tool_assisted": answer.trial.tool_assisted,
        "tool_calls": answer.tool_use.tool_calls,
    })
}

/// One expert's reply, with its own grade.
fn reply(ballot: &Ballot, grade: Option<&Grade>) -> Value {
    let calls = ballot.tool_calls().map(|(call, result)| {
        json!({
            "name": call.name,
            "arguments": call.arguments,
            "result": result.map(|result| &result.text),
            "is_error": result.is_none_or(|result| result.is_error),
        })
    });
    let earlier = ballot.earlier.iter().map(|turn| {
        json!({
            "text": turn.reply.text,
            "cached": turn.cached,
            "usage": turn.reply.usage,
            "response": in_words(&turn.response),
        })
    });

    json!({
        "expert": ballot.expert,
        "text": ballot.reply.text,
        "cached": ballot.cached,
        "reasoning": ballot.reply.reasoning,
        "finish": ballot.reply.finish,
        "choice": grade.and_then(|grade| grade.choice),
        "extracted": grade.and_then(|grade| grade.extracted.as_ref()),
        "score": grade.and_then(|grade| grade.score),
        "usage": ballot.reply.usage,
        "changes": ballot.reply.changes,
        "first_token_ms": ballot.reply.first_token_ms,
        "total_ms": ballot.reply.total_ms,
        "calls": calls.collect::<Vec<_>>(),
        "earlier": earlier.collect::<Vec<_>>(),
    })
}
