//! The limits on a world's state.

use rebound_base::json::{Object, too_deep};
use rebound_base::json_error::plainly;
use rebound_base::text::thousands;
use rebound_base::versioned::compact;

/// It is copied into a sandbox for every call, and into the trace for every run.
pub fn validate_state(state: &Object) -> Result<(), String> {
    const LONGEST: usize = 200_000;
    const DEEPEST: usize = 20;
    if state.values().any(|part| too_deep(part, DEEPEST)) {
        return Err(format!("the state is nested more than {DEEPEST} levels deep"));
    }
    if compact(state).len() > LONGEST {
        return Err(format!("the state is over {} bytes of JSON", thousands(LONGEST)));
    }
    Ok(())
}

pub fn read_state(json: &str) -> Result<Object, String> {
    let state = serde_json::from_str(json).map_err(|error| plainly(&error))?;
    validate_state(&state).map(|()| state)
}
