//! Plane geometry. As on a screen, y grows downwards.

use std::ops::{Add, Mul, Sub};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The same direction at length 1; zero stays zero.
    pub fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-12))
    }

    pub fn angle(self) -> f64 {
        self.y.atan2(self.x)
    }

    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    pub fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    /// The unit vector at right angles, on the side where `cross` is positive.
    pub fn normal(self) -> Self {
        point(-self.y, self.x).unit()
    }

    pub fn turned(self, radians: f64) -> Self {
        let (sin, cos) = radians.sin_cos();
        point(self.x * cos - self.y * sin, self.x * sin + self.y * cos)
    }

    pub fn towards(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }

    pub fn rounded(self) -> Self {
        point(self.x.round(), self.y.round())
    }

    /// How far it is from the nearest point of a segment.
    pub fn distance_to(self, [from, to]: [Self; 2]) -> f64 {
        let along = to - from;
        let share = (self - from).dot(along) / along.dot(along).max(1e-12);
        (self - from.towards(to, share.clamp(0.0, 1.0))).length()
    }
}

/// The top left corner and the size of the box around the points.
pub fn bounds(points: &[Point]) -> (Point, Point) {
    let first = points.first().copied().unwrap_or_default();
    let low = points.iter().fold(first, |low, p| point(low.x.min(p.x), low.y.min(p.y)));
    let high = points.iter().fold(first, |high, p| point(high.x.max(p.x), high.y.max(p.y)));
    (low, high - low)
}

/// The largest scale at which the points fit a box.
pub fn scale_to_fit(points: &[Point], room: Point) -> f64 {
    let (_, size) = bounds(points);
    (room.x.max(0.01) / size.x.max(1e-9)).min(room.y.max(0.01) / size.y.max(1e-9))
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;
    fn mul(self, times: f64) -> Self {
        point(self.x * times, self.y * times)
    }
}
