//! Calls to the driver for one GPU, and whether that GPU still works.

use std::sync::OnceLock;

use super::api::{self, DriverApi, Failure, call};
use super::driver::{Card, Driver};
use super::exit;
use super::vendor::Vendor;
use crate::error::{Error, Result};
use crate::runtime::backend::Handle;

pub(super) struct Context {
    pub(super) name: String,
    pub(super) driver: &'static Driver,
    card: Card,
    /// The first sticky error.
    loss: OnceLock<String>,
}

impl Context {
    pub(super) fn new(name: String, driver: &'static Driver, card: Card) -> Self {
        Self { name, driver, card, loss: OnceLock::new() }
    }

    pub(super) fn loss(&self) -> Option<&str> {
        self.loss.get().map(String::as_str)
    }

    pub(super) fn create_stream(&self) -> Result<Handle> {
        let mut stream = Handle::NULL;
        // SAFETY: the pointer is to a local.
        self.run(|api| unsafe { call!(api.create_stream, &mut stream, api::STREAM_NON_BLOCKING) })?;
        if self.driver.vendor == Vendor::Amd {
            let (driver, card) = (self.driver, self.card.clone());
            exit::wait_until(move || driver.is_idle(&card, stream));
        }
        Ok(stream)
    }

    /// Runs driver calls with this GPU current.
    pub(super) fn run<T>(&self, calls: impl FnOnce(&DriverApi) -> Result<T, Failure>) -> Result<T> {
        self.attempt_beside_captures(calls).map_err(|failure| self.error(failure))
    }

    /// Like [`run`](Self::run) but quicker, for calls that only put work on a stream.
    pub(super) fn enqueue(
        &self,
        calls: impl FnOnce(&DriverApi) -> Result<(), Failure>,
    ) -> Result<()> {
        self.attempt(calls).map_err(|failure| self.error(failure))
    }

    /// Like [`run`](Self::run), for a caller that tells the error codes apart.
    pub(super) fn attempt_beside_captures<T>(
        &self,
        calls: impl FnOnce(&DriverApi) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.attempt(|api| self.driver.beside_captures(|| calls(api)))
    }

    /// Every call passes through here, since any of them may be the one that reports a fault.
    fn attempt<T>(
        &self,
        calls: impl FnOnce(&DriverApi) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        const TOO_LATE: Failure = Failure { call: "a call to HIP", status: api::DEINITIALIZED };
        let Self { driver, card, .. } = self;
        let _call = match driver.vendor {
            Vendor::Amd => Some(exit::Call::start().ok_or(TOO_LATE)?),
            Vendor::Nvidia => None,
        };
        driver.on(card, || calls(&driver.api)).inspect_err(|&failure| {
            if driver.is_sticky(card, failure) {
                self.loss.get_or_init(|| self.error(failure).to_string());
            }
            driver.clear_last_error();
        })
    }

    pub(super) fn error(&self, failure: Failure) -> Error {
        let reason = self.driver.explain(failure);
        Error::Driver { device: self.name.clone(), call: failure.call, reason }
    }
}
