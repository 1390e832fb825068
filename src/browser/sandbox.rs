//! Runs a user's JavaScript in a worker, inside a frame with an opaque origin and a policy that allows no request.

use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise};
use rebound_core::base::document::compact;
use rebound_core::tools::own::{Sandbox, script};
use rebound_core::tools::{ToolError, ToolResult};
use rebound_core::trace::Arguments;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{HtmlIFrameElement, MessageChannel, MessageEvent};

use super::describe;

/// The `sandbox` attribute alone would let `fetch` through. The worker inherits this policy.
const DOCUMENT: &str = concat!(
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; worker-src blob:">"#,
    "<script>",
    include_str!("sandbox.js"),
    "</script>",
);

pub struct FrameSandbox;

/// Removing the frame also ends its worker, even one in an endless loop.
struct Frame(HtmlIFrameElement);

impl Drop for Frame {
    fn drop(&mut self) {
        self.0.remove();
    }
}

impl Sandbox for FrameSandbox {
    fn run<'a>(&'a self, body: &'a str, arguments: &'a Arguments) -> LocalBoxFuture<'a, ToolResult> {
        Box::pin(async move {
            let reply = exchange(&script::source(body), &compact(arguments))
                .await
                .map_err(|error| ToolError::Unexpected(describe(error)))?;
            script::outcome(body, [0, 1, 2].map(|position| reply.get(position).as_string().unwrap_or_default()))
        })
    }
}

async fn exchange(script: &str, arguments: &str) -> Result<Array, JsValue> {
    let document = web_sys::window().and_then(|window| window.document()).ok_or("there is no page")?;
    let frame = Frame(document.create_element("iframe")?.unchecked_into());
    frame.0.set_attribute("sandbox", "allow-scripts")?;
    frame.0.set_hidden(true);
    frame.0.set_srcdoc(DOCUMENT);
    let loaded = Promise::new(&mut |resolve, _| frame.0.set_onload(Some(&resolve)));
    document.body().ok_or("there is no page")?.append_child(&frame.0)?;
    JsFuture::from(loaded).await?;

    let channel = MessageChannel::new()?;
    let replied = Promise::new(&mut |resolve, _| channel.port1().set_onmessage(Some(&resolve)));
    let inside = frame.0.content_window().ok_or("the sandbox did not start")?;
    // An opaque origin has no name to aim at.
    inside.post_message_with_transfer(
        &Array::of2(&script.into(), &arguments.into()),
        "*",
        &Array::of1(&channel.port2()),
    )?;
    JsFuture::from(replied).await?.unchecked_into::<MessageEvent>().data().dyn_into()
}
