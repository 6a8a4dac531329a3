//! What happens when memory runs out, the driver fails, streams run late, the cache is damaged, the
//! machine is set up oddly or the process exits.

#[cfg(unix)]
mod cache;
#[cfg(unix)]
mod compilers;
#[cfg(unix)]
mod discovery;
mod driver;
#[cfg(unix)]
mod exit;
#[cfg(unix)]
mod machine;
mod memory;
mod modules;
mod operations;
mod order;
mod waits;
