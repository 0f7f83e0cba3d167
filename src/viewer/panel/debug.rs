//! The panel's debug section: the choice of debug view, and the timings of the last preview.

use egui::{Grid, Ui};

use crate::render::live::{DebugView, PreviewTimings};

const DEBUG_VIEWS: [(DebugView, &str); 5] = [
    (DebugView::Off, "Picture"),
    (DebugView::Levels, "Tile level"),
    (DebugView::Outlines, "Tile outlines"),
    (DebugView::Steps, "Steps for each ray"),
    (DebugView::Visibility, "Sun visibility"),
];

pub(super) fn show(ui: &mut Ui, debug_view: &mut DebugView, timings: &PreviewTimings, adapter: &str) {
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
        for (name, time) in
            [("choosing tiles", selection_time), ("uploading", upload_time)].iter().chain(passes)
        {
            ui.label(*name);
            ui.monospace(format!("{:5.1} ms", 1e3 * time.as_secs_f64()));
            ui.end_row();
        }
    });
    ui.weak(adapter);
}
