//! Defines the person who can be asked for a decision in mid-run.

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};

use crate::config::Outage;
use crate::trace::Choice;

/// Whoever is watching the run.
pub trait User {
    /// Asks what to do about a tool that stays unavailable.
    fn choose(&self) -> LocalBoxFuture<'static, Choice>;

    /// Asks whether a call may change something, or gives `None` if there is nobody to ask.
    fn consent(&self) -> Option<LocalBoxFuture<'static, Choice>> {
        None
    }

    /// Gives the outage switch as it is now, if it can be flipped during this run.
    fn outage(&self) -> Option<Outage> {
        None
    }
}

/// Stands for the user when nobody is watching, as in a trial.
pub struct Unattended;

/// Stands for a user who has refused a change, when the run is repeated with nobody watching.
pub struct Refusing;

impl User for Refusing {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        Unattended.choose()
    }

    fn consent(&self) -> Option<LocalBoxFuture<'static, Choice>> {
        Some(ready(Choice::Refuse).boxed_local())
    }
}

impl User for Unattended {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        ready(Choice::Skip).boxed_local()
    }
}
