//! Runs a user's JavaScript in a worker, inside a frame with an opaque origin and a policy that allows no request.

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise};
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::tools::{TextResult, ToolError};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlIFrameElement, MessageChannel, MessageEvent, MessagePort};

use super::describe;

/// The frame's document, with a policy that the worker inherits. The `sandbox` attribute alone would let `fetch`
/// through.
const DOCUMENT: &str = concat!(
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; worker-src blob:">"#,
    "<script>",
    include_str!("sandbox.js"),
    "</script>",
);

/// The `Sandbox` that runs each script in a new frame.
pub struct FrameSandbox;

/// A frame that is removed when this is dropped. That also ends its worker, even one in an endless loop.
struct Frame(HtmlIFrameElement);

impl Drop for Frame {
    fn drop(&mut self) {
        self.0.remove();
    }
}

impl Sandbox for FrameSandbox {
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        Box::pin(async move { exchange(&script).await.map_err(|error| ToolError::Unexpected(describe(error)))? })
    }
}

/// A port that is closed when this is dropped, since its listener must not be called once that is gone.
struct Port(MessagePort);

impl Drop for Port {
    fn drop(&mut self) {
        self.0.set_onmessage(None);
        self.0.close();
    }
}

async fn exchange(script: &Script<'_>) -> Result<TextResult, JsValue> {
    let document = web_sys::window().and_then(|window| window.document()).ok_or("there is no page")?;
    let frame = Frame(document.create_element("iframe")?.unchecked_into());
    frame.0.set_attribute("sandbox", "allow-scripts")?;
    frame.0.set_hidden(true);
    frame.0.set_srcdoc(DOCUMENT);
    let loaded = Promise::new(&mut |resolve, _| frame.0.set_onload(Some(&resolve)));
    document.body().ok_or("there is no page")?.append_child(&frame.0)?;
    JsFuture::from(loaded).await?;

    let channel = MessageChannel::new()?;
    let (post, mut posted) = mpsc::unbounded();
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        let texts: Array = event.data().unchecked_into();
        post.unbounded_send([0, 1, 2].map(|position| texts.get(position).as_string().unwrap_or_default())).ok();
    });
    let port = Port(channel.port1());
    port.0.set_onmessage(Some(listener.as_ref().unchecked_ref()));
    let inside = frame.0.content_window().ok_or("the sandbox did not start")?;
    let message = Array::of2(&script.source().into(), &script.input().into());
    // An opaque origin has no name to aim at.
    inside.post_message_with_transfer(&message, "*", &Array::of1(&channel.port2()))?;
    while let Some(message) = posted.next().await {
        if let Some(outcome) = script.receive(message) {
            return Ok(outcome);
        }
    }
    Err("the sandbox gave no result".into())
}
