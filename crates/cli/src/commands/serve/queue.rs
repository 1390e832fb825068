//! This gives a room's requests their turns at the model.
//!
//! Each seat has at most one request in the line, and its others wait behind that one. So however much one attendee asks
//! for, nobody waits for more than one reply to each of the others.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

use super::admission::Seat;

/// The most requests that one seat, and that the whole room, may have waiting or under way.
const MAX_FOR_A_SEAT: usize = 16;
const MAX_IN_ALL: usize = 300;

/// The requests of one room.
pub struct Queue {
    /// This has a permit for each request that the model takes at once, and hands them out in the order of asking.
    model: Arc<Semaphore>,
    seats: Rc<RefCell<Seats>>,
}

#[derive(Default)]
struct Seats {
    /// These seats wait for the model, the next one first.
    line: Vec<Seat>,
    /// Each seat that has requests is here, with their number, and the lock that the foremost one holds.
    requests: HashMap<Seat, (usize, Arc<Mutex<()>>)>,
}

/// One request, from before its upload until its reply has been delivered. Dropping it leaves the queue.
pub struct Ticket {
    seat: Seat,
    seats: Rc<RefCell<Seats>>,
    model: Arc<Semaphore>,
    seat_lock: Arc<Mutex<()>>,
    foremost: Option<OwnedMutexGuard<()>>,
    permit: Option<OwnedSemaphorePermit>,
}

impl Queue {
    /// Makes a queue for a model that takes so many requests at once.
    pub fn new(parallel: usize) -> Self {
        Self { model: Arc::new(Semaphore::new(parallel)), seats: Rc::default() }
    }

    /// Counts one more request of this seat's, or says why there is no room for it.
    pub fn ticket_for(&self, seat: Seat) -> Result<Ticket, &'static str> {
        let requests = &mut self.seats.borrow_mut().requests;
        if requests.values().map(|(count, _)| count).sum::<usize>() >= MAX_IN_ALL {
            return Err("the room's queue is full");
        }
        let (count, seat_lock) = requests.entry(seat).or_default();
        if *count >= MAX_FOR_A_SEAT {
            return Err("this browser has too many requests in the room's queue");
        }
        *count += 1;
        let (seats, model, seat_lock) = (self.seats.clone(), self.model.clone(), seat_lock.clone());
        Ok(Ticket { seat, seats, model, seat_lock, foremost: None, permit: None })
    }

    /// Gives a seat's place in the line, counted from 1, or `None` if it is not waiting.
    pub fn place_of(&self, seat: Seat) -> Option<usize> {
        self.seats.borrow().line.iter().position(|other| *other == seat).map(|position| position + 1)
    }
}

impl Ticket {
    /// Waits until the model is this request's.
    pub async fn wait_for_turn(&mut self) {
        self.foremost = Some(self.seat_lock.clone().lock_owned().await);
        self.seats.borrow_mut().line.push(self.seat);
        self.permit = self.model.clone().acquire_owned().await.ok();
        self.leave_the_line();
    }

    /// Frees the model for the next request. This one still counts towards the limits.
    pub fn end_turn(&mut self) {
        (self.permit, self.foremost) = (None, None);
    }

    fn leave_the_line(&self) {
        self.seats.borrow_mut().line.retain(|other| *other != self.seat);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.foremost.is_some() {
            self.leave_the_line();
        }
        let mut seats = self.seats.borrow_mut();
        seats.requests.entry(self.seat).and_modify(|(count, _)| *count -= 1);
        seats.requests.retain(|_, (count, _)| *count > 0);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::join_all;

    use super::*;

    async fn turn(queue: &Queue, seat: u64) -> Ticket {
        let mut ticket = queue.ticket_for(Seat(seat)).unwrap();
        ticket.wait_for_turn().await;
        ticket
    }

    #[tokio::test]
    async fn a_seat_with_many_requests_takes_turns_with_the_others() {
        let (queue, served) = (Queue::new(1), RefCell::new(Vec::new()));
        let ask = async |seat| {
            let _turn = turn(&queue, seat).await;
            served.borrow_mut().push(seat);
            tokio::task::yield_now().await;
        };
        join_all([1, 1, 1, 2, 2, 3].map(ask)).await;
        assert_eq!(served.into_inner(), [1, 2, 3, 1, 2, 1]);
        assert!(queue.seats.borrow().requests.is_empty());
    }

    #[tokio::test]
    async fn a_request_that_is_given_up_leaves_the_line() {
        let queue = Queue::new(1);
        let _first = turn(&queue, 1).await;
        let [mut second, mut third] = [2, 3].map(|seat| turn(&queue, seat).boxed_local());
        assert!((&mut second).now_or_never().is_none() && (&mut third).now_or_never().is_none());
        assert_eq!([1, 2, 3].map(|seat| queue.place_of(Seat(seat))), [None, Some(1), Some(2)]);
        drop(second);
        assert_eq!([2, 3].map(|seat| queue.place_of(Seat(seat))), [None, Some(1)]);
    }

    #[tokio::test]
    async fn one_seat_cannot_fill_the_queue_even_with_replies_that_it_never_reads() {
        let (queue, mut unread) = (Queue::new(1), Vec::new());
        for _ in 0..MAX_FOR_A_SEAT {
            unread.push(turn(&queue, 1).await);
            unread.last_mut().unwrap().end_turn();
        }
        assert!(queue.ticket_for(Seat(1)).is_err());
        assert!(turn(&queue, 2).now_or_never().is_some());
    }
}
