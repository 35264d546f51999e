//! From format 1 to format 2: the conditions of trials, searches and places are recovered from
//! the settings that format 1 kept for a whole run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rusqlite::Transaction;
use rusqlite_migration::HookResult;
use serde::Deserialize;
use serde_json::json;

use super::conditions::{Conditions, ModelRef};
use super::sql::Json;
use crate::dataset::Form;
use crate::grade::judge::Scope;
use crate::llm::{LOCAL, Params, provider_of};

/// The settings of format 1 that decide a score.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldSettings {
    base_url: Option<String>,
    params: Params,
    quick: bool,
    judge: Option<String>,
    judge_url: Option<String>,
    judge_scope: Scope,
    reflector: Option<String>,
}

impl OldSettings {
    fn conditions(&self, model: &str) -> Conditions {
        Conditions {
            model: model_at(model, &self.base_url),
            params: self.params.clone(),
            quick: self.quick,
            judge: self.judge.as_deref().map(|judge| model_at(judge, &self.judge_url)),
            judge_scope: self.judge_scope,
            ..Conditions::default()
        }
    }

    fn reflector(&self, model: &str) -> Option<ModelRef> {
        let reflector = self.reflector.as_deref()?;
        let shares = [LOCAL, provider_of(reflector)].contains(&provider_of(model));
        Some(model_at(reflector, if shares { &self.base_url } else { &None }))
    }
}

fn model_at(name: &str, address: &Option<String>) -> ModelRef {
    ModelRef::new(name, address.clone().filter(|_| provider_of(name) != LOCAL))
}

pub fn to_format_2(db: &Transaction) -> HookResult {
    recover_trials(db)?;
    recover_searches(db)?;
    recover_places(db)?;
    mark_reruns_of_misses(db)?;
    Ok(())
}

fn all_rows<T>(db: &Transaction, sql: &str) -> rusqlite::Result<Vec<T>>
where
    T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>,
{
    db.prepare(sql)?.query_map([], |row| row.try_into())?.collect()
}

fn recover_trials(db: &Transaction) -> rusqlite::Result<()> {
    let sql = "
        SELECT t.id, t.model, r.settings,
               EXISTS (SELECT 1 FROM answers WHERE trial = t.id AND grades ->> 'judge' IS NOT NULL),
               (SELECT body ->> '$.rubric.task.answer.kind' FROM answers
                JOIN copies ON digest = question WHERE trial = t.id)
        FROM trials t JOIN runs r ON r.id = t.run";

    for row in all_rows::<(i64, String, String, bool, Option<String>)>(db, sql)? {
        let (trial, model, settings, is_judged, kind) = row;
        let settings = serde_json::from_str::<OldSettings>(&settings).ok();

        let lost = match &settings {
            None => Some("settings"),
            // `rescore --judge` did not note its judge.
            Some(settings) if is_judged && settings.judge.is_none() => Some("judge"),
            Some(_) => None,
        };
        let form = match kind.as_deref() {
            Some("intervals" | "values" | "fixed") => Some(Form::Options),
            Some("number") => Some(Form::Value),
            _ => None,
        };
        let conditions = Conditions {
            form,
            lost: lost.map(str::to_owned),
            ..settings.unwrap_or_default().conditions(&model)
        };
        db.execute("UPDATE trials SET conditions = ? WHERE id = ?", (Json(conditions), trial))?;
    }
    Ok(())
}

fn recover_searches(db: &Transaction) -> rusqlite::Result<()> {
    let sql =
        "SELECT id, body ->> 'model', body -> 'settings' FROM documents WHERE kind = 'search'";
    let add = "UPDATE documents
               SET body = json_set(body, '$.conditions', json(?), '$.reflector', json(?))
               WHERE id = ?";

    for (id, model, Json(settings)) in all_rows::<(i64, String, Json<OldSettings>)>(db, sql)? {
        db.execute(add, (Json(settings.conditions(&model)), Json(settings.reflector(&model)), id))?;
    }
    Ok(())
}

fn recover_places(db: &Transaction) -> rusqlite::Result<()> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct OldPlace {
        model: Option<String>,
        settings: OldSettings,
    }

    let sql = "SELECT id, place FROM sessions WHERE place IS NOT NULL";
    let add = "UPDATE sessions SET place = json_set(place, '$.choices', json(?)) WHERE id = ?";

    for (session, place) in all_rows::<(i64, String)>(db, sql)? {
        let Ok(OldPlace { model, settings }) = serde_json::from_str(&place) else { continue };
        let conditions = settings.conditions(model.as_deref().unwrap_or_default());

        let models = conditions.judge.iter().chain([&conditions.model]);
        let addresses: BTreeMap<&str, &String> = models
            .filter_map(|model| Some((provider_of(&model.name), model.address.as_ref()?)))
            .collect();
        let choices = json!({
            "models": Vec::from_iter(model),
            "addresses": addresses,
            "temperature": settings.params.temperature,
            "max_tokens": settings.params.max_tokens,
            "quick": settings.quick,
            "judge": settings.judge,
            "judge_all": settings.judge_scope == Scope::All,
            "reflector": settings.reflector,
        });
        db.execute(add, (Json(choices), session))?;
    }
    Ok(())
}

/// Format 1 did not mark them. A batch is taken for one if it asked exactly what an earlier batch
/// of its session had missed, where that batch had not missed everything; or if it took new
/// samples, which no other batch did.
fn mark_reruns_of_misses(db: &Transaction) -> rusqlite::Result<()> {
    #[derive(Default)]
    struct Batch {
        asked: BTreeSet<String>,
        missed: BTreeSet<String>,
    }

    let sql = "
        SELECT r.session, r.id, t.strategy || ' ' || t.model || ' ' || a.question_id,
               coalesce(o.score, a.score, 1) < 1
        FROM answers a JOIN trials t ON t.id = a.trial JOIN runs r ON r.id = a.run
        LEFT JOIN overrides o ON o.session = r.session AND o.fingerprint = a.fingerprint
        WHERE r.kind = 'batch'";
    let mut batches = BTreeMap::<(i64, i64), Batch>::new();
    for (session, run, question, is_missed) in all_rows::<(i64, i64, String, bool)>(db, sql)? {
        let batch = batches.entry((session, run)).or_default();
        if is_missed {
            batch.missed.insert(question.clone());
        }
        batch.asked.insert(question);
    }

    let mut earlier_misses = HashSet::new();
    for ((session, run), batch) in &batches {
        if earlier_misses.contains(&(session, &batch.asked)) {
            db.execute("UPDATE runs SET sample = 'misses' WHERE id = ?", [run])?;
        }
        if batch.missed.len() < batch.asked.len() {
            earlier_misses.insert((session, &batch.missed));
        }
    }

    let took_new_samples = "
        UPDATE runs SET sample = 'misses' WHERE kind = 'batch' AND id IN
            (SELECT run FROM answers GROUP BY run, trial, question_id HAVING min(repeat) > 0)";
    db.execute(took_new_samples, []).map(drop)
}
