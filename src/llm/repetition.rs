//! Noticing that a reply goes round in a loop.

const FEWEST_REPEATS: usize = 4;
const LONGEST_UNIT: usize = 4000;
/// A passage of this many bytes has no honest reason to come four times in a row.
const PASSAGE: usize = 80;
/// A short line has one: the CH2 groups of a fatty acid, counted one by one.
const SPAN_OF_LINES: usize = 800;
/// So has text without spaces: a polymer's SMILES, or a protein's repeats.
const SPAN_OF_SYMBOLS: usize = 3000;

/// How many bytes at the end of the text are one unit written again and again, if that is a loop.
pub fn looped_bytes(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let span = |unit: usize| {
        let earlier = bytes.iter().rev().skip(unit);
        unit + bytes.iter().rev().zip(earlier).take_while(|(a, b)| a == b).count()
    };

    // The shortest unit decides, since its multiples repeat too.
    let units = 1..=LONGEST_UNIT.min(bytes.len() / FEWEST_REPEATS);
    let mut spans = units.map(|unit| (unit, span(unit)));
    let (unit, span) = spans.find(|&(unit, span)| span >= FEWEST_REPEATS * unit.max(PASSAGE))?;

    let has_spaces = bytes[bytes.len() - unit..].iter().any(u8::is_ascii_whitespace);
    let is_loop = match has_spaces {
        true => unit >= PASSAGE || span >= SPAN_OF_LINES,
        false => span >= SPAN_OF_SYMBOLS,
    };
    is_loop.then_some(span)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_line_or_symbol_that_keeps_coming_is_a_loop() {
        let passage = "The molecule has a polar group, so it dissolves. But its ring is large, \
                       so it does not dissolve.\n";
        for (unit, times) in [(passage, 4), ("It is polar. ", 62), ("\n", 800), ("水", 1000)] {
            let text = |times| format!("Let me think:{}", unit.repeat(times));
            assert_eq!(looped_bytes(&text(times)), Some(unit.len() * times), "{unit}");
            assert_eq!(looped_bytes(&text(times - 1)), None, "{unit}");
        }
    }

    #[test]
    fn the_repeats_of_chemistry_are_no_loop() {
        let numbered: String = (1..99).map(|n| format!("Atom {n} is an sp3 carbon.\n")).collect();
        let stearic_acid = "- CH2 group: adds 14.03 g/mol to the sum\n".repeat(16);
        for text in ["OCC".repeat(200), "GPP".repeat(340), stearic_acid, numbered, String::new()] {
            assert_eq!(looped_bytes(&text), None, "{text}");
        }
    }
}
