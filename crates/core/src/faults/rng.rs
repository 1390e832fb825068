//! Makes chance a function of a seed and a key. With no sequence to fall out of step, two runs meet the same faults
//! however their calls are ordered. Links depend on these values, so the hash and the keys must not change.

use siphasher::sip::SipHasher13;

/// Random numbers that depend only on this seed and on the key that each is asked for by.
#[derive(Clone, Copy, Debug)]
pub struct KeyedRng(pub u32);

impl KeyedRng {
    /// Gives the number in `0.0..1.0` for this key.
    pub fn roll(self, key: &str) -> f64 {
        f64::from(self.number(key)) / 2f64.powi(32)
    }

    /// Gives the whole number for this key.
    pub fn number(self, key: &str) -> u32 {
        (SipHasher13::new_with_keys(self.0.into(), 0).hash(key.as_bytes()) >> 32) as u32
    }

    /// Gives the model's sampling seed, which fits a signed 32-bit integer. It differs for every iteration, so that
    /// asking again does not replay a mistake. A run's place in its conversation plays no part, so that a link or a
    /// rerun samples alike.
    pub(crate) fn model_seed(self, iteration: usize) -> u32 {
        self.number(&format!("model 1 {iteration}")) >> 1
    }
}
