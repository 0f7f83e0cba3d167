//! `ridgelight height`

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ridgelight::Position;

use super::tell;
use super::terrain_flags::TerrainFlags;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct Height {
    /// An elevation file, a folder of them, or a pyramid
    terrain: PathBuf,
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E [default: the lines of standard input]
    #[arg(value_name = "X,Y")]
    points: Vec<Position>,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl Height {
    pub fn run(self) -> Result<()> {
        let terrain = self.flags.open(&[self.terrain])?;
        terrain.notices().for_each(|notice| tell("note", notice));
        let (mut surface, mut out) = (terrain.surface(), BufWriter::new(io::stdout().lock()));
        let mut has_explained = false;
        let mut answer = |position, out: &mut dyn Write| -> Result<()> {
            if let Some(height_m) = surface.height_m(position)? {
                return Ok(writeln!(out, "{height_m:.3}")?);
            }
            if !has_explained && let Some(explanation) = terrain.explain_outside(position) {
                tell("note", explanation);
                has_explained = true;
            }
            Ok(writeln!(out, "nan")?)
        };
        if self.points.is_empty() {
            answer_lines(&mut answer, &mut out)?;
        }
        self.points.into_iter().try_for_each(|position| answer(position, &mut out))?;
        Ok(out.flush()?)
    }
}

fn answer_lines(
    answer: &mut impl FnMut(Position, &mut dyn Write) -> Result<()>,
    out: &mut impl Write,
) -> Result<()> {
    let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(io::stdin());
    let (mut input, mut bytes, mut number, mut has_begun) = (BufReader::new(decoded), Vec::new(), 0, false);
    while input.read_until(b'\n', &mut bytes)? > 0 {
        for line in String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).split('\r').map(str::trim)
        {
            number += 1;
            let is_blank = line.starts_with('#') || !line.contains(char::is_alphanumeric);
            match line.trim_end_matches([',', ';']).parse() {
                Ok(position) => {
                    answer(position, out)?;
                    has_begun = true;
                }
                Err(_) if is_blank => {}
                Err(_) if !has_begun && line.trim_start_matches('"').starts_with(char::is_alphabetic) => {
                    tell(
                        "note",
                        format_args!(
                            "line {number}, {line:?}, is passed over; the columns are taken as X and then Y"
                        ),
                    );
                }
                Err(error) => return Err(error).with_context(|| format!("line {number} of standard input")),
            }
        }
        bytes.clear();
        // A program that asks one point at a time gets each answer before it must ask the next.
        if input.buffer().is_empty() {
            out.flush()?;
        }
    }
    Ok(())
}
