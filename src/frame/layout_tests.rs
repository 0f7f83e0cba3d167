//! Validates the shaders with naga, and compares their structs and constants with the host's. These tests
//! need no adapter.

use std::mem::offset_of;

use naga::back::pipeline_constants::process_overrides;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::air_shadows::{FROXEL_DISTANCES, MAX_FROXELS, SHADOW_MAP_ROW, SHADOW_MAP_SIDE};
use super::feedback::{FeedbackHeader, PAGE_REQUESTS};
use super::indirect::{BRICK_BORDER, BRICK_CELLS, BRICK_SIDE, SCAN_CELLS};
use super::sampling::{FEW_SAMPLES, MANY_SAMPLES};
use super::sky::{Air, DAYLIGHT_BYTES, TABLE_SIZES};
use super::workspace::{SKY, TOP, channel};
use crate::geo::LATTICE_SIDE;
use crate::gpu::reflection::{constant, layout, parse};
use crate::gpu::uniforms::{Bearing, BrickJob, FLOOR_MAP_SIDE, Frame, Job, SLAB_ROW, STEPS, Sum, WHOLE_STEP};
use crate::gpu::{HEIGHT_ROWS, MAX_PAGES, PageTableEntry, ROW_WORDS, Storage, TILT_STEPS, shaders};
use crate::overlay::DRAPE_SIDE;
use crate::palette::MAX_STOPS;
use crate::pyramid::{
    MAX_AROUND_M, MAX_LEAF_AREA, MIN_OCCLUSION, PRISM_STEP_M, TILE_CELLS, TILE_SIDE, WALL_REACH,
};
use crate::residency::{
    ABSENT, CASTER_CELL_PER_M, NEAR_CELLS, NO_DATA, NO_SURFACE, Node, SHADOW_ERROR_PER_M,
};

fn all_sources() -> Vec<String> {
    let passes = [
        shaders::RAYS,
        shaders::DRAPE,
        shaders::BOOKKEEPING,
        shaders::SKY,
        shaders::FROXELS,
        shaders::RADIOSITY,
    ];
    let assembled = [Storage::Buffers, Storage::Textures]
        .map(|storage| passes.map(|pass| shaders::assemble(pass, storage)));
    assembled.into_iter().flatten().chain([shaders::WINDOW.to_owned()]).collect()
}

fn module_of(pass: &[&str]) -> naga::Module {
    parse(&shaders::assemble(pass, Storage::Textures))
}

#[test]
fn every_shader_is_valid_with_no_optional_capability() {
    for source in &all_sources() {
        if let Err(error) =
            Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&parse(source))
        {
            panic!("{}", error.emit_to_string(source));
        }
    }
}

#[test]
fn every_entry_point_translates_to_spir_v_msl_and_hlsl() {
    for source in &all_sources() {
        let whole = parse(source);
        let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&whole).unwrap();
        // Translate with every feature off, and then with every feature on.
        for (entry, value) in whole.entry_points.iter().flat_map(|entry| [(entry, 0.0), (entry, 1.0)]) {
            let constants =
                whole.overrides.iter().map(|(_, one)| (one.name.clone().unwrap(), value)).collect();
            let (module, info) =
                process_overrides(&whole, &info, Some((entry.stage, &entry.name)), &constants).unwrap();
            assert!(spv::write_vec(&module, &info, &Default::default(), None).unwrap().len() > 100);

            let options = msl::Options { lang_version: (2, 0), ..Default::default() };
            let (_, made) = msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(matches!(made.entry_point_names[..], [Ok(_)]), "{:?}", made.entry_point_names);

            let (options, pipeline) = Default::default();
            let made =
                hlsl::Writer::new(String::new(), &options, &pipeline).write(&module, &info, None).unwrap();
            assert!(matches!(made.entry_point_names[..], [Ok(_)]), "{:?}", made.entry_point_names);
        }
    }
}

#[test]
fn structs_are_laid_out_as_the_shaders_read_them() {
    let modules = [shaders::RAYS, shaders::BOOKKEEPING].map(module_of);
    let [module, results] = &modules;
    macro_rules! same {
        ($module:ident, $name:ident: $($field:ident)+) => {
            let fields = vec![$((stringify!($field).to_owned(), offset_of!($name, $field))),+];
            assert_eq!(layout($module, stringify!($name)), (size_of::<$name>(), fields));
        };
    }
    same!(module, Frame: forward exaggeration right eye_height_m down bend eye_basis eye_anchor eye_offset
        size extent to_sun sun_radius sun_bearing lowest_m highest_m root_level dryness snow_line_m exposure
        exposure_is_fixed view_distance_m shadow_reach_m origin_lift_m pixel_basis pixel_m pixel_rad cells_per_m
        pitch floor_m water_m drape_levels top_m block_m stride last_bearing step_clock step_weight
        sea_level_m level_sun_share ripple_rad shadow_map_origin shadow_map_last last_froxel shadow_map_scale
        shadow_map_top_m air_shadow_reach_m air_shadow_strength texture_origin texture_cell texture_strength
        grain_texels northness contour_interval_m contour_color contour_width_px floor_color wall_color
        slab_error_m slab_corner slab_size floor_map_size slab_edges);
    same!(module, Job: first_row rows jitter sample_index sample_count round stage uses_work_list is_sky
        channel_words iteration_limit slice_index slice_across slice_half slice_share slice_is_wide
        slice_alternates sun_gain box_weight max_jitter is_reflection sample_phase debug_view fallback_levels
        enlargement);
    same!(module, Bearing: velocity from_m min_slope max_slope foliage_gap_slope);
    same!(results, Sum: low high clock);
    same!(module, Node: top_m error_m children camera_children slot level corner max_caster_error_m
        max_caster_height_m object_cell_m max_caster_cell_m ground_node probe_shift);
    same!(module, Air: aerosol_albedo haze density glow ground_albedo sin_sun_elevation altitude_km);
    let radiosity = &module_of(shaders::RADIOSITY);
    same!(radiosity, BrickJob: first end index origin depth level bounces target_layer target_texel);
    let drape = module_of(shaders::DRAPE);
    for name in ["PageTableEntry", "PageRequest"] {
        let (size, fields) = layout(&drape, name);
        let offsets: Vec<_> = fields.into_iter().map(|(_, offset)| offset).collect();
        assert_eq!(
            (size, offsets),
            (
                size_of::<PageTableEntry>(),
                vec![0, offset_of!(PageTableEntry, level), offset_of!(PageTableEntry, index)]
            )
        );
    }
    assert_eq!(layout(module, "Daylight").0, DAYLIGHT_BYTES);
    let offsets = Vec::from_iter(layout(module, "Feedback").1.into_iter().map(|(_, offset)| offset));
    assert_eq!(
        offsets,
        [
            0,
            offset_of!(FeedbackHeader, page_requests),
            offset_of!(FeedbackHeader, pages_used),
            size_of::<FeedbackHeader>()
        ]
    );
}

#[test]
fn constants_are_the_same_on_both_sides() {
    let module = module_of(shaders::RAYS);
    let shared = [
        ("TILE_CELLS", TILE_CELLS as f64),
        ("TILE_SIDE", TILE_SIDE as f64),
        ("LATTICE_SIDE", LATTICE_SIDE as f64),
        ("FLOOR_MAP_SIDE", FLOOR_MAP_SIDE as f64),
        ("SLAB_ROW", SLAB_ROW as f64),
        ("NO_DATA", NO_DATA.into()),
        ("HEIGHT_ROWS", HEIGHT_ROWS as f64),
        ("ABSENT", ABSENT.into()),
        ("NO_SURFACE", NO_SURFACE.into()),
        ("SKY", SKY.into()),
        ("STEPS", STEPS.into()),
        ("ROW_WORDS", ROW_WORDS as f64),
        ("DISTANCE_M", channel::DISTANCE_M as f64),
        ("NODE", channel::NODE as f64),
        ("POSITION", channel::POSITION as f64),
        ("VISIBILITY", channel::VISIBILITY as f64),
        ("FILM", channel::FILM as f64),
        ("FACE", channel::FACE as f64),
        ("ABOVE_PATCH_M", channel::ABOVE_PATCH_M as f64),
        ("STAGE", channel::STAGE as f64),
        ("PAUSED_RAY", channel::PAUSED_RAY as f64),
        ("PAGE_REQUESTS", PAGE_REQUESTS as f64),
        ("MAX_PAGES", MAX_PAGES as f64),
        ("NODE_WORDS", (size_of::<Node>() / 4) as f64),
        ("TILT_STEPS", TILT_STEPS.into()),
        ("TOP", TOP.into()),
        ("PRISM_STEP_M", PRISM_STEP_M.into()),
        ("WALL_REACH", WALL_REACH.into()),
        ("CASTER_CELL_PER_M", CASTER_CELL_PER_M),
        ("SHADOW_MAP_ROW", SHADOW_MAP_ROW.into()),
        ("FROXEL_ROW", (SHADOW_MAP_ROW + SHADOW_MAP_SIDE).into()),
        ("FROXEL_DISTANCES", FROXEL_DISTANCES.into()),
        ("NEAR_CELLS", NEAR_CELLS),
        ("UNITS_PER_M", crate::gpu::uniforms::UNITS_PER_M),
        ("NEAR_PIXEL_M", crate::gpu::uniforms::NEAR_PIXEL_M),
        ("SHADOW_ERROR_PER_M", (SHADOW_ERROR_PER_M as f32).into()),
    ];
    for (name, value) in shared {
        assert_eq!(constant(&module, name), value, "{name}");
    }
    let (shade, drape) = (module_of(shaders::RAYS), module_of(shaders::DRAPE));
    assert_eq!(constant(&shade, "MAX_STOPS"), MAX_STOPS as f64);
    assert_eq!(constant(&shade, "MIN_OCCLUSION"), f64::from(MIN_OCCLUSION));
    assert_eq!(constant(&shade, "MAX_LEAF_AREA"), f64::from(MAX_LEAF_AREA));
    assert_eq!(constant(&shade, "MAX_AROUND_M"), f64::from(MAX_AROUND_M));
    assert_eq!(constant(&drape, "DRAPE_SIDE"), DRAPE_SIDE as f64);
    assert_eq!(constant(&module_of(shaders::BOOKKEEPING), "WHOLE_STEP"), WHOLE_STEP);
    let of_bricks = ["BRICK_CELLS", "BRICK_SIDE", "BRICK_BORDER", "SCAN_CELLS"]
        .map(|name| constant(&module_of(shaders::RADIOSITY), name));
    assert_eq!(of_bricks, [BRICK_CELLS as f64, BRICK_SIDE as f64, BRICK_BORDER as f64, SCAN_CELLS as f64]);
    let counts = ["FEW_SAMPLES", "MANY_SAMPLES"].map(|name| constant(&module_of(shaders::BOOKKEEPING), name));
    assert_eq!(counts, [FEW_SAMPLES, MANY_SAMPLES].map(f64::from));
}

#[test]
fn the_sky_s_tables_lie_where_the_host_makes_room_for_them() {
    let (sky, mut first_row) = (shaders::assemble(shaders::SKY, Storage::Buffers), 0);
    for size in TABLE_SIZES {
        assert!(sky.contains(&format!("Lut({first_row}, vec2({}, {}))", size.x, size.y)), "{size}");
        first_row += size.y;
    }
    assert_eq!(first_row, SHADOW_MAP_ROW);
    let froxels = shaders::assemble(shaders::FROXELS, Storage::Buffers);
    assert!(froxels.contains(&format!("MAX_FROXELS = vec2i({}, {})", MAX_FROXELS.x, MAX_FROXELS.y)));
}
