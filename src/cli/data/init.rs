//! `data init`: draft or change the task file of a table.

use std::path::PathBuf;

use anyhow::Result;

use super::{Files, Shared, out, print_files};
use crate::dataset::{Draft, HoldOutBy, Role, Setup};
use crate::error::{BadInput, bad_input};
use crate::file::{self, Mode};
use crate::prompt;

#[derive(clap::Args)]
pub struct Args {
    /// A table, in any format that --data reads
    file: PathBuf,
    /// The column to ask about, by its header or number [default: every measured property]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The target's unit, such as "log mol/L"
    #[arg(long, requires = "target", allow_hyphen_values = true)]
    unit: Option<String>,
    /// The wording of the question
    #[arg(long, value_name = "TEXT", requires = "target")]
    question: Option<String>,
    /// Another column to state in the question, such as a temperature; can be repeated
    #[arg(long, value_name = "COLUMN", requires = "target")]
    given: Vec<String>,
    /// The columns that say what the material is, in place of those proposed; can be repeated
    #[arg(long, value_name = "COLUMN")]
    identity: Vec<String>,
    /// Measure errors between the logarithms of the values, as for IC50
    #[arg(long, requires = "target")]
    log: bool,
    /// Reserve a fifth of the materials as the test split
    #[arg(long, value_name = "scaffold|random")]
    hold_out: Option<HoldOutBy>,
}

pub fn run(args: &Args, shared: &Shared) -> Result<()> {
    let mut setup = Setup::open(&args.file, shared.seed)?;
    let before = setup.draft().ok().filter(|_| !setup.is_new());
    apply(args, &mut setup)?;

    let preview = setup.preview();
    let must_ask = args.target.is_some() || (setup.is_new() && setup.answer().is_none());
    if let Err(missing) = &preview
        && must_ask
    {
        let flag = advice(&setup);
        return Err(bad_input!("{}: {missing}{flag}", args.file.display()).into());
    }

    let Draft { path, text } = setup.draft()?;
    let mut files = Files::default();
    if before.is_some_and(|before| before.text != text) {
        file::write(&path, &text, Mode::Edit)?;
        files.written.push(path.display().to_string());
    } else {
        if setup.is_new() && args.target.is_some() {
            file::check_writable(&path, Mode::New)?;
        }
        files.create(&path, text.as_bytes())?;
    }
    for (name, text) in prompt::starters() {
        files.create(&path.with_file_name("prompts").join(name), text.as_bytes())?;
    }
    print_files(&files, shared)?;

    match preview {
        Ok(preview) => {
            for note in &preview.notes {
                out::note(note);
            }
            out::note(format!("The first question is:\n{}", preview.question.text));
        }
        Err(missing) => out::note(format!("note: {missing}")),
    }
    let path = path.display();
    out::note(format!("Check the wording in {path}, then run `chemprompt data check` on it."));
    Ok(())
}

/// Changes the set-up as the flags say.
fn apply(args: &Args, setup: &mut Setup) -> Result<(), BadInput> {
    let target = args.target.as_ref().map(|name| setup.column_named(name)).transpose()?;
    let identity = columns(setup, &args.identity)?;
    let givens = columns(setup, &args.given)?;
    if target.is_some_and(|target| identity.contains(&target) || givens.contains(&target)) {
        return Err(bad_input!("the target cannot also be stated in its question."));
    }

    if let Some(target) = target {
        let is_new_task = setup.is_new() || setup.role(target) != Role::Answer;
        setup.choose_answer(target);
        if is_new_task && !args.log && setup.answer().is_some_and(|answer| answer.log) {
            setup.set_log(false)?;
            out::note(
                "note: such values are usually compared by their logarithms; add --log for that",
            );
        }
    }
    if !identity.is_empty() {
        setup.set_only(Role::Identity, &identity);
    }
    if target.is_none() && setup.is_new() {
        setup.ask_all();
    }

    for given in givens {
        setup.set_role(given, Role::Given);
    }
    if let Some(unit) = &args.unit {
        setup.set_unit(unit)?;
    }
    if let Some(question) = &args.question {
        setup.set_question(question)?;
    }
    if args.log && setup.holds_logarithms() {
        out::note("note: the values are logarithms already, so --log changes nothing");
    } else if args.log {
        setup.set_log(true)?;
    }
    if args.hold_out.is_some() {
        setup.set_hold_out(args.hold_out)?;
    }
    Ok(())
}

/// The columns that flags name. One flag may list several between commas.
fn columns(setup: &Setup, names: &[String]) -> Result<Vec<usize>, BadInput> {
    let mut columns = Vec::new();
    for name in names {
        match setup.column_named(name) {
            Ok(index) => columns.push(index),
            Err(error) if !name.contains(',') => return Err(error),
            Err(_) => {
                for part in name.split(',') {
                    columns.push(setup.column_named(part)?);
                }
            }
        }
    }
    Ok(columns)
}

/// The flag that would supply what is missing.
fn advice(setup: &Setup) -> &'static str {
    match setup.answer() {
        None => " Name it with --target.",
        Some(answer) if answer.is_unit_assumed => " Give the unit with --unit.",
        Some(_) if setup.columns().iter().all(|column| column.role != Role::Identity) => {
            " Name it with --identity."
        }
        Some(_) => "",
    }
}
