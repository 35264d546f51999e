//! The parts of a reply that can hold its answer: not its thinking, tool calls or run-ons.

use std::ops::Range;

const THINKING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];

/// What ends the model's turn, or hands it to a tool.
const STOPS: &str = "<|im_end|>,<|im_start|>user,<|endoftext|>,<|eot_id|>,<|return|>,\
    <end_of_turn>,</s>";
const TOOL_CALLS: &str = "<tool_call>,```tool,<tool_use>,<invoke,<function,[TOOL_CALLS],\
    <|python_tag|>,\"arguments\",Action Input:";

/// Labels that open a question or somebody else's turn.
const OPENERS: &str = "question,next question,q,user,human,name,problem,instruction,exercise";

/// Splits a reply, perhaps still arriving, into what stands in think tags and the rest.
pub fn split_thinking(reply: &str) -> (Option<Range<usize>>, Range<usize>) {
    let is_used = |(open, close): &&(&str, &str)| reply.contains(open) || reply.contains(close);
    let Some((open, close)) = THINKING.iter().find(is_used) else { return (None, 0..reply.len()) };
    let opened = reply.find(open);
    let closed = reply.rfind(close);
    let reopened = reply.rfind(open).filter(|&at| closed.is_none_or(|closed| closed < at));
    // Some chat templates open the tag themselves, so that the reply only closes it.
    let opened = opened.filter(|&at| closed.is_none_or(|closed| at < closed));

    let start = opened.map_or(0, |at| at + open.len());
    let (end, rest) = match closed {
        Some(at) => (at, at + close.len()..reopened.unwrap_or(reply.len())),
        None => (reply.len(), reply.len()..reply.len()),
    };
    let is_blank = |part: Range<usize>| reply[part].trim().is_empty();
    let before = 0..opened.unwrap_or(0);
    let thought_last = is_blank(rest.clone()) && !is_blank(before.clone());
    (Some(start..end), if thought_last { before } else { rest })
}

/// Small models answer first, and then add the bare `Answer:` that they were shown.
pub fn before_empty_label(reply: &str) -> &str {
    let is_label = |line: &str| line.trim_matches([' ', '*']).eq_ignore_ascii_case("answer:");
    match reply.trim_end().rsplit_once('\n') {
        Some((before, line)) if is_label(line) => before.trim_end(),
        _ => reply,
    }
}

/// The body of a reply, divided wherever a new question starts.
pub fn turns(reply: &str, mut body: Range<usize>) -> Vec<Range<usize>> {
    let text = &reply[body.clone()];
    let first = |marks: &str| {
        // `contains` is much faster than `find`.
        marks.split(',').filter(|mark| text.contains(mark)).filter_map(|mark| text.find(mark)).min()
    };
    let call = first(TOOL_CALLS).filter(|&at| !has_label(&text[at..]));
    body.end = first(STOPS).into_iter().chain(call).min().map_or(body.end, |at| body.start + at);

    let mut turns = Vec::new();
    let mut turn = body.start..body.start;
    let mut is_answered = false;
    for line in reply[body].split_inclusive('\n') {
        let label = line.split_once(':').unwrap_or_default().0;
        let label = label.trim_matches(|c: char| !c.is_ascii_alphabetic());
        let opens = OPENERS.split(',').any(|opener| opener.eq_ignore_ascii_case(label));
        let is_question = line.trim_end_matches([' ', '*', '\r', '\n']).ends_with('?')
            && "What ,Which ,How many ,Is ,Does ".split(',').any(|word| line.starts_with(word));
        if !turn.is_empty() && (opens || (is_answered && is_question)) {
            turns.push(turn.clone());
            turn.start = turn.end;
            is_answered = false;
        }
        is_answered |= has_label(line);
        turn.end += line.len();
    }
    turns.push(turn);
    turns
}

fn has_label(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace('*', "");
    text.contains("answer:") || text.contains("answer is")
}
