//! Lists of positions as people type them and spreadsheets save them.

use ridgelight::{Position, Result, Terrain};

fn read_on(terrain: &Terrain, text: &str) -> Result<Vec<Position>> {
    terrain.read_positions(text.as_bytes()).collect()
}

fn read(text: &str) -> Result<Vec<Position>> {
    read_on(&Terrain::sample()?, text)
}

#[test]
fn one_position_is_the_same_in_any_table() {
    for text in [
        "138000,5201000.5",
        "Huts 2024\n\nx y\n138000   5201000.5",
        "Y (m);X (m);note\r5201000,5;138000;\r;;",
        "name,x,y\n#3 mast,138000,5201000.5\n# a comment",
        "x,y\n#1,2\n138000,5201000.5",
        "name,x,y\n\"Upper\r\n\r\nhut\",138000,5201000.5",
        "name,\"Easting\n(m)\",Northing_UTM\n5\" pipe,138000,5201000.5",
        "x,y\n\"138,000\",\"5,201,000.5\"",
        "x;y\n138.000;5.201.000,5",
        "x\ty\n138 000\t5 201 000,5",
        "Rechtswert|Hochwert\n138'000|5'201'000.5",
        "\"138,000\",\"5,201,000.5\"",
    ] {
        assert_eq!(read(text).unwrap(), [Position::Xy(138_000.0, 5_201_000.5)], "{text}");
    }
}

#[test]
fn columns_that_are_named_as_degrees_are_degrees_where_the_terrain_has_a_crs() {
    for text in [
        "name,Lat,Lon\n\"Hut, upper\",46.25,7.5",
        "x;y;longitude;latitude\n1;2;7,500;46,250",
        "GPS_Lat,GPS_Long\n46.25,7.5",
        "decimalLatitude,decimalLongitude\ndegrees north,degrees east\n46.25,7.5",
        "Breite;Länge\n46,25;7,5",
        "# lat lon\n46.25 7.5",
        "lat,lon\n46°15'N,7°30'E",
    ] {
        assert_eq!(read(text).unwrap(), [Position::LonLat(7.5, 46.25)], "{text}");
    }
    let flat = Terrain::from_heights(&[0.0; 4], 2, 1.0).unwrap();
    assert_eq!(read_on(&flat, "lat,lon\n46.25,7.5").unwrap(), [Position::Xy(7.5, 46.25)]);
}

#[test]
fn a_damaged_row_is_refused_by_its_line() {
    for (text, line) in [
        ("x,y\nn/a,46\n7.5,46", 2),
        ("name,x,y\nHut,,\nPeak,7.5,46", 2),
        ("x,y\nNA,NA\n7.5,46", 2),
        ("name x y\nBig Hill 7.5 46", 2),
        ("Big Hill 7.5 46", 1),
        ("#REF!,46", 1),
        ("about 7,46", 1),
        ("7.5,46\n\nthe end", 3),
        ("7.5,46,900", 1),
        ("x,y\n138,000,5,201,000", 2),
        ("name,x,y\n\"a\nb\",1,2\nc,,2", 4),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("line {line}: ")), "{text}: {message}");
    }
}
