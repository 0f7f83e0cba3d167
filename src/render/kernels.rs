//! The passes' kernels, each compiled for the features that a scene uses and for no others.

use rustc_hash::FxHashMap;

use super::camera::Stage;
use crate::geo::SunField;
use crate::gpu::{Gpu, Kernel, shaders};
use crate::{Colors, Layer, Precision, Projection};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    Primary,
    Drape,
    Shadow,
    Shade,
}

impl Pass {
    pub fn name(self) -> &'static str {
        self.name_and_source().0
    }

    fn name_and_source(self) -> (&'static str, &'static str) {
        match self {
            Self::Primary => ("primary", shaders::PRIMARY),
            Self::Drape => ("drape", shaders::DRAPE),
            Self::Shadow => ("shadow", shaders::SHADOW),
            Self::Shade => ("shade", shaders::SHADE),
        }
    }
}

/// The shaders' `override`s, which explain the fields and their numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Features {
    projection: u8,
    colors: u8,
    precision: u8,
    has_water: bool,
    basis_varies: bool,
    sun_varies: bool,
    pub can_pause: bool,
    pub accumulates: bool,
    pub has_objects: bool,
    is_of_blocks: bool,
    pub is_painted: bool,
    pub is_draped: bool,
    pub is_cut_out: bool,
    pub keeps_shade: bool,
    pub is_inspecting: bool,
}

type Constants = Vec<(&'static str, u8)>;

impl Features {
    pub fn of(stage @ Stage { scene, pyramid, .. }: Stage<'_>, suns: &SunField) -> Self {
        Self {
            projection: match scene.camera.projection {
                Projection::Perspective => 0,
                Projection::Panorama => 1,
                Projection::Orthographic => 2,
                Projection::Top | Projection::Grid => 3,
            },
            colors: match scene.colors {
                Colors::Plain => 0,
                Colors::Natural => 1,
                Colors::Ramp(_) => 2,
            },
            precision: match scene.precision {
                Precision::Eight => 0,
                Precision::Sixteen => 1,
                Precision::Linear => 2,
            },
            has_water: scene.water_level_m.is_some(),
            is_draped: scene.overlays().next().is_some(),
            is_cut_out: stage.is_cut_out(),
            keeps_shade: scene.layers.contains(&Layer::Shade),
            basis_varies: pyramid.grid().crs().is_some(),
            sun_varies: suns.varies(),
            can_pause: true,
            accumulates: true,
            has_objects: pyramid.objects().is_some(),
            is_of_blocks: pyramid.grid().block_m.is_some(),
            is_painted: false,
            is_inspecting: false,
        }
    }

    pub fn has_marks(self) -> bool {
        self.is_draped || self.has_objects || self.is_of_blocks
    }

    /// Whether finished colours stay on the film.
    pub fn is_deep(self) -> bool {
        self.precision > 0
    }

    pub fn passes(self) -> impl Iterator<Item = Pass> {
        [Pass::Primary, Pass::Drape, Pass::Shadow, Pass::Shade]
            .into_iter()
            .filter(move |&pass| pass != Pass::Drape || self.is_draped)
    }

    /// Only those that `pass` depends on, so that a change of the others does not compile it again.
    fn constants(self, pass: Pass) -> Constants {
        let [is_primary, is_shadow, is_shade] =
            [Pass::Primary, Pass::Shadow, Pass::Shade].map(|one| one == pass);
        let all = [
            ("IS_INSPECTING", self.is_inspecting.into(), pass != Pass::Drape),
            ("HAS_WATER", self.has_water.into(), pass != Pass::Drape),
            ("PROJECTION", self.projection, is_primary || is_shade || (is_shadow && self.has_water)),
            ("IS_DRAPED", self.is_draped.into(), is_primary || is_shade),
            ("IS_CUT_OUT", self.is_cut_out.into(), is_primary || is_shade),
            ("CAN_PAUSE", self.can_pause.into(), pass != Pass::Drape),
            ("ACCUMULATES", self.accumulates.into(), is_shade),
            ("BASIS_VARIES", self.basis_varies.into(), is_shadow || is_shade),
            ("SUN_VARIES", self.sun_varies.into(), is_shadow || is_shade),
            ("HAS_OBJECTS", self.has_objects.into(), pass != Pass::Drape),
            ("IS_OF_BLOCKS", self.is_of_blocks.into(), true),
            ("IS_PAINTED", self.is_painted.into(), is_shade),
            ("COLORS", self.colors, is_shade),
            ("PRECISION", self.precision, is_shade),
            ("KEEPS_SHADE", self.keeps_shade.into(), is_shade),
        ];
        all.into_iter().filter(|&(.., matters)| matters).map(|(name, value, _)| (name, value)).collect()
    }
}

#[derive(Default)]
pub(super) struct Kernels(FxHashMap<(Pass, Constants), Kernel>);

impl Kernels {
    pub fn get(&mut self, gpu: &Gpu, pass: Pass, features: Features) -> &Kernel {
        let (label, source) = pass.name_and_source();
        self.0.entry((pass, features.constants(pass))).or_insert_with_key(|(_, constants)| {
            let mut constants: Vec<_> = constants.iter().map(|&(name, value)| (name, value.into())).collect();
            constants.push(("READS_TEXELS", gpu.reads_texels.into()));
            Kernel::new(gpu, label, source, "main", &constants)
        })
    }
}
