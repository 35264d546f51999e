//! Electronegativities, and the oxidation states that a formula makes likely.

use super::{Formula, trimmed};

/// Each element with its Pauling electronegativity and its usual oxidation states, likeliest first.
#[rustfmt::skip]
const ELEMENTS: [(&str, f64, &[i8]); 91] = [
    ("H", 2.2, &[1, -1]), ("Li", 0.98, &[1]), ("Be", 1.57, &[2]), ("B", 2.04, &[3]),
    ("C", 2.55, &[4, -4]), ("N", 3.04, &[-3, 5, 3]), ("O", 3.44, &[-2, -1]), ("F", 3.98, &[-1]),
    ("Na", 0.93, &[1]), ("Mg", 1.31, &[2]), ("Al", 1.61, &[3]), ("Si", 1.9, &[4, -4]),
    ("P", 2.19, &[5, -3, 3]), ("S", 2.58, &[-2, 6, 4, -1]), ("Cl", 3.16, &[-1, 7, 5]),
    ("K", 0.82, &[1]), ("Ca", 1.0, &[2]), ("Sc", 1.36, &[3]), ("Ti", 1.54, &[4, 3, 2]),
    ("V", 1.63, &[5, 3, 4, 2]), ("Cr", 1.66, &[3, 6, 2, 4, 5]), ("Mn", 1.55, &[2, 3, 4, 7, 5, 6]),
    ("Fe", 1.83, &[3, 2, 4]), ("Co", 1.88, &[2, 3, 4]), ("Ni", 1.91, &[2, 3, 4]),
    ("Cu", 1.9, &[2, 1, 3]), ("Zn", 1.65, &[2]), ("Ga", 1.81, &[3, 1]), ("Ge", 2.01, &[4, 2, -4]),
    ("As", 2.18, &[5, 3, -3]), ("Se", 2.55, &[-2, 4, 6, -1]), ("Br", 2.96, &[-1, 5]),
    ("Kr", 3.0, &[2]), ("Rb", 0.82, &[1]), ("Sr", 0.95, &[2]), ("Y", 1.22, &[3]),
    ("Zr", 1.33, &[4, 3]), ("Nb", 1.6, &[5, 4, 3]), ("Mo", 2.16, &[6, 4, 5, 3, 2]),
    ("Tc", 1.9, &[7, 4]), ("Ru", 2.2, &[4, 3, 5, 2, 6]), ("Rh", 2.28, &[3, 4]),
    ("Pd", 2.2, &[2, 4]), ("Ag", 1.93, &[1, 2, 3]), ("Cd", 1.69, &[2]), ("In", 1.78, &[3, 1]),
    ("Sn", 1.96, &[4, 2]), ("Sb", 2.05, &[3, 5, -3]), ("Te", 2.1, &[-2, 4, 6, -1]),
    ("I", 2.66, &[-1, 5, 7]), ("Xe", 2.6, &[2, 4, 6]), ("Cs", 0.79, &[1]), ("Ba", 0.89, &[2]),
    ("La", 1.1, &[3]), ("Ce", 1.12, &[3, 4]), ("Pr", 1.13, &[3, 4]), ("Nd", 1.14, &[3]),
    ("Pm", 1.13, &[3]), ("Sm", 1.17, &[3, 2]), ("Eu", 1.2, &[3, 2]), ("Gd", 1.2, &[3]),
    ("Tb", 1.1, &[3, 4]), ("Dy", 1.22, &[3]), ("Ho", 1.23, &[3]), ("Er", 1.24, &[3]),
    ("Tm", 1.25, &[3, 2]), ("Yb", 1.1, &[3, 2]), ("Lu", 1.27, &[3]), ("Hf", 1.3, &[4]),
    ("Ta", 1.5, &[5, 4, 3]), ("W", 2.36, &[6, 4, 5]), ("Re", 1.9, &[7, 4, 6, 5, 3]),
    ("Os", 2.2, &[4, 6, 5, 8]), ("Ir", 2.2, &[4, 3, 5]), ("Pt", 2.28, &[2, 4]),
    ("Au", 2.54, &[3, 1]), ("Hg", 2.0, &[2, 1]), ("Tl", 1.62, &[1, 3]), ("Pb", 2.33, &[2, 4]),
    ("Bi", 2.02, &[3, 5, -3]), ("Po", 2.0, &[4, 2]), ("Fr", 0.7, &[1]), ("Ra", 0.9, &[2]),
    ("Ac", 1.1, &[3]), ("Th", 1.3, &[4]), ("Pa", 1.5, &[5, 4]), ("U", 1.38, &[6, 4, 5, 3]),
    ("Np", 1.36, &[5, 4, 6, 3]), ("Pu", 1.28, &[4, 3, 6, 5]), ("Am", 1.3, &[3, 4]),
    ("Cm", 1.3, &[3]),
];

/// More would make the search through their states long.
const MAX_ELEMENTS: usize = 6;

/// An element of a compound.
#[derive(Clone, Copy)]
struct Ion {
    symbol: &'static str,
    count: f64,
    electronegativity: f64,
    states: &'static [i8],
}

/// On Pauling's scale.
pub fn electronegativity(symbol: &str) -> Option<f64> {
    let (_, electronegativity, _) = ELEMENTS.iter().find(|(known, ..)| *known == symbol)?;
    Some(*electronegativity)
}

impl Formula {
    /// Its elements, the least electronegative first, if the table has them all.
    fn ions(&self) -> Option<Vec<Ion>> {
        let ion = |(symbol, count): (&&str, &f64)| {
            let &(symbol, electronegativity, states) =
                ELEMENTS.iter().find(|(known, ..)| known == symbol)?;
            Some(Ion { symbol, count: *count, electronegativity, states })
        };
        let mut ions: Vec<Ion> =
            self.without_isotopes().counts().iter().map(ion).collect::<Option<_>>()?;
        ions.sort_by(|one, other| one.electronegativity.total_cmp(&other.electronegativity));
        Some(ions)
    }

    /// `Li 0.98, Co 1.88, O 3.44`
    pub(super) fn electronegativities(&self) -> Option<String> {
        let stated = |ion: &Ion| format!("{} {:.2}", ion.symbol, ion.electronegativity);
        Some(self.ions()?.iter().map(stated).collect::<Vec<_>>().join(", "))
    }

    /// `Li +1, Co +3, O -2`: the likeliest usual states that make it neutral. One element may
    /// have an average of two. Elements, alloys and organic compounds have none.
    pub(super) fn oxidation_states(&self) -> Option<String> {
        let ions = self.ions().filter(|ions| (2..=MAX_ELEMENTS).contains(&ions.len()))?;
        let has = |symbol| ions.iter().any(|ion| ion.symbol == symbol);
        if has("C") && has("H") {
            return None;
        }

        let states = whole_states(&ions).or_else(|| mixed_states(&ions))?;
        let stated = |(ion, state): (&Ion, f64)| {
            format!("{} {}{}", ion.symbol, if state > 0.0 { "+" } else { "" }, trimmed(state, 2))
        };
        Some(ions.iter().zip(states).map(stated).collect::<Vec<_>>().join(", "))
    }
}

/// Every choice of a state for each element in which no anion is less electronegative than a
/// cation, the likeliest first.
fn choices(ions: &[Ion]) -> Vec<Vec<f64>> {
    let mut choices = vec![(0, Vec::new())];
    for ion in ions {
        let mut longer = Vec::new();
        for (rarity, states) in &choices {
            let after_anion = states.last().is_some_and(|last| *last < 0.0);
            for (rank, state) in ion.states.iter().enumerate() {
                if after_anion && *state >= 0 {
                    continue;
                }
                // Only oxygen and fluorine take a late 3d metal beyond +3.
                let is_forced = *state > 3 && ["Mn", "Fe", "Co", "Ni"].contains(&ion.symbol);
                if is_forced && !ions.iter().any(|other| ["O", "F"].contains(&other.symbol)) {
                    continue;
                }

                // A peroxide or disulfide is rarer than any cation's usual states.
                let is_dimer = *state == -1 && ion.states[0] == -2;
                let rank = if is_dimer { 8 } else { rank };
                longer.push((rarity + rank, [states.as_slice(), &[f64::from(*state)]].concat()));
            }
        }
        choices = longer;
    }

    choices.sort_by_key(|(rarity, _)| *rarity);
    choices.into_iter().map(|(_, states)| states).collect()
}

fn charge(ions: &[Ion], states: &[f64]) -> f64 {
    ions.iter().zip(states).map(|(ion, state)| ion.count * state).sum()
}

fn whole_states(ions: &[Ion]) -> Option<Vec<f64>> {
    choices(ions).into_iter().find(|states| charge(ions, states).abs() < 1e-6)
}

/// As in Fe3O4: the likeliest states, but for one cation that lies between two of its own.
fn mixed_states(ions: &[Ion]) -> Option<Vec<f64>> {
    let mut states =
        choices(ions).into_iter().find(|states| states.last().is_some_and(|last| *last < 0.0))?;
    let excess = charge(ions, &states);

    let balanced = |index: usize| {
        let state = states[index] - excess / ions[index].count;
        let usual =
            || ions[index].states.iter().map(|own| f64::from(*own)).filter(|own| *own > 0.0);
        let is_between = usual().any(|own| own < state) && usual().any(|own| own > state);
        (states[index] > 0.0 && is_between).then_some((index, state))
    };
    let (index, state) = (0..ions.len()).rev().find_map(balanced)?;
    states[index] = state;
    Some(states)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn textbook_compounds_get_their_states() {
        for (formula, states) in [
            ("LiCoO2", "Li +1, Co +3, O -2"),
            ("LiFePO4", "Li +1, Fe +2, P +5, O -2"),
            ("KMnO4", "K +1, Mn +7, O -2"),
            ("CuSO4·5H2O", "Cu +2, H +1, S +6, O -2"),
            ("FeTiO3", "Ti +4, Fe +2, O -2"),
            ("PbO2", "Pb +4, O -2"),
            ("BaO2", "Ba +2, O -1"),
            ("FeS2", "Fe +2, S -1"),
            ("MoS2", "Mo +4, S -2"),
            ("SrFeO3", "Sr +2, Fe +4, O -2"),
            ("NaH", "Na +1, H -1"),
            ("GaAs", "Ga +3, As -3"),
            ("NaNO3", "Na +1, N +5, O -2"),
            ("BiOCl", "Bi +3, Cl -1, O -2"),
            ("Fe3O4", "Fe +2.67, O -2"),
            ("La0.7Sr0.3MnO3", "Sr +2, La +3, Mn +3.3, O -2"),
            ("Ni3Al", ""),
            ("Si", ""),
            ("C2H6O", ""),
        ] {
            let found = Formula::parse(formula).unwrap().oxidation_states();
            assert_eq!(found.unwrap_or_default(), states, "{formula}");
        }
    }
}
