//! Unit cells and crystal systems.

use std::collections::BTreeMap;

use super::{Formula, trimmed};

/// The mass of 1 Da in 10⁻²⁴ g, which turns Da/Å³ into g/cm³.
const DALTON: f64 = 1.660_539_066_6;

/// A unit cell: lengths in Å, angles in degrees.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub lengths: [f64; 3],
    pub angles: [f64; 3],
}

impl std::str::FromStr for Cell {
    type Err = &'static str;

    /// Three lengths, then three angles unless all are 90°.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split([',', ' ']).filter(|part| !part.is_empty());
        let numbers: Result<Vec<f64>, _> = parts.map(str::parse).collect();
        let cell = match numbers.unwrap_or_default()[..] {
            [a, b, c] => Self { lengths: [a, b, c], angles: [90.0; 3] },
            [a, b, c, alpha, beta, gamma] => {
                Self { lengths: [a, b, c], angles: [alpha, beta, gamma] }
            }
            _ => return Err("give three or six numbers, such as 2.816,2.816,14.054,90,90,120"),
        };
        cell.volume().map(|_| cell).ok_or("no cell has these lengths and angles")
    }
}

impl Cell {
    /// The ids of the columns that hold the lengths, then the angles.
    pub const COLUMNS: [&str; 6] =
        ["lattice_a", "lattice_b", "lattice_c", "angle_alpha", "angle_beta", "angle_gamma"];

    /// The cell of a material that has all six columns. An unknown angle is never taken for 90°.
    pub fn of(values: &BTreeMap<String, String>) -> Option<Self> {
        let [a, b, c, alpha, beta, gamma] =
            Self::COLUMNS.map(|id| values.get(id)?.trim().parse::<f64>().ok());
        let cell = Self { lengths: [a?, b?, c?], angles: [alpha?, beta?, gamma?] };
        cell.volume().map(|_| cell)
    }

    /// In Å³, or `None` when no such cell exists.
    pub fn volume(&self) -> Option<f64> {
        let possible = self.lengths.iter().all(|length| *length > 0.0)
            && self.angles.iter().all(|angle| *angle > 0.0 && *angle < 180.0);
        let [x, y, z] = self.angles.map(|angle| angle.to_radians().cos());
        let skew = 1.0 - x * x - y * y - z * z + 2.0 * x * y * z;
        let volume = self.lengths.iter().product::<f64>() * skew.sqrt();
        (possible && skew > 1e-9 && volume.is_normal()).then_some(volume)
    }

    /// In g/cm³, for `z` formula units in the cell.
    pub fn density(&self, formula: &Formula, z: f64) -> Option<f64> {
        let density = z * formula.weight() * DALTON / self.volume()?;
        (density > 0.0 && density.is_finite()).then_some(density)
    }
}

/// An atom of a crystal, at fractions of the cell's edges.
#[derive(Debug, Clone, PartialEq)]
pub struct Site {
    pub element: String,
    pub at: [f64; 3],
}

impl Site {
    /// The id under which a material has its atoms, as in `Na 0 0 0; Cl 0.5 0.5 0.5`.
    pub const COLUMN: &str = "atom_sites";
    /// A cell with more atoms is drawn empty.
    const MOST: usize = 500;

    /// The value of that column, unless there are no atoms or too many.
    pub fn written(sites: &[Self]) -> Option<String> {
        let write = |site: &Self| {
            let [x, y, z] = site.at.map(|fraction| trimmed(fraction, 4));
            format!("{} {x} {y} {z}", site.element)
        };
        let is_drawn = (1..=Self::MOST).contains(&sites.len());
        is_drawn.then(|| sites.iter().map(write).collect::<Vec<_>>().join("; "))
    }

    /// The atoms of a material. If one cannot be read there are none, since a part would mislead.
    pub fn of(values: &BTreeMap<String, String>) -> Vec<Self> {
        let read = |text: &str| {
            let [element, x, y, z] = text.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let [x, y, z] = [x, y, z].map(|text| text.parse().ok().filter(|n: &f64| n.is_finite()));
            Some(Self { element: element.to_owned(), at: [x?, y?, z?] })
        };

        let all = values.get(Self::COLUMN).and_then(|list| list.split(';').map(read).collect());
        all.filter(|sites: &Vec<Self>| sites.len() <= Self::MOST).unwrap_or_default()
    }
}

/// The crystal system of a space group number, in lower case.
pub fn crystal_system(space_group: u32) -> Option<&'static str> {
    Some(match space_group {
        1..=2 => "triclinic",
        3..=15 => "monoclinic",
        16..=74 => "orthorhombic",
        75..=142 => "tetragonal",
        143..=167 => "trigonal",
        168..=194 => "hexagonal",
        195..=230 => "cubic",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_oblique_cell_is_smaller_than_its_box() {
        let cell = Cell { lengths: [2.816, 2.816, 14.054], angles: [90.0, 90.0, 120.0] };
        assert!((cell.volume().unwrap() - 96.515).abs() < 0.005);
        let density = cell.density(&Formula::parse("LiCoO2").unwrap(), 3.0).unwrap();
        assert!((density - 5.05).abs() < 0.005);
    }

    #[test]
    fn impossible_cells_have_no_volume() {
        for angles in [[120.0; 3], [10.0, 20.0, 90.0], [90.0, 90.0, 270.0], [f64::NAN; 3]] {
            assert_eq!(Cell { lengths: [1.0; 3], angles }.volume(), None, "{angles:?}");
        }
        for lengths in [[-1.0, -1.0, 1.0], [0.0; 3], [1e300; 3]] {
            assert_eq!(Cell { lengths, angles: [90.0; 3] }.volume(), None, "{lengths:?}");
        }
    }

    #[test]
    fn trigonal_groups_run_from_143_to_167() {
        let systems = [0, 142, 143, 167, 168, 231].map(|n| crystal_system(n).unwrap_or("none"));
        assert_eq!(systems, ["none", "tetragonal", "trigonal", "trigonal", "hexagonal", "none"]);
    }
}
