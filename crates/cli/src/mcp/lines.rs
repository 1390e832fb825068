//! This reads and writes messages one to a line, as MCP's stdio transport has them.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

/// A longer line ends the stream, so that a peer cannot take all the memory.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Reads the lines of a stream.
pub struct LineReader<R>(BufReader<R>);

impl<R: AsyncRead + Unpin> LineReader<R> {
    /// Wraps a stream.
    pub fn new(stream: R) -> Self {
        Self(BufReader::new(stream))
    }

    /// Gives the next line without its line feed, or `None` once the stream has ended or broken.
    pub async fn next(&mut self) -> Option<String> {
        let mut line = Vec::new();
        let length = (&mut self.0).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.ok()?;
        line.pop_if(|last| *last == b'\n');
        (1..MAX_LINE_BYTES).contains(&(length as u64)).then(|| String::from_utf8_lossy(&line).into_owned())
    }
}

/// Starts a task that writes each text it is sent as a line. It closes the stream once every sender is gone.
pub fn line_writer(mut stream: impl AsyncWrite + Unpin + 'static) -> UnboundedSender<String> {
    let (sender, mut lines) = unbounded_channel::<String>();
    tokio::task::spawn_local(async move {
        while let Some(line) = lines.recv().await {
            if stream.write_all((line + "\n").as_bytes()).await.is_err() || stream.flush().await.is_err() {
                break;
            }
        }
    });
    sender
}
