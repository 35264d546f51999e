//! `material`: the session's own materials, truths and questions.

use anyhow::Result;

use super::{Exit, Shared, out};
use crate::dataset::Dataset;
use crate::engine::{Own, Workspace};
use crate::error::bad_input;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a material; its computed properties become its truths
    Add {
        /// A SMILES, a formula, or an EC number with or without the enzyme's name
        text: String,
        /// What to call it
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
        /// The unit cell in Å and degrees
        #[arg(
            long,
            default_value = "",
            hide_default_value = true,
            value_name = "A,B,C[,ALPHA,BETA,GAMMA]"
        )]
        cell: String,
        /// Formula units in the cell
        #[arg(long, default_value = "", hide_default_value = true)]
        z: String,
    },
    /// Give a material's truth for a task
    Truth {
        #[arg(id = "MATERIAL")]
        material: String,
        #[arg(id = "TASK")]
        task: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Add a free question about a material, and print its task's id
    Question {
        #[arg(id = "MATERIAL")]
        material: String,
        question: String,
        /// Without one, the question runs ungraded
        #[arg(default_value = "", hide_default_value = true, allow_hyphen_values = true)]
        answer: String,
    },
    /// List what you have added to this session
    List,
    /// Remove a material that you added, or what you added to one of the dataset
    Remove { name: String },
}

pub fn run(args: Args, shared: &Shared) -> Result<Exit> {
    let (engine, Workspace { session, dataset, .. }) = shared.engine_and_workspace()?;

    match args.action {
        Action::Add { text, name, cell, z } => {
            let own = Own::identify(&text, &name, &cell, &z)?;
            own.check_new(&dataset)?;
            engine.amend(&session, own.clone())?;
            if let Some(remark) = own.remark() {
                out::note(remark);
            }
            print(&[own], shared.json)?;
        }
        Action::Truth { material, task, value } => {
            let question = dataset.question(&material, &task, shared.seed)?;
            let mut own = Own::about(&question.domain, &question.material)?;
            own.set_truth(question.task(), &value)?;
            engine.amend(&session, own)?;
        }
        Action::Question { material, question, answer } => {
            let mut own = named(&dataset, &material)?;
            let task = own.add_question(&dataset, question.trim(), answer.trim())?;
            engine.amend(&session, own)?;
            out::line(task)?;
        }
        Action::List => print(&engine.own_materials(&session)?, shared.json)?,
        Action::Remove { name } => engine.forget(&session, &name)?,
    }
    Ok(Exit::Done)
}

fn named(dataset: &Dataset, name: &str) -> Result<Own> {
    let found =
        dataset.domains.iter().find_map(|domain| Some((domain, *domain.named(name).first()?)));
    let (domain, material) = found.ok_or_else(|| bad_input!("there is no material \"{name}\""))?;
    Ok(Own::about(&domain.id, material)?)
}

fn print(materials: &[Own], as_json: bool) -> std::io::Result<()> {
    for own in materials {
        if as_json {
            out::json(own)?;
            continue;
        }
        let values =
            own.values.iter().map(|(column, value)| vec![format!("  {column}"), value.clone()]);
        let table = text::columns(&values.collect::<Vec<_>>());
        out::write(&format!("{} ({})\n{table}", own.name, own.domain))?;
    }
    Ok(())
}
