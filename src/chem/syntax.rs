//! The grammar of SMILES. The chemistry library lets some slips through and cannot say where an
//! atom was written, so every SMILES passes here first.

use super::ParseError;

/// These limits keep the library's recursion shallow and its ring search short.
const MAX_LENGTH: usize = 5000;
const MAX_ATOMS: usize = 500;
const MAX_RINGS: usize = 64;

/// What was read last.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    /// The start, or a dot.
    Nothing,
    Atom,
    Bond,
    Open,
    Close,
}

/// Checks the grammar, and returns the place of each atom in the text, which is then ASCII.
pub fn atom_places(smiles: &str) -> Result<Vec<usize>, ParseError> {
    if let Some((at, c)) = smiles.chars().enumerate().find(|(_, c)| !c.is_ascii_graphic()) {
        return Err(ParseError::new(at, format!("unexpected {c:?}")));
    }
    if smiles.len() > MAX_LENGTH {
        return Err(ParseError::new(MAX_LENGTH, format!("more than {MAX_LENGTH} characters")));
    }
    let mut scan =
        Scan { last: Last::Nothing, atoms: vec![], branches: vec![], rings: vec![], closed: 0 };
    let mut at = 0;
    while at < smiles.len() {
        at += scan.token(&smiles[at..], at).map_err(|cause| ParseError::new(at, cause))?;
    }
    if let Some(open) = scan.branches.pop() {
        return Err(ParseError::new(open, "unclosed branch"));
    }
    if let Some((ring, open)) = scan.rings.first() {
        return Err(ParseError::new(*open, format!("unclosed ring {ring}")));
    }
    match scan.last {
        Last::Atom | Last::Close => Ok(scan.atoms),
        _ => Err(ParseError::new(at, "expected an atom")),
    }
}

struct Scan {
    last: Last,
    atoms: Vec<usize>,
    /// Where each open branch began.
    branches: Vec<usize>,
    /// The number of each open ring, and where it began.
    rings: Vec<(u8, usize)>,
    closed: usize,
}

impl Scan {
    /// Takes the token that `rest` starts with, and returns its length.
    fn token(&mut self, rest: &str, at: usize) -> Result<usize, String> {
        let after_atom = matches!(self.last, Last::Atom | Last::Close);
        let (last, length) = match rest.as_bytes() {
            [b'(', ..] if after_atom => {
                self.branches.push(at);
                (Last::Open, 1)
            }
            [b')', ..] if after_atom => {
                self.branches.pop().ok_or("no open branch to close")?;
                (Last::Close, 1)
            }
            [b'.', ..] if after_atom => (Last::Nothing, 1),
            [b'-', b'>', ..] | [b'<', b'-', ..] if after_atom || self.last == Last::Open => {
                (Last::Bond, 2)
            }
            [b'-' | b'=' | b'#' | b'$' | b':' | b'/' | b'\\', ..]
                if after_atom || self.last == Last::Open =>
            {
                (Last::Bond, 1)
            }
            [b'0'..=b'9' | b'%', ..] if after_atom || self.last == Last::Bond => {
                (Last::Atom, self.ring(rest, at)?)
            }
            _ if self.atoms.len() == MAX_ATOMS => {
                return Err(format!("more than {MAX_ATOMS} atoms"));
            }
            _ => {
                self.atoms.push(at);
                (Last::Atom, atom_length(rest)?)
            }
        };
        self.last = last;
        Ok(length)
    }

    fn ring(&mut self, rest: &str, at: usize) -> Result<usize, String> {
        let (number, length) = match *rest.as_bytes() {
            [b'%', tens @ b'0'..=b'9', ones @ b'0'..=b'9', ..] => {
                ((tens - b'0') * 10 + (ones - b'0'), 3)
            }
            [digit @ b'0'..=b'9', ..] => (digit - b'0', 1),
            _ => return Err("expected two digits after '%'".into()),
        };
        match self.rings.iter().position(|(open, _)| *open == number) {
            Some(index) => {
                self.rings.remove(index);
                self.closed += 1;
            }
            None => self.rings.push((number, at)),
        }
        if self.closed > MAX_RINGS {
            return Err(format!("more than {MAX_RINGS} rings"));
        }
        Ok(length)
    }
}

fn atom_length(rest: &str) -> Result<usize, String> {
    match rest.as_bytes() {
        [b'[', ..] => match rest[1..].find(['[', ']']).map(|end| (end, &rest[end + 1..])) {
            Some((end, close)) if close.starts_with(']') => Ok(end + 2),
            _ => Err("unclosed bracket".into()),
        },
        [b'C', b'l', ..] | [b'B', b'r', ..] => Ok(2),
        [first, ..] if b"BCNOPSFIbcnops".contains(first) => Ok(1),
        [b'*', ..] => Err("a wildcard in place of an atom".into()),
        [first, ..] if first.is_ascii_alphabetic() => Err(format!(
            "unexpected {:?} (most elements need brackets, as in [Na+])",
            *first as char
        )),
        _ => Err(format!("expected an atom, not '{}'", &rest[..1])),
    }
}
