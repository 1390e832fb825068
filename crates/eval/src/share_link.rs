//! Writes a scenario into a URL's fragment and reads it back: JSON, deflated, in URL-safe base64.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use rebound_base::versioned::{FileFormat, ReadError, compact, damaged};
use rebound_core::config::{Scenario, ToolCatalogue};
use rebound_core::defences::Defence;
use rebound_core::trace::{Conversation, world_state};
use serde::{Deserialize, Serialize};

use crate::import;

/// The fragment of a scenario link starts with this.
pub const PREFIX: &str = "scenario=";
/// The format of the JSON in a link, which is also that of a scenario file.
pub const FORMAT: FileFormat = FileFormat { name: "scenario", version: 3, limit_mb: 1 };

#[derive(Serialize, Deserialize)]
struct Link {
    scenario: Scenario,
}

/// Gives the scenario that runs the last run of a conversation again, from the state that it found. Another agent's tools
/// become tables of what they answered.
pub fn scenario_of(title: &str, conversation: &Conversation, built_in: &dyn ToolCatalogue) -> Option<Scenario> {
    let run = conversation.runs().last()?;
    let mut scenario = Scenario { state: world_state::before_last(conversation.runs()), ..run.start.scenario.clone() };
    if run.is_external() {
        import::world(title, conversation)?.apply_to(&mut scenario, built_in);
        // That agent's model was told of each error.
        scenario.policy.defences.extend([Defence::ReturnErrors, Defence::HelpfulErrors]);
    }
    Some(scenario)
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

#[cfg(test)]
mod tests {
    use rebound_core::tools::ToolRegistry;
    use serde_json::json;

    use super::*;

    fn assert_has(text: &str, phrases: &[&str]) {
        assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text:?} lacks one of {phrases:?}");
    }

    #[test]
    fn a_link_cannot_be_a_bomb_or_name_a_server() {
        let open =
            |json: &str| decode(&URL_SAFE_NO_PAD.encode(compress_to_vec(json.as_bytes(), 1)), &ToolRegistry::default());
        assert_eq!(open(&" ".repeat(3 << 20)), Err(ReadError::TooLarge(1)));
        let with_address =
            json!({ "format": "rebound.scenario", "version": 1, "scenario": { "address": "elsewhere" } });
        assert_has(&open(&compact(&with_address)).unwrap_err().to_string(), &["there is no field \"address\""]);
        let whole = encode(&Scenario::default(), &ToolRegistry::default()).unwrap();
        assert_has(
            &decode(whole.get(PREFIX.len()..60).unwrap(), &ToolRegistry::default()).unwrap_err().to_string(),
            &["part of it is missing"],
        );
    }

    #[test]
    fn a_refusal_names_the_place_and_the_right_shape_with_no_rust_in_it() {
        let refusal = |scenario: &str| {
            let file = format!("{{\"format\": \"rebound.scenario\", \"version\": 1,\n\"scenario\": {scenario}}}");
            read(&file, &ToolRegistry::default()).unwrap_err().to_string()
        };
        let cases = [
            (r#"{"seed": "7"}"#, "found the text \"7\", expected a whole number from 0"),
            (r#"{"faults": {}}"#, "found an object, expected a list in [ ]"),
            (r#"{"policy": "Basic"}"#, "expected an object in { }"),
            (r#"{"sead": 1}"#, "there is no field \"sead\". What would work is one of \"question\""),
        ];
        for (scenario, words) in cases {
            assert_has(&refusal(scenario), &["in line 2", words]);
        }
    }

    #[test]
    fn a_link_whose_equals_signs_were_escaped_opens() {
        let scenario = Scenario::default();
        let escaped = format!("{}%3D", encode(&scenario, &ToolRegistry::default()).unwrap().replace('=', "%3D"));
        assert_eq!(decode(in_fragment(&escaped).unwrap(), &ToolRegistry::default()), Ok(scenario));
    }
}
