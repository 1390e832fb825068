//! Keeps a world's state within its limits.

use rebound_base::json::{Object, is_too_deep};
use rebound_base::json_error::describe_json_error;
use rebound_base::text::thousands;
use rebound_base::versioned::compact;

/// Refuses a state that is too large or too deep, since it is copied into a sandbox for every call, and into the trace
/// for every run.
pub fn validate_state(state: &Object) -> Result<(), String> {
    const MAX_LENGTH: usize = 200_000;
    const MAX_DEPTH: usize = 20;
    if state.values().any(|part| is_too_deep(part, MAX_DEPTH)) {
        return Err(format!("the state is nested more than {MAX_DEPTH} levels deep"));
    }
    if compact(state).len() > MAX_LENGTH {
        return Err(format!("the state is over {} bytes of JSON", thousands(MAX_LENGTH)));
    }
    Ok(())
}

/// Reads a state from JSON, or says why it cannot be used.
pub fn read_state(json: &str) -> Result<Object, String> {
    let state = serde_json::from_str(json).map_err(|error| describe_json_error(&error))?;
    validate_state(&state).map(|()| state)
}
