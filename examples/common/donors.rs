//! The options for donor images and items from elsewhere.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bgmix::{Bank, Needs, Pipeline, ThreatProjection, Transform};

use super::tell;

#[derive(clap::Args)]
#[command(next_help_heading = "Items and donor images")]
pub struct Donors {
    /// A library of items, or another dataset. Without --config, its items are projected
    #[arg(long, value_name = "PATH")]
    bank: Option<PathBuf>,
    /// That dataset's split [default: the training split, or the only one]
    #[arg(long, value_name = "NAME", requires = "bank")]
    bank_split: Option<String>,
    /// That dataset's value of white
    #[arg(long, value_name = "N", requires = "bank")]
    bank_white_level: Option<f32>,
    /// Match a class of the bank with one of another name; repeat for more
    #[arg(long, value_name = "THEIRS=OURS", requires = "bank", value_parser = parse_pair)]
    rename: Vec<(String, String)>,
    /// Leave out a class of the bank; repeat for more
    #[arg(long, value_name = "NAME", requires = "bank")]
    exclude: Vec<String>,
}

fn parse_pair(text: &str) -> Result<(String, String)> {
    let (theirs, ours) = text.split_once('=').context("write it as THEIRS=OURS")?;
    Ok((theirs.to_owned(), ours.to_owned()))
}

impl Donors {
    /// The config's pipeline. Without one, threat projection if there is a bank.
    pub fn pipeline(&self, config: Option<&Path>) -> Result<Option<Pipeline>> {
        let Some(config) = config else {
            return Ok(self
                .bank
                .as_ref()
                .map(|_| ThreatProjection::default().boxed()));
        };
        let pipeline = Pipeline::from_file_or_preset(config)?;
        ensure!(
            self.bank.is_none() || pipeline.needs() == Needs::Bank,
            "{} takes nothing from a bank, so --bank would have no effect",
            config.display()
        );
        Ok(Some(pipeline))
    }

    pub fn open(&self) -> Result<Option<Bank>> {
        let Some(path) = &self.bank else {
            return Ok(None);
        };
        let (mut bank, report) = bgmix::items::open_bank(path, self.bank_split.as_deref())?;
        for finding in report.to_string().lines() {
            tell!("bank: {finding}");
        }
        if let Some(level) = self.bank_white_level {
            bank = bank.with_white_level(level)?;
        }
        for name in &self.exclude {
            bank = bank.with_excluded(name)?;
        }
        Ok(Some(bank.with_renamed(self.rename.clone())?))
    }
}
