//! What a user can choose about a data set, and the repeatable draws that follow from it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{ExportError, Result};

/// All that the shards of one data set must agree on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub format: Format,
    pub masks: Masks,
    pub splits: Splits,
    pub split_by: SplitBy,
    pub seed: u64,
    /// How many earlier actions a row holds. Without a bound, an episode's size would grow as its length squared.
    pub history: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let splits = Splits(vec![(SPLITS[0].into(), 1.0)]);
        Self {
            format: Format::Parquet,
            masks: Masks::default(),
            splits,
            split_by: SplitBy::Episode,
            seed: 0,
            history: 50,
        }
    }
}

fn invalid(given: &str, wanted: &'static str, example: &'static str) -> ExportError {
    ExportError::Setting { given: given.into(), wanted, example }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Parquet,
    Mind2web,
    Jsonl,
}

impl FromStr for Format {
    type Err = ExportError;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.into()).map_err(|_| invalid(text, "parquet, mind2web or jsonl", "--format jsonl"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SplitBy {
    Episode,
    Site,
}

impl FromStr for SplitBy {
    type Err = ExportError;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.into()).map_err(|_| invalid(text, "episode or site", "--split-by site"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masks {
    pub email: bool,
    pub phone: bool,
    pub card: bool,
}

impl Masks {
    pub(super) fn any(self) -> bool {
        self != Self::default()
    }
}

impl FromStr for Masks {
    type Err = ExportError;

    fn from_str(text: &str) -> Result<Self> {
        text.split(',').try_fold(Self::default(), |masks, name| match name.trim() {
            "email" => Ok(Self { email: true, ..masks }),
            "phone" => Ok(Self { phone: true, ..masks }),
            "card" => Ok(Self { card: true, ..masks }),
            "all" => Ok(Self { email: true, phone: true, card: true }),
            "none" => Ok(masks),
            other => Err(invalid(other, "email, phone, card, all or none", "--mask email,card")),
        })
    }
}

/// The names that `datasets` finds by itself in every layout.
pub(super) const SPLITS: [&str; 3] = ["train", "validation", "test"];

/// Each split's name and its share, in the order of [`SPLITS`]. The shares add up to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Splits(pub(super) Vec<(String, f64)>);

impl FromStr for Splits {
    type Err = ExportError;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let mut weights = [None; SPLITS.len()];
            for part in text.split(',') {
                let (name, weight) = part.split_once('=')?;
                let weight = weight.trim().trim_end_matches('%').parse().ok().filter(|it| (0.0..=1e9).contains(it))?;
                let slot = &mut weights[SPLITS.iter().position(|known| *known == name.trim())?];
                slot.replace(weight).is_none().then_some(())?;
            }
            let total: f64 = weights.iter().flatten().sum();
            let shares =
                SPLITS.iter().zip(weights).filter_map(|(name, weight)| Some(((*name).into(), weight? / total)));
            (weights.iter().flatten().count() > 1 && total > 0.0)
                .then(|| Self(shares.filter(|(_, share)| *share > 0.0).collect()))
        };
        let wanted = "a weight for each of two or three of train, validation and test";
        parse().ok_or_else(|| invalid(text, wanted, "--split train=80,validation=10,test=10"))
    }
}

impl Settings {
    /// The index of the split for an episode's or a site's key. Other episodes have no effect on it.
    pub(super) fn split_of(&self, key: &str) -> usize {
        let mut left = draw(&format!("split {} {key}", self.seed)) as f64 / u64::MAX as f64;
        let reached = self.splits.0.iter().position(|(_, share)| {
            left -= share;
            left < 0.0
        });
        reached.unwrap_or(self.splits.0.len() - 1)
    }
}

/// One machine's part of the work: `index` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl Shard {
    /// Whether the item at `position` of a list that every machine has is this one's.
    pub fn takes(self, position: usize) -> bool {
        position % self.count as usize + 1 == self.index as usize
    }

    pub(super) fn owns(self, key: &str) -> bool {
        draw(&format!("shard {key}")) % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = ExportError;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let valid = parsed.filter(|&(index, count)| (1..=count).contains(&index) && count <= 99_999);
        let shard = valid.map(|(index, count)| Self { index, count });
        shard.ok_or_else(|| invalid(text, "a shard I/N, with I from 1 to N and N under 100,000", "--shard 2/8"))
    }
}

fn draw(key: &str) -> u64 {
    u64::from_be_bytes(*Sha256::digest(key).first_chunk().expect("a SHA-256 has 32 bytes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_get_their_shares_whatever_the_order_and_unit() {
        let settings = Settings { splits: "test=0.1, train=0.9".parse().unwrap(), ..Settings::default() };
        assert_eq!(settings.splits, "train=90%,test=10%".parse().unwrap());
        let tested = (0..2000).filter(|key| settings.split_of(&key.to_string()) == 1).count();
        assert!((160..240).contains(&tested), "{tested}");
    }

    #[test]
    fn unclear_splits_and_shards_are_refused() {
        for text in ["", "80/20", "test=10", "train=1,train=2", "train=-1,test=2", "train=0,test=0", "train=1,dev=1"] {
            assert!(text.parse::<Splits>().is_err(), "{text}");
        }
        for text in ["0/2", "3/2", "1", "1/0", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
