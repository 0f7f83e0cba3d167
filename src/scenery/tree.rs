//! A single tree, and the allometric rules that estimate the sizes that were not measured.

use glam::{DVec2, Vec3};

pub(super) const MAX_HEIGHT_M: f64 = 150.0;
pub(super) const MAX_CROWN_M: f64 = 100.0;
pub(super) const MAX_DBH_M: f64 = 15.0;
/// The height of a tree with no measured size at all.
const DEFAULT_HEIGHT_M: f32 = 15.0;
const BREAST_HEIGHT_M: f32 = 1.3;
/// The albedo of bark. It must match `objects.wgsl`.
pub(crate) const BARK: Vec3 = Vec3::new(0.085, 0.062, 0.045);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LeafType {
    Conifer,
    Broadleaf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tree {
    pub point: DVec2,
    pub height_m: f32,
    /// The crown's diameter.
    pub crown_m: f32,
    /// The stem's diameter at breast height.
    pub dbh_m: f32,
    pub leaf: LeafType,
    /// Random bits that vary the tree's colour and boughs.
    pub random_bits: u16,
}

/// The sizes of a tree that were measured.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sizes {
    pub height_m: Option<f64>,
    pub crown_m: Option<f64>,
    pub dbh_m: Option<f64>,
}

/// With the DBH d in centimetres, the height in metres is 1.3 + `height_factor` * d^`height_exponent`, and
/// the crown's diameter is 1.2 + `crown_factor` * d.
struct Allometry {
    height_factor: f32,
    height_exponent: f32,
    crown_factor: f32,
}

impl LeafType {
    pub const ALL: [Self; 2] = [Self::Conifer, Self::Broadleaf];

    fn allometry(self) -> Allometry {
        match self {
            Self::Conifer => Allometry { height_factor: 1.9, height_exponent: 0.72, crown_factor: 0.15 },
            Self::Broadleaf => Allometry { height_factor: 2.2, height_exponent: 0.62, crown_factor: 0.26 },
        }
    }

    /// The fraction of a tree's height that is bare stem under its crown.
    pub fn crown_base_share(self) -> f32 {
        match self {
            Self::Conifer => 0.18,
            Self::Broadleaf => 0.3,
        }
    }

    pub fn albedo(self) -> Vec3 {
        match self {
            Self::Conifer => Vec3::new(0.046, 0.082, 0.036),
            Self::Broadleaf => Vec3::new(0.1, 0.16, 0.04),
        }
    }
}

impl Sizes {
    pub fn are_missing(&self) -> bool {
        self.height_m.or(self.crown_m).or(self.dbh_m).is_none()
    }

    pub fn checked(self) -> Result<Self, String> {
        let limits = [
            ("height", self.height_m, MAX_HEIGHT_M, "is it an elevation, or not in metres?"),
            ("crown width", self.crown_m, MAX_CROWN_M, "is it not in metres?"),
            ("DBH", self.dbh_m, MAX_DBH_M, "is it not in centimetres?"),
        ];
        match limits.into_iter().find_map(|(name, size_m, max_m, hint)| {
            Some((name, size_m.filter(|&size_m| size_m > max_m)?, max_m, hint))
        }) {
            Some((name, size_m, max_m, hint)) => {
                Err(format!("its {name} of {size_m} m is over {max_m} m: {hint}"))
            }
            None => Ok(self),
        }
    }

    /// Makes a tree, estimating each missing size from those that were measured.
    pub fn tree(self, point: DVec2, leaf: LeafType, random_bits: u16) -> Tree {
        let Allometry { height_factor, height_exponent, crown_factor } = leaf.allometry();
        let [height_m, crown_m, dbh_m] =
            [self.height_m, self.crown_m, self.dbh_m].map(|size_m| size_m.map(|size_m| size_m as f32));
        let dbh_at = |height_m: f32| {
            ((height_m - BREAST_HEIGHT_M).max(0.0) / height_factor).powf(height_exponent.recip()).max(1.0)
        };
        let dbh_cm = dbh_m
            .map(|dbh_m| 100.0 * dbh_m)
            .or(height_m.map(dbh_at))
            .or(crown_m.map(|crown_m| ((crown_m - 1.2) / crown_factor).max(1.0)))
            .unwrap_or_else(|| dbh_at(DEFAULT_HEIGHT_M));
        let height_m = height_m.unwrap_or_else(|| {
            (BREAST_HEIGHT_M + height_factor * dbh_cm.powf(height_exponent)).min(MAX_HEIGHT_M as f32)
        });
        let crown_m = crown_m.unwrap_or((1.2 + crown_factor * dbh_cm).min(height_m).min(MAX_CROWN_M as f32));
        Tree { point, height_m, crown_m, dbh_m: dbh_cm / 100.0, leaf, random_bits }
    }
}

impl Tree {
    pub fn albedo(&self) -> Vec3 {
        let [light, yellow] = [0, 4].map(|shift| f32::from(self.random_bits >> shift & 15) / 15.0 - 0.5);
        self.leaf.albedo() * (1.0 + 0.45 * light) * (Vec3::ONE + Vec3::new(0.35, 0.08, -0.15) * yellow)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_one_size_gives_the_same_tree() {
        for (leaf, height_m, crown_m) in [(LeafType::Conifer, 23.29, 5.7), (LeafType::Broadleaf, 19.42, 9.0)]
        {
            let none = Sizes::default();
            let each = [
                Sizes { dbh_m: Some(0.3), ..none },
                Sizes { height_m: Some(height_m), ..none },
                Sizes { crown_m: Some(crown_m), ..none },
            ];
            for tree in each.map(|sizes| sizes.tree(DVec2::ZERO, leaf, 0)) {
                let found = Vec3::new(tree.height_m, tree.crown_m, 10.0 * tree.dbh_m);
                assert!(found.abs_diff_eq(Vec3::new(height_m as f32, crown_m as f32, 3.0), 0.01), "{tree:?}");
            }
        }
    }
}
