//! Reads the kernel files. Each `.hip` file is one program.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

const DEFAULT_GROUP_THREADS: u32 = 128;

/// The size of a value in bytes, and whether it is complex.
pub type ValueKind = (u32, bool);

pub struct Program {
    pub name: String,
    /// The file with its headers pasted in, since run-time compilers see no files.
    pub source: String,
    pub kernels: Vec<String>,
    pub group_threads: u32,
    /// One instantiation each: per type with `arithmetic.h`, per size with `value.h`, else one.
    pub value_kinds: &'static [ValueKind],
}

impl Program {
    pub fn read_all(root: &Path) -> io::Result<Vec<Self>> {
        let mut files = Vec::new();
        for entry in fs::read_dir(root)? {
            files.push(entry?.file_name().to_string_lossy().into_owned());
        }
        files.sort();
        files
            .iter()
            .filter(|file| file.ends_with(".hip"))
            .map(|file| Self::read(root, file))
            .collect()
    }

    pub fn read(root: &Path, file: &str) -> io::Result<Self> {
        let name = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut headers = HashSet::new();
        let source = paste_headers(root, file, &mut headers)?;
        let after = |prefix| source.lines().filter_map(move |line| line.strip_prefix(prefix));
        Ok(Self {
            kernels: after("KERNEL ")
                .filter_map(|signature| Some(signature.split_once('(')?.0.to_owned()))
                .collect(),
            group_threads: after("#define GROUP_THREADS ")
                .find_map(|threads| threads.parse().ok())
                .unwrap_or(DEFAULT_GROUP_THREADS),
            value_kinds: if headers.contains("arithmetic.h") {
                &[(4, false), (8, false), (8, true), (16, true)]
            } else if headers.contains("value.h") {
                &[(4, false), (8, false), (16, false)]
            } else {
                &[(0, false)]
            },
            name,
            source,
        })
    }

    pub fn rust_static(&self) -> String {
        let Self { name, source, kernels, group_threads, value_kinds } = self;
        format!(
            "pub(crate) static {}: Program = Program {{
                name: {name:?},
                source: {source:?},
                kernels: &{kernels:?},
                group_threads: {group_threads},
                value_kinds: &{value_kinds:?},
            }};\n",
            name.to_uppercase()
        )
    }
}

/// The text of `file`, with each `#include "header"` replaced by that header, once.
fn paste_headers(root: &Path, file: &str, pasted: &mut HashSet<String>) -> io::Result<String> {
    let mut text = format!("#line 1 \"{file}\"\n");
    for (index, line) in fs::read_to_string(root.join(file))?.lines().enumerate() {
        if let Some(header) = line.strip_prefix("#include \"") {
            let header = header.trim_end_matches('"');
            if pasted.insert(header.to_owned()) {
                text += &paste_headers(root, header, pasted)?;
            }
            text += &format!("#line {} \"{file}\"", index + 2);
        } else if line != "#pragma once" {
            text += line;
        }
        text.push('\n');
    }
    Ok(text)
}

/// One `static` per program, and `ALL`.
pub fn rust_table(programs: &[Program]) -> String {
    let statics: String = programs.iter().map(Program::rust_static).collect();
    let all: Vec<String> =
        programs.iter().map(|program| format!("&{}", program.name.to_uppercase())).collect();
    format!(
        "{statics}#[cfg(all(test, feature = \"test-hooks\"))]\npub(crate) static ALL: &[&Program] = &[{}];\n",
        all.join(", ")
    )
}
