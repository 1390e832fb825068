//! Stages failures on purpose. [`FaultKind`] lists them, and an [`Injector`] decides when each strikes.

mod call_faults;
mod hooks;
mod injector;
mod kinds;
mod request_faults;
mod rng;
mod true_result;

pub use call_faults::{CallFaults, Interference};
pub use hooks::{Definition, Hook, Layer, ReplyContext, ReplyHook, ResultHook, Wait};
pub use injector::Injector;
pub use kinds::FaultKind;
pub use rng::KeyedRng;
pub use true_result::TrueResult;
