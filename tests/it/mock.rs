//! A loopback model server whose every response is scripted by the test.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// A request as the server received it.
#[derive(Debug, Clone)]
pub struct Request {
    /// Counts from 0, in order of arrival.
    pub number: usize,
    /// With the query.
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null when there is none.
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Whether any message holds the text.
    pub fn says(&self, text: &str) -> bool {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter_map(|message| message["content"].as_str()).any(|said| said.contains(text))
    }

    /// The results of tools that the request returns, in order.
    pub fn tool_results(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        let results = messages.filter(|message| message["role"] == "tool");
        results.filter_map(|message| message["content"].as_str()).collect()
    }

    /// The text of the last message: the question.
    pub fn question(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }
}

/// What follows the last piece of a response.
#[derive(Debug, Clone)]
enum Ending {
    Whole,
    Cut,
    Stall,
    Repeat(Vec<u8>),
}

/// A scripted response.
#[derive(Debug, Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    pieces: Vec<Vec<u8>>,
    ending: Ending,
    delay: Duration,
    pace: Duration,
}

impl Response {
    /// A whole reply in OpenAI's format, streamed a word at a time.
    pub fn text(text: &str) -> Self {
        Self::finishing(text, "stop")
    }

    /// The same with a finish reason, such as `length`. Usage is 100 tokens in, one a word out.
    pub fn finishing(text: &str, reason: &str) -> Self {
        let words = text.split_inclusive(' ');
        let usage = json!({"prompt_tokens": 100, "completion_tokens": words.clone().count()});
        let mut events: Vec<_> = words.map(|word| Self::delta(json!({"content": word}))).collect();
        events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
        events.push(json!({"choices": [], "usage": usage}));
        Self::events(events).then("data: [DONE]\n\n")
    }

    /// Calls of tools, as name and arguments, with the ids `id0`, `id1` and so on. The arguments
    /// are streamed in two pieces.
    pub fn calling(calls: &[(&str, &str)]) -> Self {
        let mut events = Vec::new();
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let (start, rest) = arguments.split_at(arguments.floor_char_boundary(3));
            let function = json!({"name": name, "arguments": start});
            let opening = json!({"index": index, "id": format!("id{index}"), "function": function});
            let closing = json!({"index": index, "function": {"arguments": rest}});
            events
                .extend([opening, closing].map(|call| Self::delta(json!({"tool_calls": [call]}))));
        }
        events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}));
        events
            .push(json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}));
        Self::events(events).then("data: [DONE]\n\n")
    }

    /// A whole reply with a finish reason and these counts of tokens.
    pub fn counted(text: &str, reason: &str, usage: Value) -> Self {
        let choice = json!({"index": 0, "delta": {"content": text}, "finish_reason": reason});
        Self::events([json!({"choices": [choice], "usage": usage})]).then("data: [DONE]\n\n")
    }

    /// One event of OpenAI's stream.
    pub fn delta(delta: Value) -> Value {
        json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
    }

    /// A stream of exactly these events.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let stream = Self::empty(200, "text/event-stream");
        events.into_iter().fold(stream, |stream, event| stream.then(format!("data: {event}\n\n")))
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::empty(status, "application/json").then(body.to_string())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    /// A 429 with this `Retry-After`.
    pub fn rate_limited(seconds: &str) -> Self {
        Self::error(429, "slow down").header("retry-after", seconds)
    }

    /// A response with no body yet.
    pub fn empty(status: u16, content_type: &str) -> Self {
        let (delay, pace) = (Duration::ZERO, Duration::ZERO);
        let headers = vec![("content-type".into(), content_type.into())];
        Self { status, headers, pieces: Vec::new(), ending: Ending::Whole, delay, pace }
    }

    /// Adds raw bytes to the body.
    pub fn then(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.pieces.push(bytes.into());
        self
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Waits before the first byte.
    pub fn after_ms(self, ms: u64) -> Self {
        Self { delay: Duration::from_millis(ms), ..self }
    }

    /// Waits before each piece.
    pub fn paced_ms(self, ms: u64) -> Self {
        Self { pace: Duration::from_millis(ms), ..self }
    }

    /// Drops the connection before the finish reason.
    pub fn cut(self) -> Self {
        self.unfinished(Ending::Cut)
    }

    /// Falls silent before the finish reason, until the client leaves.
    pub fn stalled(self) -> Self {
        self.unfinished(Ending::Stall)
    }

    /// Sends an error event in place of the finish reason.
    pub fn failing(self) -> Self {
        let event = json!({"error": {"message": "the model crashed", "code": 500}});
        self.unfinished(Ending::Whole).then(format!("data: {event}\n\n"))
    }

    /// Repeats these bytes in place of the finish reason, until the client leaves.
    pub fn endless(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.unfinished(Ending::Repeat(bytes.into()))
    }

    /// Sends the same body in pieces of three bytes, which splits characters.
    pub fn split(self) -> Self {
        Self { pieces: self.pieces.concat().chunks(3).map(Vec::from).collect(), ..self }
    }

    fn unfinished(mut self, ending: Ending) -> Self {
        let finishes = |piece: &Vec<u8>| String::from_utf8_lossy(piece).contains("_reason\":\"");
        self.pieces.truncate(self.pieces.iter().position(finishes).unwrap_or(usize::MAX));
        Self { ending, ..self }
    }

    /// An error means that the connection is over.
    fn send(&self, stream: &mut (impl Read + Write)) -> io::Result<()> {
        thread::sleep(self.delay);
        let mut head = format!("HTTP/1.1 {} Mock\r\ntransfer-encoding: chunked\r\n", self.status);
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        stream.write_all((head + "\r\n").as_bytes())?;
        let mut chunk = |bytes: &[u8]| {
            thread::sleep(self.pace);
            stream
                .write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
        };
        self.pieces.iter().try_for_each(|piece| chunk(piece))?;
        match &self.ending {
            Ending::Whole => return stream.write_all(b"0\r\n\r\n"),
            Ending::Repeat(bytes) => loop {
                chunk(bytes)?;
            },
            Ending::Stall => drop(io::copy(stream, &mut io::sink())),
            Ending::Cut => {}
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}

struct Script {
    handler: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

impl Script {
    fn serve(&self, stream: impl Read + Write) -> Option<()> {
        let mut reader = BufReader::new(stream);
        loop {
            let mut request = read_request(&mut reader)?;
            if self.stopped.load(Ordering::SeqCst) {
                return None;
            }
            let mut requests = self.requests.lock().unwrap();
            request.number = requests.len();
            requests.push(request.clone());
            drop(requests);
            (self.handler)(&request).send(reader.get_mut()).ok()?;
        }
    }
}

fn read_request(reader: &mut impl BufRead) -> Option<Request> {
    let mut lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let header = |line: String| {
        let (name, value) = line.split_once(':')?;
        Some((name.to_lowercase(), value.trim().to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Ok(0), |n| n.parse()).ok()?];
    reader.read_exact(&mut body).ok()?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Some(Request { number: 0, path, headers, body })
}

/// A connection, or a layer such as TLS over one.
pub trait Duplex: Read + Write {}
impl<T: Read + Write> Duplex for T {}

/// The server. It stops when dropped.
pub struct Mock {
    address: SocketAddr,
    script: Arc<Script>,
}

impl Mock {
    /// The handler runs on each connection's own thread, so it may block.
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::layered(|stream| Box::new(stream), handler)
    }

    /// Gives every request the same reply.
    pub fn replying(text: &str) -> Self {
        let response = Response::text(text);
        Self::start(move |_| response.clone())
    }

    /// Chooses an option by the question's length, so that scores vary and repeat.
    pub fn guess(request: &Request) -> Response {
        Response::text(&format!("Answer: {}", ["A", "B", "C"][request.question().len() % 3]))
    }

    /// Gives these responses in turn, and the last one from then on.
    pub fn scripted(responses: impl Into<Vec<Response>>) -> Self {
        let responses = responses.into();
        Self::start(move |request| responses[request.number.min(responses.len() - 1)].clone())
    }

    /// Like `start`, with each connection wrapped in a layer.
    pub fn layered(
        layer: fn(TcpStream) -> Box<dyn Duplex>,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (requests, stopped) = Default::default();
        let script = Arc::new(Script { handler: Box::new(handler), requests, stopped });
        let mock = Self { address: listener.local_addr().unwrap(), script: script.clone() };
        thread::spawn(move || {
            let connections = listener.incoming().flatten();
            for stream in connections.take_while(|_| !script.stopped.load(Ordering::SeqCst)) {
                let script = script.clone();
                let _ = stream.set_nodelay(true);
                thread::spawn(move || script.serve(layer(stream)));
            }
        });
        mock
    }

    /// The base URL, ending in `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.script.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address).map(|stream| stream.shutdown(Shutdown::Both));
    }
}
