//! This reads a reply at the model's pace, and keeps it for its attendee for a short while. One whose laptop has gone to
//! sleep in mid-reply would otherwise hold up the room.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures::{StreamExt, stream};
use rebound_llm::transport::{Body, TransportError};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::{Instant, timeout, timeout_at};

use super::queue::Ticket;

const MAX_REPLY_BYTES: usize = 4 << 20;
/// A finished reply is kept this long for an attendee who does not read it.
const LONGEST_DELIVERY: Duration = Duration::from_secs(60);

/// A piece of the reply, or `None` at its end.
type Chunk = Option<Result<Vec<u8>, TransportError>>;

fn over_the_limits() -> Chunk {
    Some(Err(TransportError("the reply is over the room's limits".into())))
}

/// Gives the same reply. The ticket's turn ends as soon as the model is done, or at `deadline`.
pub fn read_ahead(reply: Body, mut ticket: Ticket, deadline: Instant) -> Body {
    let (sender, receiver) = mpsc::unbounded_channel();
    let unread = Rc::new(RefCell::new(Some(receiver)));
    let kept = Rc::downgrade(&unread);
    tokio::task::spawn_local(async move {
        let last = tokio::select! {
            () = sender.closed() => return,
            copied = timeout_at(deadline, copy(reply, &sender)) => copied.unwrap_or_else(|_| over_the_limits()),
        };
        ticket.end_turn();
        sender.send(last).ok();
        timeout(LONGEST_DELIVERY, sender.closed()).await.ok();
        kept.upgrade().map(|unread| unread.take());
    });
    let next = move |context: &mut std::task::Context<'_>| match unread.borrow_mut().as_mut() {
        Some(receiver) => receiver.poll_recv(context).map(Option::flatten),
        None => Poll::Ready(over_the_limits()),
    };
    stream::poll_fn(next).boxed_local()
}

/// Sends every piece on, and gives the one that is to end the reply.
async fn copy(mut reply: Body, sender: &UnboundedSender<Chunk>) -> Chunk {
    let mut size = 0;
    while let Some(chunk) = reply.next().await {
        size += chunk.as_ref().map_or(0, Vec::len);
        if size > MAX_REPLY_BYTES {
            return over_the_limits();
        }
        sender.send(Some(chunk)).ok();
    }
    None
}
