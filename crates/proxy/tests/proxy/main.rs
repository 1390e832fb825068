//! Tests the proxy's logic on a simulated clock. The program's tests cover its HTTP.

#![cfg(test)]

mod conversations;
mod formats;
mod server_history;
mod wire;
