//! The side panel's controls.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use egui::{CollapsingHeader, ComboBox, DragValue, Grid, RichText, Slider, SliderClamping, TextEdit, Ui};

use super::clock::{Clock, DAY_S, YEARS};
use super::controls::Order;
use super::dial::Dial;
use super::looks::{self, Looks};
use super::state::{AppState, typed_path};
use crate::render::live::{DebugView, PreviewTimings};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const DEBUG_VIEWS: [(DebugView, &str); 5] = [
    (DebugView::Off, "Picture"),
    (DebugView::Levels, "Tile level"),
    (DebugView::Outlines, "Tile outlines"),
    (DebugView::Steps, "Steps for each ray"),
    (DebugView::Visibility, "Sun visibility"),
];

#[derive(Default)]
pub(super) struct Panel {
    terrain_path: String,
    looks: Looks,
}

impl Panel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        state: &mut AppState,
        timings: &PreviewTimings,
        adapter: &str,
        orders: &mut Vec<Order>,
    ) {
        ui.spacing_mut().slider_width = 96.0;
        let section = |ui: &mut Ui, title: &str, is_open, body: &mut dyn FnMut(&mut Ui)| {
            CollapsingHeader::new(RichText::new(title).strong())
                .default_open(is_open)
                .show_unindented(ui, body);
            ui.separator();
        };
        section(ui, "Sun: drag it", true, &mut |ui| sun(ui, state));
        section(ui, "Look", true, &mut |ui| looks::light(ui, &mut state.scene));
        section(ui, "Snow, water and overlays", false, &mut |ui| self.looks.show(ui, state));
        section(ui, "Terrain", true, &mut |ui| self.terrain(ui, state, orders));
        section(ui, "Picture", true, &mut |ui| picture(ui, state, orders));
        section(ui, "Debug", false, &mut |ui| debug(ui, &mut state.debug_view, timings, adapter));
    }

    fn terrain(&mut self, ui: &mut Ui, state: &mut AppState, orders: &mut Vec<Order>) {
        if let Some(path) =
            entered_path(ui, &mut self.terrain_path, "Drop a file on the window, or type its path")
        {
            state.open(vec![path]);
        }
        let Some(site) = &state.site else { return };
        ui.horizontal(|ui| {
            orders.extend(ui.button("Frame all").clicked().then_some(Order::Frame));
            orders.extend(
                ui.button(if site.rig.is_walking { "Fly" } else { "Walk" }).clicked().then_some(Order::Walk),
            );
            orders.extend(ui.button("Help").clicked().then_some(Order::ToggleHelp));
        });
        site.terrain.notices().for_each(|notice| drop(ui.small(format!("Note: {notice}"))));
    }
}

/// A field for a path, which is returned when Enter is pressed in it.
pub(super) fn entered_path(ui: &mut Ui, text: &mut String, hint: &str) -> Option<PathBuf> {
    let is_left =
        ui.add(TextEdit::singleline(text).hint_text(hint).desired_width(f32::INFINITY)).lost_focus();
    (is_left && ui.input(|input| input.key_pressed(egui::Key::Enter)) && !text.trim().is_empty())
        .then(|| typed_path(text))
}

/// A value from a flag may lie outside the slider, and stays until the slider is used.
pub(super) fn slider<'a>(value: &'a mut f64, range: RangeInclusive<f64>, text: &str) -> Slider<'a> {
    Slider::new(value, range).text(text).clamping(SliderClamping::Edits)
}

fn sun(ui: &mut Ui, state: &mut AppState) {
    let day = state.clock.filter(|_| state.follows_clock).into_iter();
    let moments = day.flat_map(|clock| {
        (0..=72).map(move |step| Clock { seconds: DAY_S * f64::from(step) / 72.0, ..clock })
    });
    let path: Vec<_> = moments.filter_map(|clock| state.sun_angles_deg(clock.time())).collect();
    let (scene, shape) = (&state.scene, f64::from(state.scene.width) / f64::from(state.scene.height));
    let dial = Dial {
        sun_deg: [scene.sun.azimuth_deg, scene.sun.elevation_deg],
        path: &path,
        bearing_deg: scene.camera.bearing_deg.unwrap_or(0.0),
        across_deg: 2.0 * (shape * (scene.camera.fov_deg / 2.0).to_radians().tan()).atan().to_degrees(),
    };
    let (dragged, sun) = (dial.show(ui), &mut state.scene.sun);
    [sun.azimuth_deg, sun.elevation_deg] = dragged.unwrap_or([sun.azimuth_deg, sun.elevation_deg]);
    let typed = ui.horizontal(|ui| {
        let mut angle = |name: &str, value: &mut f64, range: RangeInclusive<f64>| {
            ui.label(name);
            ui.add(
                DragValue::new(value)
                    .range(range)
                    .clamp_existing_to_range(false)
                    .speed(0.1)
                    .max_decimals(2)
                    .suffix("°"),
            )
            .changed()
        };
        angle("Azimuth", &mut sun.azimuth_deg, 0.0..=360.0)
            | angle("Elevation", &mut sun.elevation_deg, -90.0..=90.0)
    });
    state.follows_clock &= dragged.is_none() && !typed.inner;

    let Some(before) = state.clock else {
        ui.weak("For the real sun, the terrain needs a CRS or --location.");
        return;
    };
    ui.horizontal(|ui| {
        ui.checkbox(&mut state.follows_clock, "Real sun");
        if ui.button(if state.is_playing { "Pause" } else { "Play the day" }).clicked() {
            state.toggle_playing();
        }
    });
    let after = clock(ui, before);
    (state.clock, state.follows_clock) = (Some(after), state.follows_clock || after != before);
}

fn clock(ui: &mut Ui, mut clock: Clock) -> Clock {
    ui.horizontal(|ui| {
        let (mut year, mut month, mut day) = (clock.date.year(), clock.date.month(), clock.date.day());
        ui.add(DragValue::new(&mut day).range(1..=31).speed(0.1));
        ComboBox::from_id_salt("month")
            .width(48.0)
            .height(f32::INFINITY)
            .selected_text(MONTHS[month as usize - 1])
            .show_ui(ui, |ui| {
                (1..)
                    .zip(MONTHS)
                    .for_each(|(number, name)| drop(ui.selectable_value(&mut month, number, name)));
            });
        ui.add(DragValue::new(&mut year).range(YEARS).speed(0.05));
        clock.set_date(year, month, day);

        let mut quarters = f64::from(clock.offset_minutes) / 15.0;
        let offset = DragValue::new(&mut quarters)
            .range(-56.0..=56.0)
            .speed(0.1)
            .clamp_existing_to_range(false)
            .prefix("UTC");
        let offset = offset.custom_formatter(|quarters, _| {
            format!(
                "{}{}",
                if quarters < 0.0 { '-' } else { '+' },
                hours_and_minutes(15.0 * quarters.round().abs())
            )
        });
        if ui.add(offset.custom_parser(|text| Some(minutes_in(text)? / 15.0))).changed() {
            clock.offset_minutes = 15 * quarters.round() as i32;
        }
    });
    ui.scope(|ui| {
        ui.spacing_mut().slider_width = 180.0;
        let mut minutes = (clock.seconds / 60.0).floor();
        let time = Slider::new(&mut minutes, 0.0..=1439.0).step_by(1.0).smart_aim(false);
        if ui
            .add(time.custom_formatter(|minutes, _| hours_and_minutes(minutes)).custom_parser(minutes_in))
            .changed()
        {
            clock.seconds = 60.0 * minutes;
        }
    });
    clock
}

fn hours_and_minutes(minutes: f64) -> String {
    format!("{:02}:{:02}", minutes as u32 / 60, minutes as u32 % 60)
}

/// From `9`, `9:30`, `0930` or `-3:30`.
pub(super) fn minutes_in(text: &str) -> Option<f64> {
    let (sign, text) = text
        .trim()
        .strip_prefix(['-', '−'])
        .map_or((1.0, text.trim().trim_start_matches('+')), |rest| (-1.0, rest));
    let unparted = || if text.len() > 2 { text.split_at_checked(text.len() - 2) } else { Some((text, "0")) };
    let (hours, minutes) = text.split_once(':').or_else(unparted)?;
    let (hours, minutes) =
        (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|&minutes| minutes < 60)?);
    Some(sign * (60.0 * f64::from(hours) + f64::from(minutes)))
}

fn picture(ui: &mut Ui, state: &mut AppState, orders: &mut Vec<Order>) {
    ui.horizontal(|ui| {
        let [width, height] = &mut state.picture_size;
        ui.add(DragValue::new(width).range(1..=32_768).speed(4));
        ui.label("×");
        ui.add(DragValue::new(height).range(1..=32_768).speed(4));
        ui.add(TextEdit::singleline(&mut state.picture_path).desired_width(f32::INFINITY));
    });
    ui.horizontal(|ui| {
        orders.extend(ui.button("Save").clicked().then_some(Order::Save));
        if ui.button("Save scene").on_hover_text("As a .toml file, for --scene").clicked() {
            state.save_scene();
        }
        orders.extend(ui.button("Copy command").clicked().then_some(Order::CopyCommand));
    });
}

fn debug(ui: &mut Ui, debug_view: &mut DebugView, timings: &PreviewTimings, adapter: &str) {
    DEBUG_VIEWS.into_iter().for_each(|(value, name)| drop(ui.radio_value(debug_view, value, name)));
    match debug_view {
        DebugView::Levels | DebugView::Outlines => {
            drop(ui.weak("From level 0: red, yellow, green, cyan, blue, magenta."))
        }
        DebugView::Steps => {
            drop(ui.weak("Primary and shadow together: black 4, red 25, yellow 160, white 1,024."))
        }
        DebugView::Off | DebugView::Visibility => {}
    }
    let PreviewTimings { size, tiles, selection_time, upload_time, ref passes } = *timings;
    ui.label(format!("The last preview: {} × {}, {tiles} tiles", size.x, size.y));
    Grid::new("timings").show(ui, |ui| {
        for (name, took) in
            [("choosing tiles", selection_time), ("uploading", upload_time)].iter().chain(passes)
        {
            ui.label(*name);
            ui.monospace(format!("{:5.1} ms", 1e3 * took.as_secs_f64()));
            ui.end_row();
        }
    });
    ui.weak(adapter);
}
