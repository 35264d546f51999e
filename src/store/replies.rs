//! Raw replies with their exact requests, which are also the cache.

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::message::StoredMessage;
use super::{Json, RunId, Store, execute, keep_copy, rows, value};
use crate::llm::{Reply, Request};
use crate::prompt::Message;

/// A request and the whole reply that it got.
pub struct Exchange<'a> {
    pub key: [u8; 32],
    pub model: &'a str,
    pub request: &'a Request,
    pub reply: &'a Reply,
}

/// An expert's place in an answer.
#[derive(Debug, Clone, Copy)]
pub struct Seat<'a> {
    pub answer: i64,
    pub position: usize,
    pub expert: Option<&'a str>,
}

impl Store {
    /// Adds to what a run has spent. A negative amount gives back part of a reservation.
    pub fn charge(&self, run: RunId, dollars: f64) -> Result<()> {
        let sql = "UPDATE runs SET spent = max(0.0, spent + ?) WHERE id = ?";
        self.write(|db| execute(db, sql, (dollars, run)).map(drop))
    }

    pub fn is_cached(&self, key: &[u8; 32]) -> Result<bool> {
        Ok(self
            .read(|db| value::<i64>(db, "SELECT id FROM replies WHERE key = ? LIMIT 1", [key]))?
            .is_some())
    }

    /// The latest reply under the key. With a seat, it also becomes part of that answer.
    pub fn cached_reply(&self, key: &[u8; 32], seat: Option<Seat>) -> Result<Option<Reply>> {
        let sql = "SELECT id, body FROM replies WHERE key = ? ORDER BY id DESC LIMIT 1";
        let found = self.read(|db| rows(db, sql, [key], |row| row.try_into()))?.pop();
        let Some((id, Json(reply))) = found else { return Ok(None) };
        if let Some(seat) = seat {
            self.write(|db| take_seat(db, seat, id, true))?;
        }
        Ok(Some(reply))
    }

    /// Stores the reply and its place in an answer at once, so that a kill loses neither.
    pub fn save_reply(&self, exchange: &Exchange, seat: Option<Seat>) -> Result<()> {
        let Exchange { key, model, request, reply } = exchange;
        let messages: Vec<_> = request.messages.iter().map(StoredMessage::from).collect();
        let (last, opening) = messages.split_last().context("a request has no message")?;
        self.write(|db| {
            let sql = "INSERT INTO replies (key, model, opening, last, params, body) VALUES (?, ?, ?, ?, ?, ?)";
            let opening = keep_copy(db, &opening)?;
            execute(db, sql, (key, model, opening, Json(last), Json(&request.params), Json(reply)))?;
            if let Some(seat) = seat {
                take_seat(db, seat, db.last_insert_rowid(), false)?;
            }
            Ok(())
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

    /// The model's latest replies, from which to guess the length and time of the next.
    pub fn recent_replies(&self, model: &str) -> Result<Vec<Reply>> {
        let sql =
            "SELECT body FROM replies WHERE id > (SELECT max(id) - 2000 FROM replies) AND model = ?
                   ORDER BY id DESC LIMIT 30";
        self.read(|db| rows(db, sql, [model], |row| Ok(row.get::<_, Json<_>>(0)?.0)))
    }
}

fn take_seat(db: &Connection, seat: Seat, reply: i64, cached: bool) -> Result<()> {
    let params = (seat.answer, seat.position as i64, seat.expert, reply, cached);
    execute(db, "INSERT OR REPLACE INTO ballots VALUES (?, ?, ?, ?, ?)", params).map(drop)
}
