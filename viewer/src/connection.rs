//! One page's socket. Every queue here is bounded, and frames go only as fast as the page shows them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use reenact_bundle_format::Failure;
use reenact_session::live::{Order, Seat, Update};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

/// One on its way while another is being drawn.
const FRAMES_IN_FLIGHT: u32 = 2;
/// When this many orders or replies wait, the socket is not read until there is room.
const QUEUE: usize = 64;
/// What a page sends when it has drawn a frame.
const SHOWN: &str = "shown";
/// A browser answers a ping by itself, so one that says nothing for three of them has gone, as when a laptop sleeps.
const PING_INTERVAL: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct Numbered {
    /// The reply repeats it. With none, only a failure is told.
    id: Option<u64>,
    #[serde(flatten)]
    order: Order,
}

struct Connection {
    seat: Seat,
    replies: mpsc::Sender<Value>,
    in_flight: AtomicU32,
    shown: Notify,
}

pub(crate) async fn serve(socket: WebSocket, seat: Seat) {
    let ((sink, stream), (replies, unsent), (orders, mut waiting)) =
        (socket.split(), mpsc::channel(QUEUE), mpsc::channel(QUEUE));
    let connection = Connection { seat, replies, in_flight: AtomicU32::new(0), shown: Notify::new() };
    let talk = async {
        tokio::select! {
            () = connection.read(stream, orders) => {}
            _ = connection.write(sink, unsent) => {}
        }
    };
    // An order that has arrived is finished even if the page has gone: half a step would be lost evidence.
    let work = async {
        while let Some(order) = waiting.recv().await {
            connection.obey(order).await;
        }
    };
    tokio::join!(talk, work);
}

impl Connection {
    async fn read(&self, mut stream: SplitStream<WebSocket>, orders: mpsc::Sender<Numbered>) {
        while let Ok(Some(Ok(message))) = tokio::time::timeout(PING_INTERVAL * 3, stream.next()).await {
            let Message::Text(text) = message else { continue };
            if text == SHOWN {
                self.in_flight.update(Ordering::Relaxed, Ordering::Relaxed, |count| count.saturating_sub(1));
                self.shown.notify_one();
                continue;
            }
            match serde_json::from_str::<Numbered>(&text) {
                Ok(numbered) if numbered.order.is_urgent() => self.obey(numbered).await,
                Ok(numbered) => drop(orders.send(numbered).await),
                // The parser's own words could repeat what was typed.
                Err(_) => {
                    let failure = Failure::usage("bad_order", "the viewer sent something unknown", "Reload the page.");
                    self.reply(None, Err(failure)).await;
                }
            }
        }
    }

    async fn obey(&self, Numbered { id, order }: Numbered) {
        self.reply(id, self.seat.obey(order).await).await;
    }

    async fn reply(&self, id: Option<u64>, outcome: Result<Value, Failure>) {
        let reply = match outcome {
            Ok(_) if id.is_none() => return,
            Ok(value) => json!({ "type": "reply", "id": id, "value": value }),
            Err(failure) => json!({ "type": "reply", "id": id, "error": failure }),
        };
        // This fails only when the page has gone.
        let _ = self.replies.send(reply).await;
    }

    async fn write(
        &self,
        mut sink: SplitSink<WebSocket, Message>,
        mut replies: mpsc::Receiver<Value>,
    ) -> Result<(), axum::Error> {
        let (mut updates, mut pings) = (self.seat.updates(), tokio::time::interval(PING_INTERVAL));
        loop {
            let frame_wanted = self.in_flight.load(Ordering::Relaxed) < FRAMES_IN_FLIGHT;
            let message = tokio::select! {
                update = updates.next(frame_wanted) => match update {
                    Update::Message(message) => Message::text(message.to_string()),
                    Update::Frame(image) => {
                        self.in_flight.fetch_add(1, Ordering::Relaxed);
                        Message::Binary(Bytes::from_owner(image))
                    }
                },
                Some(reply) = replies.recv() => Message::text(reply.to_string()),
                _ = pings.tick() => Message::Ping(Bytes::new()),
                () = self.shown.notified() => continue,
            };
            sink.send(message).await?;
        }
    }
}
