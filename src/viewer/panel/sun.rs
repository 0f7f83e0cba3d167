//! The panel's section for the sun: the dial, the angles, and the date and time.

use std::ops::RangeInclusive;

use egui::{ComboBox, DragValue, Slider, Ui};

use super::dial::Dial;
use crate::viewer::clock::{Clock, DAY_S, YEARS, format_minutes, parse_minutes};
use crate::viewer::state::AppState;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(super) fn show(ui: &mut Ui, state: &mut AppState) {
    let day = state.clock.filter(|_| state.follows_clock).into_iter();
    let moments = day.flat_map(|clock| {
        (0..=72).map(move |step| Clock { seconds: DAY_S * f64::from(step) / 72.0, ..clock })
    });
    let path: Vec<_> = moments.filter_map(|clock| state.sun_angles_deg(clock.time())).collect();
    let (scene, aspect_ratio) = (&state.scene, f64::from(state.scene.width) / f64::from(state.scene.height));
    let dial = Dial {
        sun_deg: [scene.sun.azimuth_deg, scene.sun.elevation_deg],
        path: &path,
        bearing_deg: scene.camera.bearing_deg.unwrap_or(0.0),
        horizontal_fov_deg: 2.0
            * (aspect_ratio * (scene.camera.fov_deg / 2.0).to_radians().tan()).atan().to_degrees(),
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
    let after = edit_clock(ui, before);
    (state.clock, state.follows_clock) = (Some(after), state.follows_clock || after != before);
}

/// Shows the fields for the date, the UTC offset and the time of day, and returns the edited clock.
fn edit_clock(ui: &mut Ui, mut clock: Clock) -> Clock {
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
                format_minutes(15.0 * quarters.round().abs())
            )
        });
        if ui.add(offset.custom_parser(|text| Some(parse_minutes(text)? / 15.0))).changed() {
            clock.offset_minutes = 15 * quarters.round() as i32;
        }
    });
    ui.scope(|ui| {
        ui.spacing_mut().slider_width = 180.0;
        let mut minutes = (clock.seconds / 60.0).floor();
        let time = Slider::new(&mut minutes, 0.0..=1439.0).step_by(1.0).smart_aim(false);
        if ui
            .add(time.custom_formatter(|minutes, _| format_minutes(minutes)).custom_parser(parse_minutes))
            .changed()
        {
            clock.seconds = 60.0 * minutes;
        }
    });
    clock
}
