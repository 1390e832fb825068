//! The exit status tells a script or a CI job what a command found.

/// Says what a command found. Each value is the status that the program exits with.
pub enum ExitStatus {
    /// The command did its work, and whatever it checked holds.
    Holds = 0,
    /// The success rate is too low, or has fallen from the baseline.
    FallsShort = 1,
    /// The command could not tell. Clap also exits with this on a bad flag.
    NotMeasured = 2,
}
