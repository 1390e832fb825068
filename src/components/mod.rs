//! Holds the parts that views are built from. They know nothing of the features.
//!
//! Each part boxes the closures that it is given, so that the build holds one copy of it however often it is used.

mod binding;
mod button;
mod code_block;
mod control_flow;
pub mod double_click;
mod elements;
mod fields;
pub mod focus;
mod icon;
mod live_edit;
pub mod markdown;
mod once_fetched;
mod scroll;

pub use binding::{Binding, bind};
pub use button::{Button, copy_button, file_button, file_picker};
pub use code_block::{chunks, code_block, code_block_with_mark};
pub use control_flow::{after, all, each, keyed, live, maybe, nothing, now, text, watch, when, when_some};
pub use elements::{
    Tone, badge, bullets, error_message, fold, hint, labelled, link, problem, progress, row, section, side_by_side,
    table, tag, text_tag,
};
pub use fields::{
    form, grouped_select, number, secret_field, select, select_or, switch, text_area, text_field, whole_number,
};
pub use icon::Icon;
pub use live_edit::LiveEdit;
pub use markdown::{Highlights, markdown, prepare_markdown};
pub use once_fetched::once_fetched;
pub use scroll::{auto_scroll, scrolled_into_view};
