//! Draws the agent's loop as a picture, lit where the run is.

use leptos::prelude::*;
use rebound_core::wording::caption::{Caption, LoopStage};

use crate::components::{all, live};

/// The boxes of the picture, each with its stage, label, left edge and width.
const BOXES: [(LoopStage, &str, u16, u16); 4] = [
    (LoopStage::User, "You", 2, 56),
    (LoopStage::Model, "Model", 86, 76),
    (LoopStage::Pipeline, "Dispatcher", 190, 110),
    (LoopStage::Tool, "Tool", 328, 64),
];
const FORWARD: &str = "M60 24h23m-6-5 6 5-6 5M164 24h23m-6-5 6 5-6 5M302 24h23m-6-5 6 5-6 5";
const BACK: &str = "M360 46v14q0 8-8 8H132q-8 0-8-8V48m-5 6 5-6 5 6";

/// Draws the diagram, and lights the stage that the current caption is about.
pub fn view(current: ArcMemo<Option<Caption>>) -> AnyView {
    live(move || {
        let current = current.get();
        let class = |stage| match &current {
            Some(caption) if caption.stage == stage && caption.is_trouble => "lit trouble",
            Some(caption) if caption.stage == stage => "lit",
            _ => "unlit",
        };
        let part = |(stage, name, left, width): (LoopStage, &'static str, u16, u16)| {
            view! {
                <g class=class(stage)>
                    <rect x=left.to_string() y="4" width=width.to_string() height="40" rx="9" />
                    <text x=(left + width / 2).to_string() y="30">{name}</text>
                </g>
            }
            .into_any()
        };
        view! {
            <svg class="diagram" viewBox="0 0 394 92" role="img" aria-label="You, the model, the dispatcher, the tool, and back to the model">
                <path d=FORWARD />
                <g class=class(LoopStage::Back)><path d=BACK /><text class="note" x="242" y="86">"result or error"</text></g>
                {all(BOXES.map(part))}
            </svg>
        }
        .into_any()
    })
}
