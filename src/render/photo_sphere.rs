//! The XMP metadata that makes 360° viewers show a panorama as a sphere. The properties are those of Google's
//! Photo Sphere specification.

use glam::Vec3Swizzles;

use super::plan::Plan;
use crate::North;
use crate::geo::{Grid, angles_deg};

/// Returns `None` if the panorama's rows reach past a pole, which the properties cannot describe.
pub(super) fn photo_sphere_xmp(plan: &Plan, grid: &Grid) -> Option<String> {
    let ([width, height], frame) = (plan.uniforms.size.to_array(), &plan.uniforms);
    let full_height = width.div_ceil(2);
    let top = (f64::from(full_height) - f64::from(height)) / 2.0 - f64::from(frame.pitch / frame.pixel_rad);
    let top =
        Some(top.round()).filter(|top| *top >= 0.0 && top + f64::from(height) <= full_height.into())?.abs();
    let in_cells = plan.view.basis * frame.forward.xy().as_dvec2();
    let [heading_deg, _] =
        angles_deg((grid.basis(plan.view.eye, North::True).inverse() * in_cells).extend(0.0));
    let properties = [
        ("ProjectionType", "equirectangular".to_owned()),
        ("UsePanoramaViewer", "True".to_owned()),
        ("CroppedAreaImageWidthPixels", width.to_string()),
        ("CroppedAreaImageHeightPixels", height.to_string()),
        ("FullPanoWidthPixels", width.to_string()),
        ("FullPanoHeightPixels", full_height.to_string()),
        ("CroppedAreaLeftPixels", "0".to_owned()),
        ("CroppedAreaTopPixels", top.to_string()),
        ("PoseHeadingDegrees", format!("{:.2}", (100.0 * heading_deg).round() / 100.0 % 360.0)),
    ];
    let properties =
        String::from_iter(properties.map(|(name, value)| format!("<GPano:{name}>{value}</GPano:{name}>\n")));
    Some(format!(
        "<?xpacket begin=\"\u{feff}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n\
         <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n\
         <rdf:Description rdf:about=\"\" xmlns:GPano=\"http://ns.google.com/photos/1.0/panorama/\">\n\
         {properties}</rdf:Description>\n</rdf:RDF>\n</x:xmpmeta>\n<?xpacket end=\"w\"?>"
    ))
}
