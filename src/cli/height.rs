//! `ridgelight height`

use std::cell::RefCell;
use std::io::{self, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use ridgelight::Position;

use super::tell;
use super::terrain_flags::TerrainFlags;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct HeightArgs {
    /// An elevation file, a folder of them, a pyramid, or an endless terrain
    terrain: PathBuf,
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E [default: the lines of standard input]
    #[arg(value_name = "X,Y")]
    points: Vec<Position>,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl HeightArgs {
    pub fn run(self) -> Result<()> {
        let terrain = self.flags.open(&[self.terrain])?;
        let told = terrain.notices().map(|notice| tell("note", notice)).count();
        let (mut surface, out) = (terrain.surface(), RefCell::new(BufWriter::new(io::stdout().lock())));
        let mut has_explained = false;
        let mut answer = |position| -> Result<()> {
            if let Some(height_m) = surface.height_m(position)? {
                return Ok(writeln!(out.borrow_mut(), "{height_m:.3}")?);
            }
            if !has_explained && let Some(explanation) = terrain.explain_outside(position) {
                tell("note", explanation);
                has_explained = true;
            }
            Ok(writeln!(out.borrow_mut(), "nan")?)
        };
        if self.points.is_empty() {
            let mut positions = terrain.read_positions(Questions(&out));
            positions.try_for_each(|position| answer(position.context("in standard input")?))?;
        }
        self.points.into_iter().try_for_each(answer)?;
        out.borrow_mut().flush()?;
        terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        Ok(())
    }
}

/// Standard input. A program that asks one point at a time gets each answer before it must ask the next.
struct Questions<'a, W>(&'a RefCell<W>);

impl<W: Write> Read for Questions<'_, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // If this fails, so will the next write.
        let _ = self.0.borrow_mut().flush();
        io::stdin().read(buffer)
    }
}
