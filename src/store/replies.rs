//! Raw replies with their exact requests, which are also the cache.

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::message::StoredMessage;
use super::{Json, RunId, Store, execute, keep_copy, rows, value};
use crate::llm::{Reply, Request};
use crate::prompt::Message;

const RECENT: &str = "id > (SELECT max(id) - 2000 FROM replies) AND model = ?1";

/// A request and the whole reply that it got.
pub struct Exchange {
    pub key: [u8; 32],
    pub model: String,
    pub request: Request,
    pub reply: Reply,
}

/// What a reply is kept for. Once its owners are deleted, so is the reply.
#[derive(Debug, Clone)]
pub enum Owner {
    Answer(Slot),
    Session(i64),
    Nobody,
}

/// An expert's place in an answer.
#[derive(Debug, Clone)]
pub struct Slot {
    pub answer: i64,
    pub position: usize,
    pub expert: Option<String>,
    /// What the expert was sent after the reply that is in this place now, if any.
    pub response: Vec<Message>,
}

impl Store {
    /// Adds to what a run has spent. A negative amount gives back part of a reservation.
    pub fn charge(&self, run: RunId, dollars: f64) -> Result<()> {
        let sql = "UPDATE runs SET spent = max(0.0, spent + ?) WHERE id = ?";
        self.write(|db| execute(db, sql, (dollars, run)).map(drop))
    }

    /// Whether there is a reply under any of the keys.
    pub fn is_cached(&self, keys: &[[u8; 32]]) -> Result<bool> {
        let sql = "SELECT id FROM replies WHERE key = ? LIMIT 1";
        self.read(|db| {
            for key in keys {
                if value::<i64>(db, sql, [key])?.is_some() {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// The latest reply under the first of the keys that has one. It also becomes the owner's.
    pub fn cached_reply(&self, keys: &[[u8; 32]], owner: &Owner) -> Result<Option<Reply>> {
        let sql = "SELECT id, body FROM replies WHERE key = ? ORDER BY id DESC LIMIT 1";
        for key in keys {
            let found = self.read(|db| rows(db, sql, [key], |row| row.try_into()))?.pop();
            if let Some((id, Json(reply))) = found {
                self.write(|db| give(db, owner, id, true))?;
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    /// Stores the reply and gives it to its owner at once, so that a kill loses neither.
    pub fn save_reply(&self, exchange: &Exchange, owner: &Owner) -> Result<()> {
        let Exchange { key, model, request, reply } = exchange;
        let messages: Vec<_> = request.messages.iter().map(StoredMessage::from).collect();
        let (last, opening) = messages.split_last().context("a request has no message")?;
        let sql = "INSERT INTO replies (key, model, opening, last, params, body)
                   VALUES (?, ?, ?, ?, ?, ?)";

        self.write(|db| {
            let opening = keep_copy(db, &opening)?;
            execute(
                db,
                sql,
                (key, model, opening, Json(last), Json(&request.params), Json(reply)),
            )?;
            give(db, owner, db.last_insert_rowid(), false)
        })
    }

    /// The messages that each expert of an answer was sent.
    pub fn requests(&self, answer: i64) -> Result<Vec<Vec<Message>>> {
        let sql = "SELECT copies.body, last FROM ballots JOIN replies ON replies.id = reply
                   JOIN copies ON digest = opening WHERE answer = ? ORDER BY position";
        self.read(|db| {
            rows(db, sql, [answer], |row| {
                let (Json(opening), Json(last)): (Json<Vec<StoredMessage>>, _) = row.try_into()?;
                Ok(opening.into_iter().chain([last]).map(Message::from).collect())
            })
        })
    }

    /// The model's latest replies, from which to guess the length and time of the next: those to
    /// direct questions, or else all others.
    pub fn recent_replies(&self, model: &str, direct: bool) -> Result<Vec<Reply>> {
        let sql = format!(
            "SELECT body FROM replies WHERE {RECENT} AND ?2 = EXISTS (
                 SELECT 1 FROM ballots b JOIN answers a ON a.id = b.answer
                 JOIN trials t ON t.id = a.trial
                 WHERE b.reply = replies.id AND t.conditions ->> 'direct')
             ORDER BY id DESC LIMIT 30"
        );
        self.read(|db| rows(db, &sql, (model, direct), |row| Ok(row.get::<_, Json<_>>(0)?.0)))
    }

    /// Whether any of the latest replies is this model's.
    pub fn has_recent_reply(&self, model: &str) -> Result<bool> {
        let sql = format!("SELECT id FROM replies WHERE {RECENT} LIMIT 1");
        Ok(self.read(|db| value::<i64>(db, &sql, [model]))?.is_some())
    }
}

fn give(db: &Connection, owner: &Owner, reply: i64, cached: bool) -> Result<()> {
    match owner {
        Owner::Answer(slot) => fill(db, slot, reply, cached),
        Owner::Session(session) => {
            execute(db, "INSERT OR IGNORE INTO side_replies VALUES (?, ?)", (session, reply))
                .map(drop)
        }
        Owner::Nobody => Ok(()),
    }
}

fn fill(db: &Connection, slot: &Slot, reply: i64, cached: bool) -> Result<()> {
    let Slot { answer, position, expert, response } = slot;
    let position = *position as i64;

    if !response.is_empty() {
        let keep_turn = "
            INSERT INTO turns
            SELECT answer, position, (SELECT count(*) FROM turns WHERE answer = ?1 AND position = ?2),
                   reply, cached, ?3
            FROM ballots WHERE answer = ?1 AND position = ?2";
        let response: Vec<_> = response.iter().map(StoredMessage::from).collect();
        execute(db, keep_turn, (answer, position, Json(response)))?;
    }
    let ballot = (answer, position, expert, reply, cached);
    execute(db, "INSERT OR REPLACE INTO ballots VALUES (?, ?, ?, ?, ?)", ballot).map(drop)
}
