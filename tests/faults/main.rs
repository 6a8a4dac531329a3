//! What happens when memory runs out, the driver fails, streams run late or the cache is damaged.

#[cfg(unix)]
mod cache;
mod driver;
mod memory;
mod operations;
mod order;
