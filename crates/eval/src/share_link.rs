//! Writes a scenario into a URL's fragment and reads it back: JSON, deflated, in URL-safe base64.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use rebound_base::versioned::{FileFormat, ReadError, compact, damaged};
use rebound_core::config::{Scenario, ToolCatalogue};
use serde::{Deserialize, Serialize};

/// The fragment of a scenario link starts with this.
pub const PREFIX: &str = "scenario=";
/// The format of the JSON in a link, which is also that of a scenario file.
pub const FORMAT: FileFormat = FileFormat { name: "scenario", version: 3, limit_mb: 1 };

#[derive(Serialize, Deserialize)]
struct Link {
    scenario: Scenario,
}

/// Writes the fragment for a scenario, with its [`PREFIX`]. It refuses a scenario whose link would not open again.
pub fn encode(scenario: &Scenario, built_in: &dyn ToolCatalogue) -> Result<String, ReadError> {
    let json = compact(&FORMAT.wrap(&Link { scenario: scenario.clone() }));
    FORMAT.check_size(json.len() as u64)?;
    scenario.validate(built_in).map_err(damaged)?;
    Ok(format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(compress_to_vec(json.as_bytes(), 9))))
}

/// Gives what follows [`PREFIX`], if this is the fragment of a scenario link. A mail program may have escaped its `=`.
pub fn in_fragment(fragment: &str) -> Option<&str> {
    [PREFIX, "scenario%3D", "scenario%3d"].into_iter().find_map(|prefix| fragment.strip_prefix(prefix))
}

/// Reads and checks the scenario of a link. `encoded` is what follows [`PREFIX`].
pub fn decode(encoded: &str, built_in: &dyn ToolCatalogue) -> Result<Scenario, ReadError> {
    let broken = || damaged("part of it is missing or was changed on the way");
    FORMAT.check_size(encoded.len() as u64)?;
    // A link at the end of a sentence picks up its punctuation.
    let unescaped = encoded.replace("%3D", "").replace("%3d", "");
    let deflated = URL_SAFE_NO_PAD.decode(unescaped.trim_end_matches(['.', ',', ')', '='])).map_err(|_| broken())?;
    let json = decompress_to_vec_with_limit(&deflated, FORMAT.limit_mb << 20).map_err(|error| {
        if error.status == TINFLStatus::HasMoreOutput { ReadError::TooLarge(FORMAT.limit_mb) } else { broken() }
    })?;
    read(&String::from_utf8(json).map_err(|_| broken())?, built_in)
}

/// Reads and checks a scenario file, which is the JSON that a link holds.
pub fn read(json: &str, built_in: &dyn ToolCatalogue) -> Result<Scenario, ReadError> {
    let Link { scenario } =
        FORMAT.read_upgrading(json, |link: &mut Link| link.scenario.policy.upgrade_from_version_1())?;
    scenario.validate(built_in).map_err(damaged)?;
    Ok(scenario)
}
