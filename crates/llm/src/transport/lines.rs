//! Splits a byte stream into lines. Network chunks end anywhere, also inside a character.

use std::io;

use futures::stream::LocalBoxStream;
use futures::{AsyncBufReadExt, AsyncReadExt, StreamExt, TryStreamExt, stream};

use super::{Body, TransportError};

const MAX_LINE_MB: usize = 32;

/// Gives each line with its line end. The last may have none.
pub fn lines(body: Body) -> LocalBoxStream<'static, Result<String, TransportError>> {
    let reader = body.map_err(io::Error::other).into_async_read();
    stream::try_unfold(reader, |mut reader| async move {
        let (mut line, limit) = (Vec::new(), MAX_LINE_MB << 20);
        match (&mut reader).take(limit as u64).read_until(b'\n', &mut line).await {
            Err(error) => Err(TransportError(error.to_string())),
            Ok(0) => Ok(None),
            Ok(length) if length == limit => Err(TransportError(format!("a line is over {MAX_LINE_MB} MB long"))),
            Ok(_) => Ok(Some((String::from_utf8_lossy(&line).into_owned(), reader))),
        }
    })
    .boxed_local()
}
