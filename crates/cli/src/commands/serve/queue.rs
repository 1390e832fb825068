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

/// One request's place, and then its turn. Dropping it gives up either.
pub struct Turn {
    seat: Seat,
    seats: Rc<RefCell<Seats>>,
    foremost: Option<OwnedMutexGuard<()>>,
    permit: Option<OwnedSemaphorePermit>,
}

impl Queue {
    /// Makes a queue for a model that takes so many requests at once.
    pub fn new(parallel: usize) -> Self {
        Self { model: Arc::new(Semaphore::new(parallel)), seats: Rc::default() }
    }

    /// Waits for this seat's turn, or gives `None` at once if the queue is full.
    pub async fn turn_for(&self, seat: Seat) -> Option<Turn> {
        let lock = self.seats.borrow_mut().add_request(seat)?;
        let mut turn = Turn { seat, seats: self.seats.clone(), foremost: None, permit: None };
        turn.foremost = Some(lock.lock_owned().await);
        self.seats.borrow_mut().line.push(seat);
        turn.permit = self.model.clone().acquire_owned().await.ok();
        self.seats.borrow_mut().line.retain(|other| *other != seat);
        Some(turn)
    }

    /// Gives a seat's place in the line, counted from 1, or `None` if it is not waiting.
    pub fn place_of(&self, seat: Seat) -> Option<usize> {
        self.seats.borrow().line.iter().position(|other| *other == seat).map(|position| position + 1)
    }
}

impl Seats {
    fn add_request(&mut self, seat: Seat) -> Option<Arc<Mutex<()>>> {
        let in_all: usize = self.requests.values().map(|(count, _)| count).sum();
        if in_all >= MAX_IN_ALL || self.requests.get(&seat).is_some_and(|(count, _)| *count >= MAX_FOR_A_SEAT) {
            return None;
        }
        let (count, lock) = self.requests.entry(seat).or_default();
        *count += 1;
        Some(lock.clone())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut seats = self.seats.borrow_mut();
        if self.foremost.is_some() {
            seats.line.retain(|other| *other != self.seat);
        }
        seats.requests.entry(self.seat).and_modify(|(count, _)| *count -= 1);
        seats.requests.retain(|_, (count, _)| *count > 0);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn a_seat_with_many_requests_takes_turns_with_the_others() {
        let (queue, served) = (Queue::new(1), RefCell::new(Vec::new()));
        let ask = async |seat| {
            let _turn = queue.turn_for(Seat(seat)).await.unwrap();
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
        let _first = queue.turn_for(Seat(1)).await;
        let [mut second, mut third] = [2, 3].map(|seat| queue.turn_for(Seat(seat)).boxed_local());
        assert!((&mut second).now_or_never().is_none() && (&mut third).now_or_never().is_none());
        assert_eq!([1, 2, 3].map(|seat| queue.place_of(Seat(seat))), [None, Some(1), Some(2)]);
        drop(second);
        assert_eq!([2, 3].map(|seat| queue.place_of(Seat(seat))), [None, Some(1)]);
    }

    #[tokio::test]
    async fn one_seat_cannot_fill_the_queue() {
        let queue = Queue::new(0);
        let mut waiting: Vec<_> = (0..MAX_FOR_A_SEAT).map(|_| queue.turn_for(Seat(1)).boxed_local()).collect();
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        assert!(matches!(queue.turn_for(Seat(1)).now_or_never(), Some(None)));
        assert!(queue.turn_for(Seat(2)).now_or_never().is_none());
    }
}
