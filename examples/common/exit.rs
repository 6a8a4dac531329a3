//! Ends an example with its error in words.

use std::process::ExitCode;

pub type Outcome = Result<(), Box<dyn std::error::Error>>;

pub fn exit_code(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
