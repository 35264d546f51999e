//! A hub on loopback for tests, with a store for large files at another origin.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use sha2::Digest;
use tempfile::TempDir;

use crate::llm::local::fixture;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// What goes wrong with one request for weights.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Closes the connection after 1,000 bytes.
    Cut,
    /// Sends 1,000 bytes and then nothing.
    Stall,
    IgnoreRange,
    Corrupt,
    Busy,
    /// A 429 whose window ends in a second.
    Limited,
}

pub struct Server {
    pub url: String,
    store_url: String,
    pub model: TempDir,
    pub faults: Mutex<VecDeque<Fault>>,
    /// The status and headers with which to answer every request.
    pub refusal: Mutex<Option<String>>,
    /// The head of each request, in lower case.
    seen: Mutex<Vec<String>>,
}

impl Server {
    /// Serves a tiny model as `lab/tiny`, to which `lab/old` has been renamed.
    pub fn start(kind: &str) -> Arc<Self> {
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [url, store_url] =
            listeners.each_ref().map(|l| format!("http://{}", l.local_addr().unwrap()));
        let server = Arc::new(Self {
            url,
            store_url,
            model: fixture::folder(kind),
            faults: Mutex::default(),
            refusal: Mutex::default(),
            seen: Mutex::default(),
        });

        for listener in listeners {
            let server = Arc::downgrade(&server);
            std::thread::spawn(move || {
                for stream in listener.incoming().flatten() {
                    if let Some(server) = server.upgrade() {
                        server.answer(&stream).ok();
                    }
                }
            });
        }
        server
    }

    /// The requests so far that contain `text`.
    pub fn seen(&self, text: &str) -> Vec<String> {
        self.seen.lock().unwrap().iter().filter(|head| head.contains(text)).cloned().collect()
    }

    fn answer(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let head =
            lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        let head = head.to_lowercase();
        self.seen.lock().unwrap().push(head.clone());

        let is_store = head.starts_with("get /store/");
        let fault = if is_store { self.faults.lock().unwrap().pop_front() } else { None };
        let (status, mut body) = self.response(&head, fault);
        write!(
            stream,
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        )?;

        match fault {
            _ if head.starts_with("head") => body.clear(),
            Some(Fault::Cut | Fault::Stall) => body.truncate(1000),
            Some(Fault::Corrupt) => body[2000] ^= 1,
            _ => {}
        }
        stream.write_all(&body)?;
        if fault == Some(Fault::Stall) {
            lines.for_each(drop);
            self.seen.lock().unwrap().push("hung up".into());
        }
        Ok(())
    }

    fn response(&self, head: &str, fault: Option<Fault>) -> (String, Vec<u8>) {
        let path = head.split(' ').nth(1).unwrap_or_default();
        let name = path.rsplit('/').next().unwrap_or_default();
        let bare = |status: String| (status, b"note".to_vec());
        if let Some(refusal) = self.refusal.lock().unwrap().clone() {
            return bare(refusal);
        }
        if let Some(rest) = path.strip_prefix("/lab/old/") {
            return bare(format!("307 Moved\r\nlocation: /lab/tiny/{rest}"));
        }
        let Ok(file) = std::fs::read(self.model.path().join(name)) else {
            return bare("404 No\r\nx-error-code: EntryNotFound".into());
        };

        let range =
            head.lines().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
        if path.starts_with("/store/") {
            return match (fault, range) {
                (Some(Fault::Busy), _) => bare("503 Busy".into()),
                (Some(Fault::Limited), _) => {
                    bare("429 Slow\r\nratelimit: \"resolvers\";r=0;t=1".into())
                }
                (Some(Fault::IgnoreRange), _) | (_, None) => ("200 OK".into(), file),
                (_, Some(from)) => ("206 Part".into(), file[from.parse().unwrap()..].to_vec()),
            };
        }

        if name.ends_with(".safetensors") {
            return bare(format!(
                "302 Found\r\nx-repo-commit: {COMMIT}\r\netag: \"pointer\"\r\nx-linked-etag: \"{:x}\"\r\n\
                 x-linked-size: {}\r\nlocation: {}/store/{name}",
                sha2::Sha256::digest(&file),
                file.len(),
                self.store_url
            ));
        }
        let digest =
            sha1::Sha1::new_with_prefix(format!("blob {}\0", file.len())).chain_update(&file);
        (format!("200 OK\r\nx-repo-commit: {COMMIT}\r\netag: W/\"{:x}\"", digest.finalize()), file)
    }
}
