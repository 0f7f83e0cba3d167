//! XYZ tables and ESRI grids, as programs write them and as people then save them.

use proptest::prelude::*;
use ridgelight::{Position, Terrain, Unit};

use crate::support::folder::{Folder, assert_height, has_notice};
use crate::support::seeded;

/// Columns count east and rows north.
#[derive(Clone, Copy, Debug)]
struct Survey {
    size: (u32, u32),
    origin: (f64, f64),
    cell: f64,
    decimals: usize,
}

impl Survey {
    fn xy(&self, column: f64, row: f64) -> (f64, f64) {
        (self.origin.0 + column * self.cell, self.origin.1 + row * self.cell)
    }

    fn height(column: f64, row: f64) -> f64 {
        1200.25 + 3.0 * column - 7.0 * row
    }

    fn assert_read(&self, terrain: &Terrain) {
        let (info, (east, north)) =
            (terrain.info(), (f64::from(self.size.0 - 1), f64::from(self.size.1 - 1)));
        assert_eq!((info.columns, info.rows), self.size);
        for (column, row) in [(0.25, 0.5), (east - 0.5, north - 0.25)] {
            let (x, y) = self.xy(column, row);
            let found = terrain.surface().height_m(Position::Xy(x, y)).unwrap().unwrap();
            // Rounded coordinates may move the grid by as much as they were rounded.
            assert!(
                (found - Self::height(column, row)).abs()
                    < 1e-3 + 10.0 * 0.1f64.powi(self.decimals as i32) / self.cell
            );
        }
    }
}

fn surveys() -> impl Strategy<Value = Survey> {
    let grids = vec![
        ((500_000.5, 5_200_000.5), 1.0, 2),
        ((-12.0, -30.0), 2.5, 3),
        ((-105.55, 40.09), 1.0 / 3600.0, 6),
        ((2e6, 1e5), 32.8084, 1),
    ];
    ((2u32..40, 2u32..20), prop::sample::select(grids)).prop_map(|(size, (origin, cell, decimals))| Survey {
        size,
        origin,
        cell,
        decimals,
    })
}

/// The text under a title, with other line ends, in another encoding.
fn saved(text: &str, title: &str, line_end: &str, encoding: u8) -> Vec<u8> {
    let text = format!("{title}{text}\n").replace('\n', line_end);
    match encoding {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.chars().map(|c| c as u8).collect(),
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn an_xyz_table_reads_the_same_however_it_is_saved(
        survey in surveys(),
        (separator, mark) in prop::sample::select(vec![(" ", "."), ("   ", ","), (",", "."), (", ", "."), (";", ","), (";", "."), ("\t", ",")]),
        (header, order) in prop::sample::select(vec![("", vec![0, 1, 2]), ("X|Y|Z", vec![0, 1, 2]), ("\"lat\"|\"lon\"|\"Band1\"", vec![1, 0, 2]), ("id|Elevation|Easting|Northing", vec![3, 2, 0, 1])]),
        title in prop::sample::select(vec!["", "Höhenmodell DGM 1, 2024\n\n", "# exported\n"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        encoding in 0u8..4,
        stride in prop::sample::select(vec![1, 7919, 104_729]),
    ) {
        let count = survey.size.0 * survey.size.1;
        let row_of = |n: u32| {
            let (column, row) = (f64::from(n % survey.size.0), f64::from(n / survey.size.0));
            let ((x, y), decimals) = (survey.xy(column, row), survey.decimals);
            let fields = [format!("{x:.decimals$}"), format!("{y:.decimals$}"), format!("{:e}", Survey::height(column, row)), format!("p{n}")];
            order.iter().map(|&field| fields[field].replace('.', mark)).collect::<Vec<_>>().join(separator) + "\n"
        };
        let text = header.replace('|', separator) + "\n" + &(0..count).map(|n| row_of(n * stride % count)).collect::<String>();
        survey.assert_read(&Folder::new().write("a.csv", saved(&text, title, line_end, encoding)).open("a.csv").unwrap());
    }

    #[test]
    fn an_esri_grid_reads_the_same_however_it_is_saved(
        survey in surveys(),
        (is_centred, is_upper_case, per_line) in (any::<bool>(), any::<bool>(), 1usize..50),
        mark in prop::sample::select(vec![".", ","]),
        title in prop::sample::select(vec!["", "Höhenmodell\n\n"]),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        encoding in 0u8..4,
    ) {
        let ((columns, rows), cell) = (survey.size, survey.cell);
        let (anchor, (x, y)) = if is_centred { ("center", survey.xy(0.0, 0.0)) } else { ("corner", survey.xy(-0.5, -0.5)) };
        let header = format!("nrows {rows}\nncols\t{columns}\n xll{anchor}  {x}\nyll{anchor} {y}\n\ncellsize {cell}\n");
        let values: Vec<_> = (0..columns * rows).map(|n| Survey::height(f64::from(n % columns), f64::from(rows - 1 - n / columns)).to_string()).collect();
        let body: String = values.chunks(per_line).map(|line| line.join(" ") + "\n").collect();
        let text = (if is_upper_case { header.to_uppercase() } else { header } + &body).replace('.', mark);
        survey.assert_read(&Folder::new().write("a.txt", saved(&text, title, line_end, encoding)).open("a.txt").unwrap());
    }
}

#[test]
fn gaps_in_a_table_are_holes_whether_rows_or_values_are_missing() {
    let row = |n: u32| match (n % 8, n / 8) {
        (2, _) | (6, 1) => String::new(),
        (4, 3) => "40;30;\n".to_owned(),
        (7, 4) => "70;40;NA\n;;\n".to_owned(),
        (column, row) => format!("{};{};5\n", 10 * column, 10 * row),
    };
    let terrain = Folder::new().write("a.csv", (0..40).map(row).collect::<String>()).open("a.csv").unwrap();
    assert_eq!((terrain.info().columns, terrain.info().rows), (8, 5));
    for (x, y, expected) in [
        (5.0, 5.0, 5.0),
        (15.0, 5.0, f64::NAN),
        (55.0, 5.0, f64::NAN),
        (35.0, 25.0, f64::NAN),
        (65.0, 35.0, f64::NAN),
        (65.0, 25.0, 5.0),
    ] {
        assert_height(&terrain, x, y, expected);
    }
}

#[test]
fn thousands_separators_are_read_where_they_are_unambiguous() {
    for (thousands, point) in [(",", "."), (".", ","), ("'", "."), ("\u{a0}", ",")] {
        let row = |n: u32| {
            format!("500_00{}:5;5_200_00{}:5;1_200:25\n", n % 2, n / 2)
                .replace('_', thousands)
                .replace(':', point)
        };
        assert_height(
            &Folder::new().write("a.csv", (0..4).map(row).collect::<String>()).open("a.csv").unwrap(),
            500_001.0,
            5_200_001.0,
            1200.25,
        );
    }
}

#[test]
fn a_table_of_several_chunks_is_read_whole_and_its_lines_are_counted() {
    let mut text: String =
        (0..400 * 400).map(|n| format!("{}.000 {}.000 {}\r\n", n % 400, n / 400, n % 1000)).collect();
    assert_height(&Folder::new().write("a.xyz", &text).open("a.xyz").unwrap(), 398.5, 399.0, 998.5);
    text += "1 1 one\r\n";
    assert!(
        Folder::new().write("a.xyz", &text).refusal("a.xyz").contains("line 160001: \"one\" is not a number")
    );
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    let grid = |size: &str, values: &str| {
        format!("ncols {size}\nnrows {size}\nxllcorner 0\nyllcorner 0\ncellsize 1\nnodata_value 0\n{values}")
    };
    let cloud: String =
        (1..500u64).map(|n| format!("{} {} 5\n", n * n * 7919 % 9973, n * n * n % 9967)).collect();
    let cases = [
        (grid("2", "1 2\n3"), "claims 2 x 2 = 4 values, but it holds 3"),
        (grid("2", "1 2\n3 4 5"), "but it holds 5"),
        (grid("2", "1 2\n3 x"), "line 8: \"x\" is not a number"),
        (grid("2", "0 0 0 0"), "every sample is no-data"),
        (grid("90000", "1"), "bytes can hold"),
        (grid("2000000000", "1"), "each must be from 1 to"),
        (grid("2", "1 2 3 4").replace("cellsize 1\n", ""), "no cellsize"),
        (cloud, "make a grid of it first"),
        ("0 0 1\n1 0 1\n0 1 1\n1 1 1\n1 1 2\n".to_owned(), "two heights for one point"),
        ("0 0 1\n1 0 1\n0 1 1\n1 1".to_owned(), "line 4: it has too few columns"),
        ("x,y,z\n#REF!,10,1\n1,10,1\n".to_owned(), "line 2: \"#REF!\" is not a number"),
        ("0,5,0,5,1,5\n".to_owned(), "line 1: it has 6 columns"),
        ("0.5;0.5;1,200\n".to_owned(), "decimal mark"),
        ("<html>404</html>".to_owned(), "no rows of X, Y and height"),
    ];
    for (text, cause) in cases {
        let message = Folder::new().write("bad.txt", text).refusal("bad.txt");
        assert!(message.contains(cause), "{message}");
    }
}

const IN_DEGREES: &str =
    "ncols 3\nnrows 2\nxllcenter 7\nyllcenter 46\ncellsize 0.001\n10 10 -9999\n10 10 10\n";

#[test]
fn assumptions_get_notices_and_flags_change_them() {
    let folder = Folder::new();
    let assumed = folder.write("a.asc", IN_DEGREES).open("a.asc").unwrap();
    assert!(has_notice(&assumed, "EPSG:4326; --crs") && has_notice(&assumed, "-9999 is taken as no data"));
    assert_eq!((assumed.info().crs.as_deref(), assumed.info().lowest_m), (Some("EPSG:4326"), 10.0));

    let told = folder.import(&["a.asc"], |import| {
        (import.crs, import.no_data, import.z_unit) =
            (Some("none".into()), Some(f64::NAN), Some(Unit::Centimetre))
    });
    let (info, notices) = told.map(|terrain| (terrain.info(), terrain.notices().count())).unwrap();
    assert_eq!((info.crs, info.lowest_m as f32, notices), (None, -99.99, 0));
}

#[test]
fn an_esri_prj_gives_the_projection_the_datum_shift_and_the_unit_of_height() {
    let prj = r#"PROJCS["CH1903_LV03",GEOGCS["GCS_CH1903",DATUM["D_CH1903",SPHEROID["Bessel_1841",6377397.155,299.1528128]],
        PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Hotine_Oblique_Mercator_Azimuth_Center"],
        PARAMETER["False_Easting",600000.0],PARAMETER["False_Northing",200000.0],PARAMETER["Scale_Factor",1.0],PARAMETER["Azimuth",90.0],
        PARAMETER["Longitude_Of_Center",7.43958333333333],PARAMETER["Latitude_Of_Center",46.9524055555556],UNIT["Meter",1.0]],
        VERTCS["Feet",VDATUM["Local"],PARAMETER["Direction",1.0],UNIT["Foot",0.3048]]"#;
    let folder = Folder::new();
    folder
        .write("a.asc", "ncols 2\nnrows 2\nxllcenter 599997\nyllcenter 199997\ncellsize 6\n100 100 100 100")
        .write("a.prj", prj);
    let bern =
        folder.open("a.asc").unwrap().surface().height_m(Position::LonLat(7.438_632, 46.951_083)).unwrap();
    assert_eq!(bern.map(|metres| metres as f32), Some(30.48));

    let unknown = folder.write("a.prj", "LOCAL_CS[\"site\"]").open("a.asc").unwrap();
    assert!(has_notice(&unknown, "CRS is not understood") && unknown.info().crs.is_none());
}

#[test]
fn coarsely_rounded_coordinates_still_give_the_true_grid() {
    for (origin, cell, decimals) in
        [(500_002.5, 5.0, 0), (1000.125, 0.25, 1), (500.0, 1.25, 0), (7.0, 1.0 / 3600.0, 4)]
    {
        let at = |index: u32| format!("{:.decimals$}", origin + f64::from(index) * cell);
        let text: String = (0..60 * 40).map(|n| format!("{} {} 1\n", at(n % 60), at(n / 60))).collect();
        let info = Folder::new().write("a.xyz", text).open("a.xyz").unwrap().info();
        assert_eq!((info.columns, info.rows, info.has_holes), (60, 40, false), "{cell}");
    }
}

#[test]
fn gdal_s_aux_xml_overrides_the_file_and_an_unlikely_height_gets_a_notice() {
    let xml = r#"<PAMDataset><SRS>EPSG:32632</SRS><GeoTransform> 5e5, 10, 0, 5e6, 0, -10</GeoTransform>
        <PAMRasterBand band="1"><NoDataValue>-9999</NoDataValue><Scale>2000</Scale><Offset>1</Offset></PAMRasterBand></PAMDataset>"#;
    let terrain = Folder::new().write("a.asc", IN_DEGREES).write("a.asc.aux.xml", xml).open("a.asc").unwrap();
    assert_height(&terrain, 500_005.0, 4_999_995.0, 20_001.0);
    assert!(terrain.notices().count() == 1 && has_notice(&terrain, "20001 m is taken as a real height"));
}
