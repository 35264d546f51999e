//! The `grade` command.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Exit, Shared, out};
use crate::chem::{Formula, Molecule};
use crate::dataset::{AnswerKind, Dataset, Letter, Measured, Options, Rubric, Task};
use crate::engine::{Agreed, Judge};
use crate::error::{BadInput, bad_input};
use crate::grade::{self, Grade, Unanswered};
use crate::text;

#[derive(clap::Args)]
#[command(after_help = r#"Each line is one reply:
  {"id": 1, "task": "density", "truth": 1.26, "options": null, "reply": "About 1261 kg/m³."}
It may also have "counterpart", the other side of a reaction, and "cut_off": true."#)]
pub struct Args {
    /// The replies, in JSON Lines [default: standard input]
    file: Option<PathBuf>,
}

/// A line of input. Other fields are ignored.
#[derive(Deserialize)]
struct Line {
    id: Option<Value>,
    task: String,
    // These two may be null but not missing, so that a misspelt key is not taken for a null.
    #[serde(deserialize_with = "Value::deserialize")]
    truth: Value,
    #[serde(deserialize_with = "Option::deserialize")]
    reply: Option<String>,
    options: Option<Value>,
    counterpart: Option<String>,
    cut_off: Option<bool>,
}

/// A reply, ready to be graded.
struct Entry {
    id: Value,
    rubric: Rubric,
    reply: String,
    cut_off: bool,
}

/// A line of output.
#[derive(Serialize)]
struct Graded<'a> {
    id: &'a Value,
    answered: bool,
    choice: Option<Letter>,
    extracted: Option<&'a str>,
    score: Option<f64>,
    why: &'a str,
    unanswered: Option<Unanswered>,
    rule_score: Option<f64>,
    judge_score: Option<f64>,
}

impl<'a> Graded<'a> {
    fn new(id: &'a Value, rule: &'a Grade, judge: Option<&'a Grade>) -> Self {
        let grade = judge.unwrap_or(rule);
        let &Grade { unanswered, choice, score, .. } = grade;
        let extracted = grade.extracted.as_deref();
        Self {
            id,
            answered: grade.answered(),
            choice,
            extracted,
            score,
            why: &grade.why,
            unanswered,
            rule_score: rule.score,
            judge_score: judge.and_then(|grade| grade.score),
        }
    }
}

pub async fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let dataset = shared.dataset()?;
    let file = args.file.as_deref().filter(|path| *path != Path::new("-"));
    let source = file.map_or("standard input".into(), Path::to_string_lossy);

    let unreadable = |error: io::Error| bad_input!("cannot read {source}: {error}");
    let input: Box<dyn BufRead> = match file {
        Some(path) => Box::new(BufReader::new(File::open(path).map_err(unreadable)?)),
        None if io::stdin().is_terminal() => {
            return Err(bad_input!(
                "name a file of replies, or pipe them in; see `chemprompt grade --help`"
            )
            .into());
        }
        None => Box::new(io::stdin().lock()),
    };

    let judge = judge(shared)?;
    let mut exit = Exit::Done;
    for (line, number) in input.split(b'\n').zip(1..) {
        let entry = match entry(&line.map_err(unreadable)?, number, &dataset) {
            Ok(Some(entry)) => entry,
            Ok(None) => continue,
            Err(cause) => {
                out::note(format!("{source}, line {number}: {cause}"));
                exit = Exit::BadInput;
                continue;
            }
        };

        let rule = grade::grade(&entry.rubric, &entry.reply, entry.cut_off);
        let verdict = match &judge {
            Some(judge) => judge.grade(&entry.rubric, &entry.reply, &rule).await,
            None => Ok(None),
        };
        match verdict {
            Ok(verdict) => out::json(&Graded::new(&entry.id, &rule, verdict.as_ref()))?,
            Err(fault) if fault.stops_the_run() => return Err(fault.into()),
            Err(fault) => {
                out::note(format!("{source}, line {number}: {fault}"));
                if exit == Exit::Done {
                    exit = Exit::Failed;
                }
            }
        }
    }
    Ok(exit)
}

/// Only a judge needs the database, for its cache.
fn judge(shared: &Shared) -> Result<Option<Agreed<Judge>>> {
    if shared.judge.is_none() && !shared.judge_all && shared.config()?.judge.is_none() {
        return Ok(None);
    }
    let engine = shared.engine()?;
    let settings = engine.grading_settings(&shared.choices())?;
    shared.consent(engine.prepare_judge(&settings)?).map(Some)
}

/// What a line holds; `None` for a blank one. Without an id it goes by its number.
fn entry(line: &[u8], number: usize, dataset: &Dataset) -> Result<Option<Entry>, BadInput> {
    let line = str::from_utf8(line).map_err(|_| bad_input!("not UTF-8; save the file as UTF-8"))?;
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() {
        return Ok(None);
    }
    if !line.starts_with('{') {
        return Err(bad_input!("not a JSON object; write one on each line"));
    }
    let line: Line = serde_json::from_str(&nan_as_null(line))
        .map_err(|error| BadInput(error.to_string().replace("at line 1 column", "at column")))?;

    let (_, task) = dataset.task(&line.task)?;
    let options = line.options.map(options).transpose()?;
    let truth = truth(task, line.truth)?;
    let rubric = Rubric {
        task: task.clone(),
        truth,
        counterpart: line.counterpart.map(with_slashes),
        options,
    };
    if let Some(truth) = &rubric.truth
        && options.is_some()
        && rubric.key().is_none()
    {
        return Err(bad_input!(
            "no option holds the truth \"{truth}\"; correct the truth or the options"
        ));
    }

    Ok(Some(Entry {
        id: line.id.unwrap_or(number.into()),
        rubric,
        reply: line.reply.unwrap_or_default(),
        cut_off: line.cut_off.unwrap_or(false),
    }))
}

/// Python writes a missing number as `NaN`, which is no JSON.
fn nan_as_null(line: &str) -> Cow<'_, str> {
    static STRING_OR_NAN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN"#).expect("tests read lines with this pattern")
    });
    STRING_OR_NAN.replace_all(line, |found: &Captures| {
        found.get(1).map_or("null", |string| string.as_str()).to_owned()
    })
}

fn options(value: Value) -> Result<Options, BadInput> {
    serde_json::from_value(value).map_err(|_| {
        bad_input!("`options` must be null or five entries, each [low, high] or a number")
    })
}

fn with_slashes(list: String) -> String {
    list.split([';', '|']).map(str::trim).collect::<Vec<_>>().join("/")
}

/// The truth as text, once it is known to be of the task's kind.
fn truth(task: &Task, value: Value) -> Result<Option<String>, BadInput> {
    let truth = match value {
        Value::Null => return Ok(None),
        Value::String(truth) => truth.trim().to_owned(),
        Value::Number(truth) => truth.to_string(),
        Value::Bool(truth) => if truth { "Yes" } else { "No" }.to_owned(),
        _ => return Err(bad_input!("`truth` must be a string, a number or null")),
    };
    if truth.is_empty() || truth.eq_ignore_ascii_case("n/a") {
        return Ok(None);
    }

    let (fits, wanted) = match &task.answer {
        AnswerKind::List { .. } => return Ok(Some(with_slashes(truth))),
        AnswerKind::Text => return Ok(Some(truth)),
        AnswerKind::Class { classes, .. } => match task.clean_truth(&truth) {
            Ok(Some(class)) => return Ok(Some(class)),
            _ => (false, format!("one of {}", classes.join(", "))),
        },
        AnswerKind::Formula => (Formula::parse(&truth).is_ok(), "a formula".to_owned()),
        AnswerKind::Smiles { .. } => (Molecule::parse(&truth).is_ok(), "a SMILES".to_owned()),
        _ if task.is_value_form() => (
            Measured::parse(&truth).is_some(),
            "a plain number or a bound, such as >100".to_owned(),
        ),
        _ => (truth.parse().is_ok_and(f64::is_finite), "a plain number, such as -1.5".to_owned()),
    };
    if !fits {
        let shown = text::fit(&truth, 60);
        return Err(bad_input!("the truth of {} must be {wanted}, not \"{shown}\"", task.id));
    }
    Ok(Some(truth))
}
