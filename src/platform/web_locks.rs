//! Wraps Web Locks, by which a tab shows that it is still driving a run. The browser frees a lock when its tab goes.

use futures::channel::oneshot;
use futures::future::{Either, select};
use js_sys::{Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise, spawn_local};

// web-sys only has these behind its unstable flag.
#[wasm_bindgen]
extern "C" {
    type LockManager;

    #[wasm_bindgen(method, catch)]
    fn request(this: &LockManager, name: &str, options: &Object, granted: &JsValue) -> Result<Promise, JsValue>;
}

/// A lock that this tab holds until it is dropped.
pub struct WebLock {
    _release: oneshot::Sender<()>,
}

fn manager() -> Option<LockManager> {
    Reflect::get(&web_sys::window()?.navigator(), &"locks".into())
        .ok()
        .filter(JsValue::is_object)
        .map(JsCast::unchecked_into)
}

/// Says whether the browser has locks, which it does not on an insecure origin.
pub fn are_supported() -> bool {
    manager().is_some()
}

/// Takes the lock of this name, or gives `None` if another tab holds it.
pub async fn try_acquire(name: &str) -> Option<WebLock> {
    request(name, true).await
}

/// Waits until the lock of this name is free, and takes it.
pub async fn acquire(name: &str) -> Option<WebLock> {
    request(name, false).await
}

/// Joins the queue for a lock without waiting. It is held from when its turn comes until the result is dropped.
pub fn queue_for(name: &str) -> WebLock {
    let (name, (release, released)) = (name.to_owned(), oneshot::channel());
    spawn_local(async move {
        let _held = acquire(&name).await;
        released.await.ok();
    });
    WebLock { _release: release }
}

/// Asks the browser for a lock. Where there are no locks, as on an insecure origin, the one returned holds nothing. The
/// database's own check still keeps tabs from overwriting each other.
async fn request(name: &str, if_available: bool) -> Option<WebLock> {
    let ((release, released), (answer, answered)) = (oneshot::channel(), oneshot::channel());
    let hold = Closure::once_into_js(move |lock: JsValue| {
        answer.send(!lock.is_null()).ok();
        future_to_promise(async move {
            released.await.ok();
            Ok(JsValue::UNDEFINED)
        })
    });
    let options = Object::new();
    Reflect::set(&options, &"ifAvailable".into(), &if_available.into()).ok()?;
    if let Some(Ok(request)) = manager().map(|it| it.request(&format!("rebound.{name}"), &options, &hold))
        && let Either::Left((Ok(false), _)) = select(answered, JsFuture::from(request)).await
    {
        return None;
    }
    Some(WebLock { _release: release })
}
