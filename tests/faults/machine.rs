//! New processes on a mock machine, for what happens only once in a process.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, thread};

use gpusparse::mock::{self, Model};
use tempfile::TempDir;

/// Tell a child which of its test's runs it is, and where its machine is.
const RUN: &str = "GPUSPARSE_TEST_RUN";
const ROOT: &str = "GPUSPARSE_TEST_ROOT";
const FINISHED: &str = "the run has finished";

thread_local!(static RUNS: Cell<usize> = const { Cell::new(0) });

pub const ROCM: [&str; 3] =
    ["dev/kfd", "opt/rocm/lib/libamdhip64.so.7", "opt/rocm/lib/libhiprtc.so.7"];
pub const CUDA: [&str; 3] =
    ["dev/nvidiactl", "usr/lib/libcuda.so.1", "usr/local/cuda/lib64/libnvrtc.so.13"];

pub struct Machine {
    pub root: PathBuf,
    cards: Vec<Model>,
    variables: Vec<(&'static str, String)>,
    warning: Vec<&'static str>,
    /// Only the parent makes files.
    folder: Option<TempDir>,
}

impl Machine {
    pub fn with(cards: &[Model]) -> Self {
        let folder = env::var_os(ROOT).is_none().then(|| tempfile::tempdir().unwrap());
        let root =
            folder.as_ref().map_or_else(|| env::var(ROOT).unwrap().into(), |it| it.path().into());
        Self { root, cards: cards.into(), variables: Vec::new(), warning: Vec::new(), folder }
    }

    /// Adds working libraries, or the files of kernel drivers.
    pub fn files(self, paths: &[&str]) -> Self {
        paths.iter().fold(self, |machine, path| machine.file(path, mock::LIBRARY))
    }

    pub fn file(self, path: &str, contents: &str) -> Self {
        if self.folder.is_some() {
            let path = self.root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        self
    }

    /// Sets a variable. A value that starts with `/` is a path on this machine.
    pub fn variable(mut self, name: &'static str, value: &str) -> Self {
        let root = if value.starts_with('/') { &self.root } else { Path::new("") };
        self.variables.push((name, format!("{}{value}", root.display())));
        self
    }

    /// Expects one line with these phrases on standard error, which must otherwise stay empty.
    pub fn warning(mut self, phrases: &[&'static str]) -> Self {
        self.warning = phrases.into();
        self
    }

    /// Runs `body` in a new process, which then exits and must succeed. That process runs the
    /// calling test again, and skips its other runs.
    pub fn run(&self, body: impl FnOnce() -> gpusparse::Result<()>) {
        let run = RUNS.replace(RUNS.get() + 1).to_string();
        match env::var(RUN) {
            Err(_) => self.spawn(&run),
            Ok(wanted) if wanted == run => {
                mock::install(&self.root, &self.cards);
                body().unwrap();
                println!("{FINISHED}");
                process::exit(0)
            }
            Ok(_) => {}
        }
    }

    fn spawn(&self, run: &str) {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--nocapture", "--exact", thread::current().name().unwrap()])
            .env_clear()
            .envs([(RUN, run), (ROOT, self.root.to_str().unwrap())])
            .envs(self.variables.iter().cloned())
            .output()
            .unwrap();
        let [said, warned] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let status = output.status;
        assert!(status.success() && said.contains(FINISHED), "run {run}: {status}\n{warned}");
        assert_eq!(warned.lines().count(), self.warning.len().min(1), "run {run}: {warned}");
        assert!(self.warning.iter().all(|phrase| warned.contains(phrase)), "run {run}: {warned}");
    }
}
