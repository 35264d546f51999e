//! The grammar of SMILES. The chemistry library lets some slips through and cannot say where an
//! atom was written, so every SMILES passes here first.

use super::ParseError;

/// These limits keep the library's recursion shallow and its ring search short.
const MAX_LENGTH: usize = 5000;
const MAX_ATOMS: usize = 500;
const MAX_RINGS: usize = 64;

/// What was read last.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// The start, or a dot.
    #[default]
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

    let mut scan = Scan::default();
    let mut at = 0;
    while at < smiles.len() {
        at += scan.token(&smiles[at..], at).map_err(|cause| ParseError::new(at, cause))?;
    }

    if let Some(Opening { at: open, .. }) = scan.branches.pop() {
        return Err(ParseError::new(open, "unclosed branch"));
    }
    if let Some((ring, open)) = scan.rings.first() {
        return Err(ParseError::new(open.at, format!("unclosed ring {ring}")));
    }
    match scan.last {
        Last::Atom | Last::Close => Ok(scan.atoms),
        _ => Err(ParseError::new(at, "expected an atom")),
    }
}

/// Where a branch or ring began in the text, and at which atom.
struct Opening {
    at: usize,
    atom: usize,
}

#[derive(Default)]
struct Scan {
    last: Last,
    atoms: Vec<usize>,
    /// The atom that the next bond starts from.
    current: usize,
    /// Pairs of atoms, the earlier first.
    bonds: Vec<[usize; 2]>,
    branches: Vec<Opening>,
    /// The open rings, by number.
    rings: Vec<(u8, Opening)>,
    closed: usize,
}

impl Scan {
    /// Takes the token that `rest` starts with, and returns its length.
    fn token(&mut self, rest: &str, at: usize) -> Result<usize, String> {
        let after_atom = matches!(self.last, Last::Atom | Last::Close);
        let (last, length) = match rest.as_bytes() {
            [b'(', ..] if after_atom => {
                self.branches.push(Opening { at, atom: self.current });
                (Last::Open, 1)
            }
            [b')', ..] if after_atom => {
                self.current = self.branches.pop().ok_or("no open branch to close")?.atom;
                (Last::Close, 1)
            }
            [b'.', ..] if after_atom => (Last::Nothing, 1),

            // A doubled backslash is an escape that someone's program left in.
            [b'-', b'>', ..] | [b'<', b'-', ..] | [b'\\', b'\\', ..]
                if after_atom || self.last == Last::Open =>
            {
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
                if self.last != Last::Nothing {
                    self.bonds.push([self.current, self.atoms.len()]);
                }
                self.current = self.atoms.len();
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
                let (_, Opening { atom: other, .. }) = self.rings.remove(index);
                let bond = [other.min(self.current), other.max(self.current)];
                if other == self.current || self.bonds.contains(&bond) {
                    return Err(format!("fewer than three atoms in ring {number}"));
                }
                self.bonds.push(bond);
                self.closed += 1;
            }
            None => self.rings.push((number, Opening { at, atom: self.current })),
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
