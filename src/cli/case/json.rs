//! Dialogues as the JSON that scripts rely on.

use serde_json::{Value, json};

use crate::engine::dialogue::{self, Dialogue, Outcome, Speaker, Turn};

/// A line of `case list`.
pub fn heading(dialogue: &Dialogue) -> Value {
    let fork = dialogue.fork.as_ref();
    json!({
        "name": dialogue.name,
        "case": dialogue.case_name,
        "source": dialogue.source,
        "title": dialogue.case.title,
        "about": dialogue.case.about,
        "model": dialogue.model(),
        "reference": dialogue.is_reference().then_some(&dialogue.case.reference_label),
        "knowledge": dialogue.with_knowledge,
        "fork": fork.map(|fork| json!({"parent": fork.parent, "turn": fork.turn + 1})),
        "turn_count": dialogue.case.turns.len(),
        "graded": dialogue.tally().graded,
        "score": dialogue.tally().mean(),
    })
}

pub fn whole(dialogue: &Dialogue) -> Value {
    let turns = || dialogue.case.turns.iter().enumerate();
    let mut whole = heading(dialogue);
    whole["system"] = dialogue.case.system.as_str().into();
    whole["turns"] = turns().map(|(index, script)| turn(dialogue, index, script)).collect();
    whole["checkpoints"] =
        turns().filter_map(|(index, script)| checkpoint(dialogue, index, script)).collect();
    whole
}

pub fn comparison(dialogues: &[&Dialogue]) -> Value {
    let rows = dialogue::comparison(dialogues).into_iter().map(|(point, marks)| {
        let scores: Vec<_> = marks.iter().map(|mark| mark.score()).collect();
        json!({"name": point.name, "truth": point.truth, "scores": scores})
    });
    json!({
        "dialogues": dialogues.iter().map(|dialogue| whole(dialogue)).collect::<Value>(),
        "checkpoints": rows.collect::<Value>(),
    })
}

fn turn(dialogue: &Dialogue, index: usize, script: &Turn) -> Value {
    let outcome = dialogue.outcomes.get(&index);
    let said = dialogue.said(index);
    let (state, error) = match outcome {
        Some(Outcome::Replied(_)) => ("replied", None),
        Some(Outcome::Cancelled { .. }) => ("cancelled", None),
        Some(Outcome::Failed { error }) => ("failed", Some(error)),
        None => ("not_asked", None),
    };
    let by = said.map(|said| match &said.by {
        Speaker::Reference => "reference",
        Speaker::Prompt => "prompt",
        Speaker::Model(model) => model,
    });

    json!({
        "turn": index + 1,
        "knowledge": dialogue.knowledge(script),
        "user": script.user,
        "state": state,
        "reply": outcome.filter(|_| error.is_none()).map(Outcome::text),
        "by": by,
        "cached": said.is_some_and(|said| said.cached),
        "finish": said.map(|said| said.reply.finish),
        "error": error,
        "structures": dialogue.structures(index),
    })
}

fn checkpoint(dialogue: &Dialogue, index: usize, script: &Turn) -> Option<Value> {
    let point = script.checkpoint.as_ref()?;
    let score = dialogue.mark(index).score();
    let grade =
        dialogue.said(index).and_then(|said| said.grade.as_ref()).filter(|_| score.is_some());
    Some(json!({
        "turn": index + 1,
        "name": point.name,
        "kind": point.kind,
        "truth": point.truth,
        "unit": point.unit,
        "unconfirmed": dialogue.unconfirmed.contains(&index),
        "answered": grade.map(|grade| grade.answered()),
        "extracted": grade.and_then(|grade| grade.extracted.as_ref()),
        "score": score,
        "why": grade.map(|grade| &grade.why),
    }))
}
