//! The parts of a reply that can hold its answer: not its thinking, tool calls or run-ons.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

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

/// A line whose label opens a question or somebody else's turn.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let labels = "question|next question|q|user|human|name|problem|instruction|exercise";
    Regex::new(&format!("(?i)^[^a-z:]*({labels})[^a-z:]*:")).expect("a valid pattern")
});

/// Splits a reply, perhaps still arriving, into what stands in think tags and the rest.
pub fn split_thinking(reply: &str) -> (Option<Range<usize>>, Range<usize>) {
    for (open, close) in THINKING {
        let opened = reply.find(open);
        let closed = reply.rfind(close);
        let Some(first) = opened.or(closed) else { continue };
        let reopened = reply.rfind(open).filter(|&at| closed.is_none_or(|closed| closed < at));
        // Some chat templates open the tag themselves, so that the reply only closes it.
        let opened = opened.filter(|&at| closed.is_none_or(|closed| at < closed));

        let start = opened.map_or(0, |at| at + open.len());
        let (end, rest) = match closed {
            Some(at) => (at, at + close.len()..reopened.unwrap_or(reply.len())),
            None => (reply.len(), reply.len()..reply.len()),
        };
        let is_blank = |part: Range<usize>| reply[part].trim().is_empty();
        let thought_last = opened.is_some() && is_blank(rest.clone()) && !is_blank(0..first);
        return (Some(start..end), if thought_last { 0..first } else { rest });
    }
    (None, 0..reply.len())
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
    let stop = STOPS.split(',').filter_map(|stop| text.find(stop)).min();
    let call = TOOL_CALLS.split(',').filter_map(|call| text.find(call)).min();
    let call = call.filter(|&at| !has_label(&text[at..]));
    body.end = stop.into_iter().chain(call).min().map_or(body.end, |at| body.start + at);

    let mut turns = Vec::new();
    let mut turn = body.start..body.start;
    let mut is_answered = false;
    for line in reply[body].split_inclusive('\n') {
        let is_question = line.trim_end_matches([' ', '*', '\r', '\n']).ends_with('?')
            && ["What ", "Which ", "How many ", "Is ", "Does "]
                .iter()
                .any(|word| line.starts_with(word));
        if !turn.is_empty() && (OPENER.is_match(line) || (is_answered && is_question)) {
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
