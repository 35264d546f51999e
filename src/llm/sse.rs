//! Server-sent events, with a bound on what is held, and tolerant of a missing last blank line.

/// How comments and the fields that carry nothing for us begin.
const IGNORED: [&[u8]; 4] = [b":", b"event:", b"id:", b"retry:"];

/// Cuts a body's bytes into the data of its events.
#[derive(Default)]
pub struct Events {
    buffer: Vec<u8>,
    /// Where the unread part of the buffer starts.
    start: usize,
    /// How much of the unread part is known to hold no line end.
    searched: usize,
    after_return: bool,
    data: Vec<u8>,
    other: Vec<u8>,
}

impl Events {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend_from_slice(bytes);
    }

    /// Marks the end of the body, which completes its last event.
    pub fn close(&mut self) {
        self.push(b"\n\n\n");
    }

    /// How many bytes wait for the end of a line or an event.
    pub fn held(&self) -> usize {
        self.buffer.len() - self.start + self.data.len() + self.other.len()
    }

    /// The lines that belong to no event: the whole body, when a server does not stream.
    pub fn other(&self) -> &[u8] {
        self.other.trim_ascii()
    }

    /// The data of the next complete event.
    pub fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            let unread = &self.buffer[self.start..];
            let Some(end) = unread[self.searched..].iter().position(|b| b"\r\n".contains(b)) else {
                self.searched = unread.len();
                return None;
            };

            let length = std::mem::take(&mut self.searched) + end;
            let line = &unread[..length];
            let is_return = unread[length] == b'\r';
            let ends_crlf = self.after_return && !is_return;
            self.after_return = is_return;
            self.start += length + 1;

            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
            if let Some(data) = line.strip_prefix(b"data:") {
                self.data.extend_from_slice(data);
                self.data.push(b'\n');
            } else if let Some(error) = line.strip_prefix(b"error:") {
                // llama.cpp has sent its errors in a field of their own.
                self.data = [b"{\"error\":", error, b"}"].concat();
            } else if line.is_empty() {
                if !ends_crlf && !self.data.is_empty() {
                    return Some(std::mem::take(&mut self.data));
                }
            } else if !IGNORED.iter().any(|field| line.starts_with(field)) {
                self.other.extend_from_slice(line);
                self.other.push(b'\n');
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_for_every_line_end_and_split() {
        let body =
            "\u{feff}data: é\n\n: keep-alive\n\nevent: x\ndata:1\ndata:2\n\nid: 3\ndata: last";
        for line_end in ["\n", "\r\n", "\r"] {
            let body = body.replace('\n', line_end);
            for size in 1..body.len() {
                let (mut events, mut found) = (Events::default(), Vec::new());
                for piece in body.as_bytes().chunks(size) {
                    events.push(piece);
                    found.extend(std::iter::from_fn(|| events.next()));
                }
                events.close();
                found.extend(events.next());
                let found: Vec<_> = found.iter().map(|data| data.trim_ascii()).collect();
                assert_eq!(found, ["é", "1\n2", "last"].map(str::as_bytes));
                assert_eq!(events.other(), b"");
            }
        }
    }
}
