//! Reads the waypoints, routes and tracks of a GPX file, of any version.
//!
//! The `gpx` crate refuses a whole file for a fault in a field that is of no use here, such as a time with no
//! zone. Devices write many such files, so this reads the few elements that it needs.

use std::path::Path;

use glam::DVec2;
use roxmltree::{Document, Node};

use super::features::{Feature, FeatureCollection, MAX_FILE_MIB, ParseProperties, feature_error};
use super::{Tags, parse_crs};
use crate::monitor::checkpoint;
use crate::text::{number, read_xml};
use crate::{Error, Result};

pub(super) fn read<T>(path: &Path, parse: ParseProperties<'_, T>) -> Result<FeatureCollection<T>> {
    let text = read_xml(path, MAX_FILE_MIB, "GPX")?;
    let document = Document::parse(text.trim_start().trim_end_matches(['\0', '\r', '\n', ' ']))
        .map_err(|error| Error::read(path, format!("it is not GPX: {error}")))?;
    let root = document.root_element();
    if !is_named(root, "gpx") {
        return Err(Error::read(
            path,
            format!("it is not GPX: it starts with <{:.30}>", root.tag_name().name()),
        ));
    }
    let elements =
        root.children().filter(|&node| ["wpt", "rte", "trk"].iter().any(|name| is_named(node, name)));
    let feature = |(number, element)| {
        checkpoint()?;
        parse_feature(number, element, parse).map_err(|cause| feature_error(path, number, cause))
    };
    let all = (1..).zip(elements).map(feature).collect::<Result<_>>()?;
    Ok(FeatureCollection { path: path.to_owned(), all, crs: parse_crs("EPSG:4326") })
}

fn is_named(node: Node<'_, '_>, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

fn parse_feature<T>(
    number: usize,
    element: Node<'_, '_>,
    parse: ParseProperties<'_, T>,
) -> Result<Feature<T>, String> {
    let fields = element.children().filter(Node::is_element);
    let properties =
        fields.filter_map(|field| Some((field.tag_name().name().to_owned(), field.text()?.into())));
    let mut feature = Feature::new(number, parse(&Tags::new(&properties.collect()))?);
    let line = |parent: Node<'_, '_>| {
        let points = parent.children().filter(|&node| is_named(node, "trkpt") || is_named(node, "rtept"));
        points.map(position).collect::<Result<Vec<_>, _>>()
    };
    if is_named(element, "wpt") {
        feature.points.push(position(element)?);
    }
    // A route holds its points itself, and a track holds them in segments.
    for parent in [element].into_iter().chain(element.children().filter(|&node| is_named(node, "trkseg"))) {
        feature.lines.extend(Some(line(parent)?).filter(|line| !line.is_empty()));
    }
    Ok(feature)
}

fn position(point: Node<'_, '_>) -> Result<DVec2, String> {
    let angle = |name: &str, limit: f64| {
        let attribute = point.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name));
        let text = attribute.map_or("", |attribute| attribute.value());
        number(text.trim().replace(',', ".").as_bytes()).filter(|degrees| degrees.abs() <= limit).ok_or_else(|| {
            let line = point.document().text_pos_at(point.range().start).row;
            format!("the point on line {line} has {name}={text:.30?}, and needs degrees from -{limit} to {limit}")
        })
    };
    Ok(DVec2::new(angle("lon", 360.0)?, angle("lat", 90.0)?))
}
