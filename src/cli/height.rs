//! `ridgelight height`

use std::cell::RefCell;
use std::io::{self, BufWriter, Read, Write};

use anyhow::{Context, Result};
use clap::Args;

use super::{flags, note, terrain};
use crate::{Position, Settings};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::single_terrain(
    "An elevation file, a folder of them, a pyramid, or an endless terrain"
)))]
#[command(args(flags::reading()))]
pub struct HeightArgs {
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E [default: the lines of standard input]
    #[arg(index = 2, value_name = "X,Y")]
    points: Vec<Position>,
}

impl HeightArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let terrain = terrain::open_around(settings, &self.points)?;
        let printed = terrain.notices().map(note).count();
        let (mut surface, out) = (terrain.surface(), RefCell::new(BufWriter::new(io::stdout().lock())));
        let mut has_explained = false;
        let mut answer = |position| -> Result<()> {
            if let Some(height_m) = surface.height_m(position)? {
                return Ok(writeln!(out.borrow_mut(), "{height_m:.3}")?);
            }
            if !has_explained && let Some(explanation) = terrain.explain_outside(position) {
                note(explanation);
                has_explained = true;
            }
            Ok(writeln!(out.borrow_mut(), "nan")?)
        };
        if self.points.is_empty() {
            let mut positions = terrain.read_positions(FlushingStdin(&out));
            positions.try_for_each(|position| answer(position.context("in standard input")?))?;
        }
        self.points.into_iter().try_for_each(answer)?;
        out.borrow_mut().flush()?;
        terrain.notices().skip(printed).for_each(note);
        Ok(())
    }
}

/// Standard input, which flushes the output before each read. A program that sends one point at a time then
/// gets each height before it sends the next point.
struct FlushingStdin<'a, W>(&'a RefCell<W>);

impl<W: Write> Read for FlushingStdin<'_, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // If this fails, so will the next write.
        let _ = self.0.borrow_mut().flush();
        io::stdin().read(buffer)
    }
}
