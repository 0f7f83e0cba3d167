//! The passes, and the features that their kernels are compiled for.

use crate::gpu::shaders;

/// A compute pass. Each is an entry point in `wgsl/`, whose module says what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    Primary,
    /// `Primary` for a list of positions.
    DepthQuery,
    Drape,
    Shadow,
    Skyline,
    Shade,
    /// `Primary`, `Shadow` and `Shade` in one.
    Fused,
    /// `Shade` for a strip that shows no ground.
    Background,
    /// This pass and those below are not stages of a sample. A strip adds them where they are needed.
    Beams,
    Adapt,
    Compact,
    Layers,
    Sum,
    /// These prepare the light for all strips.
    Froxels,
    Reflect,
    Gather,
}

/// The values of the shaders' `override`s. The WGSL documents each, and the meaning of the numbers.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Features {
    pub projection: u8,
    pub colors: u8,
    pub precision: u8,
    pub has_water: bool,
    pub basis_varies: bool,
    pub sun_varies: bool,
    pub has_objects: bool,
    pub seeks_objects: bool,
    pub traces_sight_lines: bool,
    pub is_block_world: bool,
    pub is_draped: bool,
    pub is_cut_out: bool,
    pub is_slab: bool,
    pub has_contours: bool,
    pub is_studio: bool,
    pub is_relief: bool,
    pub has_wide_sun: bool,
    pub has_texture: bool,
    pub has_near_ground: bool,
    pub has_reflections: bool,
    pub keeps_light: bool,
    pub has_debug_view: bool,
    /// `FrameDescriptor::features_for` derives these from the rest of the frame.
    pub has_traced_ambient: bool,
    pub has_air_shadows: bool,
    pub can_pause: bool,
    pub accumulates: bool,
    pub is_painted: bool,
}

pub(super) type Constants = Vec<(&'static str, u8)>;

impl Pass {
    /// The name of the pass's entry point.
    pub fn name(self) -> &'static str {
        match self {
            Self::Primary => "primary",
            Self::DepthQuery => "query_depth",
            Self::Drape => "drape",
            Self::Shadow => "shadow",
            Self::Skyline => "skyline",
            Self::Shade => "shade",
            Self::Fused => "fused",
            Self::Background => "background",
            Self::Beams => "beams",
            Self::Adapt => "adapt",
            Self::Compact => "compact",
            Self::Layers => "keep_layers",
            Self::Sum => "add_to_sums",
            Self::Froxels => "fill_froxels",
            Self::Reflect => "reflect_light",
            Self::Gather => "gather_light",
        }
    }

    /// The entry modules of the shader that contains the pass.
    pub(super) fn modules(self) -> &'static [&'static str] {
        match self {
            Self::Drape => shaders::DRAPE,
            Self::Adapt | Self::Compact | Self::Layers | Self::Sum => shaders::BOOKKEEPING,
            Self::Froxels => shaders::FROXELS,
            Self::Reflect | Self::Gather => shaders::RADIOSITY,
            _ => shaders::RAYS,
        }
    }

    pub(super) fn is_stage(self) -> bool {
        use Pass::{Background, DepthQuery, Drape, Fused, Primary, Shade, Shadow, Skyline};
        matches!(self, Primary | DepthQuery | Drape | Shadow | Skyline | Shade | Fused | Background)
    }

    /// The pass's cost per invocation, relative to that of other passes.
    pub(super) fn workload(self) -> u32 {
        match self {
            Self::Fused | Self::Reflect | Self::Froxels => 3,
            Self::Gather => 12,
            _ => self.is_stage().into(),
        }
    }
}

impl Features {
    pub(super) fn is_pinhole(self) -> bool {
        const PINHOLE: u8 = 0;
        self.projection == PINHOLE
    }

    pub(super) fn is_plain(self) -> bool {
        const PLAIN: u8 = 0;
        self.colors == PLAIN
    }

    /// Whether a pixel is four floats rather than four bytes.
    pub fn is_deep(self) -> bool {
        self.precision > 0
    }

    /// The pipeline constants that `pass` depends on. The others are left out, so that changing them does not
    /// recompile the pass.
    pub(super) fn constants(self, pass: Pass) -> Constants {
        let is_fused = pass == Pass::Fused;
        let is_primary = matches!(pass, Pass::Primary | Pass::DepthQuery) || is_fused;
        let is_shadow = pass == Pass::Shadow || is_fused;
        let (is_shade, is_skyline) =
            (matches!(pass, Pass::Shade | Pass::Background) || is_fused, pass == Pass::Skyline);
        let traces_or_shades = is_primary || is_shadow || is_shade;
        let (is_reflect, is_on_bricks) =
            (pass == Pass::Reflect, matches!(pass, Pass::Reflect | Pass::Gather));
        let all = [
            ("HAS_DEBUG_VIEW", self.has_debug_view.into(), traces_or_shades),
            ("HAS_WATER", self.has_water.into(), traces_or_shades || is_reflect || pass == Pass::Layers),
            ("HAS_REFLECTIONS", self.has_reflections.into(), traces_or_shades),
            ("HAS_WIDE_SUN", self.has_wide_sun.into(), is_shadow || is_shade || is_reflect),
            (
                "PROJECTION",
                self.projection,
                is_primary
                    || is_shade
                    || (is_shadow && (self.has_water || self.is_slab))
                    || pass == Pass::Froxels,
            ),
            ("IS_DRAPED", self.is_draped.into(), is_primary || is_shade),
            ("IS_CUT_OUT", self.is_cut_out.into(), is_primary || is_shade),
            ("IS_SLAB", self.is_slab.into(), traces_or_shades || pass == Pass::Adapt),
            ("HAS_CONTOURS", self.has_contours.into(), is_shade),
            ("CAN_PAUSE", self.can_pause.into(), pass.is_stage()),
            ("ACCUMULATES", self.accumulates.into(), pass.is_stage()),
            ("BASIS_VARIES", self.basis_varies.into(), is_shadow || is_shade || is_on_bricks),
            ("SUN_VARIES", self.sun_varies.into(), is_shadow || is_shade || is_reflect),
            ("HAS_OBJECTS", self.has_objects.into(), traces_or_shades || is_skyline || is_on_bricks),
            ("SEEKS_OBJECTS", self.seeks_objects.into(), is_skyline),
            ("TRACES_SIGHT_LINES", self.traces_sight_lines.into(), is_skyline),
            ("IS_OF_BLOCKS", self.is_block_world.into(), pass.is_stage() || is_on_bricks),
            ("HAS_TEXTURE", self.has_texture.into(), is_shade),
            ("HAS_NEAR_GROUND", self.has_near_ground.into(), is_shade),
            ("IS_PAINTED", self.is_painted.into(), is_shade),
            ("IS_STUDIO", self.is_studio.into(), is_shade || is_on_bricks),
            ("IS_RELIEF", self.is_relief.into(), is_shade),
            ("HAS_TRACED_AMBIENT", self.has_traced_ambient.into(), is_shade),
            ("HAS_AIR_SHADOWS", self.has_air_shadows.into(), is_shade),
            ("COLORS", self.colors, is_shade || is_reflect),
            ("PRECISION", self.precision, is_shade),
            ("KEEPS_LIGHT", self.keeps_light.into(), is_shade),
        ];
        all.into_iter().filter(|&(.., matters)| matters).map(|(name, value, _)| (name, value)).collect()
    }
}
