//! `export`: every finished answer of a run, with its replies.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Exit, Shared, ask, out, report};
use crate::engine::{Answer, Detail, RunId};
use crate::error::bad_input;
use crate::report::{csv, json_line};

const CSV_FIELDS: &str = "id material task strategy model repeat truth key choice answered score \
    replies run revision domain split extracted unanswered why rule_score judge_score overridden \
    leaky tool_assisted error off_by spread tool_calls";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

#[derive(clap::Args)]
pub struct Args {
    /// The run [default: the latest]
    run: Option<RunId>,
    /// [default: csv where --output ends in .csv, else jsonl]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let extension = args.output.as_deref().and_then(|path| path.extension());
    let is_csv = match (args.format, shared.json) {
        (Some(Format::Csv), true) => {
            return Err(bad_input!("--json means --format jsonl; give only one").into());
        }
        (None, false) => extension.is_some_and(|extension| extension.eq_ignore_ascii_case("csv")),
        (format, _) => format == Some(Format::Csv),
    };

    let report =
        report::load(&shared.reading_engine()?, args.run.as_slice(), Detail::Replies, shared)?;
    report.warnings().iter().for_each(out::note);
    let records = report.series.iter().flat_map(|series| {
        let mut answers: Vec<_> = series.answers.iter().filter(|a| !a.is_pending()).collect();
        answers.sort_by_key(|answer| (&answer.question.id, answer.repeat));
        answers.into_iter().map(record)
    });

    let text = if is_csv {
        csv(&CSV_FIELDS.split_whitespace().collect::<Vec<_>>(), records.map(with_plain_replies))?
    } else {
        records.map(|record| json_line(&record)).collect::<Result<_>>()?
    };
    report::deliver(&text, args.output.as_deref())
}

/// What `ask --json` prints, and what only a batch has.
fn record(answer: &Answer) -> Value {
    let mut record = ask::as_json(answer);
    record["repeat"] = json!(answer.repeat);
    record["domain"] = json!(answer.question.domain);
    record["split"] = json!(answer.question.material.split);
    record["options"] = json!(answer.question.rubric.options);
    record["error"] = json!(answer.error);
    if answer.grade().is_none() {
        record["answered"] = Value::Null;
    }
    record
}

/// Puts the replies in one cell that a person can read, each under its expert's name.
fn with_plain_replies(mut record: Value) -> Value {
    let plain = |reply: &Value| {
        let text = reply["text"].as_str().unwrap_or_default();
        reply["expert"].as_str().map_or_else(|| text.to_owned(), |name| format!("[{name}]\n{text}"))
    };
    let replies: Vec<_> = record["replies"].as_array().into_iter().flatten().map(plain).collect();
    record["replies"] = replies.join("\n\n").into();
    record
}
