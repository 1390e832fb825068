//! The exit status says what a command found.

/// What a command found, as its exit status.
pub enum ExitStatus {
    Holds = 0,
    FallsShort = 1,
    /// Also what clap exits with on a bad flag.
    NotMeasured = 2,
}
