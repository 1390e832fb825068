//! The parts that views are built from. They know nothing of the app.
//!
//! Closures are boxed at the door, so that the build holds one copy of each part however often it is used.

mod binding;
mod button;
mod code_block;
mod control_flow;
pub mod double_click;
mod fields;
pub mod focus;
mod icon;
mod live_edit;
pub mod markdown;
mod scroll;
mod typography;

pub use binding::{Binding, bind};
pub use button::{Button, copy_button, file_button, open_file};
pub use code_block::{code_block, code_block_marking, pieces};
pub use control_flow::{after, all, each, keyed, live, maybe, nothing, now, text, watch, when, when_some};
pub use fields::{form, number, secret_field, select, select_or, switch, text_area, text_field, whole_number};
pub use icon::Icon;
pub use live_edit::LiveEdit;
pub use markdown::{Marked, markdown, prepare_markdown};
pub use scroll::{following, revealed};
pub use typography::{
    Tone, badge, bullets, error_message, fold, hint, labelled, link, problem, progress, row, said, section,
    side_by_side, table, tag,
};
